"""A lobe applies in the folders that it covers."""

import re

import pytest

from agents import STOPPED, ClaudeCode, Gemini, install, rules_in
from hosting import ERROR, otto
from support import Folder, commit, git, settle


@pytest.fixture
def project(project, graph):
    Folder(project).write("services/api/app.py", "").write("services/api-docs/a.md", "")
    graph.add("api/_CORE.md", "RULE-API", name="api", covers="[services/api/]")
    graph.add("api/gotchas/slow.md", "RULE-SLOW", match="'make*'", symptom="QueuePool limit")
    install(project, "claude-code")
    return project


CALLS = [
    ("services/api", "make", True),
    (".", "cd services/api && make", True),
    ("services", "cd ./api; make", True),
    (".", "make -C services/api", True),
    (".", "make --directory=services/api test", True),
    (".", "bash -c 'cd services/api && make'", True),
    ("src", "make -f ../services/api/Makefile", True),
    (".", "Set-Location services\\api; make", True),
    (".", "(cd services && (cd api; ls; make))", True),
    ("services/api", "(cd ../.. && ls); make", True),
    (".", "make", False),
    (".", "(cd services/api && ls); make", False),
    (".", "here=$(cd services/api && pwd); make", False),
    (".", "make api", False),
    ("services", "make api", False),
    ("services", "make -C api", True),
    (".", "cd $PWD_OF_PROJECT/services/api && make", True),
    ("services/api-docs", "make", False),
    ("services/api", "cd ../.. && make", False),
    (".", "cat services/api/app.py && make", False),
    (".", "pushd services/api; ls; popd; make", False),
    (".", "cd services/api; cd -; make", False),
    (".", "sh -c 'cd services/api'; make", False),
    (".", "make NOTE='services/api is next'", False),
]


@pytest.mark.parametrize(("cwd", "command", "fires"), CALLS)
def test_its_gotchas_fire_only_there(project, monkeypatch, cwd, command, fires):
    monkeypatch.setenv("PWD_OF_PROJECT", str(project))
    assert ClaudeCode(project, project / cwd).run(command).startswith(STOPPED) == fires
    assert ("(api/gotchas/slow.md)" in otto("trip", command, cwd=project / cwd).stdout) == fires


@pytest.mark.parametrize(
    ("cwd", "command", "is_given"),
    [
        ("services/api", "ls", True),
        (".", "grep -n def services/api/app.py", True),
        (".", "echo hi > services/api/new.txt", True),
        (".", "./services/api/run.sh", True),
        ("services", "ls api", True),
        ("services", "grep -r api .", False),
        ("services", "git checkout api", False),
        ("services", "npm run api", False),
        (".", "ls services/api-docs", False),
        (".", "git commit -m 'services/api: mend it'", False),
    ],
)
def test_its_boot_comes_once_with_the_first_work_there(project, cwd, command, is_given):
    agent = ClaudeCode(project, project / cwd)
    assert rules_in(agent.run(command) + agent.run(command)) == ["API"] * is_given


def test_its_symptoms_are_known_only_there(project):
    agent = ClaudeCode(project)
    assert rules_in(agent.run("serve", ERROR, code=1)) == []
    assert rules_in(agent.run("cd services/api && serve", ERROR, code=1)) == ["API", "SLOW"]


def test_boot_names_each_lobe_in_a_line_and_loads_none(project, graph):
    graph.add("api/db/_CORE.md", name="db")
    assert graph.memory.boot().text.partition("subject.\n")[2] == (
        "- api/_CORE.md, for services/api/ — About api\n- api/db/_CORE.md — About db\n\n"
    )


def test_the_lines_of_lobes_break_no_cap_that_held_without_them(project, graph):
    size = graph.memory.boot().text.index("\n===== LOBES")
    graph.configure(bootByteCap=size + 10)
    assert (graph.memory.validate().ok, graph.memory.boot().omitted) == (True, ["LOBES"])


def test_a_lobe_that_is_written_during_a_session_applies(project, graph):
    agent = ClaudeCode(project)
    settle()
    agent.start()
    graph.add("src/_CORE.md", "RULE-SRC", name="src", covers="src")
    agent.edit("memory/src/_CORE.md")
    assert rules_in(agent.edit("src/a.py")) == ["SRC"]


def test_covers_is_from_the_top_of_the_checkout(tmp_path):
    project = Folder(tmp_path).write("api/a.py", "").write("docs/api/a.md", "")
    graph = Folder(project / "docs/memory").with_core()
    graph.add("api/_CORE.md", "RULE-API", name="api", covers="api")
    git(project, "init")
    install(project, "claude-code", flags=["--dir", "docs/memory"])
    agent = ClaudeCode(project)
    assert (agent.read("docs/api/a.md"), rules_in(agent.read("api/a.py"))) == ("", ["API"])


@pytest.mark.parametrize("is_committed", [True, False])
def test_it_covers_the_same_folder_in_a_worktree(project, is_committed):
    commit(Folder(project).write(".gitignore", "" if is_committed else "memory\n"))
    git(project, "worktree", "add", "tree")
    assert rules_in(ClaudeCode(project).edit("tree/services/api/app.py")) == ["API"]
    assert rules_in(ClaudeCode(project, project / "tree/services/api").run("make")) == ["SLOW"]


def test_the_folder_that_a_host_gives_a_command_counts(project):
    install(project, "gemini")
    told = Gemini(project).use("run_shell_command", {"command": "make", "dir_path": "services/api"})
    assert rules_in(told) == ["SLOW"]


def test_after_a_compaction_the_projects_boot_comes_before_a_lobes(project, graph):
    graph.add("_CORE.md", "RULE-CORE " + "x" * 6000, name="core")
    graph.add("api/_CORE.md", "RULE-API " + "y" * 6000, name="api", covers="services/api")
    agent = ClaudeCode(project, project / "services/api")
    agent.send("PreCompact", trigger="auto")
    first, second, third = (agent.read("app.py") for _ in range(3))
    assert first.index("RULE-CORE") < first.index("RULE-API") and len(first) < 10_000
    assert (sum(map(len, re.findall("y{3,}", first + second))), third) == (6000, "")


def test_init_gives_a_lobe_a_short_core_and_a_write_names_the_lobe(project, graph):
    assert "`covers:`" in otto("init", "memory/web", cwd=project).stdout
    assert "`wrap`" not in graph.read("web/_CORE.md")
    assert 'the lobe "api/" has one' in otto("rm", "slow", cwd=project).stderr


def test_status_names_a_covered_folder_that_is_not_there(project, graph):
    graph.add("web/_CORE.md", name="web", covers="[src, webb]")
    (task,) = [task for task in graph.memory.status().todo if "covers" in task]
    assert task.startswith('web/_CORE.md: `covers` has "webb", which is not a folder')


def test_the_use_of_its_nodes_is_logged_in_the_lobe(project, graph):
    ClaudeCode(project).read("memory/api/gotchas/slow.md")
    assert graph.memory.wrap(credit="slow").written[0] == "api/access-log.jsonl"
    assert graph.read("api/access-log.jsonl").count('"slow"') == 2
    assert not (graph / "access-log.jsonl").exists()
