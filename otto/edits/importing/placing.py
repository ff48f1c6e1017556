"""Giving each piece a name and a file that no other node has."""

from __future__ import annotations

import posixpath
import re
from itertools import chain, count

from otto.catalog.node import stem_of
from otto.edits.importing.pieces import Piece
from otto.edits.naming import FOLDERS, name_fault
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.layouts.fractal import FRACTAL
from otto.text.sections import slug

# As a file of the graph, a host would load one of these by itself.
_HOST_FILES = ("MEMORY", "README", "CLAUDE", "CLAUDE.LOCAL", "AGENTS", "AGENTS.OVERRIDE", "GEMINI")


class Namer:
    """Hands out names that differ from all others, even with case and spacing folded."""

    def __init__(self, graph: Graph) -> None:
        self._taken = set(graph.names.keys)

    def claim(self, *wishes: str) -> str:
        """The first wish that is free and fit for a file, or else a numbered one."""
        base = slug(wishes[-1], 100) or "note"
        numbered = (f"{base}-{number}" for number in count(2))
        name = next(name for name in chain(wishes, [base], numbered) if self.is_free(name))
        self._taken.add(key_of(name))
        return name

    def is_free(self, name: str) -> bool:
        return key_of(name) not in self._taken and not name_fault(name)


def place(pieces: list[Piece], graph: Graph, namer: Namer) -> None:
    """Name the new pieces. One that an earlier import brought is the node that it became."""
    earlier = {node.text_of("import_id"): node for node in graph.nodes}
    for piece in sorted(pieces, key=lambda piece: bool(piece.title)):  # whole files choose first
        if node := earlier.get(piece.id):
            piece.name, piece.stem, piece.path = node.name, stem_of(node.path), node.path
            piece.is_new = False
        else:
            name_piece(piece, namer)


def name_piece(piece: Piece, namer: Namer) -> None:
    piece.stem = piece.name = namer.claim(*_wishes(piece))
    given = piece.source.name if piece.source.named and not piece.title else ""
    if key_of(given) == key_of(piece.stem) and not name_fault(given):
        piece.name = given
    elif namer.is_free(given):
        piece.name = namer.claim(given)
    set_tier(piece, piece.tier)


def set_tier(piece: Piece, tier: str) -> None:
    piece.tier, piece.path = tier, f"{FOLDERS[tier]}/{piece.stem}.md"


def _wishes(piece: Piece) -> list[str]:
    path = piece.source.path
    stem = re.sub(r"\.(?:html|mdc|instructions)$", "", stem_of(path))
    parent = posixpath.basename(posixpath.dirname(path))
    if FRACTAL.folder_node(path):
        stem = parent if stem == "index" else f"{parent}-{stem}"
    if piece.is_original:
        return [slug(f"{stem} original")]
    if piece.title:
        return [slug(piece.title) or stem, slug(f"{stem} {piece.title}")]
    if stem.upper() in _HOST_FILES:
        return [slug(f"{parent} {stem}" if parent else f"{stem} overview")]
    return [stem, slug(stem) or "note", slug(f"{parent} {stem}")]
