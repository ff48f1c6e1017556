"""Cutting an excerpt out of a text, at the ends of sentences. Spans are offsets in the text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from otto.text.frontmatter import body_offset
from otto.text.sections import heading_level, sections_of
from otto.text.sentences import sentence_ends

Span = tuple[int, int]

# A block is a paragraph, a heading, a list's item, a table's row or a fence.
_BLOCK_START = r"""(?mx)
    \n (?: (?:[ \t>]*\n)+ | (?=[ \t>]*(?:[-*+][ ]|\d{1,3}[.)][ ]|\#{1,6}[ ]|\||```)) )
  | ^\#{1,6}[ ].*\n+
"""
# A sentence of over 600 characters is a listing or data. It is cut at a line, or else at a word.
_PIECE = r"(?s).{1,600}\Z|.{1,600}\n|.{1,600} |.{600}"
_FENCED = r"(?ms)^[ \t>]*(?:```|~~~)[^`\n]*$.*?(?:^[ \t>]*(?:```|~~~)[`~ \t]*$|\Z)"
_LIST_ITEM = r"[ \t>]*(?:[-*+]|\d{1,3}[.)]) "
_LEAD_IN = r"(?s).*[:：]\**|\*\*[^*]+\*\*"  # it ends in a colon, or is all in bold
_MAX_LEAD_IN_CHARS = 200
_MARGIN = 1500  # characters that are looked at beyond an excerpt's reach, to find where it may end


def block_spans(text: str, within: Span) -> list[Span]:
    r"""The blocks of a part of a text, each with the blank lines after it.

    >>> block_spans("# Ops\nRun it,\nthen:\n- tag", (0, 25))
    [(0, 6), (6, 20), (20, 25)]
    """
    starts = [found.end() for found in re.compile(_BLOCK_START).finditer(text, *within)]
    return list(pairwise(sorted({*within, *starts})))


def code_block_spans(text: str, within: Span) -> list[Span]:
    """The fenced code blocks. This is many times quicker than parsing the markdown."""
    return [block.span() for block in re.compile(_FENCED).finditer(text, *within)]


def excerpt(text: str, needed: Span, within: Span, max_chars: int) -> Span:
    """The sentences that `needed` touches, and as many around them as fit in `max_chars`.

    >>> text = "It broke. We fixed the pool. It works. We left."
    >>> text[slice(*excerpt(text, (23, 27), (0, len(text)), max_chars=30))]
    'We fixed the pool. It works.'
    """
    reach = max_chars + _MARGIN
    nearby = max(within[0], needed[0] - reach), min(within[1], needed[1] + reach)
    cuts = sorted({*nearby, *_sentence_ends_in(text, nearby)})
    earlier = [cut for cut in cuts if cut <= needed[0]]
    later = [cut for cut in reversed(cuts) if cut >= needed[1]]
    start, end = earlier.pop(), later.pop()
    while True:
        before = start, end
        if later and later[-1] - start <= max_chars:
            end = later.pop()
        if earlier and end - earlier[-1] <= max_chars:
            start = earlier.pop()
        if (start, end) == before:
            break
    last_line = text.rfind("\n", 0, len(text[:end].rstrip())) + 1
    if last_line >= needed[1] and end < within[1] and heading_level(text[last_line:end]):
        end = last_line  # a heading whose section did not fit
    return trimmed(text, start, end)


def passage_at(text: str, offset: int, within: Span, max_chars: int) -> Span:
    """The block at `offset`, as an excerpt if it is long, and with whatever it introduces.

    A heading introduces its section, and a line that ends in a colon the rest of its section. A
    list's item introduces the blocks that are indented under it.
    """
    for code in code_block_spans(text, within):
        if code[0] <= offset < code[1]:
            return excerpt(text, (offset, offset + 1), code, max_chars)
    reach = max_chars + _MARGIN
    blocks = block_spans(text, (max(within[0], offset - reach), min(within[1], offset + reach)))
    (start, end), *following = [block for block in blocks if block[1] > offset]
    block = text[start:end]
    is_lead_in = heading_level(block) or re.fullmatch(_LEAD_IN, block.strip())
    for next_start, next_end in following:
        next_block = text[next_start:next_end]
        is_subsection = 0 < heading_level(block) < heading_level(next_block)
        if heading_level(next_block) and not is_subsection:
            break
        if not is_lead_in and _indent(next_block) <= _indent(block):
            break
        end = next_end
    return excerpt(text, (offset, offset + 1), (start, end), max_chars)


def lines_above(text: str, start: int) -> list[str]:
    r"""What an excerpt at `start` stands under, without which it may seem to say the opposite.

    That is its section's heading, the line that introduces it, and the items that it is nested in.

    >>> lines_above("# Ops\n## Data\nNever:\n- tag\n- push\n  - by hand", 34)
    ['## Data', 'Never:', '- push']
    """
    sections = [section for section in sections_of(text) if section.start <= start]
    if sections and start < sections[-1].content:  # the excerpt starts with its heading
        return []
    top = sections[-1].content if sections else body_offset(text)
    blocks = block_spans(text, (min(top, start), min(len(text), start + _MARGIN)))
    *earlier, own = [text[a:b] for a, b in blocks if a <= start] or [""]
    lines: list[str] = []
    for block in reversed(earlier):
        is_item, is_in_list = re.match(_LIST_ITEM, block), re.match(_LIST_ITEM, own) or _indent(own)
        if _indent(block) < _indent(own) or (not is_item and re.fullmatch(_LEAD_IN, block.strip())):
            lines.insert(0, _shortened(" ".join(block.split())))
            own = block
        if not is_in_list or not (is_item or _indent(block)):
            break
    if sections and (sections[-1].level > 1 or len(sections) > 1):  # and not the note's title
        lines.insert(0, f"{'#' * sections[-1].level} {sections[-1].title}")
    return [line for line in lines if line]


def _shortened(lead_in: str) -> str:
    """The last sentences of a lead-in."""
    end = len(lead_in)
    return (
        lead_in and lead_in[slice(*excerpt(lead_in, (end - 1, end), (0, end), _MAX_LEAD_IN_CHARS))]
    )


def _sentence_ends_in(text: str, within: Span) -> Iterator[int]:
    for start, end in block_spans(text, within):
        unwrapped = text[start:end].replace("\n", " ")
        # The number of an item, as in `1. Tag it`, is no sentence.
        ends = [cut for cut in sentence_ends(unwrapped) if not _is_number(unwrapped[:cut])]
        for first, last in pairwise([0, *ends]):
            pieces = re.compile(_PIECE).finditer(text, start + first, start + last)
            yield from (piece.end() for piece in pieces)
        yield end


def _is_number(text: str) -> bool:
    return text.strip("#>*. ").isdigit()


def _indent(block: str) -> int:
    return len(block) - len(block.lstrip(" \t"))


def trimmed(text: str, start: int, end: int) -> Span:
    """A span without the blank lines at its start, and the white space at its end."""
    piece = text[start:end]
    leading_space = piece[: len(piece) - len(piece.lstrip())]
    return start + leading_space.rfind("\n") + 1, start + len(piece.rstrip())
