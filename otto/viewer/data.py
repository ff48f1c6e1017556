"""All that the page shows, as JSON values. A node is referred to by its index in `nodes`."""

from __future__ import annotations

import os
from collections.abc import Iterator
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
from otto.operations.code_check import CodeCheck
from otto.render.review import rent_of
from otto.text.display import printable
from otto.text.lines import size_of, tokens_of
from otto.usage.verdicts import Standing, Usage
from otto.viewer.spans import Span, spans_of

Json = dict[str, Any]


def page_data(graph: Graph) -> Json:
    code = CodeCheck()
    payload = payload_of(graph, code=code)
    index_of = {path: index for index, path in enumerate(graph.nodes_with_lobes)}
    usages = {prefix: Usage(lobe) for prefix, lobe in graph.with_lobes()}
    nodes: list[Json] = []
    due: list[int] = []
    for prefix, usage in usages.items():
        nodes += _lobe_nodes(graph, prefix, usage, index_of)
        due += [index_of[prefix + standing.path] for standing in usage.due]
    errors_first = sorted(
        all_findings(graph, USUAL, code=code), key=lambda finding: finding.level != ERROR
    )
    boot_share = size_of(payload.text) / max(1, graph.config.boot_byte_cap)
    return {
        "title": _title(graph.root),
        "layout": graph.layout.name,
        "made": f"{graph.now:%Y-%m-%d %H:%M}",
        "tiers": sorted(TIERS, key=lambda tier: tier in RECORD),
        "nodes": nodes,
        "boot": [file._asdict() for file in boot_files(graph, payload)],
        "bootTokens": tokens_of(payload.text),
        "bootShare": boot_share if graph.layout.is_ours else None,
        "due": due,
        "findings": [
            finding._asdict() | {"path": printable(finding.path)} for finding in errors_first
        ],
        "notices": usages[""].notices + code.notices,
    }


def _title(root: str) -> str:
    """The folder's name, with its parent's where that alone would say little: `ferry/memory`."""
    parent, name = root.split(os.sep)[-2:]
    return printable(portable(f"{parent}/{name}" if name.endswith("memory") else name))


def _lobe_nodes(
    graph: Graph, prefix: str, usage: Usage, index_of: dict[str, int]
) -> Iterator[Json]:
    """The nodes of the lobe at `prefix`, or with no prefix those of the graph itself."""
    _, lobe = graph.home_of(prefix)
    standings = {standing.path: standing for standing in usage.ranking}
    for node in lobe.nodes:
        path = prefix + node.path
        spans = [span for span in spans_of(graph, path) if span.text]
        # A node's edges are within its lobe, and its spans may also lead to another.
        targets = [prefix + linked.path for linked in lobe.links.edges(node)]
        targets += [span.path for span in spans if span.path]
        yield {
            "name": node.name,
            "path": printable(path),
            "tier": node.tier,
            "description": node.description,
            "tokens": node.tokens,
            **_use(node, usage, standings.get(node.path)),
            "trigger": node.trigger,
            "rent": 0 if prefix else rent_of(lobe, node),  # a lobe's tripwires are not in this boot
            "supersededBy": lobe.superseded_by(node.path),
            "links": [index_of[target] for target in dict.fromkeys(targets) if target != path],
            "spans": [_span_data(span, index_of) for span in spans],
        }


def _use(node: Node, usage: Usage, standing: Standing | None) -> Json:
    """A node's heat, whether it was ever read, and since when it has been silent."""
    since = None
    if standing and standing.silent_since:
        since = str(date.fromtimestamp(standing.silent_since))
    return {
        "heat": round(usage.heat.get(node.path, 0), 2),
        "isRead": bool(standing and standing.last_read),
        "since": since,
    }


def _span_data(span: Span, index_of: dict[str, int]) -> list[str | int]:
    """`[kind, text]`, and for a link also the index of its node."""
    if span.path:
        return [span.kind, span.text, index_of[span.path]]
    return [span.kind, span.text]
