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
    return "active" if heat >= 0.6 else "mild" if heat >= 0.3 else "cold"


def heat_of(graph: Graph, reads: list[Read]) -> dict[str, float]:
    """The heat of each node that has any, by path. `reads` come oldest first."""
    own = own_heat(graph, reads)
    warmth = _from_links(graph, own) if own else {}
    for sitting in _sittings(reads):
        _add_from_sitting(warmth, sitting, own, _fading(graph)(sitting[-1].at))
    scale = WARMTH / (RECENCY + FREQUENCY)
    return {path: own.get(path, 0) + scale * warmth.get(path, 0) for path in {*own, *warmth}}


def _fading(graph: Graph) -> Callable[[float], float]:
    """How much is left now of something that happened at a given time."""
    now, half_life = graph.now.timestamp(), graph.config.half_life_days * DAY
    return lambda at: 0.5 ** (max(0.0, now - at) / half_life)


def own_heat(graph: Graph, reads: list[Read]) -> dict[str, float]:
    """The heat that nodes have from their own reads alone."""
    fade = _fading(graph)
    recency: dict[str, float] = {}
    uses: dict[str, float] = {}
    for read in reads:
        weight = -CREDIT_WEIGHT if read.misled else CREDIT_WEIGHT if read.credit else 1
        left = fade(read.at)
        uses[read.path] = uses.get(read.path, 0) + weight * left
        # Being misled by a node takes back half of the read that led to it.
        recency[read.path] = recency.get(read.path, 0) / 2 if read.misled else left
    heat = {
        path: RECENCY * recency[path] + FREQUENCY * (1 - 0.5 ** (max(0, count) / 2))
        for path, count in uses.items()
    }
    return {path: value for path, value in heat.items() if value > _NEGLIGIBLE}


def _from_links(graph: Graph, own: dict[str, float]) -> dict[str, float]:
    """For each node, the own heat of the warmest that it links to or is linked from."""
    warmth: dict[str, float] = {}
    warm_names = {graph.by_path[path].name for path in own}
    cold_names = graph.names.exact.keys() - warm_names
    for node in graph.nodes:
        path = node.path
        if path not in own and cold_names.issuperset(node.links) and not node.file_links:
            continue
        for near in graph.links.edges(node):
            for giver, taker in ((path, near.path), (near.path, path)):
                if giver in own and own[giver] > warmth.get(taker, 0):
                    warmth[taker] = own[giver]
    return warmth


def _sittings(reads: list[Read]) -> list[list[Read]]:
    sessions: dict[str, list[Read]] = {}
    runs: list[list[Read]] = []
    for read in reads:
        if read.session:
            sessions.setdefault(read.session, []).append(read)
        elif runs and read.at - runs[-1][-1].at <= SITTING_GAP:
            runs[-1].append(read)
        else:
            runs.append([read])
    return [sitting for sitting in (*sessions.values(), *runs) if len(sitting) > 1]


def _add_from_sitting(
    warmth: dict[str, float], sitting: list[Read], own: dict[str, float], left: float
) -> None:
    paths = sorted({read.path for read in sitting}, key=lambda path: -own.get(path, 0))
    for path in paths if len(paths) > 1 else ():
        warmest_other = paths[1] if path == paths[0] else paths[0]
        warmth[path] = max(warmth.get(path, 0), own.get(warmest_other, 0) * left)
