"""Finding the stale references of a graph's nodes, with as little work as the cache allows.

The imports inside functions keep quick a run in which nothing has changed.
"""

from __future__ import annotations

from otto.drift.repository import Repository
from otto.drift.stale import Stale
from otto.drift.verdicts import Verdicts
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
        from otto.drift.homes import TermHomes
        from otto.drift.suspects import SuspectFinder

        tree, verdicts = self._repository.tree, self.verdicts
        homes = TermHomes(tree, verdicts.homes, verdicts.stamps)
        cases = SuspectFinder(self._graph, tree, homes, self._start).cases(paths)
        open_cases = []
        for case in cases:
            last = verdicts.last(case.node.path)
            if case.suspects and not (last and last.missing == case.description):
                open_cases.append(case)
        found: dict[str, list[Stale]] = {}
        if open_cases:
            from otto.drift.evidence import weigh

            found, lacks_objects = weigh(self._graph, self._repository, homes, open_cases)
            verdicts.lacks_objects |= lacks_objects
        for case in cases:
            path = case.node.path
            verdicts.put(path, None if path in found else case.description, found.get(path, []))
        if tree.is_settled:
            verdicts.homes, verdicts.stamps = homes.homes, tree.stamps
        verdicts.save()
        return found
