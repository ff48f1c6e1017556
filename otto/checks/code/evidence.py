"""From the references that name nothing today to those that git proves stale."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from otto.checks.code.file_removals import FileMatcher, FileRemovals
from otto.checks.code.history import Dater, GitLog, Removal, Versions
from otto.checks.code.paths import FileIndex, Target, target_of
from otto.checks.code.references import (
    GLOB,
    MAKE_TARGET,
    MODULE,
    NAME,
    OF_FILES,
    PATH,
    RULE_GLOB,
    SCRIPT,
    Reference,
    Retirements,
    is_record,
    references_in,
)
from otto.checks.code.repository import Worktree, folders_above
from otto.checks.code.stale import Stale
from otto.checks.code.term_removals import TermRemovals
from otto.checks.code.terms import TreeTerms, term_of
from otto.graph.files import locate
from otto.graph.git import ignored_among
from otto.graph.graph import Graph
from otto.graph.instructions import rule_folder_of
from otto.graph.layouts import GENERATED, MAIN_FILES
from otto.graph.node import NodeInfo
from otto.text.display import quoted
from otto.text.lines import line_at

# The references of some nodes that name nothing in the working tree.


class Suspect(NamedTuple):
    """A reference to something that is not there. Only history can tell whether it ever was.

    One to files has a `target`. It `is_found_elsewhere` if another file's path ends as it does.
    """

    reference: Reference
    target: Target | None = None
    is_found_elsewhere: bool = False


class NodeReferences(NamedTuple):
    """A node as it was read, with all its references, and those of them that are suspect."""

    node: NodeInfo
    text: str
    references: list[Reference]
    suspects: list[Suspect]

    @property
    def suspects_key(self) -> str:
        """A text that is the same while the suspects are."""
        return ascii([(suspect.reference, suspect.is_found_elsewhere) for suspect in self.suspects])


class SuspectFinder:
    """Finds what a graph's nodes name, and the working tree lacks.

    If the graph is outside the checkout, its paths are read from the folder `start`.
    """

    def __init__(self, graph: Graph, tree: Worktree, terms: TreeTerms, start: str) -> None:
        self._graph = graph
        self._tree = tree
        self._terms = terms
        self.files = FileIndex(tree.fingerprints)
        self._start = tree.prefix_of(start) or ""
        self._prefix = tree.prefix_of(graph.root)

    def read(self, paths: list[str]) -> list[NodeReferences]:
        """The references of each node. The files are searched once for the terms of them all."""
        readings = [self._read(path) for path in paths]
        references = [reference for reading in readings for reference in reading.references]
        named = {term_of(reference) for reference in references if reference.kind not in OF_FILES}
        # A sparse checkout cannot show that a term is in none of the files.
        missing = set() if self._tree.is_sparse else self._terms.missing(named)
        return [
            reading._replace(suspects=self._suspects_in(reading, missing)) for reading in readings
        ]

    def _read(self, path: str) -> NodeReferences:
        node, layout = self._graph.by_path[path], self._graph.layout
        if not layout.is_strict and is_record(path):
            return NodeReferences(node, text="", references=[], suspects=[])
        text = self._graph.unmasked_text(node)
        return NodeReferences(node, text, references_in(node, text, layout.is_project), suspects=[])

    def _suspects_in(self, reading: NodeReferences, missing_terms: set[str]) -> list[Suspect]:
        suspects = []
        in_present_paths: set[int] = set()  # offsets: `read_me.txt` is then no identifier
        for reference in reading.references:
            if reference.kind in OF_FILES:
                suspect = self._missing_files(reading.node, reference)
                if suspect:
                    suspects.append(suspect)
                if not suspect or suspect.is_found_elsewhere:
                    in_present_paths.update(range(reference.start, reference.end))
        for reference in reading.references:
            is_missing = reference.kind not in OF_FILES and term_of(reference) in missing_terms
            if is_missing and not (reference.kind == NAME and reference.start in in_present_paths):
                suspects.append(Suspect(reference))
        if not suspects:
            return []
        retirements = Retirements(reading.node, reading.text)
        return [suspect for suspect in suspects if not retirements.covers(suspect.reference)]

    def _missing_files(self, node: NodeInfo, reference: Reference) -> Suspect | None:
        target = target_of(reference, self._bases(node, reference), self._tree.top)
        if any(map(self._tree.has, target.places)) or any(target.files_from_bases(self.files)):
            return None
        if self._prefix is None and self._is_in_memory(node, reference):
            return None
        is_found_elsewhere = any(target.files_anywhere(self.files))
        if is_found_elsewhere and not target.is_specific:
            return None
        return Suspect(reference, target, is_found_elsewhere)

    def _bases(self, node: NodeInfo, reference: Reference) -> list[str]:
        """The folders from which a reference may be meant: the node's own, and those above it."""
        path = self._start if self._prefix is None else self._prefix + node.path
        if reference.kind == RULE_GLOB and (rule := rule_folder_of(path)):
            return [rule[0]]
        return [*folders_above(path), ""]

    def _is_in_memory(self, node: NodeInfo, reference: Reference) -> bool:
        """Whether it names a file of the memory itself."""
        paths = [posixpath.join(posixpath.dirname(node.path), reference.text), reference.text]
        return any(os.path.lexists(locate(self._graph.root, path)) for path in paths)


