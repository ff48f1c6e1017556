"""All the reads of one node, folded into the few values that the verdicts and heat need."""

from __future__ import annotations

from bisect import insort
from typing import NamedTuple

HOUR = 3600
CREDIT_WEIGHT = 3
# Each `misled` halves a node's recency, so more than these leave nothing of it.
_MOST_MISLEADS = 12
# A node that was read in so many later hours has no heat to gain from an earlier one.
_MOST_HOURS = 64

# A read's place in order: its time, and its number in the log, which breaks a tie in time.
Turn = tuple[float, int]
_NEVER: Turn = (0.0, 0)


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
        self.misleads: list[Turn] = []  # the latest, in order
        self.uncredited: list[Turn] = []  # the latest that were chosen, in order
        self.hours: set[int] = set()  # the latest with a read, counted from 1970

    def add(self, read: Read, number: int) -> None:
        turn = (read.time, number)
        self.fires += read.fired
        weight = 1
        if read.credit:
            weight = CREDIT_WEIGHT
            self.credits += 1
            self.last_credit = max(self.last_credit, turn)
        elif read.is_chosen:
            _keep_latest(self.uncredited, turn, self.promise)
        if read.misled:
            weight = -CREDIT_WEIGHT
            self.credits -= 1
            _keep_latest(self.misleads, turn, _MOST_MISLEADS)
        elif turn > self.last_harmless:
            self.last_harmless = turn
        self.first = min(self.first, read.time)
        self._add_uses(weight, read.time)
        self.hours.add(int(read.time // HOUR))
        if len(self.hours) > _MOST_HOURS:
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
        return sum(turn > self.last_credit for turn in self.uncredited) >= self.promise


def _keep_latest(turns: list[Turn], turn: Turn, count: int) -> None:
    insort(turns, turn)
    if len(turns) > count:
        del turns[0]
