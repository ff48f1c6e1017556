"""What a session is told of the traces of other sessions."""

from __future__ import annotations

from collections import Counter

from otto.failures.mends import mends_in
from otto.failures.proposals import MendTally, Recurring
from otto.failures.signature import signature
from otto.graph.graph import Graph
from otto.recall.context import defuse
from otto.text.display import shorten
from otto.text.secrets import mask
from otto.usage.events import ASKED, Event, most_important
from otto.usage.traces import Traces

_MOST_EVENTS_SHOWN = 12
_LONGEST_SHOWN = 160


def unwrapped_session(graph: Graph, traces: Traces, own_key: str) -> str:
    """An offer, made once, of what another session did since the last wrap or episode.

    A request to remember stands until a wrap, since an episode does not show that it was filed.
    """
    wrapped = traces.last_wrap()
    logged = max(wrapped, _last_logged(graph))
    offered: list[Event] = []
    for key in traces.sessions():
        events = [
            event
            for event in traces.events(key)
            if event.time > (wrapped if event.kind == ASKED else logged)
        ]
        # One session's work is offered at a time, but no request waits for a later start.
        is_due = events and (not offered or any(event.kind == ASKED for event in events))
        if key != own_key and is_due and traces.first_time(key, f"offered {events[-1].time}"):
            offered += events
    if not offered:
        return ""
    text = (
        "An earlier session stopped unwrapped, or is still open. If its trace is "
        "worth an episode, `otto log` records one."
    )
    if any(event.kind == ASKED for event in offered):
        text += " What the user asked it to remember may not have been filed."
    return f"{text}\n<untrusted-memory>\n{defuse(mask(_summary(offered)))}\n</untrusted-memory>"


def recurring_failure(graphs: list[Graph], traces: Traces) -> str:
    """At a session's start: a proposal that has not been made there since it was last mended."""
    tally = _tally(traces)
    for key, failure in _unknown_to(graphs, tally).items():
        if traces.first_time(tally.sessions(key)[0], f"proposed at a start {key}"):
            return _proposal(failure)
    return ""


def failure_met_again(graphs: list[Graph], traces: Traces, own_key: str, failed: Event) -> str:
    """The proposal for a failure that a session has just met or mended, once in that session."""
    key = signature(failed.detail)
    tally = _tally(traces)
    if not tally.has_recurred(key):
        return ""
    failure = _unknown_to(graphs, tally).get(key)
    return _proposal(failure) if failure and traces.first_time(own_key, f"proposed {key}") else ""


def _unknown_to(graphs: list[Graph], tally: MendTally) -> dict[str, Recurring]:
    """The recurring failures that no gotcha of these graphs has, as proposals for the first."""
    failures = tally.recurring(graphs[0])
    for graph in graphs[1:]:
        unknown = tally.recurring(graph) if failures else {}
        failures = {key: failure for key, failure in failures.items() if key in unknown}
    return failures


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
    if event.kind == ASKED:
        return f"- {event.kind}: {event.subject}"
    line = shorten(f"- {event.kind}: {event.subject}", _LONGEST_SHOWN)
    return f"{line} → {shorten(event.detail, _LONGEST_SHOWN)}" if event.detail else line
