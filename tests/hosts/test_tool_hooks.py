"""The hooks around a tool call: which calls they stop, and which reads they log."""

import json
import os
import time

import pytest

from otto.graph.lock import locked

from agents import Codex, install, rules_in
from hosting import ALIKE, ERROR, Host, otto
from support import obey_permissions, python, settle


@pytest.mark.posix("sh")
@pytest.mark.parametrize("name", ALIKE)
def test_a_failure_in_one_session_stops_the_same_command_in_the_next(project, graph, name):
    host, command = Host(project, name, real=True), "cd api && alembic upgrade head"
    assert host.start() == graph.memory.boot().text
    assert (host.denial(command) or "", host.after(command, ERROR)) == ("", "")
    new = ["new", "gotcha", "pool", "--description", "Hangs", "--trigger", "about to migrate"]
    assert (
        otto(
            *new, "--match", "alembic upgrade*", "--body", "-", input=ERROR, cwd=project
        ).returncode
        == 0
    )
    assert otto("wrap", "--gist", "Met [[pool]]", cwd=project).returncode == 0
    (graph / "GRAPH.md").unlink()
    host.send("SessionEnd", reason="other")
    assert graph.findings(check=True) == []

    host.session = "two"
    assert "earlier session" not in (start := host.start())
    assert "IF about to migrate" in start
    assert not host.denial("alembic history")
    assert "Gotcha [[pool]] (gotchas/pool.md): Hangs\nExit code 1" in host.denial(command)
    assert not host.denial(command)
    assert "[[pool]]" in host.after("make serve", ERROR.replace("5", "20"))
    assert (
        host.after(
            "make serve", "Exit code 1\nTraceback (most recent call last):\nKeyError: 'size'"
        )
        == ""
    )
    graph.memory.read("pool")
    assert [(rank.name, rank.fired) for rank in graph.memory.librarian().ranking] == [("pool", 2)]


def test_only_the_read_of_a_node_is_logged(project, graph):
    host = Host(project, "claude-code")
    graph.add("a.md").add("off/b.md").add("lobe/_CORE.md").add("lobe/c.md")
    graph.write("README.md", "Hello.").configure(excludeDirs=["off"])
    for path in ("a.md", "off/b.md", "lobe/c.md", "README.md", "GRAPH.md", "gone.md"):
        host.send("PostToolUse", tool_name="Read", tool_input={"file_path": str(graph / path)})
    assert [json.loads(line)["node"] for line in graph.read("access-log.jsonl").splitlines()] == [
        "a"
    ]


@pytest.mark.parametrize("name", ALIKE)
def test_unless_lets_the_right_command_through_and_always_never_does(project, graph, name):
    graph.add("gotchas/frozen.md", match="uv run *", unless="'*--frozen*'")
    graph.add("gotchas/force.md", match="git push -f*", unless="'* scratch'", always="true")
    host = Host(project, name)
    settle()
    assert not host.denial("uv run --frozen mypy")
    assert "will now pass" in host.denial("uv run mypy")
    assert not host.denial("uv run mypy")
    for _ in range(2):
        assert host.denial("git push -f").startswith(
            "Otto stops this call every time, because of [[force]]. "
            "It lets through a command that fits * scratch\n"
        )
    assert not host.denial("git push -f origin scratch")


def test_a_tripwire_fires_again_in_a_subagent_and_after_a_compaction(project, graph):
    graph.add("gotchas/a.md", match="ship*")
    host = Host(project, "claude-code")
    call = {"tool_name": "PowerShell", "tool_input": {"command": "if ($a) {ship}"}}
    assert host.send("PreToolUse", **call, agent_id="helper") and host.denial("ship")
    assert not host.send("PreToolUse", **call, agent_id="helper")
    host.context("SessionStart", source="resume")
    assert not host.denial("ship")
    host.context("SessionStart", source="compact")
    assert host.denial("ship")


def test_a_superseded_gotcha_stops_no_call(project, graph):
    host = Host(project, "claude-code")
    graph.add("gotchas/old.md", match="'ship *'").add("new.md", supersedes="old")
    assert not host.denial("ship it")


