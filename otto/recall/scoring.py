"""The second stage of a search: the signals that order the candidates, and their weights."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from otto.graph.graph_set import GraphSet
from otto.graph.node import NodeInfo
from otto.recall.index import head_of, rarity, saturate
from otto.recall.lookup import Lookup, Query
from otto.recall.passages import Found, Lines, padded
from otto.text.stems import stem
from otto.text.words import Indexer, terms_in

# The weight of each signal, which itself runs from 0 to 1.
# `tests/bench/recall.py --ablate` measures what each is worth.
WORDS = 1.0  # BM25 of the whole node
DATE = 1.0  # nearness to a date in the query
WINDOW = 1.5  # BM25 of the node's best three lines
PAIRS = 0.35  # adjacent words of the query that are also adjacent in the node
HEAD = 0.75  # the fraction of the query that is in the node's name, description and trigger
PHRASE = 1.0  # the whole query, verbatim

_COPY_DISCOUNT = 0.5
_MIN_STRONG_COVERAGE = 0.5
_WINDOW_LINES = 3
_GRAM_LENGTH = 4
_GRAM_DECAY = 0.75  # below 1, so that a long word still weighs a little more than a short one
# BM25's k1. It is lower than usual: in three lines, a second query word says more than a repeat.
_K1 = 0.8


def rerank(
    graphs: GraphSet, query: Query, lookup: Lookup, candidates: dict[str, float]
) -> list[Found]:
    """Read each candidate, and add to its score the signals that need its text."""
    texts = [Lines(graphs.text(path)) for path in candidates]
    words = [word for word in query.words if word in lookup.weights]  # without guessed words
    terms = [term for forms in lookup.forms.values() for term in forms]
    windows = _best_windows(texts, list(lookup.weights))  # each text's best three adjacent lines
    top_window = max((window.score for window in windows), default=0) or 1
    pair_scores = _pair_scores(texts, words)
    top_pairs = max(pair_scores, default=0) or 1
    is_phrase = query.words != [query.phrase]  # the query is more than one bare word
    indexer = Indexer()

    found = []
    for path, text, window, pairs in zip(candidates, texts, windows, pair_scores, strict=True):
        node = graphs.nodes[path]
        score = (
            candidates[path]
            + WINDOW * window.score / top_window
            + PAIRS * pairs / top_pairs
            + HEAD * _head_coverage(node, lookup, indexer)
        )
        best_line = text.line_with_phrase(query.phrase) if is_phrase else None
        if best_line is None:
            # An irregular form, such as `ran` for `run`, shares no 4-gram, so the window misses it.
            best_line = text.line_with_any(terms, preferred=window.best_line)
        else:
            score += PHRASE
        is_strong_match = _is_strong_match(text, words, lookup)
        found.append(Found(path, score * copy_discount(node), text, best_line, is_strong_match))
    return found


def copy_discount(node: NodeInfo) -> float:
    """What a node's score is multiplied by: less than 1 if it only repeats other nodes."""
    return _COPY_DISCOUNT if node.is_copy else 1


def _head_coverage(node: NodeInfo, lookup: Lookup, indexer: Indexer) -> float:
    """The fraction of the query's words, by weight, that occur in `head_of(node)` in any form."""
    head = set(terms_in(indexer.prepare(head_of(node))))
    weights = lookup.weights
    in_head = sum(weights[word] for word in weights if not head.isdisjoint(lookup.forms[word]))
    return in_head / (sum(weights.values()) or 1)


def _is_strong_match(text: Lines, words: list[str], lookup: Lookup) -> bool:
    """Whether a node matches well enough for a hook to offer it with a prompt, unasked.

    It must have at least two of the query's `words`, which carry half of their total idf.
    """
    present = [lookup.weights[word] for word in words if text.holds_any(lookup.forms[word])]
    total = sum(lookup.weights[word] for word in words)
    return len(present) > 1 and sum(present) >= _MIN_STRONG_COVERAGE * total


