"""The dated logs of a memory."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from datetime import date
from itertools import dropwhile
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.graph.graph import Graph
from otto.graph.record import is_episode
from otto.text.dates import day_in, first_day_in
from otto.text.display import listed
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.sections import sections_of


class Log(NamedTuple):
    """One day's text from one file. `line` is the number of its first line there."""

    day: date
    path: str
    line: int
    text: str


class Logs:
    """A graph's episodes, those retired to the archive too. Each pass reads them again."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        nodes = (*graph.tier("episode"), *graph.tier("archive"))
        self._nodes = [node for node in nodes if is_episode(graph, node) and not node.is_copy]
        self._undated: dict[str, None] = {}

    def between(self, first: date = date.min, last: date = date.max) -> Iterator[Log]:
        """The logs of these days, oldest first."""
        return (self._read(day, place) for day, place in self._places() if first <= day <= last)

    def onward_from(self, path: str) -> Iterator[Log]:
        """The first log in this file, and all that follow it."""
        places = dropwhile(lambda pair: pair[1].path != path, self._places())
        return (self._read(day, place) for day, place in places)

    def _places(self) -> list[tuple[date, Node | Log]]:
        """Oldest first. A file of one day is not read yet."""
        places: list[tuple[date, Node | Log]] = []
        for node in self._nodes:
            if day := _day_of(node):
                places.append((day, node))
            else:
                places += [(log.day, log) for log in self._timeline(node)]
        return sorted(places, key=lambda pair: (pair[0], pair[1].path))

    def _read(self, day: date, place: Node | Log) -> Log:
        return place if isinstance(place, Log) else self._whole(day, place)

    @property
    def notices(self) -> list[str]:
        if not self._nodes:
            where = "episodes" if self._graph.layout.is_ours else "logs named YYYY-MM-DD.md"
            return [f"there are no {where} here yet; `otto log` starts one"]
        cure = "put YYYY-MM-DD in its name or its headings"
        names = listed(list(self._undated), 3)
        return [f"no date or no text in {names}, so it is passed over; {cure}"] if names else []

    def _whole(self, day: date, node: Node) -> Log:
        text = self._graph.text(node.path)
        if node.is_unreadable:
            self._undated[node.path] = None
        start = body_offset(text)
        return Log(day, node.path, line_at(text, start), text[start:])

    def _timeline(self, node: Node) -> Iterator[Log]:
        """The sections of a file that has its dates in its headings."""
        text, end, line, counted_to = self._graph.text(node.path), 0, 1, 0
        for section in sections_of(text):
            if section.start >= end and (day := first_day_in(section.title)):
                line += text.count("\n", counted_to, section.start)
                end, counted_to = section.end, section.start
                yield Log(day, node.path, line, text[section.start : end])
        if not end:
            self._undated[node.path] = None


def _day_of(node: Node) -> date | None:
    """The file's name comes first, since an episode that was `updated:` is still of its day."""
    if stem_of(node.path) == "timeline":
        return None
    dated = node.time_of("date") or node.time_of("created")
    return day_in(stem_of(node.path)) or (dated.date() if dated else node.day)


def hash_of(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]
