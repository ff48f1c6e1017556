"""Where a text may be cut: never inside a code block, a list item or a tagged block."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from otto.text.block_lines import EMPTY, HEADING, PARAGRAPH, UNDERLINE, Line, LineReader
from otto.text.frontmatter import body_offset
from otto.text.lines import ended, size_of, whole_lines
from otto.text.markdown import BLANK, prose_of_mdx
from otto.text.sections import heading_level

# How good a place to cut is. A heading ranks as its level, and lower is better.
_BETWEEN_BLOCKS, _BETWEEN_ITEMS, _BETWEEN_LINES, _AFTER_LEAD_IN = range(7, 11)
_TAG = re.compile(r"""<(/?)([A-Za-z][\w:-]*)(\s(?:"[^"\n]*"|'[^'\n]*'|[^<>"']){0,1000})?>""")
_MAX_OPEN_TAGS = 8  # that a slice repeats


class TaggedBlock(NamedTuple):
    """Text such as `<important if="you write tests">…</important>`, and its opening tag."""

    start: int
    end: int
    name: str
    tag: str


def tagged_blocks(text: str) -> list[TaggedBlock]:
    """Each pair of an opening and a closing tag outside code, in order."""
    if "</" not in text:
        return []
    without_code = prose_of_mdx(text)
    unclosed: dict[str, list[re.Match[str]]] = {}
    blocks = []
    for tag in _TAG.finditer(text):
        is_closing, name, _ = tag.groups()
        if without_code[tag.start()] == BLANK or tag[0].endswith("/>"):
            continue
        if not is_closing:
            unclosed.setdefault(name, []).append(tag)
        elif unclosed.get(name):
            opening = unclosed[name].pop()
            blocks.append(TaggedBlock(opening.start(), tag.end(), name, opening[0]))
    return sorted(blocks)


class Cuts:
    """The places at which one text may be cut.

    A tagged block of more than `max_block` characters would fit in no node. So it may be cut after
    all, and each slice of it gets its tags again.
    """

    def __init__(self, text: str, max_block: int) -> None:
        self._text = text
        blocks = tagged_blocks(text)
        self._wrappers = [block for block in blocks if block.end - block.start > max_block]
        whole_blocks = [block for block in blocks if block.end - block.start <= max_block]
        self._ranks = dict(_outside(whole_blocks, _places(text)))
        self._offsets = list(self._ranks)

    def allows(self, offset: int) -> bool:
        return offset in self._ranks

    def slice(self, start: int, end: int) -> str:
        """The text between two places, inside the tags of each block that either place is in."""
        opened = "".join(f"{block.tag}\n" for block in self._wrappers_at(start))
        closed = "".join(f"</{block.name}>\n" for block in reversed(self._wrappers_at(end)))
        text = self._text[start:end]
        return opened + (ended(text) + closed if closed else text)

    def split(self, end: int, room: int, weigh: Callable[[str], int] = size_of) -> list[int]:
        """The offsets, from 0 to `end`, of the fewest good cuts that leave parts within `room`.

        A part weighs more only if it cannot be cut.
        """
        offsets = [0]
        weight = 0
        for start, stop in self._units(0, end, room, weigh):
            unit = weigh(self.slice(start, stop))
            if weight + unit > room and start > offsets[-1]:
                offsets.append(start)
                weight = 0
            weight += unit
        return [*offsets, end]

    def _units(
        self, start: int, end: int, room: int, weigh: Callable[[str], int]
    ) -> Iterator[tuple[int, int]]:
        """Cut a stretch that is too heavy at its best places, and so on with each part of it."""
        inner = self._offsets[bisect_right(self._offsets, start) : bisect_left(self._offsets, end)]
        if not inner or weigh(self.slice(start, end)) <= room:
            yield start, end
            return
        best = min(map(self._ranks.__getitem__, inner))
        offsets = [start, *(offset for offset in inner if self._ranks[offset] == best), end]
        for part_start, part_end in pairwise(offsets):
            yield from self._units(part_start, part_end, room, weigh)

    def _wrappers_at(self, offset: int) -> list[TaggedBlock]:
        around = [block for block in self._wrappers if block.start < offset < block.end]
        return around[:_MAX_OPEN_TAGS]


def split_body(body: str, room: int, weigh: Callable[[str], int]) -> list[str]:
    """The body in parts. One weighs more than `room` only if it cannot be cut."""
    if weigh(body) <= room:
        return [body]
    cuts = Cuts(body, max_block=len(body) * room // weigh(body))
    return [cuts.slice(start, end) for start, end in pairwise(cuts.split(len(body), room, weigh))]


def read_lines(text: str) -> Iterator[tuple[int, Line]]:
    """The offset and the reading of each line of the body.

    A tag on a line of its own is read as a thematic break. In CommonMark it would make HTML of
    the headings and fences that follow it.
    """
    reader = LineReader()
    offset = body_offset(text)
    for source in whole_lines(text[offset:]):
        is_lone_tag = _TAG.fullmatch(source.rstrip())
        yield offset, reader.read("***" if is_lone_tag else source.removesuffix("\n"))
        offset += len(source)


def _places(text: str) -> Iterator[tuple[int, int]]:
    """The offset and the rank of each line that is outside code, list items and quotes."""
    block = Line(EMPTY, "")  # the first line of the latest block
    for offset, line in read_lines(text):
        if line.continues:
            if line.kind == PARAGRAPH and not block.depth and not block.opened:
                yield offset, _BETWEEN_LINES
        elif line.kind != EMPTY:
            if not line.depth and line.kind != UNDERLINE:
                yield offset, _rank_of(line, block)
            block = line


def _rank_of(line: Line, previous_block: Line) -> int:
    """The rank of a cut before a block. A heading or a lead-in stays with what follows it."""
    if line.kind == HEADING and not line.opened:
        return heading_level(line.content.lstrip()) or _BETWEEN_BLOCKS
    is_in_list = previous_block.depth or previous_block.opened
    if line.opened and is_in_list:
        return _BETWEEN_ITEMS
    if line.opened or previous_block.kind in (HEADING, UNDERLINE):
        return _AFTER_LEAD_IN
    return _BETWEEN_BLOCKS


def _outside(
    blocks: list[TaggedBlock], places: Iterator[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """The places that are inside none of these blocks. Both are in order."""
    waiting = blocks[::-1]
    end = 0
    for offset, rank in places:
        while waiting and waiting[-1].start < offset:
            end = max(end, waiting.pop().end)
        if offset >= end:
            yield offset, rank
