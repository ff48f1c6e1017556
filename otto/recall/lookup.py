"""The first stage of a search: what the index says about a query's words and dates.

A word's forms are the terms in the index that count as that word: `ran` and `running` for `run`.
"""

import re
from datetime import date
from typing import NamedTuple

from otto.errors import OttoError, Progress
from otto.graph.graph_set import GraphSet
from otto.recall.index import Index, IndexUnusable, ScanIndex, combine, rarity
from otto.recall.inflections import Inflections
from otto.text.dates import periods_in
from otto.text.names import typos_of
from otto.text.stems import common_prefix, irregular_forms, short_stem_forms, stem
from otto.text.words import STOP_WORDS, fold_accents, pieces_of, respelled_for_search, words_of

_MAX_QUERY_LENGTH = 10_000
# What happened on a day is often written down in the days after it.
FADE_DAYS = 10
_MAX_LOOKED_UP = 200  # of the query's words
_MAX_SCORED = 32  # of those, the rarest
_MAX_GUESSES = 4
_GUESS_WEIGHT = 0.7
_INFLECTION_WEIGHT = 0.5
_MAX_WORDS_INFLECTED = 32
# Most nodes in English have one of these, and they are words of no other widely written language.
_SIGNS_OF_ENGLISH = ["the", "and", "with", "that", "this", "when", "from"]
# Common words are slow to score and say little. So words are scored, rarest first, only until their
# matches number this many, or as many as there are nodes.
_MATCH_BUDGET = 10_000


class Query:
    """The parts of a query that search looks for. A query is always plain text, never syntax.

    `words` are its distinct terms in order, without stop words unless it has nothing else.
    `phrase` is all of it, in lower case and without the quotes around it.
    `periods` are the first and last day of each day or month that it names.
    """

    def __init__(self, text: str) -> None:
        if len(text) > _MAX_QUERY_LENGTH:
            raise OttoError(
                f"the query is over the limit of {_MAX_QUERY_LENGTH:,} characters", "shorten it"
            )
        if not text.strip():
            raise OttoError("the query is empty", "give a symptom, a question or an error's text")
        self.text = text
        words = words_of(respelled_for_search(text))
        terms = [piece for word in words for piece in pieces_of(word)]
        content_terms = [term for term in terms if term not in STOP_WORDS]
        self.words = list(dict.fromkeys(content_terms or terms))
        self.phrase = " ".join(fold_accents(text).split()).strip("\"'`?") or text.strip()
        self.periods = periods_in(self.phrase)

    @property
    def is_literal(self) -> bool:
        """Whether it has up to three words, and punctuation that the index drops, as in `2.31`."""
        return self.phrase.count(" ") < 3 and bool(re.search(r"[^\w\s']", self.phrase))

    def date_proximity(self, day: date | None) -> float:
        """1 for a day in a period that the query names, fading to 0 over the ten days after it."""
        if day is None:
            return 0
        days_late = [max(0, (day - last).days) for first, last in self.periods if day >= first]
        return max(0, 1 - min(days_late, default=FADE_DAYS) / FADE_DAYS)


class Lookup(NamedTuple):
    """What the index has for a query's words, and then for any guesses at mistyped ones."""

    scores: dict[str, float]  # BM25, by path
    weights: dict[str, float]  # the idf of each word that is searched for
    forms: dict[str, list[str]]  # the terms in the index that stand for each word
    dated: set[str]  # the paths of the nodes that may be near a date in the query


def look_up(graphs: GraphSet, query: Query, progress: Progress | None) -> tuple[Lookup, list[str]]:
    """What the index has for a query, and a notice if every file had to be read instead."""
    if not query.words:  # nothing but marks, such as `=>`
        paths = [path for path in graphs.nodes if query.phrase in fold_accents(graphs.text(path))]
        return Lookup(scores=dict.fromkeys(paths, 1.0), weights={}, forms={}, dated=set()), []

    def ask(index: Index) -> Lookup:
        return _look_up_in(index, query, len(graphs.nodes))

    try:
        from otto.recall.fts_index import with_index  # Python can be built without sqlite3

        return with_index(graphs, progress, ask), []
    except ImportError:
        cause = "this Python has no sqlite3"
    except IndexUnusable as error:
        cause = str(error)
    return ask(ScanIndex(graphs, progress)), [f"searched without an index, as {cause}"]


