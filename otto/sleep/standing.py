"""Proposing that a memory go up, to the core, or down, to the archive."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from otto.graph.graph import Graph
from otto.sleep import cues
from otto.sleep.beliefs import Beliefs
from otto.sleep.digest import Digester
from otto.sleep.proposals import Proposal, id_of, propose, quote_of, quote_of_node
from otto.sleep.statements import Statement
from otto.text.display import counted
from otto.usage.heat import band_of
from otto.usage.verdicts import Usage

_LESSON_ROOM = 450  # bytes, or some three lines


def demotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
    """Nodes that are due and cold, and that boot does not lead to."""
    if not graph.layout.is_ours:
        return
    wanted = graph.near_boot()
    for node, _, silent_since, _ in usage.due:
        if node.path not in wanted and band_of(usage.heat.get(node.path, 0)) == "cold":
            since = date.fromtimestamp(silent_since or 0)
            summary, advice = f"{node.name} has been silent since {since}; archive it", ""
            if node.tier == "gotcha":  # its silence may only mean that it is obeyed
                summary += " if its trap is gone"
                advice = f"otto review {shlex.quote(node.name)} demote"
            id = id_of("demotion", node.name)
            yield propose(id, summary, [quote_of_node(node)], (node.path,), advice=advice)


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
            yield propose(
                id_of("core", node.name),
                summary,
                [quote_of_node(node)],
                (),
                line,
                _append(graph, line),
            )


def lessons(graph: Graph, logged: list[Statement], beliefs: Beliefs) -> Iterator[Proposal]:
    """The best lessons of last month that the graph lacks."""
    last = graph.now.date().replace(day=1) - timedelta(1)
    month = [line for line in logged if last.replace(day=1) <= line.day <= last]
    distinct = {frozenset(line.terms): line for line in month if _is_called_a_lesson(line)}
    new = [line for line in distinct.values() if not (line.speaker or beliefs.hold(line.terms))]
    for lesson in Digester(month).digest(new, _LESSON_ROOM):
        summary = f"A lesson of {last:%Y-%m} that may deserve a line in {_core(graph)}"
        id, text = id_of("core", *sorted(lesson.terms)), f"- {lesson.quote}"
        yield propose(id, summary, [quote_of(lesson)], (), text, _append(graph, text))


def _is_called_a_lesson(statement: Statement) -> bool:
    """Whether its author said that it should last, in the line or in the title right above it."""
    texts = (statement.text, *statement.titles[-1:])
    return len(statement.terms) > 3 and any(map(cues.STANDING_LESSON.search, texts))


def _append(graph: Graph, line: str) -> str:
    """The command that adds a line to the core."""
    if not graph.layout.is_ours:
        return f"add this line to {_core(graph)} by hand"
    return f"otto edit {shlex.quote(graph.always_loaded[0].name)} --append={shlex.quote(line)}"


def _pointed_to(graph: Graph) -> set[str]:
    return {near.path for node in graph.always_loaded for near in graph.links.edges(node)}


def _core(graph: Graph) -> str:
    return graph.always_loaded[0].path if graph.tier("core") else "what your agent always loads"
