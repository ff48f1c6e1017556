"""Proposing that a memory go up, to the core, or down, to the archive."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import date

from otto.graph.graph import Graph
from otto.sleep.proposals import (
    AGREED,
    Proposal,
    proposal_id,
    propose,
    propose_exact,
    quote_of_node,
)
from otto.text.display import counted
from otto.usage.heat import band_of
from otto.usage.verdicts import Usage


def demotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """A proposal to archive each node that is due and cold, and that boot does not lead to."""
    if not graph.layout.is_ours:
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
    if not graph.layout.is_ours:
        return f"add this line to {_core_name(graph)} by hand"
    return f"otto edit {shlex.quote(graph.always_loaded[0].name)} --append={shlex.quote(line)}"


def _linked_from_boot(graph: Graph) -> set[str]:
    return {target.path for node in graph.always_loaded for target in graph.links.edges(node)}


def _core_name(graph: Graph) -> str:
    """What to call the core in a message."""
    return graph.always_loaded[0].path if graph.tier("core") else "what your agent always loads"
