"""A dream: compare the logs and the notes with each other, and list what may need settling."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, zip_longest

from otto.graph.graph import Graph
from otto.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.corrections import corrections
from otto.sleep.facts import facts
from otto.sleep.logs import Logs
from otto.sleep.notes import living_nodes, statements_of_node
from otto.sleep.proposals import NOTHING, Proposal, logged_ids
from otto.sleep.similarity import Weights
from otto.sleep.standing import demotions, promotions
from otto.sleep.statements import Statement, statements_of
from otto.sleep.twins import merges
from otto.usage.verdicts import Usage

# The most of each kind in one dream. Those further down a list are seldom of use.
_MAX_CORRECTIONS, _MAX_FACTS, _MAX_MERGES = 5, 5, 12


def dream(
    graph: Graph, adviser: Adviser, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals, and notices.

    Every log is read, however old, since the days on which a fact is said may be far apart.
    """
    logs = Logs(graph)
    usage = Usage(graph)
    settled_ids = logged_ids(graph, "applied", "declined")
    limit = graph.config.dream_max_proposals

    def first(proposals: Iterable[Proposal], most: int = limit) -> list[Proposal]:
        """As many as can be shown, and one more to tell that others wait. No more are judged."""
        return list(islice(_open(graph, proposals, settled_ids, adviser), min(most, limit) + 1))

    groups = first(merges(graph, settled_ids), _MAX_MERGES)
    logged = [statement for log in logs.between() for statement in statements_of(log)]
    noted = _noted(graph, progress)
    weights = Weights(statement.terms for statement in chain(logged, noted))
    changes = first(corrections(graph, noted, logged, weights, settled_ids), _MAX_CORRECTIONS)
    recurring = first(
        facts(graph, noted, logged, weights, settled_ids, adviser, progress), _MAX_FACTS
    )
    by_use = [first(promotions(graph, usage)), first(demotions(graph, usage))]
    by_words = [changes[:_MAX_CORRECTIONS], recurring[:_MAX_FACTS], groups[:_MAX_MERGES]]
    proposals = _take_in_turns(by_words + by_use, limit)
    notices = (logs.notices if logged or not proposals else []) + adviser.notices
    if len(proposals) < sum(map(len, [changes, recurring, groups, *by_use])):
        notices.append("more proposals wait; apply or decline these, and dream again")
    return proposals, notices


def _noted(graph: Graph, progress: Progress | None) -> list[Statement]:
    statements = []
    nodes = living_nodes(graph)
    for done, node in enumerate(nodes, 1):
        statements += statements_of_node(node, graph.text(node.path))
        if progress:
            progress("reading nodes", done, len(nodes))
    return statements


def _open(
    graph: Graph, proposals: Iterable[Proposal], settled_ids: Collection[str], adviser: Adviser
) -> Iterator[Proposal]:
    """The proposals that nobody has answered, less those that a model says are nothing."""
    for proposal in proposals:
        if proposal.id in settled_ids:
            continue
        verdict = None
        if (
            adviser.can_chat
            and proposal.is_advice
            and proposal.kind in ("correction", "fact", "merge")
        ):
            verdict = adviser.judge(_material(graph, proposal))
        if verdict != NOTHING:
            yield proposal._replace(verdict=verdict)


def _material(graph: Graph, proposal: Proposal) -> list[tuple[str | None, str]]:
    """The dates and texts that a model is to judge: the passages, or for a merge the notes."""
    if proposal.kind == "merge":
        return [(quote.date, graph.text(quote.path)) for quote in proposal.evidence]
    return [(quote.date, quote.text) for quote in proposal.evidence]


def _take_in_turns(kinds: list[list[Proposal]], limit: int) -> list[Proposal]:
    """Up to `limit` proposals, by kind. One of each is taken in turn, so none is crowded out."""
    turns = [proposal.id for turn in zip_longest(*kinds) for proposal in turn if proposal]
    chosen_ids = set(list(dict.fromkeys(turns))[:limit])
    by_id = {proposal.id: proposal for proposals in kinds for proposal in proposals}
    return [proposal for proposal in by_id.values() if proposal.id in chosen_ids]
