"""Giving each piece a name and a file that no other node has."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import chain, count

from otto.catalog.node import stem_of
from otto.edits.importing.piece import Piece, Place
from otto.edits.naming import FOLDERS, name_fault
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.text.sections import slug

# A host would load a file of the graph by itself if it had one of these names.
_HOST_FILES = ("MEMORY", "README", "CLAUDE", "CLAUDE.LOCAL", "AGENTS", "AGENTS.OVERRIDE", "GEMINI")
# In any layout, a file with such a name says little without the name of its folder.
_GENERIC_FILE = r"/(?:index|state|decisions|timeline)\.(?:md|html)\Z"


class Namer:
    """Hands out names that differ from all others, even with case and spacing folded."""

    def __init__(self, graph: Graph) -> None:
        self._taken = set(graph.names.keys)
        self._numbers: dict[str, Iterator[int]] = {}  # those not yet tried after each name

    def claim(self, *candidates: str) -> str:
        """Take the first free candidate, or else the last as a slug, numbered if need be."""
        base = slug(candidates[-1], 100) or "note"
        numbered = (f"{base}-{number}" for number in self._numbers.setdefault(base, count(2)))
        name = next(name for name in chain(candidates, [base], numbered) if self.is_free(name))
        self._taken.add(key_of(name))
        return name

    def is_free(self, name: str) -> bool:
        """Whether the name is valid, and not taken."""
        return key_of(name) not in self._taken and not name_fault(name)


def place_pieces(pieces: list[Piece], namer: Namer) -> None:
    """Name the pieces that are new. Whole files choose first."""
    for piece in sorted(pieces, key=lambda piece: bool(piece.title)):
        if piece.place.is_new:
            name_piece(piece, namer)


def name_piece(piece: Piece, namer: Namer) -> None:
    """Place a piece in its proposed tier. A whole file keeps its own `name:` if that is free."""
    stem = namer.claim(*_candidate_stems(piece))
    name = stem
    if piece.source.named and not piece.title:
        own_name = piece.source.name
        if key_of(own_name) == key_of(stem) and not name_fault(own_name):
            name = own_name  # claiming the stem claimed this spelling too
        elif namer.is_free(own_name):
            name = namer.claim(own_name)
    piece.place = _new_place(name, stem, piece.proposed_tier)


def in_tier(place: Place, tier: str) -> Place:
    """The place of a new node of the same name in another tier."""
    return _new_place(place.name, place.stem, tier)


def _new_place(name: str, stem: str, tier: str) -> Place:
    return Place(name=name, stem=stem, tier=tier, path=f"{FOLDERS[tier]}/{stem}.md")


def _candidate_stems(piece: Piece) -> list[str]:
    """The names that would suit the piece's file, best first."""
    path = piece.source.path
    stem = re.sub(r"\.(?:html|mdc|instructions)$", "", stem_of(path))
    folder = posixpath.basename(posixpath.dirname(path))
    if re.search(_GENERIC_FILE, path):
        stem = folder if stem == "index" else f"{folder}-{stem}"
    if piece.is_original:
        return [slug(f"{stem} original")]
    if piece.title:
        parent = piece.headings_above[-1].title if piece.headings_above else stem
        stems = [slug(piece.title) or stem, slug(f"{slug(parent, 30)} {piece.title}")]
        is_vague = piece.headings_above and len(piece.title.split()) < 3 and not piece.day
        return stems[1:] if is_vague else stems  # `Status` under `Billing` is `billing-status`
    if stem.upper() in _HOST_FILES:
        return [slug(f"{folder} {stem}" if folder else f"{stem} overview")]
    return [stem, slug(stem) or "note", slug(f"{folder} {stem}")]
