"""Measuring how similar two texts are, and finding similar ones without comparing every pair."""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

from otto.text.terms import word_weight

T = TypeVar("T")

# The floor for a term's count. A term that two or three texts share is what links them, so it must
# weigh as much as a unique one.
_MIN_COUNT = 3
_MAX_PER_TERM = 60  # of the items that have a common term, only this many of the latest count


class Weights(dict[str, float]):
    """The idf of each term in a set of texts: the fewer texts have it, the higher its weight."""

    def __init__(self, texts: Iterable[Iterable[str]]) -> None:
        self.counts: Counter[str] = Counter()
        self._total = 1  # the number of texts, plus one so that no weight is zero
        for terms in texts:
            self.counts.update(terms)
            self._total += 1

    def __missing__(self, term: str) -> float:
        count = max(self.counts[term], _MIN_COUNT)
        self[term] = math.log(1 + self._total / count) * word_weight(term)
        return self[term]

    def of(self, terms: Iterable[str]) -> float:
        """The total weight of some terms."""
        return math.fsum(map(self.__getitem__, terms))

    def similarity(self, first: Collection[str], second: Collection[str]) -> float:
        """From 0 to 1: the weight of the shared terms over the geometric mean of both texts'."""
        shared = self.of(set(first).intersection(second))
        return shared / math.sqrt(self.of(first) * self.of(second)) if shared else 0

    def rarest(self, terms: Iterable[str], count: int) -> list[str]:
        """The `count` rarest terms that occur in at least two texts, for an index lookup."""
        shared = [term for term in terms if self.counts[term] > 1]
        return heapq.nlargest(count, shared, key=self.__getitem__)


class TermIndex(Generic[T]):
    """An inverted index, from terms to the items that were added with them."""

    def __init__(self) -> None:
        self.items: list[T] = []
        self._positions: dict[str, list[int]] = {}  # for each term, indexes into `items`

    def add(self, item: T, terms: Iterable[str]) -> None:
        for term in terms:
            self._positions.setdefault(term, []).append(len(self.items))
        self.items.append(item)

    def similar(self, terms: Iterable[str], min_shared: int = 2, limit: int = 8) -> list[T]:
        """The items that share the most of these terms. Among equals, the oldest comes first.

        For speed, each term finds only the latest items that have it.
        """
        positions: list[int] = []
        for term in terms:
            positions += self._positions.get(term, [])[-_MAX_PER_TERM:]
        counts = Counter(positions).items()
        ranked = sorted([(-count, position) for position, count in counts if count >= min_shared])
        return [self.items[position] for _, position in ranked[:limit]]


def without_numbers(terms: Iterable[str]) -> tuple[str, ...]:
    """The terms that are not numbers. `Run 1 passed` and `Run 2 passed` give the same result."""
    return tuple([term for term in terms if not term[0].isdigit()])


def count_words(terms: Iterable[str]) -> float:
    """About how many words these terms make, in any script. Numbers do not count."""
    return sum(map(word_weight, without_numbers(terms)))
