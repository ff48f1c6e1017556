"""`otto context`: the best passages, within a budget, for a prompt."""

from __future__ import annotations

from typing import NamedTuple

from otto.commands.read import warnings_for
from otto.commands.search import passed_over
from otto.graph.graph import Graph
from otto.recall.context import Source, pack, passages_for
from otto.recall.query import Query
from otto.recall.search import CANDIDATES, SearchOptions, search
from otto.text.lines import tokens_of


class Context(NamedTuple):
    """The block, what it quotes, and the paths that did not fit."""

    text: str
    tokens: int
    sources: list[Source]
    omitted: list[str]
    notices: list[str]


def context(graph: Graph, query: str, budget: int, clear: bool, means: SearchOptions) -> Context:
    def is_first_hand(path: str) -> bool:
        return not graph.nodes_with_lobes[path].is_copy

    found, matches, notices = search(graph, Query(query), CANDIDATES, is_first_hand, means)
    if clear:
        found = [
            one
            for one in found
            if one.is_clear and graph.nodes_with_lobes[one.path].tier not in ("core", "state")
        ]
        matches = len(found)
    passages = [
        passage._replace(warnings=tuple(warnings_for(graph, passage.path)[:5]))
        for passage in passages_for(graph, found)
    ]
    weaker = matches - len({one.path for one in found} & {one.path for one in passages})
    text, sources, omitted = pack(graph, passages, weaker, budget)
    return Context(text, tokens_of(text), sources, omitted, notices + passed_over(graph))
