"""`otto-fractalmem`: a stand-in for `fractalmem-mcp`, with the fields that OpenClaw.NET reads.

In Fractal Memory a node is a folder of up to four parts: index, state, decisions and timeline. Its
address is that folder's path. In any other layout, a node's address is its file's path.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from otto.commands.common.memory import Memory
from otto.commands.handoff import write_handoff
from otto.commands.read import read
from otto.commands.recent import Change, recent
from otto.commands.search import Hit, search
from otto.commands.servers.mcp_protocol import Json, Server, Tool
from otto.commands.servers.mcp_transports import serve_stdio
from otto.commands.validate import Validation
from otto.edits.writer import writing
from otto.graph.discovery import nearest_root
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import FRACTAL
from otto.graph.loader import GraphLoader
from otto.graph.node import NodeInfo, stem_of
from otto.recall.endpoint import embedding_endpoint
from otto.recall.search import SearchOptions
from otto.text.frontmatter import body_of
from otto.text.sections import Section, heading_paths, sections_of

_TEXT = {"type": "string"}
_NUMBER = {"type": "integer"}
_DEPTHS = ["Pointer", "Orientation", "Working", "Deep"]
_VIEWS = ["Index", "State", "Timeline", "Decisions", "Children"]
_MODES = ["Compact", "Standard", "Verbose"]
_MAX_STATE_CHARS = 20_000
_MAX_FILES_PER_NODE = 4  # in Fractal's layout
_MAX_ITEMS = 20  # decisions, or entries of a timeline
# Fractal's own tools put this under the heading of each decision that they manage.
_DECISION_MARK = r'\s*<!-- fractalmem-decision: [^\n]*?"Status" *: *"(?P<status>\w+)"'
# A heading that only says what kind of file this is, such as `Timeline for billing`.
_FILE_TITLE = r"(?i)(?:\S+ )?(?:decisions|decision log|timeline)(?: *[:—-] .*| for .*)?"
_DECIDING_WORD = r"(?i)\b(?:decid|decision|chose|agreed)"
_COMMENT_OR_HEADING = r"(?m)<!--[^\n]*-->|^#+ .*"
_BLANK_LINE_OR_BULLET = r"(?m)\n\s*\n|^ *(?:[-*+]|\d+\.) +"


def main() -> None:
    start = os.path.realpath(os.environ.get("FRACTALMEM_REPOSITORY_ROOT") or ".")
    folder = os.environ.get("OTTO_DIR") or nearest_root(start) or start
    with suppress(KeyboardInterrupt):
        serve_stdio(server_of(folder))


def server_of(folder: str) -> Server:
    memory = FractalMemory(folder)
    bounds = {"limit": _NUMBER, "scope": _TEXT}
    path = {"path": _TEXT}
    views = {"depth": {**_TEXT, "enum": _DEPTHS}, "view": {**_TEXT, "enum": _VIEWS}}
    tools = [
        _tool(memory.search, "Search the memory.", {"query": _TEXT, **bounds}),
        _tool(memory.recent, "List the nodes that changed lately.", {"days": _NUMBER, **bounds}),
        _tool(memory.open, "Open a node.", path | views),
        _tool(
            memory.export,
            "Give a node's state, then its decisions, then its timeline.",
            path | {"mode": {**_TEXT, "enum": _MODES}},
        ),
        _tool(memory.validate, "Check the memory.", {}),
        _tool(
            memory.index_refresh,
            "Bring the generated files up to date, and check the memory.",
            {},
            writes=True,
        ),
        _tool(memory.handoff_create, "Write a dated brief on a node.", path, writes=True),
    ]
    instructions = "A project's long-term memory."
    return Server("otto-fractalmem", lambda client: instructions, tools, resources={}, prompts=[])


def _tool(
    method: Callable[..., Json], description: str, properties: Json, writes: bool = False
) -> Tool:
    """The tool `memory_METHOD`. Of its arguments, only a query or a path is required."""
    return Tool(
        name=f"memory_{method.__name__}",
        description=description,
        properties=properties,
        required=[name for name in properties if name in ("query", "path")],
        annotations={"readOnlyHint": not writes, "destructiveHint": False, "openWorldHint": False},
        run=lambda arguments, meta: method(**arguments),
    )


class _Summary(NamedTuple):
    """One subject as Fractal Memory presents it. Decisions and the timeline are oldest first."""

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
        """The list items and paragraphs under this heading of the state."""
        items = []
        for section in sections_of(self.state):
            if section.title.lower() == heading.lower():
                items += _items(self.state[section.content : section.end])
        return items


class FractalMemory:
    """A method for each tool. Their names, arguments and results are those of `fractalmem-mcp`."""

    def __init__(self, folder: str) -> None:
        self._loader = GraphLoader(folder)
        self._memory = Memory(folder)

    def search(self, query: str, limit: int = 10, scope: str | None = None) -> Json:
        graphs = self._load()
        if scope and not any(path.startswith(scope.strip("/")) for path in graphs.nodes):
            return {"items": []}
        options = SearchOptions(embedding=embedding_endpoint({}))
        # Several hits may be files of one node, so ask for enough to fill `limit` with nodes.
        hits = search(graphs, query, options, limit=_MAX_FILES_PER_NODE * limit, scope=scope).hits
        return _deduplicated([_hit_item(graphs, hit) for hit in hits], limit)

    def recent(self, days: int = 14, limit: int = 10, scope: str = "") -> Json:
        graphs = self._load()
        items = [
            _change_item(graphs, change)
            for change in recent(graphs, days).nodes
            if change.path.startswith(scope.strip("/"))
        ]
        return _deduplicated(items, limit)

    def open(self, path: str, depth: str = "Orientation", view: str = "Index") -> Json:
        summary = self._read_summary(path)
        # A greater `depth` gives more parts, and `view` asks for one part at any depth.
        state = summary.state if depth != "Pointer" or view == "State" else ""
        has_history = depth in ("Working", "Deep")
        return _header_fields(summary) | {
            "indexSummary": summary.overview[:_MAX_STATE_CHARS],
            "currentState": state[:_MAX_STATE_CHARS],
            "stateTruncated": len(state) > _MAX_STATE_CHARS,
            "depth": _DEPTHS.index(depth),
            "view": view,
            "recentDecisions": summary.decisions if has_history or view == "Decisions" else [],
            "recentTimeline": summary.timeline if has_history or view == "Timeline" else [],
            "children": summary.children,
            "suggestedReads": summary.children[:5],
        }

    def export(self, path: str, mode: str = "Compact") -> Json:
        summary = self._read_summary(path)
        decisions = [] if mode == "Compact" else summary.decisions
        return _header_fields(summary) | {
            "currentState": summary.state or summary.overview,
            "mode": mode,
            "children": summary.children,
            "decisionHighlights": decisions,
            "timelineHighlights": summary.timeline if mode == "Verbose" else [],
            "answerContext": {
                "projectBranch": " ".join(summary.state_items("Project / Branch")),
                "currentObjective": " ".join(summary.state_items("Current Objective")),
                "keyPriorDecisions": decisions,
                "activeConstraints": summary.state_items("Active Constraints"),
                "nextBestActions": summary.state_items("Next Best Actions"),
                "missingInformation": summary.state_items("Open Questions"),
                "supportingSources": summary.sources,
            },
        }

    def validate(self) -> Json:
        return _issues(self._memory.validate(dry_run=True))

    def index_refresh(self) -> Json:
        return _issues(self._memory.validate())

    def handoff_create(self, path: str) -> Json:
        with writing(self._loader, dry_run=False) as writer:
            summary = _summary_of(GraphSet(writer.graph), path)
            state_files = [source for source in summary.sources if "/state." in source]
            brief = write_handoff(writer, subject=(state_files or summary.sources)[0])
        return {
            "relativePath": summary.address,
            "handoffFilePath": brief.path,
            "renderedContent": brief.text,
            "sourceReferences": brief.sources,
        }

    def _load(self) -> GraphSet:
        return GraphSet(self._loader.any_folder())

    def _read_summary(self, path: str) -> _Summary:
        """The summary at an address. This counts as a read of its first file."""
        graphs = self._load()
        summary = _summary_of(graphs, path)
        read(graphs, summary.sources[0])
        return summary


def _deduplicated(items: list[Json], limit: int) -> Json:
    """A tool result with the first item for each node, up to `limit` items."""
    by_address: dict[str, Json] = {}
    for item in items:
        by_address.setdefault(item["relativePath"], item)
    return {"items": list(by_address.values())[: max(0, limit)]}


def _hit_item(graphs: GraphSet, hit: Hit) -> Json:
    return {
        "relativePath": _address_of(graphs, hit.path),
        "title": hit.name,
        "snippet": hit.snippet,
        "score": hit.score,
        "sourcePath": hit.path,
        "startLine": hit.line,
        "endLine": hit.line,
        "matchedFile": hit.path.rpartition("/")[2],
    }


def _change_item(graphs: GraphSet, change: Change) -> Json:
    return {
        "relativePath": _address_of(graphs, change.path),
        "title": change.name,
        "fileName": change.path.rpartition("/")[2],
        "lastModified": f"{change.date}T00:00:00Z",
    }


def _header_fields(summary: _Summary) -> Json:
    return {"relativePath": summary.address, "title": summary.title, "summary": summary.summary}


def _issues(validation: Validation) -> Json:
    issues = [
        {
            "severity": finding.level,
            "relativePath": finding.path,
            "message": f"{finding.message}; {finding.cure}",
        }
        for finding in validation.findings
    ]
    return {"hasErrors": not validation.ok, "issues": issues}


# Building a subject's summary from its files.


def _address_of(graphs: GraphSet, path: str) -> str:
    """Fractal's address for a file: its folder if that is a Fractal node, or else its path."""
    if graphs.main.layout.node_parts:
        name = graphs.nodes[path].name
        if path.startswith(f"{name}/"):
            return name
    return path


