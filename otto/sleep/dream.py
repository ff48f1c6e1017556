"""A dream: compare the logs and the notes with each other, and list what may need settling."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from itertools import chain, islice, zip_longest

from otto.errors import Progress
from otto.graph.graph import Graph
from otto.sleep.adviser import Adviser
from otto.sleep.corrections import corrections
from otto.sleep.duplicates import merges
from otto.sleep.facts import facts
from otto.sleep.proposals import (
    AGREED,
    NOTHING,
    Proposal,
    logged_ids,
    proposal_id,
    propose,
    propose_exact,
    quote_of_node,
)
from otto.sleep.similarity import Weights
from otto.sleep.statements import Logs, Statement, living_nodes, statements_of, statements_of_node
from otto.text.display import counted
from otto.usage.heat import band_of
from otto.usage.librarian import Usage

# Proposing that a memory go up, to the core, or down, to the archive.


def demotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """A proposal to archive each node that is due and cold, and that boot does not lead to."""
    if not graph.layout.is_editable:
        return
    near_boot = graph.near_boot()
    for standing in usage.due:
        node = graph.by_path[standing.path]
        if node.path in near_boot or band_of(usage.heat.get(node.path, 0)) != "cold":
            continue
        since = date.fromtimestamp(standing.silent_since or 0)
        summary = f"{node.name} has been silent since {since}; archive it"
        id = proposal_id("demotion", node.name)
        evidence = [quote_of_node(graph, node)]
        if node.tier == "gotcha":  # its silence may only mean that it is obeyed
            demote = f"otto review {shlex.quote(node.name)} demote"
            yield propose(id, f"{summary} if its trap is gone", evidence, {AGREED: demote})
        else:
            yield propose_exact(id, summary, evidence, [node.path])


def promotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """Advice to give a line in the core to each much-credited node that boot does not link to."""
    by_first_read = sorted(usage.tallies.items(), key=lambda item: item[1].first)
    credits = Counter({path: tally.credits for path, tally in by_first_read})
    candidates = {node.path for node in graph.shelf} - _linked_from_boot(graph)
    min_credits = max(1, graph.config.dream_min_credits)
    for path, count in credits.most_common():
        if count < min_credits or path not in candidates:
            continue
        node = graph.by_path[path]
        core = _core_name(graph)
        summary = f"{node.name} has {counted(count, 'credit')}; give it a line in {core}"
        line = f"- {node.description} ([[{node.name}]])"
        id = proposal_id("core", node.name)
        commands = {AGREED: _how_to_append(graph, line)}
        yield propose(id, summary, [quote_of_node(graph, node)], commands, text=line)


def _how_to_append(graph: Graph, line: str) -> str:
    """The command that adds a line to the core, or in another tool's layout, what to do instead."""
    if not graph.layout.is_editable:
        return f"add this line to {_core_name(graph)} by hand"
    return f"otto edit {shlex.quote(graph.always_loaded[0].name)} --append={shlex.quote(line)}"


def _linked_from_boot(graph: Graph) -> set[str]:
    return {target.path for node in graph.always_loaded for target in graph.links.edges(node)}


def _core_name(graph: Graph) -> str:
    """What to call the core in a message."""
    return graph.always_loaded[0].path if graph.tier("core") else "what your agent always loads"


# A dream: compare the logs and the notes with each other, and list what may need settling.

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
