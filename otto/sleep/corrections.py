"""Proposing the new value where a log has changed what a node says."""

import re
import shlex
from collections.abc import Collection, Iterator
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import UNDATED, Belief, Beliefs
from otto.sleep.changes import SUSPECTED, Change, casts_doubt, change_of, reports_change, takes_back
from otto.sleep.logs import Logs
from otto.sleep.proposals import Proposal, Quote, proposal_id, propose, quote_of
from otto.sleep.statements import Statement, statements_of
from otto.sleep.term_index import TermIndex
from otto.text.dates import DAY
from otto.text.display import quoted
from otto.text.terms import containment, content_terms
from otto.text.values import has_value

_MAX_MODEL_QUESTIONS = 30
_MAX_STATEMENT_LENGTH = 600
_NAME_INSIDE_SENTENCE = r"(?<=[a-z] )[A-Z]\w+"


class _Conflict(NamedTuple):
    """A belief, and a statement in a log that changes it."""

    belief: Belief
    logged: Statement  # what a log says
    change: Change

    @property
    def noted(self) -> Statement:
        """What the node says."""
        return self.belief.statement

    def proposal_id(self, node_path: str) -> str:
        new = self.change.new or self.logged.text
        return proposal_id("correction", node_path, self.noted.text, new)

    def as_uncertain(self) -> "_Conflict":
        return self._replace(change=self.change._replace(is_certain=False))


def corrections(
    graph: Graph,
    beliefs: Beliefs,
    logged: list[Statement],
    adviser: Adviser,
    pending_ids: Collection[str],
    settled_ids: Collection[str],
) -> Iterator[Proposal]:
    """A proposal for each belief that the logs change, the latest change first.

    A model, if there is one, may veto these, and may add others as advice.
    """
    logged = [statement for statement in logged if len(statement.text) <= _MAX_STATEMENT_LENGTH]
    conflicts = list(_find_conflicts(beliefs, logged, pending_ids))
    unsettled = [conflict for conflict in conflicts if not _is_settled(conflict, settled_ids)]
    unsettled.sort(key=lambda conflict: conflict.logged.day, reverse=True)
    for index, conflict in enumerate(unsettled):
        if index < _MAX_MODEL_QUESTIONS and _is_vetoed(conflict, adviser):
            continue
        if _node_may_be_newer(graph, conflict):
            conflict = conflict.as_uncertain()
        yield _proposal(conflict)
    if adviser.can_chat:
        already_found = {conflict.noted for conflict in conflicts}
        yield from map(_proposal, _conflicts_by_model(beliefs, logged, adviser, already_found))


def _find_conflicts(
    beliefs: Beliefs, logged: list[Statement], pending_ids: Collection[str]
) -> Iterator[_Conflict]:
    """The last change to each belief, unless a later statement takes it back.

    A change is uncertain if a later statement casts doubt on it, or a neighbouring one hedges it.
    """
    positions: TermIndex[int] = TermIndex()
    for position, statement in enumerate(logged):
        positions.add(position, statement.terms)
    for position, conflict in _last_changes(beliefs, logged, pending_ids):
        related = positions.similar(conflict.noted.terms, min_shared=1, limit=200)
        later = _later_statements(logged, position, related)
        if any(takes_back(statement, conflict.noted.text) for statement in later):
            continue
        corrected = conflict.change.applied_to(conflict.noted.text)
        doubts = [statement for statement in later if casts_doubt(statement, corrected)]
        is_hedged = any(_hedges(neighbour, conflict) for neighbour in _neighbours(logged, position))
        if doubts and reports_change(doubts[-1]):
            yield _Conflict(conflict.belief, doubts[-1], SUSPECTED)
        elif doubts or is_hedged:
            yield conflict.as_uncertain()
        else:
            yield conflict


def _last_changes(
    beliefs: Beliefs, logged: list[Statement], pending_ids: Collection[str]
) -> list[tuple[int, _Conflict]]:
    """For each belief, its last certain change or else its last, with its position in `logged`."""
    latest: dict[Statement, tuple[int, _Conflict]] = {}
    with_certain_change: set[Statement] = set()
    for position, statement in enumerate(logged):
        for conflict in _conflicts_with(beliefs, statement):
            noted = conflict.noted
            # A node that is newer than the log knows better, unless this was proposed already.
            if statement.day < noted.day and conflict.proposal_id(noted.path) not in pending_ids:
                continue
            if conflict.change.is_certain:
                with_certain_change.add(noted)
            elif noted in with_certain_change:
                continue
            latest[noted] = (position, conflict)
    return list(latest.values())


def _conflicts_with(beliefs: Beliefs, logged: Statement) -> list[_Conflict]:
    """The beliefs that one statement changes. If it fits several, none of them is certain."""
    if not reports_change(logged):
        return []
    conflicts = []
    for belief in beliefs.related_to(logged):
        if len(belief.statement.text) <= _MAX_STATEMENT_LENGTH:
            change = change_of(belief.statement, logged, belief.node.name)
            if change:
                conflicts.append(_Conflict(belief, logged, change))
    conflicts = _under_named_headings(conflicts, logged)
    certain = [conflict.noted for conflict in conflicts if conflict.change.is_certain]
    if len({(noted.path, noted.quote) for noted in certain}) > 1:
        return [conflict.as_uncertain() for conflict in conflicts]
    return conflicts


def _under_named_headings(conflicts: list[_Conflict], logged: Statement) -> list[_Conflict]:
    """If a log names the heading of some of these beliefs, drop those under other headings.

    Of `Limit: 10` under `Billing` and under `Search`, `Raised the search limit` keeps the second.
    """
    logged_terms = set(content_terms(logged.quote))
    named = [
        conflict
        for conflict in conflicts
        if logged_terms.intersection(content_terms(conflict.noted.subject))
    ]
    if not named:
        return conflicts
    return [conflict for conflict in conflicts if conflict in named or not conflict.noted.subject]


