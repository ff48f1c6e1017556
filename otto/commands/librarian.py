"""`otto librarian`: which memories are used."""

from __future__ import annotations

from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts.paths import REVIEW
from otto.render.review import rent_of, review_entry, review_lines
from otto.store.generated import Publisher
from otto.store.lock import unfinished
from otto.text.dates import write_seconds
from otto.usage.heat import band_of
from otto.usage.verdicts import Standing, Usage


class Rank(NamedTuple):
    """One shelf node. Times are ISO, in UTC; `last_read` is None if no read was ever seen."""

    name: str
    path: str
    last_read: str | None
    silent_since: str | None
    heat: float
    band: str


class Shelf(NamedTuple):
    """The shelf by last access, and the names of the nodes under each verdict."""

    ranking: list[Rank]
    due: list[str]
    hot: list[str]
    rent: list[str]
    rent_tokens: dict[str, int]
    broken_promises: list[str]
    signal: list[str]
    layout: str
    notices: list[str]


def librarian(graph: Graph, write: bool = True) -> Shelf:
    usage = Usage(graph)
    rent = {one.node.name: cost for one in usage.due if (cost := rent_of(graph, one.node))}
    notices = [f"{path}: {fault.message}" for path, fault in graph.faults if fault.law == "config"]
    notices += usage.notices + unfinished(graph.root)
    if write and graph.layout.is_ours:
        notices += _record(graph, usage)
    return Shelf(
        ranking=[_rank(standing, usage) for standing in usage.ranking],
        due=[one.node.name for one in usage.due],
        hot=[node.name for node in usage.hot],
        rent=list(rent),
        rent_tokens=rent,
        broken_promises=[node.name for node in usage.broken_promises],
        signal=usage.sources,
        layout=graph.layout.name,
        notices=notices,
    )


def _rank(standing: Standing, usage: Usage) -> Rank:
    node, heat = standing.node, round(usage.heat.get(standing.node.path, 0.0), 3)
    silent = None if standing.silent_since is None else write_seconds(standing.silent_since)
    last_read = silent if standing.last_read else None
    return Rank(node.name, node.path, last_read, silent, heat, band_of(heat))


def _record(graph: Graph, usage: Usage) -> list[str]:
    """Write the sightings and the queue. What stops that is a notice, for the report stands."""
    if not graph.tier("core"):
        message, cure = graph.missing_core()
        return [f"{message}, so nothing was written; {cure}"]
    publisher = Publisher(graph.root, "let this user write there")
    queue = usage.due[: graph.config.review_queue_max]
    entries = [review_entry(graph, one.node, one.waiting_since or 0) for one in queue]
    try:
        publisher.publish(REVIEW, review_lines(entries, len(usage.due) - len(queue)))
        if usage.sightings:
            usage.sightings.save()
    except OttoError as error:
        return [*publisher.notices, str(error)]
    return publisher.notices
