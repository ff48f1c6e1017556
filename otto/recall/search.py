"""Ranking. The index picks candidates by their words; a closer reading then orders them."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable
from itertools import islice, pairwise
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.model.endpoint import Endpoint
from otto.progress import Progress
from otto.recall.index import Index, ScanIndex, head_of, rarity, saturate, together
from otto.recall.passages import Found, Lines, best_windows
from otto.recall.query import Query
from otto.text.stems import irregular_forms, root_of, stem
from otto.text.words import Indexer, plain, slips_of, terms_in

# What each kind of evidence is worth. Each runs from 0 to 1.
WORDS = 1.0  # BM25 of the whole node
WINDOW = 1.5  # its best three lines
PAIRS = 0.35  # neighbours in the query that are neighbours in the node
HEAD = 0.75  # the share of the query that is in its name, description and trigger
PHRASE = 1.0  # the whole query, to the letter
DATE = 1.0  # nearness to a date in the query
HEAT = 0.02  # as a share of the rest, so that it only breaks near ties

COPY = 0.5  # what is left of the score of a node that only repeats others
SUPERSEDED = 0.9  # the most that a node scores, as a share of the node that supersedes it

CANDIDATES = 50
_MOST_LITERAL = 2000
_MOST_LOOKED_UP = 200
_MOST_WORDS = 32
_CLEAR_SHARE = 0.5
_MOST_GUESSES = 4
_GUESS_WEIGHT = 0.7
# Common words are slow to score and say little, so only this many matches are, rarest first.
_LEAST_MATCHES = 10_000

Wanted = Callable[[str], bool]


class SearchOptions(NamedTuple):
    """What a search may use besides its index."""

    progress: Progress | None = None
    embedding: Endpoint | None = None


class _Recalled(NamedTuple):
    scores: dict[str, float]  # by path
    weights: dict[str, float]  # of the words that were searched for, in the query's order
    forms: dict[str, list[str]]  # the terms by which each of them was found


class Ranking(NamedTuple):
    found: list[Found]  # best first
    matches: int  # how many nodes matched at all
    notices: list[str]


def search(
    graph: Graph, query: Query, limit: int, wanted: Wanted | None, means: SearchOptions
) -> Ranking:
    recalled, notices = _recall(graph, query, means.progress)
    scores = recalled.scores
    if wanted:
        scores = {path: score for path, score in scores.items() if wanted(path)}
    top = max(scores.values(), default=1)
    first = {path: WORDS * score / top for path, score in scores.items()}
    for path in filter(wanted, graph.nodes_with_lobes) if query.names_a_date else ():
        if nearness := query.nearness(graph.nodes_with_lobes[path].day):
            first[path] = first.get(path, 0) + DATE * nearness
    most = max(CANDIDATES, limit)
    ranked = heapq.nsmallest(
        max(most, _MOST_LITERAL) if query.is_literal else most,
        first,
        key=lambda path: (-round(first[path], 9), path),
    )
    # `2.31` and `C++` are in the index only as their pieces, which many nodes may share.
    literal = (path for path in ranked[most:] if query.phrase in plain(graph.text(path)))
    paths = [*ranked[:most], *islice(literal, most)]
    found = _reread(graph, query, {path: first[path] for path in paths}, recalled)
    if means.embedding:
        from otto.recall.meaning import meanings, with_meaning

        near, trouble = meanings(graph, query.text, means.embedding, means.progress)
        near = {path: one for path, one in near.items() if not wanted or wanted(path)}
        found, notices = with_meaning(graph, found, near, COPY), notices + trouble
    found = _with_successors(graph, _without_echoes(graph, found), wanted)
    best = _by_rank(graph, found, limit)
    return Ranking(best, max(len(first), len(found)), notices)


def _with_successors(graph: Graph, found: list[Found], wanted: Wanted | None) -> list[Found]:
    """Put above each superseded node those that replace it, even if their words do not match."""
    by_path = {one.path: one for one in found}
    for first in found:
        prefix, home = graph.home_of(first.path)
        chain = home.successors.get(first.path.removeprefix(prefix), [])
        paths = [first.path, *filter(wanted, (prefix + node.path for node in chain))]
        for path in paths:
            if path not in by_path:
                by_path[path] = Found(path, 0, Lines(graph.text(path)), 0, False)
        best = max(by_path[path].score for path in paths)
        is_clear = by_path[first.path].is_clear
        for age, path in enumerate(reversed(paths)):
            one = by_path[path]
            score = best * SUPERSEDED**age
            if path == first.path:
                score = min(score, one.score)
            by_path[path] = one._replace(score=score, is_clear=one.is_clear or is_clear)
    return list(by_path.values())


def _without_echoes(graph: Graph, found: list[Found]) -> list[Found]:
    """A rollup or a brief is left out if its best line only repeats another hit."""
    copies = {one.path for one in found if graph.nodes_with_lobes[one.path].is_copy}
    if not copies:
        return found
    originals = [" ".join(one.lines.words.split()) for one in found if one.path not in copies]

    def is_echo(copy: Found) -> bool:
        line = re.sub(r"\(\d{4}-\d\d-\d\d\)$", "", copy.lines.lines[copy.best_line][1])
        # A rollup puts a line's subject before it, and in the log the two stand apart.
        parts = [" ".join(Lines(part).words.split()) for part in line.split(": ")]
        return any(all(part in original for part in parts) for original in originals)

    return [one for one in found if not (one.path in copies and is_echo(one))]


def _recall(graph: Graph, query: Query, progress: Progress | None) -> tuple[_Recalled, list[str]]:
    if not query.words:  # nothing but marks, such as `=>`
        paths = (path for path in graph.nodes_with_lobes if query.phrase in plain(graph.text(path)))
        return _Recalled(dict.fromkeys(paths, 1.0), {}, {}), []

    def use(index: Index) -> _Recalled:
        return _score_words(index, query, len(graph.nodes_with_lobes))

    try:
        from otto.recall.fts_index import Unusable, with_index
    except ImportError:
        cause = "this Python has no sqlite3"
    else:
        try:
            return with_index(graph, progress, use), []
        except Unusable as error:
            cause = str(error)
    return use(ScanIndex(graph, progress)), [f"searched without an index, as {cause}"]


def _score_words(index: Index, query: Query, total: int) -> _Recalled:
    forms = {word: _forms(index, word) for word in query.words[:_MOST_LOOKED_UP]}
    unknown = [word for word in forms if not forms[word]]
    # In a long query the other words find the node, and an unknown one is seldom a slip.
    for word in unknown[:_MOST_GUESSES] if 3 * len(unknown) >= len(forms) else ():
        forms |= {guess: _forms(index, guess) for guess in _guesses(index, word, len(forms) == 1)}
    counts = {word: index.count(terms) for word, terms in forms.items()}
    kept = sorted(counts, key=lambda word: (counts[word] or total, word))[:_MOST_WORDS]
    scores: dict[str, float] = {}
    room = max(_LEAST_MATCHES, total)
    for word in {stem(word): word for word in kept if counts[word]}.values():
        if (room := room - counts[word]) >= 0:
            weight = rarity(counts[word], total) * (1 if word in query.words else _GUESS_WEIGHT)
            for path, strength in together(list(map(index.strengths, forms[word]))).items():
                scores[path] = scores.get(path, 0) + weight * strength
    return _Recalled(
        scores, {word: rarity(n, total) for word, n in counts.items() if word in kept}, forms
    )


def _forms(index: Index, word: str) -> list[str]:
    """The known terms that have the word's stem."""
    root, base = root_of(word), stem(word)
    starting = index.starting(root) if len(root) > 1 and word.isalpha() and word.isascii() else []
    regular = [term for term in starting if stem(term) == base]
    return sorted({*regular, *index.known([word, *irregular_forms(word)])})


