"""The first stage of a search: what the index says about a query's words and dates."""

from typing import NamedTuple

from otto.graph.graph import Graph
from otto.progress import Progress
from otto.recall.bm25 import combine, rarity
from otto.recall.index import Index, IndexUnusable, ScanIndex
from otto.recall.query import FADE_DAYS, Query
from otto.recall.relatives import Relatives
from otto.text.stems import irregular_forms, root_of, short_stem_forms, stem
from otto.text.words import plain, slips_of

_MOST_LOOKED_UP = 200  # of the query's words
_MOST_SCORED = 32  # of those, the rarest
_MOST_GUESSES = 4
_GUESS_WEIGHT = 0.7
_RELATIVE_WEIGHT = 0.5
_MOST_WITH_RELATIVES = 32
# Most nodes in English have one of these, and they are words of no other widely written language.
_SIGNS_OF_ENGLISH = ["the", "and", "with", "that", "this", "when", "from"]
# Common words are slow to score and say little. So words are scored, rarest first, only until their
# matches number this many, or as many as there are nodes.
_MATCH_BUDGET = 10_000


class Lookup(NamedTuple):
    """Its words are those of the query, in order, and then any guesses at mistyped ones."""

    scores: dict[str, float]  # BM25, by path
    weights: dict[str, float]  # the idf of each word that is searched for
    forms: dict[str, list[str]]  # the terms in the index that stand for each word
    dated: set[str]  # the paths of the nodes that may be near a date in the query


def look_up(graph: Graph, query: Query, progress: Progress | None) -> tuple[Lookup, list[str]]:
    """What the index has for a query, and a notice if every file had to be read instead."""
    if not query.words:  # nothing but marks, such as `=>`
        paths = [path for path in graph.nodes_with_lobes if query.phrase in plain(graph.text(path))]
        return Lookup(scores=dict.fromkeys(paths, 1.0), weights={}, forms={}, dated=set()), []

    def ask(index: Index) -> Lookup:
        return _look_up_in(index, query, len(graph.nodes_with_lobes))

    try:
        from otto.recall.fts_index import with_index  # Python can be built without sqlite3

        return with_index(graph, progress, ask), []
    except ImportError:
        cause = "this Python has no sqlite3"
    except IndexUnusable as error:
        cause = str(error)
    return ask(ScanIndex(graph, progress)), [f"searched without an index, as {cause}"]


def _look_up_in(index: Index, query: Query, node_count: int) -> Lookup:
    forms = {word: _forms_of(index, word) for word in query.words[:_MOST_LOOKED_UP]}
    relatives = _relatives(index, forms, node_count)
    # Where the memory lacks a word, its relatives stand for it in full.
    for word in [word for word in relatives if not forms[word]]:
        forms[word] = relatives.pop(word)
    forms |= _guessed_forms(index, forms)
    if not any(forms.values()):
        forms |= _relatives_in_other_languages(index, query.words[:_MOST_WITH_RELATIVES])
    counts = {word: index.count(terms) for word, terms in forms.items()}
    rarest = sorted(counts, key=lambda word: (counts[word] or node_count, word))[:_MOST_SCORED]
    weights = {word: rarity(count, node_count) for word, count in counts.items() if word in rarest}

    scores: dict[str, float] = {}
    for word in _words_to_score(rarest, counts, max(_MATCH_BUDGET, node_count)):
        weight = weights[word] if word in query.words else weights[word] * _GUESS_WEIGHT
        for path, strength in _strengths(index, forms[word], relatives.get(word, [])).items():
            scores[path] = scores.get(path, 0) + weight * strength

    dated: set[str] = set()
    for first, last in query.periods:
        dated.update(index.dated(first, (last - first).days + FADE_DAYS))
    return Lookup(scores, weights, forms, dated)


def _relatives(index: Index, forms: dict[str, list[str]], node_count: int) -> dict[str, list[str]]:
    """For each word that is not English, its relatives that are not among its `forms`."""
    words = list(forms)[:_MOST_WITH_RELATIVES]
    if 2 * index.count(_SIGNS_OF_ENGLISH) >= node_count:
        words = [word for word in words if not word.isascii()]
    relatives = Relatives(index)
    return {word: sorted(set(relatives.of(word)) - set(forms[word])) for word in words}


def _relatives_in_other_languages(index: Index, words: list[str]) -> dict[str, list[str]]:
    """Each word's relatives by ending, less any in an English node: `passport` is no `password`."""
    english_count = index.count(_SIGNS_OF_ENGLISH)

    def is_in_no_english_node(term: str) -> bool:
        return index.count([term, *_SIGNS_OF_ENGLISH]) == index.count([term]) + english_count

    relatives = Relatives(index)
    return {word: list(filter(is_in_no_english_node, relatives.by_ending(word))) for word in words}


def _strengths(index: Index, forms: list[str], relatives: list[str]) -> dict[str, float]:
    """By path, the strength of a word's forms and its relatives together."""
    by_term = [index.strengths(term) for term in forms]
    for term in relatives:
        strengths = index.strengths(term)
        by_term.append({path: _RELATIVE_WEIGHT * value for path, value in strengths.items()})
    return combine(by_term)


def _words_to_score(rarest: list[str], counts: dict[str, int], budget: int) -> list[str]:
    """One word for each stem that some node holds, while their matches fit in the budget."""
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
    root = root_of(word)
    if len(root) < 2 or not (word.isalpha() and word.isascii()):
        candidates = []
    elif inflections := short_stem_forms(base):  # quicker than listing all that starts with `pr`
        candidates = index.known(inflections)
    else:
        candidates = index.starting(root)
    regular = [term for term in candidates if stem(term) == base]
    return sorted({*regular, *index.known([word, *irregular_forms(word)])})


def _guessed_forms(index: Index, forms: dict[str, list[str]]) -> dict[str, list[str]]:
    """The forms of the words that may have been meant by those that have none in the index."""
    unknown = [word for word in forms if not forms[word]]
    # When most words are known they find the node, and an unknown one is seldom a slip.
    if 3 * len(unknown) < len(forms):
        return {}
    shortest = 4 if len(forms) == 1 else 5
    guessed: dict[str, list[str]] = {}
    for word in unknown[:_MOST_GUESSES]:
        if shortest <= len(word) <= 24:
            guessed |= {guess: _forms_of(index, guess) for guess in _guesses(index, word)}
    return guessed


def _guesses(index: Index, word: str) -> list[str]:
    """Terms in the index that are one slip away from a word, or else that start with it."""
    slips = index.known(slips_of(word)) if word.isascii() and word.isalpha() else []
    return (slips or index.starting(word))[:_MOST_GUESSES]
