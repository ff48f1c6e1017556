"""The user's own graph, beside a project's and without one."""

import json

import pytest

from otto import Memory

from agents import ClaudeCode, install, rules_in
from hosting import otto
from support import Folder, day

QUERY = "which editor keybindings"


@pytest.fixture
def personal(personal):
    personal.add("editor.md", "The editor has Emacs keybindings.")
    return personal.add("gotchas/force.md", "RULE-FORCE", match="git push -f*", trigger="pushing")


@pytest.fixture(params=["beside a project's graph", "with no other"])
def cwd(request, tmp_path):
    if request.param.startswith("beside"):
        Folder(tmp_path / "memory").with_core()
    return Folder(tmp_path / "src").root


def test_init_makes_it_in_the_users_home_and_other_commands_reach_it(tmp_path, monkeypatch):
    monkeypatch.delenv("OTTO_PERSONAL")
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    assert "otto init --personal" in otto("status", "--personal", cwd=tmp_path).stderr
    otto("init", "--personal", cwd=tmp_path)
    otto("new", "note", "tabs", "--description", "No tabs", "--personal", cwd=tmp_path)
    own = Folder(tmp_path / ".config/otto/memory")
    assert (list(own.nodes()), own.findings(strict=True)) == (["_CORE.md", "notes/tabs.md"], [])
    assert otto("boot", "--personal", cwd=tmp_path).stdout.count("is your user's own") == 1
    assert "nothing needs doing" in otto("status", "--personal", cwd=tmp_path).stdout


def test_an_empty_variable_turns_it_off(project):
    done = otto("boot", "--personal", cwd=project)
    assert (done.returncode, "OTTO_PERSONAL is empty" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["boot"], "===== personal:_CORE.md =====\n"),
        (["boot"], "===== personal:_TRIPWIRES.md =====\n"),
        (["search", QUERY], "personal:editor.md:5"),
        (["search", QUERY, "--scope", "personal:"], "personal:editor.md:5"),
        (["context", QUERY], "[source: personal:editor.md:5"),
        (["trip", "git push -f"], "(personal:gotchas/force.md)"),
        (["read", "editor"], "Emacs"),
        (["read", "personal:editor.md"], "Emacs"),
    ],
)
def test_commands_add_it_with_a_label(personal, cwd, command, shown):
    assert shown in otto(*command, cwd=cwd).stdout


def test_the_mcp_server_adds_it(personal, cwd):
    params = {"name": "search", "arguments": {"query": QUERY}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    assert "personal:editor.md" in otto("mcp", input=json.dumps(request), cwd=cwd).stdout


def test_the_hooks_add_it(personal, cwd):
    install(cwd.parent, "claude-code", flags=["--recall"])
    agent = ClaudeCode(cwd.parent, cwd)
    assert agent.start() == otto("boot", cwd=cwd).stdout
    assert "[source: personal:editor.md" in agent.prompt("The editor keybindings?")
    assert "`--personal`" in agent.prompt("Remember that I like tea.")
    assert "(personal:gotchas/force.md)" in agent.run("git push -f")
    assert agent.run("git push -f") + agent.edit("a.py") + agent.end() == ""
    assert "personal:bad.md:5: dangling" in agent.edit(personal.add("bad.md", "[[x]]") / "bad.md")


def test_projects_with_no_graph_keep_their_requests_and_hosts_apart(personal, tmp_path):
    first, second = Folder(tmp_path / "first").root, Folder(tmp_path / "second").root
    for project in (first, second):
        install(project, "claude-code")
    ClaudeCode(first).prompt("Remember that this one uses port 99.")
    assert "run otto (found); last run" in otto("status", cwd=first).stdout
    assert "run otto (found); none has run" in otto("status", cwd=second).stdout
    assert ["port 99" in ClaudeCode(project).start() for project in (second, first)] == [
        False,
        True,
    ]


def test_the_library_adds_it_only_when_asked(personal, graph):
    assert ("personal" in graph.memory.boot().text, graph.memory.search(QUERY).hits) == (False, [])
    assert Memory(graph.root, with_personal=True).search(QUERY).hits[0].name == "editor"
    assert graph.memory.search(QUERY).hits == []


def test_the_projects_node_comes_before_one_of_the_same_name(personal, project, graph):
    graph.add("editor.md", "The project's.")
    assert "The project's." in otto("read", "editor", cwd=project).stdout


def test_the_personal_graph_gets_only_the_budget_that_the_project_leaves(personal, graph):
    graph.add("state/now.md", "x" * 400, updated=day())
    personal.add("state/mood.md", "y" * 2000, updated=day())
    memory = Memory(graph.root, with_personal=True)
    whole, alone = memory.boot(), graph.memory.boot()
    assert memory.boot(budget=whole.tokens - 1).omitted == ["personal:state/mood.md"]
    tight = memory.boot(budget=alone.tokens + 35)
    assert tight.text.startswith(alone.text) and tight.tokens <= alone.tokens + 35
    graph.configure(bootByteCap=alone.bytes + 500)
    assert memory.boot().omitted == ["personal:state/mood.md"]


def test_alone_it_keeps_to_a_budget(personal, tmp_path):
    personal.add("state/mood.md", updated=day())
    whole = json.loads(otto("boot", "--json", cwd=tmp_path).stdout)
    budget = str(whole["tokens"] - 1)
    cut = json.loads(otto("boot", "--json", "--budget", budget, cwd=tmp_path).stdout)
    assert (cut["tokens"] < whole["tokens"], cut["omitted"]) == (True, ["personal:NOTES"])


def test_the_personal_core_arrives_though_the_projects_fills_a_hook(personal, project, graph):
    graph.add("_CORE.md", "RULE-CORE " + "x" * 9000, name="core")
    personal.add("_CORE.md", "RULE-ME " + "y" * 2000, name="me")
    install(project, "claude-code")
    told = ClaudeCode(project).start()
    assert rules_in(told) == ["CORE", "ME"]


@pytest.mark.parametrize("command", [["validate", "--strict"], ["wrap", "--gist", "Done."]])
def test_it_changes_no_verdict(personal, project, graph, command):
    personal.add("sick.md", "[[nowhere]]")
    assert otto(*command, cwd=project).returncode == 0
    graph.add("a.md", "[[editor]]")
    assert otto(*command, cwd=project).returncode == 1


def test_none_of_its_text_reaches_the_project(personal, project):
    install(project, "claude-code", flags=["--recall"])
    agent = ClaudeCode(project)
    agent.start()
    agent.prompt("The editor keybindings?")
    agent.run("make", "Boom: no", code=2)
    agent.run("otto edit editor --personal --append Emacs > log", "error: Emacs", code=2)
    agent.run(f"echo Emacs >> {personal / 'editor.md'}")
    agent.run("otto read editor && ./deploy", "error: cannot find Emacs", code=1)
    agent.edit(personal / "editor.md")
    agent.end()
    for command in ("read editor", "handoff", "view --output a.html", "wrap --credit editor"):
        assert otto(*command.split(), cwd=project).returncode == 0
    texts = b"".join(Folder(project).files().values())
    assert (b"Emacs" in texts, b"editor.md" in texts, b"Be brief" in texts) == (False,) * 3
    assert personal.read("access-log.jsonl").count('"editor"') == 3
