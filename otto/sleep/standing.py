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
from otto.sleep.proposals import Proposal, proposal_id, propose, quote_of, quote_of_node
from otto.sleep.statements import Statement
from otto.text.display import counted
from otto.usage.heat import band_of
from otto.usage.verdicts import Usage

_LESSON_BYTES = 450  # for all of a month's lessons: some three lines
_MIN_LESSON_TERMS = 4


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
        advice = ""
        if node.tier == "gotcha":  # its silence may only mean that it is obeyed
            summary += " if its trap is gone"
            advice = f"otto review {shlex.quote(node.name)} demote"
        id = proposal_id("demotion", node.name)
        yield propose(id, summary, [quote_of_node(node)], paths=[node.path], advice=advice)


def node_promotions(graph: Graph, usage: Usage) -> Iterator[Proposal]:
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
        advice = _how_to_append(graph, line)
        yield propose(id, summary, [quote_of_node(node)], text=line, advice=advice)


def lesson_promotions(
    graph: Graph, logged: list[Statement], beliefs: Beliefs
) -> Iterator[Proposal]:
    """Advice to add to the core the best of last month's lessons that the graph lacks."""
    last_day = graph.now.date().replace(day=1) - timedelta(days=1)
    first_day = last_day.replace(day=1)
    last_month = [statement for statement in logged if first_day <= statement.day <= last_day]
    by_terms = {frozenset(lesson.terms): lesson for lesson in filter(_is_meant_to_last, last_month)}
    new_lessons = [
        lesson
        for lesson in by_terms.values()
        if not lesson.speaker and not beliefs.already_say(lesson.terms)
    ]
    for lesson in Digester(last_month).digest(new_lessons, _LESSON_BYTES):
        summary = f"A lesson of {last_day:%Y-%m} that may deserve a line in {_core_name(graph)}"
        line = f"- {lesson.quote}"
        id = proposal_id("core", *sorted(lesson.terms))
        advice = _how_to_append(graph, line)
        yield propose(id, summary, [quote_of(lesson)], text=line, advice=advice)


def _is_meant_to_last(statement: Statement) -> bool:
    """Whether its author called it a lesson or a rule, in its text or the title right above it."""
    if len(statement.terms) < _MIN_LESSON_TERMS:
        return False
    title = statement.titles[-1] if statement.titles else ""
    return bool(cues.LASTING_LESSON.search(statement.text) or cues.LASTING_LESSON.search(title))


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
