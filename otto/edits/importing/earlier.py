"""Comparing always-loaded text with what earlier imports brought.

Sections that stay in boot are joined into one node, so they cannot be told by their `import_id`.
They are compared with the file's last archived original, and with boot itself. A section that has
changed is imported whole, since a line can mean the opposite without the lines around it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from otto.catalog.node import Node
from otto.edits.importing.files import SourceFile
from otto.edits.importing.pieces import INDEX_ENTRY, Piece
from otto.edits.importing.scopes import RULE_FOLDERS
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.text.frontmatter import body_of
from otto.text.sections import Section, sections_of

_Path = tuple[str, ...]  # the titles of a section and of those above it


class EarlierImports:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        in_boot = [node for node in graph.always_loaded if "imported_from" in node.fields]
        self._in_boot = [_sections(graph.unmasked_text(node)) for node in in_boot]
        self._originals: dict[str, Node] = {}  # the last of each source path
        # If the owner has removed all that was imported into boot, an import brings it again.
        archive = graph.tier("archive") if in_boot else []
        for node in sorted(archive, key=lambda node: (len(node.name), node.name)):
            if node.is_copy:
                self._originals[node.text_of("imported_from")] = node

    def news(self, file: SourceFile, pieces: list[Piece]) -> Iterator[Piece]:
        """The pieces of a file that have something new. An index is cut down to its new entries."""
        before = self._text_before(file)
        if before and any(piece.is_index for piece in pieces):
            yield from _with_new_entries(pieces, set(_lines(before)))
            return
        known = [_sections(before), *self._in_boot]
        sections = _sections(file.text)
        changed = [
            lines
            for path, lines in sections.items()
            if not any(_is_part_of(lines, earlier.get(path, [])) for earlier in known)
        ]
        for piece in pieces:
            own = _lines(piece.text)
            if len(changed) == len(sections) or any(_overlap(lines, own) for lines in changed):
                yield piece

    def outdated(self, file: SourceFile) -> Iterator[tuple[Node, list[str]]]:
        """The nodes that still have lines which the file has dropped from a section it keeps."""
        now = _sections(file.text)
        dropped: set[str] = set()
        for path, lines in _sections(self._text_before(file)).items():
            dropped |= set(map(_unnumbered, lines)) - set(map(_unnumbered, now.get(path, lines)))
        if not dropped:
            return
        for node in self._graph.nodes:
            if node.text_of("imported_from") == file.node.path and node.tier not in RECORD:
                lines = _lines(body_of(self._graph.unmasked_text(node)))
                if stale := [line for line in lines if _unnumbered(line) in dropped]:
                    yield node, stale

    def _text_before(self, file: SourceFile) -> str:
        """The file at its last import. Nothing if it was then a rule with another scope."""
        original = self._originals.get(file.node.path)
        if not original:
            return ""
        scope = [*(folder.key for folder in RULE_FOLDERS), "alwaysApply"]
        is_same_scope = all(original.list_of(key) == file.node.list_of(key) for key in scope)
        return self._graph.unmasked_text(original) if is_same_scope else ""


def _with_new_entries(pieces: list[Piece], known: set[str]) -> Iterator[Piece]:
    for piece in pieces:
        new = [line for line in _lines(body_of(piece.text)) if line not in known]
        if new and all(map(INDEX_ENTRY.match, new)):
            piece.text = "\n".join([*new, ""])
        if new:
            yield piece


def _sections(text: str) -> dict[_Path, list[str]]:
    """The lines of each section, without those of its subsections."""
    body = body_of(text)
    sections = sections_of(body)
    starts = [*(section.start for section in sections), len(body)]
    found: dict[_Path, list[str]] = {(): _lines(body[: starts[0]])}
    above: list[Section] = []
    repeats: Counter[_Path] = Counter()
    for section, (start, end) in zip(sections, pairwise(starts), strict=True):
        above = [*(outer for outer in above if outer.level < section.level), section]
        path = tuple(outer.title for outer in above)
        repeats[path] += 1  # two sections may have the same titles
        key = (*path, str(repeats[path]))
        found[key] = _lines(body[start:end])
    return {path: lines for path, lines in found.items() if lines}


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _unnumbered(line: str) -> str:
    return re.sub(r"^\s*\d+[.)] ", "", line)


def _is_part_of(lines: list[str], others: list[str]) -> bool:
    """Whether the others have all these lines, in the same order."""
    rest = iter(others)
    return all(line in rest for line in lines)


def _overlap(section: list[str], piece: list[str]) -> bool:
    return _is_part_of(section, piece) or _is_part_of(piece, section)
