"""`needs`, `then`, `branch` and `adds` over a session's hooks, and how stops ended."""

import errno
import json
import os
import time

import pytest

from agents import AGENTS, STOPPED, ClaudeCode, install, rules_in
from hosting import otto
from support import Folder, commit, fail_os_call, git, settle

COMMIT = "git commit -m x"
every_host = pytest.mark.parametrize("host", AGENTS)


def start(project, host="claude-code", **rule):
    """An agent in a checkout on main, whose gotcha is about commits unless `match` is given."""
    graph = Folder(project / "memory")
    graph.add("gotchas/rule.md", "RULE-IT", **{"match": "git commit*", "trigger": "none"} | rule)
    install(project, host)
    commit(Folder(project).write("src/a.py", "print(1)\n"))
    return AGENTS[host](project)


def outcomes(graph):
    ranks = graph.memory.librarian().ranking
    return next((rank.heeded, rank.overridden) for rank in ranks if rank.name == "rule")


@every_host
def test_a_need_stops_a_call_until_it_is_met_and_again_after_an_edit(project, graph, host):
    agent = start(project, host, needs="[make lint, make test]")
    assert agent.run("make lint") + agent.run("make test", "1 failed", code=1) == ""
    told = agent.run(COMMIT)
    assert (
        told.startswith(STOPPED) and "Now: `make test` has not succeeded in this session." in told
    )
    assert agent.run("make test | tail", "3 passed") + agent.run(COMMIT) == ""
    agent.edit("src/a.py")
    assert "`make lint` has not succeeded since src/a.py changed" in agent.run(COMMIT)
    assert agent.run(COMMIT) + agent.run("git commit --amend") + agent.end_turn() == ""
    assert outcomes(graph) == (1, 1)


def test_with_always_only_meeting_the_need_lets_the_call_pass(project):
    agent = start(project, needs="make lint", always="true")
    assert all("until what [[rule]] needs" in agent.run(COMMIT) for _ in range(2))
    assert agent.run(f"make lint && {COMMIT}") == ""


def test_a_subagents_work_counts_and_outlasts_a_compaction_but_another_sessions_does_not(project):
    agent = start(project, needs="make lint", always="true")
    helper, _ = agent.subagent()
    helper.run("make lint")
    agent.compact()
    assert agent.run(COMMIT) == "" and STOPPED in ClaudeCode(project).run(COMMIT)
    helper.edit("src/a.py")
    assert STOPPED in agent.run(COMMIT)


def test_an_edit_that_no_call_shows_makes_a_need_due_if_git_tracks_the_file(project):
    agent = start(project, needs="make lint", always="true")
    agent.run("make lint")
    agent.edit("memory/_CORE.md")
    Folder(project).write("coverage.txt", "")
    assert agent.run(COMMIT) == ""
    Folder(project).write("src/a.py", "print(2)\n")
    os.utime(project / "src/a.py", (time.time() + 1,) * 2)
    assert "since src/a.py changed" in agent.run(COMMIT)


def test_a_stash_that_is_popped_changes_nothing(project):
    agent = start(project, needs="make lint", always="true")
    Folder(project).write("src/a.py", "print(2)\n")
    agent.run("make lint")
    settle()
    git(project, "stash")
    git(project, "stash", "pop")
    assert agent.run("git stash && git switch -c topic && git stash pop") + agent.run(COMMIT) == ""


def test_a_cd_is_not_applied_again_to_the_folder_that_claude_code_gives_after_it(project):
    agent = start(project, needs="make lint", always="true")
    call = {"tool_name": "Bash", "tool_input": {"command": "cd .. && make lint"}}
    agent.send("PreToolUse", **call, cwd=str(project / "src"))
    agent.after(call, "", 0)
    assert agent.run(COMMIT) == ""


def test_where_nothing_can_be_saved_a_need_only_warns(project, monkeypatch):
    agent = start(project, needs="make lint", always="true")
    fail_os_call(monkeypatch, "open", ".lock", errno.EROFS)
    told = agent.run("make lint") + agent.run(COMMIT)
    assert STOPPED not in told and rules_in(told) == ["IT"]


def test_a_run_that_copilot_leaves_running_meets_no_need(project):
    agent = start(project, "copilot", needs="make lint")
    call = {"tool_name": "bash", "tool_input": {"command": "make lint"}}
    agent.send("postToolUse", **call, output="<command with shellId: 0 is still running after 30s>")
    assert STOPPED in agent.run(COMMIT)


def test_a_lobes_need_may_run_outside_its_folders(project, graph):
    graph.add("api/_CORE.md", name="api", covers="src")
    graph.add("api/gotchas/a.md", match="ship", needs="make lint", then="tell", always="true")
    agent = start(project)
    assert STOPPED in agent.run("cd src && ship") and agent.run("ship") + agent.end_turn() == ""
    agent.run("make lint")
    assert STOPPED not in agent.run("cd src && ship") and "`tell` has not run" in agent.end_turn()


