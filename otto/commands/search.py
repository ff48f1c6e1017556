"""`otto search`: ranked passages."""

from __future__ import annotations

import posixpath
from datetime import date
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts.paths import TIERS
from otto.recall import search as ranking
from otto.recall.context import joined
from otto.recall.passages import Found, passage_date
from otto.recall.query import Query
from otto.text.dates import parse_time
from otto.text.display import listed, quoted
from otto.text.nearest import did_you_mean

_SNIPPET_ROOM = 300


class Hit(NamedTuple):
    """A node's best passage, and the number of the best line in it."""

    name: str
    path: str
    tier: str
    description: str
    line: int
    snippet: str
    score: float
    date: str | None = None
    superseded_by: str | None = None


class Hits(NamedTuple):
    hits: list[Hit]
    notices: list[str]


def search(
    graph: Graph,
    query: str,
    limit: int,
    tier: str | None,
    scope: str | None,
    since: str | date | None,
    means: ranking.SearchOptions,
) -> Hits:
    if limit < 1:
        raise OttoError("--limit has to be 1 or more", "give the number of hits to show")
    wanted = _wanted(graph, tier, scope, since)
    found, _, notices = ranking.search(graph, Query(query), limit, wanted, means)
    return Hits([_hit(graph, one) for one in found], notices + passed_over(graph))


def passed_over(graph: Graph) -> list[str]:
    """A notice of what could not be searched."""
    if not graph.nodes_with_lobes:
        return ["there is no markdown in this folder"]
    paths = [
        path for path, node in graph.nodes_with_lobes.items() if node.faults and node.is_unreadable
    ]
    paths += [path for path, fault in graph.faults if fault.law == "unreadable"]
    return [f"could not read {listed(paths, 3)}, so only the name is searched"] if paths else []


def _hit(graph: Graph, found: Found) -> Hit:
    node, line = graph.nodes_with_lobes[found.path], found.lines.lines[found.best_line][0]
    start = found.lines.in_body(found.best_line)
    snippet = joined(found.lines.around(start, _SNIPPET_ROOM)).strip()
    if start != found.best_line:  # the best line is in the frontmatter
        snippet = f"{found.lines.lines[found.best_line][1].strip()}\n{snippet}"
    return Hit(
        node.name,
        found.path,
        node.tier,
        node.description,
        line,
        snippet,
        round(found.score, 4),
        passage_date(graph, found.path, line),
        graph.superseded_by(found.path),
    )


def _wanted(
    graph: Graph, tier: str | None, scope: str | None, since: str | date | None
) -> ranking.Wanted | None:
    if (tier, scope, since) == (None, None, None):
        return None
    if tier is not None and tier not in TIERS:
        cure = did_you_mean(tier, TIERS, f"use one of {', '.join(TIERS)}")
        raise OttoError(f"{quoted(tier)} is not a tier", cure)
    prefix = _prefix(graph, scope or "")
    try:
        first_day = None if since is None else parse_time(str(since)).date()
    except ValueError as error:
        raise OttoError(f"--since {quoted(str(since))} {error}", "write it as YYYY-MM-DD") from None

    def wanted(path: str) -> bool:
        in_place = tier in (None, graph.nodes_with_lobes[path].tier) and f"{path}/".startswith(
            prefix
        )
        return in_place and (first_day is None or graph.day_of(path) >= first_day)

    return wanted


def _prefix(graph: Graph, scope: str) -> str:
    """How a path in the scope starts: with a whole folder or file if there is one, else anyhow."""
    scope = posixpath.normpath(scope.replace("\\", "/") or ".").strip("/")
    for prefix in (f"{scope}/", f"{scope}.md/", scope):
        if scope == "." or any(f"{path}/".startswith(prefix) for path in graph.nodes_with_lobes):
            return "" if scope == "." else prefix
    raise OttoError(f"no node is under {quoted(scope)}", "give a path from the graph's folder")
