"""What the living nodes of a graph say, sentence by sentence."""

from __future__ import annotations

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from otto.graph.frontmatter import body_offset
from otto.graph.layouts import RECORD
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.progress import Progress
from otto.graph.text import line_at
from otto.sleep.logs import Log
from otto.sleep.lookup import Lookup
from otto.sleep.statements import Statement, statements_of, terms_of

_KNOWN_SHARE = 0.7


class Belief(NamedTuple):
    """Its statement's day is the date that the node gives itself, or `date.min`."""

    statement: Statement
    node: Node
    topic: tuple[str, ...]  # the terms of the node's name and description


class Beliefs:
    def __init__(self, graph: Graph, progress: Progress | None) -> None:
        self._lookup: Lookup[Belief] = Lookup()
        self._wholes: Lookup[frozenset[str]] = Lookup()
        self.terms: dict[str, frozenset[str]] = {}  # by path
        living = [one for one in graph.nodes if one.tier not in RECORD and not one.is_copy]
        for done, node in enumerate(living, 1):
            self._add(node, graph.shown_text(node.path))
            if progress:
                progress("reading nodes", done, len(living))

    def _add(self, node: Node, text: str) -> None:
        reviewed, start = node.time_of("reviewed"), body_offset(text)
        day = max(node.day or date.min, reviewed.date() if reviewed else date.min)
        topic = terms_of(f"{node.name} {node.description}")
        about = node.description
        body = statements_of(Log(day, node.path, line_at(text, start), text[start:]), False)
        for one in (Statement(about, "", terms_of(about), False, day, node.path, 1), *body):
            self._lookup.add(Belief(one, node, topic), one.terms)
        self.terms[node.path] = terms = frozenset((*topic, *terms_of(text[start:])))
        if len(terms) <= 60:  # a short node is about one thing, however it is split into lines
            self._wholes.add(terms, terms)

    def near(self, statement: Statement) -> list[Belief]:
        return self._lookup.near(statement.terms, least=2)

    def hold(self, terms: Collection[str]) -> bool:
        """Whether one sentence, or one short node, has most of these terms."""
        beliefs = self._lookup.near(terms, least=2)
        texts = [frozenset(one.statement.terms + one.topic) for one in beliefs]
        return any(
            len(text.intersection(terms)) >= _KNOWN_SHARE * len(terms)
            for text in (*texts, *self._wholes.near(terms, least=2))
        )
