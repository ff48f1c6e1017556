"""GRAPH.md and _TRIPWIRES.md."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from operator import attrgetter

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.graph.supersession import superseded_mark
from otto.layouts.paths import CORE, INDEX, TIERS, TRIPWIRES
from otto.store.generated import SIGNATURE
from otto.text.display import printable
from otto.text.links import split_target


def index_lines(graph: Graph) -> Iterator[str]:
    yield f"# {INDEX} — {SIGNATURE}. Edit the nodes, not this file."
    for tier in TIERS:
        if nodes := graph.tier(tier):
            yield from ("", f"## {tier}")
            yield from map(partial(_entry, graph), by_name(nodes))
    if graph.lobe_paths:
        yield from ("", "## lobes")
        yield from sorted(_lobe_entry(graph, path) for path in graph.lobe_paths)


def tripwire_lines(graph: Graph) -> Iterator[str]:
    yield f"# {TRIPWIRES} — {SIGNATURE}. Before you do one of these things, read its node."
    if graph.armed:
        yield ""
        yield from map(tripwire, by_name(graph.armed))


def generated_files(graph: Graph) -> dict[str, Iterator[str]]:
    return {INDEX: index_lines(graph), TRIPWIRES: tripwire_lines(graph)}


def tripwire(node: Node) -> str:
    return f"- IF {node.trigger} → read [[{node.name}]]"


def by_name(nodes: list[Node]) -> list[Node]:
    return sorted(nodes, key=attrgetter("name"))


def _entry(graph: Graph, node: Node) -> str:
    links = "]] [[".join(node.links)
    if "#" in links or "^" in links or node.file_links or len(set(node.links)) < len(node.links):
        links = "]] [[".join(_targets(graph, node))
    mark = superseded_mark(graph.superseded_by(node.path)) if graph.successors else ""
    return _pointer(node, node.path, f"  →  [[{links}]]" if links else "") + mark


def _targets(graph: Graph, node: Node) -> Iterable[str]:
    """What the node links to, as it spells them, in order and each once."""
    names = [link if link in graph.names.exact else split_target(link)[0] for link in node.links]
    files = (graph.links.linked_file(path, node) for path, _ in node.file_links)
    return dict.fromkeys([*filter(None, names), *(file.name for file in files if file)])


def _lobe_entry(graph: Graph, path: str) -> str:
    core = graph.lobe(path).by_path.get(CORE)
    return _pointer(core, f"{path}/{CORE}") if core else printable(f"- **{path}** ({path}/)")


def _pointer(node: Node, path: str, links: str = "") -> str:
    description = node.description or "(no description)"
    return f"- **{node.name}** ({printable(path)}, ≈{node.tokens}tok) — {description}{links}"
