"""A dated brief for the next agent. It quotes, and says from where; it sums nothing up."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.graph.supersession import superseded_mark
from otto.render.review import open_reviews
from otto.text.display import listed, printable
from otto.text.frontmatter import body_of

_EPISODE_DAYS, _MOST_EPISODES, _MOST_LINKED = 7, 5, 10
_NODE_ROOM, _EPISODE_ROOM = 3000, 1500  # characters


def brief_of(graph: Graph, focus: Node | None) -> tuple[str, list[Node]]:
    """The brief, and the nodes that it quotes."""
    state = [node for node in graph.tier("state") if node is not focus]
    lately = _episodes(graph, focus)
    episodes = lately[-_MOST_EPISODES:]
    subject = f" on {focus.name}" if focus else ""
    lines = [f"# Handoff{subject}, {graph.now.date()}"]
    if focus:
        lines += ["", "## Subject", *_quote(graph, focus), *_linked(graph, focus)]
    for title, nodes in (("State", state), ("Recent episodes", episodes)):
        lines += ["", f"## {title}"]
        lines += [line for node in nodes for line in _quote(graph, node)] or ["", "None."]
    if earlier := [node.name for node in reversed(lately[:-_MOST_EPISODES])]:
        lines += ["", f"Earlier, and not quoted: {listed(earlier)}"]
    entries, waiting = open_reviews(graph)
    lines += ["", "## Awaiting review", "", *(entries or ["None."])]
    lines += [f"- and {waiting} more"] if waiting else []
    return "\n".join([*lines, ""]), [*filter(None, [focus]), *state, *episodes]


def _episodes(graph: Graph, focus: Node | None) -> list[Node]:
    """Those that link to the subject, or else those of the week up to the last. Oldest first."""
    about = (
        [node for node in graph.links.backlinks(focus) if node.tier == "episode"] if focus else []
    )
    episodes = sorted(
        about or graph.tier("episode"), key=lambda node: (graph.day_of(node.path), node.path[:-3])
    )
    last = graph.day_of(episodes[-1].path) if episodes else graph.now.date()
    return [
        node for node in episodes if about or (last - graph.day_of(node.path)).days <= _EPISODE_DAYS
    ]


def _linked(graph: Graph, focus: Node) -> list[str]:
    near = {node.path: node for node in (*graph.links.edges(focus), *graph.links.backlinks(focus))}
    nodes = [node for node in near.values() if node.tier not in ("episode", "archive")]
    pointers = [
        f"- [[{node.name}]] — {node.description}".rstrip(" —")
        + superseded_mark(graph.superseded_by(node.path))
        for node in nodes[:_MOST_LINKED]
    ]
    return ["", "Linked with it:", "", *pointers] if pointers else []


def _quote(graph: Graph, node: Node) -> Iterator[str]:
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
