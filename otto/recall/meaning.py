"""With an embedding model: how near each node comes to a query in meaning."""

from collections.abc import Iterator
from statistics import mean, pstdev
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.model.client import embed
from otto.model.endpoint import Endpoint
from otto.model.transport import ModelError
from otto.model.vectors import LONGEST, Vectors, nearness
from otto.progress import Progress
from otto.recall.passages import Found, Lines
from otto.recall.scoring import copy_discount
from otto.text.secrets import mask

_SHARE = 0.3  # of a score; the rest comes from words
_MOST_ADDED = 10
_SHORTEST_CHUNK = 300  # characters


class Meaning(NamedTuple):
    nearness: float  # of the node's nearest chunk
    line: int  # where that starts, as an index into `Lines.lines`


class _Chunk(NamedTuple):
    """Some whole lines of a node, which are embedded together."""

    path: str
    line: int
    text: str


def meanings_of(
    graph: Graph, query: str, endpoint: Endpoint, progress: Progress | None
) -> tuple[dict[str, Meaning], list[str]]:
    """How near each node is to the query, by path. If the model fails: nothing, and a notice."""
    chunks = [chunk for path in graph.nodes_with_lobes for chunk in _chunks_of(graph, path)]
    try:
        (query_vector,) = embed(endpoint, [mask(query)[:LONGEST]])
        texts = [chunk.text for chunk in chunks]
        vectors = Vectors(endpoint, graph.root, "search").of(texts, progress, len(query_vector))
    except ModelError as error:
        return {}, [f"{error}; Otto searched by words alone"]
    best: dict[str, Meaning] = {}
    for chunk, vector in zip(chunks, vectors, strict=True):
        meaning = Meaning(nearness(query_vector, vector), chunk.line)
        best[chunk.path] = max(best.get(chunk.path, meaning), meaning)
    return best, []


def _chunks_of(graph: Graph, path: str) -> Iterator[_Chunk]:
    lines = Lines(graph.text(path)).lines
    start = 0
    text = ""
    for end, (_, line) in enumerate(lines, 1):
        text += line + "\n"
        if (len(text) >= _SHORTEST_CHUNK or end == len(lines)) and text.strip():
            yield _Chunk(path, start, text)
            start = end
            text = ""


def with_meaning(graph: Graph, found: list[Found], meanings: dict[str, Meaning]) -> list[Found]:
    """The hits by words and the nodes nearest in meaning, each scored by both.

    Every model has its own scale, so the two scores are mixed by their standard deviations.
    """
    if not meanings:
        return found
    hits = found + _nearest_others(graph, found, meanings)
    least = min(meaning.nearness for meaning in meanings.values())
    gains = [meanings[hit.path].nearness - least if hit.path in meanings else 0 for hit in hits]
    word_spread = pstdev([hit.score for hit in hits]) or 1
    scale = _SHARE / (1 - _SHARE) * word_spread / (pstdev(gains) or 1)
    rescored = []
    for hit, gain in zip(hits, gains, strict=True):
        discount = copy_discount(graph.nodes_with_lobes[hit.path])
        rescored.append(hit._replace(score=hit.score + scale * gain * discount))
    return rescored


def _nearest_others(graph: Graph, found: list[Found], meanings: dict[str, Meaning]) -> list[Found]:
    """Of the ten nearest nodes, those that words did not find and that are nearer than average."""
    nearest = sorted(meanings, key=lambda path: (-meanings[path].nearness, path))[:_MOST_ADDED]
    found_paths = {hit.path for hit in found}
    average = mean(meaning.nearness for meaning in meanings.values())
    return [
        Found(path, score=0, lines=Lines(graph.text(path)), best_line=meanings[path].line)
        for path in nearest
        if path not in found_paths and meanings[path].nearness >= average
    ]
