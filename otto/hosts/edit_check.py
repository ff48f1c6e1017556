"""Telling an agent which laws its edit of the graph's files has broken."""

from __future__ import annotations

import os

from otto.checks.law import LawContext
from otto.checks.laws import check, check_with_lobes
from otto.checks.link_laws import dead_link_message
from otto.graph import files
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.node import stem_of
from otto.hosts.scope import Scope
from otto.text.display import printable
from otto.text.problems import ERROR, Finding

_MAX_FINDINGS = 10


def report_on_edit(scope: Scope, paths: list[str]) -> str:
    """A line for each finding on the edited files at these paths, or nothing if there is none."""
    findings = _findings_on(scope, paths)
    if not findings:
        return ""
    lines = ["After that edit, the memory has these problems:"]
    for finding in findings[:_MAX_FINDINGS]:
        place = f"{printable(scope.prefix + finding.path)}:{finding.line}"
        lines.append(f"- {place}: {finding.law}: {finding.message}; {finding.cure}")
    if len(findings) > _MAX_FINDINGS:
        lines.append("- and more, which `otto validate` lists")
    return "\n".join(lines)


def _findings_on(scope: Scope, paths: list[str]) -> list[Finding]:
    """The findings on these files, and on links to any that were deleted, deduplicated."""
    graph = scope.graph
    findings = []
    for path in paths:
        findings += _findings_on_file(graph, path)
        if not os.path.lexists(files.locate(scope.root, path)):
            findings += _dead_links(graph, stem_of(path))
    return list(dict.fromkeys(findings))


def _findings_on_file(graph: Graph, path: str) -> list[Finding]:
    """The findings on one file. If boot loads that file, a boot over its cap is among them."""
    prefix, owner = GraphSet(graph).owner_of(path)  # the graph itself, or one of its lobes
    own_path = path.removeprefix(prefix)
    is_in_boot = owner.by_path.get(own_path) in owner.always_loaded
    return [
        finding._replace(path=prefix + finding.path)
        for finding in check(LawContext(owner, [own_path]))
        if finding.path == own_path or (is_in_boot and finding.law == "boot-cap")
    ]


def _dead_links(graph: Graph, deleted_stem: str) -> list[Finding]:
    """The findings on dangling links that may have pointed at a deleted file.

    The file's name and aliases can no longer be read, so every dangling link that is an error
    counts. One that is only a warning counts if its target is `deleted_stem`.
    """
    message = dead_link_message(deleted_stem)
    return [
        finding
        for finding in check_with_lobes(graph, ["dangling-link"])
        if finding.level == ERROR or finding.message == message
    ]
