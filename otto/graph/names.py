"""Finding the node that a link, or a user, means within one graph."""

import posixpath
from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from otto.graph.node import NodeInfo, stem_of
from otto.graph.table import FILE_LINKING, UNNAMED, NodeTable, NodeView, key_group
from otto.text.links import beside, split_target, split_vault
from otto.text.names import fold

# With more nodes of one key than this, a link is not ranked against each of them.
_MANY = 8
# The ways in which a name can fit a node, the best first.
_NAME, _ALIAS, _RELATIVE_PATH, _WHOLE_PATH, _END_OF_PATH, _FORMER_PATH = range(6)


class _Rank(NamedTuple):
    """How well a name fits a node. The lowest is the best."""

    is_folded: bool  # it fits only when case and the like are ignored
    way: int
    distance: int  # minus the number of folders that the node shares with the link's file


class Names:
    """The nodes of one graph, by everything that they may be called.

    `exact` has the nodes by the `name` in their frontmatter, and `paths` their paths by the same.
    """

    def __init__(self, nodes: NodeTable, attachments: list[str], foreign_root: str = "") -> None:
        """`foreign_root` is the path of another tool's folder. A link may start above it."""
        self._nodes = nodes
        self._attachments = attachments
        self._foreign_root = fold(foreign_root.replace("\\", "/"))
        self._endings: dict[str, dict[str, list[NodeInfo]]] = {}
        self.paths = _paths_by_name(nodes.names, nodes.group(UNNAMED))
        if foreign_root:  # the files of a Fractal node share its name, which leads to its index
            for path, name in sorted(nodes.names.items()):
                if path.startswith(f"{name}/index."):
                    self.paths[name] = path
        self.exact = NodeView(self.paths, lambda name: nodes[self.paths[name]])

    def find(self, target: str, source: str = "", whole: bool = False) -> list[NodeInfo]:
        """The best matches for a link in the file `source`. More than one is an ambiguity.

        The target is tried without any Dendron vault, as each side of a `|`, and then without its
        `#heading`. With `whole`, it is tried only as it is.
        """
        if target in self.paths:
            return [self._nodes[self.paths[target]]]
        if whole:
            return self._best_fits(target, source)
        vault, target = split_vault(target)
        if vault:
            return self.find(target, source)
        if "|" in target:
            first, _, second = target.partition("|")
            return self.find(first, source) or self.find(second, source)
        found = self._best_fits(target, source)
        name = split_target(target)[0]
        if not found and name and name != target:
            return self.find(name, source)
        return found

    @cached_property
    def aliased(self) -> list[NodeInfo]:
        return self._nodes.nodes_at(self._nodes.group(key_group("aliases")))

    def handle(self, node: NodeInfo) -> str:
        """The node's name if that leads back to this node, and otherwise its path."""
        return node.name if self.paths.get(node.name) == node.path else node.path

    def sharing_key(self, name: str) -> list[NodeInfo]:
        """The nodes whose name, file name or alias has the same `key_of` as this name."""
        return self._nodes.nodes_at(self._paths_by_key.get(key_of(name), ()))

    def fits(self, name: str, node: NodeInfo) -> bool:
        """Whether a link with this name could lead to the node."""
        return _rank(name, "", node) is not None

    @cached_property
    def former_paths(self) -> dict[str, NodeInfo]:
        """The nodes by their aliases, among which `mv` leaves the old path."""
        return {alias: node for node in self.aliased for alias in node.list_of("aliases")}

    @cached_property
    def keys(self) -> set[str]:
        """The keys of all nodes and files. A link with any other key cannot resolve here."""
        return {*self._paths_by_key, *self._attachments_by_key}

    def attachments_named(self, target: str) -> list[str]:
        """The files that are not nodes, such as a picture or a README, that go by this name."""
        name = fold(split_target(target.partition("|")[0])[0])
        candidates = self._attachments_by_key.get(key_of(name), ())
        return [path for path in candidates if self._ends_path(name, path)]

    def _ends_path(self, name: str, path: str) -> bool:
        """Whether `name` is the end of `path`, as `../img/a.png` is of `docs/img/a.png`."""
        parts = [part for part in _without_md(fold(name)).split("/") if part not in ("", ".", "..")]
        return f"{self._foreign_root}/{_without_md(fold(path))}".endswith("/" + "/".join(parts))

    def _best_fits(self, name: str, source: str) -> list[NodeInfo]:
        """The nodes that share the best rank for `name`, in a link from the file `source`."""
        paths = self._paths_by_key.get(key_of(name), ())
        candidates = self._likeliest(name, source) if len(paths) > _MANY else []
        candidates = candidates or self._nodes.nodes_at(paths)
        ranked = [(rank, node) for node in candidates if (rank := _rank(name, source, node))]
        if ranked:
            best = min(rank for rank, _ in ranked)
            return [node for rank, node in ranked if rank == best]
        if self._foreign_root and "/" in name:  # another tool's link may start above its folder
            return [node for node in candidates if self._ends_path(name, node.path)]
        return []

    def _likeliest(self, name: str, source: str) -> list[NodeInfo]:
        """Narrow many files of one name, such as `index.md`, to the few that may rank first."""
        by_ending = self._by_ending(key_of(name))
        ending = _ending(name)
        relative = _ending(beside(source, name))
        # A key with a leading slash has the nodes whose whole path, name or alias this is.
        found = [*by_ending.get(f"/{ending}", ()), *by_ending.get(f"/{relative}", ())]
        # In the order of paths, those that share the most folders with the source are next to it.
        fitting = by_ending.get(ending, [])
        index = bisect_left(fitting, source, key=attrgetter("path"))
        found += fitting[max(0, index - 2) : index + 2]
        return list({node.path: node for node in found}.values())

    def _by_ending(self, key: str) -> dict[str, list[NodeInfo]]:
        """The nodes with a key, by each ending of their paths, and by `/` and a whole name.

        `a/index.md` is under `index`, `a/index` and `/a/index`.
        """
        if key not in self._endings:
            table = self._endings[key] = {}
            for node in self._nodes.nodes_at(self._paths_by_key[key]):
                parts = _ending(node.path).split("/")
                endings = {"/".join(parts[depth:]) for depth in range(len(parts))}
                wholes = [node.path, *node.list_of("aliases")]
                if node.named:
                    wholes.append(node.name)
                for ending in endings | {f"/{_ending(whole)}" for whole in wholes}:
                    table.setdefault(ending, []).append(node)
        return self._endings[key]

    @cached_property
    def _paths_by_key(self) -> dict[str, list[str]]:
        """Each node's path under the keys of its name, its file's name and its aliases."""
        table: dict[str, list[str]] = {}
        for path, name in self._nodes.names.items():
            key = key_of(name)
            table.setdefault(key, []).append(path)
            stem = stem_of(path)
            if stem != name and (stem_key := key_of(stem)) != key:
                table.setdefault(stem_key, []).append(path)
        for node in self.aliased:
            own_keys = {key_of(node.name), key_of(stem_of(node.path))}
            for key in set(map(key_of, node.list_of("aliases"))) - own_keys:
                table.setdefault(key, []).append(node.path)
        return table

    @cached_property
    def _attachments_by_key(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for path in self._attachments:
            table.setdefault(key_of(path), []).append(path)
        return table


def key_of(name: str) -> str:
    """What all the spellings of a name or path share: `Notes/My_Plan.md` gives `my-plan`."""
    return fold(name).rpartition("/")[2].removesuffix(".md")


def _paths_by_name(names: dict[str, str], unnamed: Collection[str]) -> dict[str, str]:
    """Invert `names`, less the `unnamed` paths. If two paths have one name, the first wins."""
    if unnamed:
        names = {path: name for path, name in names.items() if path not in unnamed}
    paths = dict(zip(names.values(), names, strict=True))
    if len(paths) < len(names):  # a name repeats: assign the first path last, so that it wins
        paths = {names[path]: path for path in sorted(names, reverse=True)}
    return paths


def _ending(name: str) -> str:
    """A name or path as it is compared: `/Notes/Plan.md` gives `notes/plan`."""
    return _without_md(fold(name)).lstrip("/")


def _rank(name: str, source: str, node: NodeInfo) -> _Rank | None:
    """How well `name` fits the node, in a link from the file `source`. None if it does not."""
    for is_folded in (False, True):
        way = _way_of_fit(name, source, node, is_folded)
        if way == _END_OF_PATH:
            shared_folders = posixpath.commonprefix([source, node.path]).count("/")
            return _Rank(is_folded, way, -shared_folders)
        if way is not None:
            return _Rank(is_folded, way, 0)
    return None


def _way_of_fit(name: str, source: str, node: NodeInfo, is_folded: bool) -> int | None:
    """The best of the ways, from `_NAME` to `_FORMER_PATH`, in which `name` fits the node."""

    def spell(text: str) -> str:
        return _without_md(fold(text) if is_folded else text)

    wanted = spell(name)
    if node.named and wanted == spell(node.name):
        return _NAME
    aliases = [spell(alias) for alias in node.list_of("aliases")]
    if wanted in aliases:
        return _ALIAS
    path = spell(node.path)
    relative = spell(beside(source, name).lstrip("/"))
    if relative == path:
        return _RELATIVE_PATH
    if wanted.lstrip("/") == path:
        return _WHOLE_PATH
    if path.endswith("/" + wanted):
        return _END_OF_PATH
    if any(alias == relative or alias.endswith("/" + wanted) for alias in aliases):
        return _FORMER_PATH
    return None


def _without_md(path: str) -> str:
    return path[:-3] if path[-3:].lower() == ".md" else path


class LinkResolver:
    """Follows links from node to node, within one graph."""

    def __init__(self, nodes: NodeTable, names: Names, is_foreign: bool) -> None:
        self._nodes = nodes
        self._names = names
        self._is_foreign = is_foreign

    def edges(self, node: NodeInfo) -> list[NodeInfo]:
        """The other nodes of this graph that `node` links to, in order, each once."""
        return [self._nodes[path] for path in self.linked_paths(node)]

    def linked_paths(self, node: NodeInfo) -> list[str]:
        """The paths of `edges(node)`. A node that is linked by its exact name is not built."""
        paths = []
        for link in node.links:
            if link in self._names.paths:
                paths.append(self._names.paths[link])
            elif found := self._names.find(link, node.path):
                paths.append(found[0].path)
        paths += [linked.path for linked in self.linked_files(node)]
        return [path for path in dict.fromkeys(paths) if path != node.path]

    def linked_names(self, node: NodeInfo) -> list[str]:
        """What a node links to, as it spells them but with no heading, in order and each once."""
        exact = self._names.paths
        names = [link if link in exact else split_target(link)[0] for link in node.links]
        names += [linked.name for linked in self.linked_files(node)]
        return [name for name in dict.fromkeys(names) if name]

    def backlinks(self, node: NodeInfo) -> list[NodeInfo]:
        """The other nodes of this graph that link to `node`."""
        return [
            source
            for source in self.possible_sources({node.name})
            if node.path in self.linked_paths(source)
        ]

    def possible_sources(self, names: set[str]) -> list[NodeInfo]:
        """The nodes that may link to one of these names.

        A node is ruled out only if each of its links is a wikilink to another node's exact name.
        """
        return self._nodes.nodes_at(self.possible_source_paths(names))

    def possible_source_paths(self, names: set[str]) -> set[str]:
        """The paths of `possible_sources(names)`, with no node built."""
        paths = self._nodes.linking_beyond(self._names.paths.keys() - names)
        return {*paths, *self._nodes.group(FILE_LINKING)}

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

    def linked_files(self, node: NodeInfo) -> list[NodeInfo]:
        """The nodes that a node's markdown links, such as `[text](path.md)`, lead to, in order."""
        return [linked for path, _ in node.file_links if (linked := self.linked_file(path, node))]

    def linked_file(self, path: str, source: NodeInfo) -> NodeInfo | None:
        """The node that a markdown link to `path`, in the node `source`, leads to. Else None."""
        relative = beside(source.path, path).lstrip("/")
        node = self._nodes.get(relative) or self._nodes.get(path)
        node = node or self._names.former_paths.get(relative)
        if node or not self._is_foreign:
            return node
        found = self._names.find(path, source.path, whole=True)  # as Obsidian does
        return found[0] if found else None
