"""What the access log says of each node, however long the log is."""

from __future__ import annotations

import sys
from typing import Any

from otto.graph.graph import Graph
from otto.text.dates import DAY
from otto.usage import sittings
from otto.usage.jsonl import Record
from otto.usage.log import ACCESS_LOG, RECALL
from otto.usage.records import path_of
from otto.usage.summary import Summary, summarize
from otto.usage.tally import Read, Tally

# After so many half-lives, a sitting adds less to heat than is ever shown.
_HALF_LIVES_KEPT = 10
_READS_BETWEEN_PRUNINGS = 10_000


class Reads(Summary):
    """`tallies` and `sittings` go by the names in the log, or after `by_path` by paths."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self.half_life = graph.config.half_life_days * DAY
        self.promise = max(1, graph.config.broken_promise_min_fires)
        self.limit = graph.now.timestamp() + DAY  # a read after this is in the future
        self.earliest_refused = float("inf")
        self.latest = 0.0
        self.count = 0
        self.tallies: dict[str, Tally] = {}
        self.sittings: sittings.Sittings = {}

    def add(self, name: str, time: float, record: Record) -> None:
        credit, misled = _flag(record, "credit"), _flag(record, "misled")
        if time > self.limit:
            self.earliest_refused = min(self.earliest_refused, time)
            raise ValueError('"ts" is in the future')
        fired = record.get("fired") is True
        is_chosen = not fired and record.get("via") != RECALL
        session = str(record.get("session") or "")
        self.add_read(sys.intern(name), Read(time, credit, misled, is_chosen, session, fired))

    def add_read(self, node: str, read: Read) -> None:
        self.count += 1
        self.latest = max(self.latest, read.time)
        self._tally_of(node).add(read, self.count)
        sittings.add_read(self.sittings, node, read.time, read.session)
        if self.count % _READS_BETWEEN_PRUNINGS == 0:
            since = self.latest - _HALF_LIVES_KEPT * self.half_life
            self.sittings = sittings.latest(self.sittings, since)

    def _tally_of(self, node: str) -> Tally:
        if node not in self.tallies:
            self.tallies[node] = Tally(self.half_life, self.promise)
        return self.tallies[node]

    def tallies_by_path(self, graph: Graph) -> dict[str, Tally]:
        """The tallies of the nodes that still exist."""
        tallies: dict[str, Tally] = {}
        for name, tally in self.tallies.items():
            if path := path_of(graph, name):
                tallies.setdefault(path, Tally(self.half_life, self.promise)).absorb(tally)
        return tallies

    def by_path(self, graph: Graph) -> Reads:
        """The tallies and the sittings of the nodes that still exist."""
        reads = Reads(graph)
        reads.count, reads.latest = self.count, self.latest
        reads.tallies = self.tallies_by_path(graph)
        paths = {name: path for name in self.tallies if (path := path_of(graph, name))}
        for key, (first, last, names) in self.sittings.items():
            if nodes := {paths[name] for name in names if name in paths}:
                reads.sittings[key] = (first, last, nodes)
        return reads

    def settings(self) -> object:
        return self.half_life, self.promise

    def state(self) -> dict[str, Any]:
        tallies = {name: vars(tally) for name, tally in self.tallies.items()}
        return vars(self) | {"tallies": tallies}

    def restore(self, state: dict[str, Any]) -> bool:
        """A state is void once the clock goes back, or passes a read that was in the future."""
        if not state["latest"] <= self.limit < state["earliest_refused"]:
            return False
        super().restore(state | {"limit": self.limit, "tallies": {}})
        for name, fields in state["tallies"].items():
            vars(self._tally_of(name)).update(fields)
        return True


def read_log(graph: Graph) -> Reads:
    """The logged reads, by name."""
    return summarize(graph, ACCESS_LOG, lambda: Reads(graph))


def _flag(record: Record, key: str) -> bool:
    """A record's true or false, which may be left out. Any other value is a ValueError."""
    value = record.get(key)
    if value not in (True, False, None):
        raise ValueError(f'"{key}" must be true or false')
    return bool(value)
