"""What a session gets from the hooks wherever it runs, and what it leaves behind."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from agents import AGENTS, STOPPED, ClaudeCode, Gemini, install, rules_in
from hosting import ERROR, otto

from otto.hosts.prompt_hook import request_in
from otto.tripwires import traces
from otto.tripwires.traces import is_first_delivery
from otto.usage.librarian import Usage

from support import TOKEN, Folder, commit, day, git, obey_permissions, python


@pytest.fixture
def graph(graph):
    graph.add("_CORE.md", "RULE-CORE", name="core").add("tides.md", "Low water drops a sailing.")
    return graph.add("gotchas/ship.md", "RULE-SHIP", match="ship*", trigger="about to ship")


def hook(project, payload, host="claude-code"):
    done = otto("hook", host, input=json.dumps(payload), cwd=project)
    assert done.stderr == ""
    return json.loads(done.stdout or "{}")


def logged_reads(graph):
    """The node of each record in the access log, and then in its buffers."""
    logs = [*graph.root.glob("access-log.jsonl"), *graph.root.glob(".otto/*access-log.jsonl")]
    return [json.loads(line)["node"] for log in logs for line in log.read_bytes().splitlines()]


def heat(graph):
    return {rank.name: rank.heat for rank in graph.memory.librarian().ranking}


# Finding the graph


@pytest.mark.parametrize("decoy", ["pkg/MEMORY.md", "docs/gotchas/a.md", "pkg/memory/MEMORY.md"])
def test_in_a_checkout_the_graph_with_a_core_is_meant(project, graph, decoy):
    git(Folder(project).write(decoy, "Text."), "init")
    cwd = project / decoy.partition("/")[0]
    assert "[[ship]]" in otto("trip", "ship it", cwd=cwd).stdout
    otto("log", "Did it.", cwd=cwd)
    assert graph.load().count("episode") == 1
    assert "RULE-CORE" in str(hook(project, {"hook_event_name": "SessionStart", "cwd": str(cwd)}))


def test_a_worktree_without_a_graph_has_that_of_the_main_checkout(project, tmp_path_factory):
    commit(Folder(project).write(".gitignore", "memory\n"))
    worktree = tmp_path_factory.mktemp("worktree")
    git(project, "worktree", "add", worktree)
    assert "RULE-CORE" in otto("boot", cwd=worktree).stdout


def test_a_command_in_another_folder_does_not_write_to_the_hosts_project(
    project, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    assert otto("log", "Did it.", cwd=tmp_path_factory.mktemp("elsewhere")).returncode == 2


@pytest.mark.parametrize("cwd", ["src", "worktree/src"])
def test_the_installed_server_finds_the_graph_of_its_checkout(project, monkeypatch, cwd):
    install(project, "claude-code")
    commit(Folder(project).write("src/memory/heap.c", ""))
    git(project, "worktree", "add", "worktree")
    Folder(project / "worktree/memory").add("_CORE.md", "RULE-TREE", name="core")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project))
    server = json.loads((project / ".mcp.json").read_text())["mcpServers"]["otto"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "resources/read"}
    request["params"] = {"uri": "otto://boot"}
    done = otto(*server["args"], input=json.dumps(request), cwd=project / cwd)
    assert rules_in(done.stdout) == ["CORE" if cwd == "src" else "TREE"]


# Boots


def test_a_subagent_starts_with_the_core_and_the_tripwires(project, graph):
    graph.add("state/now.md", "RULE-STATE", updated=day(30))
    install(project, "claude-code", "copilot")
    _, told = ClaudeCode(project).subagent()
    assert (rules_in(told), "IF about to ship" in told, "stale" in told) == (["CORE"], True, False)
    payload = {"sessionId": "s", "cwd": str(project), "agentName": "explore"}
    assert hook(project, payload, "copilot") == {"additionalContext": told}


@pytest.mark.parametrize(("age", "is_stale"), [(7, False), (8, True)])
def test_a_hooks_boot_says_when_state_is_stale(project, graph, age, is_stale):
    graph.add("state/now.md", updated=day(age))
    install(project, "claude-code")
    added = ClaudeCode(project).start().removeprefix(graph.memory.boot().text)
    line = "\nThis state is stale, so check it before you rely on it: state/now.md\n"
    assert added == line * is_stale


def test_status_says_when_the_core_has_its_placeholders(tmp_path):
    graph = Folder(tmp_path)
    graph.memory.init()
    assert "placeholders" in graph.memory.status().todo[0]
    lines = graph.read("_CORE.md").splitlines(keepends=True)
    graph.write("_CORE.md", "".join(line for line in lines if not line.endswith(")\n")))
    graph.memory.validate()
    assert graph.memory.status().todo == []


def test_after_clear_gemini_gets_its_boot_with_the_next_prompt(project):
    install(project, "gemini")
    agent = Gemini(project)
    assert rules_in(agent.start() + agent.run("ship") + agent.start("clear")) == ["CORE", "SHIP"]
    assert rules_in(agent.prompt("Go on.")) == ["CORE"]
    assert rules_in(agent.prompt("Go on.") + agent.run("ship")) == ["SHIP"]
    assert agent.prompt("Go on.") + agent.run("ship") == ""


def test_a_headless_prompt_is_what_follows_the_context_of_the_start(project):
    install(project, "gemini", flags=["--recall"])
    context = "<hook_context>Remember this. " + "Words of the boot. " * 200 + "</hook_context>\n\n"
    told = Gemini(project).prompt(context + "Does low water drop a sailing?")
    assert ("[source: tides.md" in told, "remember" in told) == (True, False)


# Hosts that run Claude Code's hooks


@pytest.mark.parametrize("host", ["cursor", "copilot"])
@pytest.mark.parametrize("has_own_hooks", [False, True])
def test_another_host_is_answered_from_claude_codes_settings_once(
    project, graph, host, has_own_hooks
):
    graph.add("gotchas/pool.md", "RULE-POOL", symptom="QueuePool limit")
    graph.add("gotchas/wipe.md", "RULE-WIPE", match="wipe*", always="true")
    install(project, "claude-code", *[host] * has_own_hooks)
    agent = AGENTS[host](project)
    assert rules_in(agent.start()) == ["CORE"]
    assert rules_in(agent.run("ship") + agent.run("ship")) == ["SHIP"]
    assert rules_in(agent.run("wipe") + agent.run("wipe")) == ["WIPE", "WIPE"]
    assert rules_in(agent.run("serve", ERROR, code=1)) == ["POOL"]
    assert (agent.prompt("Remember: no Fridays.") + agent.run("ls")).count("to remember") == 1
    agent.read("memory/tides.md")
    assert sorted(logged_reads(graph)) == ["pool", "ship", "tides", "wipe", "wipe"]
    assert AGENTS[host](project).start().count("- failed: serve") == 1


def test_vs_code_is_given_the_reason_as_context_too(project, graph):
    graph.add("gotchas/lock.md", "RULE-LOCK", match="'*.lock'")
    common = {"hookEventName": "PreToolUse", "sessionId": "s", "timestamp": "", "cwd": str(project)}
    calls = {
        "run_in_terminal": ({"command": "ship"}, ["SHIP"]),
        "multi_replace_string_in_file": ({"replacements": [{"filePath": "a.lock"}]}, ["LOCK"]),
        "semantic_search": ({"query": "ship"}, []),
    }
    for tool, (tool_input, rules) in calls.items():
        answer = hook(project, common | {"tool_name": tool, "tool_input": tool_input})
        inner = answer.get("hookSpecificOutput", {})
        assert rules_in(inner.get("additionalContext", "")) == rules
        assert inner.get("permissionDecision") == ("deny" if rules else None)


@pytest.mark.parametrize(("kind", "rules"), [("error", ["POOL"]), ("permission_denied", [])])
def test_a_call_that_cursor_refused_is_no_failure(project, graph, kind, rules):
    graph.add("gotchas/pool.md", "RULE-POOL\n" + ERROR)
    payload = {"hook_event_name": "postToolUseFailure", "conversation_id": "c", "cwd": str(project)}
    payload |= {"tool_name": "Shell", "tool_input": {"command": "serve"}, "failure_type": kind}
    assert rules_in(str(hook(project, payload | {"error_message": ERROR}, "cursor"))) == rules


def test_each_occurrence_of_an_event_is_claimed_once(tmp_path):
    def first_deliveries_of(hook):
        return sum(is_first_delivery(tmp_path / "claims", "event", hook) for _ in range(50))

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(first_deliveries_of, "abc")) == 50


@pytest.mark.parametrize("pause", [1, 29.8, 30.1, 60])
def test_an_event_that_comes_again_is_claimed_again(tmp_path, monkeypatch, pause):
    times = iter([1000, 1000.3, 1000.3 + pause, 1000.6 + pause])
    monkeypatch.setattr(traces, "time", SimpleNamespace(time=lambda: next(times)))
    file = tmp_path / "claims"
    assert [is_first_delivery(file, "event", name) for name in "abab"] == [
        True,
        False,
    ] * 2


# Requests to remember


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember that we deploy on Tuesdays.",
        "please remember: no tabs",
        "Fix the build, and remember to use pnpm here",
        "We use uv. Remember that.",
        "Can you remember that I'm on Windows?",
        "I want you to remember this",
        "From now on, answer in French.",
        "Don’t forget that staging is shared",
        "note for next time: the cache lies",
        "Save this to your memory: port 8080",
        "Add to your memory that we use tabs",
        "Going forward, squash every merge",
        "write it down somewhere so you remember it",
    ],
)
def test_a_request_to_remember_is_noticed(prompt):
    assert request_in(prompt) == prompt.replace("’", "'")


@pytest.mark.parametrize(
    "prompt",
    [
        "Do you remember why we did that?",
        "I don't remember which error it was",
        "Ah, I remember now.",
        "Remember when this worked?",
        "Add a checkbox: Remember me",
        "Make the form remember the last tab",
        "remember_token is null",
        "Don't forget to run the tests",
        "It prints:\n```\nRemember to restart.\n```",
        "> Remember that it is slow\nIs that so?",
        "Load it into memory first",
        "Keep it in memory until the flush",
    ],
)
def test_other_talk_of_remembering_is_not(prompt):
    assert request_in(prompt) == ""


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_request_outlasts_a_session_that_is_never_wrapped(project, graph, is_wrapped):
    install(project, "claude-code")
    agent = ClaudeCode(project)
    assert "`otto new note`" in agent.prompt(f"Remember that berth 4 is shut. Key: {TOKEN}")
    for number in range(60):
        agent.edit(f"src/{number}.py")
    graph.memory.log("Edited some files.")
    if is_wrapped:
        graph.memory.wrap()
    ClaudeCode(project).edit("src/later.py")
    graph.memory.wrap()  # the other session's
    line = "- asked to remember: Remember that berth 4 is shut. Key: (secret masked)\n"
    assert (line in ClaudeCode(project).start()) != is_wrapped
    assert "berth" not in ClaudeCode(project).start()


def test_a_wrap_after_its_session_has_ended_leaves_a_request_open(project, graph):
    install(project, "claude-code")
    agent = ClaudeCode(project)
    agent.prompt("Remember that berth 4 is shut.")
    agent.end()
    graph.memory.wrap()
    assert "berth 4" in ClaudeCode(project).start()


def test_a_secret_just_before_a_request_is_masked_whole():
    assert TOKEN[-8:] not in request_in(f"{TOKEN} {'x' * 280}. Remember that.")


def test_the_reminder_names_a_graph_that_commands_would_not_find(tmp_path):
    graph = Folder(tmp_path / "docs/memory").with_core()
    install(tmp_path, "claude-code", flags=["--dir", "docs/memory"])
    assert f"--dir {graph.root}" in ClaudeCode(tmp_path).prompt("Remember this.")


# The working tree


def test_a_session_goes_on_in_a_worktree_and_what_it_saw_there_outlasts_it(project, graph):
    install(project, "claude-code")
    commit(Folder(project).write(".gitignore", "tree\n"))
    git(project, "worktree", "add", "tree")
    agent = ClaudeCode(project)
    assert agent.run("ship").startswith(STOPPED)
    agent.cwd = project / "tree"
    assert agent.run("ship") + agent.read("memory/tides.md") == ""
    assert list(Usage(Folder(project / "tree/memory").load()).heat) == ["tides.md"]
    agent.prompt("Remember that berth 4 is shut.")
    agent.compact()
    git(project, "worktree", "remove", "tree")
    agent.cwd = project
    assert agent.run("ship").startswith(STOPPED)
    assert "berth 4" in ClaudeCode(project).start()
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count('"tides"') == 1


def test_a_session_that_only_reads_leaves_the_tree_clean(project, graph):
    install(project, "claude-code", flags=["--recall"])
    commit(project)
    agent = ClaudeCode(project)
    agent.start()
    assert agent.run("ship").startswith(STOPPED)
    agent.prompt("Does low water drop a sailing?")
    agent.read("memory/tides.md")
    otto("read", "tides", cwd=project)
    agent.end()
    assert git(project, "status", "--porcelain") == ""
    assert sorted(graph.memory.librarian().hot) == ["ship", "tides"]
    assert "access-log.jsonl" in graph.memory.wrap().written
    assert (len(logged_reads(graph)), graph.read("access-log.jsonl").count("\n")) == (4, 4)
    assert graph.read("sightings.jsonl").count('"tides"') == 1
    assert not list(graph.root.glob(".otto/*.jsonl"))


def test_the_end_of_a_session_indexes_a_node_that_it_wrote(project, graph):
    install(project, "claude-code")
    commit(project)
    graph.add("new.md")
    git(project, "add", "-A")
    ClaudeCode(project).end()
    assert "**new**" in graph.read("GRAPH.md")


def test_a_wrap_that_dies_while_it_shares_reads_counts_none_twice(project, graph):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    buffered = graph.read(".otto/access-log.jsonl")
    graph.memory.wrap()
    graph.write(".otto/access-log.jsonl", buffered)
    ClaudeCode(project).read("memory/tides.md")
    before_the_flush = heat(graph)
    graph.memory.wrap()
    assert heat(graph) == pytest.approx(before_the_flush, abs=0.002)
    assert graph.read("access-log.jsonl").count("\n") == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("unwritten", [0, 1, 2, 3, 30])
def test_a_wrap_that_dies_within_a_line_loses_no_read(project, graph, encoding, unwritten):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    line = graph.read(".otto/access-log.jsonl")
    graph.write("access-log.jsonl", line[: len(line) - unwritten].encode(encoding))
    graph.memory.wrap()
    lines = (graph / "access-log.jsonl").read_text(encoding).splitlines()
    assert lines.count(line.strip()) == 1


def test_reads_stay_held_while_the_log_cannot_be_read(project, graph):
    install(project, "claude-code")
    ClaudeCode(project).read("memory/tides.md")
    buffered = graph.read(".otto/access-log.jsonl")
    (graph / "access-log.jsonl").mkdir()
    assert any("not logged yet" in notice for notice in graph.memory.wrap().notices)
    assert graph.read(".otto/access-log.jsonl") == buffered


def test_wraps_beside_hooks_lose_no_read(project, graph):
    graph.write(".otto/sessions/.ran-codex", "")
    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(graph.memory.read, "tides") for _ in range(40)]
        while not all(reader.done() for reader in readers):
            graph.memory.wrap()
    graph.memory.wrap()
    assert graph.read("access-log.jsonl").count("\n") == 40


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


@pytest.mark.parametrize(("host", "most_bytes"), [("claude-code", 9_900), ("codex", 9_500)])
def test_a_boot_stays_within_the_hosts_room_with_many_state_files(project, graph, host, most_bytes):
    for number in range(300):
        graph.add(f"state/s{number}.md", "The tide is out. " * 5, updated=day())
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    told = hook(project, start, host)["hookSpecificOutput"]["additionalContext"]
    assert most_bytes - 500 < len(told.encode()) < most_bytes
    assert "RULE-CORE" in told and "before any work" in told
