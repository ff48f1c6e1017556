"""The lines in boot that lead to what an import moved out of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from otto.catalog.node import stem_of
from otto.edits.importing.pieces import INDEX_ENTRY, Piece, first_rule
from otto.edits.importing.placing import Namer, name_piece
from otto.edits.importing.source import ImportSource
from otto.graph.graph import Graph
from otto.text.display import shorten
from otto.text.lines import tokens_of
from otto.text.links import file_links, wikilinks
from otto.text.sections import sections_of, slug
from otto.text.wording import describe, plain

_WIDTHS = (160, 120, 90, 70, 55, 40)  # characters of a line, after the note's name
_USUAL_WIDTH = 120
_LEAST_DETAIL = 25
_LEAD = "Before you work on what a line names, read its note with `otto read NAME`.\n"
_RULES, _OTHERS = "\n## Rules and feedback\n\n", "\n## Other notes\n\n"
FIXED_TOKENS = 90  # the lead, the headings and a line for the group
_LARGEST_UNGROUPED = 2  # so few lines cost less than the line for a group
_AS_FALLBACK = "read it if no line here fits your task"
_ENTRY_PARTS = re.compile(r".*?\[(?:\[.*?\]\]|(.*?)\]\([^)]*\))[\s*:—–-]*(.*)")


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


def pointers_of(source: ImportSource, pieces: list[Piece], graph: Graph) -> list[Pointer]:
    """A pointer for each piece that the host loaded or named at every start, old state last."""
    reached = graph.near_boot()
    unreached = [piece for piece in pieces if piece.path not in reached and not piece.is_original]
    announced = {file.node.path for file in source.files if file.is_announced}
    earlier = {node.text_of("imported_from"): node for node in graph.shelf if node.path in reached}
    pointers: dict[Piece, Pointer] = {}
    for piece in unreached:
        if piece.source.path in announced:
            pointers[piece] = Pointer(piece, plain(piece.source.description))
        elif piece.is_index:
            pointers[piece] = Pointer(piece, f"the whole index; {_AS_FALLBACK}")
        elif piece.was_loaded and (piece.title or not piece.is_blank):
            pointers[piece] = _pointer_to_text(piece)
        elif piece.is_new and not piece.title and piece.source.path in earlier:
            about = f"a newer version of {earlier[piece.source.path].name}"
            pointers[piece] = Pointer(piece, about, plain(piece.source.description))
    notes = {piece.source.path: piece for piece in unreached if not piece.was_loaded}
    for loaded in [piece for piece in unreached if piece.was_loaded]:
        for path, label, hook in _entries_in(loaded, source.graph):
            if note := notes.get(path):
                pointers.setdefault(note, _pointer_to_note(note, label, hook))
    return sorted(pointers.values(), key=lambda pointer: pointer.piece.kind in ("state", "episode"))


def _pointer_to_text(piece: Piece) -> Pointer:
    """Its title, then its first rule, or else its subheadings, or else how it opens."""
    sections = sections_of(piece.text)
    subject = piece.title or stem_of(piece.source.path)
    if sections and not piece.title:
        subject = plain(sections[0].title)
    start = 0
    while sections and not piece.text[start : sections[0].start].strip():  # the opening headings
        start = sections.pop(0).content
    subheadings = ", ".join(plain(section.title) for section in sections)
    rule = first_rule(piece.text) if piece.is_rule else ""
    detail = rule or subheadings or describe(piece.text[start:], 200)
    return Pointer(piece, subject, "" if detail.startswith("|") else detail)


def _pointer_to_note(note: Piece, label: str, hook: str) -> Pointer:
    """In the words of its entry in the index. A label that only repeats its name is left out."""
    about = hook or plain(note.source.description) or describe(note.text, 200)
    new_words = set(slug(label, 200).split("-")) - set(slug(note.name, 200).split("-"))
    if len(new_words) > 1 and not label.endswith(".md"):
        about = f"{label} — {about}"
    return Pointer(note, about, is_optional=True)


def _entries_in(piece: Piece, source: Graph) -> Iterator[tuple[str, str, str]]:
    """The path of each note that an entry leads to, the link's label, and the words after it."""
    for line in filter(INDEX_ENTRY.match, piece.text.split("\n")):
        linked = [source.links.linked_file(path, piece.source) for path, _ in file_links(line)]
        linked += [node for link in wikilinks(line)[0] for node in source.names.find(link)[:1]]
        parts = _ENTRY_PARTS.match(line) if len(linked) == 1 else None
        label, hook = (plain(parts[1] or ""), plain(parts[2])) if parts else ("", "")
        yield from ((node.path, label, hook) for node in linked if node)


def pointer_pieces(pointers: list[Pointer], room: int, namer: Namer) -> Iterator[Piece]:
    """The core node of pointers, in `room` tokens, and a note that lists those that do not fit."""
    if not pointers:
        return
    last_lines = [pointer.line(_WIDTHS[0]) for pointer in pointers if pointer.piece.is_index]
    room = max(room - FIXED_TOKENS - tokens_of("".join(last_lines)), 0)
    rules, others = [], []
    for pointer in sorted(pointers, key=lambda pointer: pointer.is_optional):
        if pointer.piece.is_rule:
            rules.append(pointer)
        elif not pointer.piece.is_index:
            others.append(pointer)
    # Rules choose their width first, but leave up to a third for the other sections' short lines.
    short_lines = [pointer.line(_WIDTHS[-1]) for pointer in others if not pointer.is_optional]
    rule_lines = _lines(rules, room - min(tokens_of("".join(short_lines)), room // 3))
    other_lines = _lines(others, room - tokens_of("".join(rule_lines)))
    unlisted = [*rules[len(rule_lines) :], *others[len(other_lines) :]]
    group = [pointer for pointer in unlisted if not pointer.is_optional]
    if len(group) > _LARGEST_UNGROUPED:
        text = _LEAD + "\n" + "".join(pointer.line(_WIDTHS[0]) for pointer in group)
        contents = _generated(pointers[0].piece, "More imported notes", text, "unfiled", namer)
        yield contents
        topics = shorten(", ".join(pointer.subject for pointer in group[:20]), 120)
        about = f"lists {len(group)} more notes ({topics}); {_AS_FALLBACK}"
        last_lines.append(f"- [[{contents.name}]]: {about}\n")
    else:
        other_lines += [pointer.line(_WIDTHS[-1]) for pointer in group]
    text = _LEAD
    for heading, lines in ((_RULES, rule_lines), (_OTHERS, other_lines + last_lines)):
        if lines:
            text += heading + "".join(lines)
    yield _generated(pointers[0].piece, "When to read", text, "core", namer)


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
