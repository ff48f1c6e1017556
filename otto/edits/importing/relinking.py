"""Pointing the links of a source at the nodes that their targets become."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.catalog.node import Node
from otto.catalog.reading import prose_of
from otto.edits.document import Splice
from otto.edits.importing.pieces import Piece
from otto.edits.naming import name_fault
from otto.edits.relink import LOCAL_PATH, as_url
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.text.frontmatter import body_offset
from otto.text.links import beside, labelled_spans, split_target, unquote
from otto.text.sections import sections_of, slug

ATTACHMENTS = "attachments"


class Relinker:
    """`attached` gathers the pictures and other files that links need, old path to new."""

    def __init__(self, source: Graph, pieces: list[Piece]) -> None:
        self._source = source
        self.attached: dict[str, str] = {}
        self._files = set(source.attachments)
        self._pieces: dict[tuple[str, str], Piece] = {}
        targets = [piece for piece in pieces if not (piece.is_original or piece.is_generated)]
        for piece in reversed(targets):
            self._pieces[piece.source.path, ""] = piece
            for section in sections_of(piece.text) if piece.title else ():
                self._pieces[piece.source.path, slug(section.title) or " "] = piece

    def relinked(self, piece: Piece) -> str:
        text = piece.text_with_definitions
        if piece.is_original or piece.is_generated:
            return text
        words = prose_of(text, body_offset(text))
        parts: list[str] = []
        at = 0
        splices = [*self._wikilinks(piece, text, words), *self._paths(piece, words)]
        for start, end, new in sorted(splices):
            if start >= at:
                parts += text[at:start], new
                at = end
        return "".join([*parts, text[at:]])

    def _piece(self, node: Node, heading: str) -> Piece | None:
        return self._pieces.get((node.path, slug(heading))) or self._pieces.get((node.path, ""))

    def _wikilinks(self, piece: Piece, text: str, words: str) -> Iterator[Splice]:
        for start, end, first, bar, second in labelled_spans(words):
            # Dendron writes the label first.
            is_reversed = second and not self._find(first, piece) and self._find(second, piece)
            link = second if is_reversed else first
            if target := self._target(link, piece):
                if is_reversed:
                    yield start, end, f"{target}{bar}{text[start : start + len(first)]}"
                elif target != link:
                    yield start, start + len(first), target

    def _find(self, link: str, piece: Piece) -> list[Node]:
        if link.startswith("#"):
            return [piece.source]
        return self._source.names.find(link.strip(), piece.source.path)

    def _target(self, link: str, piece: Piece) -> str:
        """The link as it has to be spelled now, or nothing if it led nowhere."""
        name, heading = (
            (link, "") if self._source.names.find(link, whole=True) else split_target(link.strip())
        )
        part = link.strip()[len(name) :]
        for node in self._find(link, piece)[:1]:
            if new := self._piece(node, heading):
                is_same = key_of(name) in (key_of(new.name), key_of(new.stem)) and "/" not in name
                return link if is_same or (new is piece and not name) else new.name + part
        for path in self._source.names.attachments_named(name)[:1]:
            if copy := self._attach(path):
                return link if "/" not in name else copy + part
        return ""

    def _paths(self, piece: Piece, words: str) -> Iterator[Splice]:
        for found in re.finditer(LOCAL_PATH, words):
            path = unquote(found[1])
            node = (
                None if path.endswith("/") else self._source.links.linked_file(path, piece.source)
            )
            heading = re.match(r"#([^\s)>]*)", words[found.end(1) : found.end(1) + 200])
            new = node and self._piece(node, unquote(heading[1]) if heading else "")
            target = new.path if new else self._attach(self._file_at(piece.source, path))
            if target:  # every new node is one folder down
                yield (*found.span(1), as_url(f"../{target}"))

    def _file_at(self, note: Node, path: str) -> str:
        """The file beside the note, or else, as Obsidian has it, any that the path fits."""
        if (near := beside(note.path, path)) in self._files:
            return near
        return next(iter(self._source.names.attachments_named(path)), "")

    def _attach(self, path: str) -> str:
        is_fit = not any(map(name_fault, path.split("/")))
        if path in self._files and is_fit:
            return self.attached.setdefault(path, f"{ATTACHMENTS}/{path}")
        return ""
