"""`otto validate`: regenerate the index and tripwires, and enforce the laws."""

from __future__ import annotations

from typing import NamedTuple

from otto.commands.boot import payload_of
from otto.graph.findings import ERROR, Finding
from otto.graph.model import Graph
from otto.graph.text import size_of, tokens_of
from otto.laws import LAWS, USUAL, judge
from otto.laws.law import Case
from otto.render.index import generated_files
from otto.store.generated import Publisher


class Cost(NamedTuple):
    bytes: int
    tokens: int


class Validation(NamedTuple):
    """The verdict on a graph and its lobes. `written` lists the generated files that changed."""

    ok: bool
    layout: str
    nodes: int
    boot: Cost
    findings: list[Finding]
    written: list[str]
    notices: list[str]


def validate(graph: Graph, check: bool, strict: bool) -> Validation:
    publisher = Publisher(
        graph.root, "make the folder writable, or use --check, which writes nothing"
    )
    if not check:
        regenerate(graph, publisher)
    findings = all_findings(graph, list(LAWS) if check else USUAL)
    ok = not findings if strict else all(finding.level != ERROR for finding in findings)
    nodes = sum(len(lobe.nodes) for _, lobe in graph.with_lobes())
    text = payload_of(graph).text if graph.tier("core") else ""
    cost = Cost(size_of(text), tokens_of(text))
    return Validation(
        ok, graph.layout.name, nodes, cost, findings, publisher.written, publisher.notices
    )


def regenerate(graph: Graph, publisher: Publisher) -> None:
    """Write the index and tripwires of the graph and its lobes. With no core, write nothing."""
    for prefix, lobe in graph.with_lobes() if graph.tier("core") else ():
        for path, lines in generated_files(lobe).items() if lobe.tier("core") else ():
            publisher.publish(prefix + path, lines)


def all_findings(graph: Graph, laws: list[str]) -> list[Finding]:
    """The findings of the graph, then those of each lobe."""
    findings = []
    for prefix, lobe in graph.with_lobes():
        found = judge(Case(lobe), laws)
        findings += [one._replace(path=prefix + one.path) for one in found] if prefix else found
    return findings
