"""The page's data as JSON, joined with its scripts and styles into one document."""

import base64
import hashlib
import io
import json
import os
from collections.abc import Iterator
from datetime import date
from importlib.resources import files
from string import Template
from typing import Any

from otto.commands.common.overview import BootFile, Overview, overview_of
from otto.commands.viewer.body import Body, NodeLinks
from otto.graph.boot_parts import BootPart, unframed
from otto.graph.files import portable
from otto.graph.generated import rent_of
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import HISTORY_TIERS, TIERS
from otto.graph.node import NodeInfo
from otto.text.display import listed, percent, printable
from otto.text.fields import RULE_KEYS
from otto.text.problems import ERROR
from otto.usage.librarian import LastUse, Usage

Json = dict[str, Any]
SIGNATURE = b'<meta name="generator" content="otto view">'
# The scripts in `page/`, in the order in which they are joined.
_SCRIPTS = "dom placing map labels steering cards markdown reader finder navigation main"


def page_data(graph: Graph) -> Json:
    """All that the page shows, as JSON values. A node is referred to by its index in `nodes`."""
    overview = overview_of(graph)
    graphs = GraphSet(graph)
    index_of = {path: index for index, path in enumerate(graphs.nodes)}
    nodes: list[Json] = []
    due: list[int] = []
    for prefix, lobe in graphs.by_prefix.items():
        usage = Usage(lobe) if prefix else overview.usage
        nodes += _lobe_nodes(graphs, prefix, usage, index_of)
        due += [index_of[prefix + use.path] for use in usage.due]
    errors_first = sorted(overview.findings, key=lambda finding: finding.level != ERROR)
    return {
        "title": _title(graph.root),
        "layout": graph.layout.name,
        "made": f"{graph.now:%Y-%m-%d %H:%M}",
        "tiers": sorted(TIERS, key=lambda tier: tier in HISTORY_TIERS),  # history last
        "nodes": nodes,
        "generated": [
            _generated(graphs, part) for part in overview.payload.parts if part.path not in index_of
        ],
        "boot": _boot(graph, overview),
        "due": due,
        "findings": [
            finding._asdict() | {"path": printable(finding.path)} for finding in errors_first
        ],
        "notices": overview.notices,
    }


def html_of(data: Json) -> bytes:
    """The whole page, with its style, scripts and data inside it."""
    style = _asset("page.css") + _asset("markdown.css")
    script = "".join(_asset(f"{name}.js") for name in _SCRIPTS.split())
    # The browser runs only the style and script with these hashes, and loads nothing.
    policy = f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}"
    before, after = map(Template, _asset("page.html").split("$data"))
    page = io.BytesIO()  # The data is added piece by piece, which takes half the memory.
    page.write(before.substitute(policy=policy, style=style).encode())
    for piece in json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).iterencode(data):
        # With `<` escaped, a note cannot close the element that holds the data.
        page.write(piece.replace("<", "\\u003c").encode(errors="replace"))
    page.write(after.substitute(script=script).encode())
    return page.getvalue()


def _asset(name: str) -> str:
    return (files("otto.commands.viewer") / "page" / name).read_text("utf-8")


def _csp_hash(source: str) -> str:
    """A source's hash, as a Content-Security-Policy spells it."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _title(root: str) -> str:
    """The folder's name. One that ends in "memory" follows its parent's: `ferry/memory`."""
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
    if graph.layout.needs_core:  # only Otto's own layout has a cap on boot
        cap = graph.config.boot_byte_cap
        boot["used"] = overview.boot.bytes / max(1, cap)
        boot["share"] = f"{percent(boot['used'])} of {cap:,} bytes"
    return boot


def _boot_file(file: BootFile) -> Json:
    share = "" if file.used is None else f"{percent(file.used)} of {file.limit}"
    return {"path": printable(file.path), "tokens": file.tokens, "used": file.used, "share": share}


def _generated(graphs: GraphSet, part: BootPart) -> Json:
    """A generated part of boot, such as the tripwires. Its links resolve as if in the core."""
    cores = graphs.main.paths_in("core")
    links = NodeLinks(graphs, cores[0]) if cores else None
    return {"path": printable(part.path), "body": Body(unframed(part), links).json}


def _lobe_nodes(
    graphs: GraphSet, prefix: str, usage: Usage, index_of: dict[str, int]
) -> Iterator[Json]:
    """The nodes of the lobe at `prefix`, or with no prefix those of the graph itself."""
    lobe = graphs.by_prefix[prefix]
    uses = {use.path: use for use in usage.ranking}
    for node in lobe.nodes:
        path = prefix + node.path
        body = Body(graphs.text(path), NodeLinks(graphs, path))
        # A node's edges are within its lobe, and its body may also link to another.
        targets = [prefix + linked.path for linked in lobe.links.edges(node)] + body.linked
        data = {
            "name": node.name,
            "path": printable(path),
            "tier": node.tier,
            "description": node.description,
            "tokens": node.tokens,
            **_usage_fields(node, usage, uses.get(node.path)),
            "supersededBy": lobe.superseded_by(node.path),
            "links": [index_of[target] for target in dict.fromkeys(targets) if target != path],
            "frontmatter": body.frontmatter,
            "body": body.json,
        }
        if node.tier == "gotcha" and lobe.layout.is_strict:  # that is, in Otto's own layout
            data["gotcha"] = _gotcha_fields(node, usage)
            data["rent"] = 0 if prefix else rent_of(lobe, node)  # boot omits a lobe's tripwires
        yield data


def _usage_fields(node: NodeInfo, usage: Usage, use: LastUse | None) -> Json:
    """A node's heat, whether it was ever read, and the day since which it has gone unused."""
    since = None
    if use and use.silent_since:
        since = str(date.fromtimestamp(use.silent_since))
    return {
        "heat": round(usage.heat.get(node.path, 0), 2),
        "isRead": bool(use and use.last_read),
        "since": since,
    }


def _gotcha_fields(node: NodeInfo, usage: Usage) -> Json:
    lists = {key: [*map(printable, node.list_of(key))] for key in (*RULE_KEYS, "symptom")}
    fired = usage.times_fired(node.path)
    return {"trigger": node.trigger, **lists, "always": node.is_always, "fired": fired}
