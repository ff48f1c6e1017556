"""`otto trip`: the gotchas that an action arms."""

from __future__ import annotations

from typing import NamedTuple

from otto.graph.graph import Graph
from otto.text.display import listed
from otto.tripwires.matcher import TripwireMatcher

_UNREAD = ("frontmatter", "unreadable")


class Fired(NamedTuple):
    """`trigger` is empty for a gotcha that has only `match` globs."""

    name: str
    path: str
    trigger: str
    description: str


class Tripped(NamedTuple):
    fired: list[Fired]
    notices: list[str]


def trip(graph: Graph, text: str) -> Tripped:
    tripper = TripwireMatcher(text)
    gotchas = [node for node in graph.active_gotchas if node.trigger or "match" in node.fields]
    fired = [
        Fired(one.name, one.path, one.trigger, one.description)
        for one in gotchas
        if tripper.fires(one)
    ]
    mute = [
        node.path
        for node in graph.tier("gotcha")
        if any(fault.law in _UNREAD for fault in node.faults)
    ]
    notices = [f"{listed(mute, 3)} may not fire; `otto validate` says why"] if mute else []
    return Tripped(fired, notices)
