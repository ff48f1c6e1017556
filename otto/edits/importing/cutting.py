"""Cutting a source into pieces: a note stays whole, and a file of many subjects is cut up.

A file `is_loaded` if its host loaded it in every session, and `is_monolith` if it may hold many
subjects. `keep` has the headings that the user chose for the core, with `--keep`.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from otto.edits.importing.pieces import Heading, Piece, SourceFile
from otto.edits.importing.source import ImportSource
from otto.errors import OttoError
from otto.graph.files import read_text_or_empty
from otto.graph.graph import Graph
from otto.graph.host_limits import split_at_cut
from otto.graph.node import NodeInfo, bare_node, stem_of
from otto.text.commonmark import EMPTY, HEADING, PARAGRAPH, UNDERLINE, Line, LineReader
from otto.text.dates import day_in
from otto.text.display import quoted
from otto.text.frontmatter import body_offset
from otto.text.lines import ended, size_of, whole_lines
from otto.text.markdown import BLANK, prose_of_mdx
from otto.text.secrets import mask, secret_problems
from otto.text.sections import Section, has_heading, heading_level, sections_of, suggest_heading
from otto.text.sentences import strip_markup

# The ranks of cut points. Lower is better, and the rank of a heading is its level, 1 to 6.
_BETWEEN_BLOCKS, _BETWEEN_ITEMS, _BETWEEN_LINES, _AFTER_LEAD_IN = range(7, 11)
# An opening or closing tag. The groups are its slash, its name and its attributes.
_TAG = re.compile(r"""<(/?)([A-Za-z][\w:-]*)(\s(?:"[^"\n]*"|'[^'\n]*'|[^<>"']){0,1000})?>""")
_MAX_OPEN_TAGS = 8  # the most nested tags that are reopened after a cut
# The tier for each `type:` that Claude Code gives its notes.
_TIER_OF_TYPE = {"user": "core", "feedback": "gotcha", "project": "state"}
_MAX_SECTION_BYTES = 3000  # a larger one is cut at its subsections
_MAX_INTRODUCTION_BYTES = 400  # a shorter one is copied into each subsection, and gets no note
_FRONTMATTER_BYTES = 2000  # the part of `nodeByteCap` that is kept free for a node's frontmatter


class TaggedBlock(NamedTuple):
    """The span of a block such as `<important if="you write tests">…</important>`.

    `tag` is its opening tag, with the attributes.
    """

    start: int
    end: int
    name: str
    tag: str


def pieces_of(source: ImportSource, keep: Sequence[str], node_cap: int) -> Iterator[Piece]:
    """The pieces of each file, and an archived copy of each file that is cut up or changed.

    Any summaries that the host wrote of its memory are archived too. `node_cap` is in bytes.
    """
    _require_headings(source, keep)
    for file in source.files:
        text, over_host_limit = file.text, ""
        if file.is_loaded:  # a host truncates a long file, so that part becomes a plain note
            text, over_host_limit = split_at_cut(source.graph.layout, text)
        if _kept_sections(sections_of(over_host_limit), keep):  # `--keep` overrides the limit
            text, over_host_limit = file.text, ""
        if file.is_monolith:
            pieces = _Cutter(file, text, keep, node_cap).pieces()
        else:
            pieces = [_whole(file, text)]
        if over_host_limit:
            title = f"{stem_of(file.node.path)} continued"
            pieces.append(Piece(file.node, over_host_limit, "unfiled", title=title))
        yield from pieces
        is_altered = len(pieces) > 1 or file.text != file.raw
        if is_altered or (file.is_loaded and file.is_monolith):  # a later import compares with it
            yield _archived_copy(file.node, file.raw)
    if source.graph.layout.host_dreams:
        yield from _host_dreams(source.graph)


def _require_headings(source: ImportSource, keep: Sequence[str]) -> None:
    if not keep:
        return
    monoliths = [file for file in source.files if file.is_monolith]
    sections = [section for file in monoliths for section in sections_of(file.text)]
    for heading in keep:
        if not _kept_sections(sections, [heading]):
            message = f"the source has no heading {quoted(heading)} to keep"
            raise OttoError(message, suggest_heading(heading, sections))


def _kept_sections(sections: list[Section], keep: Sequence[str]) -> list[Section]:
    return [section for section in sections if any(has_heading(section, title) for title in keep)]


def _whole(file: SourceFile, text: str) -> Piece:
    """A file as one piece. A rule that applies only to some globs becomes a note."""
    return Piece(
        file.node,
        text,
        "unfiled" if file.globs else _proposed_tier(file.node),
        day=file.node.day,
        was_always_loaded=file.is_loaded,
        was_listed_by_host=file.is_listed_by_host,
        globs=file.globs,
    )


def _proposed_tier(node: NodeInfo) -> str:
    """The node's tier in the source, except that a ledger goes to the archive.

    A plain note with a `name:` key, as Claude Code writes, goes by its `type:` or its file name's
    prefix: `type: feedback` gives `gotcha`, and `user_role.md` gives `core`.
    """
    if node.tier == "ledger":
        return "archive"
    if node.tier != "unfiled" or not node.named:
        return node.tier
    note_type = node.text_of("type") or re.split("[_-]", stem_of(node.path))[0]
    return _TIER_OF_TYPE.get(note_type.lower(), "unfiled")


class _Cutter:
    """Cuts one file at its headings."""

    def __init__(self, file: SourceFile, text: str, keep: Sequence[str], node_cap: int) -> None:
        self._file = file
        self._text = text
        self._cut_points = _CutPoints(text, max_block=node_cap - _FRONTMATTER_BYTES)
        sections = sections_of(text)
        # Leave out the headings before which no cut is allowed, as inside a tagged block.
        self._sections = [one for one in sections if one.start in self._cut_points.ranks]
        if len(_section_groups(self._sections)) == 1 and self._sections[0].level == 1:
            del self._sections[0]  # a title over the whole file is part of the opening
        self._kept_spans = [(kept.start, kept.end) for kept in _kept_sections(sections, keep)]
        # Link and footnote definitions: `[label]: target`.
        definitions = re.findall(r"(?m)^((\[[^\]\n]+\]): .*)", text)
        self._definitions = {label: line for line, label in definitions}

    def pieces(self) -> list[Piece]:
        sections = self._sections
        if len(sections) < 2 and not self._file.is_loaded and not self._kept_spans:  # one subject
            return [_whole(self._file, self._text)]
        opening_end = sections[0].start if sections else len(self._text)
        return [*self._opening_pieces(opening_end), *self._cut(sections, len(self._text), above=())]

    def _opening_pieces(self, end: int) -> Iterator[Piece]:
        """The pieces for the text before the first section, which starts at `end`.

        That is one piece, unless the host always loaded the file. Then a long text is cut by size,
        so that a part of it can stay in boot.
        """
        offsets = [0, end]
        if self._file.is_loaded:
            offsets = self._cut_points.split(end, _MAX_SECTION_BYTES)
        for number, (start, stop) in enumerate(pairwise(offsets), 1):
            title = f"{stem_of(self._file.node.path)} part {number}" if number > 1 else ""
            if self._text[start:stop].strip():
                yield self._piece(start, stop, title)

    def _cut(
        self, sections: list[Section], end: int, above: tuple[Heading, ...]
    ) -> Iterator[Piece]:
        """A piece for each outermost section, or for each subsection if it has several subjects.

        The text before the first subsection is an introduction. A short one is repeated above each
        subsection, and a long one becomes a piece of its own. `above` has the enclosing headings.
        """
        groups = _section_groups(sections)
        ends = [*(group[0].start for group in groups[1:]), end]
        for (section, *inner), group_end in zip(groups, ends, strict=False):
            title = strip_markup(section.title) or "section"
            if not inner or not self._has_several_subjects(section, inner, group_end):
                yield self._piece(section.start, group_end, title, above)
                continue
            heading = Heading(section.start, title, self._text[section.start : inner[0].start])
            if size_of(heading.text) > _MAX_INTRODUCTION_BYTES:
                heading_line = self._text[section.start : section.content] + "\n"
                heading = heading._replace(text=heading_line)
                yield self._piece(section.start, inner[0].start, title, above, heading)
            yield from self._cut(inner, group_end, (*above, heading))

    def _has_several_subjects(self, section: Section, inner: list[Section], end: int) -> bool:
        """Whether a section is large, has dated entries, or has a part that the user chose."""
        is_large = size_of(self._text[section.start : end]) > _MAX_SECTION_BYTES
        has_kept_part = any(section.start < start < end for start, _ in self._kept_spans)
        return is_large or has_kept_part or any(self._day_of(entry.title) for entry in inner)

    def _day_of(self, title: str) -> date | None:
        """The date that a heading starts with. None in an always-loaded file, which is no log."""
        return None if self._file.is_loaded else day_in(strip_markup(title)[: len("YYYY-MM-DD")])

    def _piece(
        self,
        start: int,
        end: int,
        title: str,
        above: tuple[Heading, ...] = (),
        heading: Heading | None = None,
    ) -> Piece:
        """The piece for `text[start:end]`. It is an episode if it is under a dated heading.

        `above` has the enclosing headings. `heading` is its own, if it introduces subsections.
        """
        day = self._day_of(title)
        for outer in reversed(above):
            day = day or self._day_of(outer.title)
        overlaps_kept_span = any(first < end and start < last for first, last in self._kept_spans)
        return Piece(
            self._file.node,
            self._cut_points.slice(start, end),
            "episode" if day else "unfiled",
            title=title,
            day=day,
            was_always_loaded=self._file.is_loaded,
            is_chosen_by_user=overlaps_kept_span,
            is_section=bool(self._sections) and start >= self._sections[0].start,
            definitions=self._definitions,
            headings_above=above,
            heading=heading,
        )


def _section_groups(sections: list[Section]) -> list[list[Section]]:
    """A list for each outermost section: that section, and then all its subsections."""
    groups: list[list[Section]] = []
    for section in sections:
        if groups and section.level > groups[-1][0].level:
            groups[-1].append(section)
        else:
            groups.append([section])
    return groups


def _host_dreams(source: Graph) -> Iterator[Piece]:
    """Archived copies of the summaries that the host wrote, which are not nodes in its layout."""
    for path in sorted(source.attachments):
        is_dream = path.startswith(source.layout.host_dreams) and path.endswith(".md")
        if is_dream and (text := read_text_or_empty(source.root, path)):
            yield _archived_copy(bare_node(path, "archive", secret_problems(text)), mask(text))


def _archived_copy(node: NodeInfo, text: str) -> Piece:
    return Piece(node, text, "archive", title=f"{stem_of(node.path)} original", is_source_copy=True)


# Where a text may be cut: never inside a code block, a list item or a tagged block.


def split_body(body: str, limit: int, weigh: Callable[[str], int]) -> list[str]:
    """Split a body into parts that `weigh` at most `limit`, except those that cannot be cut."""
    if weigh(body) <= limit:
        return [body]
    limit_in_chars = len(body) * limit // weigh(body)
    cuts = _CutPoints(body, max_block=limit_in_chars)
    return [cuts.slice(start, end) for start, end in pairwise(cuts.split(len(body), limit, weigh))]


class _CutPoints:
    """The offsets at which a text may be cut, each with its rank.

    A tagged block of more than `max_block` characters would fit in no node. So it may be cut too,
    and each slice of it is wrapped in its tags.
    """

    def __init__(self, text: str, max_block: int) -> None:
        self._text = text
        blocks = tagged_blocks(text)
        self._oversized = [block for block in blocks if block.end - block.start > max_block]
        whole_blocks = [block for block in blocks if block.end - block.start <= max_block]
        self.ranks = _ranks_by_offset(text, whole_blocks)
        self._offsets = list(self.ranks)

    def slice(self, start: int, end: int) -> str:
        """`text[start:end]`, wrapped in the tags of each block that it cuts through."""
        opened = "".join(f"{block.tag}\n" for block in self._oversized_at(start))
        closed = "".join(f"</{block.name}>\n" for block in reversed(self._oversized_at(end)))
        text = self._text[start:end]
        return opened + (ended(text) + closed if closed else text)

    def split(self, end: int, limit: int, weigh: Callable[[str], int] = size_of) -> list[int]:
        """The boundaries, from 0 to `end`, of the fewest parts that each weigh at most `limit`.

        The best-ranked cut points are used. A part weighs more only if it cannot be cut.
        """
        offsets = [0]
        weight = 0
        for start, stop in self._fitting_spans(0, end, limit, weigh):
            span_weight = weigh(self.slice(start, stop))
            if weight + span_weight > limit and start > offsets[-1]:
                offsets.append(start)
                weight = 0
            weight += span_weight
        return [*offsets, end]

    def _fitting_spans(
        self, start: int, end: int, limit: int, weigh: Callable[[str], int]
    ) -> Iterator[tuple[int, int]]:
        """Split a span at its best cut points, recursively, until each part is within `limit`."""
        inner = self._offsets[bisect_right(self._offsets, start) : bisect_left(self._offsets, end)]
        if not inner or weigh(self.slice(start, end)) <= limit:
            yield start, end
            return
        best = min(self.ranks[offset] for offset in inner)
        offsets = [start, *(offset for offset in inner if self.ranks[offset] == best), end]
        for part_start, part_end in pairwise(offsets):
            yield from self._fitting_spans(part_start, part_end, limit, weigh)

    def _oversized_at(self, offset: int) -> list[TaggedBlock]:
        """The oversized tagged blocks that contain this offset, outermost first."""
        around = [block for block in self._oversized if block.start < offset < block.end]
        return around[:_MAX_OPEN_TAGS]


def _ranks_by_offset(text: str, uncut_blocks: list[TaggedBlock]) -> dict[int, int]:
    """The rank of each cut point by offset, except those inside the sorted `uncut_blocks`."""
    ranks = {}
    pending = uncut_blocks[::-1]  # a stack, with the next block on top
    block_end = 0  # of the blocks that have started so far
    for offset, rank in _ranked_offsets(text):
        while pending and pending[-1].start < offset:
            block_end = max(block_end, pending.pop().end)
        if offset >= block_end:
            ranks[offset] = rank
    return ranks


def _ranked_offsets(text: str) -> Iterator[tuple[int, int]]:
    """The offset and rank of each line before which a cut splits no code, list item or quote.

    Those are the first lines of top-level blocks and list items, and any line of a top-level
    paragraph. `depth` counts the list items and quotes that a line stays in, and `opened` has those
    that it starts.
    """
    block = Line(EMPTY, "")  # the first line of the latest block
    for offset, line in read_lines(text):
        if line.continues:  # the block of the line above
            if line.kind == PARAGRAPH and not block.depth and not block.opened:
                yield offset, _BETWEEN_LINES
        elif line.kind != EMPTY:
            if not line.depth and line.kind != UNDERLINE:  # the `===` under a heading
                yield offset, _rank_of(line, block)
            block = line


def _rank_of(line: Line, previous_block: Line) -> int:
    """The rank of a cut before the block that starts with `line`. Lower is better.

    The worst cut separates a heading from its text, or a list from the line that introduces it.
    """
    starts_item_or_quote = bool(line.opened)
    if line.kind == HEADING and not starts_item_or_quote:
        return heading_level(line.content.lstrip()) or _BETWEEN_BLOCKS
    follows_item_or_quote = previous_block.depth or previous_block.opened
    if starts_item_or_quote and follows_item_or_quote:
        return _BETWEEN_ITEMS
    if starts_item_or_quote or previous_block.kind in (HEADING, UNDERLINE):
        return _AFTER_LEAD_IN
    return _BETWEEN_BLOCKS


def tagged_blocks(text: str) -> list[TaggedBlock]:
    """Each pair of an opening and a closing tag outside code, in order."""
    if "</" not in text:
        return []
    without_code = prose_of_mdx(text)
    unclosed: dict[str, list[re.Match[str]]] = {}
    blocks = []
    for tag in _TAG.finditer(text):
        is_closing, name, _ = tag.groups()
        is_in_code = without_code[tag.start()] == BLANK
        if is_in_code or tag[0].endswith("/>"):
            continue
        if not is_closing:
            unclosed.setdefault(name, []).append(tag)
        elif unclosed.get(name):
            opening = unclosed[name].pop()
            blocks.append(TaggedBlock(opening.start(), tag.end(), name, opening[0]))
    return sorted(blocks)


def read_lines(text: str) -> Iterator[tuple[int, Line]]:
    """The offset of each line of the body, and that line parsed as CommonMark.

    A tag on a line of its own is parsed as a thematic break. Otherwise it would start an HTML
    block, which hides the headings and fences that follow it.
    """
    reader = LineReader()
    offset = body_offset(text)
    for source in whole_lines(text[offset:]):
        is_lone_tag = _TAG.fullmatch(source.rstrip())
        yield offset, reader.read("***" if is_lone_tag else source.removesuffix("\n"))
        offset += len(source)
