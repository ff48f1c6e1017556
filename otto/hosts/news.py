"""What a session is told of the traces of other sessions."""

from __future__ import annotations

from collections import Counter

from otto.graph.graph import Graph
from otto.recall.context import defuse
from otto.text.display import shorten
from otto.tripwires.symptoms import gotcha_for, signature
from otto.usage.events import FAILED, Event, most_important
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


def recurring_failure(graph: Graph, traces: Traces, only: str = "") -> str:
    """A proposal of a gotcha for a failure that several sessions met and no gotcha describes.

    `only` is the signature of a failure that has just happened. Each proposal is made once in
    that way, and once without it, at the start of a session.
    """
    for failure, by_session in _failures_by_signature(traces).items():
        if len(by_session) < 2 or only not in ("", failure):
            continue
        latest_key, event = next(iter(by_session.items()))
        if gotcha_for(graph, event.detail):
            continue
        if traces.first_time(latest_key, f"proposed {bool(only)} {failure}"):
            return (
                f"This failure has come up in {len(by_session)} sessions, and no gotcha has it; "
                f"`otto new gotcha` would keep its cure:\n{defuse(_line_for(event))}"
            )
    return ""


def _last_logged(graph: Graph) -> float:
    """When an episode's file last changed, or 0 if there is none."""
    times = (graph.times[path] for path in graph.paths_in("episode") if path in graph.times)
    return max((modified for _, modified in times), default=0)


def _failures_by_signature(traces: Traces) -> dict[str, dict[str, Event]]:
    """For each signature, its last event in each session that met it, the latest session first."""
    failures: dict[str, dict[str, Event]] = {}
    for key in traces.sessions():
        for event in traces.events(key):
            if event.kind == FAILED and (failure := signature(event.detail)):
                failures.setdefault(failure, {})[key] = event
    return failures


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
