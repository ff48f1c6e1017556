"""With an embedding model: how near each node comes to a query in meaning."""

from __future__ import annotations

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
from otto.text.secrets import mask

SHARE = 0.3  # of a score; the rest comes from words
_MOST_ADDED = 10
_PASSAGE = 300  # characters, at the least


class Meaning(NamedTuple):
    nearness: float  # of the node's nearest passage
    line: int  # where that starts, as an index into `Lines.lines`


def meanings(
    graph: Graph, query: str, endpoint: Endpoint, progress: Progress | None
) -> tuple[dict[str, Meaning], list[str]]:
    """By path; or nothing, and a notice of why."""
    places = [
        (path, line, text)
        for path in graph.nodes_with_lobes
        for line, text in _passages(Lines(graph.text(path)))
    ]
    try:
        (asked,) = embed(endpoint, [mask(query)[:LONGEST]])
        texts = [text for _, _, text in places]
        vectors = Vectors(endpoint, graph.root, "search").of(texts, progress, len(asked))
    except ModelError as error:
        return {}, [f"{error}; Otto searched by words alone"]
    best: dict[str, Meaning] = {}
    for (path, line, _), vector in zip(places, vectors, strict=True):
        meaning = Meaning(nearness(asked, vector), line)
        best[path] = max(best.get(path, meaning), meaning)
    return best, []


def _passages(lines: Lines) -> Iterator[tuple[int, str]]:
    start, text = 0, ""
    for at, (_, line) in enumerate(lines.lines, 1):
        text += line + "\n"
        if (len(text) >= _PASSAGE or at == len(lines.lines)) and text.strip():
            yield start, text
            start, text = at, ""


def with_meaning(
    graph: Graph, found: list[Found], near: dict[str, Meaning], copy_share: float
) -> list[Found]:
    """What was found by words, and the nearest of the rest, scored by both in standard units."""
    if not near:
        return found
    nearest = sorted(near, key=lambda path: (-near[path].nearness, path))[:_MOST_ADDED]
    paths = {one.path for one in found}
    usual = mean(one.nearness for one in near.values())  # since each model has its own scale
    found = found + [
        Found(path, 0, Lines(graph.text(path)), near[path].line, False)
        for path in nearest
        if path not in paths and near[path].nearness >= usual
    ]
    least = min(one.nearness for one in near.values())
    values = [near[one.path].nearness - least if one.path in near else 0 for one in found]
    spread = pstdev([one.score for one in found]) or 1
    scale = SHARE / (1 - SHARE) * spread / (pstdev(values) or 1)
    shares = [copy_share if graph.nodes_with_lobes[one.path].is_copy else 1 for one in found]
    return [
        one._replace(score=one.score + scale * value * share)
        for one, value, share in zip(found, values, shares, strict=True)
    ]
