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
_MAX_PROSE_LENGTH = 5000


class Paragraph(NamedTuple):
    """A paragraph or a list item, on one line however it was wrapped."""

    line: int
    text: str
    titles: tuple[str, ...]  # the headings, the lead-in and the list items that it is under
    subitems: list[str]
    prose_around: list[str]  # the paragraphs outside lists, of its section and of those above it
    is_in_tag: bool  # such as `<important if="…">`


class _Block(NamedTuple):
    offset: int
    level: int
    lines: list[str]


def paragraphs_of(text: str) -> Iterator[Paragraph]:
    """The paragraphs and list items outside frontmatter, code and comments."""
    text = without_comments(text, keep_lines=True)
    tags = tagged_blocks(text)[::-1]
    tag_end = 0
    lines = LineCounter(text)
    titles: Breadcrumbs[str] = Breadcrumbs()
    section_prose: Breadcrumbs[str] = Breadcrumbs()
    blocks = _blocks(text)
    for index, block in enumerate(blocks):
        joined = " ".join(block.lines)
        while tags and tags[-1].start < block.offset + len(block.lines[0]):
            tag_end = max(tag_end, tags.pop().end)
        if block.level < _PARAGRAPH_LEVEL or index == 0:
            section_prose.open(min(block.level, _PARAGRAPH_LEVEL - 1), _own_prose(blocks, index))
        titles.close(block.level)
        if block.level >= _PARAGRAPH_LEVEL:
            subitems = _subitems(block, blocks[index + 1 : index + 1 + _MAX_SUBITEMS])
            line = lines.line_at(block.offset)
            yield Paragraph(
                line,
                joined,
                titles.path,
                subitems,
                list(section_prose.path),
                block.offset < tag_end,
            )
        titles.open(block.level, plain(joined))


def _own_prose(blocks: list[_Block], start: int) -> str:
    """The paragraphs outside lists, from the block at `start` to the next heading."""
    rest = map(blocks.__getitem__, range(start + 1, len(blocks)))
    section = [blocks[start], *takewhile(lambda block: block.level >= _PARAGRAPH_LEVEL, rest)]
    paragraphs = [block for block in section if block.level == _PARAGRAPH_LEVEL]
    return " ".join(line for block in paragraphs for line in block.lines)[:_MAX_PROSE_LENGTH]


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
