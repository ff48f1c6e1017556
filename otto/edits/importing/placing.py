"""Giving each piece a free name and file, and pointing the source's links at them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import chain, count

from otto.edits.document import Splice
from otto.edits.importing.pieces import Piece, Place
from otto.edits.moves import LOCAL_PATH, as_url
from otto.edits.naming import FOLDERS, name_problem
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.graph.node import NodeInfo, stem_of
from otto.graph.parsing import prose_of
from otto.text.frontmatter import body_offset
from otto.text.links import (
    beside,
    is_dendron_note,
    is_label_first,
    labelled_spans,
    split_target,
    unquote,
)
from otto.text.sections import sections_of, slug

ATTACHMENTS = "attachments"  # the folder for the files that imported notes link to
# A host would load a file of the graph by itself if it had one of these names.
_HOST_FILES = ("MEMORY", "README", "CLAUDE", "CLAUDE.LOCAL", "AGENTS", "AGENTS.OVERRIDE", "GEMINI")
# In any layout, a file with such a name says little without the name of its folder.
_GENERIC_FILE = r"/(?:index|state|decisions|timeline)\.(?:md|html)\Z"


class Namer:
    """Hands out node names that are unique, even when case and spacing are ignored."""

    def __init__(self, graph: Graph) -> None:
        self._taken = set(graph.names.keys)
        self._numbers: dict[str, Iterator[int]] = {}  # by slug, the suffixes not yet tried

    def claim(self, *candidates: str) -> str:
        """Reserve and return the first free candidate.

        If none is free, the last one's slug is tried, and then that slug with `-2`, `-3` and so on.
        """
        base = slug(candidates[-1], max_bytes=100) or "note"
        numbered = (f"{base}-{number}" for number in self._numbers.setdefault(base, count(2)))
        name = next(name for name in chain(candidates, [base], numbered) if self.is_free(name))
        self._taken.add(key_of(name))
        return name

    def is_free(self, name: str) -> bool:
        return key_of(name) not in self._taken and not name_problem(name)


def name_piece(piece: Piece, namer: Namer) -> None:
    """Set a piece's `place`: a free name and file in its proposed tier.

    A whole file keeps the `name:` in its frontmatter if that is free.
    """
    stem = namer.claim(*_candidate_stems(piece))
    name = stem
    starts_its_file = not piece.title
    if starts_its_file and piece.source.named:
        own_name = piece.source.name
        if key_of(own_name) == key_of(stem) and not name_problem(own_name):
            name = own_name  # it differs from the stem only in case or spacing, so is reserved
        elif namer.is_free(own_name):
            name = namer.claim(own_name)
    piece.place = new_place(name, stem, piece.proposed_tier)


def new_place(name: str, stem: str, tier: str) -> Place:
    return Place(name, stem, tier, path=f"{FOLDERS[tier]}/{stem}.md")


def _candidate_stems(piece: Piece) -> list[str]:
    """The names that would suit the piece's file, best first."""
    path = piece.source.path
    stem = re.sub(r"\.(?:html|mdc|instructions)$", "", stem_of(path))
    folder = posixpath.basename(posixpath.dirname(path))
    if re.search(_GENERIC_FILE, path):  # `api/index.md` gives `api`, and `api/state.md` `api-state`
        stem = folder if stem == "index" else f"{folder}-{stem}"
    if piece.is_source_copy:
        return [slug(f"{stem} original")]
    if piece.title:  # it is a section of its file
        parent = piece.headings_above[-1].title if piece.headings_above else stem
        with_parent = slug(f"{slug(parent, max_bytes=30)} {piece.title}")
        # A short subheading says little alone: `Status` under `Billing` is `billing-status`.
        is_vague = piece.headings_above and len(piece.title.split()) < 3 and not piece.day
        return [with_parent] if is_vague else [slug(piece.title) or stem, with_parent]
    if stem.upper() in _HOST_FILES:  # a host would load a file of that name, such as CLAUDE.md
        return [slug(f"{folder} {stem}" if folder else f"{stem} overview")]
    return [stem, slug(stem) or "note", slug(f"{folder} {stem}")]


