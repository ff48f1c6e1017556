"""The librarian's verdicts on the shelf."""

from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.store.local import records_access_times
from otto.text.dates import DAY
from otto.usage.heat import heat_of
from otto.usage.log import ACCESS_LOG
from otto.usage.reads import Reads, read_log
from otto.usage.sightings import Sightings
from otto.usage.tally import HOUR, Read, Tally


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
        self.signal = graph.config.signal if graph.layout.is_ours else "atime"
        self._log = read_log(graph)
        self._logged = self._log.tallies_by_path(graph)
        self.notices = self._log.notices(ACCESS_LOG)
        self.sightings = None if self.signal == "ledger" else self._observe()
        if self._lacks_evidence:
            self.notices.append("some evidence of use cannot be read, so nothing is called due")

    def _observe(self) -> Sightings | None:
        graph = self._graph
        if not records_access_times(graph.root):
            lack = "this file system records no access times, so nothing is due on their evidence"
            cure = f"; record reads in {ACCESS_LOG}" if graph.layout.is_ours else ""
            self.notices.append(lack + cure)
            return None
        sightings = Sightings(graph)
        sightings.observe()
        self.notices += sightings.notices
        return sightings

    @property
    def _lacks_evidence(self) -> bool:
        """Whether a record that counts cannot be read, so that no node is known to be silent."""
        if self.sightings and self.sightings.is_unreadable:
            return True
        return self.signal != "atime" and self._log.is_unreadable

    @property
    def sources(self) -> list[str]:
        """The signals that the verdicts rest on."""
        has_log = self.signal == "ledger" or (self.signal == "auto" and self._logged)
        sources = ["atime"] if self.sightings else []
        return [*sources, "ledger"] if has_log else sources

    @property
    def tallies(self) -> dict[str, Tally]:
        """By path, the logged reads, if they count."""
        return {} if self.signal == "atime" else self._logged

    def times_fired(self, path: str) -> int:
        """How often a hook has shown the gotcha at `path`."""
        return self._logged[path].fires if path in self._logged else 0

    def _sighted_reads(self, path: str) -> list[float]:
        """When access times showed a read of a node, but for the hours in which one was logged."""
        if not self.sightings:
            return []
        logged_hours = self.tallies[path].hours if path in self.tallies else ()
        times = self.sightings.read_times(path)
        latest = self._now + DAY
        return [time for time in times if time <= latest and time // HOUR not in logged_hours]

    def _last_read(self, path: str) -> float | None:
        times = self._sighted_reads(path)
        if path in self.tallies:
            times.append(self.tallies[path].last)
        return max(times, default=None)

    @cached_property
    def heat(self) -> dict[str, float]:
        graph = self._graph
        reads = Reads(graph) if self.signal == "atime" else self._log.by_path(graph)
        if self.sightings:
            for path in self.sightings.paths:
                for time in self._sighted_reads(path):
                    reads.add_read(path, Read(time))
        return heat_of(graph, reads)

    @cached_property
    def ranking(self) -> list[Standing]:
        """The shelf by last access, newest first."""
        reviewed = {
            node.path: node.reviewed(self._graph.now) for node in self._graph.with_key("reviewed")
        }
        names = self._graph.by_path.names
        ranking = []
        for path in self._graph.shelf_paths:
            last_read = self._last_read(path)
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
        if self._lacks_evidence:
            return []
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
        if not any(tally.was_credited for tally in self._logged.values()):
            return []
        return [
            self._graph.by_path[standing.path]
            for standing in self.ranking
            if standing.path in self._logged and self._logged[standing.path].breaks_promise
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
            return self.sightings.first_time(path)
        modified = self._graph.times[path][1]
        if self.signal == "ledger":
            return modified
        return max(modified, self._log_start) if "ledger" in self.sources else None

    @cached_property
    def _log_start(self) -> float:
        return min(tally.first for tally in self._logged.values())
