"""Finding the stale references of a graph's nodes, with as little work as the cache allows.

The imports inside functions keep quick a run in which nothing has changed.
"""

from __future__ import annotations

from otto.drift.repository import Repository
from otto.drift.stale import Stale
from otto.drift.verdicts import Verdicts
from otto.git import open_objects
from otto.graph.graph import Graph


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
        from otto.drift.suspects import SuspectFinder
        from otto.drift.term_index import TermIndex

        tree, verdicts = self._repository.tree, self.verdicts
        terms = TermIndex(tree, verdicts.homes, verdicts.stamps)
        finder = SuspectFinder(self._graph, tree, terms, self._start)
        readings = finder.read(paths)
        undecided = [
            reading
            for reading in readings
            if reading.suspects and not self._is_cleared(reading.node.path, reading.suspects_key)
        ]
        found: dict[str, list[Stale]] = {}
        if undecided:
            from otto.drift.evidence import Evidence
            from otto.drift.log import Log

            with open_objects(tree.top) as objects:
                log = Log(tree, objects, self._repository.head)
                found = Evidence(self._graph, log, terms, finder.files, undecided).findings()
            verdicts.lacks_objects |= bool(log.lacking)
        for reading in readings:
            path = reading.node.path
            verdicts.put(path, reading.suspects_key, path in found, found.get(path, []))
        if tree.is_settled:
            verdicts.homes, verdicts.stamps = terms.homes, tree.stamps
        verdicts.save()
        return found

    def _is_cleared(self, path: str, suspects_key: str) -> bool:
        """Whether history has already been asked about these very suspects, and had nothing."""
        last = self.verdicts.last(path)
        return last is not None and last.suspects_key == suspects_key and not last.has_removals
