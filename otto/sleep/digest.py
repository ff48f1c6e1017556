"""Choosing the most informative statements that fit a size limit, and rendering them."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter

from otto.sleep import statements
from otto.sleep.statements import Statement, days_per_template, template_of
from otto.text.lines import size_of
from otto.text.terms import word_weight

_LESSONS = "Decisions and lessons"
_MIN_TERMS = 3
_OVERHEAD_BYTES = 15  # added to each statement's size, or a fragment with one rare word would win
# A line that recurs on this many days is boilerplate. A short routine line needs fewer days.
_BOILERPLATE_DAYS = 4
_ROUTINE_DAYS = 2
_MAX_ROUTINE_TERMS = 5
# What a statement's weight is multiplied by.
_LABELLED_LESSON_FACTOR = 8
_LESSON_FACTOR = 4
_CUE_FACTORS = (
    (statements.TROUBLE, 1.5),
    (statements.TIME, 1.3),
    (re.compile(r"\d|`"), 1.2),  # a number or code
    (re.compile(r"[a-z] [\"“']?[A-Z][a-z]"), 1.3),  # a name
    (re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b"), 1.25),
    (statements.QUESTION, 0.4),
    (statements.ROUTINE, 0.5),
)


class Digester:
    """Makes digests. The `background`, such as a year's logs, decides what is rare or routine."""

    def __init__(self, background: list[Statement]) -> None:
        counts = Counter(term for statement in background for term in statement.terms)
        self._idf = {
            term: math.log(1 + len(background) / count) * word_weight(term)
            for term, count in counts.items()
        }
        self._unseen_idf = math.log(1 + len(background))
        self._days_per_template = days_per_template(background)
        self._weights: dict[Statement, float] = {}

    def digest(self, statements: list[Statement], max_bytes: int) -> list[Statement]:
        """The best statements that fit in `max_bytes`, in their given order.

        Each round takes the statement that adds the most rare terms for its size. Taking one can
        only lower the other scores, so a score is recomputed only when it tops the heap.
        """
        selection = _Selection(_Outline(statements), max_bytes)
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

    def text(self, statements: list[Statement], max_bytes: int) -> str:
        """The digest as markdown."""
        return _Outline(statements).render(self.digest(statements, max_bytes))

    def _score(self, statement: Statement, selection: _Selection) -> float:
        """How much a statement would add to the selection, for each byte that it takes."""
        if statement not in self._weights:
            self._weights[statement] = self._weight(statement)
        new_terms = selection.new_terms(statement)
        information = sum(self._idf.get(term, self._unseen_idf) for term in new_terms)
        cost = size_of(statement.speaker + statement.text) + _OVERHEAD_BYTES
        return self._weights[statement] * information / cost

    def _weight(self, statement: Statement) -> float:
        """How much this kind of statement matters: 1 if it is ordinary, 0 to leave it out."""
        text = statement.text
        if text.startswith(("|", "[ ]")) or text.endswith((":", "：")):
            return 0  # a table row, an open task or a lead-in
        is_labelled = statement.has_lesson_label and not statement.speaker
        if not is_labelled and (len(statement.terms) < _MIN_TERMS or self._recurs(statement)):
            return 0
        # Cues such as a failure or a number raise the weight. A question or routine lowers it.
        weight = math.prod(factor for cue, factor in _CUE_FACTORS if cue.search(text))
        # In conversation, "must" and "never" seldom state a rule.
        if statement.speaker or not statement.is_lesson:
            return weight
        return weight * (_LABELLED_LESSON_FACTOR if is_labelled else _LESSON_FACTOR)

    def _recurs(self, statement: Statement) -> bool:
        """Whether the background has this line, ignoring numbers, on too many days to be news."""
        days = self._days_per_template[template_of(statement)]
        if len(statement.terms) <= _MAX_ROUTINE_TERMS and statements.ROUTINE.search(statement.text):
            return days >= _ROUTINE_DAYS
        return days >= _BOILERPLATE_DAYS


