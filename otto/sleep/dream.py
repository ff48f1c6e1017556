"""A dream: hear the logs, compare them with the graph, and choose a few proposals."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice, zip_longest

from otto.graph.model import Graph
from otto.graph.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Beliefs
from otto.sleep.corrections import Corrections
from otto.sleep.facts import Clusters, Facts, is_claim
from otto.sleep.logs import Logs
from otto.sleep.proposals import Proposal, logged_ids
from otto.sleep.standing import credited, demotions, lessons
from otto.sleep.statements import statements_of
from otto.sleep.twins import merges
from otto.usage.verdicts import Usage

_MOST_EMBEDDED = 5000  # the latest claims


def dream(
    graph: Graph, pending: Collection[str], adviser: Adviser, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals, and notices. Old logs are heard too, since a fact's days may be far apart."""
    logs, beliefs, usage = Logs(graph), Beliefs(graph, progress), Usage(graph)
    settled = logged_ids(graph, "applied", "declined")
    said = [one for log in logs.between() for one in statements_of(log)]
    texts = (
        [one.text for one in said if is_claim(one)][-_MOST_EMBEDDED:] if adviser.can_embed else []
    )
    clusters = Clusters(dict(zip(texts, adviser.vectors(texts, progress), strict=False)))
    corrections = Corrections(beliefs, pending)
    for done, one in enumerate(said, 1):
        corrections.hear(one)
        if is_claim(one):
            clusters.hear(one)
        if progress and (done % 500 == 0 or done == len(said)):
            progress("hearing passages", done, len(said))
    recurring = clusters.recurring(graph.config.dream_min_days)
    unsaid = {one for cluster in recurring for one in cluster}  # those are proposed as facts
    kinds = (
        corrections.proposals(adviser, settled),
        Facts(said, beliefs).proposals(recurring, settled),
        merges(graph, beliefs, adviser, settled),
        credited(graph, usage),
        lessons(graph, [one for one in said if one not in unsaid], beliefs),
        demotions(graph, usage),
    )
    proposals, has_more = _few(kinds, settled, graph.config.dream_max_proposals)
    more = ["more proposals wait; apply or decline these, and dream again"] if has_more else []
    return proposals, logs.notices + adviser.notices + more


def _few(
    kinds: Iterable[Iterable[Proposal]], settled: Collection[str], most: int
) -> tuple[list[Proposal], bool]:
    """The first of each kind in turn, so that no kind crowds out another. And whether more wait."""
    firsts = [list(islice((p for p in kind if p.id not in settled), most + 1)) for kind in kinds]
    in_turn = list(dict.fromkeys(one.id for row in zip_longest(*firsts) for one in row if one))
    by_id = {one.id: one for kind in firsts for one in kind}
    return [one for id, one in by_id.items() if id in in_turn[:most]], len(in_turn) > most
