"""Following links: within a graph, and into the graphs around it."""

from __future__ import annotations

import os
import posixpath
from functools import cached_property
from typing import TYPE_CHECKING

from otto.catalog.node import Node, stem_of
from otto.files import locate, relative
from otto.graph.names import key_of
from otto.text.links import beside, split_target

if TYPE_CHECKING:
    from otto.graph.graph import Graph


class LinkResolver:
    """The links of one graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._names = graph, graph.names
        self._is_foreign = not graph.layout.is_ours

    def edges(self, node: Node) -> list[Node]:
        """The other nodes of this graph that `node` links to, in order, each once."""
        exact = self._names.exact
        if not node.file_links and node.name not in node.links:
            by_name = [exact[link] for link in dict.fromkeys(node.links) if link in exact]
            if len(by_name) == len(node.links):
                return by_name
        found = [near for link in node.links for near in self._names.find(link, node.path)[:1]]
        found += filter(None, (self.linked_file(path, node) for path, _ in node.file_links))
        return list({near.path: near for near in found if near.path != node.path}.values())

    def near_boot(self) -> set[str]:
        """The paths that boot loads or links to, and those that a list so linked leads to."""
        paths = {node.path for node in self._graph.always_loaded}
        for _ in range(2):
            paths |= {near.path for path in paths for near in self.edges(self._graph.by_path[path])}
        return paths

    def backlinks(self, node: Node) -> list[Node]:
        """The other nodes of this graph that link to `node`."""
        others = self._names.exact.keys() - {node.name}
        suspects = (n for n in self._graph.nodes if n.file_links or not others.issuperset(n.links))
        return [one for one in suspects if any(near.path == node.path for near in self.edges(one))]

    def linked_file(self, path: str, source: Node) -> Node | None:
        """The node that a markdown link leads to."""
        near, by_path = beside(source.path, path).lstrip("/"), self._graph.by_path
        node = by_path.get(near) or by_path.get(path) or self._names.former_paths.get(near)
        if not node and self._is_foreign:  # Obsidian follows these as it does wikilinks
            return next(iter(self._names.find(path, source.path, whole=True)), None)
        return node

    def is_missing_file(self, path: str, source: Node) -> bool:
        """Whether a markdown link is surely meant for a note here, and there is none.

        A link into a folder that is not here, or to a README, is about some project.
        """
        folder = posixpath.join(posixpath.dirname(source.path), posixpath.dirname(path))
        is_local = os.path.isdir(locate(self._graph.root, folder)) and not stem_of(path).isupper()
        return is_local and not self._is_elsewhere(path, source)

    def _is_elsewhere(self, path: str, source: Node) -> bool:
        """Whether a path leads to some file, or out of the folder, where Otto does not look."""
        near = beside(source.path, path)
        leads_out = near.startswith(("../", "/")) or path.startswith("~")
        files = (locate(self._graph.root, start) for start in (near, path))
        return leads_out or any(map(os.path.lexists, files))

    def is_unknown(self, target: str) -> bool:
        """A quick proof that a link resolves nowhere. False proves nothing."""
        key = key_of(target)
        if "#" in target or "^" in target or key in self._names.keys or self._is_foreign:
            return False
        return not self._knowing(key)

    def resolves(self, target: str, source: Node) -> bool:
        """Whether a link leads to a node or a file, here or in a neighbouring graph."""
        name = split_target(target)[0]
        if (
            not name
            or self._names.find(target, source.path)
            or self._names.attachments_named(target)
        ):
            return True
        if self._is_foreign:  # its host may reach files that are no part of the memory
            path = split_target(target.partition("|")[0])[0]
            return self._is_elsewhere(path, source) or self._is_elsewhere(f"{path}.md", source)
        return any(
            graph.names.find(spelling) or graph.names.attachments_named(spelling)
            for graph in (*self._knowing(key_of(name)), *self._knowing(key_of(target)))
            for spelling in _spellings(target, source, self._graph, graph)
        )

    def links_from_outside(self, node: Node) -> list[tuple[str, str]]:
        """The path and tier of each node of a neighbouring graph that links to `node`."""
        return [
            (f"{relative(graph.root, self._graph.root)}/{one.path}", one.tier)
            for graph in (*self._graph.family, *self._externals)
            if graph.root != self._graph.root
            for one in graph.nodes
            if any(
                node in self._names.find(spelling)
                for link in one.links
                if not graph.names.find(link, one.path)
                for spelling in _spellings(link, one, graph, self._graph)
            )
        ]

    def external_folder(self, setting: str) -> str | None:
        """The real path of an entry of externalLinkDirs, if that folder is there."""
        folder = setting.replace("\\", "/")
        folder = folder if os.path.isabs(folder) else locate(self._graph.root, folder)
        return os.path.realpath(folder) if os.path.isdir(folder) else None

    def _knowing(self, key: str) -> list[Graph]:
        """The graphs, of the family and in externalLinkDirs, that have something with this key."""
        family = self._graph.family
        kin = family[0].links.family_by_key.get(key, []) if len(family) > 1 else []
        return kin + [graph for graph in self._externals if key in graph.names.keys]

    @cached_property
    def family_by_key(self) -> dict[str, list[Graph]]:
        """Only the outermost graph is asked, so that a family builds this once."""
        table: dict[str, list[Graph]] = {}
        for graph in self._graph.family:
            for key in graph.names.keys:
                table.setdefault(key, []).append(graph)
        return table

    @cached_property
    def _externals(self) -> list[Graph]:
        roots = filter(None, map(self.external_folder, self._graph.config.external_link_dirs))
        return [graph for root in roots for _, graph in self._graph.open(root).with_lobes()]


def _spellings(target: str, source: Node, home: Graph, other: Graph) -> list[str]:
    """A target in `home` as `other` would have it: as it is, or as a path that leads into it."""
    starts = (posixpath.dirname(source.path), "") if "/" in target else ()
    files = (locate(home.root, posixpath.join(start, target)) for start in starts)
    return [target, *(relative(file, other.root) for file in files)]