def _guesses(index: Index, word: str, is_alone: bool) -> list[str]:
    """The known terms that an unknown word may be a slip for, or the start of."""
    if not (4 if is_alone else 5) <= len(word) <= 24:
        return []
    slips = index.known(slips_of(word)) if word.isascii() and word.isalpha() else []
    return (slips or index.starting(word))[:_MOST_GUESSES]


def _reread(
    graph: Graph, query: Query, first: dict[str, float], recalled: _Recalled
) -> list[Found]:
    weights = recalled.weights
    texts = [Lines(graph.text(path)) for path in first]
    windows = best_windows(texts, list(weights))
    pairs = _pair_scores(texts, [word for word in query.words if word in weights])
    top_window, top_pairs = max((one.score for one in windows), default=0), max(pairs, default=0)
    is_phrase, indexer, found = query.words != [query.phrase], Indexer(), []
    for path, text, window, pair in zip(first, texts, windows, pairs, strict=True):
        head = set(map(stem, terms_in(indexer.prepare(head_of(graph.nodes_with_lobes[path])))))
        in_head = sum(weight for word, weight in weights.items() if stem(word) in head)
        exact = text.line_with(query.phrase) if is_phrase else None
        score = (
            first[path]
            + WINDOW * window.score / (top_window or 1)
            + PAIRS * pair / (top_pairs or 1)
            + HEAD * in_head / (sum(weights.values()) or 1)
            + PHRASE * (exact is not None)
        )
        line = text.line_of(recalled.forms, window.best_line) if exact is None else exact
        score *= COPY if graph.nodes_with_lobes[path].is_copy else 1
        found.append(Found(path, score, text, line, _is_clear(text, query, recalled)))
    return found


def _is_clear(text: Lines, query: Query, recalled: _Recalled) -> bool:
    """Whether the node has most of what is rare in the query, and more than one word of it."""
    weights = {word: recalled.weights[word] for word in query.words if word in recalled.weights}
    held = [word for word in weights if text.holds(recalled.forms[word])]
    held_weight = sum(weights[word] for word in held)
    return len(held) > 1 and held_weight >= _CLEAR_SHARE * sum(weights.values())


def _pair_scores(texts: list[Lines], words: list[str]) -> list[float]:
    """How often each text has two neighbours of the query in order, at most one word apart."""
    roots = [
        base if word.startswith(base := stem(word)) else word[: len(base) - 1] or word
        for word in words
    ]
    starts = [re.escape(root) + r"\b" * (len(root) < 3) for root in roots]
    scores = [0.0] * len(texts)
    for one, other in pairwise(starts):
        pattern = re.compile(rf" {one}\w*(?:\s+\w+)??\s+{other}")
        counts = [len(pattern.findall(text.words)) for text in texts]
        weight = rarity(sum(map(bool, counts)), len(texts))
        scores = [
            score + weight * saturate(count, 1) for score, count in zip(scores, counts, strict=True)
        ]
    return scores


def _by_rank(graph: Graph, found: list[Found], limit: int) -> list[Found]:
    def rank(one: Found) -> tuple[float, str]:
        return -round(one.score, 6), one.path

    found = sorted(found, key=rank)
    neighbours = pairwise(found[: limit + 1])
    if any(later.score * (1 + HEAT) >= earlier.score for earlier, later in neighbours):
        heat = _logged_heat(graph)
        found = [
            one._replace(score=one.score * (1 + HEAT * heat.get(one.path, 0))) for one in found
        ]
    return sorted(found, key=rank)[:limit]


def _logged_heat(graph: Graph) -> dict[str, float]:
    from otto.usage.heat import own_heat
    from otto.usage.log import read_log

    return own_heat(graph, read_log(graph)[0])
