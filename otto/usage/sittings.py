"""Which nodes were read together: in one session, or else close in time."""

from __future__ import annotations

from operator import itemgetter

# Reads with no session that follow each other this closely belong together.
GAP = 1800
_MOST_KEPT = 5000

# The times of a sitting's first and last read, and the nodes that were read.
Sitting = tuple[float, float, set[str]]
# By session. Reads with none go by the number of their stretch of `GAP` seconds since 1970.
Sittings = dict[str | int, Sitting]


def add_read(sittings: Sittings, node: str, time: float, session: str) -> None:
    key = session or int(time // GAP)
    first, last, nodes = sittings.get(key) or (time, time, set())
    nodes.add(node)
    sittings[key] = (min(first, time), max(last, time), nodes)


def latest(sittings: Sittings, since: float) -> Sittings:
    """The sittings that ended after `since`. If they are very many, the latest of them."""
    recent = [(key, sitting) for key, sitting in sittings.items() if sitting[1] > since]
    recent.sort(key=lambda item: item[1][1])
    return dict(recent[-_MOST_KEPT:])


def joined(sittings: Sittings) -> list[Sitting]:
    """The sessions, and the other stretches joined wherever no gap parts them."""
    sessions = [sitting for key, sitting in sittings.items() if isinstance(key, str)]
    stretches = [sitting for key, sitting in sittings.items() if isinstance(key, int)]
    runs: list[Sitting] = []
    for first, last, nodes in sorted(stretches, key=itemgetter(0)):
        if runs and first - runs[-1][1] <= GAP:
            first, _, run_nodes = runs.pop()
            run_nodes.update(nodes)
            runs.append((first, last, run_nodes))
        else:
            runs.append((first, last, set(nodes)))
    return sessions + runs
