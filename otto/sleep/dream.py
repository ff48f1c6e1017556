"""A dream: read the logs, compare them with the graph, and choose a few proposals."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import islice, zip_longest

from otto.graph.graph import Graph
from otto.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Beliefs
from otto.sleep.clusters import recurring_clusters
from otto.sleep.corrections import corrections
from otto.sleep.facts import facts
from otto.sleep.logs import Logs
from otto.sleep.proposals import Proposal, logged_ids
from otto.sleep.standing import demotions, lesson_promotions, node_promotions
from otto.sleep.statements import statements_of
from otto.sleep.twins import merges
from otto.usage.verdicts import Usage


def dream(
    graph: Graph, pending_ids: Collection[str], adviser: Adviser, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals, and notices. `pending_ids` are those of the last dream's proposals.

    Every log is read, however old, since the days on which a fact is said may be far apart.
    """
    logs = Logs(graph)
    usage = Usage(graph)
    settled_ids = logged_ids(graph, "applied", "declined")
    logged = [statement for log in logs.between() for statement in statements_of(log)]
    kinds = [
        merges(graph, adviser, settled_ids),
        node_promotions(graph, usage),
        demotions(graph, usage),
    ]
    if logged:
        min_days = max(2, graph.config.dream_min_days)
        clusters = recurring_clusters(logged, min_days, adviser, progress)
        beliefs = Beliefs(graph, progress)  # only now, to reuse the memory that clustering took
        recurring = {wording for cluster in clusters for wording in cluster.wordings}
        not_recurring = [statement for statement in logged if statement not in recurring]
        kinds = [
            corrections(graph, beliefs, logged, adviser, pending_ids, settled_ids),
            facts(clusters, logged, beliefs, settled_ids),
            *kinds,
            lesson_promotions(graph, not_recurring, beliefs),
        ]
    proposals, has_more = _take_in_turns(kinds, settled_ids, graph.config.dream_max_proposals)
    notices = logs.notices + adviser.notices
    if has_more:
        notices.append("more proposals wait; apply or decline these, and dream again")
    return proposals, notices


def _take_in_turns(
    kinds: list[Iterator[Proposal]], settled_ids: Collection[str], limit: int
) -> tuple[list[Proposal], bool]:
    """Up to `limit` unsettled proposals, grouped by kind, and whether there are more.

    One of each kind is chosen in turn, so that no kind crowds out another.
    """
    candidates = []
    for proposals in kinds:
        unsettled = (proposal for proposal in proposals if proposal.id not in settled_ids)
        candidates.append(list(islice(unsettled, limit + 1)))
    turns = [proposal.id for turn in zip_longest(*candidates) for proposal in turn if proposal]
    ranked_ids = list(dict.fromkeys(turns))
    chosen_ids = set(ranked_ids[:limit])
    by_id = {proposal.id: proposal for proposals in candidates for proposal in proposals}
    chosen = [proposal for proposal in by_id.values() if proposal.id in chosen_ids]
    return chosen, len(ranked_ids) > limit
