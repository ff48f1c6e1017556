"""A search from end to end. The index picks candidates, and a closer reading orders them."""

import re
from collections.abc import Callable
from itertools import islice, pairwise
from typing import NamedTuple

from otto.errors import Progress
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.supersession import chain_after
from otto.recall import scoring
from otto.recall.endpoint import Endpoint
from otto.recall.lookup import Lookup, Query, look_up
from otto.recall.passages import Found, Lines
from otto.text.words import fold_accents

CANDIDATES = 50
HEAT = 0.02  # the most that heat adds, as a share of a score, so that it only breaks near ties
_SUPERSEDED_SHARE = 0.9  # the most that a node scores, as a share of the node that supersedes it
# Each successor of a hit must be read, so of a long chain only so many of the latest are given.
_MAX_SUCCESSORS = 50
_MAX_READ_FOR_LITERAL = 2000

Wanted = Callable[[str], bool]  # whether the node at a path may be a hit


class SearchOptions(NamedTuple):
    """What a search may use besides its index."""

    progress: Progress | None = None
    embedding: Endpoint | None = None


class Ranking(NamedTuple):
    found: list[Found]  # best first
    matches: int  # how many nodes matched at all
    notices: list[str]


def search(
    graphs: GraphSet, query: Query, limit: int, wanted: Wanted | None, options: SearchOptions
) -> Ranking:
    """The best `limit` nodes for a query, among the paths that `wanted` accepts, if it is given."""
    lookup, notices = look_up(graphs, query, options.progress)
    scores = _index_scores(graphs, query, lookup, wanted)
    paths = _candidates(graphs, query, scores, min(max(CANDIDATES, limit), len(scores)))
    found = scoring.rerank(graphs, query, lookup, {path: scores[path] for path in paths})
    if options.embedding:
        from otto.recall import meaning  # its HTTP client takes longer to import than a search

        meanings, failures = meaning.semantic_matches(
            graphs, query.text, options.embedding, options.progress
        )
        meanings = {path: meanings[path] for path in filter(wanted, meanings)}
        found = meaning.blend_scores(graphs, found, meanings)
        notices += failures
    found = _with_successors(graphs, _without_repeats(graphs, found), wanted)
    return Ranking(_best(graphs, found, limit), max(len(scores), len(found)), notices)


def _index_scores(
    graphs: GraphSet, query: Query, lookup: Lookup, wanted: Wanted | None
) -> dict[str, float]:
    """By path, the score of each wanted node that has the query's words or is near its dates."""
    scores = lookup.scores
    if wanted:
        scores = {path: score for path, score in scores.items() if wanted(path)}
    top = max(scores.values(), default=1)
    scores = {path: scoring.WORDS * score / top for path, score in scores.items()}
    for path in filter(wanted, lookup.dated):
        if proximity := query.date_proximity(graphs.nodes[path].day):
            scores[path] = scores.get(path, 0) + scoring.DATE * proximity
    return scores


def _candidates(graphs: GraphSet, query: Query, scores: dict[str, float], count: int) -> list[str]:
    """The paths worth reading: the best `count`, and up to as many more with the exact query.

    A query such as `2.31` needs the latter, since the index has only its pieces, `2` and `31`.
    """
    if not query.is_literal:
        return _top_paths(scores, count)
    ranked = _top_paths(scores, max(count, _MAX_READ_FOR_LITERAL))
    with_phrase = (
        path for path in ranked[count:] if query.phrase in fold_accents(graphs.text(path))
    )
    return [*ranked[:count], *islice(with_phrase, count)]


def _top_paths(scores: dict[str, float], count: int) -> list[str]:
    """The `count` paths with the best scores. Scores that agree to nine places go by path."""
    # Bare numbers sort far quicker than keys do, so they narrow the field first.
    least = min(sorted(scores.values())[-count:], default=0) - 1e-8  # the margin keeps ties in
    paths = [path for path, score in scores.items() if score >= least]
    return sorted(paths, key=lambda path: (-round(scores[path], 9), path))[:count]


def _without_repeats(graphs: GraphSet, found: list[Found]) -> list[Found]:
    """Leave out each copy, such as a rollup, whose best line is also in a hit that is no copy."""
    copies = {hit.path for hit in found if graphs.nodes[hit.path].is_copy}
    if not copies:
        return found
    originals = [_bare_words(hit.lines) for hit in found if hit.path not in copies]
    return [
        hit for hit in found if not (hit.path in copies and _repeats_an_original(hit, originals))
    ]


def _repeats_an_original(copy: Found, originals: list[str]) -> bool:
    """Whether one of the originals, as `_bare_words` gives them, has all of a copy's best line."""
    _, line = copy.lines.lines[copy.best_line]
    # A rollup writes `Subject: sentence (2026-03-04)`. The log has subject and sentence apart.
    undated = re.sub(r"\(\d{4}-\d\d-\d\d\)$", "", line)
    parts = [_bare_words(Lines(part)) for part in undated.split(": ")]
    return any(all(part in original for part in parts) for original in originals)


def _bare_words(lines: Lines) -> str:
    return " ".join(lines.words.split())


def _with_successors(graphs: GraphSet, found: list[Found], wanted: Wanted | None) -> list[Found]:
    """Put above each superseded hit the nodes that replace it, even if their words do not match.

    The newest node of a chain gets the chain's best score, and each older one a little less.
    """
    hits = {hit.path: hit for hit in found}
    for matched in found:
        prefix, owner = graphs.owner_of(matched.path)
        chain = chain_after(matched.path.removeprefix(prefix), owner.successors)
        successors = list(filter(wanted, [prefix + node.path for node in chain[-_MAX_SUCCESSORS:]]))
        if not successors:
            continue
        for path in successors:
            if path not in hits:
                hits[path] = Found(path, score=0, lines=Lines(graphs.text(path)), best_line=0)
        superseded = hits[matched.path]
        best_score = max(superseded.score, *(hits[path].score for path in successors))
        for age, path in enumerate(reversed(successors)):
            score = best_score * _SUPERSEDED_SHARE**age
            is_strong = hits[path].is_strong_match or superseded.is_strong_match
            hits[path] = hits[path]._replace(score=score, is_strong_match=is_strong)
        ceiling = best_score * _SUPERSEDED_SHARE ** len(successors)
        hits[matched.path] = superseded._replace(score=min(superseded.score, ceiling))
    return list(hits.values())


def _best(graphs: GraphSet, found: list[Found], limit: int) -> list[Found]:
    """The best `limit` hits, in order. Of two that nearly tie, the more used node comes first."""
    found = sorted(found, key=_best_first)
    neighbours = pairwise(found[: limit + 1])
    if any(lower.score * (1 + HEAT) >= higher.score for higher, lower in neighbours):
        heat = _logged_heat(graphs.main)
        found = [
            hit._replace(score=hit.score * (1 + HEAT * heat.get(hit.path, 0))) for hit in found
        ]
        found.sort(key=_best_first)
    return found[:limit]


def _best_first(hit: Found) -> tuple[float, str]:
    return -round(hit.score, 6), hit.path


def _logged_heat(graph: Graph) -> dict[str, float]:
    """By path, each node's heat from its own reads in the access log."""
    # These take 3 ms to import, and only a near tie needs them.
    from otto.usage.heat import own_heat
    from otto.usage.reads import read_log

    return own_heat(graph, read_log(graph).tallies_by_path(graph))
