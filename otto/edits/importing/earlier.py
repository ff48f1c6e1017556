"""Comparing a source with what earlier imports brought.

Sections that stay in boot are joined into one node, so they have no `import_id` of their own.
They are compared with the file's last archived original, and with boot itself. A section that has
changed is imported whole, since a line can mean the opposite without the lines around it.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from otto.edits.importing.pieces import Piece, Place, SourceFile
from otto.graph.graph import Graph
from otto.graph.instructions import rule_folder_of
from otto.graph.layouts import HISTORY_TIERS
from otto.graph.node import NodeInfo, stem_of
from otto.text.frontmatter import body_of, body_offset
from otto.text.links import opens_with_link
from otto.text.markdown import without_comments
from otto.text.sections import heading_paths, sections_of
from otto.text.terms import is_subsequence

# A section's path of titles, and which occurrence of that path it is, from 1.
_SectionKey = tuple[tuple[str, ...], int]


class EarlierImports:
    """What a graph has from earlier imports: text in boot, and the archived originals."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        in_boot = [node for node in graph.always_loaded if "imported_from" in node.fields]
        texts = [(node, graph.unmasked_text(node)) for node in in_boot]
        self._boot_sections = [_lines_by_section(text) for _, text in texts]
        self._boot_lines = {line: node for node, text in texts for line in _lines(text)}
        self._originals = _latest_originals(graph)

    def place_known_pieces(self, files: list[SourceFile], pieces: list[Piece]) -> None:
        """Set the `place` of each piece that was imported before to the node that has it.

        A piece of an index that has only gained entries is shortened to the new entries.
        """
        nodes_by_id = {node.text_of("import_id"): node for node in self._graph.nodes}
        unmatched: dict[str, list[Piece]] = {}
        for piece in pieces:
            # A piece whose id is unknown may still be matched by its text.
            if piece.was_always_loaded:  # unless the user has since removed all imports from boot
                may_match_by_text = bool(self._boot_sections)
            else:  # if it is a section, and not a whole file
                may_match_by_text = bool(piece.title)
            node = nodes_by_id.get(piece.id)
            # A rule that had globs, and is now always loaded, needs a new node.
            had_globs = node and (node.list_of("paths") or node.list_of("match"))
            was_scoped = piece.was_always_loaded and had_globs
            if node and not was_scoped:
                piece.place = _place_of(node)
            elif may_match_by_text and not piece.is_source_copy:
                unmatched.setdefault(piece.source.path, []).append(piece)
        for file in files:
            if file.node.path in unmatched:
                self._match_by_section(file, unmatched[file.node.path])

    def nodes_with_deleted_lines(self, file: SourceFile) -> Iterator[tuple[NodeInfo, list[str]]]:
        """Each living node that still has lines since deleted from the file, and those lines."""
        dropped = _dropped_lines(self._previous_text(file), file.text)
        if not dropped:
            return
        for node in self._graph.nodes:
            if node.text_of("imported_from") == file.node.path and node.tier not in HISTORY_TIERS:
                lines = _lines(body_of(self._graph.unmasked_text(node)))
                if stale := [line for line in lines if _unnumbered(line) in dropped]:
                    yield node, stale

    def _match_by_section(self, file: SourceFile, pieces: list[Piece]) -> None:
        """Place each piece whose sections are unchanged on the node that already has its text.

        A section is unchanged if the last import's original, or a node in boot, has all its lines
        in order under the same headings. A piece with a changed section stays new, and so is
        imported; if it is an index, it is shortened to its new entries.
        """
        previous_text = without_comments(self._previous_text(file))
        versions = [_lines_by_section(previous_text), *self._boot_sections]
        sections = _lines_by_section(file.text)
        changed_sections = [
            lines
            for key, lines in sections.items()
            if not any(is_subsequence(lines, version.get(key, [])) for version in versions)
        ]
        is_all_new = len(changed_sections) == len(sections)
        known_lines = set(_lines(previous_text))
        for piece in pieces:
            if is_all_new or _overlaps_any(piece.text_with_headings, changed_sections):
                piece.text = _only_new_entries(piece.text, known_lines)
            elif node := self._boot_node_with(piece) or self._originals.get(file.node.path):
                piece.place = _place_of(node)

    def _boot_node_with(self, piece: Piece) -> NodeInfo | None:
        """The node in boot that has a piece's last line, if boot has all its lines."""
        nodes = [self._boot_lines.get(line) for line in _lines(body_of(piece.text))]
        return nodes[-1] if nodes and all(nodes) else None

    def _previous_text(self, file: SourceFile) -> str:
        """The file's text at its last import. Empty if there was none.

        It is also empty for a rule file whose frontmatter has changed, since that says when the
        host loads the rule, which must then be imported afresh.
        """
        original = self._originals.get(file.node.path)
        text = body_of(self._graph.unmasked_text(original)) if original else ""
        if rule_folder_of(file.node.path) and _frontmatter(text) != _frontmatter(file.raw):
            return ""
        return text


def _frontmatter(text: str) -> list[str]:
    """The words of the frontmatter, to compare it with spacing ignored."""
    return text[: body_offset(text)].split()


def _latest_originals(graph: Graph) -> dict[str, NodeInfo]:
    """By source path, the last archived copy: `a-original-10` is later than `a-original-9`."""
    copies = [node for node in graph.tier("archive") if node.is_imported_original]
    copies.sort(key=lambda node: (len(node.name), node.name))
    return {node.text_of("imported_from"): node for node in copies}


def _place_of(node: NodeInfo) -> Place:
    return Place(node.name, stem_of(node.path), node.tier, node.path, is_new=False)


def _only_new_entries(text: str, known_lines: set[str]) -> str:
    """The new lines of a text, if it has old ones too and each new one starts with a link.

    That is an index which has gained entries. Any other text is returned whole.
    """
    lines = _lines(body_of(text))
    new_lines = [line for line in lines if line not in known_lines]
    if 0 < len(new_lines) < len(lines) and all(map(opens_with_link, new_lines)):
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
    """The lines of each section, without its subsections.

    The key `(("Ops", "Deploy"), 2)` is the second `Deploy` under `Ops`, and `((), 1)` is the text
    before the first heading.
    """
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
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _unnumbered(line: str) -> str:
    return re.sub(r"^\s*\d+[.)] ", "", line)
