"""`otto recent`: the nodes that changed lately."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from otto.commands.common.arguments import argument
from otto.commands.common.command import Command, Located
from otto.commands.common.formatting import table
from otto.commands.common.workspace import Workspace
from otto.errors import OttoError
from otto.graph.commit_dates import shallow_notices
from otto.graph.graph import Graph
from otto.graph.supersession import superseded_mark
from otto.store.lock import unfinished
from otto.text.display import shorten

_MOST_ROWS = 40


class Change(NamedTuple):
    """A node, with the date that it gives itself, or else that of its last change."""

    name: str
    path: str
    tier: str
    date: str
    description: str
    superseded_by: str | None = None


class Recent(NamedTuple):
    """The nodes that changed lately, newest first."""

    nodes: list[Change]
    notices: list[str]


def run(workspace: Workspace, days: int) -> Recent:
    return recent(workspace.loader.any_folder(), days)


def recent(graph: Graph, days: int) -> Recent:
    """The changes of the last `days` in a graph that is loaded already."""
    if days < 0:
        raise OttoError("--days cannot be negative", "give the number of days to look back")
    today = graph.now.date()
    changes = []
    for path in graph.nodes_with_lobes:
        day = graph.day_of(path)
        if -1 <= (today - day).days <= days:  # it is already tomorrow in some time zones
            changes.append(_change(graph, path, day))
    changes.sort(key=lambda change: (change.date, change.path), reverse=True)
    return Recent(changes, unfinished(graph.root) + shallow_notices(graph.root))


def _change(graph: Graph, path: str, day: date) -> Change:
    node = graph.nodes_with_lobes[path]
    return Change(
        name=node.name,
        path=path,
        tier=node.tier,
        date=str(day),
        description=node.description,
        superseded_by=graph.superseded_by(path),
    )


def _format_text(result: Recent, memory: Located) -> Iterator[str]:
    if not result.nodes:
        yield "nothing changed in those days\n"
    rows = [_row(change) for change in result.nodes[:_MOST_ROWS]]
    yield from table(rows, "<<<", total=len(result.nodes))


def _row(change: Change) -> list[str]:
    description = shorten(change.description, 80) + superseded_mark(change.superseded_by)
    return [change.date, change.path, description]


COMMAND = Command(
    name="recent",
    summary="list the nodes that changed lately",
    group="recall",
    order=30,
    examples=("otto recent --days 30",),
    arguments=(argument("--days", "how far back; 7 by default", type=int, metavar="N"),),
    formats={"text": _format_text},
)
