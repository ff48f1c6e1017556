"""`validate --fix`: writing the new paths of files that have moved."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, groupby

from otto.drift.stale import Stale
from otto.edits.document import Document, Splice
from otto.edits.draft import Draft
from otto.edits.guard import new_findings
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.text.display import printable


def follow_renames(draft: Draft, references: Sequence[Stale]) -> None:
    """Replace each reference whose new name is sure. They are in the order of their nodes."""
    sure = [stale for stale in references if stale.is_sure]
    for path, in_node in groupby(sure, key=lambda stale: stale.path):
        try:
            document = draft.open(path)
            document.splice_all(_splices(document, list(in_node)))
            _require_same_examples(draft.graph, path, document.data)
            draft.put(path, document.data)
        except OttoError as error:  # a node that cannot be fixed keeps its findings
            draft.notices.append(str(error))


def _require_same_examples(graph: Graph, path: str, data: bytes) -> None:
    """Refuse new globs under which a gotcha's examples, which may name no real file, would fail."""
    if graph.by_path[path].fields.keys().isdisjoint(["fires_on", "quiet_on"]):
        return
    added = new_findings(graph, graph.with_files({path: data}), [path])
    if any(finding.law == "trigger-example" for finding in added):
        message = f"{printable(path)} was not changed, as its examples would then fail"
        raise OttoError(message, "update its globs and its examples together")


def _splices(document: Document, references: list[Stale]) -> list[Splice]:
    lines = document.text.split("\n")
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    splices = []
    for stale in references:
        if stale.line <= len(lines) and lines[stale.line - 1].startswith(stale.text, stale.column):
            start = line_starts[stale.line - 1] + stale.column
            splices.append((start, start + len(stale.text), stale.new_text))
    return splices
