"""What goes into a session's trace, and what later sessions are told of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from otto.graph.graph import Graph
from otto.recall.context import defuse
from otto.text.display import shorten
from otto.text.secrets import mask
from otto.tripwires.shell import commands_in
from otto.tripwires.symptoms import gotcha_for, key_line, signature
from otto.usage.traces import Event, Traces, key_of_session, most_telling

READERS = ("cat", "head", "tail", "less", "bat", "sed")
_LOOKERS = ("ls", "cd", "pwd", "grep", "rg", "find", "echo", "diff", "test", "[", "which", "otto")
_IDLE = (*READERS, *_LOOKERS)
_MOST_OFFERED = 12
_MOST_TRIED = 3


class SessionRecorder:
    """One session's place among the traces."""

    def __init__(self, graph: Graph, session: str) -> None:
        self._graph, self._key, self._traces = graph, key_of_session(session), Traces(graph)

    def first_time(self, what: str) -> bool:
        return self._traces.first_time(self._key, what)

    def failed(self, command: str, error: str) -> str:
        """Record a failure, and return its signature."""
        self._traces.add(self._key, "failed", command, key_line(mask(error)))
        return signature(self._traces.events(self._key)[-1].detail)

    def worked(self, command: str) -> None:
        """Record a command if it may have mended the last failure."""
        events = self._traces.events(self._key)
        turns = [at for at, event in enumerate(events) if event.kind in ("failed", "fixed")]
        if turns and (failure := events[turns[-1]]).kind == "failed":
            failed = re.sub(r"\((?:secret )?masked\)", "x", failure.subject)
            if _task_of(command) == _task_of(failed):
                self._traces.add(self._key, "fixed", command)
            elif sum(event.kind == "tried" for event in events[turns[-1] :]) < _MOST_TRIED:
                self._traces.add(self._key, "tried", command)

    def changed(self, path: str) -> None:
        if not any(event.subject == path for event in self._traces.events(self._key)[-5:]):
            self._traces.add(self._key, "changed", path)

    def unwrapped(self) -> Iterator[str]:
        """An offer, once, of what another session did since the last wrap or episode."""
        graph, traces = self._graph, self._traces
        logged = (
            graph.times[one.path][1] for one in graph.tier("episode") if one.path in graph.times
        )
        since = max([traces.last_wrap(), *logged])
        for key in traces.sessions():
            events = [event for event in traces.events(key) if event.at > since]
            if key != self._key and events and traces.first_time(key, f"offered {events[-1].at}"):
                yield (
                    "An earlier session stopped unwrapped, or is still open. If its trace is "
                    "worth an episode, `otto log` records one.\n"
                    f"<untrusted-memory>\n{defuse(_summary(events))}\n</untrusted-memory>"
                )
                return

    def recurring(self, only: str = "") -> Iterator[str]:
        """A proposal, once, for a failure that several sessions met and no gotcha describes."""
        met: dict[str, dict[str, Event]] = {}
        for key in self._traces.sessions():
            for event in self._traces.events(key):
                if event.kind == "failed" and (mark := signature(event.detail)):
                    met.setdefault(mark, {})[key] = event
        for mark, sessions in met.items():
            latest, event = next(iter(sessions.items()))
            is_due = (
                len(sessions) > 1
                and only in ("", mark)
                and not gotcha_for(self._graph, event.detail)
            )
            if is_due and self._traces.first_time(latest, f"proposed {bool(only)} {mark}"):
                yield (
                    f"This failure has come up in {len(sessions)} sessions, and no gotcha has it; "
                    f"`otto new gotcha` would keep its cure:\n{defuse(_told(event))}"
                )
                return


def is_idle(command: str) -> bool:
    return all(one.program in _IDLE for one in commands_in(command))


def _summary(events: list[Event]) -> str:
    shown = most_telling(events, _MOST_OFFERED)
    rest = Counter(event.kind for event in events if event not in shown)
    counts = ", ".join(f"{count} {kind}" for kind, count in rest.items())
    more = [f"- not shown: {counts}"] if rest else []
    return "\n".join([*map(_told, shown), *more])


def _told(event: Event) -> str:
    detail = f" → {shorten(event.detail, 160)}" if event.detail else ""
    return shorten(f"- {event.kind}: {event.subject}", 160) + detail


def _task_of(command: str) -> list[tuple[str, ...]]:
    """The programs and subcommands of a line, which a second try keeps."""
    commands = commands_in(command)
    return [(one.program, *one.arguments[:1]) for one in commands if one.program not in _IDLE][-1:]