def test_no_text_of_a_personal_gotcha_is_stored_in_the_project(project, personal):
    personal.add("gotchas/wombat.md", "RULE-OWN", match="ship", needs="wombat a", then="wombat b")
    agent = start(project)
    assert rules_in(agent.run("ship") + agent.run("wombat a") + agent.run("ship")) == ["OWN"]
    assert b"wombat" not in b"".join(Folder(project).files().values())
    assert rules_in(agent.end_turn()) == ["OWN"]


@pytest.mark.parametrize(("old", "new"), [("}", ""), ('"open_stops": {}', '"open_stops": []')])
def test_damaged_work_counts_as_none(project, old, new):
    agent = start(project, needs="make lint")
    agent.run("make lint")
    (file,) = project.glob("memory/.otto/sessions/*.work")
    file.write_text(file.read_text().replace(old, new))
    assert STOPPED in agent.run(COMMIT)


@every_host
def test_then_reminds_once_at_the_end_of_a_turn(project, graph, host):
    agent = start(project, host, then="[git push*, make docs]")
    assert agent.run(COMMIT) + agent.run("git push") == ""
    assert "Now: `make docs` has not run.\nRULE-IT" in (reminder := agent.end_turn())
    assert agent.prompt(reminder) + agent.end_turn() + agent.end_turn() == ""
    assert agent.prompt("Go on.") + agent.run("ls") + agent.end_turn() == ""
    assert rules_in(agent.run(COMMIT) + agent.end_turn()) == ["IT"]
    assert agent.run("git push; make docs") + agent.run(COMMIT) + agent.end_turn() == ""
    assert outcomes(graph) == (1, 1)


def test_then_is_quiet_after_a_failure_and_in_a_turn_that_a_hook_continued(project):
    agent = start(project, then="git push*")
    assert agent.run(COMMIT, "nothing to commit", code=1) + agent.end_turn() == ""
    assert agent.run(COMMIT) + agent.end_turn(stop_hook_active=True) == ""


@every_host
def test_with_no_end_of_turn_the_reminder_comes_at_the_next_chance(project, host):
    agent = start(project, host, then="git push*")
    agent.run(COMMIT)
    assert rules_in(agent.prompt("Go on.") + agent.run("ls")) == ["IT"]
    assert agent.run("ls") + agent.end_turn() + agent.prompt("Go on.") + agent.run("ls") == ""


def test_with_always_a_duty_comes_back_once_in_each_turn(project):
    agent = start(project, then="git push*", always="true")
    assert agent.run(COMMIT) == ""
    for _ in range(2):
        assert rules_in(agent.end_turn() + agent.end_turn() + agent.end_turn()) == ["IT"]
        assert agent.prompt("Go on.") == ""
    assert agent.run("git push") + agent.end_turn() == ""


def test_two_sets_of_hooks_give_one_reminder(project):
    agent = start(project, "cursor", then="git push*")
    install(project, "claude-code")
    assert rules_in(agent.run(COMMIT) + agent.end_turn(status="aborted")) == []
    assert rules_in(agent.end_turn(status="completed")) == ["IT"]


def test_then_with_branch_goes_by_the_branch_at_the_command(project):
    agent = start(project, then="git push*", branch="main")
    assert agent.run(f"{COMMIT} && git switch main") + agent.end_turn() == ""
    assert rules_in(agent.run(COMMIT) + agent.end_turn()) == ["IT"]


@pytest.mark.parametrize(
    ("text", "reminds"), [("print(1)\nx", False), ("print(1)\nprint(2)", True)]
)
def test_then_with_adds_compares_a_rewritten_file_with_gits_copy(project, text, reminds):
    agent = start(project, match="'*.py'", adds="print(", then="make lint")
    Folder(project).write("src/a.py", text)
    assert agent.use("Write", {"file_path": str(project / "src/a.py"), "content": text}) == ""
    assert bool(agent.end_turn()) is reminds


def replacing(*pairs):
    return [{"old_string": old, "new_string": new} for old, new in pairs]


