"""Choosing the statements that say the most in a given size, and writing them out."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter
from itertools import groupby

from otto.sleep import cues
from otto.sleep.statements import Statement
from otto.text.lines import size_of
from otto.text.terms import word_weight

_MIN_TERMS = 3
_OVERHEAD_BYTES = 15  # added to each statement's size, or a fragment with one rare word would win
# A line that comes back on this many days is boilerplate. A short routine one is so sooner.
_BOILERPLATE_DAYS = 4
_ROUTINE_DAYS = 2
_MAX_ROUTINE_TERMS = 5
# What a statement's weight is multiplied by.
_LABELLED_LESSON_FACTOR = 8
_LESSON_FACTOR = 4
_CUE_FACTORS = (
    (cues.TROUBLE, 1.5),
    (cues.TIME, 1.3),
    (re.compile(r"\d|`"), 1.2),  # a number or code
    (re.compile(r"[a-z] [\"“']?[A-Z][a-z]"), 1.3),  # a name
    (re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b"), 1.25),
    (cues.QUESTION, 0.4),
    (cues.ROUTINE, 0.5),
)


class Digester:
    """Makes digests. What is rare or routine is judged by a `background`, such as a year's logs."""

    def __init__(self, background: list[Statement]) -> None:
        counts = Counter(term for statement in background for term in statement.terms)
        self._idf = {
            term: math.log(1 + len(background) / count) * word_weight(term)
            for term, count in counts.items()
        }
        self._unseen_idf = math.log(1 + len(background))
        template_days = {(_template(statement), statement.day) for statement in background}
        self._days_per_template = Counter(template for template, _ in template_days)
        self._weights: dict[Statement, float] = {}

    def digest(self, statements: list[Statement], max_bytes: int) -> list[Statement]:
        """The best statements that `render_digest` can fit in `max_bytes`, in their given order.

        Each round takes the statement that adds the most rare terms for its size. Taking one can
        only lower the scores of the rest, so a score is worked out again only when it comes up.
        """
        selection = _Selection(max_bytes)
        chosen = []
        heap = [
            (-self._score(statement, selection), index)
            for index, statement in enumerate(statements)
        ]
        heapq.heapify(heap)
        while heap:
            negated_score, index = heapq.heappop(heap)
            if negated_score == 0:
                break
            statement = statements[index]
            if size_of(statement.text) >= selection.bytes_left or selection.covers(statement):
                continue
            score = self._score(statement, selection)
            next_best_score = -heap[0][0] if heap else 0
            if score < next_best_score:
                heapq.heappush(heap, (-score, index))
            elif selection.add_if_it_fits(statement):
                chosen.append(index)
        return [statements[index] for index in sorted(chosen)]

    def _score(self, statement: Statement, selection: _Selection) -> float:
        """How much a statement would add to the selection, for each byte that it takes."""
        if statement not in self._weights:
            self._weights[statement] = self._weight(statement)
        new_terms = selection.new_terms(statement)
        information = sum(self._idf.get(term, self._unseen_idf) for term in new_terms)
        cost = size_of(statement.quote) + _OVERHEAD_BYTES
        return self._weights[statement] * information / cost

    def _weight(self, statement: Statement) -> float:
        """How much this kind of statement matters: 1 if it is ordinary, 0 to leave it out."""
        text = statement.text
        if text.startswith(("|", "[ ]")) or text.endswith((":", "：")):
            return 0  # a table row, an open task or a lead-in
        is_labelled = statement.has_lesson_label and not statement.speaker
        if not is_labelled and (len(statement.terms) < _MIN_TERMS or self._recurs(statement)):
            return 0
        weight = math.prod(factor for cue, factor in _CUE_FACTORS if cue.search(text))
        # In conversation, "must" and "never" seldom state a rule.
        if statement.speaker or not statement.is_lesson:
            return weight
        return weight * (_LABELLED_LESSON_FACTOR if is_labelled else _LESSON_FACTOR)

    def _recurs(self, statement: Statement) -> bool:
        """Whether the background has this line, numbers aside, too often for it to be news."""
        days = self._days_per_template[_template(statement)]
        if len(statement.terms) <= _MAX_ROUTINE_TERMS and cues.ROUTINE.search(statement.text):
            return days >= _ROUTINE_DAYS
        return days >= _BOILERPLATE_DAYS


def _template(statement: Statement) -> int:
    """A hash that is the same for two statements that differ only in their numbers."""
    return hash(tuple(term for term in statement.terms if not term[0].isdigit()))


class _Selection:
    """The terms that a digest has so far, and the bytes that it has left."""

    def __init__(self, max_bytes: int) -> None:
        self.bytes_left = max_bytes
        self._headings: set[str] = set()
        self._terms: set[str] = set()
        self._refusal_terms: set[str] = set()

    def new_terms(self, statement: Statement) -> list[str]:
        known = self._known_terms(statement)
        return [term for term in statement.terms if term not in known]

    def covers(self, statement: Statement) -> bool:
        """Whether at most a quarter of a statement's terms would be new."""
        return len(self.new_terms(statement)) <= len(statement.terms) // 4

    def add_if_it_fits(self, statement: Statement) -> bool:
        heading = _heading_over(statement)
        cost = size_of(_list_item(statement))
        if heading not in self._headings:
            cost += size_of(heading)
        if cost > self.bytes_left:
            return False
        self.bytes_left -= cost
        self._headings.add(heading)
        self._known_terms(statement).update(statement.terms)
        return True

    def _known_terms(self, statement: Statement) -> set[str]:
        """The terms so far of statements like this one: refusals, or all the others.

        `Decided not to use Kafka` is news after `Decided to use Kafka`, though its terms are not.
        """
        is_refusal = cues.is_negated(statement.quote) and statement.is_lesson
        return self._refusal_terms if is_refusal else self._terms


def render_digest(statements: list[Statement]) -> str:
    """Markdown: decisions and lessons, each with its date, and then the rest under their days."""
    lessons = [statement for statement in statements if statement.is_lesson]
    events = [statement for statement in statements if not statement.is_lesson]
    parts = []
    for heading, section in groupby(lessons + events, _heading_over):
        parts.append(heading)
        parts.extend(map(_list_item, section))
    return "".join(parts)


def _heading_over(statement: Statement) -> str:
    title = "Decisions and lessons" if statement.is_lesson else statement.day
    return f"\n## {title}\n"


def _list_item(statement: Statement) -> str:
    if statement.is_lesson:
        return f"- {statement.quote} ({statement.day})\n"
    return f"- {statement.quote}\n"
