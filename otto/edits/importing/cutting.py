"""Cutting a source into pieces, each with the tier that its type, date or heading suggests."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.catalog.host_limits import split_at_cut
from otto.catalog.node import Node, bare_node, stem_of
from otto.edits.importing.files import SourceFile
from otto.edits.importing.indexes import is_index, remarks_in
from otto.edits.importing.piece import Piece, Role
from otto.edits.importing.source import ImportSource
from otto.edits.importing.splitting import split_body
from otto.edits.importing.subjects import MAX_RULES_BYTES, MAX_SUBJECT_BYTES, subjects_of
from otto.files import read_generated
from otto.graph.graph import Graph
from otto.layouts.layout import Layout
from otto.text.lines import size_of
from otto.text.secrets import mask, secret_faults

# The tier for each `type:` that Claude Code gives its notes.
_TIER_OF_TYPE = {"user": "core", "feedback": "gotcha", "project": "state"}


def pieces_of(source: ImportSource, is_small: bool) -> Iterator[Piece]:
    """The pieces of each file, and an archived copy of each that is not imported as it stands.

    `is_small` says that all which the host always loaded will stay in boot.
    """
    for file in source.files:
        pieces = list(_pieces_of_file(file, source.graph.layout, is_small))
        yield from pieces
        is_loaded_monolith = file.is_loaded and file.is_monolith
        if len(pieces) > 1 or file.text != file.raw or is_loaded_monolith:
            yield _original(file.node, file.raw)
    if source.graph.layout.host_dreams:
        yield from _host_dreams(source.graph)


def _pieces_of_file(file: SourceFile, layout: Layout, is_small: bool) -> Iterator[Piece]:
    """A file's pieces. In a small source, text past the host's limit is a piece of its own."""
    text, never_loaded = file.text, ""
    if file.is_loaded and is_small:
        text, never_loaded = split_at_cut(layout, text)
    for piece in _cut(file, text, is_small):
        is_long = file.is_monolith and size_of(piece.text) > MAX_SUBJECT_BYTES
        if is_long and not is_small and piece.was_loaded and piece.is_rule:
            yield from _parts_of_rules(piece)
        else:
            yield piece
    if never_loaded:
        title = f"{stem_of(file.node.path)} continued"
        yield Piece(file.node, never_loaded, "unfiled", title=title)


def _cut(file: SourceFile, text: str, is_small: bool) -> list[Piece]:
    """An index and its remarks, or the subjects of a monolith, or else the text as one piece."""
    if not file.is_monolith:
        return [_whole(file, text, Role.TEXT)]
    if not (file.is_loaded and is_index(file.node, text)):
        return _subject_pieces(file, text) or [_whole(file, text, Role.TEXT)]
    pieces = [_whole(file, text, Role.INDEX)]
    # A large index leaves boot, but what it says between its entries may stay.
    if not is_small and (remarks := remarks_in(text)):
        title = f"{stem_of(file.node.path)} remarks"
        pieces.append(Piece(file.node, remarks, "core", title=title, was_loaded=True))
    return pieces


def _whole(file: SourceFile, text: str, role: Role) -> Piece:
    """One piece that stands for the whole file."""
    return Piece(
        file.node,
        text,
        "gotcha" if file.globs else _proposed_tier(file.node),
        role=role,
        day=file.node.day,
        was_loaded=file.is_loaded,
        globs=file.globs,
    )


def _proposed_tier(node: Node) -> str:
    """Its tier in the source, or the one for its `type:` or a file name such as `user_role.md`."""
    if node.tier == "ledger":
        return "archive"
    if node.tier != "unfiled" or not node.named:
        return node.tier
    note_type = node.text_of("type") or re.split("[_-]", stem_of(node.path))[0]
    return _TIER_OF_TYPE.get(note_type.lower(), "unfiled")


def _subject_pieces(file: SourceFile, text: str) -> list[Piece]:
    """A piece for each subject in the text. Empty if there is only one."""
    definitions = {label: line for line, label in re.findall(r"(?m)^((\[[^\]\n]+\]): .*)", text)}
    return [
        Piece(
            file.node,
            subject.text,
            subject.tier,
            title=subject.title,
            day=subject.day,
            was_loaded=file.is_loaded,
            definitions=definitions,
            headings_above=subject.headings_above,
            open_headings=subject.open_headings,
        )
        for subject in subjects_of(file.node, text)
    ]


def _parts_of_rules(whole: Piece) -> Iterator[Piece]:
    """A long list of rules in parts, so that some of them can stay in boot."""
    texts = split_body(whole.text, MAX_RULES_BYTES)
    is_only_headings = all(line.startswith("#") for line in texts[0].split("\n") if line)
    if is_only_headings:  # a heading stays with its text
        texts[:2] = ["".join(texts[:2])]
    for number, text in enumerate(texts, 1):
        title = whole.title
        headings_above = whole.headings_above
        if number > 1:
            title = f"{whole.title or stem_of(whole.source.path)} part {number}"
            headings_above = whole.open_headings
        yield Piece(
            whole.source,
            text,
            whole.proposed_tier,
            title=title,
            day=whole.day,
            was_loaded=whole.was_loaded,
            definitions=whole.definitions,
            headings_above=headings_above,
            open_headings=whole.open_headings,
        )


def _host_dreams(source: Graph) -> Iterator[Piece]:
    """Archived copies of the summaries that the host wrote, which are not nodes in its layout."""
    for path in sorted(source.attachments):
        is_dream = path.startswith(source.layout.host_dreams) and path.endswith(".md")
        if is_dream and (text := read_generated(source.root, path)):
            yield _original(bare_node(path, "archive", secret_faults(text)), mask(text))


def _original(node: Node, text: str) -> Piece:
    return Piece(node, text, "archive", role=Role.ORIGINAL, title=f"{stem_of(node.path)} original")