@pytest.mark.parametrize(
    ("tool", "path", "arguments", "fires"),
    [
        ("Edit", "src/a.py", replacing(("x", "print(2)"))[0], True),
        ("Edit", "src/$id.py", replacing(("x", "print(2)"))[0], True),
        ("Edit", "src/a.py", replacing(("print(1)", "print(2)"))[0], False),
        ("Edit", "src/a.py", replacing(("print(1)", ""))[0], False),
        ("MultiEdit", "src/a.py", {"edits": replacing(("x", "y"), ("z", "print(2)"))}, True),
        ("MultiEdit", "src/a.py", {"edits": replacing(("print(1)", ""), ("z", "print(1)"))}, False),
        ("Write", "src/b.py", {"content": "print(1)"}, True),
        ("Write", "src/a.py", {"content": "x\nprint(1)"}, False),
        ("Write", "memory/gotchas/rule.md", {"content": "print(1)"}, False),
    ],
)
def test_adds_in_a_file_tool(project, tool, path, arguments, fires):
    agent = start(project, match="'*'", adds="print(")
    call = {"tool_name": tool, "tool_input": {"file_path": str(project / path), **arguments}}
    assert ("it adds `print(`" in agent.send("PreToolUse", **call)) is fires


# How stops end


def test_a_stop_is_heeded_if_the_same_call_later_passes_because_the_rule_is_kept(project, graph):
    agent = start(project, branch="main")
    assert "Now: the branch is main." in agent.run(COMMIT)
    git(project, "switch", "-c", "topic")
    assert agent.run(COMMIT) == "" and outcomes(graph) == (0, 0)
    agent.end()
    assert outcomes(graph) == (1, 0)
    last = json.loads(graph.read(".otto/access-log.jsonl").splitlines()[-1])
    assert (last["outcome"], last["credit"], outcomes(graph)) == ("heeded", True, (1, 0))


def test_an_edit_between_two_stops_does_not_heed_the_first(project, graph):
    agent = start(project, needs="make lint")
    assert STOPPED in agent.run(COMMIT) and STOPPED in agent.edit("src/a.py") + agent.run(COMMIT)
    assert agent.run(COMMIT) + agent.end_turn() == "" and outcomes(graph) == (0, 1)


def test_a_call_that_the_user_asks_for_in_a_later_turn_overrides_nothing(project, graph):
    agent = start(project)
    assert STOPPED in agent.run(COMMIT)
    assert agent.prompt("Do it.") + agent.run(COMMIT) + agent.end_turn() == ""
    assert outcomes(graph) == (1, 0)


def test_with_always_a_repeat_of_the_call_counts_as_overriding(project, graph):
    agent = start(project, always="true")
    assert all(STOPPED in agent.run(line) for line in (COMMIT, COMMIT, "git commit -a"))
    agent.end_turn()
    assert outcomes(graph) == (2, 1)


def test_the_librarian_and_status_name_a_gotcha_that_is_mostly_overridden(project, graph):
    start(project)
    for is_repeated, is_named in ((True, False), (False, False), (True, True)):
        agent = ClaudeCode(project)
        agent.run(COMMIT)
        agent.run("ls")
        agent.run("git commit -a" if is_repeated else "git stash")
        agent.end_turn()
        assert graph.memory.librarian().mostly_overridden == ["rule"] * is_named
    assert graph.memory.status().stops == [("rule", 1, 2)]
    for command in ("librarian", "status"):
        printed = otto(command, cwd=project).stdout
        assert "rule  3 stops:  1 heeded,  2 overridden" in printed
        assert "mostly overridden" in printed


def test_a_heeded_stop_does_not_call_other_notes_broken_or_ask_for_a_line_in_the_core(
    project, graph
):
    graph.add("notes/tides.md")
    start(project)
    for _ in range(3):
        agent = ClaudeCode(project)
        agent.run(COMMIT)
        agent.read("memory/notes/tides.md")
        agent.end_turn()
    assert outcomes(graph) == (3, 0) and graph.memory.librarian().broken_promises == []
    assert graph.memory.dream(dry_run=True).proposals == []


# The commands


def test_new_edit_and_trip(project, graph):
    commit(project)
    flags = ["--match=git commit*", "--branch=main", "--needs=make lint", "--then=git push*"]
    words = ["new", "gotcha", "a", "--description=A", "--trigger=about to commit", *flags]
    assert otto(*words, cwd=project).stderr == ""
    settle()
    assert otto("trip", COMMIT, cwd=project).stdout.splitlines()[1:] == [
        "  the branch is main",
        "  `make lint` has not succeeded in this session",
        "  `git push*` must follow",
    ]
    assert not graph.memory.trip(f"make lint && {COMMIT} && git push")
    graph.memory.edit("a", set={"branch": ["release/*"]})
    assert not graph.memory.trip(COMMIT)
    (finding,) = graph.memory.edit("a", set={"adds": "TODO"}).findings
    assert finding.message == "`match` fits only commands that add no text to a file"


def test_two_rules_that_read_alike_are_not_duplicates(graph):
    for need in ("lint", "test"):
        rule = {"match": "git commit*", "needs": f"make {need}", "trigger": "none"}
        about = {"description": "Run this check before every commit", "body": "CI rejects it."}
        assert graph.memory.new("gotcha", need, **about, **rule).notices == []
    assert [item for item in graph.memory.dream(dry_run=True).proposals if item.text] == []
