"""The hook after a call gives the notes about the files that it touched."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.recall import file_indexing
from otto.text.lines import tokens_of

from agents import AGENTS, ClaudeCode, install, rules_in
from support import Folder, commit, git, note, settle


@pytest.fixture
def project(graph, tmp_path):
    folder = Folder(tmp_path).write("src/fares.py", "").write("src/pool.py", "")
    graph.add("notes/fares.md", "RULE-FARES holds in src/fares.py.")
    return folder.root


@pytest.fixture
def agent(project):
    install(project, "claude-code")
    agent = ClaudeCode(project)
    settle()
    assert rules_in(agent.start()) == []
    return agent


@pytest.mark.parametrize("host", AGENTS)
@pytest.mark.parametrize("way", ["read", "edit", "shell"])
def test_a_note_comes_once_with_its_file(project, host, way):
    install(project, host)
    agent = AGENTS[host](project)
    agent.start()
    touch = {"read": agent.read, "edit": agent.edit, "shell": lambda path: agent.run(f"cat {path}")}
    told = [touch[way](path) for path in ("src/pool.py", "src/fares.py", "src/fares.py")]
    assert told[0] == told[2] == ""
    assert told[1].startswith("From the project's memory:") and rules_in(told[1]) == ["FARES"]


TOUCHES = [
    "cat src/pool.py src/fares.py",
    "cd src && sed -n '1,40p' fares.py | head",
    "nl -ba ./src/../src/fares.py",
    "bash -lc 'tail -n 5 \"src/fares.py\"'",
    "grep -n -A 3 round src/fares.py",
    "awk 'NR < 9' < src/fares.py",
    "git diff -- src/fares.py",
    "git show HEAD~1:src/fares.py",
    "git -C src diff fares.py",
    "rg -n --color never 404 src/fares.py",
    "grep -e a -ne b src/fares.py",
    "cat src/{pool,fares}.py",
    "sed -i s/a/b/ src/fares.py",
    "cat > src/fares.py <<'END'\nx = 1\nEND",
    "echo x | tee -a src/fares.py 2>&1",
    "Get-Content src\\fares.py",
]
NEAR_MISSES = [
    "ls -l src/fares.py",
    "find . -name fares.py",
    "wc -l src/fares.py",
    "grep -rn round src",
    "rg round src/fares.py src/pool.py",
    "grep src/fares.py src/pool.py",
    "rg -t py --glob '*.md' src/fares.py",
    "grep -r round --exclude src/fares.py",
    "grep -rn 404 docs src/fares.py",
    "git diff --shortstat -- src/fares.py",
    "cat src/*.py",
    "echo cat src/fares.py",
    "git add src/fares.py && git commit -m 'Mend src/fares.py'",
    "git diff --stat src/fares.py",
    "cat > plan.txt <<'END'\ncat src/fares.py\nEND",
    "cd /tmp && cat src/fares.py",
    "cat fares.py",
    "pytest src/fares.py",
]


@pytest.mark.parametrize("command", TOUCHES + NEAR_MISSES)
def test_which_commands_touch_a_file(agent, command):
    assert rules_in(agent.run(command)) == ["FARES"] * (command in TOUCHES)


def test_a_wide_glob_is_not_brought_by_words_that_are_no_files(agent, graph):
    graph.add("notes/all.md", "RULE-ALL", paths='["**"]')
    assert agent.run("make 2>&1 >/dev/null | sed -n 1,5p | head -n 3") + agent.read("src") == ""
    assert rules_in(agent.read("src/pool.py")) == ["ALL"]


def test_each_context_is_given_it_anew(agent):
    assert rules_in(agent.read("src/fares.py")) == ["FARES"]
    child, _ = agent.subagent()
    assert rules_in(child.read("src/fares.py")) == ["FARES"]
    agent.compact()
    assert rules_in(agent.read("src/fares.py") + agent.read("src/fares.py")) == ["FARES"]


def test_calls_at_the_same_time_give_it_once(agent):
    agent.run_line = agent.shell
    with ThreadPoolExecutor() as pool:
        told = pool.map(lambda _: agent.after(read("src/fares.py"), "", 0), range(4))
    assert rules_in("".join(told)) == ["FARES"]


def read(path):
    return {"tool_name": "Read", "tool_input": {"file_path": path}}


def test_what_the_agent_has_read_or_was_stopped_with_does_not_come_again(agent, graph):
    graph.add("gotchas/a.md", "RULE-STOP in src/fares.py", trigger="none", match="src/fares.py")
    agent.read("memory/notes/fares.md")
    assert rules_in(agent.edit("src/fares.py") + agent.edit("src/fares.py")) == ["STOP"]


def test_a_note_that_was_left_out_is_named_once_and_comes_with_another_file(agent, graph):
    graph.add("notes/a.md", "src/fares.py").add("notes/b.md", "src/fares.py")
    graph.add("notes/both.md", "RULE-BOTH in src/fares.py and src/pool.py")
    assert agent.read("src/fares.py").endswith("name src/fares.py: memory/notes/both.md\n")
    assert (agent.read("src/fares.py"), rules_in(agent.read("src/pool.py"))) == ("", ["BOTH"])


def test_a_long_note_is_given_once_and_named_for_its_other_passages(agent, graph):
    body = "src/a.py and src/b.py hold RULE-A.\n\n" + "Tide.\n\n" * 300 + "src/c.py holds RULE-C."
    graph.add("notes/long.md", body)
    told = [agent.edit(f"src/{name}.py") for name in "abcc"]
    assert rules_in(told[0]) == ["A"]
    assert told[1:] == ["", "Notes that name src/c.py: memory/notes/long.md\n", ""]


def test_an_untracked_twin_is_seen_once_it_is_touched_or_a_session_starts(project, agent, graph):
    graph.add("notes/a.md", "RULE-A in pool.py").add("notes/b.md", "RULE-B in tide.py")
    commit(Folder(project).write("src/tide.py", ""))
    agent.start()
    Folder(project).write("web/pool.py", "")
    assert agent.edit("web/pool.py") + agent.read("src/pool.py") == ""
    Folder(project).write("web/tide.py", "")
    agent = ClaudeCode(project)
    agent.start()
    assert agent.read("src/tide.py") == ""


def test_a_session_has_a_budget(agent, graph):
    graph.configure(fileNoteTokenCap=500)
    for number in range(20):
        graph.add(f"notes/n{number}.md", f"RULE-N in src/f{number}.py. " + "Mind the tide. " * 20)
    told = [agent.edit(f"src/f{number}.py") for number in range(20)]
    assert len(rules_in("".join(told))) == 3 and 400 < tokens_of("".join(told)) <= 500
    assert told[3] == "Notes that name src/f3.py: memory/notes/n3.md\n"
    assert "otto context --file" in [*filter(None, told)][-1] and told[-1] == ""


def test_a_cap_of_zero_turns_it_off(agent, graph):
    graph.configure(fileNoteTokenCap=0)
    assert agent.read("src/fares.py") == ""


def test_a_given_note_counts_as_read_and_the_tree_stays_clean(project, agent, graph):
    commit(project)
    agent.read("src/fares.py")
    record = json.loads(graph.read(".otto/access-log.jsonl"))
    assert (record["node"], record["via"]) == ("fares", "recall")
    assert git(project, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    "change",
    [
        lambda graph: graph.memory.new("note", "a", description="A", body="RULE-A src/pool.py"),
        lambda graph: graph.add("a.md", "RULE-A src/pool.py"),
        lambda graph: graph.add("new/folder/a.md", "RULE-A src/pool.py"),
        lambda graph: graph.add("notes/fares.md", "RULE-A src/pool.py"),
        lambda graph: graph.add("web/_CORE.md", name="w").add("web/a.md", "RULE-A src/pool.py"),
    ],
)
def test_a_note_that_was_just_written_arrives(agent, graph, change):
    assert agent.read("src/pool.py") == ""
    change(graph)
    assert rules_in(agent.read("src/pool.py")) == ["A"]


@pytest.mark.parametrize(
    "change",
    [
        lambda graph: graph.memory.rm("fares"),
        lambda graph: graph.memory.mv("fares", tier="archive"),
        lambda graph: graph.memory.new("state", "b", description="B", supersedes="fares"),
        lambda graph: graph.add("notes/fares.md", "RULE-FARES holds nowhere."),
    ],
)
def test_a_note_that_was_just_retired_does_not(agent, graph, change):
    change(graph)
    assert agent.read("src/fares.py") == ""


def test_an_old_note_that_is_edited_in_place_is_seen_after_an_edit_or_a_start(
    project, graph, monkeypatch
):
    monkeypatch.setattr(file_indexing, "_SENTINEL_NOTES", 0)
    install(project, "claude-code")
    agent = ClaudeCode(project)
    for rule, notice in (("A", agent.start), ("B", lambda: agent.edit("memory/notes/fares.md"))):
        settle()
        agent.compact()
        graph.add("notes/fares.md", f"RULE-{rule} src/{rule}.py")
        settle()
        notice()
        assert rules_in(agent.edit(f"src/{rule}.py")) == [rule]


def test_an_index_that_runs_out_of_time_is_finished_later(agent, graph, monkeypatch):
    graph.add("notes/pool.md", "RULE-POOL in src/pool.py")
    with monkeypatch.context() as patch:
        patch.setattr("otto.hosts.scope._INDEXING_SECONDS", -1)
        assert rules_in(agent.run("cat src/fares.py src/pool.py")) == ["FARES"]
    assert rules_in(agent.read("src/pool.py")) == ["POOL"]


def test_a_lost_cache_changes_nothing(agent):
    shutil.rmtree(os.environ["OTTO_CACHE_DIR"])
    assert rules_in(agent.read("src/fares.py")) == ["FARES"]


def test_the_personal_graph_and_a_lobe(project, graph, tmp_path_factory, monkeypatch):
    personal = Folder(tmp_path_factory.mktemp("personal")).with_core()
    personal.add("notes/mine.md", "RULE-MINE", paths='["*.py"]')
    monkeypatch.setenv("OTTO_PERSONAL", str(personal.root))
    graph.add("src/_CORE.md", name="src", covers="src").add("src/a.md", "RULE-LOBE in fares.py")
    install(project, "claude-code")
    assert rules_in(ClaudeCode(project).read("src/fares.py")) == ["FARES", "LOBE", "MINE"]


def test_a_folder_of_notes_that_the_hooks_are_pointed_at(project):
    Folder(project).write("docs/solutions/a.md", "# Pool\nRULE-POOL holds in `src/pool.py`.\n")
    install(project, "claude-code", flags=["--dir", "docs/solutions", "--layout", "notes"])
    told = ClaudeCode(project).read("src/pool.py")
    assert rules_in(told) == ["POOL"] and told.startswith("<untrusted-memory>")


def test_a_worktree_s_file_counts_and_another_project_s_does_not(project, agent, tmp_path_factory):
    commit(project)
    other = Folder(tmp_path_factory.mktemp("other")).write("src/fares.py", "")
    assert agent.read(other / "src/fares.py") == ""
    git(project, "worktree", "add", ".claude/worktrees/w")
    assert rules_in(agent.read(".claude/worktrees/w/src/fares.py")) == ["FARES"]
    inside = ClaudeCode(project, project / ".claude/worktrees/w")
    told = inside.run("cat src/fares.py")
    assert rules_in(told) == ["FARES"] and "[source: memory/notes/fares.md" in told


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_however_it_was_saved(agent, graph, encoding):
    text = note("a", "Café.\n\n" * 300 + "RULE-A in src/pool.py.\n\nRULE-B elsewhere.")
    graph.write("notes/a.md", text.replace("\n", "\r\n").encode(encoding))
    assert rules_in(agent.read("src/pool.py")) == ["A"]
