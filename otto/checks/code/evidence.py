"""Finding the references whose targets are missing, and proving from git which are stale.

A step is a commit's number, counted back in time: 0 is the working tree, and 1 is HEAD.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from otto.checks.code import references
from otto.checks.code.file_removals import FileMatcher, FileRemovals
from otto.checks.code.history import Dater, FileVersions, GitLog, Removal
from otto.checks.code.paths import FileIndex, Target, target_of
from otto.checks.code.references import FILE_KINDS, Reference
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

_SAMPLE_FOLDER = re.compile(r"(?i)(?:^|/)_*(?:tests?|testdata|fixtures?|examples?|samples?)_*/")
_WARNING = re.compile(r"(?i)\b(?:never|not?|don.t|avoid)\b")
_MAX_WARNING_DISTANCE = 60  # characters before a reference
# How a message refers to each kind of reference. The other kinds are simply quoted.
_SUBJECTS = {
    references.GLOB: "what {} matched",
    references.RULE_GLOB: "what {} matched",
    references.MODULE: "the module {}",
    references.MAKE_TARGET: "the make target {}",
    references.SCRIPT: "the script {}",
}


class Suspect(NamedTuple):
    """A reference whose target is missing. Only the history can tell whether it ever existed.

    `target` is set for a reference to files. `is_found_elsewhere` is true if a file in another
    folder has a path that ends with the reference.
    """

    reference: Reference
    target: Target | None = None
    is_found_elsewhere: bool = False


class NodeScan(NamedTuple):
    """A node's text, all its references, and the suspects among them."""

    node: NodeInfo
    text: str
    references: list[Reference]
    suspects: list[Suspect]

    @property
    def suspects_key(self) -> str:
        """A cache key that changes whenever the suspects do."""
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
        self._start_prefix = tree.prefix_of(start) or ""
        self._graph_prefix = tree.prefix_of(graph.root)  # None if the graph is elsewhere

    def scan(self, paths: list[str]) -> list[NodeScan]:
        """Each node's references and suspects. One search of the files serves all the nodes."""
        scans = [self._parse(path) for path in paths]
        terms: set[str] = set()
        for scan in scans:
            terms.update(term_of(ref) for ref in scan.references if ref.kind not in FILE_KINDS)
        # A sparse checkout cannot show that a term is in none of the files.
        missing = set() if self._tree.is_sparse else self._terms.missing(terms)
        return [scan._replace(suspects=self._suspects_in(scan, missing)) for scan in scans]

    def _parse(self, path: str) -> NodeScan:
        """A node's text and references, with no suspects yet.

        In another tool's layout, a log or a changelog gives none, since it describes the past.
        """
        node, layout = self._graph.by_path[path], self._graph.layout
        if not layout.is_strict and references.is_record(path):
            return NodeScan(node, text="", references=[], suspects=[])
        text = self._graph.unmasked_text(node)
        found = references.references_in(node, text, layout.is_project)
        return NodeScan(node, text, found, suspects=[])

    def _suspects_in(self, scan: NodeScan, missing_terms: set[str]) -> list[Suspect]:
        """The references to missing files and terms, less those that the node says are gone."""
        suspects = []
        # The offsets of paths that exist. If `read_me.txt` does, `read_me` is not an identifier.
        in_present_paths: set[int] = set()
        for reference in scan.references:
            if reference.kind in FILE_KINDS:
                suspect = self._file_suspect(scan.node, reference)
                if suspect:
                    suspects.append(suspect)
                if not suspect or suspect.is_found_elsewhere:
                    in_present_paths.update(range(reference.start, reference.end))
        for reference in scan.references:
            if reference.kind == references.NAME and reference.start in in_present_paths:
                continue
            if reference.kind not in FILE_KINDS and term_of(reference) in missing_terms:
                suspects.append(Suspect(reference))
        if not suspects:
            return []
        known_gone = references.KnownGone(scan.node, scan.text)
        return [suspect for suspect in suspects if not known_gone.covers(suspect.reference)]

    def _file_suspect(self, node: NodeInfo, reference: Reference) -> Suspect | None:
        """A suspect if a reference to files matches none from its base folders, or else None.

        A file of the graph itself is no suspect, nor is a bare `b.py` that another folder has.
        """
        target = target_of(reference, self._bases(node, reference), self._tree.top)
        if any(map(self._tree.has, target.places)) or any(target.files_from_bases(self.files)):
            return None
        if self._graph_prefix is None and self._is_in_memory(node, reference):
            return None
        is_found_elsewhere = any(target.files_anywhere(self.files))
        if is_found_elsewhere and not target.is_specific:
            return None
        return Suspect(reference, target, is_found_elsewhere)

    def _bases(self, node: NodeInfo, reference: Reference) -> list[str]:
        """The folders that a reference may be relative to: the node's own, and those above it.

        A rule file's glob is relative only to the folder that the rule applies to.
        """
        path = self._start_prefix if self._graph_prefix is None else self._graph_prefix + node.path
        if reference.kind == references.RULE_GLOB and (rule := rule_folder_of(path)):
            ruled_folder, _ = rule
            return [ruled_folder]
        return [*folders_above(path), ""]

    def _is_in_memory(self, node: NodeInfo, reference: Reference) -> bool:
        """Whether a reference names one of the graph's own files."""
        paths = [posixpath.join(posixpath.dirname(node.path), reference.text), reference.text]
        return any(os.path.lexists(locate(self._graph.root, path)) for path in paths)


