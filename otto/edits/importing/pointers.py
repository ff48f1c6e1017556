"""The lines in boot that lead to what an import moved out of it."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.edits.importing.indexes import is_entry, label_and_summary
from otto.edits.importing.piece import Piece, Role
from otto.edits.importing.placing import Namer, name_piece
from otto.edits.importing.rules import first_rule
from otto.edits.importing.source import ImportSource
from otto.graph.graph import Graph
from otto.text.display import shorten
from otto.text.lines import tokens_of, weight_of
from otto.text.links import file_links, wikilinks
from otto.text.sections import sections_of, slug
from otto.text.wording import describe, plain

FIXED_TOKENS = 90  # the introduction, the headings, and the line that leads to the overflow
# The widths to try for a line, in characters after the note's name.
_WIDEST = 160
_USUAL_WIDTH = 120
_NARROWEST = 40
_WIDTHS = (_WIDEST, _USUAL_WIDTH, 90, 70, 55, _NARROWEST)
_MIN_DETAIL_WIDTH = 25
# So few lines that do not fit cost less than a line that leads to a list of them.
_MAX_OVERFLOW_IN_BOOT = 2
_INTRODUCTION = "Before you work on what a line names, read its note with `otto read NAME`.\n"
_AS_FALLBACK = "read it if no line here fits your task"


class Pointer(NamedTuple):
    """`subject` says when to read the piece. An optional pointer repeats an entry of an index."""

    piece: Piece
    subject: str
    detail: str = ""
    is_optional: bool = False

    def line(self, width: int) -> str:
        """`- [[name]]: subject — detail`, with at most `width` characters after the name."""
        text = self.subject
        if self.detail and len(text) + _MIN_DETAIL_WIDTH <= width:
            text += f" — {self.detail}"
        return f"- [[{self.piece.place.name}]]: {shorten(text, width)}\n"

    @property
    def tokens(self) -> int:
        return tokens_of(self.line(_USUAL_WIDTH))


def pointers_of(source: ImportSource, pieces: list[Piece], graph: Graph) -> list[Pointer]:
    """A pointer for each piece that the host loaded or named at every start, old state last.

    A piece that the graph's boot already leads to needs none.
    """
    reached = graph.near_boot()
    unreached = [piece for piece in pieces if piece.is_content and piece.place.path not in reached]
    announced = {file.node.path for file in source.files if file.is_announced}
    earlier = {node.text_of("imported_from"): node for node in graph.shelf if node.path in reached}
    pointers: dict[Piece, Pointer] = {}
    for piece in unreached:
        path = piece.source.path
        if path in announced:
            pointers[piece] = Pointer(piece, plain(piece.source.description))
        elif piece.role is Role.INDEX:
            pointers[piece] = Pointer(piece, f"the whole index; {_AS_FALLBACK}")
        elif piece.was_loaded and (piece.title or not piece.is_blank):
            pointers[piece] = _pointer_to_loaded_text(piece)
        elif piece.place.is_new and not piece.title and path in earlier:
            subject = f"a newer version of {earlier[path].name}"
            pointers[piece] = Pointer(piece, subject, plain(piece.source.description))
    for pointer in _pointers_from_entries(unreached, source.graph):
        pointers.setdefault(pointer.piece, pointer)
    return sorted(
        pointers.values(), key=lambda pointer: pointer.piece.proposed_tier in ("state", "episode")
    )


def _pointer_to_loaded_text(piece: Piece) -> Pointer:
    """A pointer with the piece's title, and its first rule, its subheadings or how it opens."""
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
    is_table_row = detail.startswith("|")
    return Pointer(piece, subject, "" if is_table_row else detail)


def _pointers_from_entries(pieces: list[Piece], source: Graph) -> Iterator[Pointer]:
    """An optional pointer for each note that an index entry in the loaded pieces links to."""
    notes = {piece.source.path: piece for piece in pieces if not piece.was_loaded}
    loaded = [piece for piece in pieces if piece.was_loaded]
    for piece in loaded:
        for entry in filter(is_entry, piece.text.split("\n")):
            targets = _link_targets(entry, piece.source, source)
            # The words of an entry with several links do not describe any one note.
            label, summary = label_and_summary(entry) if len(targets) == 1 else ("", "")
            for target in targets:
                if target and target.path in notes:
                    yield _pointer_to_note(notes[target.path], label, summary)


