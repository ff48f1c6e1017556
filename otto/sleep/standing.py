"""Proposing that a memory go up, to the core, or down, to the archive."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from otto.graph.model import Graph
from otto.graph.text import counted
from otto.sleep.beliefs import Beliefs
from otto.sleep.digest import Digester, is_lesson
from otto.sleep.proposals import Proposal, id_of, propose, quote_of, quote_of_node
from otto.sleep.statements import Statement
from otto.usage.heat import band_of
from otto.usage.verdicts import Usage

_LESSON_ROOM = 450  # bytes, or some three lines


def demotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """Nodes that are due and cold, and that nothing always loaded points to."""
    wanted = _pointed_to(graph)
    for node, _, silent_since, _ in usage.due if graph.layout.is_ours else ():
        if node.path not in wanted and band_of(usage.heat.get(node.path, 0)) == "cold":
            since = date.fromtimestamp(silent_since or 0)
            ends = ", which ends its tripwire" if node.trigger or node.list_of("match") else ""
            summary = f"{node.name} has been silent since {since}; archive it{ends}"
            yield propose(
                id_of("demotion", node.name), summary, [quote_of_node(node)], (node.path,)
            )


def credited(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    credits: Counter[str] = Counter()
    for read in usage.reads:
        credits[read.path] += read.credit - read.misled
    unmentioned = {node.path for node in graph.shelf} - _pointed_to(graph)
    for path, count in credits.most_common():
        if count >= max(1, graph.config.dream_min_credits) and path in unmentioned:
            node = graph.by_path[path]
            summary = (
                f"{node.name} has {counted(count, 'credit')}; give it a line in {_core(graph)}"
            )
            line = f"- {node.description} ([[{node.name}]])"
            yield propose(id_of("core", node.name), summary, [quote_of_node(node)], (), line, True)


def lessons(graph: Graph, said: list[Statement], beliefs: Beliefs) -> Iterator[Proposal]:
    """The best lessons of last month that the graph lacks."""
    last = graph.now.date().replace(day=1) - timedelta(1)
    month = [one for one in said if last.replace(day=1) <= one.day <= last]
    last_words = {frozenset(one.terms): one for one in month if is_lesson(one)}  # it may say `not`
    new = [one for one in last_words.values() if not beliefs.hold(one.terms)]
    for one in Digester(month).digest([one for one in new if not one.speaker], _LESSON_ROOM):
        summary = f"A lesson of {last:%Y-%m} that may deserve a line in {_core(graph)}"
        id = id_of("core", *sorted(one.terms))
        yield propose(id, summary, [quote_of(one)], (), f"- {one.quote}", True)


def _pointed_to(graph: Graph) -> set[str]:
    return {near.path for node in graph.always_loaded for near in graph.web.edges(node)}


def _core(graph: Graph) -> str:
    return graph.always_loaded[0].path if graph.tier("core") else "what your agent always loads"