class Evidence:
    """Searches the history for some nodes' suspects. `terms` and `files` index the working tree."""

    def __init__(
        self, graph: Graph, log: GitLog, terms: TreeTerms, files: FileIndex, scans: list[NodeScan]
    ) -> None:
        self._graph = graph
        self._log = log
        self._terms = terms
        self._scans = scans
        self._graph_prefix = log.tree.prefix_of(graph.root)  # None if the graph is elsewhere
        self._versions = FileVersions(log)
        self._source_additions = cache(self._versions.additions)  # many nodes have one source
        self._written_at = {scan.node.path: self._steps_written(scan) for scan in scans}
        steps = {step for written in self._written_at.values() for step in written.values()}
        self._steps_after = {step: log.load_steps_after(step) for step in steps}
        suspects = [suspect for scan in scans for suspect in scan.suspects]
        missing = {term_of(suspect.reference) for suspect in suspects if not suspect.target}
        matcher = FileMatcher(log)
        self._file_removals = FileRemovals(log, matcher, files)
        self._term_removals = TermRemovals(log, matcher, missing)
        self._files_by_term = cache(
            lambda step: self._term_removals.files_by_term(self._steps_after[step])
        )

    def findings(self) -> dict[str, list[Stale]]:
        """The stale references by node path. A node whose removals are all harmless gets `[]`."""
        removed = [(scan, self._removals(scan)) for scan in self._scans]
        paths: set[str] = set()
        for _, removals in removed:
            paths.update(path for removal in removals.values() for path in removal.paths)
        ignored = ignored_among(self._log.tree.top, sorted(paths)) if paths else set()
        return {
            scan.node.path: sorted(self._stale(scan, removals, ignored))
            for scan, removals in removed
            if removals
        }

    def _steps_written(self, scan: NodeScan) -> dict[Reference, int]:
        """The step at which each suspect was written. An uncommitted one is dated by its mtime.

        Text that was imported from a file such as CLAUDE.md keeps the date that it had there.
        """
        path = scan.node.path
        prefix = self._graph_prefix  # None if the graph is outside the repository
        additions = [] if prefix is None else self._versions.additions(prefix + path)
        source = scan.node.text_of("imported_from")
        if source in MAIN_FILES:
            additions = sorted(self._source_additions(source) + additions, reverse=True)
        dater = Dater(scan.text, scan.references, additions)
        _, modified = self._graph.times.get(path, (0, 0))
        by_mtime = self._log.step_at(modified)
        return {reference: dater.step_of(reference) or by_mtime for reference, *_ in scan.suspects}

    def _removals(self, scan: NodeScan) -> dict[Reference, Removal]:
        """The removal of each suspect whose target was removed after the node named it."""
        removals = {}
        for reference, target, is_found_elsewhere in scan.suspects:
            written = self._written_at[scan.node.path][reference]
            steps = self._steps_after[written]
            if target:
                removal = self._file_removals.find(target, is_found_elsewhere, steps)
            else:
                term = term_of(reference)
                paths = self._files_by_term(written).get(term, [])
                removal = self._term_removals.find(term, paths, steps)
            if removal:
                removals[reference] = removal
        return removals

    def _stale(
        self, scan: NodeScan, removals: dict[Reference, Removal], ignored: set[str]
    ) -> Iterator[Stale]:
        """A finding for each removal that matters. Of overlapping references, the longest wins.

        `ignored` are the removed files that git ignores.
        """
        covered_offsets: set[int] = set()
        for reference in sorted(removals, key=lambda reference: -len(reference.text)):
            offsets = range(reference.start, reference.end)
            if not covered_offsets.isdisjoint(offsets):
                continue
            covered_offsets.update(offsets)
            removal = removals[reference]
            is_harmless = (
                all(path in ignored or self._is_outside_the_code(path) for path in removal.paths)
                or _is_only_unused(scan, reference, removal)
                or _line_has_new_name(scan, reference, removal.new_name.text)
                or _is_import_path(reference, removal)
                or self._is_external_data(reference, removal)
            )
            if not is_harmless:
                yield self._finding(scan, reference, removal)

    def _is_outside_the_code(self, path: str) -> bool:
        """Whether a file belongs to a submodule, or to the memory itself."""
        if self._log.tree.is_in_submodule(path):
            return True
        layout, prefix = self._graph.layout, self._graph_prefix
        if prefix is None or layout.is_project or not path.startswith(prefix):
            return False
        path = path.removeprefix(prefix)
        return layout.is_memory(path) or path in GENERATED

    def _is_external_data(self, reference: Reference, removal: Removal) -> bool:
        """Whether a file name, such as `rates.csv`, means data that is now kept outside git.

        It does if the code still mentions it, and the deleted file was a sample or the last `.csv`.
        """
        _, suffix = posixpath.splitext(reference.text)
        if reference.kind != references.PATH or "/" in reference.text or not suffix:
            return False
        is_sample = all(map(_SAMPLE_FOLDER.search, removal.paths))
        is_suffix_left = any(path.endswith(suffix) for path in self._log.tree.fingerprints)
        return (is_sample or not is_suffix_left) and self._terms.is_mentioned(reference.text)

    def _finding(self, scan: NodeScan, reference: Reference, removal: Removal) -> Stale:
        path, text, commits = scan.node.path, scan.text, self._log.commits
        written = self._written_at[path][reference]  # `len(commits)` if before the first commit
        line_start = text.rfind("\n", 0, reference.start) + 1
        new_text = removal.new_name.text
        is_safe = _is_safe_to_fix(reference, removal)
        return Stale(
            path=path,
            line=line_at(text, reference.start),
            column=reference.start - line_start,
            text=reference.text,
            subject=_SUBJECTS.get(reference.kind, "{}").format(quoted(reference.text)),
            written_in=commits[written] if written < len(commits) else None,
            commit=commits[removal.step],
            new_text=new_text,
            is_sure=is_safe and not _describes_the_move(scan, reference, new_text),
        )