class _Selection:
    """The terms that a digest has so far, and the bytes that it has left."""

    def __init__(self, outline: _Outline, max_bytes: int) -> None:
        self.bytes_left = max_bytes
        self._outline = outline
        self._written_chains: set[tuple[str, ...]] = set()  # see `_Outline.line_chains`
        self._terms: set[str] = set()
        self._negated_terms: set[str] = set()

    def new_terms(self, statement: Statement) -> list[str]:
        known = self._known_terms(statement)
        return [term for term in statement.terms if term not in known]

    def covers(self, statement: Statement) -> bool:
        """Whether at most a quarter of a statement's terms would be new."""
        return len(self.new_terms(statement)) <= len(statement.terms) // 4

    def add_if_it_fits(self, statement: Statement) -> bool:
        """Add a statement if there is room for it, and for the headings that it still needs."""
        # Each chain ends in one line of output, after the lines that it is nested under.
        new_chains = set(self._outline.line_chains(statement)) - self._written_chains
        cost = sum(size_of(chain[-1]) for chain in new_chains)
        if cost > self.bytes_left:
            return False
        self.bytes_left -= cost
        self._written_chains |= new_chains
        self._known_terms(statement).update(statement.terms)
        return True

    def _known_terms(self, statement: Statement) -> set[str]:
        """The terms selected so far. Negated lessons are tracked apart from other statements.

        `Decided not to use Kafka` is news after `Decided to use Kafka`, though its terms are not.
        """
        is_negated_lesson = statements.is_negated(statement.quote) and statement.is_lesson
        return self._negated_terms if is_negated_lesson else self._terms


class _Outline:
    """Where each statement goes in a rollup, so that a heading is not repeated for each quote.

    First come the decisions and lessons, then a section for each topic that spans several days,
    with its own lessons first, then a section for each day with the remaining statements. Any
    further headings that a statement was under become list items above it.
    """

    def __init__(self, statements: list[Statement]) -> None:
        topic_days = {(one.topics[0], one.day) for one in statements if one.topics}
        self._days_per_topic = Counter(topic for topic, _ in topic_days)

    def line_chains(self, statement: Statement) -> list[tuple[str, ...]]:
        """The lines that a statement needs, each as a chain from its heading down to itself.

        `Deck: Painted` gives `(day,)`, `(day, "- Deck:")` and `(day, "- Deck:", "  - Painted")`,
        where `day` is the heading. Under any other heading, the statement ends with its date.
        """
        topics, date = statement.topics, f" ({statement.day})"
        if topics and self._days_per_topic[topics[0]] > 1:
            title, topics = topics[0], topics[1:]
        elif statement.is_lesson:
            title = _LESSONS
        else:
            title, date = str(statement.day), ""
        items = [*(f"{topic}:" for topic in topics), statement._replace(topics=()).quote + date]
        lines = [f"\n## {title}\n"]
        lines += [f"{'  ' * depth}- {item}\n" for depth, item in enumerate(items)]
        return [tuple(lines[:count]) for count in range(1, len(lines) + 1)]

    def render(self, statements: list[Statement]) -> str:
        """The statements as markdown, with each heading and list item written once."""

        def section_order(statement: Statement) -> tuple[bool, bool, bool]:
            """Lessons sort first, then topics (each with its lessons first), then single days."""
            (heading,) = self.line_chains(statement)[0]
            title = heading.strip().removeprefix("## ")
            return title != _LESSONS, not statement.is_lesson, title == str(statement.day)

        first_use: dict[tuple[str, ...], int] = {}
        for statement in sorted(statements, key=section_order):
            for chain in self.line_chains(statement):
                first_use.setdefault(chain, len(first_use))

        def outline_number(chain: tuple[str, ...]) -> list[int]:
            """A sort key like the section number 2.1.3, which puts a line under its parent."""
            return [first_use[chain[:depth]] for depth in range(1, len(chain) + 1)]

        return "".join(chain[-1] for chain in sorted(first_use, key=outline_number))
