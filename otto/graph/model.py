"""The graph: the nodes of one folder, its settings, and the graphs that its links may reach."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from otto.graph import files
from otto.graph.config import CONFIG, load_config
from otto.graph.findings import Fault
from otto.graph.frontmatter import line_of_key
from otto.graph.layouts import CORE, GENERATED, OTTO, SHELF, Layout, upward
from otto.graph.links import split_target
from otto.graph.load import is_paperwork, load_nodes
from otto.graph.names import Names, key_of
from otto.graph.node import Node
from otto.graph.text import NotText, decode
from otto.graph.walk import Listing, has_core


class Graph:
    """A folder of memory as it was at `now`. `root` is its real path."""

    def __init__(self, root: str, now: datetime, layout: Layout = OTTO) -> None:
        self.root, self.now, self.layout = root, now, layout
        self.config, config_faults = load_config(root)
        listing = Listing(root, self.config.exclude_dirs)
        read, self.times = load_nodes(root, layout, listing.markdown)
        paperwork = {node.path for node in read if not node.named and is_paperwork(node)}
        self.nodes = [node for node in read if node.path not in paperwork] if paperwork else read
        self.attachments = [*listing.attachments, *paperwork, *GENERATED]
        self.lobe_paths = listing.lobes
        self.faults: list[tuple[str, Fault]] = [(CONFIG, fault) for fault in config_faults]
        self.faults += listing.faults
        self._lobes: dict[str, Graph] = {}
        self._parent: Graph | None = None

    @cached_property
    def names(self) -> Names:
        return Names(self.nodes, self.attachments)

    @cached_property
    def by_path(self) -> dict[str, Node]:
        return {node.path: node for node in self.nodes}

    @cached_property
    def _tiers(self) -> dict[str, list[Node]]:
        tiers: dict[str, list[Node]] = {}
        for node in self.nodes:
            tiers.setdefault(node.tier, []).append(node)
        return tiers

    def tier(self, tier: str) -> list[Node]:
        """The nodes of a tier, by path."""
        return self._tiers.get(tier, [])

    @property
    def shelf(self) -> list[Node]:
        return [node for tier in SHELF for node in self.tier(tier)]

    @cached_property
    def armed(self) -> list[Node]:
        """The gotchas that have a tripwire."""
        return [node for node in self.tier("gotcha") if node.trigger]

    @property
    def always_loaded(self) -> list[Node]:
        """The core, then state by path."""
        return sorted(self.tier("core"), key=lambda node: node.path != CORE) + self.tier("state")

    def missing_core(self) -> tuple[str, str]:
        """The message and the cure for a graph that has no core."""
        if CORE in self.by_path:
            return f"{CORE} gives itself another tier, so there is no core", "remove its `tier:`"
        return f"there is no {CORE}", "check the path, restore the file, or run `otto init` there"

    def text(self, node: Node) -> str:
        """The node's text, read again; empty if it cannot be. Secrets are not masked."""
        read = files.read_unnoticed if node.tier in SHELF else files.read_bytes
        try:
            return decode(read(files.locate(self.root, node.path)))[0]
        except (OSError, NotText):
            return ""

    def line_of(self, node: Node, key: str) -> int:
        return line_of_key(self.text(node), key)

    def lobe(self, path: str) -> Graph:
        if path not in self._lobes:
            self._lobes[path] = Graph(os.path.realpath(files.locate(self.root, path)), self.now)
            self._lobes[path]._parent = self
        return self._lobes[path]

    def with_lobes(self, prefix: str = "") -> Iterator[tuple[str, Graph]]:
        """This graph and every lobe below it, each with the prefix of its paths."""
        yield prefix, self
        for path in self.lobe_paths:
            yield from self.lobe(path).with_lobes(f"{prefix}{path}/")

    @cached_property
    def neighbours(self) -> list[Graph]:
        """The other graphs in which links resolve: below, around, and externalLinkDirs."""
        outermost = self._outermost()
        around = [graph for _, graph in outermost.with_lobes() if graph.root != self.root]
        around.sort(key=lambda graph: not files.is_inside(self.root, graph.root))
        return around + [Graph(root, self.now) for root in self._external_roots()]

    def _outermost(self) -> Graph:
        if self._parent:
            return self._parent._outermost()
        for folder in upward(self.root)[1:]:
            if has_core(folder):
                parent = Graph(folder, self.now)
                path = files.portable(os.path.relpath(self.root, folder)).replace(os.sep, "/")
                if path in parent.lobe_paths:
                    parent._lobes[path], self._parent = self, parent
                    return parent._outermost()
                break
        return self

    def external_folder(self, setting: str) -> str | None:
        """The real path of an entry of externalLinkDirs, if that folder is there."""
        folder = setting.replace("\\", "/")
        folder = folder if os.path.isabs(folder) else files.locate(self.root, folder)
        return os.path.realpath(folder) if os.path.isdir(folder) else None

    def _external_roots(self) -> list[str]:
        return list(filter(None, map(self.external_folder, self.config.external_link_dirs)))

    def is_unknown(self, target: str) -> bool:
        """A quick proof that a link resolves nowhere. False proves nothing."""
        key = key_of(target)
        if "#" in target or "^" in target or self.names.may_know(key):
            return False
        return not (self.neighbours and any(near.names.may_know(key) for near in self.neighbours))

    def resolves(self, target: str, source: Node) -> bool:
        """Whether a link leads to a node or a file, here or in a neighbouring graph."""
        if self._answers_to(target, source, self) or not split_target(target)[0]:
            return True
        return any(graph._answers_to(target, source, self) for graph in self.neighbours)

    def _answers_to(self, target: str, source: Node, home: Graph) -> bool:
        if self.names.find(target, source.path) or self.names.has_attachment(target):
            return True
        if self is home or "/" not in target:
            return False
        # A path from the linking file, or from its graph, that leads into this one.
        starts = (posixpath.dirname(source.path), "")
        paths = (
            os.path.relpath(os.path.join(home.root, start, target), self.root) for start in starts
        )
        return any(self.names.find(path.replace(os.sep, "/")) for path in paths)

    def linked_file(self, path: str, source: Node) -> Node | None:
        """The node that a markdown link leads to."""
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), path))
        return self.by_path.get(beside.lstrip("/")) or self.by_path.get(path)

    def edges(self, node: Node) -> list[Node]:
        """The other nodes of this graph that `node` links to, in order, each once."""
        exact = self.names.exact
        if not node.file_links and node.name not in node.links:
            with_names = [exact[link] for link in dict.fromkeys(node.links) if link in exact]
            if len(with_names) == len(node.links):
                return with_names
        found = [near for link in node.links for near in self.names.find(link, node.path)[:1]]
        found += filter(None, (self.linked_file(path, node) for path, _ in node.file_links))
        return list({near.path: near for near in found if near.path != node.path}.values())
