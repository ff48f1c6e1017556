"""Heat: how much each node is in use, from 0 to 1. Warmth is the heat from its neighbours."""

from __future__ import annotations

import math

from otto.graph.graph import Graph
from otto.text.dates import DAY
from otto.usage.reads import Reads, Tally

RECENCY, FREQUENCY, WARMTH = 0.40, 0.35, 0.25
_NEGLIGIBLE = 0.001


def band_of(heat: float) -> str:
    if heat >= 0.6:
        return "active"
    return "mild" if heat >= 0.3 else "cold"


def heat_of(graph: Graph, reads: Reads) -> dict[str, float]:
    """The heat of each node that has any, by path. `reads` must go by path too.

    It is the node's own heat, plus warmth from the hottest node that it is linked or read with.
    """
    own = own_heat(graph, reads.tallies)
    warmth = _warmth_from_links(graph, own) if own else {}
    for _, last, paths in reads.merged_sessions():
        _add_warmth_from_session(warmth, paths, own, _decay(graph, last))
    scale = WARMTH / (RECENCY + FREQUENCY)
    return {path: own.get(path, 0) + scale * warmth.get(path, 0) for path in {*own, *warmth}}


def own_heat(graph: Graph, tallies: dict[str, Tally]) -> dict[str, float]:
    """The heat that nodes have from their own reads alone, by path."""
    heat = {path: _heat_from_reads(graph, tally) for path, tally in tallies.items()}
    return {path: value for path, value in heat.items() if value > _NEGLIGIBLE}


def _heat_from_reads(graph: Graph, tally: Tally) -> float:
    """The weighted sum of how recently and how often a node was read, each from 0 to 1."""
    # Recency dates from the last read that did not mislead, and each later one that did halves it.
    read_at, _ = tally.last_harmless
    halvings = sum(misled > tally.last_harmless for misled in tally.misleads)
    recency = _decay(graph, read_at) * 0.5**halvings if read_at else 0
    uses = max(0, tally.uses * _decay(graph, tally.last))
    frequency = 1 - math.pow(0.5, uses / 2)  # two uses give 0.5, and four give 0.75
    return RECENCY * recency + FREQUENCY * frequency


def _decay(graph: Graph, time: float) -> float:
    """The share that remains today of the heat from an event at `time`, from 0 to 1."""
    age = max(0.0, graph.now.timestamp() - time)
    return math.pow(0.5, age / (graph.config.half_life_days * DAY))


def _warmth_from_links(graph: Graph, own: dict[str, float]) -> dict[str, float]:
    """For each path, the highest `own` heat among the nodes that it links to or is linked from."""
    warmth: dict[str, float] = {}
    warm_names = {graph.by_path.names[path] for path in own}
    for path in {*own, *graph.links.possible_source_paths(warm_names)}:
        for linked in graph.links.linked_paths(graph.by_path[path]):
            for giver, taker in ((path, linked), (linked, path)):
                if own.get(giver, 0) > warmth.get(taker, 0):
                    warmth[taker] = own[giver]
    return warmth


def _add_warmth_from_session(
    warmth: dict[str, float], session: set[str], own: dict[str, float], share: float
) -> None:
    """Warm each node that was read in a session, by a `share` of the hottest other one's heat."""
    paths = sorted(session, key=lambda path: -own.get(path, 0))
    if len(paths) < 2:
        return
    for path in paths:
        warmest_other = paths[1] if path == paths[0] else paths[0]
        warmth[path] = max(warmth.get(path, 0), own.get(warmest_other, 0) * share)
