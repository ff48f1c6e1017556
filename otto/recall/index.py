"""Which nodes hold a term. FTS5 keeps this in the cache; without it, every node is read."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Protocol

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.progress import Progress
from otto.text.frontmatter import body_offset
from otto.text.words import Indexer, terms_in

HEAD_WEIGHT = 3.0
MOST_TERMS = 2000
_BATCH = 100
_HEAD_KEYS = ("aliases", "title", "trigger", "tags")
K1, B = 1.2, 0.75  # those of FTS5's bm25()


class Index(Protocol):
    def count(self, terms: list[str]) -> int:
        """How many nodes hold any of the terms."""

    def strengths(self, term: str) -> dict[str, float]:
        """By path, BM25's measure of how much each of those nodes is about it."""

    def known(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that some node holds."""

    def starting(self, prefix: str) -> list[str]:
        """The terms that start so, in order, up to `MOST_TERMS`."""


def head_of(node: Node) -> str:
    """What a node says that it is about."""
    names = [node.name, *(node.list_of("aliases") if node.fields else ())]
    extras = (node.text_of("title"), node.trigger, *node.list_of("tags")) if node.fields else ()
    return "\n".join(filter(None, (*names, node.description, *extras)))


def rows_of(graph: Graph, paths: list[str], progress: Progress | None) -> Iterator[tuple[str, str]]:
    """Each node's head, and the rest of it, prepared for the index."""
    indexer = Indexer()
    for done, path in enumerate(paths):
        if done % _BATCH == 0:
            texts = list(map(graph.text, paths[done : done + _BATCH]))
            if progress:
                progress("indexing files", done, len(paths))
        node = graph.nodes_with_lobes[path]
        yield (
            indexer.prepare(head_of(node)),
            indexer.prepare(_rest_of(node, path, texts[done % _BATCH])),
        )
    if progress and paths:
        progress("indexing files", len(paths), len(paths))


def _rest_of(node: Node, path: str, text: str) -> str:
    """Its place, its other values and its body; or all its text, if it could not all be read."""
    place = path[:-3].removesuffix(node.name).replace("_", " ")
    if node.faults:
        return f"{place}\n{text}"
    values = [str(value) for key, value in node.fields.items() if key not in _HEAD_KEYS]
    return "\n".join([place, *values, text[body_offset(text) :]])


def rarity(holders: int, total: int) -> float:
    """BM25's idf, in the form that stays useful in a memory of a few files."""
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))


def saturate(count: float, relative_length: float, k1: float = K1) -> float:
    return count * (k1 + 1) / (count + k1 * (1 - B + B * relative_length))


def together(strengths: list[dict[str, float]]) -> dict[str, float]:
    """The strengths that several terms would have if they were one.

    Saturation can be undone, and what lies under it adds up.
    """
    if len(strengths) == 1:
        return strengths[0]
    sums: dict[str, float] = {}
    for one in strengths:
        for path, strength in one.items():
            sums[path] = sums.get(path, 0) + strength / (K1 + 1 - strength)
    return {path: (K1 + 1) * total / (1 + total) for path, total in sums.items()}


class ScanIndex:
    """The same answers as the kept index, from reading every node."""

    def __init__(self, graph: Graph, progress: Progress | None) -> None:
        self._rows: dict[str, tuple[str, str, int]] = {}
        self._terms: set[str] = set()
        paths = list(graph.nodes_with_lobes)
        for path, row in zip(paths, rows_of(graph, paths, progress), strict=True):
            head, rest = map(terms_in, row)
            self._terms.update(head, rest)
            # With a space on each side of its own, a term is counted by `str.count`.
            self._rows[path] = f" {'  '.join(head)} ", f" {'  '.join(rest)} ", len(head) + len(rest)
        self._usual = sum(row[2] for row in self._rows.values()) / max(1, len(paths))

    def count(self, terms: list[str]) -> int:
        return len({path for term in terms for path in self.strengths(term)})

    def strengths(self, term: str) -> dict[str, float]:
        spaced = f" {term} "
        return {
            path: saturate(count, length / self._usual)
            for path, (head, rest, length) in (self._rows.items() if term in self._terms else ())
            if (count := HEAD_WEIGHT * head.count(spaced) + rest.count(spaced))
        }

    def known(self, terms: Iterable[str]) -> list[str]:
        return sorted(self._terms.intersection(terms))

    def starting(self, prefix: str) -> list[str]:
        return sorted(term for term in self._terms if term.startswith(prefix))[:MOST_TERMS]
