"""`otto context`: the best passages, within a budget, for a prompt."""

from typing import NamedTuple

from otto.commands.common.arguments import EMBEDDING, QUERY, argument, switch
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_text_field
from otto.commands.common.workspace import Workspace
from otto.drift.stale import stale_warning
from otto.graph.graph import Graph
from otto.model.endpoint import embedding_endpoint
from otto.operations.caveats import warnings_for
from otto.operations.code_check import CodeCheck
from otto.operations.unread import unsearched_notices
from otto.recall.context import Passage, Source, pack, passages_for
from otto.recall.query import Query
from otto.recall.search import CANDIDATES, SearchOptions, search
from otto.text.lines import tokens_of

_MOST_WARNINGS = 5  # for one passage


class Context(NamedTuple):
    """The block, what it quotes, and the paths that did not fit."""

    text: str
    tokens: int
    sources: list[Source]
    omitted: list[str]
    notices: list[str]


def run(workspace: Workspace, query: str, *, budget: int, clear: bool) -> Context:
    embedding = None if clear else embedding_endpoint(workspace.models)
    options = SearchOptions(workspace.progress, embedding)
    return context(workspace.loader.for_recall(), query, budget, clear, options, CodeCheck())


def context(
    graph: Graph, query: str, budget: int, clear: bool, options: SearchOptions, code: CodeCheck
) -> Context:
    """Pack the best passages of a graph that is loaded already."""

    copies = {
        prefix + node.path
        for prefix, home in graph.with_lobes()
        for node in home.with_key("copy")
        if node.is_copy
    }

    def is_first_hand(path: str) -> bool:
        return path not in copies

    def is_in_boot(path: str) -> bool:
        return graph.nodes_with_lobes[path].tier in ("core", "state")

    results, match_count, notices = search(graph, Query(query), CANDIDATES, is_first_hand, options)
    if clear:
        results = [found for found in results if found.is_clear and not is_in_boot(found.path)]
        match_count = len(results)
    passages = _with_warnings(graph, list(passages_for(graph, results)), code)
    quoted_matches = {found.path for found in results} & {passage.path for passage in passages}
    text, sources, omitted = pack(graph, passages, match_count - len(quoted_matches), budget)
    return Context(
        text=text,
        tokens=tokens_of(text),
        sources=sources,
        omitted=omitted,
        notices=notices + unsearched_notices(graph),
    )


def _with_warnings(graph: Graph, passages: list[Passage], code: CodeCheck) -> list[Passage]:
    stale = code.by_node(graph, [passage.path for passage in passages])
    warned = []
    for passage in passages:
        warnings = warnings_for(graph, passage.path)[:_MOST_WARNINGS]
        warnings += stale_warning(stale[passage.path], passage.best_line)
        warned.append(passage._replace(warnings=tuple(warnings)))
    return warned


COMMAND = Command(
    name="context",
    summary="print the passages that best match a query, sized to go in a prompt",
    group="recall",
    order=40,
    examples=('otto context "why do bookings hang?" --budget 1500',),
    arguments=(
        QUERY,
        argument(
            "--budget", "the most tokens to print; 6000 by default", type=int, metavar="TOKENS"
        ),
        switch("--clear", "only strong matches, and none that every session loads anyway"),
        *EMBEDDING,
    ),
    formats={"text": format_text_field},
    mcp=McpTool(
        "Get the best passages of your memory on a question, within a token budget.",
        effect="reads",
        order=30,
        hidden=("--clear",),
    ),
)
