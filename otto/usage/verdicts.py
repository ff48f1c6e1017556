"""The librarian's verdicts on the shelf."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.store.local import records_access_times
from otto.text.dates import DAY
from otto.usage.heat import heat_of
from otto.usage.log import ACCESS_LOG, RECALL, Read, read_log
from otto.usage.sightings import Sightings

_HOUR = 3600


class Standing(NamedTuple):
    """Where one shelf node stands. Times are seconds since 1970."""

    node: Node
    last_read: float | None
    silent_since: float | None  # the last read, or else the start of its known silence
    waiting_since: float | None  # the same, or its last review if that is later


class Usage:
    """All the evidence of use in one graph, and what follows from it. It writes nothing."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._now = graph, graph.now.timestamp()
        self._logged, self.notices = read_log(graph)
        self.signal = graph.config.signal if graph.layout.is_ours else "atime"
        self.sightings: Sightings | None = None
        if self.signal != "ledger" and records_access_times(graph.root):
            self.sightings = Sightings(graph)
            self.sightings.observe()
            self.notices += self.sightings.notices
        elif self.signal != "ledger":
            lack = "this file system records no access times, so nothing is due on their evidence"
            cure = f"; record reads in {ACCESS_LOG}" if graph.layout.is_ours else ""
            self.notices.append(lack + cure)

    @property
    def sources(self) -> list[str]:
        """The signals that the verdicts rest on."""
        has_log = self.signal == "ledger" or (self.signal == "auto" and self._logged)
        return [name for name, has in (("atime", self.sightings), ("ledger", has_log)) if has]

    @cached_property
    def reads(self) -> list[Read]:
        """Every read that counts, oldest first. One that both signals saw counts once."""
        logged = self._logged if self.signal != "atime" else []
        hours = {(read.path, read.at // _HOUR) for read in logged}
        sighted = [
            Read(seen.at, path)
            for path, known in (self.sightings.known.items() if self.sightings else ())
            for seen in known
            if seen.is_read and seen.at <= self._now + DAY and (path, seen.at // _HOUR) not in hours
        ]
        return sorted(logged + sighted, key=lambda read: read.at)

    @cached_property
    def heat(self) -> dict[str, float]:
        return heat_of(self._graph, self.reads)

    @cached_property
    def ranking(self) -> list[Standing]:
        """The shelf by last access, newest first."""
        last_reads = {read.path: read.at for read in self.reads}
        ranking = [self._standing(node, last_reads.get(node.path)) for node in self._graph.shelf]
        ranking.sort(key=lambda one: (-(one.silent_since or 0), one.node.name))
        return ranking

    @cached_property
    def due(self) -> list[Standing]:
        """Those that await a review, the longest silent first."""
        limit = self._now - self._graph.config.review_after_days * DAY
        due = [
            one
            for one in self.ranking
            if one.waiting_since is not None
            and one.waiting_since < limit
            and not self._graph.is_guard(one.node)
        ]
        return sorted(due, key=lambda one: (one.waiting_since, one.node.name))

    @property
    def hot(self) -> list[Node]:
        limit = self._now - self._graph.config.hot_days * DAY
        return [one.node for one in self.ranking if one.last_read and one.last_read >= limit]

    @property
    def broken_promises(self) -> list[Node]:
        """Those read again and again to no effect. Without any credit, nobody can tell."""
        if not any(read.credit for read in self._logged):
            return []
        idle: Counter[str] = Counter()
        for read in self._logged:
            if read.credit:
                idle[read.path] = 0
            elif read.via != RECALL:  # nobody chose to open it, so it promised nothing
                idle[read.path] += 1
        least = max(1, self._graph.config.broken_promise_min_fires)
        return [one.node for one in self.ranking if idle.get(one.node.path, 0) >= least]

    def hottest(self, count: int) -> list[Node]:
        warm = [node for node in self._graph.shelf if self.heat.get(node.path)]
        return sorted(warm, key=lambda node: (-self.heat[node.path], node.name))[:count]

    def _standing(self, node: Node, last_read: float | None) -> Standing:
        silent = waiting = last_read or self._first_silence(node)
        if silent is not None and (reviewed := node.reviewed(self._graph.now)):
            waiting = max(silent, reviewed.timestamp())
        return Standing(node, last_read, silent, waiting)

    def _first_silence(self, node: Node) -> float | None:
        """Since when a node that was never seen read is known to have been silent."""
        if node.path not in self._graph.times:
            return None
        if self.sightings:
            return min(self.sightings.known[node.path]).at
        modified = self._graph.times[node.path][1]
        if self.signal == "ledger":
            return modified
        return max(modified, self._logged[0].at) if "ledger" in self.sources else None
