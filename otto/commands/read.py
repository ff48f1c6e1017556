"""`otto read`: a node or one of its sections, with its links and neighbours."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from otto.checks.code.stale import Stale, stale_warning
from otto.checks.code_check import CodeCheck
from otto.commands.common.command import Command, McpTool, argument
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.boot_parts import frame
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.node import NodeInfo
from otto.graph.supersession import superseded_mark
from otto.recall.warnings import warnings_for
from otto.text.display import listed, printable, printable_line
from otto.text.lines import line_at
from otto.text.sections import find_section
from otto.tripwires.session import record_shown
from otto.usage.recording import record_use

_MAX_NEIGHBOURS = 30
_PART_SUFFIXES = (".md", ".html")  # of the files of a node that is a folder


class Neighbour(NamedTuple):
    """A node that is `depth` links away from the one that was read."""

    name: str
    path: str
    depth: int
    text: str
    superseded_by: str | None
    warnings: list[str]


class Reading(NamedTuple):
    """A node or one of its sections. `warnings` say what in it is no longer true."""

    name: str
    path: str
    text: str
    links: list[str]
    backlinks: list[str]
    neighbours: list[Neighbour]
    warnings: list[str]
    notices: list[str]


def run(memory: Memory, node: str, *, depth: int = 0) -> Reading:
    """A node, or with `NODE#HEADING` a section, and its neighbours. The read is recorded."""
    return read(memory.loader.for_recall(), node, depth)


def read(graphs: GraphSet, target: str, depth: int = 0) -> Reading:
    """Read `NODE` or `NODE#HEADING`, and the nodes within `depth` links. Records the read."""
    if depth < 0:
        raise OttoError("--depth cannot be negative", "give the number of links to follow")
    path, heading = _parse_target(graphs, target.strip().removeprefix("[[").removesuffix("]]"))
    node = graphs.nodes[path]
    prefix, owner = graphs.owner_of(path)
    node.require_readable(path)
    is_given_by_name = target.partition("#")[0].strip("/") == node.name
    if graphs.main.layout.node_parts and is_given_by_name:  # in this layout a node is a folder
        text = _folder_text(graphs.main, node.name)
    else:
        text = graphs.text(path)
    first_line = 1
    if heading:
        section = find_section(text, heading, printable(path))
        first_line = line_at(text, section.start)
        text = text[section.start : section.end]
    # One more than the limit is taken, to learn whether any are left out.
    nearby = list(islice(_nodes_within(owner, node, depth), _MAX_NEIGHBOURS + 1))
    notices = _record_read(graphs, path)
    if not heading:
        record_shown(owner, [path.removeprefix(prefix)])
    if len(nearby) > _MAX_NEIGHBOURS:
        nearby.pop()
        notices.append(f"only the nearest {_MAX_NEIGHBOURS} neighbours are given")
    stale = CodeCheck().by_node(graphs, [path, *(prefix + near.path for near, _ in nearby)])
    return Reading(
        name=node.name,
        path=path,
        text=text,
        links=[linked.name for linked in owner.links.edges(node)],
        backlinks=[source.name for source in owner.links.backlinks(node)],
        neighbours=[_neighbour(graphs, prefix + near.path, steps, stale) for near, steps in nearby],
        warnings=warnings_for(graphs, path, heading) + stale_warning(stale[path], first_line),
        notices=notices,
    )


def _parse_target(graphs: GraphSet, target: str) -> tuple[str, str]:
    """The node's path and the heading in a target such as `deploy#Steps`. The heading may be ""."""
    if graphs.main.names.find(target, whole=True) or target in graphs.nodes:
        name, heading = target, ""  # any `#` is part of the name
    else:
        name, _, heading = target.partition("#")
    nodes_are_folders = bool(graphs.main.layout.node_parts)
    if nodes_are_folders and (node := graphs.main.names.exact.get(name.strip("/"))):
        return _folder_index(graphs.main, node), heading
    return graphs.path_of(name), heading


def _folder_index(graph: Graph, node: NodeInfo) -> str:
    """The path of the index file of a node that is a folder, or else of the node's own file."""
    for suffix in _PART_SUFFIXES:
        path = f"{node.name}/index{suffix}"
        if path in graph.by_path:
            return path
    return node.path


def _folder_text(graph: Graph, name: str) -> str:
    """The text of a node that is a folder: its index, state, decisions and timeline."""
    parts = graph.layout.node_parts
    paths = [f"{name}/{part}{suffix}" for part in parts for suffix in _PART_SUFFIXES]
    return "".join(frame(path, graph.text(path)).text for path in paths if path in graph.by_path)


def _nodes_within(graph: Graph, start: NodeInfo, depth: int) -> Iterator[tuple[NodeInfo, int]]:
    """The nodes within `depth` links or backlinks, nearest first, each with its distance."""
    seen = {start.path}
    frontier = [start]
    max_distance = min(depth, _MAX_NEIGHBOURS)  # no node further away could make the list
    for distance in range(1, max_distance + 1):
        reached = []
        for node in frontier:
            for near in (*graph.links.edges(node), *graph.links.backlinks(node)):
                if near.path not in seen:
                    seen.add(near.path)
                    reached.append(near)
                    yield near, distance
        frontier = reached


def _neighbour(graphs: GraphSet, path: str, depth: int, stale: dict[str, list[Stale]]) -> Neighbour:
    return Neighbour(
        name=graphs.nodes[path].name,
        path=path,
        depth=depth,
        text=graphs.text(path),
        superseded_by=graphs.superseded_by(path),
        warnings=stale_warning(stale[path]),
    )


def _record_read(graphs: GraphSet, path: str) -> list[str]:
    """Record a read of the node. Returns a notice if that fails."""
    try:
        record_use(graphs, [path], {"via": "read"})
    except OttoError as error:
        return [f"the read was not recorded: {error}"]
    return []


def _format_text(result: Reading, memory: Memory) -> Iterator[str]:
    for warning in result.warnings:
        yield f"WARNING: {warning}\n"
    for line in result.text.rstrip("\n").split("\n"):
        yield printable_line(line) + "\n"
    if result.links or result.backlinks:
        yield "\n"
    if result.links:
        yield f"links: {listed(result.links, 20)}\n"
    if result.backlinks:
        yield f"backlinks: {listed(result.backlinks, 20)}\n"
    for near in result.neighbours:
        lines = [*(f"WARNING: {warning}" for warning in near.warnings), near.text.rstrip("\n")]
        yield frame(near.path + superseded_mark(near.superseded_by), "\n".join(lines)).text


COMMAND = Command(
    name="read",
    run=run,
    summary="print a node, with the links from it and to it",
    details="""\
The read is recorded, so that `otto librarian` knows that the node is in use.""",
    examples=("otto read pool-exhausted --depth 1", 'otto read "deploy#Rollback"'),
    arguments=(
        argument(
            "node",
            "a file of the memory, by its name, alias or path; #HEADING for one section",
            metavar="NODE[#HEADING]",
        ),
        argument("--depth", "also print the nodes within N links", type=int, metavar="N"),
    ),
    formats={"text": _format_text},
    mcp=McpTool("reads", "Read a node of your memory.", {"node": "NAME or NAME#HEADING"}),
)
