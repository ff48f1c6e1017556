"""What differs between hosts, and hosts that also run Claude Code's hooks."""

import json

import pytest

from otto.hosts import install as installer
from otto.hosts import known as host_module
from otto.hosts.known import HOSTS
from otto.hosts.plan import Plan

from agents import AGENTS, install, rules_in
from hosting import ERROR, hook, otto
from support import logged_reads


@pytest.mark.usefixtures("ship_rules")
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


@pytest.mark.usefixtures("ship_rules")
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


def test_a_new_host_needs_only_a_subclass(project, graph, monkeypatch):
    class Toy(host_module.Host):
        name = "toy"
        hooks_file = server_file = ".toy/settings.json"
        events = {"onStart": host_module.START, "onTool": host_module.BEFORE_TOOL}  # noqa: RUF012
        tools = {"sh": host_module.SHELL}  # noqa: RUF012

        def denial(self, event, reason):
            return {"stop": reason}

    monkeypatch.setitem(HOSTS, "toy", Toy())
    monkeypatch.chdir(project)
    graph.add("gotchas/a.md", match="ship*")
    plan = Plan(str(project))
    installer.install(plan, HOSTS["toy"], installer.Request(graph.memory.dir))
    plan.apply()
    hooks = json.loads((project / Toy.hooks_file).read_text())["hooks"]
    assert (list(hooks), hooks["onTool"][0]["matcher"]) == (["onStart", "onTool"], "sh")
    payload = {"hook_event_name": "onTool", "tool_name": "sh", "tool_input": {"command": "ship"}}
    done = otto("hook", "toy", input=json.dumps(payload), cwd=project)
    assert "[[a]]" in json.loads(done.stdout)["stop"]
