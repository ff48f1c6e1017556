"""The nodes of one folder, by path. A node from the cache is built only when it is asked for."""

import marshal
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, KeysView, Mapping, Set
from functools import cached_property, partial
from itertools import chain, filterfalse
from operator import attrgetter
from typing import NamedTuple

from otto.graph.config import DEFAULTS
from otto.graph.node import NodeInfo
from otto.text.lines import size_of
from otto.text.problems import Problem

# The groups in which nodes can be looked up, besides those of `tier_group` and `key_group`.
WITH_PROBLEMS = "with problems"
UNNAMED = "unnamed"  # it goes by its file's name
FILE_LINKING = "file linking"  # it has a markdown link to a file
TRIGGERED = "triggered"  # a gotcha with a trigger
LARGE = "large"  # its size or its description is over the default cap


def tier_group(tier: str) -> str:
    return f"tier {tier}"


def key_group(key: str) -> str:
    """The group of the nodes whose frontmatter gives this key a value."""
    return f"key {key}"


class Outline(NamedTuple):
    """A cached row: what the index needs of a node, which is far quicker to load than all of it."""

    name: str
    path: str
    tier: str
    description: str
    tokens: int
    targets: str  # of its wikilinks, each once, and each on a line of its own
    details: bytes  # the rest of the node, which only `_build` reads


# An `Outline` as a plain tuple, since `marshal` takes no other kind.
_Row = tuple[str, str, str, str, int, str, bytes]
_as_outline: Callable[[_Row], Outline] = partial(tuple.__new__, Outline)
_PAGE_COUNT = 1021
# So that a pass over a very large graph does not hold every node in memory.
_MAX_NODES_KEPT = 20_000


class NodeTable(Mapping[str, NodeInfo]):
    """The nodes by path. Iteration is in the order of the paths.

    `names` and `fingerprints` have each node's name and its file's fingerprint, by path. The rest
    of a node is a row in one of many pages. A page is unpacked only when one of its rows is needed,
    since most commands need few.

    `version` identifies the cached table that this one was loaded from, and `edited` has the paths
    of the nodes replaced since. `version` is None once a node is added or removed, or its
    `_identity` changes. So a result cached under a version needs updating only for `edited`.
    """

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.fingerprints: dict[str, int] = {}
        self.version: int | None = None
        self.edited: set[str] = set()
        self._groups: dict[str, dict[str, None]] = {}  # dictionaries load faster than sets
        self._pages: dict[int, dict[str, _Row] | bytes] = {}
        self._built: dict[_Row, NodeInfo] = {}  # shared with copies

    def __getitem__(self, path: str) -> NodeInfo:
        row = self._page_of(path)[path]
        node = self._built.get(row)
        if node is None:
            if len(self._built) >= _MAX_NODES_KEPT:
                self._built.clear()
            node = self._built[row] = _build(row)
        return node

    def __contains__(self, path: object) -> bool:
        return path in self.fingerprints

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.fingerprints))

    def __len__(self) -> int:
        return len(self.fingerprints)

    def group(self, group: str) -> KeysView[str]:
        """The paths of the nodes in a group, in no particular order."""
        return self._groups.get(group, {}).keys()

    def nodes_at(self, paths: Iterable[str]) -> list[NodeInfo]:
        """The nodes at these paths, sorted by path."""
        return list(map(self.__getitem__, sorted(paths)))

    def outline(self, path: str) -> Outline:
        return _as_outline(self._page_of(path)[path])

    @cached_property
    def outlines(self) -> list[Outline]:
        """The outline of every node, by name and then by path."""
        rows = chain.from_iterable(self._page(number).values() for number in self._pages)
        return list(map(_as_outline, sorted(rows)))

    def linking_beyond(self, names: Set[str]) -> list[str]:
        """The paths of the nodes that have a wikilink whose target is not one of these names."""
        all_targets = "\n".join(map(attrgetter("targets"), self.outlines)).split("\n")
        beyond = set(filterfalse(names.__contains__, all_targets)) - {""}
        if not beyond:
            return []
        return [
            outline.path
            for outline in self.outlines
            if not beyond.isdisjoint(outline.targets.split("\n"))
        ]

    def add(self, node: NodeInfo, fingerprint: int) -> None:
        """Add a node, or replace the one at its path. A fingerprint of 0 means unknown.

        Do not call this once `outlines` has been used, since that is cached.
        """
        path = node.path
        version = None  # unless the node replaces one with the same name, tier and so on
        if path in self.fingerprints:
            if _identity(self[path]) == _identity(node):
                version = self.version
            self.remove(path)
            self.edited.add(path)
        self.version = version
        self.names[path] = node.name
        self.fingerprints[path] = fingerprint
        self._page(fingerprint % _PAGE_COUNT)[path] = _row_of(node)
        for group in _groups_of(node):
            self._groups.setdefault(group, {})[path] = None

    def remove(self, path: str) -> None:
        for group in _groups_of(self[path]):
            del self._groups[group][path]
        del self._page_of(path)[path], self.names[path], self.fingerprints[path]
        self.version = None
        self.edited.discard(path)

    def copy(self) -> "NodeTable":
        table = NodeTable()
        table.names = self.names.copy()
        table.fingerprints = self.fingerprints.copy()
        table.version, table.edited = self.version, self.edited.copy()
        table._groups = {group: paths.copy() for group, paths in self._groups.items()}
        for number, page in self._pages.items():
            table._pages[number] = page if isinstance(page, bytes) else page.copy()
        table._built = self._built
        return table

    def to_bytes(self) -> bytes:
        """The table as it is cached. This starts a new `version`."""
        self.version, self.edited = int.from_bytes(os.urandom(8), "big"), set()
        pages = {
            number: page if isinstance(page, bytes) else marshal.dumps(page)
            for number, page in self._pages.items()
        }
        return marshal.dumps((self.version, self.names, self.fingerprints, self._groups, pages))

    @classmethod
    def from_bytes(cls, data: bytes) -> "NodeTable":
        table = cls()
        stored = marshal.loads(data)
        table.version, table.names, table.fingerprints, table._groups, table._pages = stored
        return table

    def _page_of(self, path: str) -> dict[str, _Row]:
        return self._page(self.fingerprints[path] % _PAGE_COUNT)

    def _page(self, number: int) -> dict[str, _Row]:
        """The rows of a page by path, unpacked now if this is their first use."""
        page = self._pages.get(number)
        if isinstance(page, dict):
            return page
        rows: dict[str, _Row] = {} if page is None else marshal.loads(page)
        self._pages[number] = rows
        return rows


