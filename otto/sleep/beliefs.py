"""What the living nodes of a graph say, sentence by sentence."""

from __future__ import annotations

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
from otto.sleep.logs import Log
from otto.sleep.lookup import Lookup
from otto.sleep.statements import Statement, statements_of
from otto.text.dates import day_in, first_day_in
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.terms import content_terms

_KNOWN_SHARE = 0.7
_SHORT_NODE = 60  # terms: such a node is about one thing, however it is split into lines
_OPENS_WITH_VERSION = re.compile(r"\W*(?:v\d|\d+\.\d+\.\d|\d\d-\d\d\b|(?i:version) \d)")
_PAST = re.compile(r"(?i)\b(?:was|were|until|used to)\b|^\W*[a-z]{2,}[^e\W]ed (?:the|an?|to|in)\b")


class Belief(NamedTuple):
    """Its statement's day is the date that the node gives itself, or `date.min`."""

    statement: Statement
    node: Node


class Beliefs:
    def __init__(self, graph: Graph, progress: Progress | None) -> None:
        self._present: Lookup[Belief] = Lookup()
        self._passages: Lookup[frozenset[str]] = Lookup()
        nodes = living_nodes(graph)
        for done, node in enumerate(nodes, 1):
            self._add(node, graph.text(node.path))
            if progress:
                progress("reading nodes", done, len(nodes))

    def _add(self, node: Node, text: str) -> None:
        statements = _statements(node, text)
        topic = content_terms(f"{node.name} {node.description}")
        for statement in statements:
            terms = content_terms(statement.quote)
            self._passages.add(frozenset(terms + topic), terms)
        whole = frozenset(topic + content_terms(text[body_offset(text) :]))
        if len(whole) <= _SHORT_NODE:
            self._passages.add(whole, whole)
        if not is_dated_record(node):
            for statement in _about_the_present(statements):
                self._present.add(Belief(statement, node), content_terms(statement.quote))

    def near(self, logged: Statement) -> list[Belief]:
        """The beliefs about the present that share the most words with a line of a log."""
        return self._present.near(content_terms(logged.quote), least=2)

    def hold(self, terms: Collection[str]) -> bool:
        """Whether one sentence, or one short node, has most of these terms."""
        least = _KNOWN_SHARE * len(terms)
        passages = self._passages.near(terms, least=2)
        return any(len(passage.intersection(terms)) >= least for passage in passages)


def living_nodes(graph: Graph) -> list[Node]:
    return [
        node
        for node in graph.nodes
        if node.tier not in RECORD and not node.is_copy and node.path not in graph.successors
    ]


def is_dated_record(node: Node) -> bool:
    """Whether a node tells of one day or of the past, as a briefing or a changelog does."""
    paths = f"{node.path} {node.text_of('imported_from')}"
    if day_in(paths) or re.search(r"(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)", paths):
        return True
    return "date" in node.fields or bool(cues.HISTORY_TITLE.search(node.name.replace("_", " ")))


def _statements(node: Node, text: str) -> list[Statement]:
    """The node's description, and then the sentences of its body."""
    reviewed, start = node.time_of("reviewed"), body_offset(text)
    day = max(node.day or date.min, reviewed.date() if reviewed else date.min)
    description = Statement(node.description, content_terms(node.description), day, node.path, 1)
    body = list(statements_of(Log(day, node.path, line_at(text, start), text[start:]), False))
    # A description that was drawn from the body is corrected with it.
    is_drawn = any(statement.text in node.description for statement in body)
    return body if is_drawn else [description, *body]


def _about_the_present(statements: list[Statement]) -> list[Statement]:
    """Those that are not history. Lines that differ only in their numbers are a series."""
    series = Counter(map(_shape, set(statements)))
    return [one for one in statements if series[_shape(one)] == 1 and not _is_history(one)]


def _shape(statement: Statement) -> tuple[str, str]:
    return statement.subject, re.sub(r"\d+", "0", statement.text)


def _is_history(statement: Statement) -> bool:
    for title in statement.titles:
        if cues.HISTORY_TITLE.search(title) or _is_stamped(title):
            return True
    return _is_stamped(statement.text) or bool(_PAST.search(statement.text))


def _is_stamped(text: str) -> bool:
    return bool(_OPENS_WITH_VERSION.match(text) or first_day_in(text))
