"""All that the page shows, as JSON values. A node is referred to by its place in `nodes`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date
from typing import Any

from otto.commands.status import boot_files
from otto.commands.validate import all_findings
from otto.graph.files import portable
from otto.graph.findings import ERROR
from otto.graph.layouts import RECORD, TIERS
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.text import printable
from otto.laws import USUAL
from otto.render.boot import Payload
from otto.render.review import rent_of
from otto.usage.verdicts import Usage
from otto.viewer.spans import spans_of


def data_of(graph: Graph, payload: Payload) -> dict[str, Any]:
    places = {path: place for place, path in enumerate(graph.everything)}
    usages = {prefix: Usage(home) for prefix, home in graph.with_lobes()}
    findings = sorted(all_findings(graph, USUAL), key=lambda one: one.level != ERROR)
    return {
        "title": _title(graph.root),
        "layout": graph.layout.name,
        "made": f"{graph.now:%Y-%m-%d %H:%M}",
        "tiers": sorted(TIERS, key=RECORD.__contains__),
        "nodes": [
            row
            for prefix, home in graph.with_lobes()
            for row in _rows(home, prefix, usages[prefix], places)
        ],
        "boot": [one._asdict() for one in boot_files(graph, payload)],
        "bootCap": graph.config.boot_byte_cap if graph.layout.is_ours else None,
        "due": [
            places[prefix + one.node.path] for prefix, use in usages.items() for one in use.due
        ],
        "findings": [one._asdict() for one in findings],
        "notices": usages[""].notices,
    }


def _title(root: str) -> str:
    """The folder's name, with its parent's where that alone would say little."""
    parent, name = root.split(os.sep)[-2:]
    return printable(portable(f"{parent}/{name}" if name.endswith("memory") else name))


def _rows(
    graph: Graph, prefix: str, usage: Usage, places: dict[str, int]
) -> Iterator[dict[str, Any]]:
    standings = {one.node.path: one for one in usage.ranking}

    def spans(node: Node) -> Iterator[tuple[object, ...]]:
        for kind, text, path in spans_of(graph, node):
            if text:
                yield (kind, text, places[prefix + path]) if path else (kind, text)

    for node in graph.nodes:
        standing = standings.get(node.path)
        since = standing and standing.silent_since
        yield {
            "name": node.name,
            "path": prefix + node.path,
            "tier": node.tier,
            "description": node.description,
            "tokens": node.tokens,
            "heat": round(usage.heat.get(node.path, 0), 2),
            "isRead": bool(standing and standing.last_read),
            "since": since and str(date.fromtimestamp(since)),
            "trigger": node.trigger,
            "rent": 0 if prefix else rent_of(node),
            "links": [places[prefix + one.path] for one in graph.web.edges(node)],
            "spans": list(spans(node)),
        }
