"""Semantic search: scoring nodes by the similarity of their embeddings to the query's."""

from collections.abc import Iterator
from statistics import mean, pstdev
from typing import NamedTuple

from otto.errors import Progress
from otto.graph.graph_set import GraphSet
from otto.recall.endpoint import Endpoint
from otto.recall.model import (
    MAX_EMBEDDED_CHARS,
    EmbeddingCache,
    ModelError,
    cosine_similarity,
    embed,
)
from otto.recall.passages import Found, Lines
from otto.recall.scoring import copy_discount
from otto.text.secrets import mask

_SEMANTIC_WEIGHT = 0.3  # in the final score; the keyword score has the other 0.7
_MAX_ADDED = 10  # nodes that the keyword search did not find
_MIN_CHUNK_CHARS = 300


class Meaning(NamedTuple):
    """How well a node matches a query, by its most similar chunk."""

    similarity: float  # cosine similarity
    line: int  # where the chunk starts, as an index into `Lines.lines`


class _Chunk(NamedTuple):
    """Some whole lines of a node, which are embedded together."""

    path: str
    line: int
    text: str


def semantic_matches(
    graphs: GraphSet, query: str, endpoint: Endpoint, progress: Progress | None
) -> tuple[dict[str, Meaning], list[str]]:
    """Each node's similarity to the query by path, and notices. Empty if the model fails."""
    chunks = [chunk for path in graphs.nodes for chunk in _chunks_of(graphs, path)]
    texts = [chunk.text for chunk in chunks]
    try:
        (query_vector,) = embed(endpoint, [mask(query)[:MAX_EMBEDDED_CHARS]])
        cache = EmbeddingCache(endpoint, graphs.main.root, "search")
        vectors = cache.of(texts, progress, dimensions=len(query_vector))
    except ModelError as error:
        return {}, [f"{error}; Otto searched by words alone"]
    best: dict[str, Meaning] = {}
    for chunk, vector in zip(chunks, vectors, strict=True):
        meaning = Meaning(cosine_similarity(query_vector, vector), chunk.line)
        best[chunk.path] = max(best.get(chunk.path, meaning), meaning)
    return best, []


def _chunks_of(graphs: GraphSet, path: str) -> Iterator[_Chunk]:
    """Cut a node into runs of whole lines. Each but the last has `_MIN_CHUNK_CHARS` or more."""
    lines = Lines(graphs.text(path)).lines
    start = 0
    text = ""
    for end, (_, line) in enumerate(lines, 1):
        text += line + "\n"
        if (len(text) >= _MIN_CHUNK_CHARS or end == len(lines)) and text.strip():
            yield _Chunk(path, start, text)
            start = end
            text = ""


def blend_scores(graphs: GraphSet, found: list[Found], meanings: dict[str, Meaning]) -> list[Found]:
    """The keyword hits and the most similar other nodes, each with a blend of both scores.

    Every model has its own scale, so the similarities are stretched to the standard deviation of
    the keyword scores before they are weighted.
    """
    if not meanings:
        return found
    hits = found + _nearest_others(graphs, found, meanings)
    lowest = min(meaning.similarity for meaning in meanings.values())
    gains = [meanings[hit.path].similarity - lowest if hit.path in meanings else 0 for hit in hits]
    keyword_spread, gain_spread = pstdev([hit.score for hit in hits]) or 1, pstdev(gains) or 1
    scale = _SEMANTIC_WEIGHT / (1 - _SEMANTIC_WEIGHT) * keyword_spread / gain_spread
    rescored = []
    for hit, gain in zip(hits, gains, strict=True):
        discount = copy_discount(graphs.nodes[hit.path])
        rescored.append(hit._replace(score=hit.score + scale * gain * discount))
    return rescored


def _nearest_others(
    graphs: GraphSet, found: list[Found], meanings: dict[str, Meaning]
) -> list[Found]:
    """Of the most similar nodes, those that are above average and are not in `found`."""
    nearest = sorted(meanings, key=lambda path: (-meanings[path].similarity, path))[:_MAX_ADDED]
    found_paths = {hit.path for hit in found}
    average = mean(meaning.similarity for meaning in meanings.values())
    return [
        Found(path, score=0, lines=Lines(graphs.text(path)), best_line=meanings[path].line)
        for path in nearest
        if path not in found_paths and meanings[path].similarity >= average
    ]
