"""What a search index holds and answers, and an index that needs neither a cache nor sqlite3."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple, Protocol

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.progress import Progress
from otto.recall.bm25 import saturate
from otto.text.frontmatter import body_offset
from otto.text.words import Indexer, terms_in

HEAD_WEIGHT = 3.0  # a term in a node's head counts as this many in the rest of it
MOST_TERMS = 2000
_BATCH = 100
_HEAD_KEYS = ("aliases", "title", "trigger", "tags")


class Index(Protocol):
    def count(self, terms: list[str]) -> int:
        """How many nodes hold any of the terms."""

    def strengths(self, term: str) -> dict[str, float]:
        """The BM25 score of a term, without its idf, by the path of each node that holds it."""

    def known(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that some node holds, sorted."""

    def starting(self, prefix: str) -> list[str]:
        """The terms that start with `prefix`, sorted, up to `MOST_TERMS`."""

    def between(self, first: str, end: str) -> list[str]:
        """All the terms from `first` on that sort before `end`, in order."""

    def dated(self, first: date, days: int) -> list[str]:
        """The paths of the nodes dated from `first` to `days` later, and perhaps of some others."""


class IndexUnusable(Exception):
    """The cached index cannot be used now, for the reason given. Search goes on without it."""


def head_of(node: Node) -> str:
    """What a node says that it is about: its names, description, title, trigger and tags."""
    if not node.fields:
        return f"{node.name}\n{node.description}"
    names = [node.name, *node.list_of("aliases")]
    topics = [node.description, node.text_of("title"), node.trigger, *node.list_of("tags")]
    return "\n".join(names + topics)


def prepared_texts(
    graph: Graph, paths: list[str], progress: Progress | None
) -> Iterator[tuple[str, str]]:
    """For each path, the node's head and the rest of it, as `Indexer.prepare` gives them."""
    indexer = Indexer()
    for start in range(0, len(paths), _BATCH):
        if progress:
            progress("indexing files", start, len(paths))
        batch = paths[start : start + _BATCH]
        texts = [graph.text(path) for path in batch]  # reading is quicker in a long stretch
        for path, text in zip(batch, texts, strict=True):
            node = graph.nodes_with_lobes[path]
            yield indexer.prepare(head_of(node)), indexer.prepare(_rest_of(node, path, text))
    if progress and paths:
        progress("indexing files", len(paths), len(paths))


def _rest_of(node: Node, path: str, text: str) -> str:
    """All of a node that is not in its head: its path, its other values and its body."""
    place = path[: -len(".md")].removesuffix(node.name).replace("_", " ")
    if node.faults:  # its fields may lack some of its frontmatter
        return f"{place}\n{text}"
    values = [str(value) for key, value in node.fields.items() if key not in _HEAD_KEYS]
    return "\n".join([place, *values, text[body_offset(text) :]])


class _Terms(NamedTuple):
    """A node's terms. Each has its own space on either side, so that `str.count` can count it."""

    head: str
    rest: str
    length: int


class ScanIndex:
    """Gives the same answers as the FTS5 index, from reading every node."""

    def __init__(self, graph: Graph, progress: Progress | None) -> None:
        self._nodes: dict[str, _Terms] = {}
        self._vocabulary: set[str] = set()
        paths = list(graph.nodes_with_lobes)
        for path, texts in zip(paths, prepared_texts(graph, paths, progress), strict=True):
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
        return sorted(term for term in self._vocabulary if term.startswith(prefix))[:MOST_TERMS]

    def between(self, first: str, end: str) -> list[str]:
        return sorted(term for term in self._vocabulary if first <= term < end)

    def dated(self, first: date, days: int) -> list[str]:
        return list(self._nodes)
