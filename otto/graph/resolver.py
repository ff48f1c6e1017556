"""Following links from node to node, within one graph."""

from __future__ import annotations

from functools import cached_property

from otto.catalog.node import Node
from otto.catalog.table import FILE_LINKING, NodeTable
from otto.graph.names import Names
from otto.text.dialects import split_vault
from otto.text.links import beside, split_target


class LinkResolver:
    def __init__(self, nodes: NodeTable, names: Names, is_foreign: bool) -> None:
        self._nodes = nodes
        self._names = names
        self._is_foreign = is_foreign

    def edges(self, node: Node) -> list[Node]:
        """The other nodes of this graph that `node` links to, in order, each once."""
        return [self._nodes[path] for path in self.linked_paths(node)]

    def linked_paths(self, node: Node) -> list[str]:
        """The paths of `edges(node)`. A node that is linked by its exact name is not built."""
        paths = []
        for link in node.links:
            if link in self._names.paths:
                paths.append(self._names.paths[link])
            elif found := self._names.find(link, node.path):
                paths.append(found[0].path)
        for link, _ in node.file_links:
            if linked := self.linked_file(link, node):
                paths.append(linked.path)
        return [path for path in dict.fromkeys(paths) if path != node.path]

    def backlinks(self, node: Node) -> list[Node]:
        """The other nodes of this graph that link to `node`."""
        return [
            source
            for source in self.possible_sources({node.name})
            if node.path in self.linked_paths(source)
        ]

    def possible_sources(self, names: set[str]) -> list[Node]:
        """The nodes that may link to one of these names: all but those that plainly do not."""
        paths = self._nodes.linking_beyond(self._names.paths.keys() - names)
        return self._nodes.nodes_at({*paths, *self._nodes.group(FILE_LINKING)})

    @cached_property
    def own_vaults(self) -> set[str]:
        """The vault names in Dendron's links that stand for this folder.

        A folder does not know its vault's name. It is taken to be any vault of which it holds at
        least half of the notes that are linked to.
        """
        is_found: dict[str, dict[str, bool]] = {}  # by vault and name
        for node in self._nodes.values():
            for link in node.links:
                vault, target = split_vault(link)
                if vault:
                    name, _ = split_target(target)
                    is_found.setdefault(vault, {})[name] = bool(self._names.sharing_key(name))
        return {vault for vault, found in is_found.items() if 2 * sum(found.values()) >= len(found)}

    def linked_file(self, path: str, source: Node) -> Node | None:
        """The node that a markdown link to `path`, in the node `source`, leads to."""
        relative = beside(source.path, path).lstrip("/")
        node = self._nodes.get(relative) or self._nodes.get(path)
        node = node or self._names.former_paths.get(relative)
        if node or not self._is_foreign:
            return node
        found = self._names.find(path, source.path, whole=True)  # as Obsidian does
        return found[0] if found else None