def _look_up_in(index: Index, query: Query, node_count: int) -> Lookup:
    """Find the terms that stand for each word, and add up each node's BM25 score for them."""
    forms = {word: _forms_of(index, word) for word in query.words[:_MAX_LOOKED_UP]}
    inflected = _further_inflections(index, forms, node_count)
    # Where the memory lacks a word, its inflected forms count as the word itself.
    for word in [word for word in inflected if not forms[word]]:
        forms[word] = inflected.pop(word)
    forms |= _guessed_forms(index, forms)
    if not any(forms.values()):  # nothing matches, so as a last resort try other endings
        forms |= _inflections_in_other_languages(index, query.words[:_MAX_WORDS_INFLECTED])
    counts = {word: index.count(terms) for word, terms in forms.items()}
    # A word that no node has sorts last, as if every node had it.
    rarest = sorted(counts, key=lambda word: (counts[word] or node_count, word))[:_MAX_SCORED]
    weights = {word: rarity(count, node_count) for word, count in counts.items() if word in rarest}

    scores: dict[str, float] = {}
    for word in _words_to_score(rarest, counts, max(_MATCH_BUDGET, node_count)):
        weight = weights[word] if word in query.words else weights[word] * _GUESS_WEIGHT
        for path, strength in _strengths(index, forms[word], inflected.get(word, [])).items():
            scores[path] = scores.get(path, 0) + weight * strength

    dated: set[str] = set()
    for first, last in query.periods:
        dated.update(index.dated(first, (last - first).days + FADE_DAYS))
    return Lookup(scores, weights, forms, dated)


def _further_inflections(
    index: Index, forms: dict[str, list[str]], node_count: int
) -> dict[str, list[str]]:
    """Further forms of each word, for languages that the English stemmer does not cover.

    If most nodes are in English, an ASCII word is taken for English, and is skipped.
    """
    words = list(forms)[:_MAX_WORDS_INFLECTED]
    if 2 * index.count(_SIGNS_OF_ENGLISH) >= node_count:
        words = [word for word in words if not word.isascii()]
    inflected = Inflections(index)
    return {word: sorted(set(inflected.of(word)) - set(forms[word])) for word in words}


def _inflections_in_other_languages(index: Index, words: list[str]) -> dict[str, list[str]]:
    """Each word's forms with another ending, less those that occur in a node in English.

    English has a stemmer, and there `passport` is no form of `password`.
    """
    english_count = index.count(_SIGNS_OF_ENGLISH)

    def is_in_no_english_node(term: str) -> bool:
        # The size of a union is the sum of the sizes only if no node is in both sets.
        return index.count([term, *_SIGNS_OF_ENGLISH]) == index.count([term]) + english_count

    inflected = Inflections(index)
    return {word: list(filter(is_in_no_english_node, inflected.by_ending(word))) for word in words}


def _strengths(index: Index, forms: list[str], inflected: list[str]) -> dict[str, float]:
    """By path, the BM25 strength of a word's `forms` and, at less weight, its `inflected` ones."""
    by_term = [index.strengths(term) for term in forms]
    for term in inflected:
        strengths = index.strengths(term)
        by_term.append({path: _INFLECTION_WEIGHT * value for path, value in strengths.items()})
    return combine(by_term)


def _words_to_score(rarest: list[str], counts: dict[str, int], budget: int) -> list[str]:
    """The words to score, rarest first and one for each stem, up to `budget` matches in all."""
    by_stem = {stem(word): word for word in rarest if counts[word]}
    words = []
    for word in by_stem.values():
        budget -= counts[word]
        if budget >= 0:
            words.append(word)
    return words


def _forms_of(index: Index, word: str) -> list[str]:
    """The terms in the index that have the word's stem: `ran`, `run` and `running` for `runs`."""
    base = stem(word)
    prefix = common_prefix(word)
    if len(prefix) < 2 or not (word.isalpha() and word.isascii()):  # it has no English endings
        candidates = []
    elif inflections := short_stem_forms(base):  # quicker than listing all that starts with `pr`
        candidates = index.known(inflections)
    else:
        candidates = index.starting(prefix)
    regular = [term for term in candidates if stem(term) == base]
    return sorted({*regular, *index.known([word, *irregular_forms(word)])})


def _guessed_forms(index: Index, forms: dict[str, list[str]]) -> dict[str, list[str]]:
    """Typo correction: the forms of each guess at a query word that is not in the index."""
    unknown = [word for word in forms if not forms[word]]
    # When most words are known they find the node, and an unknown one is seldom a typo.
    if 3 * len(unknown) < len(forms):
        return {}
    shortest = 4 if len(forms) == 1 else 5  # a shorter word is one typo away from too many others
    guessed: dict[str, list[str]] = {}
    for word in unknown[:_MAX_GUESSES]:
        if shortest <= len(word) <= 24:
            guessed |= {guess: _forms_of(index, guess) for guess in _guesses(index, word)}
    return guessed


def _guesses(index: Index, word: str) -> list[str]:
    """Terms in the index that are one typo away from a word, or else that start with it."""
    typos = index.known(typos_of(word)) if word.isascii() and word.isalpha() else []
    return (typos or index.starting(word))[:_MAX_GUESSES]