# The removals that are no reason to change a node.

_SAMPLE_FOLDER = re.compile(r"(?i)(?:^|/)_*(?:tests?|testdata|fixtures?|examples?|samples?)_*/")
_WARNING = re.compile(r"(?i)\b(?:never|not?|don.t|avoid)\b")
_WARNING_REACH = 60  # characters before a reference


class Excuses:
    """Tells which removals not to report. `ignored` are the removed files that git now ignores."""

    def __init__(self, graph: Graph, tree: Worktree, terms: TreeTerms, ignored: set[str]) -> None:
        self._layout = graph.layout
        self._prefix = tree.prefix_of(graph.root)
        self._tree = tree
        self._terms = terms
        self._ignored = ignored

    def apply(self, node: NodeReferences, reference: Reference, removal: Removal) -> bool:
        return (
            all(map(self._is_outside_the_code, removal.paths))
            or _is_only_unused(node, reference, removal)
            or _line_has(node, reference, removal.new_name.text)
            or _is_import_path(reference, removal)
            or self._is_outside_data(reference, removal)
        )

    def _is_outside_the_code(self, path: str) -> bool:
        """Whether a file is ignored, is now a submodule's, or is one of the memory's own."""
        if path in self._ignored or self._tree.is_in_submodule(path):
            return True
        if self._prefix is None or self._layout.is_project or not path.startswith(self._prefix):
            return False
        path = path.removeprefix(self._prefix)
        return self._layout.is_memory(path) or path in GENERATED

    def _is_outside_data(self, reference: Reference, removal: Removal) -> bool:
        """Whether it is such as `rates.csv`, which the code still reads from somewhere.

        What git lost was then a sample of it, or the last of its kind.
        """
        _, suffix = posixpath.splitext(reference.text)
        if reference.kind != PATH or "/" in reference.text or not suffix:
            return False
        is_sample = all(map(_SAMPLE_FOLDER.search, removal.paths))
        is_kind_left = any(path.endswith(suffix) for path in self._tree.fingerprints)
        return (is_sample or not is_kind_left) and self._terms.is_mentioned(reference.text)


def _is_only_unused(node: NodeReferences, reference: Reference, removal: Removal) -> bool:
    """Whether a reference is to a library's name that the code merely stopped using.

    If the code swapped it for another, that is reported, unless the line says "never" or the like.
    """
    if removal.is_own:
        return False
    before = node.text[max(0, reference.start - _WARNING_REACH) : reference.start].rpartition("\n")[
        2
    ]
    return not removal.new_name.text or bool(_WARNING.search(before))


def _is_import_path(reference: Reference, removal: Removal) -> bool:
    """Whether it is such as `game/input` for lib/game/src/input: imports leave out `src`."""
    if reference.kind not in OF_FILES or posixpath.splitext(reference.text)[1]:
        return False
    is_from_top = any(path.startswith(reference.text.rstrip("*")) for path in removal.paths)
    return not is_from_top and removal.new_name.text.replace("/src/", "/", 1) == reference.text


def _line_has(node: NodeReferences, reference: Reference, new_text: str) -> bool:
    """Whether the reference's line also has the new name, as a line about the rename would."""
    for other in node.references:
        if other.text == new_text:
            start, end = sorted((reference.start, other.start))
            if node.text.find("\n", start, end) < 0:
                return True
    return False


# Asking git's history which suspects were removed after their nodes named them.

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
        log: GitLog,
        terms: TreeTerms,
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
