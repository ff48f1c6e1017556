"""Proposing the new value where a log has changed what a node says."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from otto.graph.dates import DAY
from otto.graph.model import Graph
from otto.graph.text import quoted
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Belief, Beliefs
from otto.sleep.changes import Change, change_of, reports_change, takes_back
from otto.sleep.logs import Logs
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, Quote, id_of, propose, quote_of
from otto.sleep.statements import Statement, statements_of, terms_of
from otto.sleep.values import exactly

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
    by_belief: dict[Statement, dict[int, Conflict]] = {}  # each by its place in `logged`
    for at, line in enumerate(logged):
        lines.add(at, line.terms)
        if reports_change(line) and not _is_retracted(logged, at):
            for conflict in _conflicts_with(beliefs, line):
                if _is_news(conflict, pending):
                    by_belief.setdefault(conflict.belief.statement, {})[at] = conflict
    for noted, conflicts in by_belief.items():
        related = sorted(lines.near(noted.terms, least=1, most=200))
        certain = [at for at, conflict in conflicts.items() if conflict.change.is_certain]
        for at in (*certain[-1:], max(conflicts)):
            later = (logged[place] for place in related if place > at)
            if last := _last_word(conflicts[at], later):
                yield last
                break


def _conflicts_with(beliefs: Beliefs, line: Statement) -> list[Conflict]:
    """If the line fits beliefs with different subjects, it is certain of none."""
    conflicts = [
        Conflict(belief, line, change)
        for belief in beliefs.near(line)
        if len(belief.statement.text) <= _LONGEST
        and (change := change_of(belief.statement, belief.node.name, line))
    ]
    # Of `Limit: 10` under `Billing` and under `Search`, keep the one whose heading the line names.
    terms = set(terms_of(line.quote))
    named = [one for one in conflicts if terms.intersection(terms_of(one.belief.statement.subject))]
    if named:
        conflicts = [one for one in conflicts if one in named or not one.belief.statement.subject]
    fits = {one.belief.statement.quote for one in conflicts if one.change.is_certain}
    return list(map(_doubted, conflicts)) if len(fits) > 1 else conflicts


def _is_retracted(logged: list[Statement], at: int) -> bool:
    """Whether the very next line is one such as `Reverted it.`, which names no subject."""
    following = logged[at + 1 : at + 2]
    return any(one.path == logged[at].path and cues.UNDOING.search(one.text) for one in following)


def _last_word(conflict: Conflict, later: Iterable[Statement]) -> Conflict | None:
    """Follow a change through later lines, which may change it again or take it back."""
    (noted, node), _, change = conflict
    for line in later:
        if takes_back(line, noted, conflict.change):
            return None
        text = change.made_in(noted.text)
        onward = change_of(noted._replace(text=text), node.name, line) if text else None
        if onward and onward.old == change.new:
            change = Change(change.old, onward.new, change.is_certain and onward.is_certain)
            conflict = conflict._replace(logged=line, change=change)
        elif onward:
            conflict = _doubted(conflict)
    return conflict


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
    old, evidence = proposal.evidence
    node = graph.by_path[old.path]
    noted = Statement(old.text, terms_of(old.text), date.min, old.path, old.line)
    corrected = noted._replace(text=proposal.text)
    return any(
        takes_back(line, noted, Change()) or change_of(corrected, node.name, line)
        for log in Logs(graph).onward_from(evidence.path)
        for line in statements_of(log)
        if (line.path != evidence.path or line.line > evidence.line) and len(line.text) <= _LONGEST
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
