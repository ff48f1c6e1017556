"""What a search index holds and answers, and an index that needs neither a cache nor sqlite3."""

import math
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple, Protocol

from otto.errors import Progress
from otto.graph.graph_set import GraphSet
from otto.graph.node import NodeInfo
from otto.text.frontmatter import body_offset
from otto.text.words import Indexer, terms_in

K1 = 1.2  # K1 and B are those of FTS5's bm25()
B = 0.75
HEAD_WEIGHT = 3.0  # a term in a node's head counts as this many in the rest of it
MAX_TERMS = 2000
_BATCH = 100
_HEAD_KEYS = ("aliases", "title", "trigger", "tags")


def rarity(matching: int, total: int) -> float:
    """The idf of a term that is in `matching` of `total` texts. It is always above 0."""
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))


def saturate(count: float, relative_length: float, k1: float = K1) -> float:
    """A term's strength in a text: each further occurrence adds less, and less in a long text."""
    return count * (k1 + 1) / (count + k1 * (1 - B + B * relative_length))


def combine(strengths_by_term: list[dict[str, float]]) -> dict[str, float]:
    """By path, the strength that several terms would have if they were one term.

    Invert BM25's saturation to get term frequencies, add them, and saturate the sum.
    """
    if len(strengths_by_term) == 1:
        return strengths_by_term[0]
    frequencies: dict[str, float] = {}
    for strengths in strengths_by_term:
        for path, strength in strengths.items():
            frequencies[path] = frequencies.get(path, 0) + strength / (K1 + 1 - strength)
    return {path: (K1 + 1) * total / (1 + total) for path, total in frequencies.items()}


class Index(Protocol):
    def count(self, terms: list[str]) -> int:
        """How many nodes hold any of the terms."""

    def strengths(self, term: str) -> dict[str, float]:
        """The BM25 score of a term, without its idf, by the path of each node that holds it."""

    def known(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that some node holds, sorted."""

    def starting(self, prefix: str) -> list[str]:
        """The terms that start with `prefix`, sorted, up to `MAX_TERMS`."""

    def between(self, first: str, end: str) -> list[str]:
        """All the terms from `first` on that sort before `end`, in order."""

    def dated(self, first: date, days: int) -> list[str]:
        """The paths of the nodes dated from `first` to `days` later, and perhaps of some others."""


class IndexUnusable(Exception):
    """The cached index cannot be used now, for the reason given. Search goes on without it."""


def head_of(node: NodeInfo) -> str:
    """What a node says that it is about: its names, description, title, trigger and tags."""
    if not node.fields:
        return f"{node.name}\n{node.description}"
    names = [node.name, *node.list_of("aliases")]
    topics = [node.description, node.text_of("title"), node.trigger, *node.list_of("tags")]
    return "\n".join(names + topics)


def prepared_texts(
    graphs: GraphSet, paths: list[str], progress: Progress | None
) -> Iterator[tuple[str, str]]:
    """For each path, the node's head and the rest of it, as `Indexer.prepare` gives them."""
    indexer = Indexer()
    for start in range(0, len(paths), _BATCH):
        if progress:
            progress("indexing files", start, len(paths))
        batch = paths[start : start + _BATCH]
        texts = [graphs.text(path) for path in batch]  # reading is quicker in a long stretch
        for path, text in zip(batch, texts, strict=True):
            node = graphs.nodes[path]
            yield indexer.prepare(head_of(node)), indexer.prepare(_rest_of(node, path, text))
    if progress and paths:
        progress("indexing files", len(paths), len(paths))


def _rest_of(node: NodeInfo, path: str, text: str) -> str:
    """All of a node that is not in its head: its path, its other values and its body."""
    # The name is in the head already, so `notes/pool.md` gives `notes/` for the node `pool`.
    path_words = path[: -len(".md")].removesuffix(node.name).replace("_", " ")
    if node.problems:  # its fields may lack some of its frontmatter
        return f"{path_words}\n{text}"
    values = [str(value) for key, value in node.fields.items() if key not in _HEAD_KEYS]
    return "\n".join([path_words, *values, text[body_offset(text) :]])


class _Terms(NamedTuple):
    """A node's terms. Each has its own space on either side, so that `str.count` can count it."""

    head: str
    rest: str
    length: int


class ScanIndex:
    """Gives the same answers as the FTS5 index, from reading every node."""

    def __init__(self, graphs: GraphSet, progress: Progress | None) -> None:
        self._nodes: dict[str, _Terms] = {}
        self._vocabulary: set[str] = set()
        paths = list(graphs.nodes)
        for path, texts in zip(paths, prepared_texts(graphs, paths, progress), strict=True):
            head, rest = map(terms_in, texts)
            self._vocabulary.update(head, rest)
            self._nodes[path] = _Terms(
                head=f" {'  '.join(head)} ",
                rest=f" {'  '.join(rest)} ",
                length=len(head) + len(rest),
            )
        self._mean_length = sum(node.length for node in self._nodes.values()) / max(1, len(paths))

    def count(self, terms: list[str]) -> int:
        return len({path for term in terms for path in self.strengths(term)})

    def strengths(self, term: str) -> dict[str, float]:
        if term not in self._vocabulary:
            return {}
        spaced = f" {term} "
        strengths = {}
        for path, node in self._nodes.items():
            count = HEAD_WEIGHT * node.head.count(spaced) + node.rest.count(spaced)
            if count:
                strengths[path] = saturate(count, node.length / self._mean_length)
        return strengths

    def known(self, terms: Iterable[str]) -> list[str]:
        return sorted(self._vocabulary.intersection(terms))

    def starting(self, prefix: str) -> list[str]:
        return sorted(term for term in self._vocabulary if term.startswith(prefix))[:MAX_TERMS]

    def between(self, first: str, end: str) -> list[str]:
        return sorted(term for term in self._vocabulary if first <= term < end)

    def dated(self, first: date, days: int) -> list[str]:
        """Every path. The caller checks each node's date, so the answer may have too many."""
        return list(self._nodes)
