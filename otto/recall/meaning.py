"""With an embedding model: how near each node comes to a query in meaning."""

from collections.abc import Iterator
from statistics import mean, pstdev
from typing import NamedTuple

from otto.errors import Progress
from otto.graph.graph_set import GraphSet
from otto.recall.endpoint import Endpoint
from otto.recall.model import MAX_COMMAND_LENGTH, ModelError, Vectors, embed, nearness
from otto.recall.passages import Found, Lines
from otto.recall.scoring import copy_discount
from otto.text.secrets import mask

_SHARE = 0.3  # of a score; the rest comes from words
_MAX_ADDED = 10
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
    graphs: GraphSet, query: str, endpoint: Endpoint, progress: Progress | None
) -> tuple[dict[str, Meaning], list[str]]:
    """How near each node is to the query, by path. If the model fails: nothing, and a notice."""
    chunks = [chunk for path in graphs.nodes for chunk in _chunks_of(graphs, path)]
    try:
        (query_vector,) = embed(endpoint, [mask(query)[:MAX_COMMAND_LENGTH]])
        texts = [chunk.text for chunk in chunks]
        vectors = Vectors(endpoint, graphs.main.root, "search").of(
            texts, progress, len(query_vector)
        )
    except ModelError as error:
        return {}, [f"{error}; Otto searched by words alone"]
    best: dict[str, Meaning] = {}
    for chunk, vector in zip(chunks, vectors, strict=True):
        meaning = Meaning(nearness(query_vector, vector), chunk.line)
        best[chunk.path] = max(best.get(chunk.path, meaning), meaning)
    return best, []


def _chunks_of(graphs: GraphSet, path: str) -> Iterator[_Chunk]:
    lines = Lines(graphs.text(path)).lines
    start = 0
    text = ""
    for end, (_, line) in enumerate(lines, 1):
        text += line + "\n"
        if (len(text) >= _SHORTEST_CHUNK or end == len(lines)) and text.strip():
            yield _Chunk(path, start, text)
            start = end
            text = ""


def with_meaning(graphs: GraphSet, found: list[Found], meanings: dict[str, Meaning]) -> list[Found]:
    """The hits by words and the nodes nearest in meaning, each scored by both.

    Every model has its own scale, so the two scores are mixed by their standard deviations.
    """
    if not meanings:
        return found
    hits = found + _nearest_others(graphs, found, meanings)
    least = min(meaning.nearness for meaning in meanings.values())
    gains = [meanings[hit.path].nearness - least if hit.path in meanings else 0 for hit in hits]
    word_spread = pstdev([hit.score for hit in hits]) or 1
    scale = _SHARE / (1 - _SHARE) * word_spread / (pstdev(gains) or 1)
    rescored = []
    for hit, gain in zip(hits, gains, strict=True):
        discount = copy_discount(graphs.nodes[hit.path])
        rescored.append(hit._replace(score=hit.score + scale * gain * discount))
    return rescored


def _nearest_others(
    graphs: GraphSet, found: list[Found], meanings: dict[str, Meaning]
) -> list[Found]:
    """Of the ten nearest nodes, those that words did not find and that are nearer than average."""
    nearest = sorted(meanings, key=lambda path: (-meanings[path].nearness, path))[:_MAX_ADDED]
    found_paths = {hit.path for hit in found}
    average = mean(meaning.nearness for meaning in meanings.values())
    return [
        Found(path, score=0, lines=Lines(graphs.text(path)), best_line=meanings[path].line)
        for path in nearest
        if path not in found_paths and meanings[path].nearness >= average
    ]
