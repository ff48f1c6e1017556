"""The references of some nodes that name nothing in the working tree."""

import os
import posixpath
from typing import NamedTuple

from otto.catalog.node import Node
from otto.catalog.rule_files import rule_folder_of
from otto.drift.paths import FileIndex, Target, target_of
from otto.drift.references import NAME, OF_FILES, RULE_GLOB, Reference, references_in
from otto.drift.retired import Retirements, is_record
from otto.drift.term_index import TermIndex
from otto.drift.terms import term_of
from otto.drift.worktree import Worktree, folders_above
from otto.files import locate
from otto.graph.graph import Graph


class Suspect(NamedTuple):
    """A reference to something that is not there. Only history can tell whether it ever was.

    One to files has a `target`. It `is_found_elsewhere` if another file's path ends as it does.
    """

    reference: Reference
    target: Target | None = None
    is_found_elsewhere: bool = False


class NodeReferences(NamedTuple):
    """A node as it was read, with all its references, and those of them that are suspect."""

    node: Node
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

    def __init__(self, graph: Graph, tree: Worktree, terms: TermIndex, start: str) -> None:
        self._graph = graph
        self._tree = tree
        self._terms = terms
        self.files = FileIndex(tree.stamps)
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
        if not layout.is_ours and is_record(path):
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

    def _missing_files(self, node: Node, reference: Reference) -> Suspect | None:
        target = target_of(reference, self._bases(node, reference), self._tree.top)
        if any(map(self._tree.has, target.places)) or any(target.files_from_bases(self.files)):
            return None
        if self._prefix is None and self._is_in_memory(node, reference):
            return None
        is_found_elsewhere = any(target.files_anywhere(self.files))
        if is_found_elsewhere and not target.is_specific:
            return None
        return Suspect(reference, target, is_found_elsewhere)

    def _bases(self, node: Node, reference: Reference) -> list[str]:
        """The folders from which a reference may be meant: the node's own, and those above it."""
        path = self._start if self._prefix is None else self._prefix + node.path
        if reference.kind == RULE_GLOB and (rule := rule_folder_of(path)):
            return [rule[0]]
        return [*folders_above(path), ""]

    def _is_in_memory(self, node: Node, reference: Reference) -> bool:
        """Whether it names a file of the memory itself."""
        paths = [posixpath.join(posixpath.dirname(node.path), reference.text), reference.text]
        return any(os.path.lexists(locate(self._graph.root, path)) for path in paths)
