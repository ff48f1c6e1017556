"""The nodes of one folder, by path. A node from the cache is built only when it is asked for."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Set
from functools import partial
from itertools import filterfalse
from operator import itemgetter
from typing import NamedTuple

from otto.catalog.node import Node
from otto.text.faults import Fault

# The groups in which nodes can be looked up, besides those of `tier_group` and `key_group`.
FAULTY = "faulty"
UNNAMED = "unnamed"  # it goes by its file's name
FILE_LINKING = "file linking"  # it has a markdown link to a file
TRIGGERED = "triggered"  # a gotcha with a trigger


def tier_group(tier: str) -> str:
    return f"tier {tier}"


def key_group(key: str) -> str:
    """The group of the nodes whose frontmatter gives this key a value."""
    return f"key {key}"


class Outline(NamedTuple):
    """What is known of a node without building it: enough for the index and for the caps."""

    path: str
    name: str
    description: str
    size: int
    tokens: int
    targets: str  # of its wikilinks, each once, and each on a line of its own
    details: bytes  # the rest of the node, which only `_build` reads


# An `Outline` as a plain tuple, since `marshal` takes no other kind.
_Row = tuple[str, str, str, int, int, str, bytes]
_as_outline: Callable[[_Row], Outline] = partial(tuple.__new__, Outline)


class NodeTable(Mapping[str, Node]):
    """Iteration is in the order of the paths. `stamps` has the stamp of each node's file."""

    def __init__(self) -> None:
        self.stamps: dict[str, int] = {}
        self._rows: dict[str, _Row] = {}
        self._groups: dict[str, dict[str, None]] = {}  # dictionaries load faster than sets
        self._built: dict[_Row, Node] = {}  # copies share it, and so give the very same nodes

    def __getitem__(self, path: str) -> Node:
        row = self._rows[path]
        node = self._built.get(row)
        if node is None:
            node = self._built[row] = _build(row)
        return node

    def __contains__(self, path: object) -> bool:
        return path in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._rows))

    def __len__(self) -> int:
        return len(self._rows)

    def group(self, group: str) -> KeysView[str]:
        """The paths of the nodes in a group, in no particular order."""
        return self._groups.get(group, {}).keys()

    def nodes_at(self, paths: Iterable[str]) -> list[Node]:
        """The nodes at these paths, in the order of the paths."""
        return list(map(self.__getitem__, sorted(paths)))

    def outlines(self, paths: Iterable[str] | None = None) -> Iterator[Outline]:
        """The outlines at these paths, or else all of them in no particular order."""
        rows = self._rows.values() if paths is None else map(self._rows.__getitem__, paths)
        return map(_as_outline, rows)

    def names(self) -> dict[str, str]:
        """The name of each node, by its path."""
        return dict(map(itemgetter(0, 1), self._rows.values()))

    def linking_beyond(self, names: Set[str]) -> list[str]:
        """The paths of the nodes that have a wikilink whose target is not one of these names."""
        all_targets = "\n".join([outline.targets for outline in self.outlines()]).split("\n")
        beyond = set(filterfalse(names.__contains__, all_targets)) - {""}
        if not beyond:
            return []
        return [
            outline.path
            for outline in self.outlines()
            if not beyond.isdisjoint(outline.targets.split("\n"))
        ]

    def add(self, node: Node, stamp: int) -> None:
        """Add a node, or replace the one at its path. A stamp of 0 fits no file."""
        path = node.path
        if path in self._rows:
            self.remove(path)
        self._rows[path] = _row_of(node)
        self.stamps[path] = stamp
        for group in _groups_of(node):
            self._groups.setdefault(group, {})[path] = None

    def remove(self, path: str) -> None:
        for group in _groups_of(self[path]):
            del self._groups[group][path]
        del self._rows[path], self.stamps[path]

    def copy(self) -> NodeTable:
        table = NodeTable()
        table.stamps = self.stamps.copy()
        table._rows = self._rows.copy()
        table._groups = {group: paths.copy() for group, paths in self._groups.items()}
        table._built = self._built
        return table

    def to_bytes(self) -> bytes:
        return marshal.dumps((self.stamps, self._rows, self._groups))

    @classmethod
    def from_bytes(cls, data: bytes) -> NodeTable:
        table = cls()
        table.stamps, table._rows, table._groups = marshal.loads(data)
        return table


class NodeView(Mapping[str, Node]):
    """Nodes under other keys than their paths. `build` is called only for those asked for."""

    def __init__(self, keys: Collection[str], build: Callable[[str], Node]) -> None:
        self._keys = keys
        self._build = build

    def __getitem__(self, key: str) -> Node:
        return self._build(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _groups_of(node: Node) -> list[str]:
    groups = [tier_group(node.tier)]
    if node.fields:
        groups += [key_group(key) for key, value in node.fields.items() if value]
        if node.trigger:
            groups.append(TRIGGERED)
    if node.file_links:
        groups.append(FILE_LINKING)
    if node.faults:
        groups.append(FAULTY)
    if not node.named:
        groups.append(UNNAMED)
    return groups


def _row_of(node: Node) -> _Row:
    path, name, description, tier, size, tokens, fields, links, lines, files, named, faults = node
    details = marshal.dumps((tier, fields, links, lines, files, named, [*map(tuple, faults)]))
    return path, name, description, size, tokens, "\n".join(dict.fromkeys(links)), details


def _build(row: _Row) -> Node:
    path, name, description, size, tokens, _, details = row
    tier, fields, links, lines, files, named, faults = marshal.loads(details)
    faults = tuple(map(Fault._make, faults)) if faults else ()
    return Node(
        path, name, description, tier, size, tokens, fields, links, lines, files, named, faults
    )