def test_one_denial_names_every_gotcha_that_matches(project, graph):
    for name in "abcde":
        graph.add(f"gotchas/{name}.md", match="make*")
    host = Host(project, "codex")
    denial = host.denial("make")
    assert denial.count("Gotcha [[") == 3
    assert denial.endswith("read them first: [[d]] (gotchas/d.md), [[e]] (gotchas/e.md)")
    assert not host.denial("make")


def test_a_command_after_a_long_here_document_is_stopped_or_said_to_be_unread(project, graph):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*", always="true")
    host = Host(project, "claude-code")

    def line(size):
        return "cat > data <<'END'\n" + ("x" * 99 + "\n") * (size // 100) + "END\ndropdb app"

    assert "[[drop]]" in host.denial(line(1_100_000))
    notice = host.context("PreToolUse", **host.shell(line(8_100_000)))
    assert "only the first 8,000,000 characters" in notice


def test_a_stop_does_not_wait_for_a_write(project, graph, monkeypatch):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*")
    host = Host(project, "claude-code")
    with locked(graph.memory.dir), monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda seconds: pytest.fail("the hook waited"))
        assert "[[drop]]" in host.denial("dropdb app")
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count('"fired": true') == 1


def test_a_gotcha_that_stopped_calls_breaks_no_promise(project, graph):
    graph.add("gotchas/drop.md", trigger="none", match="dropdb*").add("helped.md")
    host = Host(project, "claude-code")
    for host.session in ("one", "two", "three"):
        assert host.denial("dropdb app")
    assert graph.memory.wrap(credit=["helped"]).broken_promises == []


@pytest.mark.posix("file permissions")
@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("has_cache", [True, False])
def test_a_graph_that_this_user_cannot_write_still_shows_its_gotchas(project, graph, has_cache):
    def answer():
        payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
        given = json.dumps(payload | {"tool_input": {"command": "ship"}})
        arguments = ("-m", "otto", "hook", "claude-code")
        return python(*arguments, input=given, cwd=project, preexec_fn=obey_permissions).stdout

    locked = [graph.root] if has_cache else [graph.root, os.environ["OTTO_CACHE_DIR"]]
    for folder in locked:
        os.chmod(folder, 0o555)
    try:
        first, second = answer(), answer()
    finally:
        for folder in locked:
            os.chmod(folder, 0o755)
    assert ("RULE-SHIP" in first, '"deny"' in first) == (True, has_cache)
    assert '"deny"' not in second


@pytest.mark.usefixtures("ship_rules")
def test_with_no_transcript_a_stop_holds_for_a_moment_but_its_retry_passes(project, monkeypatch):
    host = Host(project, "claude-code")
    assert host.denial("ship left") and host.denial("ship right")
    assert not host.denial("ship left") and not host.denial("ship other")
    host.session = "two"
    assert host.denial("ship left")
    later = time.time() + 3
    monkeypatch.setattr(time, "time", lambda: later)
    assert not host.denial("ship right")


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("name", ALIKE)
@pytest.mark.parametrize("text", ["", "[]\n{\n", '{"type": "assistant"}\n{"type": "gemini"}\n'])
def test_a_transcript_of_an_unknown_form_never_makes_a_stop_last(project, name, text, monkeypatch):
    monkeypatch.setattr("otto.hosts.live_transcript._FLUSH_SECONDS", 0)
    (project / "t.jsonl").write_text(text)
    host = Host(project, name)
    event = "BeforeTool" if name == "gemini" else "PreToolUse"
    call = {**host.shell("ship"), "transcript_path": str(project / "t.jsonl")}
    assert host.send(event, **call) and not host.send(event, **call)


@pytest.mark.usefixtures("ship_rules")
def test_in_codex_a_hidden_stop_is_not_used_up_by_another_gotchas(project, graph):
    graph.add("gotchas/wipe.md", "RULE-WIPE", match="wipe*")
    install(project, "codex")
    agent = Codex(project)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(agent, "write_denial", lambda reason: None)  # a script caught it
        agent.run("ship")
    told = [rules_in(agent.run(command)) for command in ("wipe", "ship", "ship")]
    assert told == [["WIPE"], ["SHIP"], []]
