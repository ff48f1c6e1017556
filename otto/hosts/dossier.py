"""One subject as Fractal Memory sees it: its state, its decisions and its timeline."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.graph.graph import Graph
from otto.layouts.fractal import FRACTAL
from otto.text.frontmatter import body_of
from otto.text.sections import Section, heading_paths, sections_of

_MOST_ITEMS = 20
# Fractal's own tools put this under the heading of each decision that they manage.
_DECISION_MARK = r'\s*<!-- fractalmem-decision: [^\n]*?"Status" *: *"(\w+)"'
# A heading that only says what kind of file this is, such as `Timeline for billing`.
_FILE_TITLE = r"(?i)(?:\S+ )?(?:decisions|decision log|timeline)(?: *[:—-] .*| for .*)?"
_DECIDING_WORD = r"(?i)\b(?:decid|decision|chose|agreed)"


class Dossier(NamedTuple):
    """All that is known of a subject. Decisions and the timeline are oldest first."""

    address: str
    title: str
    summary: str
    overview: str
    state: str
    decisions: list[str]
    timeline: list[str]
    children: list[str]
    sources: list[str]

    def state_items(self, heading: str) -> list[str]:
        """The items of the state's section with this heading."""
        items = []
        for section in sections_of(self.state):
            if section.title.lower() == heading.lower():
                items += _items(self.state[section.content : section.end])
        return items


def address_of(graph: Graph, path: str) -> str:
    """What Fractal calls the node at `path`: its folder if the node is one, or else that path."""
    if graph.layout.node_parts:
        name = graph.nodes_with_lobes[path].name
        if path.startswith(f"{name}/"):
            return name
    return path


def dossier_of(graph: Graph, address: str) -> Dossier:
    """The dossier at an address, a path or a node's name."""
    address = address.replace("\\", "/").strip("/").removeprefix(f"{FRACTAL.home}/")
    if address in graph.nodes_with_lobes:
        address = address_of(graph, address)
    parts = {
        stem_of(path).removesuffix(".html"): graph.by_path[path]
        for path in graph.by_path
        if path.startswith(f"{address}/") and address_of(graph, path) == address
    }
    if parts:
        return _folder_dossier(graph, address, parts)
    if address in graph.nodes_with_lobes:
        return _node_dossier(graph, address)
    return _node_dossier(graph, graph.node(address).path)


def _folder_dossier(graph: Graph, address: str, parts: dict[str, Node]) -> Dossier:
    """The dossier of a Fractal node. `parts` has its files, by `index`, `state` and so on."""
    texts = {part: _body(graph, node.path) for part, node in parts.items()}
    index = parts.get("index") or next(iter(parts.values()))
    child_name = re.compile(rf"{re.escape(address)}/(?:children/)?[^/]+")
    return Dossier(
        address,
        title=index.text_of("title") or address.rpartition("/")[2],
        summary=index.description,
        overview=texts.get("index", ""),
        state=texts.get("state", ""),
        decisions=_current_decisions(texts.get("decisions", ""))[-_MOST_ITEMS:],
        timeline=list(_log_entries(texts.get("timeline", "")))[-_MOST_ITEMS:],
        children=sorted({name for name in graph.node_names() if child_name.fullmatch(name)}),
        sources=[node.path for node in parts.values()],
    )


def _node_dossier(graph: Graph, path: str) -> Dossier:
    """The dossier of one file: its text is the state, and episodes that link to it the history."""
    node = graph.nodes_with_lobes[path]
    prefix, home = graph.home_of(path)
    backlinks = home.links.backlinks(node)
    episodes = [prefix + source.path for source in backlinks if source.tier == "episode"]
    episodes = sorted(episodes, key=graph.day_of)[-_MOST_ITEMS:]
    decisions = []
    timeline = []
    for episode in episodes:
        day = graph.day_of(episode)
        timeline.append(f"{day}: {graph.nodes_with_lobes[episode].description}")
        for item in _items(_body(graph, episode)):
            if re.search(_DECIDING_WORD, item):
                decisions.append(f"{day}: {item}")
    return Dossier(
        path,
        title=node.name,
        summary=node.description,
        overview=node.description,
        state=_body(graph, path),
        decisions=decisions[-_MOST_ITEMS:],
        timeline=timeline,
        children=[prefix + linked.path for linked in home.links.edges(node)],
        sources=[path, *episodes],
    )


def _body(graph: Graph, path: str) -> str:
    return body_of(graph.text(path)).strip()


def _current_decisions(text: str) -> list[str]:
    """The active managed decisions, each on one line. If none is managed, every entry."""
    managed = []
    for section in sections_of(text):
        decision = text[section.content : section.end]
        if mark := re.match(_DECISION_MARK, decision):
            managed.append((mark[1], " ".join(_items(decision))))
    if not managed:
        return list(_log_entries(text))
    return [decision for status, decision in managed if status == "active"]


def _log_entries(text: str) -> Iterator[str]:
    """The entries of a log, each on one line. `- Shipped` under `## May` gives `May: Shipped`."""
    sections = sections_of(text)
    yield from _items(text[: sections[0].start] if sections else text)
    for *outer, section in heading_paths(sections):
        yield from _section_entries(text, outer, section)


def _section_entries(text: str, outer: list[Section], section: Section) -> list[str]:
    """A section's own items, each led by its headings. A heading over nothing is an entry too."""
    titles = [part.title for part in (*outer, section) if not re.fullmatch(_FILE_TITLE, part.title)]
    items = _items(text[section.content : section.own_end])
    has_subsections = section.own_end < section.end
    if not items and not has_subsections and section.title in titles:
        return [": ".join(titles)]
    return [": ".join([*titles, item]) for item in items]


def _items(text: str) -> list[str]:
    """List items and paragraphs, each on one line, without headings and comments."""
    text = re.sub(r"(?m)<!--[^\n]*-->|^#+ .*", "", text)
    items = re.split(r"(?m)\n\s*\n|^ *(?:[-*+]|\d+\.) +", text)
    return [" ".join(item.split()) for item in items if item.strip()]
