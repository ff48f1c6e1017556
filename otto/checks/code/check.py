"""Finding the stale references of a graph's nodes, with as little work as the cache allows.

The imports inside functions keep quick a run in which nothing has changed.
"""

from __future__ import annotations

import marshal
from typing import Any, NamedTuple

from otto.checks.code.repository import Repository
from otto.checks.code.stale import Stale
from otto.graph.cache import cache_file, cache_key, load_checked, save_checked
from otto.graph.git import open_objects
from otto.graph.graph import Graph

# The cache of what was found in each node, and of where each term is.


class Verdict(NamedTuple):
    """What was found in a node. Valid until the node or the working tree changes.

    Without `has_removals`, nothing that the node names was ever removed. The verdict then also
    outlasts any change to the working tree that leaves the node's suspects the same.
    """

    fingerprint: int
    tree_key: int | None
    suspects_key: str
    has_removals: bool
    stale: list[Stale]


class Verdicts:
    """One graph's cache. `start` is the folder from which its paths are read, as `--repo` gives it.

    `homes` and `fingerprints` are those of `TreeTerms`. `lacks_objects` says that git could not
    give all that was asked of it.
    """

    def __init__(self, graph: Graph, repository: Repository, start: str) -> None:
        self._graph = graph
        self._repository = repository
        self._file = cache_file(graph.root, f"{graph.layout.name}.code")
        self._key = cache_key(graph.root, "checks/code", "tripwires") + ascii(start)
        data = load_checked(self._file, self._key)
        saved: dict[str, Any] = marshal.loads(data) if data else {}
        self.homes: dict[str, str] = saved.get("homes", {})
        self.fingerprints: dict[str, int] = saved.get("stamps", {})
        if saved.get("history") != repository.history_key:
            saved = {}
        self.lacks_objects: bool = saved.get("lacks objects", False)
        self._rows: dict[str, Any] = saved.get("rows", {})

    def last(self, path: str) -> Verdict | None:
        """A node's verdict, unless its file has changed since, or may have."""
        if path not in self._rows:
            return None
        fingerprint, tree_key, suspects_key, has_removals, stale = self._rows[path]
        if not fingerprint or fingerprint != self._graph.by_path.fingerprints[path]:
            return None
        return Verdict(
            fingerprint, tree_key, suspects_key, has_removals, [Stale(*row) for row in stale]
        )

    def put(self, path: str, suspects_key: str, has_removals: bool, stale: list[Stale]) -> None:
        fingerprint = self._graph.by_path.fingerprints[path]
        rows = [tuple(reference) for reference in stale]  # `marshal` takes only plain tuples
        self._rows[path] = (
            fingerprint,
            self._repository.tree_key,
            suspects_key,
            has_removals,
            rows,
        )

    def save(self) -> None:
        saved: dict[str, Any] = {
            "homes": self.homes,
            "stamps": self.fingerprints,
            "history": self._repository.history_key,
            "lacks objects": self.lacks_objects,
            "rows": self._rows,
        }
        save_checked(self._file, self._key, marshal.dumps(saved))


# Finding the stale references of a graph's nodes, with as little work as the cache allows.


class GraphCheck:
    """Checks one graph, without its lobes. `start` is the folder given as `--repo`, or the top."""

    def __init__(self, graph: Graph, repository: Repository, start: str) -> None:
        self._graph = graph
        self._repository = repository
        self._start = start
        self.verdicts = Verdicts(graph, repository, start)

    def stale_in(self, paths: list[str]) -> list[Stale]:
        """The stale references of these nodes, in order."""
        tree_key = self._repository.tree_key
        found = {}
        for path in paths:
            verdict = self.verdicts.last(path)
            if verdict and tree_key is not None and verdict.tree_key == tree_key:
                found[path] = verdict.stale
        if outdated := [path for path in paths if path not in found]:
            found |= self._inspect(outdated)
        return [stale for path in paths for stale in found.get(path, ())]

    def _inspect(self, paths: list[str]) -> dict[str, list[Stale]]:
        """Look for what these nodes name, and ask history about what is missing."""
        from otto.checks.code.evidence import SuspectFinder
        from otto.checks.code.terms import TreeTerms

        tree, verdicts = self._repository.tree, self.verdicts
        terms = TreeTerms(tree, verdicts.homes, verdicts.fingerprints)
        finder = SuspectFinder(self._graph, tree, terms, self._start)
        readings = finder.read(paths)
        undecided = [
            reading
            for reading in readings
            if reading.suspects and not self._is_cleared(reading.node.path, reading.suspects_key)
        ]
        found: dict[str, list[Stale]] = {}
        if undecided:
            from otto.checks.code.evidence import Evidence
            from otto.checks.code.history import GitLog

            with open_objects(tree.top) as objects:
                log = GitLog(tree, objects, self._repository.head)
                found = Evidence(self._graph, log, terms, finder.files, undecided).findings()
            verdicts.lacks_objects |= bool(log.lacking)
        for reading in readings:
            path = reading.node.path
            verdicts.put(path, reading.suspects_key, path in found, found.get(path, []))
        if tree.is_past_clock_tick:
            verdicts.homes, verdicts.fingerprints = terms.homes, tree.fingerprints
        verdicts.save()
        return found

    def _is_cleared(self, path: str, suspects_key: str) -> bool:
        """Whether history has already been asked about these very suspects, and had nothing."""
        last = self.verdicts.last(path)
        return last is not None and last.suspects_key == suspects_key and not last.has_removals
