"""Judging a graph and its lobes by the laws."""

from __future__ import annotations

from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.laws import judge
from otto.laws.law import LawContext
from otto.operations.code_check import CodeCheck

_LAWS_OF_THE_RECORD = ["episode-rewritten", "ledger-altered"]


def all_findings(
    graph: Graph, laws: list[str], base: Graph | None = None, code: CodeCheck | None = None
) -> list[Finding]:
    """The findings of the graph, then those of each lobe.

    `base` is an earlier version of it. Without `code`, nothing is checked against the code.
    """
    lobes = dict(graph.with_lobes())
    bases = dict(base.with_lobes()) if base else {}
    findings = []
    for prefix, lobe in lobes.items():
        stale = code.stale_in(lobe) if code else []
        context = LawContext(lobe, base=bases.get(prefix), stale=stale)
        findings += _under(prefix, judge(context, laws))
    for prefix, old_lobe in bases.items():
        if prefix not in lobes:
            # A lobe that is gone is judged as an empty one, so that its lost episodes are reported.
            emptied = old_lobe.with_files(dict.fromkeys(old_lobe.by_path))
            context = LawContext(emptied, base=old_lobe)
            findings += _under(prefix, judge(context, _LAWS_OF_THE_RECORD))
    return findings


def count_errors(findings: list[Finding]) -> int:
    return len([finding for finding in findings if finding.level == ERROR])


def count_nodes(graph: Graph) -> int:
    """The number of nodes in a graph and its lobes."""
    return sum(len(lobe.by_path) for _, lobe in graph.with_lobes())


def _under(prefix: str, findings: list[Finding]) -> list[Finding]:
    """A lobe's findings, with their paths from the outer graph."""
    if not prefix:
        return findings
    return [finding._replace(path=prefix + finding.path) for finding in findings]
