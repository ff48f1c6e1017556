"""Links that leave a graph's nodes: to plain files, to its lobes, and to `externalLinkDirs`."""

from __future__ import annotations

import os
import posixpath

from otto.graph.files import locate, relative
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.graph.node import NodeInfo, stem_of
from otto.text.links import beside, split_target, split_vault


def resolves(graph: Graph, target: str, source: NodeInfo) -> bool:
    """Whether a wikilink in `source` leads to a node or a file, here or in a neighbouring graph."""
    name, _ = split_target(target)  # empty for `[[#heading]]`, a link within the same node
    if not name or graph.names.find(target, source.path) or graph.names.attachments_named(target):
        return True
    if not graph.layout.is_strict:
        return _may_resolve_in_host(graph, target, source)
    neighbours = _neighbours_with(graph, key_of(name)) + _neighbours_with(graph, key_of(target))
    return any(
        neighbour.names.find(spelling) or neighbour.names.attachments_named(spelling)
        for neighbour in neighbours
        for spelling in _targets_in(target, source, graph, neighbour)
    )


def linked_name(target: str) -> str:
    """A wikilink's target without its vault, heading or label."""
    return split_target(split_vault(target)[1].partition("|")[0])[0]


def is_surely_dead(graph: Graph, target: str) -> bool:
    """A quick check: True if no file could resolve this wikilink. False means "perhaps not"."""
    if "#" in target or "^" in target or not graph.layout.is_strict:
        return False
    key = key_of(target)
    return key not in graph.names.keys and not _neighbours_with(graph, key)


def is_missing_note(graph: Graph, path: str, source: NodeInfo) -> bool:
    """Whether a markdown link in `source` points at a note of this graph that does not exist.

    A link into a missing folder, or to a name in capitals such as README.md, is taken to mean a
    file of some project, and gives False.
    """
    folder = posixpath.join(posixpath.dirname(source.path), posixpath.dirname(path))
    is_local = os.path.isdir(locate(graph.root, folder)) and not stem_of(path).isupper()
    return is_local and not _is_file_or_outside(graph, path, source)


def links_from_outside(graph: Graph, node: NodeInfo) -> list[tuple[str, str]]:
    """The path and tier of each node of a neighbouring graph that links to `node`."""
    linkers = []
    for neighbour in (*graph.nested_graphs, *graph.external_graphs):
        if neighbour.root == graph.root:
            continue
        for source in neighbour.nodes:
            if any(_links_across(link, source, neighbour, graph, node) for link in source.links):
                path = f"{relative(neighbour.root, graph.root)}/{source.path}"
                linkers.append((path, source.tier))
    return linkers


def _may_resolve_in_host(graph: Graph, target: str, source: NodeInfo) -> bool:
    """Whether a link that matches no node may still work in the user's editor, such as Obsidian."""
    if target.partition("|")[2].startswith("#"):  # Dendron's `[[label|#heading]]`
        return True
    vault, _ = split_vault(target)
    if vault and vault not in graph.links.own_vaults:  # a link into another Dendron vault
        return True
    path = linked_name(target)
    return any(_is_file_or_outside(graph, file, source) for file in (path, f"{path}.md"))


def _links_across(link: str, source: NodeInfo, owner: Graph, graph: Graph, node: NodeInfo) -> bool:
    """Whether a link in `source` leads nowhere in its `owner` graph, but to `node` in `graph`."""
    if owner.names.find(link, source.path):
        return False
    spellings = _targets_in(link, source, owner, graph)
    return any(node in graph.names.find(spelling) for spelling in spellings)


def _is_file_or_outside(graph: Graph, path: str, source: NodeInfo) -> bool:
    """Whether a path leads to some file, or out of the folder, where Otto does not look."""
    from_source = beside(source.path, path)
    if from_source.startswith(("../", "/")) or path.startswith("~"):
        return True
    return any(os.path.lexists(locate(graph.root, file)) for file in (from_source, path))


def _neighbours_with(graph: Graph, key: str) -> list[Graph]:
    """The nested and external graphs that have a node or a file with this lookup key."""
    externals = [external for external in graph.external_graphs if key in external.names.keys]
    if len(graph.nested_graphs) == 1:  # it has no lobes, and is not one
        return externals
    outermost = graph.nested_graphs[0]
    return outermost.nested_graphs_by_key.get(key, []) + externals


def _targets_in(target: str, source: NodeInfo, owner: Graph, neighbour: Graph) -> list[str]:
    """The targets to look up in `neighbour` for a link in `source`, a node of the graph `owner`.

    `api/notes/a` gives itself and, if the neighbour is the lobe `api`, `notes/a`.
    """
    spellings = [target]
    if "/" in target:
        for start in (posixpath.dirname(source.path), ""):
            file = locate(owner.root, posixpath.join(start, target))
            spellings.append(relative(file, neighbour.root))
    return spellings
