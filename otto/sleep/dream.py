"""A dream: hear the logs, compare them with the graph, and choose a few proposals."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice, zip_longest

from otto.graph.graph import Graph
from otto.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Beliefs
from otto.sleep.corrections import corrections
from otto.sleep.facts import Cluster, clusters_of, facts, is_claim
from otto.sleep.logs import Logs
from otto.sleep.proposals import Proposal, logged_ids
from otto.sleep.standing import credited, demotions, lessons
from otto.sleep.statements import Statement, statements_of
from otto.sleep.twins import merges
from otto.usage.verdicts import Usage

_MOST_EMBEDDED = 5000  # the latest claims


def dream(
    graph: Graph, pending: Collection[str], adviser: Adviser, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals, and notices. Old logs are heard too, since a fact's days may be far apart."""
    logs, usage = Logs(graph), Usage(graph)
    settled = logged_ids(graph, "applied", "declined")
    logged = [statement for log in logs.between() for statement in statements_of(log)]
    kinds = [merges(graph, adviser, settled), credited(graph, usage), demotions(graph, usage)]
    if logged:
        beliefs = Beliefs(graph, progress)
        recurring = _recurring(graph, logged, adviser, progress)
        repeated = {wording for cluster in recurring for wording in cluster.wordings}
        kinds = [
            corrections(graph, beliefs, logged, adviser, pending, settled),
            facts(recurring, logged, beliefs, settled),
            *kinds,
            lessons(graph, [line for line in logged if line not in repeated], beliefs),
        ]
    proposals, has_more = _few(kinds, settled, graph.config.dream_max_proposals)
    more = ["more proposals wait; apply or decline these, and dream again"] if has_more else []
    return proposals, logs.notices + adviser.notices + more


def _recurring(
    graph: Graph, logged: list[Statement], adviser: Adviser, progress: Progress | None
) -> list[Cluster]:
    """The statements that the logs make on enough days."""
    claims = list(filter(is_claim, logged))
    texts = [claim.text for claim in claims[-_MOST_EMBEDDED:]]
    vectors = dict(zip(texts, adviser.vectors(texts, progress), strict=False))
    least = max(2, graph.config.dream_min_days)
    clusters = clusters_of(claims, vectors, progress)
    return [cluster for cluster in clusters if len(cluster.days) >= least]


def _few(
    kinds: Iterable[Iterable[Proposal]], settled: Collection[str], most: int
) -> tuple[list[Proposal], bool]:
    """The first of each kind in turn, so that no kind crowds out another. And whether more wait."""
    firsts = [list(islice((p for p in kind if p.id not in settled), most + 1)) for kind in kinds]
    in_turn = list(dict.fromkeys(one.id for row in zip_longest(*firsts) for one in row if one))
    by_id = {one.id: one for kind in firsts for one in kind}
    return [one for id, one in by_id.items() if id in in_turn[:most]], len(in_turn) > most
