"""`otto-fractalmem`: a stand-in for `fractalmem-mcp`, with the fields that OpenClaw.NET reads."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from otto.commands.handoff import write_handoff
from otto.commands.read import read
from otto.commands.recent import Change, recent
from otto.commands.search import Hit, search
from otto.commands.validate import Validation
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.hosts.dossier import Dossier, address_of, dossier_of
from otto.hosts.mcp.protocol import Json, Server, Tool
from otto.hosts.mcp.transports import serve_stdio
from otto.layouts.finder import nearest_root
from otto.memory import Memory
from otto.model.endpoint import embedding_endpoint
from otto.operations.writing import writing
from otto.recall.search import SearchOptions

_TEXT = {"type": "string"}
_NUMBER = {"type": "integer"}
_DEPTHS = ["Pointer", "Orientation", "Working", "Deep"]
_VIEWS = ["Index", "State", "Timeline", "Decisions", "Children"]
_MODES = ["Compact", "Standard", "Verbose"]
_MOST_STATE = 20_000  # characters
_FILES_A_NODE = 4  # at most, in Fractal's layout


class FractalMemory:
    """A method for each tool. Their names, arguments and results are those of `fractalmem-mcp`."""

    def __init__(self, folder: str) -> None:
        self._loader = GraphLoader(folder)
        self._memory = Memory(folder)

    def search(self, query: str, limit: int = 10, scope: str | None = None) -> Json:
        graph = self._loader.any_folder()
        if scope and not any(path.startswith(scope.strip("/")) for path in graph.nodes_with_lobes):
            return {"items": []}
        options = SearchOptions(embedding=embedding_endpoint({}))
        hits = search(graph, query, options, limit=_FILES_A_NODE * limit, scope=scope).hits
        return _first_of_each_node([_hit_item(graph, hit) for hit in hits], limit)

    def recent(self, days: int = 14, limit: int = 10, scope: str = "") -> Json:
        graph = self._loader.any_folder()
        items = [
            _change_item(graph, change)
            for change in recent(graph, days).nodes
            if change.path.startswith(scope.strip("/"))
        ]
        return _first_of_each_node(items, limit)

    def open(self, path: str, depth: str = "Orientation", view: str = "Index") -> Json:
        dossier = self._read_dossier(path)
        state = dossier.state if depth != "Pointer" or view == "State" else ""
        has_history = depth in ("Working", "Deep")
        return _identity(dossier) | {
            "indexSummary": dossier.overview[:_MOST_STATE],
            "currentState": state[:_MOST_STATE],
            "stateTruncated": len(state) > _MOST_STATE,
            "depth": _DEPTHS.index(depth),
            "view": view,
            "recentDecisions": dossier.decisions if has_history or view == "Decisions" else [],
            "recentTimeline": dossier.timeline if has_history or view == "Timeline" else [],
            "children": dossier.children,
            "suggestedReads": dossier.children[:5],
        }

    def export(self, path: str, mode: str = "Compact") -> Json:
        dossier = self._read_dossier(path)
        decisions = [] if mode == "Compact" else dossier.decisions
        return _identity(dossier) | {
            "currentState": dossier.state or dossier.overview,
            "mode": mode,
            "children": dossier.children,
            "decisionHighlights": decisions,
            "timelineHighlights": dossier.timeline if mode == "Verbose" else [],
            "answerContext": {
                "projectBranch": " ".join(dossier.state_items("Project / Branch")),
                "currentObjective": " ".join(dossier.state_items("Current Objective")),
                "keyPriorDecisions": decisions,
                "activeConstraints": dossier.state_items("Active Constraints"),
                "nextBestActions": dossier.state_items("Next Best Actions"),
                "missingInformation": dossier.state_items("Open Questions"),
                "supportingSources": dossier.sources,
            },
        }

    def validate(self) -> Json:
        return _issues(self._memory.validate(dry_run=True))

    def index_refresh(self) -> Json:
        return _issues(self._memory.validate())

    def handoff_create(self, path: str) -> Json:
        with writing(self._loader, dry_run=False) as writer:
            dossier = dossier_of(writer.graph, path)
            states = [source for source in dossier.sources if "/state." in source]
            brief = write_handoff(writer, subject=(states or dossier.sources)[0])
        return {
            "relativePath": dossier.address,
            "handoffFilePath": brief.path,
            "renderedContent": brief.text,
            "sourceReferences": brief.sources,
        }

    def _read_dossier(self, path: str) -> Dossier:
        """The dossier at an address. This counts as a read of its first file."""
        graph = self._loader.any_folder()
        dossier = dossier_of(graph, path)
        read(graph, dossier.sources[0])
        return dossier


def _first_of_each_node(items: list[Json], limit: int) -> Json:
    """A result with up to `limit` of the items, and only the first of those for the same node."""
    by_address: dict[str, Json] = {}
    for item in items:
        by_address.setdefault(item["relativePath"], item)
    return {"items": list(by_address.values())[: max(0, limit)]}


def _hit_item(graph: Graph, hit: Hit) -> Json:
    return {
        "relativePath": address_of(graph, hit.path),
        "title": hit.name,
        "snippet": hit.snippet,
        "score": hit.score,
        "sourcePath": hit.path,
        "startLine": hit.line,
        "endLine": hit.line,
        "matchedFile": hit.path.rpartition("/")[2],
    }


def _change_item(graph: Graph, change: Change) -> Json:
    return {
        "relativePath": address_of(graph, change.path),
        "title": change.name,
        "fileName": change.path.rpartition("/")[2],
        "lastModified": f"{change.date}T00:00:00Z",
    }


def _identity(dossier: Dossier) -> Json:
    return {"relativePath": dossier.address, "title": dossier.title, "summary": dossier.summary}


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
        run=lambda arguments: method(**arguments),
    )


def _choice(values: list[str]) -> Json:
    return {**_TEXT, "enum": values}


def server_of(folder: str) -> Server:
    memory = FractalMemory(folder)
    bounds = {"limit": _NUMBER, "scope": _TEXT}
    tools = [
        _tool(memory.search, "Search the memory.", {"query": _TEXT, **bounds}),
        _tool(memory.recent, "List the nodes that changed lately.", {"days": _NUMBER, **bounds}),
        _tool(
            memory.open,
            "Open a node.",
            {"path": _TEXT, "depth": _choice(_DEPTHS), "view": _choice(_VIEWS)},
        ),
        _tool(
            memory.export,
            "Give a node's state, then its decisions, then its timeline.",
            {"path": _TEXT, "mode": _choice(_MODES)},
        ),
        _tool(memory.validate, "Check the memory.", {}),
        _tool(
            memory.index_refresh,
            "Bring the generated files up to date, and check the memory.",
            {},
            writes=True,
        ),
        _tool(
            memory.handoff_create, "Write a dated brief on a node.", {"path": _TEXT}, writes=True
        ),
    ]
    return Server(
        "otto-fractalmem", "A project's long-term memory.", tools, resources={}, prompts=[]
    )


def main() -> None:
    start = os.path.realpath(os.environ.get("FRACTALMEM_REPOSITORY_ROOT") or ".")
    folder = os.environ.get("OTTO_DIR") or nearest_root(start) or start
    with suppress(KeyboardInterrupt):
        serve_stdio(server_of(folder))


if __name__ == "__main__":
    main()
