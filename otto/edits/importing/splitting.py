"""Splitting a long body: at headings, then paragraphs, then lines, and never inside code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from otto.text.lines import size_of
from otto.text.markdown import BLANK, prose_of_mdx

# Each matches just before a place to cut, in text whose code is blanked out.
_CUTS = (
    *(rf"\n(?=#{{{level}}} )" for level in range(1, 7)),
    rf"(?<!{BLANK})\n\n+(?=\S)|\n\n+(?=[^\s{BLANK}])",
    rf"(?<![{BLANK}\n])\n(?=.)|\n(?=[^\n{BLANK}])",
)


def split_body(body: str, room: int, weigh: Callable[[str], int] = size_of) -> list[str]:
    """Parts that join up to the body. One weighs more than `room` only if it cannot be cut."""
    if weigh(body) <= room:
        return [body]
    parts: list[list[str]] = [[]]
    size = 0
    for unit in _units(body, prose_of_mdx(body), room, 0, weigh):
        if size + weigh(unit) > room and parts[-1]:
            parts.append([])
            size = 0
        parts[-1].append(unit)
        size += weigh(unit)
    return list(map("".join, parts))


def _units(
    text: str, words: str, room: int, level: int, weigh: Callable[[str], int]
) -> Iterator[str]:
    if weigh(text) <= room or level == len(_CUTS):
        yield text
        return
    cuts = [0, *(found.end() for found in re.finditer(_CUTS[level], words)), len(text)]
    for start, end in pairwise(cuts):
        yield from _units(text[start:end], words[start:end], room, level + 1, weigh)