def _summary_of(graphs: GraphSet, address: str) -> _Summary:
    """The summary of the subject that an address, a path or a node's name refers to."""
    address = address.replace("\\", "/").strip("/").removeprefix(f"{FRACTAL.subfolder}/")
    if address in graphs.nodes:
        address = _address_of(graphs, address)
    parts = {  # if the address is a Fractal node's folder: its files, by `index`, `state` and so on
        stem_of(path).removesuffix(".html"): graphs.main.by_path[path]
        for path in graphs.main.by_path
        if path.startswith(f"{address}/") and _address_of(graphs, path) == address
    }
    if parts:
        return _folder_summary(graphs, address, parts)
    if address in graphs.nodes:
        return _node_summary(graphs, address)
    return _node_summary(graphs, graphs.main.node(address).path)


def _folder_summary(graphs: GraphSet, address: str, parts: dict[str, NodeInfo]) -> _Summary:
    """The summary of a Fractal node. `parts` has its files, by `index`, `state` and so on."""
    texts = {part: _body(graphs, node.path) for part, node in parts.items()}
    index = parts.get("index") or next(iter(parts.values()))
    child_name = re.compile(rf"{re.escape(address)}/(?:children/)?[^/]+")
    return _Summary(
        address,
        title=index.text_of("title") or address.rpartition("/")[2],
        summary=index.description,
        overview=texts.get("index", ""),
        state=texts.get("state", ""),
        decisions=_current_decisions(texts.get("decisions", ""))[-_MAX_ITEMS:],
        timeline=list(_log_entries(texts.get("timeline", "")))[-_MAX_ITEMS:],
        children=sorted({name for name in graphs.main.node_names() if child_name.fullmatch(name)}),
        sources=[node.path for node in parts.values()],
    )


