"""Asking git's history which suspects were removed after their nodes named them."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cache

from otto.drift.dating import Dater
from otto.drift.homes import TermHomes
from otto.drift.log import Log
from otto.drift.references import GLOB, MAKE_TARGET, MODULE, RULE_GLOB, SCRIPT, Reference
from otto.drift.removals import FileRemovals, Removal, TermRemovals
from otto.drift.renames import FileMatcher
from otto.drift.repository import Repository
from otto.drift.stale import Stale
from otto.drift.suspects import Case, Suspect
from otto.drift.terms import term_of
from otto.drift.worktree import Worktree
from otto.git import ignored_among, open_objects
from otto.graph.graph import Graph
from otto.layouts.paths import GENERATED
from otto.text.display import quoted
from otto.text.lines import line_at

_SUBJECTS = {
    GLOB: "what {} matched",
    RULE_GLOB: "what {} matched",
    MODULE: "the module {}",
    MAKE_TARGET: "the make target {}",
    SCRIPT: "the script {}",
}


def weigh(
    graph: Graph, repository: Repository, homes: TermHomes, cases: list[Case]
) -> tuple[dict[str, list[Stale]], bool]:
    """The findings of each node that names anything removed, and whether git lacked an object."""
    with open_objects(repository.top) as objects:
        log = Log(repository.tree, objects, repository.head)
        evidence = _Evidence(graph, log, repository.tree, homes, cases)
        return evidence.findings(), bool(log.lacking)


class _Evidence:
    def __init__(
        self, graph: Graph, log: Log, tree: Worktree, homes: TermHomes, cases: list[Case]
    ) -> None:
        self._graph = graph
        self._log = log
        self._tree = tree
        self._homes = homes
        self._cases = cases
        self._prefix = tree.prefix_of(graph.root)
        self._dates = {case.node.path: self._dates_of(case) for case in cases}
        steps = {step for dates in self._dates.values() for step in dates.values()}
        self._later = {step: log.steps_after(step) for step in steps}
        suspects = [suspect for case in cases for suspect in case.suspects]
        terms = {term_of(suspect.reference) for suspect in suspects if not suspect.target}
        matcher = FileMatcher(log)
        self._files = FileRemovals(log, matcher, tree)
        self._terms = TermRemovals(log, matcher, homes, terms)
        self._holders = cache(lambda step: self._terms.holders(self._later[step]))

    def findings(self) -> dict[str, list[Stale]]:
        removed = [(case, self._removals(case)) for case in self._cases]
        paths: set[str] = set()
        for _, removals in removed:
            paths.update(path for removal in removals.values() for path in removal.paths)
        ignored = ignored_among(self._tree.top, sorted(paths)) if paths else set()
        return {
            case.node.path: sorted(self._stale(case, removals, ignored))
            for case, removals in removed
            if removals
        }

    def _dates_of(self, case: Case) -> dict[Reference, int]:
        """The step at which each suspect was written."""
        path = None if self._prefix is None else self._prefix + case.node.path
        _, modified = self._graph.times.get(case.node.path, (0, 0))
        dater = Dater(self._log, path, modified, case.text, case.references)
        return {suspect.reference: dater.step_of(suspect.reference) for suspect in case.suspects}

    def _removals(self, case: Case) -> dict[Reference, Removal]:
        dates = self._dates[case.node.path]
        return {
            suspect.reference: removal
            for suspect in case.suspects
            if (removal := self._removal(suspect, dates[suspect.reference]))
        }

    def _removal(self, suspect: Suspect, written: int) -> Removal | None:
        steps = self._later[written]
        if suspect.target:
            return self._files.of(suspect.target, suspect.is_found_elsewhere, steps)
        term = term_of(suspect.reference)
        return self._terms.of(term, self._holders(written).get(term, []), steps)

    def _stale(
        self, case: Case, removals: dict[Reference, Removal], ignored: set[str]
    ) -> Iterator[Stale]:
        """The findings of a node. Of several readings of one word, the longest is taken."""
        taken: set[int] = set()
        for reference in sorted(removals, key=lambda reference: -len(reference.text)):
            offsets = range(reference.start, reference.end)
            if taken.intersection(offsets):
                continue
            taken.update(offsets)
            removal = removals[reference]
            if all(path in ignored or self._is_memory(path) for path in removal.paths):
                continue
            if self._is_outside_data(reference, removal):
                continue
            if not _line_has(case, reference, removal.new_name.text):
                yield self._finding(case, reference, removal)

    def _is_memory(self, path: str) -> bool:
        """Whether a file is one of the memory's own. Links between those have laws of their own."""
        layout = self._graph.layout
        if self._prefix is None or layout.is_project or not path.startswith(self._prefix):
            return False
        path = path.removeprefix(self._prefix)
        return layout.is_memory(path) or path in GENERATED

    def _is_outside_data(self, reference: Reference, removal: Removal) -> bool:
        """Whether it is such as `rates.csv`, which the code still reads, and git has no `.csv`."""
        _, suffix = posixpath.splitext(reference.text)
        if "/" in reference.text or not suffix or removal.new_name.text:
            return False
        if any(path.endswith(suffix) for path in self._tree.stamps):
            return False
        return self._homes.is_mentioned(reference.text)

    def _finding(self, case: Case, reference: Reference, removal: Removal) -> Stale:
        new_text, is_sure = removal.new_name
        return Stale(
            path=case.node.path,
            line=line_at(case.text, reference.start),
            column=reference.start - case.text.rfind("\n", 0, reference.start) - 1,
            text=reference.text,
            subject=_SUBJECTS.get(reference.kind, "{}").format(quoted(reference.text)),
            commit=self._log.commits[removal.step],
            new_text=new_text,
            is_sure=is_sure and _is_plain(new_text, reference.text),
        )


def _is_plain(new: str, old: str) -> bool:
    """Whether a new name brings no character that means something to markdown, YAML or a shell."""
    return all(char.isalnum() or char in "_./-:%+" for char in set(new) - set(old))


def _line_has(case: Case, reference: Reference, new_text: str) -> bool:
    """Whether the reference's line also has the new name, as a line about the rename would."""
    for other in case.references:
        start, end = sorted((reference.start, other.start))
        if other.text == new_text and "\n" not in case.text[start:end]:
            return True
    return False
