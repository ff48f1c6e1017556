"""Proposing a note for what the logs keep saying and the graph does not."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date
from functools import partial

from otto.graph.text import counted
from otto.model.vectors import Vector, nearness
from otto.sleep import cues
from otto.sleep.beliefs import Beliefs
from otto.sleep.changes import change_of
from otto.sleep.digest import is_lesson
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, id_of, propose, quote_of
from otto.sleep.statements import Statement

_LEAST_SHARED = 3
_SHARE = 0.5  # of the terms of the shorter statement
_NEAR = 0.75  # as a cosine
_LONGEST = 500
_DAILY = 5  # what is said on more days than this, and on most days, is boilerplate
_NO_PROSE = re.compile(r"^\||^\[ \]|\[\w+: ")  # a table, a to-do or an attachment
_CONCRETE = re.compile(r"\d|`|[a-z] [A-Z]\w|[^\0-\u2fff]|\b(?:prefer|always|never|must)")
_TELLING_VERBS = (cues.STATIVE, cues.TROUBLE)
_PAST = r"\w+[^e\W]ed|ran|did|sent|wrote|read|took|went|had|made|met"
_DEED = re.compile(rf"(?i)\W*(?:\d\d?:\d\d\W+)?(?:I |we )?(?:{_PAST})\b")


def is_claim(one: Statement) -> bool:
    """Whether it says how things are, and is no chore, report, question or small talk."""
    text = one.text
    if len(one.terms) < _LEAST_SHARED or len(text) > _LONGEST or one.lead or _NO_PROSE.search(text):
        return False
    is_small_talk = one.speaker and (
        cues.PLEASANTRY.search(text) or "!" in text or not _CONCRETE.search(text)
    )
    if is_small_talk or cues.QUESTION.search(text):
        return False
    if cues.REMINDER.search(text) or is_lesson(one):
        return True
    main_clause = re.split(r" (?:when|while|if|because|unless) ", text)[0]
    return not (cues.ROUTINE.search(text) or cues.PASSING.search(main_clause) or _DEED.match(text))


class Clusters:
    """Each claim joins the earlier one that it is most like, so that later logs move no cluster."""

    def __init__(self, vectors: dict[str, Vector]) -> None:
        self._vectors = vectors
        self._lookup: Lookup[list[Statement]] = Lookup()

    def hear(self, said: Statement) -> None:
        for cluster in self._lookup.near(said.terms, least=2):
            if any(self._are_alike(one, said) for one in (cluster[0], *cluster[1:][-2:])):
                cluster.append(said)
                return
        self._lookup.add([said], said.terms)

    def recurring(self, least_days: int) -> list[list[Statement]]:
        return [one for one in self._lookup.things if len(_days(one)) >= max(2, least_days)]

    def _are_alike(self, one: Statement, other: Statement) -> bool:
        mine, theirs = set(one.terms), set(other.terms)
        shared, shorter = len(mine & theirs), min(len(mine), len(theirs))
        by_words = shared >= max(_LEAST_SHARED, _SHARE * shorter) and (shared > 3 or shorter <= 4)
        first, second = self._vectors.get(one.text), self._vectors.get(other.text)
        is_alike = by_words or (first and second and nearness(first, second) >= _NEAR)
        return bool(is_alike) and not cues.are_set_apart(one.text, other.text)


def _purity(gist: set[str], one: Statement) -> float:
    """How much of the gist it gives, and how little else."""
    return len(gist.intersection(one.terms)) ** 2 / len(one.terms)


def _is_disputed(fact: Statement, cluster: list[Statement]) -> bool:
    """Whether one of them says just the opposite."""
    return any(
        len(set(one.terms) ^ set(fact.terms)) <= len(fact.terms) // 2
        and cues.is_negated(one.text) != cues.is_negated(fact.text)
        for one in cluster
    )


def _days(cluster: list[Statement]) -> set[date]:
    return {one.day for one in cluster}


class Facts:
    """The clusters that deserve a note."""

    def __init__(self, said: list[Statement], beliefs: Beliefs) -> None:
        self._said, self._beliefs = said, beliefs
        self._days = sorted({one.day for one in said})
        self._counts = Counter(term for one in said for term in one.terms)
        self._changes: Lookup[Statement] = Lookup()
        for one in said:
            if cues.CHANGE.search(one.text):
                self._changes.add(one, one.terms)

    def proposals(
        self, clusters: list[list[Statement]], settled: Collection[str]
    ) -> Iterator[Proposal]:
        for cluster in sorted(clusters, key=lambda one: (one[-1].day, len(one)), reverse=True):
            ids = [id_of("fact", *sorted(one.terms)) for one in cluster]
            counts = Counter(term for one in cluster for term in one.terms)
            gist = {term for term, count in counts.items() if 2 * count > len(cluster)}
            best = max(cluster, key=partial(_purity, gist))
            if any(id in settled for id in ids) or self._is_boilerplate(cluster, gist):
                continue
            is_doubtful = _is_disputed(best, cluster) or self._has_changed(best, cluster[-1].day)
            if not is_doubtful and not self._beliefs.hold(gist):
                summary = f"Said on {counted(len(_days(cluster)), 'day')}: {best.quote}"
                once_a_day = {one.day: quote_of(one) for one in cluster}
                yield propose(ids[0], summary, list(once_a_day.values()), text=best.quote)

    def _is_boilerplate(self, cluster: list[Statement], gist: set[str]) -> bool:
        """It is said on most days, or in words that the logs use for much else."""
        days = _days(cluster)
        meanwhile = sum(cluster[0].day <= day <= cluster[-1].day for day in self._days)
        is_daily = len(days) >= _DAILY and 2 * len(days) > (
            meanwhile if len(days) >= 2 * _DAILY else len(self._days)
        )
        is_verbatim = len({one.text for one in cluster}) == 1
        is_chat = all(one.speaker for one in cluster)
        has_verb = any(cue.search(one.text) for one in cluster for cue in _TELLING_VERBS)
        most = 4 * len(cluster) + len(self._said) / 200
        is_vague = len(gist) < _LEAST_SHARED or sum(self._counts[t] <= most for t in gist) < 2
        # Of a verb, words of its own and a place in the notes, a fact has two at least.
        return is_daily or is_vague or is_verbatim + is_chat + (not has_verb) > 1

    def _has_changed(self, fact: Statement, last: date) -> bool:
        later = (one for one in self._changes.near(fact.terms, least=2) if one.day >= last)
        return any(change_of(fact.text, (), one.text) for one in later if len(one.text) <= _LONGEST)
