"""A dated brief for the next agent. It quotes, and says from where; it sums nothing up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.graph.supersession import superseded_mark
from otto.render.review import open_reviews
from otto.text.display import listed, printable
from otto.text.frontmatter import body_of

_EPISODE_DAYS = 7
_MOST_EPISODES = 5
_MOST_LINKED = 10
_NODE_ROOM = 3000  # characters
_EPISODE_ROOM = 1500


def brief_of(graph: Graph, subject: Node | None) -> tuple[str, list[Node]]:
    """The brief, about one node if that is given, and the nodes that it quotes."""
    state = [node for node in graph.tier("state") if node != subject]
    episodes = _episodes(graph, subject)
    latest, earlier = episodes[-_MOST_EPISODES:], episodes[:-_MOST_EPISODES]
    if subject:
        lines = [f"# Handoff on {subject.name}, {graph.now.date()}", "", "## Subject"]
        lines += [*_quote(graph, subject), *_linked(graph, subject)]
    else:
        lines = [f"# Handoff, {graph.now.date()}"]
    lines += _section(graph, "State", state)
    lines += _section(graph, "Recent episodes", latest)
    if earlier:
        names = [node.name for node in reversed(earlier)]
        lines += ["", f"Earlier, and not quoted: {listed(names)}"]
    entries, waiting = open_reviews(graph)
    lines += ["", "## Awaiting review", "", *(entries or ["None."])]
    if waiting:
        lines.append(f"- and {waiting} more")
    sources = [*state, *latest]
    return "\n".join([*lines, ""]), [subject, *sources] if subject else sources


def _section(graph: Graph, title: str, nodes: list[Node]) -> list[str]:
    quotes = [line for node in nodes for line in _quote(graph, node)]
    return ["", f"## {title}", *(quotes or ["", "None."])]


def _episodes(graph: Graph, subject: Node | None) -> list[Node]:
    """The episodes that link to the subject, or else those of the last week that has any.

    They come oldest first.
    """

    def by_day(node: Node) -> tuple[date, str]:
        return graph.day_of(node.path), node.path[: -len(".md")]

    backlinks = graph.links.backlinks(subject) if subject else []
    if about_subject := [node for node in backlinks if node.tier == "episode"]:
        return sorted(about_subject, key=by_day)
    episodes = sorted(graph.tier("episode"), key=by_day)
    if not episodes:
        return []
    last_day = graph.day_of(episodes[-1].path)
    return [node for node in episodes if (last_day - graph.day_of(node.path)).days <= _EPISODE_DAYS]


def _linked(graph: Graph, subject: Node) -> list[str]:
    """Lines that point to the nodes, other than those of the past, linked with the subject."""
    near = {
        node.path: node for node in (*graph.links.edges(subject), *graph.links.backlinks(subject))
    }
    nodes = [node for node in near.values() if node.tier not in ("episode", "archive")]
    pointers = [
        f"- [[{node.name}]] — {node.description}".rstrip(" —")
        + superseded_mark(graph.superseded_by(node.path))
        for node in nodes[:_MOST_LINKED]
    ]
    return ["", "Linked with it:", "", *pointers] if pointers else []


def _quote(graph: Graph, node: Node) -> Iterator[str]:
    """The lines that quote a node's body, or as much as there is room for, and name its source."""
    body = body_of(graph.text(node.path)).strip("\n")
    room = _EPISODE_ROOM if node.tier == "episode" else _NODE_ROOM
    shortened = ""
    if len(body) > room and node.tier == "episode":  # the latest entries are at its end
        body, shortened = re.sub(r"\A.*\n", "", body[-room:]), ", its end"
    elif len(body) > room:
        body, shortened = re.sub(r"\n.*\Z", "", body[:room]), ", its start"
    source = f"From [[{node.name}]] ({printable(node.path)}, {graph.day_of(node.path)}{shortened})"
    source += superseded_mark(graph.superseded_by(node.path)) + ":"
    yield from ("", source, "", *(f"> {line}".rstrip() for line in body.split("\n")))
