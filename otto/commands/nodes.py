"""`Memory.nodes`, `Memory.node` and `otto.parse`: nodes as values, for programs."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.node import NodeInfo, known_tier, stem_of
from otto.graph.outside_links import linked_name
from otto.graph.parsing import read_node
from otto.text.decoding import NotText, decode
from otto.text.fields import Value
from otto.text.frontmatter import read_frontmatter
from otto.text.links import split_target
from otto.text.secrets import mask


class Node(NamedTuple):
    """One markdown file. Secrets are masked, as in all that Otto gives out.

    `frontmatter` has every key that could be read, with each scalar as a string. `links` has the
    names that the node links to, as it spells them but without headings, in order and each once.
    `problems` has a message for each thing that is wrong with the file, such as broken YAML.
    """

    name: str
    path: str
    tier: str
    description: str
    frontmatter: dict[str, Value]
    body: str
    links: list[str]
    problems: list[str]


def run(memory: Memory, tier: str | None = None) -> list[Node]:
    """Every node, or those of one tier, sorted by path. This does not count as a read."""
    tier = None if tier is None else known_tier(tier)
    graphs = memory.loader.for_recall()
    paths = [
        prefix + path
        for prefix, graph in graphs.by_prefix.items()
        for path in (graph.paths_in(tier) if tier else graph.by_path)
    ]
    return [_node_at(graphs, path) for path in sorted(paths)]


def run_node(memory: Memory, name: str | os.PathLike[str]) -> Node:
    """The node with this name, alias or path. This does not count as a read."""
    graphs = memory.loader.for_recall()
    path = graphs.path_of(os.fspath(name).replace(os.sep, "/"))
    graphs.nodes[path].require_readable(path)
    return _node_at(graphs, path)


def parse(text: str) -> Node:
    """Parse markdown text as a node. Its path is empty, and its name comes from frontmatter."""
    data = text.encode(errors="replace")
    try:
        info = read_node("", "unfiled", data)
    except NotText as error:
        raise OttoError(
            f"this is not text: {error}", "check the encoding that it was read in"
        ) from None
    names = [split_target(link)[0] for link in info.links]
    names += [stem_of(path) for path, _ in info.file_links]
    return _node(info, "", mask(decode(data)), names)


def _node_at(graphs: GraphSet, path: str) -> Node:
    graph, path_in_graph = graphs.locate(path)  # without the prefix of a lobe or the personal graph
    info = graph.by_path[path_in_graph]
    names = [_target_name(graph, link, path_in_graph) for link in info.links]
    names += [linked.name for linked in graph.links.linked_files(info)]
    return _node(info, path, graph.text(path_in_graph), names)


def _target_name(graph: Graph, target: str, source: str) -> str:
    """The name in a wikilink of the file `source`, without its heading or label.

    Other tools put the label on either side of a `|`, so take the side that leads to a node.
    """
    if target in graph.names.paths:  # exactly a node's name, so any `#` or `|` is part of it
        return target
    sides = [linked_name(side) for side in target.split("|", 1)]
    return next((side for side in sides if graph.names.find(side, source)), sides[0])


def _node(info: NodeInfo, path: str, text: str, links: Iterable[str]) -> Node:
    """The public `Node`, from a parsed node, its masked text and the names that it links to."""
    fields, body_start, _ = read_frontmatter(text)
    return Node(
        name=info.name,
        path=path,
        tier=info.tier,
        description=info.description,
        frontmatter=fields or {},
        body=text[body_start:],
        links=list(filter(None, dict.fromkeys(links))),
        problems=[problem.message for problem in info.problems],
    )
