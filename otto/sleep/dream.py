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
from otto.sleep.statements import Logs, Statement, is_living, statements_of, statements_of_node
from otto.text.display import counted
from otto.usage.heat import band_of
from otto.usage.librarian import Usage

# Limits for one dream. Proposals further down a list are seldom useful.
_MAX_CORRECTIONS = 5
_MAX_FACTS = 5
_MAX_MERGES = 12
_KINDS_TO_CLASSIFY = ("correction", "fact", "merge")  # a model gives its verdict on these


def dream(
    graph: Graph, adviser: Adviser, progress: Progress | None
) -> tuple[list[Proposal], list[str]]:
    """The proposals of a new dream, and its notices.

    Every log is read, however old, since the days on which a fact is said may be far apart.
    """
    logs = Logs(graph)
    usage = Usage(graph)
    settled_ids = logged_ids(graph, "applied", "declined")
    limit = graph.config.dream_max_proposals

    def take(proposals: Iterable[Proposal], max_count: int = limit) -> list[Proposal]:
        """As many as can be shown, plus one to detect overflow. A model sees no more than these."""
        unanswered = _unanswered(graph, proposals, settled_ids, adviser)
        return list(islice(unanswered, min(max_count, limit) + 1))

    duplicates = take(merges(graph, settled_ids), _MAX_MERGES)
    logged = [statement for log in logs.between() for statement in statements_of(log)]
    in_nodes = _node_statements(graph, progress)
    weights = Weights(statement.terms for statement in chain(logged, in_nodes))
    changes = take(corrections(graph, in_nodes, logged, weights, settled_ids), _MAX_CORRECTIONS)
    all_facts = facts(graph, in_nodes, logged, weights, settled_ids, adviser, progress)
    recurring = take(all_facts, _MAX_FACTS)
    from_usage = [take(_promotions(graph, usage)), take(demotions(graph, usage))]
    from_text = [changes[:_MAX_CORRECTIONS], recurring[:_MAX_FACTS], duplicates[:_MAX_MERGES]]
    proposals = _round_robin(from_text + from_usage, limit)
    # A graph with no logs is told so only if the dream found nothing else.
    notices = (logs.notices if logged or not proposals else []) + adviser.notices
    found_count = sum(map(len, [changes, recurring, duplicates, *from_usage]))
    if len(proposals) < found_count:
        notices.append("more proposals wait; apply or decline these, and dream again")
    return proposals, notices


def _node_statements(graph: Graph, progress: Progress | None) -> list[Statement]:
    statements = []
    nodes = [node for node in graph.nodes if is_living(graph, node)]
    for done, node in enumerate(nodes, 1):
        statements += statements_of_node(node, graph.text(node.path))
        if progress:
            progress("reading nodes", done, len(nodes))
    return statements


def _unanswered(
    graph: Graph, proposals: Iterable[Proposal], settled_ids: Collection[str], adviser: Adviser
) -> Iterator[Proposal]:
    """The proposals not yet applied or declined, each with the model's verdict if it gives one.

    Those for which its verdict is `NOTHING`, a false alarm, are left out.
    """
    for proposal in proposals:
        if proposal.id in settled_ids:
            continue
        verdict = None
        if adviser.can_chat and proposal.is_advice and proposal.kind in _KINDS_TO_CLASSIFY:
            passages = [(quote.date, quote.text) for quote in proposal.evidence]
            if proposal.kind == "merge":  # the model compares the whole notes
                passages = [(quote.date, graph.text(quote.path)) for quote in proposal.evidence]
            verdict = adviser.classify(passages)
        if verdict != NOTHING:
            yield proposal._replace(verdict=verdict)


def _round_robin(kinds: list[list[Proposal]], limit: int) -> list[Proposal]:
    """Up to `limit` proposals, by kind. One of each is taken in turn, so none is crowded out."""
    turns = [proposal.id for turn in zip_longest(*kinds) for proposal in turn if proposal]
    chosen_ids = set(list(dict.fromkeys(turns))[:limit])
    by_id = {proposal.id: proposal for proposals in kinds for proposal in proposals}
    return [proposal for proposal in by_id.values() if proposal.id in chosen_ids]


def demotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """A proposal to archive each node that is due, has little heat, and is not near boot.

    A node is near boot if it is within two links of what boot loads, or has `listed: true`.
    """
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


def _promotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """Advice to give a line in the core to each much-credited node that boot does not link to."""
    by_first_read = sorted(usage.tallies.items(), key=lambda item: item[1].first)  # breaks ties
    # A stop that is heeded shows that the gotcha works where it is, with no line in the core.
    credits = Counter({path: tally.credits - tally.heeded for path, tally in by_first_read})
    boot = graph.always_loaded
    linked_from_boot = {target.path for node in boot for target in graph.links.edges(node)}
    candidates = {node.path for node in graph.shelf} - linked_from_boot
    min_credits = max(1, graph.config.dream_min_credits)
    core = boot[0].path if graph.tier("core") else "what your agent always loads"
    for path, count in credits.most_common():
        if count < min_credits or path not in candidates:
            continue
        node = graph.by_path[path]
        summary = f"{node.name} has {counted(count, 'credit')}; give it a line in {core}"
        line = f"- {node.description} ([[{node.name}]])"
        if graph.layout.is_editable:
            command = f"otto edit {shlex.quote(boot[0].name)} --append={shlex.quote(line)}"
        else:
            command = f"add this line to {core} by hand"
        id = proposal_id("core", node.name)
        yield propose(id, summary, [quote_of_node(graph, node)], {AGREED: command}, text=line)
