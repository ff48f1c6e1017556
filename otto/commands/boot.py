"""`otto boot`: the payload for a system prompt."""

from __future__ import annotations

from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA
from otto.laws import judge
from otto.laws.law import LawContext
from otto.render.boot import optional_parts, recent_past
from otto.render.budget import Payload, compile_payload
from otto.store.lock import unfinished
from otto.text.lines import size_of, tokens_of


class Boot(NamedTuple):
    """The payload, its cost, and the files that did not fit."""

    text: str
    bytes: int
    tokens: int
    omitted: list[str]
    notices: list[str]


def boot(graph: Graph, budget: int | None, top: int, rollups: bool) -> Boot:
    require_core(graph)
    if top < 0:
        raise OttoError("--top cannot be negative", "give the number of nodes to point to")
    payload = payload_of(graph, budget, top, rollups)
    text = payload.text
    notices = unfinished(graph.root)
    if not text:
        notices.append("nothing in this folder is always loaded")
    return Boot(text, size_of(text), tokens_of(text), payload.omitted, notices)


def payload_of(
    graph: Graph, budget: int | None = None, top: int = 0, rollups: bool = False
) -> Payload:
    hottest = []
    if top:
        from otto.usage.verdicts import Usage

        hottest = Usage(graph).hottest(top)
    optional = optional_parts(graph, hottest, recent_past(graph) if rollups else [])
    return compile_payload(graph, _troubles(graph), optional, budget)


def require_core(graph: Graph) -> None:
    if graph.lacks_core:
        raise OttoError(*graph.missing_core())


def _troubles(graph: Graph) -> list[Finding]:
    """The findings that bear on what is being loaded.

    Warnings are left out, so that the payload does not change with the date; but hidden text
    does its harm here.
    """
    errata = [node for node in graph.tier("ledger") if node.path == ERRATA]
    findings = judge(LawContext(graph, graph.always_loaded + errata))
    # A gotcha that cannot be read may have lost its tripwire.
    mute = [node for node in graph.tier("gotcha") if node.faults and not node.text_of("trigger")]
    lost = judge(LawContext(graph, mute), ("frontmatter", "unreadable"))
    findings += [one for one in lost if one.path in graph.by_path]
    return [one for one in findings if one.level == ERROR or one.law == "hidden-text"]
