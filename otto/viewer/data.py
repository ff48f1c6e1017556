"""All that the page shows, as JSON values. A node is referred to by its place in `nodes`."""

from __future__ import annotations

import os
from datetime import date
from typing import Any

from otto.catalog.node import Node
from otto.files import portable
from otto.graph.findings import ERROR
from otto.graph.graph import Graph
from otto.laws import USUAL
from otto.layouts.paths import RECORD, TIERS
from otto.operations.boot_files import boot_files
from otto.operations.booting import payload_of
from otto.operations.checking import all_findings
from otto.render.review import rent_of
from otto.text.display import printable
from otto.text.lines import size_of, tokens_of
from otto.usage.verdicts import Standing, Usage
from otto.viewer.spans import spans_of


def page_data(graph: Graph) -> dict[str, Any]:
    payload = payload_of(graph)
    places = {path: place for place, path in enumerate(graph.nodes_with_lobes)}
    lobes = dict(graph.with_lobes())
    usages = {prefix: Usage(lobe) for prefix, lobe in lobes.items()}
    standings = {
        prefix + one.node.path: one for prefix, usage in usages.items() for one in usage.ranking
    }
    findings = sorted(all_findings(graph, USUAL), key=lambda one: one.level != ERROR)
    return {
        "title": _title(graph.root),
        "layout": graph.layout.name,
        "made": f"{graph.now:%Y-%m-%d %H:%M}",
        "tiers": sorted(TIERS, key=RECORD.__contains__),
        "nodes": [
            _facts(lobe, node, prefix, usages[prefix], standings.get(prefix + node.path))
            | _text(graph, prefix + node.path, lobe.links.edges(node), prefix, places)
            for prefix, lobe in lobes.items()
            for node in lobe.nodes
        ],
        "boot": [one._asdict() for one in boot_files(graph, payload)],
        "bootTokens": tokens_of(payload.text),
        "bootShare": size_of(payload.text) / max(1, graph.config.boot_byte_cap)
        if graph.layout.is_ours
        else None,
        "due": [
            places[prefix + one.node.path] for prefix, use in usages.items() for one in use.due
        ],
        "findings": [one._replace(path=printable(one.path))._asdict() for one in findings],
        "notices": usages[""].notices,
    }


def _title(root: str) -> str:
    """The folder's name, with its parent's where that alone would say little."""
    parent, name = root.split(os.sep)[-2:]
    return printable(portable(f"{parent}/{name}" if name.endswith("memory") else name))


def _facts(
    lobe: Graph, node: Node, prefix: str, usage: Usage, standing: Standing | None
) -> dict[str, Any]:
    since = standing and standing.silent_since
    return {
        "name": node.name,
        "path": printable(prefix + node.path),
        "tier": node.tier,
        "description": node.description,
        "tokens": node.tokens,
        "heat": round(usage.heat.get(node.path, 0), 2),
        "isRead": bool(standing and standing.last_read),
        "since": since and str(date.fromtimestamp(since)),
        "trigger": node.trigger,
        "rent": 0 if prefix else rent_of(lobe, node),
        "supersededBy": lobe.superseded_by(node.path),
    }


def _text(
    graph: Graph, path: str, edges: list[Node], prefix: str, places: dict[str, int]
) -> dict[str, Any]:
    """`edges` are within the node's lobe, and its spans may also lead to another."""
    spans = [span for span in spans_of(graph, path) if span.text]
    targets = [prefix + one.path for one in edges] + [span.path for span in spans if span.path]
    return {
        "links": [places[target] for target in dict.fromkeys(targets) if target != path],
        "spans": [(kind, text, places[to]) if to else (kind, text) for kind, text, to in spans],
    }
