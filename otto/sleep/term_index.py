"""Finding the items that share terms with a text, without comparing every pair."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

_MAX_PER_TERM = 60  # of the items that have a common term, only this many of the latest count


class TermIndex(Generic[T]):
    """An inverted index, from terms to the items that were added with them."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self._positions: dict[str, list[int]] = {}  # for each term, indexes into `items`

    def add(self, item: T, terms: Iterable[str]) -> None:
        for term in terms:
            self._positions.setdefault(term, []).append(len(self.items))
        self.items.append(item)

    def similar(self, terms: Iterable[str], min_shared: int, limit: int = 8) -> list[T]:
        """The items that share the most of these terms. Among equals, the oldest comes first."""
        shared: Counter[int] = Counter()
        for term in terms:
            shared.update(self._positions.get(term, [])[-_MAX_PER_TERM:])
        ranked = sorted(
            (-count, position) for position, count in shared.items() if count >= min_shared
        )
        return [self.items[position] for _, position in ranked[:limit]]
