"""What a session is told of an earlier one that was cut off in a turn."""

import pytest

from otto.graph.layouts import OTTO
from otto.tripwires.events import MAX_EVENTS
from otto.tripwires.traces import Traces

from hosting import ERROR, Host, otto
from support import TOKEN


def test_a_session_that_was_cut_off_is_offered_once(project, graph):
    host, before = Host(project, "claude-code"), graph.nodes()
    host.after(f"PGPASSWORD=hunter2 make deploy KEY={TOKEN}", ERROR)
    host.after("grep -r nothing .", "Exit code 1")
    host.send(
        "PostToolUse", tool_name="Edit", tool_input={"file_path": str(project / "src/pool.py")}
    )
    host.after("make deploy")
    host.session = "two"
    assert host.context("SessionStart", source="startup").partition("<untrusted-memory>\n")[2] == (
        "- failed: PGPASSWORD=(masked) make deploy KEY=(secret masked) → "
        "TimeoutError: QueuePool limit of size 5 overflow 10 reached\n"
        "- changed: pool.py\n- fixed: make deploy\n</untrusted-memory>\n"
    )
    assert "earlier session" not in host.context("SessionStart", source="compact")
    assert graph.nodes() == before
    assert not any(b"hunter2" in data or TOKEN.encode() in data for data in graph.files().values())


@pytest.mark.parametrize(("edits", "hidden"), [(11, 0), (13, 2), (MAX_EVENTS + 5, MAX_EVENTS - 12)])
def test_an_offered_trace_keeps_its_failure_and_counts_the_rest(project, graph, edits, hidden):
    traces = Traces(graph.memory.dir, OTTO)
    traces.add("s", "failed", "make", "Boom")
    for number in range(edits):
        traces.add("s", "changed", f"{number}.py")
    assert Host(project, "codex").next_start().split("untrusted-memory>")[1].split("\n")[1:-1] == [
        "- failed: make → Boom",
        *(f"- changed: {number}.py" for number in range(edits - 11, edits)),
        *[f"- not shown: {hidden} changed"] * bool(hidden),
    ]


@pytest.mark.parametrize(
    ("flags", "later", "is_offered"),
    [([], [], False), (["--dry-run"], [], True), ([], ["b.py"], True)],
)
def test_a_wrap_needs_no_gist_to_end_a_session(project, monkeypatch, flags, later, is_offered):
    host = Host(project, "claude-code")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", host.session)
    host.edited("a.py")
    otto("wrap", *flags, cwd=project)
    for path in later:
        host.edited(path)
    assert ("earlier session" in host.next_start()) == is_offered
