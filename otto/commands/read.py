"""`otto read` and `otto recent`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from otto.catalog.node import Node
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, Ledger
from otto.render.boot import frame
from otto.store.lock import unfinished
from otto.text.display import printable
from otto.text.sections import find_section
from otto.usage.log import record_use

_MOST_NEIGHBOURS = 30


class Neighbour(NamedTuple):
    name: str
    path: str
    depth: int
    text: str
    superseded_by: str | None = None


class Reading(NamedTuple):
    """A node or one of its sections. `warnings` name its successor, and corrections to claims."""

    name: str
    path: str
    text: str
    links: list[str]
    backlinks: list[str]
    neighbours: list[Neighbour]
    warnings: list[str]
    notices: list[str]


class Change(NamedTuple):
    """A node, with the date that it gives itself, or else that of its file."""

    name: str
    path: str
    tier: str
    date: str
    description: str
    superseded_by: str | None = None


class Recent(NamedTuple):
    nodes: list[Change]
    notices: list[str]


def read(graph: Graph, target: str, depth: int) -> Reading:
    if depth < 0:
        raise OttoError("--depth cannot be negative", "give the number of links to follow")
    path, heading = _locate(graph, target.strip().removeprefix("[[").removesuffix("]]"))
    node, (prefix, home) = graph.nodes_with_lobes[path], graph.home_of(path)
    if node.is_unreadable:
        fault = node.faults[0]
        raise OttoError(f"{printable(path)}: {fault.message}", fault.cure)
    text = graph.text(path)
    if graph.layout.node_parts and target.partition("#")[0].strip("/") == node.name:
        text = _whole_folder(graph, node.name)
    if heading:
        section = find_section(text, heading, printable(path))
        text = text[section.start : section.end]
    near = list(islice(_neighbours(home, node, depth), _MOST_NEIGHBOURS + 1))
    notices = _record_read(graph, path)
    if len(near) > _MOST_NEIGHBOURS:
        notices.append(f"only the nearest {_MOST_NEIGHBOURS} neighbours are given")
    return Reading(
        name=node.name,
        path=path,
        text=text,
        links=[one.name for one in home.links.edges(node)],
        backlinks=[one.name for one in home.links.backlinks(node)],
        neighbours=[
            _neighbour(graph, prefix + one.path, steps) for one, steps in near[:_MOST_NEIGHBOURS]
        ],
        warnings=warnings_for(graph, path, heading),
        notices=notices,
    )


def _locate(graph: Graph, target: str) -> tuple[str, str]:
    """The path and heading that a target names. This graph's own names come before its lobes'."""
    name, _, heading = target.partition("#")
    if graph.names.find(target, whole=True) or target in graph.nodes_with_lobes:
        name, heading = target, ""
    if graph.layout.node_parts and (node := graph.names.exact.get(name.strip("/"))):
        indexes = (f"{node.name}/index{suffix}" for suffix in (".md", ".html"))
        return next(filter(graph.by_path.__contains__, indexes), node.path), heading
    if name not in graph.names.exact and name in graph.nodes_with_lobes:
        return name, heading
    for prefix, home in graph.with_lobes():
        if home.names.find(name.removeprefix(prefix), whole=True):
            return prefix + home.node(name.removeprefix(prefix)).path, heading
    return graph.node(name).path, heading


def _whole_folder(graph: Graph, name: str) -> str:
    """A Fractal node: its index, state, decisions and timeline."""
    order = graph.layout.node_parts
    paths = [f"{name}/{part}{suffix}" for part in order for suffix in (".md", ".html")]
    return "".join(frame(path, graph.text(path)).text for path in paths if path in graph.by_path)


def _neighbours(graph: Graph, start: Node, depth: int) -> Iterator[tuple[Node, int]]:
    """The nodes within so many links, either way, nearest first."""
    seen, ring = {start.path}, [start]
    for steps in range(1, min(depth, _MOST_NEIGHBOURS) + 1):
        inner, ring = ring, []
        for node in inner:
            for near in (*graph.links.edges(node), *graph.links.backlinks(node)):
                if near.path not in seen:
                    seen.add(near.path)
                    ring.append(near)
                    yield near, steps


def _neighbour(graph: Graph, path: str, depth: int) -> Neighbour:
    name = graph.nodes_with_lobes[path].name
    return Neighbour(name, path, depth, graph.text(path), graph.superseded_by(path))


def _record_read(graph: Graph, path: str) -> list[str]:
    try:
        record_use(graph, [path], {"via": "read"})
    except OttoError as error:
        return [f"the read was not recorded: {error}"]
    return []


def warnings_for(graph: Graph, path: str, heading: str = "") -> list[str]:
    """What a reader has to know first: that the node is superseded, or cites a corrected claim."""
    warnings = _corrections(graph, path, heading)
    if successor := graph.superseded_by(path):
        warnings.insert(0, f"this is superseded by [[{successor}]]: read that instead")
    return warnings


def _corrections(graph: Graph, path: str, heading: str) -> list[str]:
    """A warning for each corrected claim that the node cites, or holds."""
    node, home = graph.nodes_with_lobes[path], graph.home_of(path)[1]
    if ERRATA not in home.by_path:
        return []
    ledger = Ledger(home)
    outdated = {link: erratum for link, _, erratum in ledger.outdated_citations(node)}
    for block in ledger.files.get(node.path, ()):
        is_shown = not heading or ledger.block(node.path, heading) == block
        if is_shown and (errata := ledger.corrections(node.path, block)):
            outdated[ledger.link_to(node.path, block)] = errata[-1]
    return [
        f"[[{link}]] has been corrected: read [[{ledger.link_to(ERRATA, erratum)}]]"
        for link, erratum in outdated.items()
    ]


def recent(graph: Graph, days: int) -> Recent:
    if days < 0:
        raise OttoError("--days cannot be negative", "give the number of days to look back")
    today = graph.now.date()
    dated = [(graph.day_of(path), path) for path in graph.nodes_with_lobes]
    lately = sorted((pair for pair in dated if -1 <= (today - pair[0]).days <= days), reverse=True)
    nodes = [(str(day), path, graph.nodes_with_lobes[path]) for day, path in lately]
    changes = [
        Change(one.name, path, one.tier, day, one.description, graph.superseded_by(path))
        for day, path, one in nodes
    ]
    return Recent(changes, unfinished(graph.root))
