"""Finding the things that share rare words with a text, without comparing every pair."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

_COMMON = 60  # of the things that have a term, only this many of the latest are looked at


class Lookup(Generic[T]):
    def __init__(self) -> None:
        self.things: list[T] = []
        self._places: dict[str, list[int]] = {}

    def add(self, thing: T, terms: Iterable[str]) -> None:
        for term in terms:
            self._places.setdefault(term, []).append(len(self.things))
        self.things.append(thing)

    def near(self, terms: Iterable[str], least: int, most: int = 8) -> list[T]:
        """Those that share at least `least` of the terms, the closest and then the oldest first."""
        shared: Counter[int] = Counter()
        for term in terms:
            shared.update(self._places.get(term, [])[-_COMMON:])
        close = sorted((-count, at) for at, count in shared.items() if count >= least)
        return [self.things[at] for _, at in close[:most]]
