"""At the end of a turn, the agent is asked once about what it may have left unsaved."""

import json
import os
import time

import pytest

from otto.graph.layouts import SESSION_VARIABLES

from agents import AGENTS, ClaudeCode, install
from hosting import otto
from support import PASSWORD, Folder, commit, git, note, settle

every_host = pytest.mark.parametrize("host", AGENTS)
REQUEST = "Remember that berth 4 is shut."
MISSING = "Error: Cannot find module 'tides'"
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture(autouse=True)
def installed(project, graph):
    install(project, *AGENTS)
    commit(project)


def evidence(told):
    return [line for line in told.split("\n") if line.startswith(("- ", "  "))]


def fix(agent, failed="npm test", error=MISSING, then=("npm ci", "npm test")):
    agent.run(failed, error, code=1)
    for command in then:
        agent.run(command)


def call(agent, tool, arguments, result="", is_error=False):
    """Add a call and its result to a Claude Code transcript."""
    call_id = f"call-{time.time_ns()}"
    use = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
    end = {"type": "tool_result", "tool_use_id": call_id, "is_error": is_error, "content": result}
    for kind, block in (("assistant", use), ("user", end)):
        agent.write({"type": kind, "sessionId": agent.session, "message": {"content": [block]}})


def refuse(agent, command, words=""):
    said = f" To tell you how to proceed, the user said:\n{words}" if words else ""
    call(agent, "Bash", {"command": command}, REFUSED + said, is_error=True)


@every_host
def test_a_turn_with_nothing_to_save_ends_in_silence(project, host):
    agent = AGENTS[host](project)
    agent.start()
    agent.prompt("Do you remember how the fares work?")
    agent.run("pytest", "FAILED test_fares.py::test_legs", code=1)
    agent.edit("src/fares.py")
    agent.run("pytest")
    assert agent.end_turn() == ""
    assert "earlier session" not in AGENTS[host](project).start()


@every_host
def test_a_request_is_asked_about_once_with_the_nearest_note(project, graph, host):
    graph.add("berths.md", "Berth 4 takes the night ferry.")
    os.utime(graph / "berths.md", (1e9, 1e9))
    agent = AGENTS[host](project)
    agent.prompt(REQUEST)
    told = agent.end_turn()
    assert evidence(told) == [
        f"- The user asked you to remember: {REQUEST}",
        "  The nearest note is berths.md: Berth 4 takes the night ferry.",
    ]
    assert agent.prompt(told) == ""  # as some hosts pass it on
    assert agent.end_turn() + agent.prompt("Thanks.") + agent.end_turn() == ""
    assert "berth 4 is shut" not in AGENTS[host](project).start()


@every_host
def test_a_fix_is_asked_about_and_the_extra_turn_never_earns_another(project, host):
    agent = AGENTS[host](project)
    fix(agent)
    assert evidence(agent.end_turn())[0] == (
        f"- `npm test` failed with `{MISSING}`, and `npm ci && npm test` then worked."
    )
    fix(agent, "python a.py", "sh: python: command not found", ["python3 a.py"])
    assert agent.end_turn() == ""
    agent.prompt("Go on.")
    assert "`python3 a.py` then worked" in agent.end_turn()


@pytest.mark.parametrize(
    ("failure", "asked"),
    [
        ((), [1, 2, 4]),
        (("grep -P a b", "grep: invalid option -- P", ["grep -E a b"]), [2, 4]),
    ],
    ids=["obstacle", "wrong flag"],
)
def test_what_was_let_go_comes_up_again_only_when_the_evidence_doubles(project, failure, asked):
    def is_asked():
        agent = ClaudeCode(project)
        fix(agent, *failure)
        return agent.end_turn()

    assert [number for number in range(1, 7) if is_asked()] == asked


def test_a_fix_that_a_gotcha_covers_is_not_asked_about(project, graph):
    graph.add("gotchas/deps.md", symptom="Cannot find module")
    agent = ClaudeCode(project)
    fix(agent)
    assert agent.end_turn() == ""


@pytest.mark.parametrize(
    "save",
    [
        lambda agent, graph: graph.memory.new("note", "quay", description="Quai fermé"),
        lambda agent, graph: Folder(graph / "api").with_core().memory.edit("core", append="Quai."),
        lambda agent, graph: agent.edit("memory/_CORE.md"),
        lambda agent, graph: agent.edit("CLAUDE.md"),
    ],
)
def test_a_session_that_has_saved_is_not_asked(project, graph, monkeypatch, save):
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    fix(agent)
    monkeypatch.setenv(SESSION_VARIABLES[0], agent.session)
    save(agent, graph)
    assert agent.end_turn() == "" and "berth" not in ClaudeCode(project).start()


