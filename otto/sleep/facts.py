"""Proposing facts: statements that the logs make on several days, not counting template lines."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator
from datetime import date

from otto.errors import Progress
from otto.graph.graph import Graph
from otto.recall.model import Vector, cosine_similarity
from otto.sleep.adviser import Adviser
from otto.sleep.proposals import AGREED, Proposal, proposal_id, propose, quote_of
from otto.sleep.similarity import TermIndex, Weights, count_words, without_numbers
from otto.sleep.statements import Statement, days_per_template, template_of
from otto.text.display import counted
from otto.text.terms import containment, content_terms

_TEMPLATE_DAYS = 5  # a line that recurs on this many days, ignoring numbers, is part of a template
_MIN_WORDS = 4
_MAX_LENGTH = 500
_LOOKUP_TERMS = 8
_MIN_SHARED_SHARE = 0.35  # the common words of a cluster, as a share of a sentence's weight
_MIN_KNOWN_SHARE = 0.7  # a node already states a fact if it has this share of the common words
_KNOWN_LOOKUP_TERMS = 3  # the rarest words of a fact, by which the nodes are searched for it
_MAX_KNOWN_CANDIDATES = 200  # sentences for each of those words
# A word is too common to identify a cluster if the logs have it more than 3 times for each of the
# cluster's days, and in more than 0.2% of their lines.
_COMMON_PER_DAY, _COMMON_SHARE = 3, 0.002
_MAX_EMBEDDED = 5000  # of the latest sentences
_MIN_COSINE = 0.75
_MAX_NUMBERS = 3  # a line with more is a row of measurements
# A row of fields, a task, an entry of a timetable, or a lead-in.
_NOT_A_SENTENCE = re.compile(r"^[|\[]| \| |[✅✔☑]|\d\d:\d\d ?[-–—→] ?\d|[:：]\**$")
_PATH_OR_URL = re.compile(r"\S*/\S*")


def facts(
    graph: Graph,
    stored: list[Statement],
    logged: list[Statement],
    weights: Weights,
    settled_ids: Collection[str],
    adviser: Adviser,
    progress: Progress | None,
) -> Iterator[Proposal]:
    """A proposal for each statement that recurs in the logs and is in no node, the latest first.

    `stored` are the statements of the living nodes, and `logged` those of the logs, oldest first.
    """
    min_days = max(2, graph.config.dream_min_days)
    clusters = _clusters(_original_sentences(logged), weights, adviser, progress)
    clusters = [cluster for cluster in clusters if len(cluster.days) >= min_days]
    if not clusters:
        return
    log_days = {statement.day for statement in logged}
    in_logs, in_notes = _by_term(logged), _by_term(stored)
    for cluster in sorted(clusters, key=lambda cluster: max(cluster.days), reverse=True):
        # Skip it if any wording was applied or declined, since the first log may have been deleted.
        if any(_fact_id(wording) in settled_ids for wording in cluster.wordings):
            continue
        if _is_routine(cluster, log_days) or _is_only_a_topic(cluster, in_logs, len(logged)):
            continue
        if not _is_known(graph, cluster, in_notes, weights):
            yield _proposal(graph, cluster)


class _Cluster:
    """The wordings of one statement, oldest first, and the words that they all have."""

    def __init__(self, first: Statement) -> None:
        self.wordings = [first]
        self.shared = without_numbers(first.terms)
        self.is_by_embedding = False  # an embedding model joined wordings whose words differ

    def add(self, wording: Statement) -> None:
        self.wordings.append(wording)
        self.shared = tuple(term for term in self.shared if term in wording.terms)

    def is_similar_to(self, wording: Statement, weights: Weights) -> bool:
        """Whether a wording has enough of the words that all the cluster's wordings share.

        It needs two, and they must make up a set share of an average wording's weight. The average
        is over this wording and the cluster's first three.
        """
        shared = [term for term in self.shared if term in wording.terms]
        if count_words(shared) < 2:
            return False
        totals = [weights.of(without_numbers(side.terms)) for side in (*self.wordings[:3], wording)]
        return weights.of(shared) >= _MIN_SHARED_SHARE * sum(totals) / len(totals)

    @property
    def days(self) -> set[date]:
        return {wording.day for wording in self.wordings}


def _original_sentences(logged: list[Statement]) -> list[Statement]:
    """The sentences that are not template lines, copied passages or turns of a conversation.

    A passage is copied if a line and its neighbour both recur, ignoring numbers, on other days.
    """
    by_template = days_per_template(logged)
    day_counts = [by_template[template_of(statement)] for statement in logged]
    sentences = []
    for index, statement in enumerate(logged):
        neighbours = [other for other in (index - 1, index + 1) if 0 <= other < len(logged)]
        is_copied = day_counts[index] > 1 and any(
            day_counts[other] > 1 and logged[other].path == statement.path for other in neighbours
        )
        if day_counts[index] < _TEMPLATE_DAYS and not is_copied and _is_sentence(statement):
            sentences.append(statement)
    return sentences


def _is_sentence(statement: Statement) -> bool:
    """Whether it is prose that could state a fact: not speech, a table row, a task or figures."""
    text = statement.text
    if statement.speaker or len(text) > _MAX_LENGTH or _NOT_A_SENTENCE.search(text):
        return False
    terms = content_terms(_PATH_OR_URL.sub("", text)) if "/" in text else statement.terms
    number_count = len(terms) - len(without_numbers(terms))
    return count_words(terms) >= _MIN_WORDS and number_count <= _MAX_NUMBERS


def _clusters(
    sentences: list[Statement], weights: Weights, adviser: Adviser, progress: Progress | None
) -> list[_Cluster]:
    """Add each sentence to the nearest cluster with like words or meaning, or to a new one."""
    texts = list(dict.fromkeys(sentence.text for sentence in sentences[-_MAX_EMBEDDED:]))
    vectors = adviser.vectors(texts, progress)
    clusters: TermIndex[_Cluster] = TermIndex()
    for done, sentence in enumerate(sentences, 1):
        words = without_numbers(sentence.terms)
        for cluster in clusters.similar(weights.rarest(words, _LOOKUP_TERMS), limit=4):
            is_similar = cluster.is_similar_to(sentence, weights)
            if is_similar or _mean_the_same(cluster.wordings[0], sentence, vectors):
                cluster.add(sentence)
                cluster.is_by_embedding |= not is_similar
                break
        else:
            clusters.add(_Cluster(sentence), words)
        if progress:
            progress("comparing sentences", done, len(sentences))
    return clusters.items


def _mean_the_same(first: Statement, second: Statement, vectors: dict[str, Vector]) -> bool:
    if first.text not in vectors or second.text not in vectors:
        return False
    return cosine_similarity(vectors[first.text], vectors[second.text]) >= _MIN_COSINE


def _by_term(statements: list[Statement]) -> dict[str, list[Statement]]:
    by_term: dict[str, list[Statement]] = {}
    for statement in statements:
        for term in statement.terms:
            by_term.setdefault(term, []).append(statement)
    return by_term


def _is_routine(cluster: _Cluster, log_days: set[date]) -> bool:
    """Whether a cluster occurs on many days, and on most log days between its first and last."""
    days = cluster.days
    first, last = min(days), max(days)
    days_in_span = sum(first <= day <= last for day in log_days)
    return len(days) >= _TEMPLATE_DAYS and len(days) > days_in_span / 2


def _is_only_a_topic(
    cluster: _Cluster, in_logs: dict[str, list[Statement]], line_count: int
) -> bool:
    """Whether a cluster's wordings share only a subject, such as `billing service`, and no fact.

    That is so if even its rarest shared word is common in the logs, or if more lines have all its
    shared words than one for each of its days, with one to spare. `in_logs` has the logs'
    `line_count` statements by term.
    """
    if cluster.is_by_embedding:  # it was joined by meaning, so its shared words say little
        return False
    with_rarest_word = min((in_logs[term] for term in cluster.shared), key=len)
    if len(with_rarest_word) > max(_COMMON_PER_DAY * len(cluster.days), _COMMON_SHARE * line_count):
        return True
    mentions = sum(containment(cluster.shared, one.terms) == 1 for one in with_rarest_word)
    return mentions > len(cluster.days) + 1


def _is_known(
    graph: Graph, cluster: _Cluster, in_notes: dict[str, list[Statement]], weights: Weights
) -> bool:
    """Whether a node's sentence, plus its name and description, has most of a cluster's words.

    Those are its shared words, or its first wording's if an embedding model joined the cluster.
    """
    first = cluster.wordings[0]
    terms = without_numbers(first.terms) if cluster.is_by_embedding else cluster.shared
    for term in weights.rarest(terms, _KNOWN_LOOKUP_TERMS):
        for statement in in_notes.get(term, [])[:_MAX_KNOWN_CANDIDATES]:
            node = graph.by_path[statement.path]
            known = content_terms(f"{node.name} {node.description} {statement.quote}")
            if containment(terms, known) >= _MIN_KNOWN_SHARE:
                return True
    return False


def _fact_id(wording: Statement) -> str:
    return proposal_id("fact", *sorted(wording.terms))


def _proposal(graph: Graph, cluster: _Cluster) -> Proposal:
    """A fact, quoting each day's first wording, oldest first. The very first is its draft text."""
    first = cluster.wordings[0]
    id = _fact_id(first)
    summary = f"The logs say something like this on {counted(len(cluster.days), 'day')}"
    quotes = {wording.day: quote_of(graph, wording) for wording in reversed(cluster.wordings)}
    save = f"otto dream --apply {id} --text {shlex.quote(first.quote)}"
    return propose(id, summary, [*quotes.values()][::-1], {AGREED: save}, text=first.quote)
