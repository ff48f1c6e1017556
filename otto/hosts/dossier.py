"""One subject as Fractal Memory sees it: its state, its decisions and its timeline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.graph.graph import Graph
from otto.layouts.fractal import FRACTAL
from otto.text.frontmatter import body_of
from otto.text.sections import Section, sections_of

_MOST_ITEMS = 20
_MANAGED = r"Decision \S+"
# A heading that only says what kind of file this is.
_LABEL = r"(?i)(?:\S+ )?(?:decisions|decision log|timeline)(?: *[:—-] .*| for .*)?"


class Dossier(NamedTuple):
    """`address` finds it again. Decisions and the timeline are oldest first."""

    address: str
    title: str
    summary: str
    overview: str
    state: str
    decisions: list[str]
    timeline: list[str]
    children: list[str]
    sources: list[str]

    def under(self, heading: str) -> list[str]:
        """The items of the state's section with this heading."""
        sections = (one for one in sections_of(self.state) if one.title.lower() == heading.lower())
        return [item for one in sections for item in _items(self.state[one.content : one.end])]


def address_of(graph: Graph, path: str) -> str:
    node = graph.nodes_with_lobes[path]
    return node.name if graph.layout.node_parts and path.startswith(f"{node.name}/") else path


def dossier_of(graph: Graph, address: str) -> Dossier:
    address = address.replace("\\", "/").strip("/").removeprefix(f"{FRACTAL.home}/")
    if address in graph.nodes_with_lobes:
        address = address_of(graph, address)
    parts = [node for node in graph.nodes if address_of(graph, node.path) == address != node.path]
    if parts:
        by_part = {stem_of(node.path).removesuffix(".html"): node for node in parts}
        return _of_folder(graph, address, by_part)
    return _of_node(
        graph, address if address in graph.nodes_with_lobes else graph.node(address).path
    )


def _of_folder(graph: Graph, address: str, parts: dict[str, Node]) -> Dossier:
    texts = {part: _body(graph, node.path) for part, node in parts.items()}
    head = parts.get("index") or next(iter(parts.values()))
    below = {
        node.name
        for node in graph.nodes
        if re.fullmatch(rf"{re.escape(address)}/(?:children/)?[^/]+", node.name)
    }
    return Dossier(
        address,
        title=head.text_of("title") or address.rpartition("/")[2],
        summary=head.description,
        overview=texts.get("index", ""),
        state=texts.get("state", ""),
        decisions=list(_entries(texts.get("decisions", "")))[-_MOST_ITEMS:],
        timeline=list(_entries(texts.get("timeline", "")))[-_MOST_ITEMS:],
        children=sorted(below),
        sources=[node.path for node in parts.values()],
    )


def _of_node(graph: Graph, path: str) -> Dossier:
    """A node's text is its state. The episodes that link to it give the rest."""
    node, (prefix, home) = graph.nodes_with_lobes[path], graph.home_of(path)
    episodes = [prefix + one.path for one in home.links.backlinks(node) if one.tier == "episode"]
    episodes = sorted(episodes, key=graph.day_of)[-_MOST_ITEMS:]
    said = (
        f"{graph.day_of(one)}: {item}" for one in episodes for item in _items(_body(graph, one))
    )
    decisions = [item for item in said if re.search(r"(?i)\b(?:decid|decision|chose|agreed)", item)]
    return Dossier(
        path,
        title=node.name,
        summary=node.description,
        overview=node.description,
        state=_body(graph, path),
        decisions=decisions[-_MOST_ITEMS:],
        timeline=[
            f"{graph.day_of(one)}: {graph.nodes_with_lobes[one].description}" for one in episodes
        ],
        children=[prefix + near.path for near in home.links.edges(node)],
        sources=[path, *episodes],
    )


def _body(graph: Graph, path: str) -> str:
    return body_of(graph.text(path)).strip()


def _entries(text: str) -> Iterator[str]:
    """Each item, led by the headings that it is under. A managed decision is one, if it stands."""
    sections = sections_of(text)
    starts = [*(one.start for one in sections), len(text)]
    yield from _items(text[: starts[0]])
    trail: list[Section] = []
    for section, end in zip(sections, starts[1:], strict=True):
        trail = [*(one for one in trail if one.level < section.level), section]
        managed = next((one for one in trail if re.fullmatch(_MANAGED, one.title)), None)
        if not managed:
            titles = [one.title for one in trail if not re.fullmatch(_LABEL, one.title)]
            items = _items(text[section.content : end])
            yield from (": ".join([*titles, item]) for item in items)
            if not items and end == section.end and section.title in titles:
                yield ": ".join(titles)
        elif managed is section:
            whole = text[section.content : section.end]
            if not re.search(r'"Status" *: *"superseded"', whole):
                yield " ".join(_items(whole))


def _items(text: str) -> list[str]:
    """List items and paragraphs, each on one line, without headings and comments."""
    text = re.sub(r"(?m)<!--[^\n]*-->|^#+ .*", "", text)
    return [
        " ".join(item.split())
        for item in re.split(r"(?m)\n\s*\n|^ *(?:[-*+]|\d+\.) +", text)
        if item.strip()
    ]
