"""Heat: how alive each node is, from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable

from otto.graph.graph import Graph
from otto.text.dates import DAY
from otto.usage.log import Read

RECENCY, FREQUENCY, WARMTH = 0.40, 0.35, 0.25
CREDIT_WEIGHT = 3
# Reads with no session that follow each other this closely belong together.
SITTING_GAP = 1800.0
_NEGLIGIBLE = 0.001


def band_of(heat: float) -> str:
    if heat >= 0.6:
        return "active"
    return "mild" if heat >= 0.3 else "cold"


def heat_of(graph: Graph, reads: list[Read]) -> dict[str, float]:
    """The heat of each node that has any, by path. `reads` come oldest first.

    It is the node's own heat, plus warmth from the hottest node that it is linked or read with.
    """
    own = own_heat(graph, reads)
    warmth = _warmth_from_links(graph, own) if own else {}
    for sitting in _sittings(reads):
        _add_warmth_from_sitting(warmth, sitting, own, _decay(graph)(sitting[-1].time))
    scale = WARMTH / (RECENCY + FREQUENCY)
    return {path: own.get(path, 0) + scale * warmth.get(path, 0) for path in {*own, *warmth}}


def _decay(graph: Graph) -> Callable[[float], float]:
    """A function from the time of an event to the share of its heat that is left now."""
    now = graph.now.timestamp()
    half_life = graph.config.half_life_days * DAY
    return lambda time: 0.5 ** (max(0.0, now - time) / half_life)


def own_heat(graph: Graph, reads: list[Read]) -> dict[str, float]:
    """The heat that nodes have from their own reads alone, by path."""
    decay = _decay(graph)
    recency: dict[str, float] = {}
    uses: dict[str, float] = {}
    for read in reads:
        share = decay(read.time)
        uses[read.path] = uses.get(read.path, 0) + _weight_of(read) * share
        # Being misled by a node takes back half of the read that led to it.
        recency[read.path] = recency.get(read.path, 0) / 2 if read.misled else share
    heat = {
        path: RECENCY * recency[path] + FREQUENCY * (1 - 0.5 ** (max(0, count) / 2))
        for path, count in uses.items()
    }
    return {path: value for path, value in heat.items() if value > _NEGLIGIBLE}


def _weight_of(read: Read) -> int:
    """How many plain reads this one counts as."""
    if read.misled:
        return -CREDIT_WEIGHT
    return CREDIT_WEIGHT if read.credit else 1


def _warmth_from_links(graph: Graph, own: dict[str, float]) -> dict[str, float]:
    """For each node, the own heat of the warmest that it links to or is linked from."""
    warmth: dict[str, float] = {}
    warm_nodes = graph.by_path.nodes_at(own)
    linking = graph.links.possible_sources({node.name for node in warm_nodes})
    for node in {node.path: node for node in (*warm_nodes, *linking)}.values():
        for linked in graph.links.linked_paths(node):
            for giver, taker in ((node.path, linked), (linked, node.path)):
                if own.get(giver, 0) > warmth.get(taker, 0):
                    warmth[taker] = own[giver]
    return warmth


def _sittings(reads: list[Read]) -> list[list[Read]]:
    """The reads that belong together: those of one session, or else those close in time."""
    sessions: dict[str, list[Read]] = {}
    runs: list[list[Read]] = []
    for read in reads:
        if read.session:
            sessions.setdefault(read.session, []).append(read)
        elif runs and read.time - runs[-1][-1].time <= SITTING_GAP:
            runs[-1].append(read)
        else:
            runs.append([read])
    return [sitting for sitting in (*sessions.values(), *runs) if len(sitting) > 1]


def _add_warmth_from_sitting(
    warmth: dict[str, float], sitting: list[Read], own: dict[str, float], share: float
) -> None:
    """Raise each node's `warmth` to a share of the own heat of the warmest other in the sitting."""
    paths = sorted({read.path for read in sitting}, key=lambda path: -own.get(path, 0))
    if len(paths) < 2:
        return
    for path in paths:
        warmest_other = paths[1] if path == paths[0] else paths[0]
        warmth[path] = max(warmth.get(path, 0), own.get(warmest_other, 0) * share)
