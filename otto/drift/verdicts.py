"""The cache of what was found in each node, and of where each term is."""

import marshal
from typing import Any, NamedTuple

from otto.catalog.cache import cache_key, load_checked, save_checked
from otto.catalog.stamps import cache_file
from otto.drift.repository import Repository
from otto.drift.stale import Stale
from otto.graph.graph import Graph


class Verdict(NamedTuple):
    """What was found in a node. It stands while the node has its `stamp`, and the tree its key.

    Without `has_removals`, nothing that the node names was ever removed. The verdict then also
    outlasts any change to the working tree that leaves the node's suspects the same.
    """

    stamp: int
    tree_key: int | None
    suspects_key: str
    has_removals: bool
    stale: list[Stale]


class Verdicts:
    """One graph's cache. `start` is the folder from which its paths are read, as `--repo` gives it.

    `homes` and `stamps` are those of `TermIndex`. `lacks_objects` says that git could not give all
    that was asked of it.
    """

    def __init__(self, graph: Graph, repository: Repository, start: str) -> None:
        self._graph = graph
        self._repository = repository
        self._file = cache_file(graph.root, f"{graph.layout.name}.code")
        self._key = cache_key(graph.root, "drift", "tripwires") + ascii(start)
        data = load_checked(self._file, self._key)
        saved: dict[str, Any] = marshal.loads(data) if data else {}
        self.homes: dict[str, str] = saved.get("homes", {})
        self.stamps: dict[str, int] = saved.get("stamps", {})
        if saved.get("history") != repository.history_key:
            saved = {}
        self.lacks_objects: bool = saved.get("lacks objects", False)
        self._rows: dict[str, Any] = saved.get("rows", {})

    def last(self, path: str) -> Verdict | None:
        """A node's verdict, unless its file has changed since, or may have."""
        if path not in self._rows:
            return None
        stamp, tree_key, suspects_key, has_removals, stale = self._rows[path]
        if not stamp or stamp != self._graph.by_path.stamps[path]:
            return None
        return Verdict(stamp, tree_key, suspects_key, has_removals, [Stale(*row) for row in stale])

    def put(self, path: str, suspects_key: str, has_removals: bool, stale: list[Stale]) -> None:
        stamp = self._graph.by_path.stamps[path]
        rows = [tuple(reference) for reference in stale]  # `marshal` takes only plain tuples
        self._rows[path] = (stamp, self._repository.tree_key, suspects_key, has_removals, rows)

    def save(self) -> None:
        saved: dict[str, Any] = {
            "homes": self.homes,
            "stamps": self.stamps,
            "history": self._repository.history_key,
            "lacks objects": self.lacks_objects,
            "rows": self._rows,
        }
        save_checked(self._file, self._key, marshal.dumps(saved))