@pytest.mark.parametrize(("gist", "is_asked"), [("Did fares.", True), ("Berth 4 is shut.", False)])
def test_a_wrap_files_a_request_only_if_it_says_so(project, graph, monkeypatch, gist, is_asked):
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    settle()
    monkeypatch.setenv(SESSION_VARIABLES[0], agent.session)
    graph.memory.wrap(gist=gist, state="Fares next.")
    assert bool(agent.end_turn()) == is_asked


def test_a_note_that_git_has_rewritten_is_no_answer(project, graph):
    commit(graph.add("berths.md", "Berth 4 is open.").root.parent)
    commit(graph.add("berths.md", "Berth 4 is open. So is 5.").root.parent)
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    settle()
    git(project, "switch", "--detach", "HEAD~")
    assert "berths.md: Berth 4 is open." in agent.end_turn()


@pytest.mark.parametrize("place", ["graph", "personal"])
def test_a_note_on_the_subject_counts_whoever_wrote_it(project, request, place):
    folder = request.getfixturevalue(place)
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    folder.write("b.md", note("b", "Berth 4 is shut."))
    os.utime(folder / "b.md", (time.time() + 1, time.time() + 1))
    assert agent.end_turn() == ""


@pytest.mark.parametrize("variable", [*SESSION_VARIABLES, "NO_SESSION_ID"])
def test_a_request_survives_another_sessions_wrap_and_start(project, graph, monkeypatch, variable):
    asked, other = ClaudeCode(project), ClaudeCode(project)
    other.start()
    asked.prompt(REQUEST)
    monkeypatch.setenv(variable, other.session)
    graph.memory.new("note", "fares", description="Rounded per leg, whichever the berth")
    graph.memory.wrap(gist="Did the fares.", state="Fares.")
    assert REQUEST in ClaudeCode(project).start()
    assert REQUEST in asked.end_turn()


@pytest.mark.parametrize(
    "fields", [{"stop_hook_active": True}, {"permission_mode": "plan"}, {"agent_id": "sub"}]
)
def test_the_question_waits_for_a_turn_that_can_take_it(project, fields):
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    assert agent.end_turn(**fields) == ""
    agent.prompt("Go on.")
    assert REQUEST in agent.end_turn()


def test_a_setting_turns_it_off_and_the_next_session_then_gets_the_request(project, graph):
    graph.configure(askAtTurnEnd=False)
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    fix(agent)
    refuse(agent, "pip install a", "use uv")
    assert agent.end_turn() == "" and REQUEST in ClaudeCode(project).start()


def test_one_extra_turn_serves_a_duty_and_the_question(project, graph):
    graph.add("gotchas/push.md", "RULE-PUSH", match="git commit*", then="git push*")
    agent = ClaudeCode(project)
    agent.prompt(REQUEST)
    agent.run("git commit -m x")
    told = agent.end_turn()
    assert "RULE-PUSH" in told and REQUEST in told and agent.end_turn() == ""


def test_a_refusal_is_quoted_once_without_its_secret_even_after_a_resume(project):
    agent = ClaudeCode(project)
    refuse(agent, f"DB_PASSWORD={PASSWORD} pip install a", "no, use uv\n\nNote: The host adds this")
    assert evidence(agent.end_turn()) == [
        "- The user refused `DB_PASSWORD=(masked) pip install a`. They said: no, use uv"
    ]
    assert agent.end_turn() + agent.prompt("Go on.") + agent.end_turn() == ""
    resumed = ClaudeCode(project)
    resumed.transcript.write_bytes(agent.transcript.read_bytes())
    assert resumed.end_turn() == ""


@pytest.mark.parametrize(
    ("refused", "words", "later", "is_asked"),
    [
        ("git push --force", "never force", "git push", True),
        ("git push origin main", "never push to main.", "git push origin fix", True),
        ("git push origin main", "pull first", "git push origin fix", False),
        ("./get a", "never get example.com/?a=1", "ls", True),
        ("git push", "lint first", "git push", False),
        ("git push", "is the lint clean?", "ls", False),
        ("git push", "", "ls", False),
        ("cat .env", "no", "ls", False),
    ],
)
def test_a_refusal_that_only_steers_is_not_asked_about(project, refused, words, later, is_asked):
    agent = ClaudeCode(project)
    refuse(agent, refused, words)
    call(agent, "Bash", {"command": later})
    assert bool(agent.end_turn()) == is_asked


