"""`otto search`: the best nodes for a query, each with its best passage."""

import posixpath
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from otto.commands.common.command import EMBEDDING, QUERY, Command, McpTool, argument
from otto.commands.common.memory import Memory
from otto.errors import OttoError
from otto.graph.commit_dates import shallow_notices
from otto.graph.graph_set import GraphSet
from otto.graph.node import known_tier
from otto.graph.supersession import superseded_mark
from otto.recall import search as ranking
from otto.recall.endpoint import embedding_endpoint
from otto.recall.lookup import Query
from otto.recall.passages import Found, joined, passage_date
from otto.recall.search import SearchOptions, Wanted
from otto.recall.warnings import unsearched_notices
from otto.text.dates import parse_time
from otto.text.display import printable, quoted, shorten

_MAX_SNIPPET_CHARS = 300
_MAX_DESCRIPTION_CHARS = 120


class Hit(NamedTuple):
    """A node's best passage, and the number of the best line in it."""

    name: str
    path: str
    tier: str
    description: str
    line: int
    snippet: str
    score: float
    date: str | None
    superseded_by: str | None


class Hits(list[Hit]):
    """A list of the hits of a search, best first. Like other results, it also has named fields."""

    _fields = ("hits", "notices")
    notices: list[str]

    def __init__(self, hits: Iterable[Hit], notices: list[str]) -> None:
        super().__init__(hits)
        self.notices = notices

    @property
    def hits(self) -> list[Hit]:
        return list(self)

    def _asdict(self) -> dict[str, object]:
        return {"hits": self.hits, "notices": self.notices}


def run(
    memory: Memory,
    query: str,
    *,
    limit: int = 10,
    tier: str | None = None,
    scope: str | None = None,
    since: str | date | None = None,
) -> Hits:
    """The best nodes for a query, each with its best passage. This does not count as use."""
    options = SearchOptions(memory.progress, embedding_endpoint(memory.models))
    graphs = memory.loader.for_recall()
    return search(graphs, query, options, limit=limit, tier=tier, scope=scope, since=since)


def search(
    graphs: GraphSet,
    query: str,
    options: SearchOptions,
    *,
    limit: int,
    tier: str | None = None,
    scope: str | None = None,
    since: str | date | None = None,
) -> Hits:
    """The best `limit` nodes for the query, of those that pass `tier`, `scope` and `since`."""
    if limit < 1:
        raise OttoError("--limit has to be 1 or more", "give the number of hits to show")
    wanted = _path_filter(graphs, tier, scope, since)
    results, _, notices = ranking.search(graphs, Query(query), limit, wanted, options)
    if since is not None:
        notices += shallow_notices(graphs.main.root)
    return Hits([_hit(graphs, found) for found in results], notices + unsearched_notices(graphs))


def _hit(graphs: GraphSet, found: Found) -> Hit:
    """A hit with a snippet of the body. A best line in the frontmatter is put above the snippet."""
    node = graphs.nodes[found.path]
    line, line_text = found.lines.lines[found.best_line]
    body_line = found.lines.first_in_body(found.best_line)
    snippet = joined(found.lines.around(body_line, _MAX_SNIPPET_CHARS)).strip()
    if body_line != found.best_line:
        snippet = f"{line_text.strip()}\n{snippet}"
    return Hit(
        name=node.name,
        path=found.path,
        tier=node.tier,
        description=node.description,
        line=line,
        snippet=snippet,
        score=round(found.score, 4),
        date=passage_date(graphs, found.path, line),
        superseded_by=graphs.superseded_by(found.path),
    )


def _path_filter(
    graphs: GraphSet, tier: str | None, scope: str | None, since: str | date | None
) -> Wanted | None:
    """A test of whether a node's path passes --tier, --scope and --since. None if all are unset."""
    if tier is None and scope is None and since is None:
        return None
    tier = None if tier is None else known_tier(tier)
    prefix = _scope_prefix(graphs, scope or "")
    first_day = None if since is None else _parse_since(str(since))

    def is_wanted(path: str) -> bool:
        if not f"{path}/".startswith(prefix):
            return False
        if tier is not None and graphs.nodes[path].tier != tier:
            return False
        return first_day is None or graphs.day_of(path) >= first_day

    return is_wanted


def _parse_since(text: str) -> date:
    try:
        return parse_time(text).date()
    except ValueError as error:
        raise OttoError(f"--since {quoted(text)} {error}", "write it as YYYY-MM-DD") from None


def _scope_prefix(graphs: GraphSet, scope: str) -> str:
    """The prefix to test with `f"{path}/".startswith(prefix)`. It is "" for the whole graph.

    The scope `notes` gives the first that fits a node: `notes/` (a folder), `notes.md/` (exactly
    that file), or `notes` (any path that starts so).
    """
    scope = posixpath.normpath(scope.replace("\\", "/") or ".").strip("/")
    if scope == ".":
        return ""
    for prefix in (f"{scope}/", f"{scope}.md/", scope):
        if any(f"{path}/".startswith(prefix) for path in graphs.nodes):
            return prefix
    raise OttoError(f"no node is under {quoted(scope)}", "give a path from the graph's folder")


def _format_text(result: Hits, memory: Memory) -> Iterator[str]:
    for hit in result.hits:
        yield _headline(hit)
        is_description_whole = len(hit.description) <= _MAX_DESCRIPTION_CHARS
        keys_in_headline = ("name:", "description:") if is_description_whole else ("name:",)
        for line in hit.snippet.split("\n"):
            if line and not line.startswith(keys_in_headline):
                yield f"    {printable(line.expandtabs(4))}\n"
    if not result.hits:
        yield "nothing matches\n"


def _headline(hit: Hit) -> str:
    line = f"{printable(hit.path)}:{hit.line}  [[{hit.name}]]"
    if hit.date:
        line += f" ({hit.date})"
    line += superseded_mark(hit.superseded_by)
    if hit.description:
        line += f" — {shorten(hit.description, _MAX_DESCRIPTION_CHARS)}"
    return line + "\n"


COMMAND = Command(
    name="search",
    run=run,
    summary="search the memory for words, a question or an error message",
    examples=(
        'otto search "QueuePool limit reached"',
        "otto search deploy --tier episode --since 2026-12-01",
    ),
    arguments=(
        QUERY,
        argument("--limit", "the number of hits; 10 by default", type=int, metavar="N"),
        argument("--tier", "only this kind of node, such as gotcha, state or episode", metavar="T"),
        argument("--scope", "only under this path in the memory", metavar="PATH"),
        argument("--since", "only nodes of this date or later", metavar="DATE"),
        *EMBEDDING,
    ),
    formats={"text": _format_text},
    mcp=McpTool("reads", "Search your memory, as for an error or a past decision.", {"query": ""}),
)
