"""Checking a graph against the code, where it is asked for. Otherwise this costs nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from otto.checks.code.stale import Stale
from otto.errors import OttoError
from otto.graph.checkout import checkout_root
from otto.graph.files import portable
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import RECORD, TIERS
from otto.text.display import printable

if TYPE_CHECKING:
    from otto.checks.code.repository import Repository

LAW = "stale-reference"
_SHALLOW = (
    "this clone is shallow, so what was removed before its first commit is not found; run"
    " `git fetch --unshallow`, or in GitHub Actions check out with fetch-depth: 0"
)
_SPARSE = "this checkout is sparse, so names and scripts were not checked, only paths"
_PARTIAL = "this clone lacks some old files, so some removals and new names may not be found"


class CodeCheck:
    """One look at the repository, for any number of graphs and nodes.

    `is_forced` checks every graph, whatever its settings. `repo` is the repository's folder, if it
    is not the graph's own. With `base`, only what was removed or written since this branch left
    that ref counts. `notices` say what could not be checked.
    """

    def __init__(
        self,
        is_forced: bool = False,
        repo: str | os.PathLike[str] | None = None,
        base: str | None = None,
    ) -> None:
        self._is_forced = is_forced or repo is not None
        self._repo = None if repo is None else _repository_folder(os.fspath(repo))
        self._repositories: dict[str, Repository] = {}
        self._base = base
        self._found: dict[tuple[Graph, tuple[str, ...]], list[Stale]] = {}
        self.notices: list[str] = []

    def without_base(self) -> CodeCheck:
        return CodeCheck(self._is_forced, self._repo) if self._base is not None else self

    def is_on(self, graph: Graph) -> bool:
        is_asked = self._is_forced or graph.config.check_code or graph.layout.is_project
        return is_asked and graph.config.laws.get(LAW) != "off"

    def folder_of(self, graph: Graph) -> str:
        """A folder of the repository that the graph describes."""
        return self._repo or graph.root

    def holds(self, graph: Graph) -> bool:
        """Whether the graph lies in the repository that it describes."""
        return checkout_root(self.folder_of(graph)) == checkout_root(graph.root)

    def stale_in(self, graph: Graph, paths: Iterable[str] | None = None) -> list[Stale]:
        """The stale references of a graph's own living nodes, or of those among `paths`."""
        if not self.is_on(graph):
            return []
        living = _living(graph, paths)
        key = graph, tuple(living)
        try:
            if living and key not in self._found:
                self._found[key] = self._check(graph, living)
        except OttoError as error:
            self._note(f"nothing was checked against the code: {error}")
        return self._found.get(key, [])

    def stale_at_boot(self, graph: Graph) -> list[Stale]:
        """The stale references in what boot loads, and in the gotchas, which may no longer fire."""
        tiers = ("core", "state", "gotcha")
        return self.stale_in(graph, (path for tier in tiers for path in graph.paths_in(tier)))

    def by_node(self, graphs: GraphSet, paths: Iterable[str]) -> dict[str, list[Stale]]:
        """The stale references of each of these nodes, which may be in lobes."""
        found: dict[str, list[Stale]] = {path: [] for path in paths}
        for (prefix, owner), inner_paths in graphs.by_owner(found).items():
            for stale in self.stale_in(owner, inner_paths):
                found[prefix + stale.path].append(stale)
        return found

    def _check(self, graph: Graph, paths: list[str]) -> list[Stale]:
        from otto.checks.code.check import GraphCheck  # slow to import, and often not needed

        repository = self._repository_of(graph)
        if not repository.head:
            return []
        check = GraphCheck(graph, repository, self._repo or repository.top)
        stale = check.stale_in(paths)
        if repository.is_shallow:
            self._note(_SHALLOW)
        elif repository.tree.is_sparse:
            self._note(_SPARSE)
        elif check.verdicts.has_missing_objects:
            self._note(_PARTIAL)
        if self._base is not None and stale:
            commits = {"", *repository.commits_since(self._base)}
            stale = [found for found in stale if {found.commit, found.written_in} & commits]
        return stale

    def _repository_of(self, graph: Graph) -> Repository:
        from otto.checks.code.repository import Repository  # slow: it imports `subprocess`

        top = checkout_root(self.folder_of(graph))
        if not top:
            raise OttoError("the memory is in no git repository", "name its project with --repo")
        if top not in self._repositories:
            self._repositories[top] = Repository(top)
        return self._repositories[top]

    def _note(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


def _living(graph: Graph, among: Iterable[str] | None) -> list[str]:
    """The paths of the nodes that claim to be true now."""
    if among is None:
        paths = {path for tier in TIERS if tier not in RECORD for path in graph.paths_in(tier)}
    else:
        paths = {path for path in among if graph.by_path[path].tier not in RECORD}
    return sorted(paths - graph.successors.keys())


def _repository_folder(given: str) -> str:
    folder = os.path.realpath(given)
    if not os.path.isdir(folder) or not checkout_root(folder):
        message = f'"{printable(portable(given))}" is not a folder of a git repository'
        raise OttoError(message, "give --repo the checkout that the memory describes")
    return folder


# Checking nodes against the code in a hook, whose answer must not be lost to a timeout.

# Seconds. A host gives a hook 20.
AT_BOOT = 10.0
AT_A_CALL = 2.0


class TimedCheck(CodeCheck):
    """Gives up after some seconds, as a first look at a very large repository may take longer."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._deadline = time.monotonic() + seconds
        self._is_late = False

    @property
    def timeout_notice(self) -> str:
        """A line for the agent if time ran out, or else nothing."""
        if not self._is_late:
            return ""
        return "\nThere was no time to check this against the code; `otto validate` does that.\n"

    def stale_in(self, graph: Graph, paths: Iterable[str] | None = None) -> list[Stale]:
        if self._is_late or not self.is_on(graph):
            return []
        import threading  # slow to import, and only needed where the check is on

        found: list[Stale] = []
        check = super().stale_in
        worker = threading.Thread(target=lambda: found.extend(check(graph, paths)), daemon=True)
        worker.start()
        worker.join(self._deadline - time.monotonic())
        self._is_late = worker.is_alive()
        return list(found)