def _later_statements(
    logged: list[Statement], position: int, related_positions: list[int]
) -> list[Statement]:
    """The related statements after a position, and the next two in its file, in order.

    The next two count since a line such as `Undid it.` has no term to be found by.
    """
    later = {related for related in related_positions if related > position}
    for following in (position + 1, position + 2):
        if following < len(logged) and logged[following].path == logged[position].path:
            later.add(following)
    return [logged[index] for index in sorted(later)]


def _neighbours(logged: list[Statement], position: int) -> Iterator[Statement]:
    """The statements just before and after a position, if they are within two lines of it."""
    statement = logged[position]
    for index in (position - 1, position + 1):
        if 0 <= index < len(logged):
            neighbour = logged[index]
            if neighbour.path == statement.path and abs(neighbour.line - statement.line) <= 2:
                yield neighbour


def _hedges(neighbour: Statement, conflict: _Conflict) -> bool:
    """Whether a sentence beside a change may limit it, deny it or give it another subject."""
    text = neighbour.text
    if not neighbour.is_settled or cues.is_negated(text) or cues.LIMITING.search(text):
        return True
    if text.endswith(":") and text not in conflict.logged.titles:
        return True  # a lead-in, such as `The dry run printed:`
    node_text = f"{conflict.belief.node.name} {conflict.noted.quote}"
    if cues.environments(text) - cues.environments(node_text):
        return True
    is_same_paragraph = neighbour.line == conflict.logged.line
    names = set(content_terms(" ".join(re.findall(_NAME_INSIDE_SENTENCE, text))))
    return is_same_paragraph and not names.issubset(content_terms(node_text))


def _is_settled(conflict: _Conflict, settled_ids: Collection[str]) -> bool:
    """Whether this was applied or declined before, even if its node has moved since."""
    node = conflict.belief.node
    paths = [node.path, *node.list_of("aliases")]
    return any(conflict.proposal_id(path) in settled_ids for path in paths)


def _is_vetoed(conflict: _Conflict, adviser: Adviser) -> bool:
    """Whether a model says that nothing has changed."""
    verdict = adviser.judge_change(conflict.noted.text, conflict.logged.text)
    return verdict is not None and not verdict.has_changed


def _node_may_be_newer(graph: Graph, conflict: _Conflict) -> bool:
    """Whether an undated node may have been written after the log, and so be right.

    A log that quotes the node's value shows that the node is the older.
    """
    if conflict.noted.day != UNDATED or has_value(conflict.logged.text, conflict.change.old):
        return False
    node = conflict.belief.node
    if "imported_from" in node.fields:
        return True
    _, node_modified = graph.times.get(node.path, (0, 0))
    _, log_modified = graph.times.get(conflict.logged.path, (0, 0))
    return node_modified > log_modified + DAY


def _conflicts_by_model(
    beliefs: Beliefs, logged: list[Statement], adviser: Adviser, already_found: set[Statement]
) -> Iterator[_Conflict]:
    """The changes that a model finds in the latest statements that partly repeat a belief."""
    latest: dict[Statement, _Conflict] = {}
    for statement in logged:
        for belief in beliefs.related_to(statement):
            noted = belief.statement
            if noted in already_found or statement.day < noted.day:
                continue
            if 0.5 <= containment(noted.terms, statement.terms) < 1 and statement.is_settled:
                latest[noted] = _Conflict(belief, statement, SUSPECTED)
    suspects = sorted(latest.values(), key=lambda suspect: suspect.logged.day)
    for suspect in suspects[-_MAX_MODEL_QUESTIONS:]:
        verdict = adviser.judge_change(suspect.noted.text, suspect.logged.text)
        if verdict is not None and verdict.has_changed:
            yield suspect._replace(change=Change(verdict.old, verdict.new))


def is_overtaken(graph: Graph, proposal: Proposal) -> bool:
    """Whether a log has since taken a correction's new value back, or changed it again."""
    _, change = proposal.evidence
    proposed_terms = set(content_terms(proposal.text))
    for log in Logs(graph).onward_from(change.path):
        for statement in statements_of(log):
            is_later = statement.path != change.path or statement.line > change.line
            is_related = not proposed_terms.isdisjoint(statement.terms)
            if is_later and is_related and casts_doubt(statement, proposal.text):
                return True
    return False


def _proposal(conflict: _Conflict) -> Proposal:
    """A correction, whose evidence is the node's statement and then the log's."""
    node = conflict.belief.node
    noted = conflict.noted
    change = conflict.change
    id = conflict.proposal_id(node.path)
    day = None if noted.day == UNDATED else str(noted.day)
    evidence = [Quote(noted.path, noted.line, noted.text, day), quote_of(conflict.logged)]
    if change.is_certain:
        summary = f"In {node.name}, {change.old} is now {change.new}: {quoted(noted.text)}"
    else:
        summary = f"In {node.name}, a log may conflict with {quoted(noted.text)}"
    corrected = change.applied_to(noted.text)
    # If the new wording cannot be worked out, the advice has a placeholder for the user to fill.
    new_words = shlex.quote(corrected or "NEW WORDS")
    if node.tier == "core":  # a dream never edits the core
        old_words = shlex.quote(noted.text)
        advice = f"otto edit {shlex.quote(node.name)} --replace {old_words} {new_words}"
        return propose(id, summary, evidence, text=corrected, advice=advice)
    advice = "" if change.is_certain else f"otto dream --apply {id} --text {new_words}"
    return propose(id, summary, evidence, paths=[node.path], text=corrected, advice=advice)
