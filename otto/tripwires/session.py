"""What Otto knows of one agent's session: the state that it has seen, and when it last saved."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.files import upward
from otto.graph.graph import Graph
from otto.graph.layouts import Layout
from otto.graph.listing import has_core
from otto.text.frontmatter import body_of
from otto.tripwires.events import calling_session, checksum, marker_owner, trace_folder
from otto.tripwires.traces import Traces

_SEEN = "seen state"


class Session:
    """The session with this `session_key`, as the graph at `root` knows it.

    It never raises for a record that cannot be kept, since no read or write depends on one.
    """

    def __init__(self, root: str, layout: Layout, key: str) -> None:
        self._owner = marker_owner(root, layout)
        self._key = key

    def see(self, lines: Iterable[str]) -> bool:
        """Record that the session was shown these lines of state. False if that cannot be saved."""
        with suppress(OSError, OttoError):
            Traces(*self._owner).add_to_marker(self._key, _SEEN, [*map(checksum, lines)])
            return True
        return False

    def unseen(self, lines: list[str]) -> list[str]:
        """Those of these lines of state that the session is known not to have seen.

        Of a session with no record, that is known only for a line that another session has seen.
        It has no hooks then, and may have read any other line in the file.
        """
        with suppress(OSError, OttoError):
            traces = Traces(*self._owner)
            if (seen := _seen_by(traces, self._key)) is not None:
                return [line for line in lines if checksum(line) not in seen]
            others = [_seen_by(traces, key) or set() for key in traces.sessions()]
            return [line for line in lines if any(checksum(line) in seen for seen in others)]
        return []


def _seen_by(traces: Traces, key: str) -> set[str] | None:
    """The checksums of the lines that a session has seen. None if it has no record."""
    records = traces.values_in_marker(key, _SEEN)
    return {line for record in records for line in record} if records else None


def current_session(graph: Graph) -> Session | None:
    """The session that runs this command. None for a person, or if the host does not tell."""
    key = calling_session(graph.root, graph.layout)
    return Session(graph.root, graph.layout, key) if key else None


def record_for_session(graph: Graph, occasion: str) -> None:
    """Record the time of an occasion for the session that runs this command, if that is known.

    The hooks keep to the outermost graph, so the graphs around a lobe get the record too.
    """
    for root in filter(has_core, upward(graph.root)):
        if _has_traces(root, graph.layout) and (key := calling_session(root, graph.layout)):
            with suppress(OSError, OttoError):
                Traces(*marker_owner(root, graph.layout)).record_time(key, occasion)


def _has_traces(root: str, layout: Layout) -> bool:
    return os.path.isdir(trace_folder(*marker_owner(root, layout)))


def record_shown(graph: Graph, paths: Iterable[str]) -> None:
    """Record that a command has shown these nodes to its session. A read makes no `.otto/`."""
    lines = state_lines(graph, paths)
    session = current_session(graph) if lines else None
    if session and _has_traces(graph.root, graph.layout):
        session.see(lines)


def state_lines(graph: Graph, paths: Iterable[str]) -> list[str]:
    """The `lines_of` each state node among these paths."""
    state = set(graph.paths_in("state")) if graph.layout.is_editable else set()
    return [line for path in paths if path in state for line in lines_of(graph.text(path))]


def lines_of(text: str) -> list[str]:
    """The lines of a node's body that are not blank, without the space around them."""
    return [line.strip() for line in body_of(text).split("\n") if line.strip()]