class Relinker:
    """Rewrites the links in pieces to point at the new nodes.

    As it does so, `attached` collects the pictures and other files that they link to, as a map from
    old path to new.
    """

    def __init__(self, source: Graph, pieces: list[Piece]) -> None:
        self.attached: dict[str, str] = {}
        self._source = source
        self._attachments = set(source.attachments)
        self._first_pieces: dict[str, Piece] = {}  # by source path
        self._pieces_by_heading: dict[tuple[str, str], Piece] = {}  # by source path and slug
        for piece in pieces:
            if piece.is_source_copy:
                continue
            self._first_pieces.setdefault(piece.source.path, piece)
            if piece.title:
                for section in sections_of(piece.text_with_headings):
                    key = (piece.source.path, slug(section.title))
                    self._pieces_by_heading.setdefault(key, piece)

    def relinked(self, piece: Piece) -> str:
        """The piece's text, with its links pointed at the new nodes. An archived copy's are not."""
        text = piece.whole_text
        if piece.is_source_copy:
            return text
        prose = prose_of(text, body_offset(text))
        splices = [*self._wikilink_splices(piece, text, prose), *self._path_splices(piece, prose)]
        parts: list[str] = []
        position = 0
        for start, end, replacement in sorted(splices):
            if start >= position:  # of two that overlap, the first is taken
                parts += [text[position:start], replacement]
                position = end
        return "".join([*parts, text[position:]])

    def _piece_for(self, node: NodeInfo, heading: str) -> Piece | None:
        """The piece of a source file that has this heading, or else the file's first piece."""
        anchor = slug(heading)
        if anchor and (node.path, anchor) in self._pieces_by_heading:
            return self._pieces_by_heading[node.path, anchor]
        return self._first_pieces.get(node.path)

    def _wikilink_splices(self, piece: Piece, text: str, prose: str) -> Iterator[Splice]:
        """A splice for each `[[link]]` that changes. Dendron's `[[label|link]]` is also swapped.

        `prose` is `text` with its code blanked out, so the two have the same offsets.
        """
        for start, end, first, bar, second in labelled_spans(prose):
            first_end = start + len(first)
            if self._has_label_first(first, second, piece):
                target = self._new_target(second, piece) or second
                yield start, end, f"{target}{bar}{text[start:first_end]}"
            else:
                link = self._new_target(first, piece)
                if link and link != first:
                    yield start, first_end, link

    def _has_label_first(self, first: str, second: str, piece: Piece) -> bool:
        """Whether `[[first|second]]` means `second` as its target, as a link in Dendron does.

        If only one of the two names a note, that one is the target. Otherwise the form of the link
        and of its note decides.
        """
        is_dendron_link = is_label_first(second, is_dendron_note(piece.source.fields))
        first_is_found = bool(self._find(first, piece))
        if second and self._find(second, piece):
            return is_dendron_link or not first_is_found
        return is_dendron_link and not first_is_found

    def _find(self, link: str, piece: Piece) -> NodeInfo | None:
        """The source file that a wikilink in the piece leads to. None if the link is dead."""
        if link.startswith("#"):
            return piece.source
        matches = self._source.names.find(link.strip(), piece.source.path)
        return matches[0] if matches else None

    def _new_target(self, link: str, piece: Piece) -> str | None:
        """What a wikilink's target must be after the import. None if it was a dead link.

        `MEMORY#Deploy` gives `deploy#Deploy` if that section became the node `deploy`. A target
        that still resolves is unchanged. A linked attachment is marked to be copied.
        """
        if self._source.names.find(link, whole=True):  # any `#` is part of the name
            name, heading = link, ""
        else:
            name, heading = split_target(link.strip())
        fragment = link.strip()[len(name) :]  # such as `#Deploy`
        is_by_path = "/" in name
        node = self._find(link, piece)
        if node and (target := self._piece_for(node, heading)):
            place = target.place
            keeps_name = not is_by_path and key_of(name) in (key_of(place.name), key_of(place.stem))
            is_within_piece = target is piece and not name
            return link if keeps_name or is_within_piece else place.name + fragment
        attachments = self._source.names.attachments_named(name)
        if attachments and (new_path := self._attach(attachments[0])):
            return new_path + fragment if is_by_path else link
        return None

    def _path_splices(self, piece: Piece, prose: str) -> Iterator[Splice]:
        """A splice for each `[link](path)` to a note or an attachment of the source."""
        for link in re.finditer(LOCAL_PATH, prose):
            start, end = link.span(1)
            fragment = re.match(r"#([^\s)>]*)", prose[end : end + 200])  # a `#heading` after it
            heading = unquote(fragment[1]) if fragment else ""
            if new_path := self._new_path(unquote(link[1]), heading, piece.source):
                yield start, end, as_url(f"../{new_path}")  # every new node is one folder down

    def _new_path(self, path: str, heading: str, note: NodeInfo) -> str | None:
        """The new path of the file that `note` links to as `path`. None if it is not imported."""
        is_folder = path.endswith("/")
        if not is_folder:
            node = self._source.links.linked_file(path, note)
            if node and (target := self._piece_for(node, heading)):
                return target.place.path
        if (resolved := beside(note.path, path)) in self._attachments:
            return self._attach(resolved)
        # Obsidian takes a file in any folder, if its path ends as the link does.
        attachments = self._source.names.attachments_named(path)
        return self._attach(attachments[0]) if attachments else None

    def _attach(self, path: str) -> str | None:
        """Mark a file to be copied, and return its new path. None if it cannot be copied."""
        if path not in self._attachments or any(map(name_problem, path.split("/"))):
            return None
        return self.attached.setdefault(path, f"{ATTACHMENTS}/{path}")
