"""The graph: the nodes of one folder, its settings, and the graphs that its links may reach."""

from __future__ import annotations

import os
from bisect import insort
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from operator import attrgetter

from otto import files
from otto.catalog.listing import Listing, has_core
from otto.catalog.load import is_paperwork, load_nodes, planned_node
from otto.catalog.node import Node
from otto.errors import OttoError
from otto.graph.config import load_config
from otto.graph.names import Names
from otto.graph.resolver import LinkResolver
from otto.graph.supersession import SUPERSEDES, find_successors
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.layouts.paths import CONFIG, CORE, GENERATED, SHELF
from otto.text.dates import DAY
from otto.text.decoding import NotText, decode
from otto.text.display import listed, quoted
from otto.text.faults import Fault
from otto.text.frontmatter import line_of_key
from otto.text.nearest import did_you_mean
from otto.text.secrets import mask


class Graph:
    """A folder of memory as it was at `now`. `root` is its real path."""

    def __init__(
        self, root: str, now: datetime, layout: Layout = OTTO, cached: bool = True
    ) -> None:
        self.root, self.now, self.layout, self._cached = root, now, layout, cached
        self.config, config_faults = load_config(root)
        listing = Listing(root, self.config.exclude_dirs, layout)
        read, self.times = load_nodes(root, layout, listing.markdown, cached)
        paperwork = (
            {node.path for node in read if not node.named and is_paperwork(node)}
            if layout.is_ours
            else set()
        )
        self.nodes = [node for node in read if node.path not in paperwork] if paperwork else read
        self.attachments = [
            *listing.attachments,
            *paperwork,
            *(GENERATED if layout.is_ours else ()),
        ]
        self.lobe_paths, self.skipped_folders = listing.lobes, listing.skipped_folders
        self.faults: list[tuple[str, Fault]] = [(CONFIG, fault) for fault in config_faults]
        self.faults += listing.faults
        self._lobes: dict[str, Graph] = {}
        self._parent: Graph | None = None
        self._planned: dict[str, bytes | None] = {}

    def with_files(self, planned: dict[str, bytes | None]) -> Graph:
        """This graph as it will be when these files have these bytes. None deletes."""
        after = object.__new__(Graph)
        # What was worked out from the nodes is left behind.
        vars(after).update(
            {key: value for key, value in vars(self).items() if not hasattr(Graph, key)}
        )
        after._planned = self._planned | planned
        after.nodes = [node for node in self.nodes if node.path not in planned]
        after.attachments = [path for path in self.attachments if path not in planned]
        for path, data in planned.items():
            node = None if data is None else planned_node(path, self.layout, data)
            if node:
                insort(after.nodes, node, key=attrgetter("path"))
            elif data is not None:
                after.attachments.append(path)
        return after

    def node(self, name: str) -> Node:
        """The node that a user means, by any name or path that would do in a link."""
        name = name.strip().removeprefix("[[").removesuffix("]]")
        if name not in self.names.exact and name in self.by_path:
            return self.by_path[name]
        path = files.relative(os.path.realpath(name), self.root) if _is_file(name) else ""
        found = self.names.find(name, whole=True) or self.names.find(path)
        if name in self.names.exact:
            found = [node for node in self.nodes if node.named and node.name == name]
        if len(found) > 1:
            paths = listed([node.path for node in found], 3)
            raise OttoError(f"{quoted(name)} fits more than one node: {paths}", "give its path")
        if not found:
            names = (node.name for node in self.nodes)
            cure = did_you_mean(name, names, "look for it with `otto search`")
            raise OttoError(f"no node is named {quoted(name)}", cure)
        return found[0]

    @cached_property
    def names(self) -> Names:
        return Names(self.nodes, self.attachments, "" if self.layout.is_ours else self.root)

    @cached_property
    def links(self) -> LinkResolver:
        return LinkResolver(self)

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
    def successors(self) -> dict[str, list[Node]]:
        """By the path of each superseded node, those that replaced it, the latest last."""
        newer = [node for node in self.nodes if SUPERSEDES in node.fields]
        return find_successors(newer, self.names) if newer else {}  # `names` is costly to build

    def superseded_by(self, path: str) -> str | None:
        """The name of the node that now stands in place of the one at `path`."""
        prefix, home = self.home_of(path)
        chain = home.successors.get(path.removeprefix(prefix))
        return chain[-1].name if chain else None

    @cached_property
    def active_gotchas(self) -> list[Node]:
        """The gotchas that can fire: all that nothing supersedes."""
        return [node for node in self.tier("gotcha") if node.path not in self.successors]

    @cached_property
    def armed(self) -> list[Node]:
        """The gotchas that have a line in the tripwire table."""
        return [node for node in self.active_gotchas if node.trigger]

    def is_guard(self, node: Node) -> bool:
        """Whether it is a gotcha whose `match` can fire. One that is obeyed is never read."""
        is_active = node.tier == "gotcha" and node.path not in self.successors
        return is_active and bool(node.list_of("match"))

    @property
    def always_loaded(self) -> list[Node]:
        """The core, then state by path."""
        # Without `.md`, `rules` comes before `rules-part-2`.
        cores = sorted(self.tier("core"), key=lambda node: (node.path != CORE, node.path[:-3]))
        return cores + self.tier("state")

    @property
    def lacks_core(self) -> bool:
        return self.layout.is_ours and not self.tier("core")

    def missing_core(self) -> tuple[str, str]:
        """The message and the cure for a graph that has no core."""
        if CORE in self.by_path:
            return f"{CORE} gives itself another tier, so there is no core", "remove its `tier:`"
        cure = (
            "check the path, restore the file or run `otto init`; plain notes need --layout notes"
        )
        return f"there is no {CORE}", cure

    def unmasked_text(self, node: Node) -> str:
        """The node's text, read again; empty if it cannot be. Secrets are not masked."""
        if self.layout.is_ours:
            return self.raw_text(node)
        from otto.catalog.foreign import as_text

        return as_text(self.layout, node.path, self.raw_text(node))

    def raw_text(self, node: Node) -> str:
        read = files.read_unnoticed if node.tier in SHELF else files.read_bytes
        try:
            data = self._planned.get(node.path)
            return decode(read(files.locate(self.root, node.path)) if data is None else data)[0]
        except (OSError, NotText):
            return ""

    @cached_property
    def nodes_with_lobes(self) -> dict[str, Node]:
        """The nodes of this graph and of its lobes, by their paths from here."""
        if not self.lobe_paths:
            return self.by_path
        return {
            prefix + node.path: node for prefix, home in self.with_lobes() for node in home.nodes
        }

    def home_of(self, path: str) -> tuple[str, Graph]:
        """The prefix of the graph or lobe that holds `path`, and that graph or lobe."""
        for lobe in self.lobe_paths:
            if path.startswith(lobe + "/"):
                prefix, home = self.lobe(lobe).home_of(path[len(lobe) + 1 :])
                return f"{lobe}/{prefix}", home
        return "", self

    def text(self, path: str) -> str:
        """The text at a path of `nodes_with_lobes`, with secrets masked."""
        return mask(self.home_of(path)[1].unmasked_text(self.nodes_with_lobes[path]))

    def day_of(self, path: str) -> date:
        """The date that the node gives itself, or else the day that its file last changed."""
        node = self.nodes_with_lobes[path]
        _, modified = self.home_of(path)[1].times.get(node.path, (0, 0))
        return node.day or date.fromtimestamp(min(max(modified, DAY), self.now.timestamp() + 1e9))

    def mark_read(self, node: Node) -> None:
        """Read the file as any program would, so that its access time shows it."""
        with suppress(OSError), open(files.locate(self.root, node.path), "rb") as file:
            file.read(1)

    def file_text(self, path: str) -> str | None:
        """The text of a file that is not a node, or None if it is not there."""
        if path not in self._planned:
            return files.read_generated(self.root, path)
        data = self._planned[path]
        return None if data is None else decode(data)[0]

    def line_of(self, node: Node, key: str) -> int:
        return line_of_key(self.unmasked_text(node), key)

    def open(self, root: str) -> Graph:
        """Another graph, at the same moment."""
        return Graph(root, self.now, cached=self._cached)

    def lobe(self, path: str) -> Graph:
        if path not in self._lobes:
            self._lobes[path] = self.open(os.path.realpath(files.locate(self.root, path)))
            self._lobes[path]._parent = self
        return self._lobes[path]

    def with_lobes(self, prefix: str = "") -> Iterator[tuple[str, Graph]]:
        """This graph and every lobe below it, each with the prefix of its paths."""
        yield prefix, self
        for path in self.lobe_paths:
            yield from self.lobe(path).with_lobes(f"{prefix}{path}/")

    @cached_property
    def family(self) -> list[Graph]:
        """The outermost graph that holds this one, and then all its lobes."""
        parent = self._parent or (self._find_parent() if self.layout.is_ours else None)
        return parent.family if parent else [graph for _, graph in self.with_lobes()]

    def _find_parent(self) -> Graph | None:
        folder = next(filter(has_core, files.upward(self.root)[1:]), None)
        if not folder:
            return None
        parent, path = self.open(folder), files.relative(self.root, folder)
        if path not in parent.lobe_paths:
            return None
        parent._lobes[path] = self
        return parent


def _is_file(name: str) -> bool:
    return name.lower().endswith(".md") and os.path.isfile(name)