def _is_only_unused(scan: NodeScan, reference: Reference, removal: Removal) -> bool:
    """Whether a reference is to a library's name, which still exists though the code dropped it.

    A name that the code swapped for another is stale, unless the line warns against it: "never use
    `yaml.load`" stays true.
    """
    if removal.is_defined_here:
        return False
    start = max(0, reference.start - _MAX_WARNING_DISTANCE)
    before = scan.text[start : reference.start].rpartition("\n")[2]
    return not removal.new_name.text or bool(_WARNING.search(before))


def _is_import_path(reference: Reference, removal: Removal) -> bool:
    """Whether a reference is an import path that omits `src`: `game/input` for game/src/input.

    Such a path still works after its files have moved into `src`.
    """
    if reference.kind not in FILE_KINDS or posixpath.splitext(reference.text)[1]:
        return False
    is_from_top = any(path.startswith(reference.text.rstrip("*")) for path in removal.paths)
    return not is_from_top and removal.new_name.text.replace("/src/", "/", 1) == reference.text


def _line_has_new_name(scan: NodeScan, reference: Reference, new_text: str) -> bool:
    """Whether the reference's line also has the new name, as a line about the rename would."""
    for other in scan.references:
        if other.text == new_text:
            start, end = sorted((reference.start, other.start))
            if scan.text.find("\n", start, end) < 0:
                return True
    return False


def _is_safe_to_fix(reference: Reference, removal: Removal) -> bool:
    """Whether `--fix` can write the new name in a reference's place with no change of meaning.

    It can for a file path that is not part of a command. A tripwire must also follow its files, or
    it stops firing. A folder in a command is never fixed: `rm -rf gen/` must not become
    `rm -rf src/`.
    """
    if not removal.new_name.is_sure or reference.kind == references.MODULE:
        return False
    added = set(removal.new_name.text) - set(reference.text)
    if not all(char.isalnum() or char in "_./-:%+" for char in added):
        return False  # other characters may mean something to markdown or YAML
    if reference.is_in_globs:
        return reference.is_alone or removal.is_one_file
    return reference.is_alone and removal.is_one_file


def _describes_the_move(scan: NodeScan, reference: Reference, new_text: str) -> bool:
    """Whether a node needs the old path: it also names the new one, or has `mv` or `cp` for it."""
    if reference.is_in_globs:
        return False
    moving = rf"\b(?:mv|cp) [^\n`]*{re.escape(reference.text)}"
    has_new_path = any(other.text == new_text for other in scan.references)
    return has_new_path or bool(re.search(moving, scan.text))
