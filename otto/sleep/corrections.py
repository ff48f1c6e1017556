"""Proposing the new value where a log has changed what a node says."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator
from datetime import date
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Belief, Beliefs
from otto.sleep.changes import (
    SUSPECTED,
    Change,
    casts_doubt,
    change_of,
    reports_change,
    takes_back,
)
from otto.sleep.logs import Logs
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, Quote, id_of, propose, quote_of
from otto.sleep.statements import Statement, statements_of
from otto.text.dates import DAY
from otto.text.display import quoted
from otto.text.terms import content_terms
from otto.text.values import exactly

_MOST_JUDGED = 30
_LONGEST = 600


class Conflict(NamedTuple):
    belief: Belief
    logged: Statement
    change: Change

    def id(self, path: str) -> str:
        new = self.change.new or self.logged.text
        return id_of("correction", path, self.belief.statement.text, new)


def corrections(
    graph: Graph,
    beliefs: Beliefs,
    logged: list[Statement],
    adviser: Adviser,
    pending: Collection[str],
    settled: Collection[str],
) -> Iterator[Proposal]:
    """The latest first. `pending` and `settled` are the ids of earlier proposals."""
    logged = [line for line in logged if len(line.text) <= _LONGEST]
    conflicts = list(_conflicts(beliefs, logged, pending))
    found = {conflict.belief.statement for conflict in conflicts}
    conflicts = [
        _weighed(graph, conflict) for conflict in conflicts if not _is_answered(conflict, settled)
    ]
    conflicts.sort(key=lambda conflict: conflict.logged.day, reverse=True)
    for at, conflict in enumerate(conflicts):
        texts = conflict.belief.statement.text, conflict.logged.text
        if at >= _MOST_JUDGED or adviser.changed_value(*texts) is not False:
            yield _proposal(conflict)
    if adviser.can_chat:
        yield from map(_proposal, _found_by_model(beliefs, logged, adviser, found))


def _conflicts(
    beliefs: Beliefs, logged: list[Statement], pending: Collection[str]
) -> Iterator[Conflict]:
    """For each belief that a log changes, the last word of the logs on it."""
    lines: Lookup[int] = Lookup()
    latest: dict[Statement, tuple[int, Conflict]] = {}  # each with its place in `logged`
    for at, line in enumerate(logged):
        lines.add(at, line.terms)
        if not reports_change(line):
            continue
        for conflict in _conflicts_with(beliefs, line):
            noted = conflict.belief.statement
            was_certain = noted in latest and latest[noted][1].change.is_certain
            if _is_news(conflict, pending) and (conflict.change.is_certain or not was_certain):
                latest[noted] = at, conflict
    for noted, (at, conflict) in latest.items():
        related = [place for place in lines.near(noted.terms, least=1, most=200) if place > at]
        # `Undid it.` has no word to be found by.
        following = range(at + 1, min(at + 3, len(logged)))
        related += [place for place in following if logged[place].path == logged[at].path]
        later = [logged[place] for place in sorted(related)]
        if any(takes_back(line, noted.text) for line in later):
            continue
        corrected = conflict.change.made_in(noted.text)
        doubts = [line for line in later if casts_doubt(line, corrected)]
        if doubts and reports_change(doubts[-1]):
            yield Conflict(conflict.belief, doubts[-1], SUSPECTED)
        elif doubts or _is_qualified(logged, at, conflict.belief):
            yield _doubted(conflict)
        else:
            yield conflict


def _is_qualified(logged: list[Statement], at: int, belief: Belief) -> bool:
    """Whether a sentence beside the line may hedge it, deny it or give it another subject."""
    line, known = logged[at], f"{belief.node.name} {belief.statement.quote}"
    for other in [*logged[max(0, at - 1) : at], *logged[at + 1 : at + 2]]:
        if other.path != line.path or abs(other.line - line.line) > 2:
            continue
        if not other.is_settled or cues.is_negated(other.text) or cues.LIMITING.search(other.text):
            return True
        names = content_terms(" ".join(re.findall(r"(?<=[a-z] )[A-Z]\w+", other.text)))
        has_other_name = other.line == line.line and not set(names) <= set(content_terms(known))
        is_lead_in = other.text.endswith(":") and other.text not in line.titles
        if has_other_name or is_lead_in or cues.environments(other.text) - cues.environments(known):
            return True
    return False


def _conflicts_with(beliefs: Beliefs, line: Statement) -> list[Conflict]:
    """If the line fits several beliefs, it is certain of none."""
    conflicts = [
        Conflict(belief, line, change)
        for belief in beliefs.near(line)
        if len(belief.statement.text) <= _LONGEST
        and (change := change_of(belief.statement, belief.node.name, line))
    ]
    # Of `Limit: 10` under `Billing` and under `Search`, keep the one whose heading the line names.
    terms = set(content_terms(line.quote))
    named = [
        fit for fit in conflicts if terms.intersection(content_terms(fit.belief.statement.subject))
    ]
    if named:
        conflicts = [fit for fit in conflicts if fit in named or not fit.belief.statement.subject]
    certain = [fit.belief.statement for fit in conflicts if fit.change.is_certain]
    if len({(noted.path, noted.quote) for noted in certain}) > 1:
        return list(map(_doubted, conflicts))
    return conflicts


def _is_news(conflict: Conflict, pending: Collection[str]) -> bool:
    """A node that is younger than the log knows better, unless this was proposed already."""
    noted = conflict.belief.statement
    return conflict.logged.day >= noted.day or conflict.id(noted.path) in pending


def _is_answered(conflict: Conflict, settled: Collection[str]) -> bool:
    """An answer still holds after the node has been moved."""
    node = conflict.belief.node
    return any(conflict.id(path) in settled for path in (node.path, *node.list_of("aliases")))


def _weighed(graph: Graph, conflict: Conflict) -> Conflict:
    """Doubt a change to an undated node that may have been written after the log."""
    (noted, node), logged, change = conflict
    if noted.day != date.min or exactly(change.old).search(logged.text):
        return conflict
    node_time, log_time = (graph.times.get(path, (0, 0))[1] for path in (node.path, logged.path))
    may_be_later = node_time > log_time + DAY or "imported_from" in node.fields
    return _doubted(conflict) if may_be_later else conflict


def _doubted(conflict: Conflict) -> Conflict:
    return conflict._replace(change=conflict.change._replace(is_certain=False))


def _found_by_model(
    beliefs: Beliefs, logged: list[Statement], adviser: Adviser, found: Collection[Statement]
) -> Iterator[Conflict]:
    """Ask about the latest lines that repeat half of a belief. The answers are only advice."""
    close: dict[Statement, tuple[Belief, Statement]] = {}
    for line in logged:
        for belief in beliefs.near(line):
            noted = belief.statement
            shared = len(set(noted.terms).intersection(line.terms))
            is_close = len(noted.terms) > shared >= len(noted.terms) / 2
            if is_close and noted not in found and line.day >= noted.day and line.is_settled:
                close[noted] = belief, line
    for belief, line in sorted(close.values(), key=lambda pair: pair[1].day)[-_MOST_JUDGED:]:
        values = adviser.changed_value(belief.statement.text, line.text)
        if isinstance(values, tuple):
            yield Conflict(belief, line, Change(*values))


def is_overtaken(graph: Graph, proposal: Proposal) -> bool:
    """Whether a log has since taken the proposed value back, or changed it again."""
    evidence = proposal.evidence[1]
    return any(
        casts_doubt(line, proposal.text)
        for log in Logs(graph).onward_from(evidence.path)
        for line in statements_of(log)
        if (line.path != evidence.path or line.line > evidence.line)
        and set(line.terms).intersection(content_terms(proposal.text))
    )


def _proposal(conflict: Conflict) -> Proposal:
    (noted, node), logged, change = conflict
    id, text = conflict.id(node.path), change.made_in(noted.text)
    day = None if noted.day == date.min else str(noted.day)
    evidence = [Quote(noted.path, noted.line, noted.text, day), quote_of(logged)]
    if change.is_certain:
        summary = f"In {node.name}, {change.old} is now {change.new}: {quoted(noted.text)}"
    else:
        summary = f"In {node.name}, a log may conflict with {quoted(noted.text)}"
    words = shlex.quote(text or "NEW WORDS")
    if node.tier == "core":
        command = f"otto edit {shlex.quote(node.name)} --replace {shlex.quote(noted.text)} {words}"
        return propose(id, summary, evidence, text=text, advice=command)
    command = "" if change.is_certain else f"otto dream --apply {id} --text {words}"
    return propose(id, summary, evidence, (node.path,), text, advice=command)
