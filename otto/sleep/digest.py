"""Choosing the statements that say the most in a given size."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from otto.sleep import cues
from otto.sleep.statements import Statement
from otto.text.lines import size_of
from otto.text.words import is_unspaced

LESSONS = "## Decisions and lessons"
_LEAST_TERMS = 3
# Added to each cost, or fragments with one rare word would win.
_OVERHEAD = 15
_BOILERPLATE_DAYS = 4
_PAIR = 0.4  # of a word: unspaced text has a term for each two characters
_LABELLED_LESSON, _LESSON = 8, 4
_WORTH = (
    (cues.TROUBLE, 1.5),
    (cues.WHEN, 1.3),
    (re.compile(r"\d|`"), 1.2),
    (re.compile(r"[a-z] [\"“']?[A-Z][a-z]"), 1.3),  # a name
    (re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b"), 1.25),
    (cues.QUESTION, 0.4),
    (cues.ROUTINE, 0.5),
)
_Known = dict[bool, set[str]]  # the terms of the refusals that were taken, and of the rest


def is_lesson(statement: Statement) -> bool:
    if cues.QUESTION.search(statement.text):
        return False
    return _is_labelled(statement) or bool(cues.LESSON.search(statement.text))


def _is_labelled(statement: Statement) -> bool:
    return statement.is_lesson or bool(cues.LABEL.search(statement.text))


class Digester:
    """Weighs statements against all those of their time, such as a year's."""

    def __init__(self, background: list[Statement]) -> None:
        counts = Counter(term for one in background for term in one.terms)
        self._rarest = math.log(1 + len(background))
        self._rarity = {
            term: math.log(1 + len(background) / count) * (_PAIR if is_unspaced(term) else 1)
            for term, count in counts.items()
        }
        self._days = Counter(shape for shape, _ in {(_shape(one), one.day) for one in background})
        self._worths: dict[Statement, float] = {}

    def digest(self, statements: list[Statement], room: int) -> list[Statement]:
        """Greedily, those that add the most rare words for their size, in their own order."""
        known: _Known = {False: set(), True: set()}

        def value(one: Statement) -> float:
            news = sum(self._rarity.get(term, self._rarest) for term in _news(one, known))
            return self._worth(one) * news / (size_of(one.quote) + _OVERHEAD)

        page, chosen = _Page(room), []
        queue = [(-value(one), at) for at, one in enumerate(statements)]
        heapq.heapify(queue)
        while queue and queue[0][0] < 0:
            at = heapq.heappop(queue)[1]
            one = statements[at]
            if size_of(one.text) >= page.room or len(_news(one, known)) <= len(one.terms) // 4:
                continue
            if queue and -(now := value(one)) > queue[0][0]:  # a value only ever falls
                heapq.heappush(queue, (-now, at))
            elif page.take(one):
                chosen.append(at)
                known[_is_refusal(one)].update(one.terms)
        return [statements[at] for at in sorted(chosen)]

    def _worth(self, one: Statement) -> float:
        if one not in self._worths:
            self._worths[one] = self._weigh(one)
        return self._worths[one]

    def _weigh(self, one: Statement) -> float:
        is_routine = cues.ROUTINE.search(one.text) and len(one.terms) < 6
        recurs = self._days[_shape(one)] >= (2 if is_routine else _BOILERPLATE_DAYS)
        is_fragment = one.text.startswith(("|", "[ ]")) or one.text.endswith((":", "："))
        is_kept = _is_labelled(one) and not one.speaker
        if is_fragment or (not is_kept and (recurs or len(one.terms) < _LEAST_TERMS)):
            return 0
        worth = math.prod(factor for cue, factor in _WORTH if cue.search(one.text))
        if one.speaker or not is_lesson(one):  # in talk, "must" and "never" are seldom rules
            return worth
        return worth * (_LABELLED_LESSON if is_kept else _LESSON)


def _shape(one: Statement) -> int:
    """The same for two lines that differ only in their numbers."""
    return hash(tuple(term for term in one.terms if not term[0].isdigit()))


def _news(one: Statement, known: _Known) -> list[str]:
    terms = known[_is_refusal(one)]
    return [term for term in one.terms if term not in terms]


def _is_refusal(one: Statement) -> bool:
    """A decision not to do a thing is news, though it has the words of the decision to do it."""
    return cues.is_negated(one.quote) and is_lesson(one)


class _Page:
    """Counts the bytes that `written` will take."""

    def __init__(self, room: int) -> None:
        self.room = room
        self._sections: set[date | None] = set()

    def take(self, one: Statement) -> bool:
        section = None if is_lesson(one) else one.day
        cost = size_of(_line(one, dated=not section))
        cost += 0 if section in self._sections else len(_heading(section))
        if cost > self.room:
            return False
        self.room -= cost
        self._sections.add(section)
        return True


def written(chosen: list[Statement]) -> str:
    """Decisions and lessons, each with its date, and then the rest under their days."""
    return "".join(_lines(chosen))


def _lines(chosen: list[Statement]) -> Iterator[str]:
    if lessons := list(filter(is_lesson, chosen)):
        yield _heading(None)
        yield from (_line(one, dated=True) for one in lessons)
    for day, rest in groupby((one for one in chosen if not is_lesson(one)), lambda one: one.day):
        yield _heading(day)
        yield from (_line(one, dated=False) for one in rest)


def _heading(day: date | None) -> str:
    return f"\n## {day}\n" if day else f"\n{LESSONS}\n"


def _line(one: Statement, dated: bool) -> str:
    return f"- {one.quote} ({one.day})\n" if dated else f"- {one.quote}\n"
