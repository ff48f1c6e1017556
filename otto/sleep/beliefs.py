"""What the living nodes of a graph say, sentence by sentence."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.progress import Progress
from otto.sleep import cues
from otto.sleep.logs import body_as_log
from otto.sleep.statements import Statement, statements_of
from otto.sleep.term_index import TermIndex
from otto.text.dates import day_in, first_day_in
from otto.text.frontmatter import body_of
from otto.text.terms import containment, content_terms

UNDATED = date.min  # the day of a belief whose node gives itself no date
_MIN_KNOWN_SHARE = 0.7
_SHORT_NODE_TERMS = 60  # a node with no more is about one thing, however it is split into lines
_COMPACT_DATE = r"(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)"  # 20260131
_OPENS_WITH_VERSION = re.compile(r"\W*(?:v\d|\d+\.\d+\.\d|\d\d-\d\d\b|(?i:version) \d)")
_PAST = re.compile(r"(?i)\b(?:was|were|until|used to)\b|^\W*[a-z]{2,}[^e\W]ed (?:the|an?|to|in)\b")


class Belief(NamedTuple):
    """A statement in a node. Its day is when the node was last dated or reviewed, or UNDATED."""

    statement: Statement
    node: Node


class Beliefs:
    """An index of all that a graph's living nodes say."""

    def __init__(self, graph: Graph, progress: Progress | None) -> None:
        self._current: TermIndex[Belief] = TermIndex()
        self._passages: TermIndex[frozenset[str]] = TermIndex()  # of sentences and short nodes
        nodes = living_nodes(graph)
        for done, node in enumerate(nodes, 1):
            self._add(node, graph.text(node.path))
            if progress:
                progress("reading nodes", done, len(nodes))

    def _add(self, node: Node, text: str) -> None:
        statements = _statements_of_node(node, text)
        topic_terms = content_terms(f"{node.name} {node.description}")
        for statement in statements:
            terms = content_terms(statement.quote)
            self._passages.add(frozenset(terms + topic_terms), terms)
        node_terms = frozenset(topic_terms + content_terms(body_of(text)))
        if len(node_terms) <= _SHORT_NODE_TERMS:
            self._passages.add(node_terms, node_terms)
        if not is_dated_record(node):
            for statement in _about_the_present(statements):
                self._current.add(Belief(statement, node), content_terms(statement.quote))

    def related_to(self, logged: Statement) -> list[Belief]:
        """The beliefs about the present that share the most terms with a statement in a log."""
        return self._current.similar(content_terms(logged.quote), min_shared=2)

    def already_say(self, terms: Collection[str]) -> bool:
        """Whether one sentence, or one short node, has most of these terms."""
        passages = self._passages.similar(terms, min_shared=2)
        return any(containment(terms, passage) >= _MIN_KNOWN_SHARE for passage in passages)


def living_nodes(graph: Graph) -> list[Node]:
    """The nodes that count as knowledge: none that is a record, a copy or superseded."""
    return [
        node
        for node in graph.nodes
        if node.tier not in RECORD and not node.is_copy and node.path not in graph.successors
    ]


def is_dated_record(node: Node) -> bool:
    """Whether a node tells of one day or of the past, as a briefing or a changelog does."""
    paths = f"{node.path} {node.text_of('imported_from')}"
    if day_in(paths) or re.search(_COMPACT_DATE, paths) or "date" in node.fields:
        return True
    return bool(cues.HISTORY_TITLE.search(node.name.replace("_", " ")))


def _statements_of_node(node: Node, text: str) -> list[Statement]:
    """A node's description, and then the sentences of its body."""
    day = node.day or UNDATED
    reviewed = node.time_of("reviewed")
    if reviewed:
        day = max(day, reviewed.date())
    sentences = list(statements_of(body_as_log(day, node.path, text), split_items=True))
    if any(sentence.text in node.description for sentence in sentences):
        return sentences  # a description that was drawn from the body is corrected with it
    terms = content_terms(node.description)
    return [Statement(node.description, terms, day, node.path, line=1), *sentences]


def _about_the_present(statements: list[Statement]) -> list[Statement]:
    """The statements of a node that say how things are now.

    Lines that differ only in their numbers, such as `Run 1: 40s` and `Run 2: 35s`, are a series of
    readings, and so are left out with the history.
    """
    series_lengths = Counter(map(_series_key, set(statements)))
    return [
        statement
        for statement in statements
        if series_lengths[_series_key(statement)] == 1 and not _is_history(statement)
    ]


def _series_key(statement: Statement) -> tuple[str, str]:
    """A key that is the same for statements that differ only in their numbers."""
    return statement.subject, re.sub(r"\d+", "0", statement.text)


def _is_history(statement: Statement) -> bool:
    """Whether a statement is dated, in the past tense, or under a title such as `Changelog`."""
    for title in statement.titles:
        if cues.HISTORY_TITLE.search(title) or _has_date_or_version(title):
            return True
    return _has_date_or_version(statement.text) or bool(_PAST.search(statement.text))


def _has_date_or_version(text: str) -> bool:
    return bool(_OPENS_WITH_VERSION.match(text) or first_day_in(text))