def _pair_scores(texts: list[Lines], words: list[str]) -> list[float]:
    """For each text, BM25 of the query's word pairs, in order and with at most one word between."""
    scores = [0.0] * len(texts)
    for first, second in pairwise(map(_prefix_pattern, words)):
        pattern = re.compile(rf" {first}\w*(?:\s+\w+)??\s+{second}")
        counts = [len(pattern.findall(text.words)) for text in texts]
        weight = rarity(len(counts) - counts.count(0), len(counts))
        for index, count in enumerate(counts):
            scores[index] += weight * saturate(count, relative_length=1)
    return scores


def _prefix_pattern(word: str) -> str:
    """A pattern for how a word's forms start: `migrat` for `migrating`, `ferr` for `ferry`."""
    start = stem(word)
    if not word.startswith(start):  # the stemmer changed its last letter, as in `ferri`
        start = word[: len(start) - 1] or word
    if len(start) < 3:  # too many words have such a short prefix, so match it as a whole word
        return re.escape(start) + r"\b"
    return re.escape(start)


# Finding the best window of each text: three adjacent lines, identified by the index of the first.
#
# Windows are scored by grams, which are character 4-grams of the query's words. Grams find what
# whole words miss: inflected forms, compounds and typos.


class _Window(NamedTuple):
    score: float
    best_line: int  # an index into `Lines.lines`


def _best_windows(texts: list[Lines], words: list[str]) -> list[_Window]:
    """Each text's best three adjacent lines, by BM25 over the windows of all these texts."""
    grams = _query_grams(words)
    matches = [_GramMatches(text, list(grams)) for text in texts]
    window_count = sum(len(match.sizes) for match in matches)
    mean_size = sum(sum(match.sizes) for match in matches) / max(1, window_count)
    weights = {}
    for gram, query_weight in grams.items():
        windows_with_gram = sum(len(match.counts.get(gram, ())) for match in matches)
        weights[gram] = query_weight * rarity(windows_with_gram, window_count)
    return [match.best_window(weights, mean_size) for match in matches]


def _query_grams(words: list[str]) -> dict[str, float]:
    """The words' character 4-grams, with weights. A long word has more, so each weighs less."""
    grams: dict[str, float] = {}
    for word in map(padded, words):
        count = max(1, len(word) - _GRAM_LENGTH + 1)
        for start in range(count):
            gram = word[start : start + _GRAM_LENGTH]
            grams[gram] = max(grams.get(gram, 0), count**-_GRAM_DECAY)
    return grams


class _GramMatches:
    """Where each gram (4 characters of a query word) occurs in one text.

    A window is three adjacent lines, known by the index of the first. `sizes` has the length of
    each window, and `counts` how often each gram is in each window.
    """

    def __init__(self, text: Lines, grams: list[str]) -> None:
        ends = text.ends[_WINDOW_LINES - 1 :] or text.ends[-1:]  # a short text is one window
        self.sizes = [end - start for start, end in zip([0, *text.ends], ends, strict=False)]
        self._lines = {gram: text.occurrences(gram) for gram in grams if gram in text.words}
        self.counts = {gram: self._count_by_window(lines) for gram, lines in self._lines.items()}

    def _count_by_window(self, lines: list[int]) -> Counter[int]:
        """How many of these occurrences each window has. Line 5 is in the windows 3, 4 and 5."""
        window_count = len(self.sizes)
        windows = [line - back for back in range(_WINDOW_LINES) for line in lines]
        return Counter([window for window in windows if 0 <= window < window_count])

    def best_window(self, weights: dict[str, float], mean_size: float) -> _Window:
        """The top BM25 score of any window, and that window's line with the weightiest grams."""
        scores = [0.0] * len(self.sizes)
        for gram, counts in self.counts.items():
            weight = weights[gram]
            for window, count in counts.items():
                scores[window] += weight * saturate(count, self.sizes[window] / mean_size, _K1)
        best = scores.index(max(scores))

        def line_weight(line: int) -> float:
            return sum(weights[gram] for gram, lines in self._lines.items() if line in lines)

        return _Window(scores[best], max(range(best, best + _WINDOW_LINES), key=line_weight))
