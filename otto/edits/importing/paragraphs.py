"""The paragraphs and list items of an instruction file, each with the text that may limit it."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from otto.edits.importing.splitting import read_lines, tagged_blocks
from otto.text.block_lines import HEADING, HTML, PARAGRAPH
from otto.text.lines import LineCounter
from otto.text.markdown import without_comments
from otto.text.sections import Breadcrumbs, heading_level
from otto.text.wording import plain

_PARAGRAPH_LEVEL = 7  # below every heading. A list item adds its depth to this.
_MAX_SUBITEMS = 20


class Paragraph(NamedTuple):
    """A paragraph or a list item, on one line however it was wrapped."""

    line: int
    text: str
    titles: tuple[str, ...]  # the headings, the lead-in and the list items that it is under
    subitems: list[str]
    is_in_condition: bool  # it is inside a tag with attributes, such as `<important if="…">`


class _Block(NamedTuple):
    offset: int
    level: int
    lines: list[str]


def paragraphs_of(text: str) -> Iterator[Paragraph]:
    """The paragraphs and list items outside frontmatter, code and comments."""
    text = without_comments(text, keep_lines=True)
    conditions = [block for block in reversed(tagged_blocks(text)) if block.has_attributes]
    condition_end = 0
    lines = LineCounter(text)
    titles: Breadcrumbs[str] = Breadcrumbs()
    blocks = _blocks(text)
    for index, block in enumerate(blocks):
        joined = " ".join(block.lines)
        while conditions and conditions[-1].start < block.offset + len(block.lines[0]):
            condition_end = max(condition_end, conditions.pop().end)
        titles.close(block.level)
        if block.level >= _PARAGRAPH_LEVEL:
            subitems = _subitems(block, blocks[index + 1 : index + 1 + _MAX_SUBITEMS])
            line = lines.line_at(block.offset)
            yield Paragraph(line, joined, titles.path, subitems, block.offset < condition_end)
        titles.open(block.level, plain(joined))


def _subitems(block: _Block, following: list[_Block]) -> list[str]:
    below = takewhile(lambda other: other.level > block.level, following)
    return [line for other in below for line in other.lines]


def _blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    for offset, line in read_lines(text):
        content = line.content.strip()
        if line.kind == HEADING:
            blocks.append(_Block(offset, heading_level(content) or 1, [content]))
        elif line.kind in (PARAGRAPH, HTML) and line.continues and blocks:
            blocks[-1].lines.append(content)
        elif line.kind in (PARAGRAPH, HTML):
            level = _PARAGRAPH_LEVEL + line.depth + len(line.opened)
            blocks.append(_Block(offset, level, [content]))
    return blocks
