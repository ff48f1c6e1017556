"""Splitting a long body: at headings, then paragraphs, then lines, and never inside code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from otto.text.lines import size_of
from otto.text.markdown import BLANK, prose_of_mdx

# The places to cut, best first. Each pattern ends at one, in text whose code is blanked out.
_CUTS = (
    *(rf"\n(?=#{{{level}}} )" for level in range(1, 7)),  # before a heading
    rf"(?<![{BLANK}\n])\n\n+(?=\S)|(?<!\n)\n\n+(?=[^\s{BLANK}])",  # after a blank line
    rf"(?<![{BLANK}\n])\n(?=.)|\n(?=[^\n{BLANK}])",  # after any line
)


def split_body(body: str, room: int, weigh: Callable[[str], int] = size_of) -> list[str]:
    """Parts that join up to the body. One weighs more than `room` only if it cannot be cut."""
    if weigh(body) <= room:
        return [body]
    parts: list[list[str]] = [[]]
    weight = 0
    for unit in _units(body, prose_of_mdx(body), room, weigh, _CUTS):
        if weight + weigh(unit) > room and parts[-1]:
            parts.append([])
            weight = 0
        parts[-1].append(unit)
        weight += weigh(unit)
    return ["".join(units) for units in parts]


def _units(
    text: str, without_code: str, room: int, weigh: Callable[[str], int], cuts: tuple[str, ...]
) -> Iterator[str]:
    """Cut the text by the first pattern, and whatever is still too heavy by the later ones."""
    if weigh(text) <= room or not cuts:
        yield text
        return
    offsets = [0, *(cut.end() for cut in re.finditer(cuts[0], without_code)), len(text)]
    for start, end in pairwise(offsets):
        yield from _units(text[start:end], without_code[start:end], room, weigh, cuts[1:])