def _link_targets(line: str, file: Node, source: Graph) -> list[Node | None]:
    """The nodes that a line of the file links to, with None for a dead link to a path."""
    targets = [source.links.linked_file(path, file) for path, _ in file_links(line)]
    names, _ = wikilinks(line)
    for name in names:
        if matches := source.names.find(name):
            targets.append(matches[0])
    return targets


def _pointer_to_note(note: Piece, label: str, summary: str) -> Pointer:
    """A pointer in the words of the note's index entry, less a label that repeats its name."""
    subject = summary or plain(note.source.description) or describe(note.text, 200)
    new_words = set(slug(label, 200).split("-")) - set(slug(note.place.name, 200).split("-"))
    if len(new_words) > 1 and not label.endswith(".md"):
        subject = f"{label} — {subject}"
    return Pointer(note, subject, is_optional=True)


def pointer_pieces(pointers: list[Pointer], room: int, namer: Namer) -> Iterator[Piece]:
    """The core node of pointers, in `room` tokens, and a note that lists those that do not fit."""
    if not pointers:
        return
    source = pointers[0].piece.source
    indexes = [pointer for pointer in pointers if pointer.piece.role is Role.INDEX]
    last_lines = [pointer.line(_WIDEST) for pointer in indexes]
    room = max(room - FIXED_TOKENS - tokens_of("".join(last_lines)), 0)
    rules, others = [], []
    for pointer in sorted(pointers, key=lambda pointer: pointer.is_optional):
        if pointer.piece.is_rule:
            rules.append(pointer)
        elif pointer.piece.role is not Role.INDEX:
            others.append(pointer)

    # Rules choose their width first, but leave up to a third for the other sections' short lines.
    short_lines = [pointer.line(_NARROWEST) for pointer in others if not pointer.is_optional]
    rule_lines = _fit_lines(rules, room - min(tokens_of("".join(short_lines)), room // 3))
    other_lines = _fit_lines(others, room - tokens_of("".join(rule_lines)))
    unlisted = [*rules[len(rule_lines) :], *others[len(other_lines) :]]
    overflow = [pointer for pointer in unlisted if not pointer.is_optional]
    if len(overflow) > _MAX_OVERFLOW_IN_BOOT:
        to_overflow = _pointer_to_list(overflow, source, namer)
        yield to_overflow.piece
        last_lines.append(f"- [[{to_overflow.piece.place.name}]]: {to_overflow.subject}\n")
    else:
        other_lines += [pointer.line(_NARROWEST) for pointer in overflow]

    text = _INTRODUCTION
    if rule_lines:
        text += "\n## Rules and feedback\n\n" + "".join(rule_lines)
    if other_lines or last_lines:
        text += "\n## Other notes\n\n" + "".join(other_lines + last_lines)
    yield _generated_piece(source, "When to read", text, "core", namer)


def _pointer_to_list(pointers: list[Pointer], source: Node, namer: Namer) -> Pointer:
    """One pointer in place of many: it leads to a new note that lists them."""
    text = _INTRODUCTION + "\n" + "".join(pointer.line(_WIDEST) for pointer in pointers)
    note = _generated_piece(source, "More imported notes", text, "unfiled", namer)
    topics = shorten(", ".join(pointer.subject for pointer in pointers[:20]), _USUAL_WIDTH)
    return Pointer(note, f"lists {len(pointers)} more notes ({topics}); {_AS_FALLBACK}")


def _fit_lines(pointers: list[Pointer], room: int) -> list[str]:
    """The widest lines that all fit in `room` tokens, or else as many of the narrowest as do."""
    for width in _WIDTHS:
        lines = [pointer.line(width) for pointer in pointers]
        if tokens_of("".join(lines)) <= room:
            return lines
    fitting = []
    free_weight = 4 * room
    for line in lines:
        free_weight -= weight_of(line)
        if free_weight < 0:
            break
        fitting.append(line)
    return fitting


def _generated_piece(source: Node, title: str, text: str, tier: str, namer: Namer) -> Piece:
    """A named piece of Otto's own text, which counts as imported from `source`."""
    piece = Piece(source, f"# {title}\n\n{text}", tier, role=Role.GENERATED, title=title)
    name_piece(piece, namer)
    return piece
