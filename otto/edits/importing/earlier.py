"""Comparing always-loaded text with what earlier imports brought.

Sections that stay in boot are joined into one node, so they cannot be told by their `import_id`.
They are compared with the file's last archived original, and with boot itself. A section that has
changed is imported whole, since a line can mean the opposite without the lines around it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from otto.catalog.node import Node
from otto.catalog.rule_files import RULE_FOLDERS
from otto.edits.importing.files import SourceFile
from otto.edits.importing.indexes import is_entry
from otto.edits.importing.piece import Piece, Role
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.text.frontmatter import body_of
from otto.text.sections import heading_paths, sections_of
from otto.text.terms import is_subsequence

# The titles above a section and its own, and how many sections so far have had those titles.
_SectionKey = tuple[tuple[str, ...], int]
# The frontmatter keys that say when a host loads a rule file.
_SCOPE_KEYS = (*(folder.key for folder in RULE_FOLDERS), "alwaysApply")


class EarlierImports:
    """What a graph has from earlier imports: text in boot, and the archived originals."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        in_boot = [node for node in graph.always_loaded if "imported_from" in node.fields]
        self._boot_sections = [_lines_by_section(graph.unmasked_text(node)) for node in in_boot]
        # If the owner has removed all that was imported into boot, an import brings it again.
        self._originals = _latest_originals(graph) if in_boot else {}

    def without_known_text(self, files: list[SourceFile], pieces: list[Piece]) -> list[Piece]:
        """The pieces, less the always-loaded text that an earlier import joined into a core node.

        A piece that became a node of its own stays, since links may lead to it.
        """
        unmatched: dict[str, list[Piece]] = {}
        for piece in pieces:
            if piece.place.is_new and piece.was_loaded:
                unmatched.setdefault(piece.source.path, []).append(piece)
        new_texts: dict[Piece, str | None] = {}
        for file in files:
            if file.node.path in unmatched:
                new_texts |= self._new_texts(file, unmatched[file.node.path])
        kept = []
        for piece in pieces:
            text = new_texts.get(piece, piece.text)
            if text is not None:
                kept.append(piece.shortened_to(text))
        return kept

    def outdated(self, file: SourceFile) -> Iterator[tuple[Node, list[str]]]:
        """Each living node with lines that the file has dropped from a section, and those lines."""
        dropped = _dropped_lines(self._previous_text(file), file.text)
        if not dropped:
            return
        for node in self._graph.nodes:
            if node.text_of("imported_from") == file.node.path and node.tier not in RECORD:
                lines = _lines(body_of(self._graph.unmasked_text(node)))
                if stale := [line for line in lines if _unnumbered(line) in dropped]:
                    yield node, stale

    def _new_texts(self, file: SourceFile, pieces: list[Piece]) -> dict[Piece, str | None]:
        """For each of the file's pieces, the text to import, or None if it has nothing new."""
        previous_text = self._previous_text(file)
        if previous_text and any(piece.role is Role.INDEX for piece in pieces):
            known_lines = set(_lines(previous_text))
            return {piece: _new_index_text(piece.text, known_lines) for piece in pieces}
        versions = [_lines_by_section(previous_text), *self._boot_sections]
        sections = _lines_by_section(file.text)
        changed = [
            lines
            for key, lines in sections.items()
            if not any(is_subsequence(lines, version.get(key, [])) for version in versions)
        ]
        is_all_new = len(changed) == len(sections)
        return {
            piece: piece.text if is_all_new or _overlaps_any(piece.text, changed) else None
            for piece in pieces
        }

    def _previous_text(self, file: SourceFile) -> str:
        """The file at its last import. Empty if there was none, or it then had another scope."""
        original = self._originals.get(file.node.path)
        if not original or any(
            original.list_of(key) != file.node.list_of(key) for key in _SCOPE_KEYS
        ):
            return ""
        return self._graph.unmasked_text(original)


def _latest_originals(graph: Graph) -> dict[str, Node]:
    """By source path, the last archived copy: `a-original-10` is later than `a-original-9`."""
    copies = [node for node in graph.tier("archive") if node.is_copy]
    copies.sort(key=lambda node: (len(node.name), node.name))
    return {node.text_of("imported_from"): node for node in copies}


def _new_index_text(text: str, known_lines: set[str]) -> str | None:
    """Only the new entries of an index, or all of it if other lines are new. None if none is."""
    new_lines = [line for line in _lines(body_of(text)) if line not in known_lines]
    if not new_lines:
        return None
    if all(map(is_entry, new_lines)):
        return "\n".join([*new_lines, ""])
    return text


def _overlaps_any(text: str, sections: list[list[str]]) -> bool:
    """Whether the text holds all the lines of one of these sections, or is a part of one."""
    lines = _lines(text)
    return any(
        is_subsequence(section, lines) or is_subsequence(lines, section) for section in sections
    )


def _dropped_lines(old_text: str, new_text: str) -> set[str]:
    """The lines, without list numbers, that are gone from the sections which both texts have."""
    new_sections = _lines_by_section(new_text)
    dropped: set[str] = set()
    for key, old_lines in _lines_by_section(old_text).items():
        if key in new_sections:
            dropped |= set(map(_unnumbered, old_lines)) - set(map(_unnumbered, new_sections[key]))
    return dropped


def _lines_by_section(text: str) -> dict[_SectionKey, list[str]]:
    """The lines before the first heading, and those of each section without its subsections."""
    body = body_of(text)
    sections = sections_of(body)
    lines: dict[_SectionKey, list[str]] = {}
    if opening := _lines(body[: sections[0].start] if sections else body):
        lines[(), 1] = opening
    occurrences: Counter[tuple[str, ...]] = Counter()
    for path in heading_paths(sections):
        titles = tuple(section.title for section in path)
        occurrences[titles] += 1
        lines[titles, occurrences[titles]] = _lines(body[path[-1].start : path[-1].own_end])
    return lines


def _lines(text: str) -> list[str]:
    """The lines that are not blank, without trailing spaces."""
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _unnumbered(line: str) -> str:
    return re.sub(r"^\s*\d+[.)] ", "", line)
