"""Planning rollups: which periods are behind their logs, and what each should say."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from itertools import groupby
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.layouts.periods import Period, periods_of
from otto.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.digest import Digester, written
from otto.sleep.logs import Logs, hash_of
from otto.sleep.statements import Statement, statements_of
from otto.text.display import counted, listed
from otto.text.fields import Value, write_frontmatter
from otto.text.frontmatter import body_of
from otto.text.lines import size_of

_FRONTMATTER_ROOM = 400
_MOST_TO_WORD = 1.4  # a model is given this much more than will fit, and makes it shorter


class _Source(NamedTuple):
    day: date
    size: int
    hash: str


class Rollup(NamedTuple):
    """A file to write, and the text that it replaces, if any."""

    path: str
    text: str
    old: str | None


class Planner:
    """Reads a year's logs at a time, so that memory does not grow with the years."""

    def __init__(self, graph: Graph, adviser: Adviser) -> None:
        self._graph, self._adviser, self._logs = graph, adviser, Logs(graph)
        self._sources: dict[Period, list[_Source]] = {}
        for log in self._logs.between():
            source = _Source(log.day, size_of(log.text), hash_of(str(log.day), log.text.strip()))
            for period in periods_of(log.day):
                self._sources.setdefault(period, []).append(source)
        self._kept: dict[str, list[str]] = {}

    def rollups(self, progress: Progress | None) -> Iterator[Rollup]:
        due = sorted(filter(self._is_due, self._sources), key=lambda one: one.name)
        done = 0
        for year, periods in groupby(due, lambda one: one.year):
            weeks = [one for one in self._sources if one.year == year]
            days = [source.day for period in weeks for source in self._sources[period]]
            by_period: dict[Period, list[Statement]] = {}
            for log in self._logs.between(min(days), max(days)):
                statements = list(statements_of(log))
                for period in periods_of(log.day):
                    by_period.setdefault(period, []).extend(statements)
            digester = Digester(
                [one for key, some in by_period.items() if key.kind == "year" for one in some]
            )
            for period in periods:
                statements = by_period.get(period, [])
                if statements or period.path(self._graph.layout) in self._graph.by_path:
                    yield self._rollup(period, statements, digester)
                done += 1
                if progress:
                    progress("rolling up periods", done, len(due))

    @property
    def notices(self) -> list[str]:
        return self._logs.notices + [
            f"kept {listed(paths, 3)}, {why}; delete a rollup to have it made again"
            for why, paths in self._kept.items()
        ]

    def _is_due(self, period: Period) -> bool:
        path, sources = period.path(self._graph.layout), self._sources[period]
        node = self._graph.by_path.get(path)
        if not node or node.text_of("sources") == self._fingerprint(period):
            return not node
        text = self._graph.unmasked_text(node)
        if node.text_of("seal") != _seal(body_of(text)):
            self._kept.setdefault("written or edited by hand", []).append(path)
        elif _has_lost_logs(node, sources):
            self._kept.setdefault("made from logs that are gone", []).append(path)
        else:
            return True
        return False

    def _room(self, period: Period) -> int:
        config = self._graph.config
        share = getattr(config, f"rollup_{period.kind}_share")
        size = sum(source.size for source in self._sources[period])
        most = config.node_byte_cap - _FRONTMATTER_ROOM
        return min(most, max(config.rollup_min_bytes, int(share * size)))

    def _fingerprint(self, period: Period) -> str:
        """It leaves out paths, since a log that is moved says nothing new."""
        hashes = sorted(source.hash for source in self._sources[period])
        return hash_of(str(self._room(period)), *hashes)

    def _rollup(self, period: Period, statements: list[Statement], digester: Digester) -> Rollup:
        graph, sources, room = self._graph, self._sources[period], self._room(period)
        worded = self._adviser.can_chat and self._adviser.condense(
            digester.digest(statements, int(room * _MOST_TO_WORD))
        )
        body = written(digester.digest(worded or statements, room))
        path = period.path(graph.layout)
        is_taken = any(one.path != path for one in graph.names.find(period.name) if one.named)
        about = f"{counted(len(sources), 'log')}, {sources[0].day} to {sources[-1].day}"
        fields: dict[str, Value] = {
            "name": f"rollup-{period.name}" if is_taken else period.name,
            "description": f"The {period.kind} in brief, from {about}",
            "copy": "true",
            "logs": str(len(sources)),
            "from": str(sources[0].day),
            "to": str(sources[-1].day),
            "sources": self._fingerprint(period),
            "seal": _seal(body),
        }
        fields |= {"worded_by": self._adviser.name} if worded else {}
        fields |= {"forward_links": "true"} if "[[" in body else {}
        old = graph.by_path.get(path)
        if old:  # what someone added to the frontmatter stays
            mine = (*fields, "worded_by", "forward_links")
            fields |= {key: value for key, value in old.fields.items() if key not in mine}
            fields |= {"name": old.name}
            is_reworded = not old.description.startswith(f"The {period.kind} in brief")
            fields |= {"description": old.description} if is_reworded else {}
        return Rollup(path, write_frontmatter(fields) + body, old and graph.raw_text(old))


def _seal(body: str) -> str:
    """A hash of the words, which a formatter leaves alone."""
    return hash_of(*body.split())


def _has_lost_logs(rollup: Node, sources: list[_Source]) -> bool:
    count, first, last = map(rollup.text_of, ("logs", "from", "to"))
    left = sum(first <= str(source.day) <= last for source in sources)
    return count.isdecimal() and left < int(count[:9])
