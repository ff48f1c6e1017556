"""`otto status`: what a graph costs and what it needs, with nothing written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from otto.commands.boot import payload_of, require_core
from otto.commands.validate import Cost, all_findings
from otto.files import portable
from otto.graph.findings import ERROR
from otto.graph.graph import Graph
from otto.laws import LAWS
from otto.laws.sizes import core_measures, tripwire_tokens
from otto.layouts.paths import TIERS, TRIPWIRES
from otto.render.boot import Part
from otto.render.budget import Payload
from otto.store.lock import unfinished
from otto.text.display import counted
from otto.text.lines import measure, size_of, tokens_of
from otto.usage.verdicts import Usage


class BootFile(NamedTuple):
    """One file of the payload. `cap` is the setting that it is nearest to, and `used` its share."""

    path: str
    bytes: int
    tokens: int
    cap: str | None
    used: float | None


class Status(NamedTuple):
    dir: str
    layout: str
    nodes: int
    tiers: dict[str, int]
    lobes: list[str]
    boot: Cost
    boot_cap: int
    files: list[BootFile]
    signal: list[str]
    todo: list[str]
    notices: list[str]


def status(graph: Graph) -> Status:
    require_core(graph)
    payload, usage = payload_of(graph), Usage(graph)
    return Status(
        dir=portable(graph.root),
        layout=graph.layout.name,
        nodes=len(graph.nodes),
        tiers={tier: len(graph.tier(tier)) for tier in TIERS if graph.tier(tier)},
        lobes=graph.lobe_paths,
        boot=Cost(size_of(payload.text), tokens_of(payload.text)),
        boot_cap=graph.config.boot_byte_cap,
        files=boot_files(graph, payload),
        signal=usage.sources,
        todo=list(_todo(graph, usage)),
        notices=usage.notices + unfinished(graph.root),
    )


def boot_files(graph: Graph, payload: Payload) -> list[BootFile]:
    return [_boot_file(graph, part) for part in payload.parts]


def _boot_file(graph: Graph, part: Part) -> BootFile:
    shares = [(used / max(1, cap), name) for name, used, cap in _caps(graph, part.path)]
    used, cap = max(shares) if shares else (None, None)
    return BootFile(
        part.path, size_of(part.text), tokens_of(part.text), cap, used and round(used, 3)
    )


def _caps(graph: Graph, path: str) -> Iterator[tuple[str, int, int]]:
    node = graph.by_path.get(path)
    if node and not graph.layout.is_ours:
        for most, unit in graph.layout.limits:
            yield f"the host's {most:,} {unit}", measure(graph.unmasked_text(node), unit), most
    elif node and node.tier == "core":
        yield from ((name, used, cap) for used, _, name, cap in core_measures(graph, node))
    elif node:
        yield "nodeByteCap", node.size, graph.config.node_byte_cap
    elif path == TRIPWIRES:
        yield "tripwireTokenCap", tripwire_tokens(graph), graph.config.tripwire_token_cap


def _todo(graph: Graph, usage: Usage) -> Iterator[str]:
    findings = all_findings(graph, list(LAWS))
    broken = [one.level == ERROR for one in findings if one.law != "outdated-index"]
    if broken:
        errors, warnings = counted(sum(broken), "error"), counted(broken.count(False), "warning")
        yield f"{errors} and {warnings}: `otto validate` gives each cure"
    if len(broken) < len(findings):
        yield "the index is behind the nodes: run `otto validate`"
    if usage.due:
        yield f"{counted(len(usage.due), 'node')} due for review: run `otto librarian`"
    if promises := usage.broken_promises:
        yield f"{counted(len(promises), 'node')} often read and not credited: run `otto librarian`"
