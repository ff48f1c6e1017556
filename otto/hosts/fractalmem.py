"""`otto-fractalmem`: a stand-in for `fractalmem-mcp`, with the fields that OpenClaw.NET reads."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from otto.commands.search import Hit
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.hosts.dossier import Dossier, address_of, dossier_of
from otto.hosts.mcp.protocol import Json, Server, Tool
from otto.hosts.mcp.transports import serve_stdio
from otto.layouts.finder import nearest_root
from otto.memory import Memory

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_DEPTHS = ["Pointer", "Orientation", "Working", "Deep"]
_VIEWS = ["Index", "State", "Timeline", "Decisions", "Children"]
_MODES = ["Compact", "Standard", "Verbose"]
_MOST_STATE = 20_000  # characters


class FractalMemory:
    def __init__(self, folder: str) -> None:
        self._open, self._memory = GraphLoader(folder), Memory(folder)

    def search(self, query: str, limit: int = 10, scope: str | None = None) -> Json:
        graph = self._open.any_folder()
        items: dict[object, Json] = {}
        is_there = not scope or any(
            path.startswith(scope.strip("/")) for path in graph.nodes_with_lobes
        )
        # A Fractal node is up to four files.
        hits = self._memory.search(query, limit=4 * limit, scope=scope).hits if is_there else []
        for hit in hits:
            item = _item(graph, hit)
            items.setdefault(item["relativePath"], item)
        return {"items": list(items.values())[:limit]}

    def recent(self, days: int = 14, limit: int = 10, scope: str = "") -> Json:
        graph = self._open.any_folder()
        items: dict[object, Json] = {}
        for node in self._memory.recent(days=days).nodes:
            if node.path.startswith(scope.strip("/")):
                item = {
                    "relativePath": address_of(graph, node.path),
                    "title": node.name,
                    "fileName": node.path.rpartition("/")[2],
                    "lastModified": f"{node.date}T00:00:00Z",
                }
                items.setdefault(item["relativePath"], item)
        return {"items": list(items.values())[: max(0, limit)]}

    def open(self, path: str, depth: str = "Orientation", view: str = "Index") -> Json:
        dossier, level = self._dossier(path), _DEPTHS.index(depth)
        state = dossier.state if level or view == "State" else ""
        return _heading(dossier) | {
            "indexSummary": dossier.overview[:_MOST_STATE],
            "currentState": state[:_MOST_STATE],
            "stateTruncated": len(state) > _MOST_STATE,
            "depth": level,
            "view": view,
            "recentDecisions": dossier.decisions if level > 1 or view == "Decisions" else [],
            "recentTimeline": dossier.timeline if level > 1 or view == "Timeline" else [],
            "children": dossier.children,
            "suggestedReads": dossier.children[:5],
        }

    def export(self, path: str, mode: str = "Compact") -> Json:
        dossier, level = self._dossier(path), _MODES.index(mode)
        decisions = dossier.decisions if level else []
        return _heading(dossier) | {
            "currentState": dossier.state or dossier.overview,
            "mode": mode,
            "children": dossier.children,
            "decisionHighlights": decisions,
            "timelineHighlights": dossier.timeline if level > 1 else [],
            "answerContext": {
                "projectBranch": " ".join(dossier.under("Project / Branch")),
                "currentObjective": " ".join(dossier.under("Current Objective")),
                "keyPriorDecisions": decisions,
                "activeConstraints": dossier.under("Active Constraints"),
                "nextBestActions": dossier.under("Next Best Actions"),
                "missingInformation": dossier.under("Open Questions"),
                "supportingSources": dossier.sources,
            },
        }

    def validate(self) -> Json:
        verdict = self._memory.validate(dry_run=True)
        issues = [
            {
                "severity": one.level,
                "relativePath": one.path,
                "message": f"{one.message}; {one.cure}",
            }
            for one in verdict.findings
        ]
        return {"hasErrors": not verdict.ok, "issues": issues}

    def index_refresh(self) -> Json:
        self._memory.validate()
        return self.validate()

    def handoff_create(self, path: str) -> Json:
        dossier = dossier_of(self._open.any_folder(), path)
        subject = next((one for one in dossier.sources if "/state." in one), dossier.sources[0])
        brief = self._memory.handoff(subject)
        return {
            "relativePath": dossier.address,
            "handoffFilePath": brief.path,
            "renderedContent": brief.text,
            "sourceReferences": brief.sources,
        }

    def _dossier(self, path: str) -> Dossier:
        dossier = dossier_of(self._open.any_folder(), path)
        self._memory.read(dossier.sources[0])  # which counts as use
        return dossier


def _item(graph: Graph, hit: Hit) -> Json:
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


def _heading(dossier: Dossier) -> Json:
    return {"relativePath": dossier.address, "title": dossier.title, "summary": dossier.summary}


def _tool(run: Callable[..., Json], about: str, required: list[str], **properties: Json) -> Tool:
    writes = run.__name__ in ("index_refresh", "handoff_create")
    hints = {"readOnlyHint": not writes, "destructiveHint": False, "openWorldHint": False}
    name = f"memory_{run.__name__}"
    return Tool(name, about, properties, required, hints, lambda given: run(**given))


def server_of(folder: str) -> Server:
    memory = FractalMemory(folder)
    depth, view, mode = ({**_TEXT, "enum": names} for names in (_DEPTHS, _VIEWS, _MODES))
    bounds = {"limit": _NUMBER, "scope": _TEXT}
    export = "Give a node's state, then its decisions, then its timeline."
    refresh = "Bring the generated files up to date, and check the memory."
    tools = [
        _tool(memory.search, "Search the memory.", ["query"], query=_TEXT, **bounds),
        _tool(memory.recent, "List the nodes that changed lately.", [], days=_NUMBER, **bounds),
        _tool(memory.open, "Open a node.", ["path"], path=_TEXT, depth=depth, view=view),
        _tool(memory.export, export, ["path"], path=_TEXT, mode=mode),
        _tool(memory.validate, "Check the memory.", []),
        _tool(memory.index_refresh, refresh, []),
        _tool(memory.handoff_create, "Write a dated brief on a node.", ["path"], path=_TEXT),
    ]
    return Server("otto-fractalmem", "A project's long-term memory.", tools, {}, [])


def main() -> None:
    start = os.path.realpath(os.environ.get("FRACTALMEM_REPOSITORY_ROOT") or ".")
    folder = os.environ.get("OTTO_DIR") or nearest_root(start) or start
    with suppress(KeyboardInterrupt):
        serve_stdio(server_of(folder))


if __name__ == "__main__":
    main()
