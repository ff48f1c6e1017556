"""The hook at the start of a session: the boot text, whole and once."""

import json
import re

import pytest

from otto.text.lines import measure

from agents import AGENTS, ClaudeCode, Gemini, install, rules_in
from hosting import Host, hook
from support import day


@pytest.mark.usefixtures("ship_rules")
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


@pytest.mark.usefixtures("ship_rules")
def test_after_clear_gemini_gets_its_boot_with_the_next_prompt(project):
    install(project, "gemini")
    agent = Gemini(project)
    assert rules_in(agent.start() + agent.run("ship")) == ["CORE", "SHIP"]
    assert rules_in(agent.start("clear") + agent.run("ship")) == ["CORE", "SHIP"]
    assert agent.prompt("Go on.") + agent.run("ship") == ""


def without_joints(told):
    """What the model was told, less the lines between the parts of a boot."""
    return re.sub(r"\n\[The memory goes on .*\]\n\[Part \d+ of the memory\]\n", "", told)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("line", ["Keep the deck clear.\n", "甲板を片付ける 🚢\n", "x"])
def test_the_largest_valid_boot_arrives_whole_and_once(project, graph, name, line):
    for state in "ab":
        graph.add(f"state/{state}.md", line * (19_500 // len(line.encode())), updated=day())
    assert graph.memory.validate()
    install(project, name)
    agent, sizes = AGENTS[name](project), []
    agent.check = lambda done: sizes.append(measure(context_in(done.stdout), "characters"))
    told = agent.start()
    if name == "cursor":  # which has one hook for a start
        told += "".join(agent.run("ls") for _ in range(4))
    assert without_joints(told) == graph.memory.boot().text
    assert agent.prompt("Go on.") + agent.run("ls") == ""
    assert max(sizes) < (10_000 if name in ("claude-code", "cursor") else 45_000)


def context_in(answer):
    fields = json.loads(answer or "{}")
    fields = fields.get("hookSpecificOutput", fields)
    return fields.get("additionalContext") or fields.get("additional_context", "")


def test_with_one_start_hook_the_rest_of_the_boot_comes_with_later_events(project, graph):
    graph.add("state/big.md", "The tide is out.\n" * 1300, updated=day())
    host = Host(project, "claude-code")
    told = host.start() + host.context("UserPromptSubmit") + host.after("ls")
    assert (without_joints(told), host.after("ls")) == (graph.memory.boot().text, "")


def test_where_no_marker_can_be_kept_each_hook_gives_its_own_part(project, graph, monkeypatch):
    graph.add("state/big.md", "The tide is out.\n" * 1300, updated=day()).write(
        ".otto/sessions", ""
    )
    install(project, "claude-code")
    assert without_joints(ClaudeCode(project).start()) == graph.memory.boot().text


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_a_resumed_session_gets_only_what_has_changed(project, graph, name):
    graph.add("state/now.md", "RULE-OLD", updated=day()).add("state/done.md", updated=day())
    install(project, name)
    agent = AGENTS[name](project)
    assert rules_in(agent.start()) == ["CORE", "OLD"]
    assert agent.start("resume") == ""
    graph.add("state/now.md", "RULE-NEW", updated=day())
    (graph / "state/done.md").unlink()
    told = agent.start("resume")
    assert rules_in(told) == ["NEW"] and "replaces the earlier text" in told
    assert "no longer in the memory's boot: state/done.md\n" in told
    assert agent.start("resume") == ""


@pytest.mark.usefixtures("ship_rules")
def test_copilot_drops_the_boot_on_a_resume_and_so_gets_it_again(project):
    install(project, "copilot")
    agent = AGENTS["copilot"](project)
    assert rules_in(agent.start("new") + agent.start("resume")) == ["CORE", "CORE"]


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize(("inherits", "rules"), [(True, []), (False, ["CORE"])])
def test_a_codex_subagent_gets_the_boot_unless_its_history_has_it(project, inherits, rules):
    install(project, "codex")
    parent = AGENTS["codex"](project)
    boot = parent.start()
    parent.write({"text": boot if inherits else "Something else."})
    assert rules_in(parent.subagent()[1]) == rules


@pytest.mark.usefixtures("ship_rules")
def test_gemini_is_not_given_what_its_latest_opening_has_from_the_server(project, graph):
    install(project, "gemini")
    agent = Gemini(project)
    for served, rules in ((graph.memory.boot().text, []), ("", ["CORE"])):
        opening = {"type": "user", "content": [{"text": f"<session_context>{served}"}]}
        agent.write(opening)
        assert rules_in(agent.start("resume")) == rules


def test_gemini_is_told_how_to_read_the_signs_that_it_escapes(project, graph):
    graph.add("gotchas/log.md", "Run `make 2>&1 > log`.", symptom="no log")
    install(project, "gemini")
    assert "&gt; stand for" in Gemini(project).run("make", "error: no log", code=1)
