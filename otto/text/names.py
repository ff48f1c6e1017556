"""Comparing names loosely, and suggesting the nearest name to a mistyped one."""

from __future__ import annotations

import unicodedata
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import cached_property

_COMPARE_ALL_UP_TO = 200  # names
_NEIGHBOURS = 3
_MAX_WORD_LENGTH = 200
_MIN_SIMILARITY = 0.65


def fold(name: str) -> str:
    """A name normalised for comparison: case-folded, in NFKC, with `-` for spaces and `_`.

    `Café au_Lait` and `CAFÉ-AU-LAIT` both give `café-au-lait`.
    """
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return name.lower().replace(" ", "-").replace("_", "-")


class Speller:
    """Suggests the nearest name, at a cost that hardly grows with the number of names.

    A typo leaves the start or the end of a name intact. So among many names, only the word's
    neighbours are compared: in the sorted names, and in the sorted reversed names.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = names

    def nearest(self, word: str) -> str | None:
        """The name most like this word, or None if none is close."""
        from difflib import get_close_matches  # slow to import, and needed only after a mistake

        word = fold(word[:_MAX_WORD_LENGTH])
        close = get_close_matches(word, self._candidates(word), n=1, cutoff=_MIN_SIMILARITY)
        return self._by_folded[close[0]] if close else None

    def _candidates(self, word: str) -> list[str]:
        if len(self._sorted_names) <= _COMPARE_ALL_UP_TO:
            return self._sorted_names
        same_end = [name[::-1] for name in _neighbours(self._sorted_reversed_names, word[::-1])]
        return _neighbours(self._sorted_names, word) + same_end

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {fold(name): name for name in self._names}

    @cached_property
    def _sorted_names(self) -> list[str]:
        return sorted(self._by_folded)

    @cached_property
    def _sorted_reversed_names(self) -> list[str]:
        return sorted([name[::-1] for name in self._by_folded])


def nearest(word: str, names: Iterable[str]) -> str | None:
    return Speller(names).nearest(word)


def did_you_mean(word: str, names: Iterable[str], otherwise: str) -> str:
    """The cure for an unknown name: a name like it, one that it abbreviates, or `otherwise`."""
    names = list(names)
    suggestion = nearest(word, names)
    if not suggestion and len(word) > 3:
        suggestion = next((name for name in names if name.startswith(word)), None)
    return f"did you mean {suggestion}?" if suggestion else otherwise


def _neighbours(sorted_names: list[str], word: str) -> list[str]:
    """The few names on each side of the place where the word would be sorted."""
    index = bisect(sorted_names, word)
    return sorted_names[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS]


def typos_of(word: str) -> Iterator[str]:
    """The word with one letter dropped, swapped with the next, added or changed."""
    for index in range(len(word) + 1):
        head, tail = word[:index], word[index:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in "abcdefghijklmnopqrstuvwxyz":
            yield head + letter + tail
            yield head + letter + tail[1:]
