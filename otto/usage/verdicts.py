"""The librarian's verdicts on the shelf."""

from collections import Counter
from functools import cached_property
from operator import attrgetter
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

    name: str
    path: str
    last_read: float | None
    silent_since: float | None  # the last read, or else the start of its known silence
    waiting_since: float | None  # the same, or its last review if that is later


class Usage:
    """All the evidence of use in one graph, and what follows from it. It writes nothing."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._now = graph.now.timestamp()
        self._logged, self.notices = read_log(graph)
        self.signal = graph.config.signal if graph.layout.is_ours else "atime"
        self.sightings: Sightings | None = None
        if self.signal == "ledger":
            return
        if records_access_times(graph.root):
            self.sightings = Sightings(graph)
            self.sightings.observe()
            self.notices += self.sightings.notices
        else:
            lack = "this file system records no access times, so nothing is due on their evidence"
            cure = f"; record reads in {ACCESS_LOG}" if graph.layout.is_ours else ""
            self.notices.append(lack + cure)

    @property
    def sources(self) -> list[str]:
        """The signals that the verdicts rest on."""
        has_log = self.signal == "ledger" or (self.signal == "auto" and self._logged)
        sources = ["atime"] if self.sightings else []
        return [*sources, "ledger"] if has_log else sources

    @cached_property
    def reads(self) -> list[Read]:
        """Every read that counts, oldest first. One that both signals saw counts once."""
        logged = self._logged if self.signal != "atime" else []
        logged_hours = {(read.path, read.time // _HOUR) for read in logged}
        known = self.sightings.known if self.sightings else {}
        sighted = [
            Read(sighting.time, path)
            for path, sightings in known.items()
            for sighting in sightings
            if sighting.is_read
            and sighting.time <= self._now + DAY
            and (path, sighting.time // _HOUR) not in logged_hours
        ]
        return sorted(logged + sighted, key=attrgetter("time"))

    @cached_property
    def heat(self) -> dict[str, float]:
        return heat_of(self._graph, self.reads)

    @cached_property
    def ranking(self) -> list[Standing]:
        """The shelf by last access, newest first."""
        last_reads = {read.path: read.time for read in self.reads}
        reviewed = {
            node.path: node.reviewed(self._graph.now) for node in self._graph.with_key("reviewed")
        }
        names = self._graph.by_path.names
        ranking = []
        for path in self._graph.shelf_paths:
            last_read = last_reads.get(path)
            silent_since = waiting_since = last_read or self._first_silence(path)
            if silent_since is not None and (review := reviewed.get(path)):
                waiting_since = max(silent_since, review.timestamp())
            ranking.append(Standing(names[path], path, last_read, silent_since, waiting_since))
        ranking.sort(key=attrgetter("name"))
        ranking.sort(key=lambda standing: standing.silent_since or 0, reverse=True)
        return ranking

    @cached_property
    def due(self) -> list[Standing]:
        """The shelf nodes that await a review, the longest silent first."""
        limit = self._now - self._graph.config.review_after_days * DAY
        guards = {node.path for node in self._graph.active_gotchas if self._graph.is_guard(node)}
        due = [
            standing
            for standing in self.ranking
            if standing.waiting_since is not None
            and standing.waiting_since < limit
            and standing.path not in guards
        ]
        return sorted(due, key=attrgetter("waiting_since", "name"))

    @property
    def hot(self) -> list[Node]:
        """The shelf nodes that were read within `hotDays`, the latest first."""
        limit = self._now - self._graph.config.hot_days * DAY
        return [
            self._graph.by_path[standing.path]
            for standing in self.ranking
            if standing.last_read and standing.last_read >= limit
        ]

    @property
    def broken_promises(self) -> list[Node]:
        """The nodes read again and again with no credit. None, if no credit was ever given."""
        if not any(read.credit for read in self._logged):
            return []
        uncredited: Counter[str] = Counter()
        for read in self._logged:
            if read.credit:
                uncredited[read.path] = 0
            elif read.via != RECALL:  # nobody chose to open it, so it promised nothing
                uncredited[read.path] += 1
        threshold = max(1, self._graph.config.broken_promise_min_fires)
        return [
            self._graph.by_path[standing.path]
            for standing in self.ranking
            if uncredited.get(standing.path, 0) >= threshold
        ]

    def hottest(self, count: int) -> list[Node]:
        """Up to `count` shelf nodes that have heat, the hottest first."""
        warm = [node for node in self._graph.shelf if self.heat.get(node.path)]
        return sorted(warm, key=lambda node: (-self.heat[node.path], node.name))[:count]

    def _first_silence(self, path: str) -> float | None:
        """Since when a node that was never seen read is known to have been silent."""
        if path not in self._graph.times:
            return None
        if self.sightings:
            return min(self.sightings.known[path]).time
        modified = self._graph.times[path][1]
        if self.signal == "ledger":
            return modified
        return max(modified, self._logged[0].time) if "ledger" in self.sources else None
