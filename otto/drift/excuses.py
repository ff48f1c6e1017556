"""The removals that are no reason to change a node."""

from __future__ import annotations

import posixpath
import re

from otto.drift.references import OF_FILES, PATH, Reference
from otto.drift.removal import Removal
from otto.drift.suspects import NodeReferences
from otto.drift.term_index import TermIndex
from otto.drift.worktree import Worktree
from otto.graph.graph import Graph
from otto.layouts.paths import GENERATED

_SAMPLE_FOLDER = re.compile(r"(?i)(?:^|/)_*(?:tests?|testdata|fixtures?|examples?|samples?)_*/")
_WARNING = re.compile(r"(?i)\b(?:never|not?|don.t|avoid)\b")
_WARNING_REACH = 60  # characters before a reference


class Excuses:
    """Tells which removals not to report. `ignored` are the removed files that git now ignores."""

    def __init__(self, graph: Graph, tree: Worktree, terms: TermIndex, ignored: set[str]) -> None:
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
        is_kind_left = any(path.endswith(suffix) for path in self._tree.stamps)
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
