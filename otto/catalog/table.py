"""The nodes of one folder, by path. A node from the cache is built only when it is asked for."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping

from otto.catalog.node import Node
from otto.text.faults import Fault

# The groups in which nodes can be looked up, besides those of `tier_group` and `key_group`.
FAULTY = "faulty"
UNNAMED = "unnamed"  # it goes by its file's name
TRIGGERED = "triggered"  # a gotcha with a trigger


def tier_group(tier: str) -> str:
    return f"tier {tier}"


def key_group(key: str) -> str:
    """The group of the nodes whose frontmatter has this key."""
    return f"key {key}"


class NodeTable(Mapping[str, Node]):
    """Iteration is in the order of the paths.

    `names` and `stamps` give each path's node name and file stamp without building its node.
    """

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.stamps: dict[str, int] = {}
        self._groups: dict[str, dict[str, None]] = {}  # dictionaries load faster than sets
        self._nodes: dict[str, Node | bytes] = {}  # bytes until the node is first asked for

    def __getitem__(self, path: str) -> Node:
        node = self._nodes[path]
        if isinstance(node, bytes):
            node = self._nodes[path] = _unpack(node)
        return node

    def __contains__(self, path: object) -> bool:
        return path in self._nodes

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._nodes))

    def __len__(self) -> int:
        return len(self._nodes)

    def group(self, group: str) -> KeysView[str]:
        """The paths of the nodes in a group, in no particular order."""
        return self._groups.get(group, {}).keys()

    def nodes_at(self, paths: Iterable[str]) -> list[Node]:
        """The nodes at these paths, in the order of the paths."""
        return list(map(self.__getitem__, sorted(paths)))

    def add(self, node: Node, stamp: int) -> None:
        """Add a node, or replace the one at its path. A stamp of 0 fits no file."""
        path = node.path
        if path in self._nodes:
            self.remove(path)
        self._nodes[path] = node
        self.names[path] = node.name
        self.stamps[path] = stamp
        for group in _groups_of(node):
            self._groups.setdefault(group, {})[path] = None

    def remove(self, path: str) -> None:
        for group in _groups_of(self[path]):
            del self._groups[group][path]
        del self._nodes[path], self.names[path], self.stamps[path]

    def copy(self) -> NodeTable:
        table = NodeTable()
        table.names = self.names.copy()
        table.stamps = self.stamps.copy()
        table._groups = {group: paths.copy() for group, paths in self._groups.items()}
        table._nodes = self._nodes.copy()
        return table

    def to_bytes(self) -> bytes:
        packed = {
            path: node if isinstance(node, bytes) else _pack(node)
            for path, node in self._nodes.items()
        }
        return marshal.dumps((self.names, self.stamps, self._groups, packed))

    @classmethod
    def from_bytes(cls, data: bytes) -> NodeTable:
        table = cls()
        table.names, table.stamps, table._groups, table._nodes = marshal.loads(data)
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
        groups += map(key_group, node.fields)
        if node.trigger:
            groups.append(TRIGGERED)
    if node.faults:
        groups.append(FAULTY)
    if not node.named:
        groups.append(UNNAMED)
    return groups


def _pack(node: Node) -> bytes:
    """The node as plain tuples, which are all that `marshal` takes. Its faults come last."""
    if node.faults:
        return marshal.dumps((*node[:-1], tuple(map(tuple, node.faults))))
    return marshal.dumps(tuple(node))


def _unpack(data: bytes) -> Node:
    node = tuple.__new__(Node, marshal.loads(data))  # twice as fast as Node(*values)
    if node.faults:
        return node._replace(faults=tuple(map(Fault._make, node.faults)))
    return node
