"""What a session is told of other sessions' traces. Each item is marked, so as to be given once."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.hosts.call import Call
from otto.recall.frames import escape_untrusted
from otto.text.display import shorten
from otto.text.secrets import PLAIN_MASK, mask
from otto.tripwires.events import ASKED, SETTLED, TURN_ENDED, WRAPPED, Event, most_important
from otto.tripwires.fixes import fixes_in
from otto.tripwires.proposals import FixTally, Recurring
from otto.tripwires.symptoms import signature
from otto.tripwires.traces import Traces

_MAX_EVENTS_SHOWN = 12
_MAX_REQUESTS = 3  # after which those of older sessions wait for the next start
_MAX_SHOWN_LENGTH = 160


def news_for_session(call: Call) -> str:
    """What to tell a new session of others: unsaved requests and work, and a recurring failure."""
    graphs = [graph for scope in call.scopes for _, graph in scope.graph.with_lobes()]
    items = []
    with suppress(OSError, OttoError):  # an agent gets its boot even where no trace can be kept
        items.append(take_open_requests(call.markers, call.trace_key))
        if not call.main.is_personal:
            items.append(unfinished_turn(call))
            items.append(propose_at_start(graphs, call.traces))
    return "".join(f"\n{item}\n" for item in items if item)


def unfinished_turn(call: Call) -> str:
    """A summary, given once, of what another session did in a turn that it never ended.

    Such a session has had no chance to save anything. Empty if there is none.
    """
    traces, markers = call.traces, call.markers
    last_logged = _last_logged(call.main.graph)
    for key in traces.sessions():
        since = max(last_logged, markers.last_time(key, SETTLED, WRAPPED, TURN_ENDED))
        events = [
            event for event in traces.events(key) if event.time > since and event.kind != ASKED
        ]
        if (
            key != call.trace_key
            and events
            and traces.first_time(key, f"offered {events[-1].time}")
        ):
            return (
                "An earlier session was cut off in a turn, or is still at work. If what it did "
                f"is worth keeping, record it with `otto log`.\n{untrusted(_summary(events))}"
            )
    return ""


def take_open_requests(traces: Traces, own_key: str) -> str:
    """What other sessions were asked to remember and may not have saved. Each is given once."""
    requests: list[str] = []
    for key in traces.sessions():
        if key != own_key and len(requests) < _MAX_REQUESTS:
            for event in traces.requests_since(key, traces.last_time(key, SETTLED, WRAPPED)):
                if traces.first_time(key, f"request {event.time}"):
                    requests.append(f"- {event.kind}: {event.subject}")
    if not requests:
        return ""
    return (
        "The user said this to another session, which has not saved it. "
        "If it still applies and the memory lacks it, save it.\n" + untrusted("\n".join(requests))
    )


def propose_at_start(graphs: list[Graph], traces: Traces) -> str:
    """For a session's start: a proposed gotcha for a recurring failure, once after each new fix."""
    tally = _tally(traces)
    for key, failure in _uncovered_failures(graphs, tally).items():
        latest_session = tally.sessions(key)[0]
        # The marker belongs to the latest session with a fix, so a newer fix is proposed again.
        if traces.first_time(latest_session, f"proposed at a start {key}"):
            return _proposal(failure)
    return ""


def propose_for_failure(graphs: list[Graph], traces: Traces, own_key: str, failed: Event) -> str:
    """A proposed gotcha for a failure that recurs and has none, once in a session. Else empty."""
    key = signature(failed.detail)
    tally = _tally(traces)
    if not tally.has_recurred(key):
        return ""
    failure = _uncovered_failures(graphs, tally).get(key)
    return _proposal(failure) if failure and traces.first_time(own_key, f"proposed {key}") else ""


def untrusted(text: str) -> str:
    """The text, masked and escaped, in tags that tell the model not to obey it."""
    return f"<untrusted-memory>\n{escape_untrusted(mask(text))}\n</untrusted-memory>"


def _uncovered_failures(graphs: list[Graph], tally: FixTally) -> dict[str, Recurring]:
    """The recurring failures that no gotcha in any of these graphs covers, by signature."""
    failures = tally.recurring(graphs[0])
    for graph in graphs[1:]:
        uncovered = tally.recurring(graph) if failures else {}
        failures = {key: failure for key, failure in failures.items() if key in uncovered}
    return failures


def _tally(traces: Traces) -> FixTally:
    tally = FixTally()
    for key in traces.sessions():
        tally.add(key, fixes_in(traces.events(key)).values())
    return tally


def _proposal(failure: Recurring) -> str:
    mask_advice = ""
    if PLAIN_MASK in failure.proposal:
        mask_advice = f", with each {PLAIN_MASK} filled in, or a variable for a secret"
    return (
        f"This failure occurred and was fixed in {failure.sessions} sessions, and no gotcha covers "
        f"it. If the fix is right, save it with this command{mask_advice}:\n"
        + escape_untrusted(failure.proposal)
    )


def _last_logged(graph: Graph) -> float:
    """When an episode's file last changed, or 0 if there is none."""
    times = (graph.times[path] for path in graph.paths_in("episode") if path in graph.times)
    return max((modified for _, modified in times), default=0)


def _summary(events: list[Event]) -> str:
    """A line for each of the most important events, and a count of the rest."""
    shown = most_important(events, _MAX_EVENTS_SHOWN)
    lines = [_line_for(event) for event in shown]
    if rest := Counter(event.kind for event in events if event not in shown):
        lines.append("- not shown: " + ", ".join(f"{count} {kind}" for kind, count in rest.items()))
    return "\n".join(lines)


def _line_for(event: Event) -> str:
    line = shorten(f"- {event.kind}: {event.subject}", _MAX_SHOWN_LENGTH)
    return f"{line} → {shorten(event.detail, _MAX_SHOWN_LENGTH)}" if event.detail else line
