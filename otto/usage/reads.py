"""What the access log says of each node, however long the log is."""

from __future__ import annotations

import sys
from bisect import insort
from operator import itemgetter
from typing import Any, NamedTuple

from otto.graph.graph import Graph
from otto.text.dates import DAY
from otto.usage.records import ACCESS_LOG, RECALL, Record, path_of
from otto.usage.summary import Summary, summarize

# All the reads of one node, folded into the few values that the verdicts and heat need.

HOUR = 3600
CREDIT_WEIGHT = 3
# Each `misled` halves a node's recency, so more than these leave nothing of it.
_MAX_MISLEADS = 12
# A node that was read in so many later hours has no heat to gain from an earlier one.
_MAX_HOURS = 64

# A read's place in order: its time, and its number in the log, which breaks a tie in time.
ReadOrder = tuple[float, int]
_NEVER: ReadOrder = (0.0, 0)


class Read(NamedTuple):
    """One use of a node. `time` is in seconds since 1970.

    `is_chosen` is false if nobody opened the node for what its description promised. `fired` is
    true if a hook showed this gotcha, because of a call or its output.
    """

    time: float
    credit: bool = False
    misled: bool = False
    is_chosen: bool = True
    session: str = ""
    fired: bool = False


class Tally:
    """Reads may come in any order, as they do when two clones' logs are merged.

    `half_life` is in seconds. `promise` is how many reads without a credit break a promise.
    """

    def __init__(self, half_life: float, promise: int) -> None:
        self.half_life = half_life
        self.promise = promise
        self.first = float("inf")
        self.last = 0.0
        self.uses = 0.0  # the weighted count of reads, each faded as of `last`
        self.credits = 0  # less the times that it misled
        self.fires = 0
        self.last_credit = _NEVER
        self.last_harmless = _NEVER  # the last read that did not mislead
        self.misleads: list[ReadOrder] = []  # the latest, in order
        self.uncredited: list[ReadOrder] = []  # the latest that were chosen, in order
        self.hours: set[int] = set()  # the latest with a read, counted from 1970

    def add(self, read: Read, number: int) -> None:
        order = (read.time, number)
        self.fires += read.fired
        weight = 1
        if read.credit:
            weight = CREDIT_WEIGHT
            self.credits += 1
            self.last_credit = max(self.last_credit, order)
        elif read.is_chosen:
            _keep_latest(self.uncredited, order, self.promise)
        if read.misled:
            weight = -CREDIT_WEIGHT
            self.credits -= 1
            _keep_latest(self.misleads, order, _MAX_MISLEADS)
        elif order > self.last_harmless:
            self.last_harmless = order
        self.first = min(self.first, read.time)
        self._add_uses(weight, read.time)
        self.hours.add(int(read.time // HOUR))
        if len(self.hours) > _MAX_HOURS:
            self.hours.remove(min(self.hours))

    def absorb(self, other: Tally) -> None:
        """Add the reads that were logged under another of the node's names."""
        self.first = min(self.first, other.first)
        self._add_uses(other.uses, other.last)
        self.credits += other.credits
        self.fires += other.fires
        self.last_credit = max(self.last_credit, other.last_credit)
        self.last_harmless = max(self.last_harmless, other.last_harmless)
        self.misleads = sorted(self.misleads + other.misleads)
        self.uncredited = sorted(self.uncredited + other.uncredited)
        self.hours |= other.hours

    def _add_uses(self, uses: float, time: float) -> None:
        if time > self.last:
            self.uses = uses + self.uses * 0.5 ** ((time - self.last) / self.half_life)
            self.last = time
        else:
            self.uses += uses * 0.5 ** ((self.last - time) / self.half_life)

    @property
    def was_credited(self) -> bool:
        return self.last_credit != _NEVER

    @property
    def breaks_promise(self) -> bool:
        return sum(order > self.last_credit for order in self.uncredited) >= self.promise


def _keep_latest(orders: list[ReadOrder], order: ReadOrder, count: int) -> None:
    insort(orders, order)
    if len(orders) > count:
        del orders[0]


# Which nodes were read together: in one session, or else close in time.

# Reads with no session that follow each other this closely belong together.
GAP = 1800
_MAX_KEPT = 5000

# The times of a sitting's first and last read, and the nodes that were read.
Session = tuple[float, float, set[str]]
# By session. Reads with none go by the number of their stretch of `GAP` seconds since 1970.
Sessions = dict[str | int, Session]


def add_read(sittings: Sessions, node: str, time: float, session: str) -> None:
    key = session or int(time // GAP)
    first, last, nodes = sittings.get(key) or (time, time, set())
    nodes.add(node)
    sittings[key] = (min(first, time), max(last, time), nodes)


def latest(sittings: Sessions, since: float) -> Sessions:
    """The sittings that ended after `since`. If they are very many, the latest of them."""
    recent = [(key, sitting) for key, sitting in sittings.items() if sitting[1] > since]
    recent.sort(key=lambda item: item[1][1])
    return dict(recent[-_MAX_KEPT:])


def joined(sittings: Sessions) -> list[Session]:
    """The sessions, and the other stretches joined wherever no gap parts them."""
    sessions = [sitting for key, sitting in sittings.items() if isinstance(key, str)]
    stretches = [sitting for key, sitting in sittings.items() if isinstance(key, int)]
    runs: list[Session] = []
    for first, last, nodes in sorted(stretches, key=itemgetter(0)):
        if runs and first - runs[-1][1] <= GAP:
            first, _, run_nodes = runs.pop()
            run_nodes.update(nodes)
            runs.append((first, last, run_nodes))
        else:
            runs.append((first, last, set(nodes)))
    return sessions + runs


# What the access log says of each node, however long the log is.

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
        self.sittings: Sessions = {}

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
        add_read(self.sittings, node, read.time, read.session)
        if self.count % _READS_BETWEEN_PRUNINGS == 0:
            since = self.latest - _HALF_LIVES_KEPT * self.half_life
            self.sittings = latest(self.sittings, since)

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
