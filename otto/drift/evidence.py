"""Asking git's history which suspects were removed after their nodes named them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from otto.drift.dating import Dater, Versions
from otto.drift.excuses import Excuses
from otto.drift.file_removals import FileRemovals
from otto.drift.file_renames import FileMatcher
from otto.drift.log import Log
from otto.drift.paths import FileIndex
from otto.drift.references import GLOB, MAKE_TARGET, MODULE, RULE_GLOB, SCRIPT, Reference
from otto.drift.removal import Removal
from otto.drift.stale import Stale
from otto.drift.suspects import NodeReferences, Suspect
from otto.drift.term_index import TermIndex
from otto.drift.term_removals import TermRemovals
from otto.drift.terms import term_of
from otto.git import ignored_among
from otto.graph.graph import Graph
from otto.layouts.instructions import MAIN_FILES
from otto.text.display import quoted
from otto.text.lines import line_at

_SUBJECTS = {
    GLOB: "what {} matched",
    RULE_GLOB: "what {} matched",
    MODULE: "the module {}",
    MAKE_TARGET: "the make target {}",
    SCRIPT: "the script {}",
}


class Evidence:
    """The history of some nodes' suspects. `terms` and `files` are what the working tree has."""

    def __init__(
        self,
        graph: Graph,
        log: Log,
        terms: TermIndex,
        files: FileIndex,
        readings: list[NodeReferences],
    ) -> None:
        self._graph = graph
        self._log = log
        self._terms = terms
        self._readings = readings
        self._prefix = log.tree.prefix_of(graph.root)
        self._versions = Versions(log)
        self._source_additions = cache(self._versions.additions)  # many nodes have one source
        self._dates = {reading.node.path: self._dates_of(reading) for reading in readings}
        steps = {step for dates in self._dates.values() for step in dates.values()}
        self._later = {step: log.steps_after(step) for step in steps}
        suspects = [suspect for reading in readings for suspect in reading.suspects]
        missing = {term_of(suspect.reference) for suspect in suspects if not suspect.target}
        matcher = FileMatcher(log)
        self._file_removals = FileRemovals(log, matcher, files)
        self._term_removals = TermRemovals(log, matcher, missing)
        self._holders = cache(lambda step: self._term_removals.holders(self._later[step]))

    def findings(self) -> dict[str, list[Stale]]:
        """By its path, the stale references of each node that names anything that was removed."""
        removed = [(reading, self._removals(reading)) for reading in self._readings]
        paths: set[str] = set()
        for _, removals in removed:
            paths.update(path for removal in removals.values() for path in removal.paths)
        tree = self._log.tree
        ignored = ignored_among(tree.top, sorted(paths)) if paths else set()
        excuses = Excuses(self._graph, tree, self._terms, ignored)
        return {
            reading.node.path: sorted(self._stale(reading, removals, excuses))
            for reading, removals in removed
            if removals
        }

    def _dates_of(self, reading: NodeReferences) -> dict[Reference, int]:
        """The step at which each suspect was written. If no commit has it, the file's age tells."""
        path = reading.node.path
        additions = [] if self._prefix is None else self._versions.additions(self._prefix + path)
        source = reading.node.text_of("imported_from")
        if source in MAIN_FILES:
            additions = sorted(self._source_additions(source) + additions, reverse=True)
        dater = Dater(reading.text, reading.references, additions)
        _, modified = self._graph.times.get(path, (0, 0))
        by_file = self._log.step_at(modified)
        return {
            reference: dater.step_of(reference) or by_file for reference, *_ in reading.suspects
        }

    def _removals(self, reading: NodeReferences) -> dict[Reference, Removal]:
        dates = self._dates[reading.node.path]
        return {
            suspect.reference: removal
            for suspect in reading.suspects
            if (removal := self._removal(suspect, dates[suspect.reference]))
        }

    def _removal(self, suspect: Suspect, written: int) -> Removal | None:
        steps = self._later[written]
        if suspect.target:
            return self._file_removals.of(suspect.target, suspect.is_found_elsewhere, steps)
        term = term_of(suspect.reference)
        return self._term_removals.of(term, self._holders(written).get(term, []), steps)

    def _stale(
        self, reading: NodeReferences, removals: dict[Reference, Removal], excuses: Excuses
    ) -> Iterator[Stale]:
        """The findings of a node. Where one word is several references, the longest is taken."""
        taken: set[int] = set()
        for reference in sorted(removals, key=lambda reference: -len(reference.text)):
            offsets = range(reference.start, reference.end)
            if taken.isdisjoint(offsets):
                taken.update(offsets)
                if not excuses.apply(reading, reference, removals[reference]):
                    yield self._finding(reading, reference, removals[reference])

    def _finding(self, reading: NodeReferences, reference: Reference, removal: Removal) -> Stale:
        path, text, commits = reading.node.path, reading.text, self._log.commits
        written = self._dates[path][reference]
        new_text = removal.new_name.text
        is_safe = _may_be_rewritten(reference, removal)
        return Stale(
            path=path,
            line=line_at(text, reference.start),
            column=reference.start - text.rfind("\n", 0, reference.start) - 1,
            text=reference.text,
            subject=_SUBJECTS.get(reference.kind, "{}").format(quoted(reference.text)),
            written_in=commits[written] if written < len(commits) else None,
            commit=commits[removal.step],
            new_text=new_text,
            is_sure=is_safe and not _is_about_the_move(reading, reference, new_text),
        )


def _may_be_rewritten(reference: Reference, removal: Removal) -> bool:
    """Whether a recorded move can be written in a reference's place with no change of meaning.

    That is so for a file's path that stands alone. A tripwire also has to follow its files, or it
    stops firing. A folder in a command never follows: `rm -rf gen/` must not become `rm -rf src/`.
    """
    if not removal.new_name.is_sure or reference.kind == MODULE:
        return False
    added = set(removal.new_name.text) - set(reference.text)
    if not all(char.isalnum() or char in "_./-:%+" for char in added):
        return False  # the others may mean something to markdown or YAML
    if reference.is_in_tripwire:
        return reference.is_alone or removal.is_one_file
    return reference.is_alone and removal.is_one_file


def _is_about_the_move(reading: NodeReferences, reference: Reference, new_text: str) -> bool:
    """Whether a node already tells the two paths apart, or has a command that moves the file."""
    if reference.is_in_tripwire:
        return False
    moving = rf"\b(?:mv|cp) [^\n`]*{re.escape(reference.text)}"
    has_new_path = any(other.text == new_text for other in reading.references)
    return has_new_path or bool(re.search(moving, reading.text))
