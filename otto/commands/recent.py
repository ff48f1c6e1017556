"""`otto recent`: the nodes that changed lately."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.commands.common.command import Command, argument
from otto.commands.common.formatting import table
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.commit_dates import shallow_notices
from otto.graph.graph_set import GraphSet
from otto.graph.lock import unfinished_notices
from otto.graph.supersession import superseded_mark
from otto.text.display import shorten

_MAX_ROWS = 40


class Change(NamedTuple):
    """A changed node. `date` is the one that the node states, or else that of its last change."""

    name: str
    path: str
    tier: str
    date: str
    description: str
    superseded_by: str | None


class Recent(NamedTuple):
    """The nodes that changed lately, newest first."""

    nodes: list[Change]
    notices: list[str]

    def __bool__(self) -> bool:
        return bool(self.nodes)


def run(memory: Memory, *, days: int = 7) -> Recent:
    """The nodes that changed lately, newest first."""
    return recent(GraphSet(memory.loader.any_folder()), days)


def recent(graphs: GraphSet, days: int) -> Recent:
    """The changes of the last `days` in a graph that is loaded already."""
    if days < 0:
        raise OttoError("--days cannot be negative", "give the number of days to look back")
    today = graphs.main.now.date()
    changes = []
    for path in graphs.nodes:
        day = graphs.day_of(path)
        if -1 <= (today - day).days <= days:  # it is already tomorrow in some time zones
            node, successor = graphs.nodes[path], graphs.superseded_by(path)
            change = Change(node.name, path, node.tier, str(day), node.description, successor)
            changes.append(change)
    changes.sort(key=lambda change: (change.date, change.path), reverse=True)
    return Recent(changes, unfinished_notices(graphs.main.root) + shallow_notices(graphs.main.root))


def _format_text(result: Recent, memory: Memory) -> Iterator[str]:
    if not result.nodes:
        yield "nothing changed in those days\n"
    rows = [_row(change) for change in result.nodes[:_MAX_ROWS]]
    yield from table(rows, "<<<", total=len(result.nodes))


def _row(change: Change) -> list[str]:
    description = shorten(change.description, 80) + superseded_mark(change.superseded_by)
    return [change.date, change.path, description]


COMMAND = Command(
    name="recent",
    run=run,
    summary="list the nodes that changed lately",
    examples=("otto recent --days 30",),
    arguments=(argument("--days", "how far back; 7 by default", type=int, metavar="N"),),
    formats={"text": _format_text},
)
