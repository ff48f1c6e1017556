"""What a session is told of the traces of other sessions."""

from __future__ import annotations

from collections import Counter

from otto.failures.mends import mends_in
from otto.failures.proposals import MendTally, Recurring
from otto.failures.signature import signature
from otto.graph.graph import Graph
from otto.recall.context import defuse
from otto.text.display import shorten
from otto.usage.events import Event, most_important
from otto.usage.traces import Traces

_MOST_EVENTS_SHOWN = 12
_LONGEST_SHOWN = 160


def unwrapped_session(graph: Graph, traces: Traces, own_key: str) -> str:
    """An offer, made once, of what another session did since the last wrap or episode."""
    since = max(traces.last_wrap(), _last_logged(graph))
    for key in traces.sessions():
        events = [event for event in traces.events(key) if event.time > since]
        if key != own_key and events and traces.first_time(key, f"offered {events[-1].time}"):
            return (
                "An earlier session stopped unwrapped, or is still open. If its trace is "
                "worth an episode, `otto log` records one.\n"
                f"<untrusted-memory>\n{defuse(_summary(events))}\n</untrusted-memory>"
            )
    return ""


def recurring_failure(graph: Graph, traces: Traces) -> str:
    """At a session's start: a proposal that has not been made there since it was last mended."""
    tally = _tally(traces)
    for key, failure in tally.recurring(graph).items():
        if traces.first_time(tally.sessions(key)[0], f"proposed at a start {key}"):
            return _proposal(failure)
    return ""


def failure_met_again(graph: Graph, traces: Traces, own_key: str, cause: str) -> str:
    """The proposal for a failure that a session has just met or mended, once in that session."""
    key = signature(cause)
    tally = _tally(traces)
    if not tally.has_recurred(key):
        return ""
    failure = tally.recurring(graph).get(key)
    return _proposal(failure) if failure and traces.first_time(own_key, f"proposed {key}") else ""


def _tally(traces: Traces) -> MendTally:
    tally = MendTally()
    for key in traces.sessions():
        tally.add(key, mends_in(traces.events(key)))
    return tally


def _proposal(failure: Recurring) -> str:
    return (
        f"This failure was met and mended in {failure.sessions} sessions, and no gotcha has it. "
        f"If the fix is sound, this command keeps it:\n{defuse(failure.proposal)}"
    )


def _last_logged(graph: Graph) -> float:
    """When an episode's file last changed, or 0 if there is none."""
    times = (graph.times[path] for path in graph.paths_in("episode") if path in graph.times)
    return max((modified for _, modified in times), default=0)


def _summary(events: list[Event]) -> str:
    """A line for each of the most important events, and a count of the rest."""
    shown = most_important(events, _MOST_EVENTS_SHOWN)
    lines = [_line_for(event) for event in shown]
    if rest := Counter(event.kind for event in events if event not in shown):
        lines.append("- not shown: " + ", ".join(f"{count} {kind}" for kind, count in rest.items()))
    return "\n".join(lines)


def _line_for(event: Event) -> str:
    line = shorten(f"- {event.kind}: {event.subject}", _LONGEST_SHOWN)
    return f"{line} → {shorten(event.detail, _LONGEST_SHOWN)}" if event.detail else line
