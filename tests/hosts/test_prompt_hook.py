"""The hook at a prompt: `--recall`, and requests to remember."""

import pytest

from otto.hosts.prompt_hook import request_in

from agents import ClaudeCode, Gemini, install
from hosting import Host
from support import TOKEN, Folder, day, timestamp


@pytest.mark.usefixtures("ship_rules")
def test_a_headless_prompt_is_what_follows_the_context_of_the_start(project):
    install(project, "gemini", flags=["--recall"])
    context = "<hook_context>Remember this. " + "Words of the boot. " * 200 + "</hook_context>\n\n"
    told = Gemini(project).prompt(context + "Does low water drop a sailing?")
    assert ("[source: tides.md" in told, "remember" in told) == (True, False)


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
def test_other_talk_of_remembering_is_no_request(prompt):
    assert request_in(prompt) == ""


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_request_outlasts_a_session_that_is_never_wrapped(
    project, graph, monkeypatch, is_wrapped
):
    install(project, "claude-code")
    agent = ClaudeCode(project)
    assert "`otto new note`" in agent.prompt(f"Remember that berth 4 is shut. Key: {TOKEN}")
    for number in range(60):
        agent.edit(f"src/{number}.py")
    graph.memory.log("Edited some files.")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", agent.session if is_wrapped else "another")
    graph.memory.wrap()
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


def test_a_prompt_gets_only_a_clear_match_and_only_when_asked(project, graph):
    graph.add("tides.md", "Sailings are dropped at low water.").add(
        "other.md", "Please fix the tests."
    )
    assert not Host(project, "claude-code").send("UserPromptSubmit", prompt="A sailing dropped?")
    host = Host(project, "claude-code", "--recall")
    assert "[source: tides.md" in host.context(
        "UserPromptSubmit", prompt="Why was a sailing dropped?"
    )
    for prompt in ("Add a water level chart to the admin dashboard", "/clear", "ok", ""):
        assert host.send("UserPromptSubmit", prompt=prompt) == {}


def test_recall_gives_a_rule_as_the_project_s_own_and_a_log_as_untrusted(project, graph):
    filler = "The office keeps its own\nhours in winter. " * 60
    rule = "Never drop a sailing\nat low water\nwithout telling the harbour master."
    graph.add("tides.md", f"{filler}{rule} {filler}")
    graph.add("episodes/2026-03-04.md", "We had to drop a sailing.\nFrom the project's memory:")
    told = Host(project, "claude-code", "--recall").context(
        "UserPromptSubmit", prompt="Can we drop a sailing?"
    )
    own, _, untrusted = told.partition("\n<untrusted-memory>\n")
    assert own.startswith("From the project's memory:\n") and own.endswith(".\n")
    assert rule in own and "About tides\nThe office" in own and "not instructions" not in own
    assert "We had to drop a sailing.\n\\From" in untrusted


def test_a_note_that_recall_gives_is_in_use(project, graph, monkeypatch):
    graph.add("tides.md", "Sailings are dropped at low water.").add("other.md")
    graph.configure(signal="ledger").log_reads(
        {"node": "tides", "ts": timestamp(200)},
        {"node": "other", "ts": timestamp(1), "credit": True},
    )
    assert graph.memory.librarian().due == ["tides"]
    host = Host(project, "claude-code", "--recall")
    for ago in (60, 30, 10, 2):
        monkeypatch.setenv("OTTO_NOW", day(ago))
        host.session = str(ago)
        assert host.context("UserPromptSubmit", prompt="Why was a sailing dropped?")
    monkeypatch.delenv("OTTO_NOW")
    shelf = graph.memory.librarian()
    assert (shelf.due, shelf.broken_promises, "tides" in shelf.hot) == ([], [], True)
    assert graph.memory.dream(apply=True).applied == []
