"""GRAPH.md and _TRIPWIRES.md."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

from otto.catalog.node import Node
from otto.catalog.table import FILE_LINKING, Outline
from otto.graph.graph import Graph
from otto.graph.ignored import quotable_in
from otto.graph.supersession import superseded_mark
from otto.layouts.paths import CORE, INDEX, TIERS, TRIPWIRES
from otto.store.generated import SIGNATURE
from otto.text.display import printable
from otto.text.links import split_target


def index_lines(graph: Graph) -> Iterator[str]:
    yield f"# {INDEX} — {SIGNATURE}. Edit the nodes, not this file."
    by_tier: dict[str, list[Outline]] = {tier: [] for tier in TIERS}
    for outline in graph.by_path.outlines:
        by_tier[outline.tier].append(outline)
    for tier, outlines in by_tier.items():
        if outlines:
            yield from ("", f"## {tier}")
            yield from _entries(graph, outlines)
    if graph.lobe_paths:
        yield from ("", "## lobes")
        yield from sorted(_lobe_entry(graph, path) for path in graph.lobe_paths)


def tripwire_lines(graph: Graph) -> Iterator[str]:
    yield f"# {TRIPWIRES} — {SIGNATURE}. Before you do one of these things, read its node."
    if graph.armed:
        yield ""
        yield from map(tripwire, sorted(graph.armed, key=attrgetter("name")))


def generated_files(graph: Graph) -> dict[str, Iterator[str]]:
    """The lines of each file that is made from the nodes alone, by its path."""
    return {
        INDEX: index_lines(quotable_in(graph, INDEX)),
        TRIPWIRES: tripwire_lines(quotable_in(graph, TRIPWIRES)),
    }


def tripwire(node: Node) -> str:
    """A gotcha's line in the tripwire table."""
    return f"- IF {node.trigger} → read [[{node.name}]]"


def _entries(graph: Graph, outlines: list[Outline]) -> Iterator[str]:
    """The index's line for each of these nodes."""
    file_linking = graph.by_path.group(FILE_LINKING)
    superseded = graph.successors
    for outline in outlines:
        path, targets = outline.path, outline.targets
        if "#" in targets or "^" in targets or path in file_linking:
            names = _linked_names(graph, graph.by_path[path])
            outline = outline._replace(targets="\n".join(names))
        entry = _entry(outline)
        if path in superseded:
            entry += superseded_mark(graph.superseded_by(path))
        yield entry


def _linked_names(graph: Graph, node: Node) -> list[str]:
    """What the node links to, as it spells them but with no heading, in order and each once."""
    names = [link if link in graph.names.paths else split_target(link)[0] for link in node.links]
    for path, _ in node.file_links:
        if linked := graph.links.linked_file(path, node):
            names.append(linked.name)
    return [name for name in dict.fromkeys(names) if name]


def _lobe_entry(graph: Graph, path: str) -> str:
    nodes = graph.lobe(path).by_path
    if CORE not in nodes:
        return printable(f"- **{path}** ({path}/)")
    return _entry(nodes.outline(CORE)._replace(path=f"{path}/{CORE}", targets=""))


def _entry(outline: Outline) -> str:
    """A node's line in the index: its name, path, size and description, and what it links to."""
    name, path, _, description, _, tokens, targets, _ = outline
    description = description or "(no description)"
    if not targets:
        return f"- **{name}** ({printable(path)}, ≈{tokens}tok) — {description}"
    links = targets.replace("\n", "]] [[")
    return f"- **{name}** ({printable(path)}, ≈{tokens}tok) — {description}  →  [[{links}]]"
