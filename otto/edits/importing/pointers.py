"""The lines in boot that lead to what an import moved out of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from otto.edits.importing.pieces import INDEX_ENTRY, Piece, first_rule
from otto.edits.importing.placing import Namer, name_piece
from otto.edits.importing.source import ImportSource
from otto.edits.wording import describe, plain
from otto.graph.links import file_links, wikilinks
from otto.graph.model import Graph
from otto.graph.node import stem_of
from otto.graph.sections import sections_of
from otto.graph.text import counted, shorten, tokens_of

_WIDTHS = (160, 120, 90, 70, 55, 40)  # characters of a line, after the note's name
_USUAL_WIDTH = 120
_LEAST_DETAIL = 25
_LEAD = "Before you work on what a line names, read its note with `otto read NAME`.\n"
_RULES, _OTHERS = "\n## Rules and feedback\n\n", "\n## Other notes\n\n"
FIXED_TOKENS = 90  # the lead, the headings and a line for the group
_LEAST_TOKENS = 50  # a line or two cost less than the line for a group


class Pointer(NamedTuple):
    """`subject` says when to read the piece. An optional one is also in a list that boot names."""

    piece: Piece
    subject: str
    detail: str = ""
    is_optional: bool = False

    def line(self, width: int) -> str:
        about = self.subject
        if self.detail and len(about) + _LEAST_DETAIL <= width:
            about += f" — {self.detail}"
        return f"- [[{self.piece.name}]]: {shorten(about, width)}\n"

    @property
    def tokens(self) -> int:
        return tokens_of(self.line(_USUAL_WIDTH))


def pointers_of(
    source: ImportSource, pieces: list[Piece], graph: Graph, is_small: bool
) -> list[Pointer]:
    """A pointer for each piece that the host loaded or named at every start, old state last."""
    reached = graph.web.near_boot()
    unreached = [piece for piece in pieces if piece.path not in reached and not piece.is_original]
    announced = {file.node.path for file in source.files if file.is_announced}
    pointers: dict[Piece, Pointer] = {}
    for piece in unreached:
        if piece.source.path in announced:
            pointers[piece] = Pointer(piece, plain(piece.source.description))
        elif piece.was_loaded and not piece.is_blank:
            pointers[piece] = _pointer_to_text(piece)
    notes = {piece.source.path: piece for piece in unreached if not piece.was_loaded}
    for loaded in [piece for piece in pieces if piece.was_loaded and not is_small]:
        for path, hook in _named_in(loaded, source.graph):
            if note := notes.get(path):
                about = hook or plain(note.source.description) or describe(note.text, 200)
                pointers.setdefault(note, Pointer(note, about, is_optional=True))
    return sorted(pointers.values(), key=lambda one: one.piece.kind in ("state", "episode"))


def _pointer_to_text(piece: Piece) -> Pointer:
    """Its title, then its first rule, or else its subheadings, or else how it opens."""
    if piece.is_index:
        return Pointer(piece, "the whole index; read it if no line here fits your task")
    sections = sections_of(piece.text)
    titles = [plain(section.title) for section in sections]
    subject = piece.title or next(iter(titles), stem_of(piece.source.path))
    own = max((at for at, title in enumerate(titles[:3]) if subject.endswith(title)), default=-1)
    opening = describe(piece.text[sections[own].content if own >= 0 else 0 :], 200)
    detail = (piece.is_rule and first_rule(piece.text)) or ", ".join(titles[own + 1 :]) or opening
    return Pointer(piece, subject, detail)


def _named_in(piece: Piece, source: Graph) -> Iterator[tuple[str, str]]:
    """The path of each note that an entry of an index leads to, with the entry's own words."""
    for line in filter(INDEX_ENTRY.match, piece.text.split("\n")):
        nodes = [source.web.linked_file(path, piece.source) for path, _ in file_links(line)]
        nodes += [node for link in wikilinks(line)[0] for node in source.names.find(link)[:1]]
        after_link = re.sub(r"^.*?(?:\]\]|\]\([^)]*\))[\s*:—–-]*", "", line, count=1)
        for node in filter(None, nodes):
            yield node.path, plain(after_link) if len(nodes) == 1 else ""


def pointer_pieces(pointers: list[Pointer], room: int, namer: Namer) -> Iterator[Piece]:
    """The core node of pointers, in `room` tokens, and a note that lists those that do not fit."""
    if not pointers:
        return
    room = max(room - FIXED_TOKENS, _LEAST_TOKENS)
    indexes = [pointer for pointer in pointers if pointer.piece.is_index]
    rules = [pointer for pointer in pointers if pointer.piece.is_rule and pointer not in indexes]
    others = [one for one in pointers if not one.piece.is_rule and one not in indexes]
    others.sort(key=lambda pointer: pointer.is_optional)
    index_lines = [pointer.line(_WIDTHS[0]) for pointer in indexes]
    room -= tokens_of("".join(index_lines))
    # Rules choose their width first, but leave enough for a short line to each other section.
    needed = sum(tokens_of(one.line(_WIDTHS[-1])) for one in others if not one.is_optional)
    rule_lines = _lines(rules, room - min(needed, room // 3))
    other_lines = _lines(others, room - tokens_of("".join(rule_lines)))
    unlisted = [*rules[len(rule_lines) :], *others[len(other_lines) :]]
    source = pointers[0].piece
    if group := [pointer for pointer in unlisted if not pointer.is_optional]:
        text = "".join(pointer.line(_WIDTHS[0]) for pointer in group)
        contents = _generated(source, "More imported notes", f"{_LEAD}\n{text}", "unfiled", namer)
        yield contents
        topics = shorten(", ".join(one.subject for one in group[:20]), 120)
        about = f"lists {counted(len(group), 'more note')}; read it when you start a task"
        index_lines.append(f"- [[{contents.name}]]: {about} ({topics})\n")
    text = _LEAD
    for heading, lines in ((_RULES, rule_lines), (_OTHERS, other_lines + index_lines)):
        text += heading + "".join(lines) if lines else ""
    yield _generated(source, "When to read", text, "core", namer)


def _lines(pointers: list[Pointer], room: int) -> list[str]:
    """The widest lines that all fit, or else as many of the narrowest as do."""
    for width in _WIDTHS:
        lines = [pointer.line(width) for pointer in pointers]
        if tokens_of("".join(lines)) <= room:
            return lines
    return lines[: sum(total <= 4 * room for total in accumulate(map(len, lines)))]


def _generated(like: Piece, title: str, text: str, tier: str, namer: Namer) -> Piece:
    piece = Piece(like.source, f"# {title}\n\n{text}", tier, title)
    piece.is_generated = True
    name_piece(piece, namer)
    return piece
