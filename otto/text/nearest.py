"""The nearest known name to a mistyped one."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property

from otto.text.names import fold

_FEW = 200
_NEIGHBOURS = 3


class Speller:
    """Suggests names, at a cost that hardly grows with their number.

    A slip leaves the start or the end of a name intact, so among many names only the
    neighbours in forward and in backward order are compared.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._given = names

    @cached_property
    def _tables(self) -> tuple[dict[str, str], list[str], list[str]]:
        names = {fold(name): name for name in self._given}
        return names, sorted(names), sorted([name[::-1] for name in names])

    def nearest(self, word: str) -> str | None:
        from difflib import get_close_matches  # slow to import

        names, candidates, backward = self._tables
        word = fold(word[:200])
        if len(candidates) > _FEW:
            ends = _around(backward, word[::-1])
            candidates = _around(candidates, word) + [name[::-1] for name in ends]
        close = get_close_matches(word, candidates, n=1, cutoff=0.65)
        return names[close[0]] if close else None


def nearest(word: str, names: Iterable[str]) -> str | None:
    return Speller(names).nearest(word)


def did_you_mean(word: str, names: Iterable[str], otherwise: str) -> str:
    """The cure for a name that is not known."""
    names = list(names)
    longer = (name for name in names if len(word) > 3 and name.startswith(word))
    near = nearest(word, names) or next(longer, None)
    return f"did you mean {near}?" if near else otherwise


def _around(names: list[str], word: str) -> list[str]:
    at = bisect(names, word)
    return names[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