class NodeView(Mapping[str, NodeInfo]):
    """Nodes under other keys than their paths. `build` is called only for those asked for."""

    def __init__(self, keys: Collection[str], build: Callable[[str], NodeInfo]) -> None:
        self._keys = keys
        self._build = build

    def __getitem__(self, key: str) -> NodeInfo:
        return self._build(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _identity(node: NodeInfo) -> tuple[object, ...]:
    """The parts of a node that affect other nodes' links, or its own place in the index."""
    aliases, supersedes = node.fields.get("aliases"), node.fields.get("supersedes")
    return node.name, node.named, node.tier, aliases, supersedes


def _groups_of(node: NodeInfo) -> list[str]:
    groups = [tier_group(node.tier)]
    if node.fields:
        groups += [key_group(key) for key, value in node.fields.items() if value]
        if node.trigger:
            groups.append(TRIGGERED)
    if node.file_links:
        groups.append(FILE_LINKING)
    if node.problems:
        groups.append(WITH_PROBLEMS)
    if node.size > DEFAULTS.node_byte_cap or size_of(node.description) > DEFAULTS.desc_byte_cap:
        groups.append(LARGE)
    if not node.named:
        groups.append(UNNAMED)
    return groups


def _row_of(node: NodeInfo) -> _Row:
    """A node in the form that is cached. `_build` is the reverse."""
    path, name, description, tier, size, tokens, fields, links, lines, files, named, problems = node
    plain_problems = [tuple(problem) for problem in problems] if problems else ()
    details = marshal.dumps((size, fields, links, lines, files, named, plain_problems))
    return name, path, tier, description, tokens, "\n".join(dict.fromkeys(links)), details


def _build(row: _Row) -> NodeInfo:
    """The node that a cached row stands for."""
    name, path, tier, description, tokens, _, details = row
    size, fields, links, lines, files, named, plain_problems = marshal.loads(details)
    problems = tuple(map(Problem._make, plain_problems)) if plain_problems else ()
    return NodeInfo(
        path, name, description, tier, size, tokens, fields, links, lines, files, named, problems
    )


def combined_fingerprint(fingerprints: Mapping[str, int]) -> int | None:
    """One number that changes with any of these paths or fingerprints. None if one is unknown."""
    if not all(fingerprints.values()):
        return None
    paths = "\0".join(fingerprints).encode(errors="surrogatepass")
    return hash((zlib.crc32(paths), *fingerprints.values()))
