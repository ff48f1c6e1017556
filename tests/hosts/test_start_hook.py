"""The hook at the start of a session: the boot text, within the host's size limit."""

import pytest

from agents import ClaudeCode, Gemini, install, rules_in
from hosting import Host, hook, otto
from support import Folder, day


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
    assert rules_in(agent.start() + agent.run("ship") + agent.start("clear")) == ["CORE", "SHIP"]
    assert rules_in(agent.prompt("Go on.")) == ["CORE"]
    assert rules_in(agent.prompt("Go on.") + agent.run("ship")) == ["SHIP"]
    assert agent.prompt("Go on.") + agent.run("ship") == ""


@pytest.mark.usefixtures("ship_rules")
@pytest.mark.parametrize(("host", "most_bytes"), [("claude-code", 9_900), ("codex", 9_500)])
def test_a_boot_stays_within_the_hosts_size_limit_with_many_state_files(
    project, graph, host, most_bytes
):
    for number in range(300):
        graph.add(f"state/s{number}.md", "The tide is out. " * 5, updated=day())
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)}
    told = hook(project, start, host)["hookSpecificOutput"]["additionalContext"]
    assert most_bytes - 500 < len(told.encode()) < most_bytes
    assert "RULE-CORE" in told and "before any work" in told


def test_a_hook_shortens_the_list_of_notes_before_it_leaves_out_a_file(project, graph):
    graph.add("state/big.md", "x" * 7000, updated=day())
    for number in range(40):
        graph.add(f"notes/note-{number}.md", description="A long description. " * 4)
    text = Host(project, "claude-code").context("SessionStart", source="compact")
    assert len(text) < 10_000 < len(graph.memory.boot().text)
    assert "x" * 7000 in text and "note-38, note-39" in text and "too large" not in text
    graph.add("state/more.md", "y" * 7000, updated=day())
    host = Host(project, "claude-code")
    host.session = "other"
    assert "note-39" in host.context("SessionStart", source="compact")


def test_a_boot_too_large_for_the_host_names_what_to_read(project, graph):
    graph.add("state/big.md", "図" * 7000, updated=day()).add(
        "state/more.md", "x" * 6000, updated=day()
    )
    text = Host(project, "claude-code").context("SessionStart", source="compact")
    assert (
        len(text) < 10_000
        and "before any work: state/more.md\n" in text
        and "===== _TRIPWIRES.md" in text
    )
    assert (
        Host(project, "codex").context("SessionStart", source="compact") == graph.memory.boot().text
    )


def test_imported_rules_reach_the_host_before_the_starter_core(tmp_path):
    rules = "- Never skip this step, whatever the hurry, and say so when you have done it.\n" * 110
    project = Folder(tmp_path / "app").write("CLAUDE.md", rules).write("src/app.py", "")
    otto("import", "CLAUDE.md", "--dir", "memory", cwd=project)
    text = Host(project, "claude-code").context("SessionStart", source="startup")
    assert rules in text and "before any work: _CORE.md\n" in text
    project.write("memory/_CORE.md", project.read("memory/_CORE.md") + "Ours.\n")
    text = Host(project, "claude-code").context("SessionStart", source="startup")
    assert "Ours." in text and rules[:6000] in text and len(text) < 10_000
    assert "before any work: notes/claude-overview.md\n" in text