def _node_summary(graphs: GraphSet, path: str) -> _Summary:
    """The summary of one file, whose text is the state.

    The episodes that link to it are the timeline, and their items with a word such as "decided" or
    "agreed" are the decisions.
    """
    node = graphs.nodes[path]
    prefix, owner = graphs.owner_of(path)
    backlinks = owner.links.backlinks(node)
    episodes = [prefix + source.path for source in backlinks if source.tier == "episode"]
    episodes = sorted(episodes, key=graphs.day_of)[-_MAX_ITEMS:]
    decisions = []
    timeline = []
    for episode in episodes:
        day = graphs.day_of(episode)
        timeline.append(f"{day}: {graphs.nodes[episode].description}")
        for item in _items(_body(graphs, episode)):
            if re.search(_DECIDING_WORD, item):
                decisions.append(f"{day}: {item}")
    return _Summary(
        path,
        title=node.name,
        summary=node.description,
        overview=node.description,
        state=_body(graphs, path),
        decisions=decisions[-_MAX_ITEMS:],
        timeline=timeline,
        children=[prefix + linked.path for linked in owner.links.edges(node)],
        sources=[path, *episodes],
    )


def _body(graphs: GraphSet, path: str) -> str:
    return body_of(graphs.text(path)).strip()


def _current_decisions(text: str) -> list[str]:
    """The decisions that Fractal's tools marked `active`, each on one line.

    A file with no such status marks was written by hand, and gives every entry.
    """
    marked = []
    for section in sections_of(text):
        decision = text[section.content : section.end]
        if mark := re.match(_DECISION_MARK, decision):
            marked.append((mark["status"], " ".join(_items(decision))))
    if not marked:
        return list(_log_entries(text))
    return [decision for status, decision in marked if status == "active"]


def _log_entries(text: str) -> Iterator[str]:
    """The entries of a log, each on one line. `- Shipped` under `## May` gives `May: Shipped`."""
    sections = sections_of(text)
    yield from _items(text[: sections[0].start] if sections else text)
    for *outer, section in heading_paths(sections):
        yield from _section_entries(text, outer, section)


def _section_entries(text: str, outer: list[Section], section: Section) -> list[str]:
    """A section's items, each after the titles of `outer` and its own: `2026: May: Shipped`.

    A title that only names the file, such as `Timeline`, is left out. An empty section gives just
    its titles. The items of subsections are not included.
    """
    titles = [part.title for part in (*outer, section) if not re.fullmatch(_FILE_TITLE, part.title)]
    items = _items(text[section.content : section.own_end])
    has_subsections = section.own_end < section.end
    if not items and not has_subsections and section.title in titles:
        return [": ".join(titles)]
    return [": ".join([*titles, item]) for item in items]


def _items(text: str) -> list[str]:
    """The text's list items and paragraphs, each on one line, without headings and comments."""
    text = re.sub(_COMMENT_OR_HEADING, "", text)
    items = re.split(_BLANK_LINE_OR_BULLET, text)
    return [" ".join(item.split()) for item in items if item.strip()]


if __name__ == "__main__":
    main()
