"""Proposing the new value where a log has changed what a node says."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import date

from otto.graph.model import Graph
from otto.graph.text import quoted
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Belief, Beliefs
from otto.sleep.changes import Change, change_of, is_settled, replacing, takes_back
from otto.sleep.logs import Logs
from otto.sleep.proposals import Proposal, id_of, propose, quote_of
from otto.sleep.statements import Statement, statements_of, terms_of

_MOST_JUDGED = 30
_LONGEST = 600


class Corrections:
    """Hears the logs, oldest first, and keeps the last word on each belief."""

    def __init__(self, beliefs: Beliefs, pending: Collection[str]) -> None:
        self._beliefs, self._pending = beliefs, pending
        self._found: dict[Statement, tuple[Belief, Statement, Change]] = {}
        self._doubtful: dict[Statement, tuple[Belief, Statement]] = {}

    def hear(self, said: Statement) -> None:
        for belief in (
            self._beliefs.near(said) if len(said.text) <= _LONGEST and not said.lead else ()
        ):
            held = belief.statement
            if len(held.text) > _LONGEST or held.lead:
                continue
            if change := change_of(held.text, belief.topic, said.text):
                if self._is_news(belief, said, change):
                    self._found[held] = belief, said, change
            elif held in self._found and self._is_overtaken(held, said):
                del self._found[held]
            elif _is_close(held, said) and said.day >= held.day and is_settled(said.text):
                self._doubtful[held] = belief, said

    def proposals(self, adviser: Adviser, settled: Collection[str]) -> Iterator[Proposal]:
        found = sorted(self._found.values(), key=lambda one: one[1].day, reverse=True)
        found = [one for one in found if not _is_answered(one[0], one[2], settled)]
        for at, (belief, said, change) in enumerate(found):
            if (
                at >= _MOST_JUDGED
                or adviser.changed_value(belief.statement.text, said.text) is not False
            ):
                yield _proposal(belief, said, change)
        doubtful = [pair for held, pair in self._doubtful.items() if held not in self._found]
        for belief, said in sorted(doubtful, key=lambda one: one[1].day)[-_MOST_JUDGED:]:
            values = adviser.changed_value(belief.statement.text, said.text)
            if isinstance(values, tuple) and (judged := replacing(belief.statement.text, *values)):
                yield _proposal(belief, said, judged)

    def _is_news(self, belief: Belief, said: Statement, change: Change) -> bool:
        """A node that is younger than the log knows better, unless this was proposed already."""
        held = belief.statement
        if held.day == date.min:
            return bool(cues.CHANGE.search(said.text) or (change.old and change.old in said.text))
        return said.day >= held.day or _id(held, change) in self._pending

    def _is_overtaken(self, held: Statement, said: Statement) -> bool:
        """Whether the change that was found has been taken back, or its value has moved on."""
        belief, _, change = self._found[held]
        onward = change_of(change.text, belief.topic, said.text)
        if onward and terms_of(onward.text) != held.terms and not takes_back(said.text, change):
            self._found[held] = belief, said, onward._replace(old=change.old)
            return False
        return bool(onward) or takes_back(said.text, change)


def _is_close(held: Statement, said: Statement) -> bool:
    shared = len(set(held.terms).intersection(said.terms))
    return len(held.terms) > shared >= len(held.terms) / 2


def _id(held: Statement, change: Change) -> str:
    return id_of("correction", held.path, held.text, change.new or change.text)


def _is_answered(belief: Belief, change: Change, settled: Collection[str]) -> bool:
    """An answer still holds after the node has been moved."""
    paths = belief.node.path, *belief.node.list_of("aliases")
    return any(_id(belief.statement._replace(path=path), change) in settled for path in paths)


def is_overtaken(graph: Graph, proposal: Proposal) -> bool:
    """Whether a log has since taken the proposed value back, or changed it again."""
    held, said = proposal.evidence
    change = change_of(held.text, (), said.text) or Change("", "", proposal.text or said.text)
    return any(
        takes_back(one.text, change) or (change.new and change_of(change.text, (), one.text))
        for log in Logs(graph).onward_from(said.path)
        for one in statements_of(log)
        if (one.path != said.path or one.line > said.line) and len(one.text) <= _LONGEST
    )


def _proposal(belief: Belief, said: Statement, change: Change) -> Proposal:
    held, node = belief.statement, belief.node
    what = f"{change.old} is now {change.new}" if change.old else "this has changed"
    summary = f"In {node.name}, {what}: {quoted(held.text)}"
    evidence = [quote_of(held)._replace(text=held.text), quote_of(said)]
    is_core = node.tier == "core"
    paths = () if is_core else (node.path,)
    text = change.text if change.is_whole else ""
    return propose(_id(held, change), summary, evidence, paths, text, is_advice=is_core)
