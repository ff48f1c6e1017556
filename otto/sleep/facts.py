"""Proposing a note for what the logs keep saying and the graph does not.

A fact is certain if it is nearly the same sentence on each day. One that is retold in other words
is advice, since only a reader can tell that the wordings mean the same.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from datetime import date

from otto.model.vectors import Vector, nearness
from otto.progress import Progress
from otto.sleep import cues
from otto.sleep.beliefs import Beliefs
from otto.sleep.changes import change_of, reports_change
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, id_of, propose, quote_of
from otto.sleep.statements import Statement
from otto.text.display import counted
from otto.text.terms import content_terms
from otto.text.values import have_rival_values
from otto.text.words import is_unspaced

_LEAST_WORDS = 3
_SAME_SHARE = 0.7  # of the words of the longest wording, which all the wordings have
_RETOLD_SHARE, _FAILURE_SHARE = 0.4, 0.25  # of the words of the shortest
_RETOLD_WORDS = 5
_FAILURE_WORDS = 2  # besides those that say that it failed; with so few, a wording must say "again"
_NEAR = 0.75  # as a cosine
_LONGEST = 500
_DAILY = 5  # what is said on this many days, and on most days, is boilerplate
_PATH_OR_URL = re.compile(r"\S*/\S*")
_SMALL_NUMBER = re.compile(r"(?<![\w./])\d\d?(?!\d)[a-z%]*")
# A ticked line, an entry of a timetable, a lead-in, or something done or under way.
_REPORT = re.compile(
    r"""(?ix) [✅✔☑] | \d\d:\d\d\W+[-–—→] | [:：]\W*$ | \b(?:is|are|still)\ \w+ing\b
    | ^\W* (?:I\ |we\ )? (?:\w+[^e\W]ed|ran|did|sent|wrote|read)\ (?!that\b)"""
)


class Cluster:
    """The wordings of one statement. `gist` is the terms that they all have."""

    def __init__(self, wordings: list[Statement], gist: set[str]) -> None:
        self.wordings, self.gist = wordings, gist
        self.is_by_meaning = False  # an embedding model joined wordings that differ

    @property
    def days(self) -> set[date]:
        return {wording.day for wording in self.wordings}

    @property
    def is_failure(self) -> bool:
        """Whether half of its wordings or more say that something failed, or happened again."""
        failures = list(filter(_is_failure, self.wordings))
        repeats = [wording for wording in self.wordings if cues.AGAIN.search(wording.text)]
        return bool(failures) and 2 * len({*failures, *repeats}) >= len(self.wordings)

    @property
    def cause(self) -> set[str]:
        """The gist, less the words that say only that something failed."""
        return self.gist.intersection(content_terms(cues.FAILURE.sub(" ", self.wordings[0].text)))

    @property
    def is_same_sentence(self) -> bool:
        longest = max(_words(wording.terms) for wording in self.wordings)
        return _words(self.gist) >= max(_LEAST_WORDS, _SAME_SHARE * longest)

    @property
    def is_retold(self) -> bool:
        shortest = min(_words(wording.terms) for wording in self.wordings)
        if self.is_failure:
            return _words(self.cause) >= max(_FAILURE_WORDS, _FAILURE_SHARE * shortest)
        return _words(self.gist) >= max(_RETOLD_WORDS, _RETOLD_SHARE * shortest)

    @property
    def best(self) -> Statement:
        """The shortest wording, of those that open with a word that they all have."""
        return min(self.wordings, key=lambda it: (it.terms[0] not in self.gist, len(it.terms)))

    def is_repeated_by(self, claim: Statement) -> bool:
        trial = Cluster([self.wordings[0], claim], self.gist.intersection(claim.terms))
        return trial.is_same_sentence or trial.is_retold


def is_claim(statement: Statement) -> bool:
    """Whether it has the words of a sentence, and is no plan, routine, table row or small talk."""
    text = statement.text
    if statement.speaker or len(text) > _LONGEST or text.startswith("|"):
        return False
    if _words(content_terms(_PATH_OR_URL.sub("", text))) < _LEAST_WORDS:
        return False
    return statement.is_settled and not cues.ROUTINE.search(text)


def clusters_of(
    claims: list[Statement], vectors: dict[str, Vector], progress: Progress | None
) -> list[Cluster]:
    """Each claim joins the earlier one that it repeats, so that later logs move no cluster."""
    lookup: Lookup[Cluster] = Lookup()
    for done, claim in enumerate(claims, 1):
        if progress:
            progress("comparing statements", done, len(claims))
        for cluster in lookup.near(claim.terms, least=2):
            first = cluster.wordings[0]
            by_words = cluster.is_repeated_by(claim)
            if (by_words or _are_near(vectors, first, claim)) and not _are_rivals(first, claim):
                cluster.wordings.append(claim)
                cluster.gist.intersection_update(claim.terms)
                cluster.is_by_meaning |= not by_words
                break
        else:
            lookup.add(Cluster([claim], set(claim.terms)), claim.terms)
    return lookup.things


def facts(
    clusters: list[Cluster], logged: list[Statement], beliefs: Beliefs, settled: Collection[str]
) -> Iterator[Proposal]:
    """A proposal for each recurring statement that is not boilerplate, known or out of date."""
    days = {line.day for line in logged}
    changes: Lookup[Statement] = Lookup()
    for line in filter(reports_change, logged):
        changes.add(line, line.terms)
    for cluster in sorted(clusters, key=lambda cluster: max(cluster.days), reverse=True):
        ids = [id_of("fact", *sorted(wording.terms)) for wording in cluster.wordings]
        if any(id in settled for id in ids) or _is_daily(cluster, days) or not _is_fact(cluster):
            continue
        best = cluster.best
        later = [
            line for line in changes.near(best.terms, least=2) if line.day >= max(cluster.days)
        ]
        is_known = beliefs.hold(best.terms if cluster.is_by_meaning else cluster.gist)
        if not is_known and not any(change_of(best, "", line) for line in later):
            yield _proposal(ids[0], cluster, best)


def _words(terms: Iterable[str]) -> float:
    """How many words these terms make. Numbers are none, and Chinese has a term a character."""
    return sum(0.4 if is_unspaced(term) else 1 for term in terms if not term[0].isdigit())


def _is_failure(statement: Statement) -> bool:
    return bool(cues.FAILURE.search(statement.text))


def _are_near(vectors: dict[str, Vector], first: Statement, second: Statement) -> bool:
    if first.text not in vectors or second.text not in vectors:
        return False
    return nearness(vectors[first.text], vectors[second.text]) >= _NEAR


def _are_rivals(first: Statement, second: Statement) -> bool:
    """Whether they are about two things: other subjects, environments or values."""
    if first.terms[2:] == second.terms[2:] and set(first.terms[:2]) != set(second.terms[:2]):
        return True
    places = cues.environments(first.text), cues.environments(second.text)
    if all(places) and places[0] != places[1]:
        return True
    texts = [first.text, second.text]
    if _is_failure(first) or _is_failure(second):
        texts = [_SMALL_NUMBER.sub("", text) for text in texts]  # how often, how long, when
    return have_rival_values(*texts)


def _is_daily(cluster: Cluster, days: set[date]) -> bool:
    own = cluster.days
    if len(own) >= 2 * _DAILY:
        first, last = min(own), max(own)
        days = {day for day in days if first <= day <= last}
    return len(own) >= _DAILY and 2 * len(own) > len(days)


def _is_fact(cluster: Cluster) -> bool:
    """Whether it says how things are or what keeps failing, and no wording denies it."""
    if not (cluster.is_same_sentence or cluster.is_retold or cluster.is_by_meaning):
        return False
    if cluster.is_failure:
        says_again = any(cues.AGAIN.search(wording.text) for wording in cluster.wordings)
        return says_again or _words(cluster.cause) > _FAILURE_WORDS
    reports = [wording for wording in cluster.wordings if _REPORT.search(wording.text)]
    senses = {cues.is_negated(wording.text) for wording in cluster.wordings}
    is_disputed = cluster.is_same_sentence and len(senses) > 1
    return not is_disputed and 2 * len(reports) <= len(cluster.wordings)


def _proposal(id: str, cluster: Cluster, best: Statement) -> Proposal:
    summary = f"Said on {counted(len(cluster.days), 'day')}: {best.text}"
    once_a_day = {wording.day: quote_of(wording) for wording in cluster.wordings}
    is_one_subject = len({wording.subject for wording in cluster.wordings}) == 1
    text = best.quote if is_one_subject else best.text
    advice = ""
    # `Ana reviews the invoices` and `Bo now reviews the invoices` differ only in their subject.
    if not (cluster.is_same_sentence and is_one_subject and best.terms[0] in cluster.gist):
        advice = f"otto dream --apply {id} --text {shlex.quote(text)}"
    return propose(id, summary, list(once_a_day.values()), text=text, advice=advice)
