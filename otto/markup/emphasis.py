"""Pairing the runs of `*`, `_` and `~` that make emphasis, by CommonMark's rules."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from otto.markup.element import Content, Element

# Together these bound the depth of the tree, and the work for each run.
_LONGEST_RUN = 8
_MOST_OPEN = 16


@dataclass
class Run:
    """A run of one mark. `unused` falls as its marks are paired with those of other runs."""

    mark: str
    length: int
    can_open: bool
    can_close: bool
    unused: int


Token = Content | Run


def run_at(text: str, start: int, end: int) -> Run | str:
    """The run of marks at `text[start:end]`, or just that text if it cannot make emphasis."""
    mark, length = text[start], end - start
    if length > _LONGEST_RUN or (mark == "~" and length != 2):
        return text[start:end]
    before = text[start - 1] if start else " "
    after = text[end] if end < len(text) else " "
    can_open = _leans_on(after, away_from=before)
    can_close = _leans_on(before, away_from=after)
    if mark == "_" and can_open and can_close:  # as in snake_case, which is not emphasis
        can_open, can_close = _is_punctuation(before), _is_punctuation(after)
    return Run(mark, length, can_open, can_close, unused=length)


def _leans_on(char: str, away_from: str) -> bool:
    """Whether a run between two characters belongs to the text on the side of `char`."""
    if char.isspace():
        return False
    if unicodedata.east_asian_width(away_from) == "W":  # Chinese has no spaces around `**注意：**`
        return True
    return not _is_punctuation(char) or away_from.isspace() or _is_punctuation(away_from)


def _is_punctuation(char: str) -> bool:
    return unicodedata.category(char)[0] in "PS"


def with_emphasis(tokens: Iterable[Token]) -> list[Content]:
    """The tokens with each pair of runs made into an element. Marks left over become text."""
    output: list[Token] = []
    openers: list[tuple[int, Run]] = []  # each with its place in `output`
    for token in tokens:
        if isinstance(token, Run):
            if token.can_close:
                _close(token, output, openers)
            if token.can_open and token.unused:
                openers.append((len(output), token))
                del openers[:-_MOST_OPEN]
        output.append(token)
    return _as_content(output)


def _close(closer: Run, output: list[Token], openers: list[tuple[int, Run]]) -> None:
    """Pair a run with the nearest openers that fit it, and wrap the output that lies between."""
    for index in reversed(range(len(openers))):
        place, opener = openers[index]
        while closer.unused and opener.unused and _can_pair(opener, closer):
            count = min(2, opener.unused, closer.unused)
            opener.unused -= count
            closer.unused -= count
            children = _as_content(output[place + 1 :])
            output[place + 1 :] = [Element(_tag_of(closer.mark, count), children)]
            del openers[index + 1 if opener.unused else index :]


def _can_pair(opener: Run, closer: Run) -> bool:
    """With CommonMark's rule of three, by which `*a**b**c*` has bold inside italics."""
    if opener.mark != closer.mark:
        return False
    is_ambiguous = opener.can_close or closer.can_open
    if is_ambiguous and (opener.length + closer.length) % 3 == 0:
        return opener.length % 3 == 0
    return True


def _tag_of(mark: str, count: int) -> str:
    if mark == "~":
        return "del"
    return "strong" if count == 2 else "em"


def _as_content(tokens: list[Token]) -> list[Content]:
    """The tokens with unused marks as text, and with neighbouring texts joined."""
    parts = (token.mark * token.unused if isinstance(token, Run) else token for token in tokens)
    contents: list[Content] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        if not is_text:
            contents += group
        elif text := "".join(map(str, group)):
            contents.append(text)
    return contents