@pytest.mark.parametrize(("later", "is_asked"), [("schema.json", True), ("gen.ts", False)])
def test_a_refused_edit_counts_if_the_agent_went_elsewhere(project, later, is_asked):
    agent = ClaudeCode(project)
    said = f"{REFUSED} the user said:\nthat file is generated"
    call(agent, "Edit", {"file_path": "gen.ts"}, said, is_error=True)
    call(agent, "Edit", {"file_path": later})
    assert bool(agent.end_turn()) == is_asked


def test_a_refusal_in_a_files_text_or_by_a_setting_is_none(project):
    agent = ClaudeCode(project)
    for _ in range(2):
        call(agent, "Bash", {"command": "./show log"}, f"{REFUSED} the user said:\nno")
        denied = "Permission for this tool use was denied. It requires approval"
        call(agent, "Bash", {"command": "make"}, denied, is_error=True)
    assert agent.end_turn() == ""


def codex_refusal(number):
    call = {"type": "function_call", "name": "exec_command", "call_id": f"c{number}"}
    call["arguments"] = json.dumps({"cmd": "make deploy"})
    output = {"type": "function_call_output", "call_id": f"c{number}"}
    output["output"] = "exec command rejected by user"
    return [{"type": "response_item", "payload": payload} for payload in (call, output)]


def codex_declined(number):
    item = {"type": "CommandExecution", "id": f"c{number}", "status": "declined"}
    item["command"] = ["sh", "-c", "make deploy"]
    return [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}}]


def gemini_refusal(number):
    response = {"error": "[Operation Cancelled] Reason: User denied execution."}
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make deploy"}}
    call |= {"status": "cancelled", "result": [{"functionResponse": {"response": response}}]}
    return [{"projectHash": "p"}, {"id": f"m{number}", "type": "gemini", "toolCalls": [call]}]


def copilot_refusal(number):
    start = {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "make deploy"}}
    end = {"toolCallId": "c", "error": {"message": "The user rejected this tool call."}}
    return [
        {"type": "tool.execution_start", "id": f"e{number}", "data": start},
        {"type": "tool.execution_complete", "data": end},
    ]


def copilot_escape(number):
    end = {"toolCallId": "c", "result": {"kind": "cancelled", "reason": "Session aborted"}}
    return [copilot_refusal(number)[0], {"type": "permission.completed", "data": end}]


@pytest.mark.parametrize(
    ("host", "records"),
    [
        ("codex", codex_refusal),
        ("codex", codex_declined),
        ("gemini", gemini_refusal),
        ("copilot", copilot_refusal),
        ("copilot", copilot_escape),
    ],
)
def test_a_refusal_with_no_reason_is_asked_about_the_second_time(project, host, records):
    told = []
    for number in (1, 2):
        agent = AGENTS[host](project)
        for record in records(number):
            agent.write(record)
        told.append(evidence(agent.end_turn(transcriptPath=str(agent.transcript))))
    assert told == [[], ["- The user refused `make deploy`. That has now happened 2 times."]]


@pytest.mark.parametrize(
    ("core", "expected"),
    [
        ("Be brief.\n", "Be brief.\n- Tabs.\n"),
        ("# Core\n\n- A.\n", "# Core\n\n- A.\n- Tabs.\n"),
        ("## At wrap\n\n1. Log.\n", "## At wrap\n\n1. Log.\n\n## Rules\n\n- Tabs.\n"),
        ("## Rules\n\n- A.\n\n## At wrap\n", "## Rules\n\n- A.\n- Tabs.\n\n## At wrap\n"),
        ("## Standing rules\n### Go\n- B.\n", "## Standing rules\n\n- Tabs.\n### Go\n- B.\n"),
        ("## Rules engine\n## Project rules\n", "## Rules engine\n## Project rules\n\n- Tabs.\n"),
        ("# Rules for us\n## Rules\n- A.\n", "# Rules for us\n## Rules\n- A.\n- Tabs.\n"),
        ("## Lint rules\n- A.\n", "## Lint rules\n- A.\n\n## Rules\n\n- Tabs.\n"),
    ],
)
def test_a_standing_rule_lands_among_the_rules(project, graph, core, expected):
    graph.add("_CORE.md", core.removesuffix("\n"), name="core")
    assert "`otto edit _CORE.md --append`" in ClaudeCode(project).prompt(
        "remember: always use tabs"
    )
    otto("edit", "_CORE.md", "--append=- Tabs.", cwd=project)
    assert graph.memory.node("core").body == expected
    graph.memory.edit("core", append="## People\n\nAnn.")
    assert graph.read("_CORE.md").endswith("## People\n\nAnn.\n")
