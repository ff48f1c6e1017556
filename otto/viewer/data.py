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
from otto.layouts.paths import RECORD, TIERS
from otto.operations.boot_files import BootFile
from otto.operations.overview import Overview, overview_of
from otto.render.boot import Part, unframed
from otto.render.review import rent_of
from otto.text.display import listed, percent, printable
from otto.usage.verdicts import Standing, Usage
from otto.viewer.body import Body
from otto.viewer.links import NodeLinks

Json = dict[str, Any]


def page_data(graph: Graph) -> Json:
    overview = overview_of(graph)
    index_of = {path: index for index, path in enumerate(graph.nodes_with_lobes)}
    nodes: list[Json] = []
    due: list[int] = []
    for prefix, lobe in graph.with_lobes():
        usage = Usage(lobe) if prefix else overview.usage
        nodes += _lobe_nodes(graph, prefix, usage, index_of)
        due += [index_of[prefix + standing.path] for standing in usage.due]
    errors_first = sorted(overview.findings, key=lambda finding: finding.level != ERROR)
    return {
        "title": _title(graph.root),
        "layout": graph.layout.name,
        "made": f"{graph.now:%Y-%m-%d %H:%M}",
        "tiers": sorted(TIERS, key=lambda tier: tier in RECORD),
        "nodes": nodes,
        "generated": [
            _generated(graph, part) for part in overview.payload.parts if part.path not in index_of
        ],
        "boot": _boot(graph, overview),
        "due": due,
        "findings": [
            finding._asdict() | {"path": printable(finding.path)} for finding in errors_first
        ],
        "notices": overview.notices,
    }


def _title(root: str) -> str:
    """The folder's name, with its parent's where that alone would say little: `ferry/memory`."""
    parent, name = root.split(os.sep)[-2:]
    return printable(portable(f"{parent}/{name}" if name.endswith("memory") else name))


def _boot(graph: Graph, overview: Overview) -> Json:
    """What boot costs: by host for a project's instructions, and else by file, fullest first."""
    boot: Json = {"tokens": overview.boot.tokens, "files": [], "hosts": []}
    if graph.layout.is_project:
        boot["hosts"] = [
            {"name": load.host, "tokens": load.tokens, "files": listed(load.always)}
            for load in overview.loads
        ]
    else:
        files = sorted(overview.files, key=lambda file: file.used or 0, reverse=True)
        boot["files"] = [_boot_file(file) for file in files]
    if graph.layout.is_ours:
        cap = graph.config.boot_byte_cap
        boot["used"] = overview.boot.bytes / max(1, cap)
        boot["share"] = f"{percent(boot['used'])} of {cap:,} bytes"
    return boot


def _boot_file(file: BootFile) -> Json:
    share = "" if file.used is None else f"{percent(file.used)} of {file.limit}"
    return {"path": printable(file.path), "tokens": file.tokens, "used": file.used, "share": share}


def _generated(graph: Graph, part: Part) -> Json:
    """A part of boot that is no node, such as the tripwires. Its links are read as the core's."""
    cores = graph.paths_in("core")
    links = NodeLinks(graph, cores[0]) if cores else None
    return {"path": printable(part.path), "body": Body(unframed(part), links).json}


def _lobe_nodes(
    graph: Graph, prefix: str, usage: Usage, index_of: dict[str, int]
) -> Iterator[Json]:
    """The nodes of the lobe at `prefix`, or with no prefix those of the graph itself."""
    _, lobe = graph.home_of(prefix)
    standings = {standing.path: standing for standing in usage.ranking}
    for node in lobe.nodes:
        path = prefix + node.path
        body = Body(graph.text(path), NodeLinks(graph, path))
        # A node's edges are within its lobe, and its body may also link to another.
        targets = [prefix + linked.path for linked in lobe.links.edges(node)] + body.linked
        data = {
            "name": node.name,
            "path": printable(path),
            "tier": node.tier,
            "description": node.description,
            "tokens": node.tokens,
            **_use(node, usage, standings.get(node.path)),
            "supersededBy": lobe.superseded_by(node.path),
            "links": [index_of[target] for target in dict.fromkeys(targets) if target != path],
            "frontmatter": body.frontmatter,
            "body": body.json,
        }
        if node.tier == "gotcha" and lobe.layout.is_ours:
            data["gotcha"] = _gotcha(node, usage)
            data["rent"] = 0 if prefix else rent_of(lobe, node)  # this boot has no lobe's tripwires
        yield data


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


def _gotcha(node: Node, usage: Usage) -> Json:
    lists = {key: [*map(printable, node.list_of(key))] for key in ("match", "unless", "symptom")}
    fired = usage.times_fired(node.path)
    return {"trigger": node.trigger, **lists, "always": node.is_always, "fired": fired}
