"""Grouping the statements in the logs that say the same thing."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date

from otto.model.vectors import Vector, nearness
from otto.progress import Progress
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.statements import Statement
from otto.sleep.term_index import TermIndex
from otto.text.terms import content_terms, word_weight
from otto.text.values import have_rival_values

_MAX_CLAIM_LENGTH = 500
_MAX_EMBEDDED = 5000  # of the latest claims
_MIN_COSINE = 0.75
# The words that a cluster's wordings must share: how many, and what part of one wording.
_SENTENCE_WORDS, _SENTENCE_SHARE = 3, 0.7  # of the longest
_PARAPHRASE_WORDS, _PARAPHRASE_SHARE = 5, 0.4  # of the shortest
CAUSE_WORDS, _CAUSE_SHARE = 2, 0.25  # of the shortest, for a failure
_PATH_OR_URL = re.compile(r"\S*/\S*")
_SMALL_NUMBER = re.compile(r"(?<![\w./])\d\d?(?!\d)[a-z%]*")


class Cluster:
    """The wordings of one statement, oldest first."""

    def __init__(self, first: Statement) -> None:
        self.wordings = [first]
        # Those that every wording has. Most clusters stay alone, and a set is many times as large.
        self.shared_terms = first.terms
        self.is_by_meaning = False  # an embedding model joined wordings whose words differ

    def add(self, wording: Statement) -> None:
        self.wordings.append(wording)
        self.shared_terms = tuple(term for term in self.shared_terms if term in wording.terms)

    @property
    def days(self) -> set[date]:
        return {wording.day for wording in self.wordings}

    @property
    def is_failure(self) -> bool:
        """Whether half of its wordings or more say that something failed, or happened again."""
        failures = set(filter(_is_failure, self.wordings))
        if not failures:
            return False
        repeats = {wording for wording in self.wordings if cues.AGAIN.search(wording.text)}
        return len(failures | repeats) >= len(self.wordings) / 2

    @property
    def cause_words(self) -> float:
        """How many words the wordings share, besides those that say only that something failed."""
        terms = content_terms(cues.FAILURE.sub(" ", self.wordings[0].text))
        return _count_words(term for term in self.shared_terms if term in terms)

    @property
    def is_same_sentence(self) -> bool:
        """Whether the wordings share most of their words."""
        longest = max(_count_words(wording.terms) for wording in self.wordings)
        return _count_words(self.shared_terms) >= max(_SENTENCE_WORDS, _SENTENCE_SHARE * longest)

    @property
    def is_paraphrase(self) -> bool:
        """Whether the wordings share enough words to be one statement put in different ways.

        Reports of one failure vary more, so for those only the words of its cause are counted.
        """
        shortest = min(_count_words(wording.terms) for wording in self.wordings)
        if self.is_failure:
            return self.cause_words >= max(CAUSE_WORDS, _CAUSE_SHARE * shortest)
        return _count_words(self.shared_terms) >= max(
            _PARAPHRASE_WORDS, _PARAPHRASE_SHARE * shortest
        )

    @property
    def best_wording(self) -> Statement:
        """The shortest wording, preferring those that open with a term that they all have."""
        preferred = [wording for wording in self.wordings if wording.terms[0] in self.shared_terms]
        return min(preferred or self.wordings, key=lambda wording: len(wording.terms))

    def is_repeated_by(self, claim: Statement) -> bool:
        """Whether a claim has enough of the shared terms, judged beside the first wording."""
        pair = Cluster(self.wordings[0])
        pair.shared_terms = self.shared_terms
        pair.add(claim)
        return pair.is_same_sentence or pair.is_paraphrase


def recurring_clusters(
    logged: list[Statement], min_days: int, adviser: Adviser, progress: Progress | None
) -> list[Cluster]:
    """The claims that the logs make on at least `min_days` days, each with its wordings.

    A claim joins an earlier cluster or starts its own, so later logs never regroup earlier ones.
    """
    claims = list(filter(_is_claim, logged))
    vectors = adviser.vectors([claim.text for claim in claims[-_MAX_EMBEDDED:]], progress)
    clusters: TermIndex[Cluster] = TermIndex()
    for done, claim in enumerate(claims, 1):
        if progress:
            progress("comparing statements", done, len(claims))
        _add_claim(clusters, claim, vectors)
    return [cluster for cluster in clusters.items if len(cluster.days) >= min_days]


def _add_claim(clusters: TermIndex[Cluster], claim: Statement, vectors: dict[str, Vector]) -> None:
    """Add a claim to the closest cluster that it repeats, or else to a new one."""
    for cluster in clusters.similar(claim.terms, min_shared=2):
        first = cluster.wordings[0]
        has_same_words = cluster.is_repeated_by(claim)
        is_repeat = has_same_words or _have_same_meaning(first, claim, vectors)
        if is_repeat and not _are_about_different_things(first, claim):
            cluster.add(claim)
            if not has_same_words:
                cluster.is_by_meaning = True
            return
    clusters.add(Cluster(claim), claim.terms)


def _is_claim(statement: Statement) -> bool:
    """Whether it has the words of a sentence, and is no plan, routine, table row or small talk."""
    text = statement.text
    if statement.speaker or len(text) > _MAX_CLAIM_LENGTH or text.startswith("|"):
        return False
    if _count_words(content_terms(_PATH_OR_URL.sub("", text))) < _SENTENCE_WORDS:
        return False
    return statement.is_settled and not cues.ROUTINE.search(text)


def _count_words(terms: Iterable[str]) -> float:
    """About how many words these terms make. Numbers do not count."""
    return sum(word_weight(term) for term in terms if not term[0].isdigit())


def _is_failure(statement: Statement) -> bool:
    return bool(cues.FAILURE.search(statement.text))


def _have_same_meaning(first: Statement, second: Statement, vectors: dict[str, Vector]) -> bool:
    if first.text not in vectors or second.text not in vectors:
        return False
    return nearness(vectors[first.text], vectors[second.text]) >= _MIN_COSINE


def _are_about_different_things(first: Statement, second: Statement) -> bool:
    """Whether two similar statements have other subjects, environments or values."""
    # As in `Kestrel needs a VPN` and `Osprey needs a VPN`, only the opening terms differ.
    if first.terms[2:] == second.terms[2:] and set(first.terms[:2]) != set(second.terms[:2]):
        return True
    first_environments = cues.environments(first.text)
    second_environments = cues.environments(second.text)
    if first_environments and second_environments and first_environments != second_environments:
        return True
    texts = [first.text, second.text]
    if _is_failure(first) or _is_failure(second):
        # In a failure, a small number says how often, how long or when, which may well differ.
        texts = [_SMALL_NUMBER.sub("", text) for text in texts]
    return have_rival_values(*texts)
