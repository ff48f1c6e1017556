"""What the living nodes of a graph say, sentence by sentence."""

from __future__ import annotations

import re
from datetime import date

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.sleep.logs import body_as_log
from otto.sleep.statements import Statement, statements_of
from otto.text.dates import day_in, first_day_in
from otto.text.terms import content_terms

UNDATED = date.min  # the day of a statement whose node gives itself no date
_COMPACT_DATE = r"(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)"  # 20260131


def is_living(graph: Graph, node: Node) -> bool:
    """Whether a node counts as knowledge: it is not a record or a copy, and is not superseded."""
    return node.tier not in RECORD and not node.is_copy and node.path not in graph.successors


def living_nodes(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if is_living(graph, node)]


def is_dated_record(node: Node) -> bool:
    """Whether a node tells of one day, by a date in its path or a `date:`, as a briefing does."""
    paths = f"{node.path} {node.text_of('imported_from')}"
    return bool(day_in(paths) or re.search(_COMPACT_DATE, paths)) or "date" in node.fields


def is_under_date(statement: Statement) -> bool:
    """Whether a statement is under a dated heading, and so tells of that day."""
    return any(map(first_day_in, statement.titles))


def statements_of_node(node: Node, text: str) -> list[Statement]:
    """The sentences of a node's body, then its description, as of its date or its last review."""
    day = node.day or UNDATED
    if reviewed := node.time_of("reviewed"):
        day = max(day, reviewed.date())
    sentences = list(statements_of(body_as_log(day, node.path, text), split_items=True))
    if not node.description or any(sentence.text in node.description for sentence in sentences):
        return sentences
    terms = content_terms(node.description)
    return [*sentences, Statement(node.description, terms, day, node.path, line=1)]
