"""What the hooks do after a call that failed: offer a gotcha, or propose one."""

import json
import shlex

import pytest

from hosting import ALIKE, ERROR, POOL, Host, otto
from support import TOKEN, settle


@pytest.mark.parametrize("name", ALIKE)
def test_a_gotcha_is_offered_once_in_a_context_whatever_the_exit_code(project, graph, name):
    graph.add("gotchas/pool.md", f"```\n{POOL}\n```").add("gotchas/feed.md", symptom="0 sailings")
    host = Host(project, name)
    settle()
    host.next_start()
    assert host.printed("cat app.log", POOL) == host.printed("grep -r Pool .", POOL) == ""
    assert "[[pool]]" in host.printed("make test 2>&1 | tail", POOL)
    assert host.printed("make test 2>&1 | tail", POOL) == ""
    assert "[[feed]]" in host.printed("make", "Loaded 0 sailings")
    assert "[[feed]]" in host.printed("make", "Loaded 0 sailings", agent_id="helper")
    host.context("SessionStart", source="compact")
    assert "[[pool]]" in host.printed("make test 2>&1 | tail", POOL)


def test_an_output_of_blank_lines_is_read(project):
    assert Host(project, "codex").printed("make", "\n" * 200_000 + "-" * 200_000) == ""


def test_geminis_frame_is_never_the_cause(project):
    host = Host(project, "gemini")
    for output in ("the tide is out", "(empty)"):
        text = f"Output: {output}\nError: (none)\nExit Code: 2\nProcess Group PGID: 41"
        response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
        host.context("AfterTool", **host.shell("make"), tool_response=response)
    assert "- failed: make → the tide is out\n- failed: make\n" in host.next_start()


@pytest.mark.parametrize(
    ("name", "response"),
    [
        ("claude-code", {"stdout": "", "backgroundTaskId": "b1"}),
        ("claude-code", {"stdout": "", "timedOutAfterMs": 120_000}),
        ("claude-code", {"stdout": "", "interrupted": True}),
        ("codex", "Process running with session ID 7\nOutput:\n"),
        ("codex", "command timed out after 10000 milliseconds"),
        ("codex", "aborted by user after 3.1s"),
        ("codex", "Killed: 9"),
        ("codex", {"output": "", "exit_code": -1}),
        ("gemini", {"llmContent": "Output: (empty)\nSignal: 9"}),
        ("gemini", {"llmContent": "Command moved to background (PID: 4)."}),
        ("gemini", {"llmContent": "Command was cancelled by user before it could complete."}),
        ("gemini", {"llmContent": "Command was automatically cancelled because it exceeded"}),
    ],
)
def test_a_retry_that_did_not_end_is_no_fix(project, name, response):
    host = Host(project, name)
    host.after("make", ERROR)
    event = "AfterTool" if name == "gemini" else "PostToolUse"
    host.context(event, **host.shell("make -j1"), tool_response=response)
    start = host.next_start()
    assert "- failed: make" in start and "fixed" not in start


@pytest.mark.parametrize("name", ALIKE)
def test_what_two_sessions_fixed_is_proposed_as_a_command_that_runs(project, graph, name):
    host = Host(project, name)
    cause = 'Error: can\'t load [[deck]] with `$(plan)` and "lanes"'
    error = f'Exit code 1\n{cause}\nerror: script "test" exited with code 1'
    fix = f"KEY={TOKEN} make test"
    assert host.after("make test", error) == host.after(fix) == ""
    assert "otto new gotcha can" not in host.next_start()
    assert host.after("make test", error) == ""
    proposal = host.after(fix).split("\n")[-1]
    assert host.after("make test", error) == ""
    assert [proposal in host.next_start() for _ in range(2)] == [True, False]
    assert proposal in host.after("make test", error)

    assert otto(*shlex.split(proposal)[1:], cwd=project).returncode == 0
    (gotcha,) = graph.load().active_gotchas
    assert gotcha.list_of("symptom") == [cause]
    assert "This worked: `KEY=(masked) make test`" in graph.read(gotcha.path)
    assert graph.findings(strict=True) == []
    host.next_start()
    assert host.after("make test", error).startswith("The memory has a note on this error.")
    assert TOKEN not in json.dumps(proposal)


def test_a_symptom_is_seen_anywhere_in_a_long_output(project, graph):
    graph.add("gotchas/tide.md", trigger="none", symptom="tide table is stale")
    half = "compiled one more module\n" * 2000
    output = f"{half}the tide table is stale\n{half}"
    assert "[[tide]]" in Host(project, "claude-code").printed("make", output)
