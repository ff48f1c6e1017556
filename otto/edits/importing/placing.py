"""Giving each piece a name and a file that no other node has, and its final tier."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import chain, count

from otto.edits.importing.pieces import Piece
from otto.edits.naming import FOLDERS, name_fault
from otto.graph.layouts import FRACTAL_PART
from otto.graph.model import Graph
from otto.graph.names import key_of
from otto.graph.node import stem_of
from otto.graph.sections import slug
from otto.graph.text import size_of, tokens_of
from otto.render.boot import frame, join, required_parts

# An import fills boot no further. Whether more should load is for the memory's owner to say.
BOOT_TOKENS = 2400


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
    earlier = {
        node.text_of("import_id"): node for node in graph.nodes if "import_id" in node.fields
    }
    for piece in pieces:
        if node := earlier.get(piece.id):
            piece.name, piece.stem, piece.path = node.name, stem_of(node.path), node.path
            piece.is_new = False
    for piece in sorted(pieces, key=lambda piece: bool(piece.title)):  # whole files choose first
        if piece.is_new:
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
    stem, parent = stem_of(path).removesuffix(".html"), posixpath.basename(posixpath.dirname(path))
    if re.fullmatch(FRACTAL_PART, path):
        stem = parent if stem == "index" else f"{parent}-{stem}"
    if piece.is_original:
        return [slug(f"{stem} original")]
    if piece.title:
        return [slug(piece.title) or stem, slug(f"{stem} {piece.title}")]
    if stem.upper() in ("MEMORY", "README", "CLAUDE", "AGENTS"):  # as a file, a host would load it
        return [slug(f"{parent} {stem}" if parent else f"{stem} overview")]
    return [stem, slug(stem) or "note", slug(f"{parent} {stem}")]


def ration_boot(
    pieces: list[Piece], graph: Graph, text_of: Callable[[Piece], str | None]
) -> Iterator[tuple[str, Piece]]:
    """Keep as core or state only what is dated and fits, and say what was not kept.

    `text_of` gives a piece's file, or None if it cannot be loaded as it is.
    """
    config, loaded = graph.config, join(required_parts(graph))
    tokens, size = BOOT_TOKENS - tokens_of(loaded), config.boot_byte_cap - size_of(loaded)
    wanting = [piece for piece in pieces if piece.is_new and piece.tier in ("core", "state")]
    wanting.sort(key=lambda piece: (piece.tier != "core", date.max - (piece.day or date.min)))
    for piece in wanting:
        is_dated = piece.day and piece.day <= graph.now.date()
        text = text_of(piece) if is_dated or piece.tier == "core" else None
        framed = frame(piece.path, f"{text}forward_links: true\n").text  # which it may yet gain
        if text and tokens_of(framed) < tokens and size_of(framed) <= size:
            tokens, size = tokens - tokens_of(framed) - 1, size - size_of(framed)
        else:
            yield "undated" if piece.tier == "state" and not is_dated else "unloaded", piece
            set_tier(piece, "unfiled")
