"""`validate --fix`: mending frontmatter, and following renames. Each lobe gets its own write."""

import os
from typing import NamedTuple

from otto.edits.fix import fix
from otto.edits.renamed import follow_renames
from otto.files import locate
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.operations.code_check import CodeCheck
from otto.operations.indexing import IndexLock, index_lock, regenerate
from otto.operations.writing import Writer, Written, writing
from otto.store.lock import unfinished


class Mended(NamedTuple):
    """The graph as it now is, and what was written to it, or in a dry run would be."""

    graph: Graph
    written: list[str]
    diff: str
    notices: list[str]


def mend(loader: GraphLoader, dry_run: bool, code: CodeCheck) -> Mended:
    """Mend what can be mended safely, and then regenerate the index."""
    root, layout = loader.place()
    if not layout.is_ours:
        return _mend_foreign(loader, dry_run, code)
    if dry_run:
        return _mend_with_lobes(loader, Writer(loader.graph(), dry_run, unfinished(root)), code)
    with index_lock(root) as lock:
        graph = loader.graph()
        if lock.is_ready or not _needs_mending(graph, code):
            return _mend_and_regenerate(loader, graph, lock, code)
    # The index can be written without the lock, but a node cannot.
    with writing(loader, dry_run, loaded=graph) as writer:
        lock = IndexLock(writer.notices, is_ready=True)
        return _mend_and_regenerate(loader, writer.graph, lock, code)


def _mend_foreign(loader: GraphLoader, dry_run: bool, code: CodeCheck) -> Mended:
    """In another tool's memory, renames are all that Otto follows."""
    graph = loader.graph()
    if not code.is_on(graph):
        loader.require_ours()
    if not _needs_mending(graph, code):
        return Mended(graph, written=[], diff="", notices=[])
    with writing(loader, dry_run, loaded=graph) as writer:
        result = _mend_graph(writer, code)
    if result.written and not dry_run:
        undo = f"otto undo --layout {graph.layout.name}"
        result.notices.append(f"to take this back, run `{undo}` with the same folder as --dir")
    return Mended(writer.graph, result.written, result.diff, result.notices)


def _mend_and_regenerate(
    loader: GraphLoader, graph: Graph, lock: IndexLock, code: CodeCheck
) -> Mended:
    mended = _mend_with_lobes(loader, Writer(graph, dry_run=False, notices=[]), code)
    publisher = regenerate(mended.graph, lock)
    return mended._replace(
        written=mended.written + publisher.written, notices=mended.notices + publisher.notices
    )


def _mend_with_lobes(loader: GraphLoader, writer: Writer, code: CodeCheck) -> Mended:
    """Mend the writer's graph, and then each of its lobes under that lobe's own lock."""
    by_prefix = {}
    if _needs_mending(writer.graph, code):
        by_prefix[""] = _mend_graph(writer, code)
    graph = writer.graph
    if graph.tier("core"):
        for prefix, lobe in graph.with_lobes():
            if prefix and _needs_mending(lobe, code):
                lobe_loader = GraphLoader(lobe.root, lobe.layout.name)
                with writing(lobe_loader, writer.dry_run, loaded=lobe) as lobe_writer:
                    by_prefix[prefix] = _mend_graph(lobe_writer, code)
    has_changed_a_lobe = any(prefix and result.written for prefix, result in by_prefix.items())
    if has_changed_a_lobe and not writer.dry_run:
        graph = loader.graph()  # a graph keeps the lobes that it has loaded, and those are stale
    return Mended(
        graph,
        written=[prefix + path for prefix, result in by_prefix.items() for path in result.written],
        diff="".join(result.diff for result in by_prefix.values()),
        notices=[notice for result in by_prefix.values() for notice in result.notices],
    )


def _needs_mending(graph: Graph, code: CodeCheck) -> bool:
    if graph.lacks_core:
        return False
    has_faults = graph.layout.is_ours and bool(graph.faulty)
    return has_faults or any(stale.is_sure for stale in code.stale_in(graph))


def _mend_graph(writer: Writer, code: CodeCheck) -> Written:
    graph = writer.graph
    stale = code.stale_in(graph)
    unmended = set(code.without_base().stale_in(graph)) - {
        found for found in stale if found.is_sure
    }
    draft = writer.draft("validate --fix")
    follow_renames(draft, stale)  # first, since it goes by the numbers of lines
    if graph.layout.is_ours:
        fix(draft)
    result = writer.commit(draft, guarded=False)
    if not writer.dry_run:
        _keep_dates(graph, {found.path for found in unmended}.intersection(result.written))
    return result


def _keep_dates(before: Graph, paths: set[str]) -> None:
    """Put back the times of mended files that still have a stale reference.

    Lines that are in no commit are dated by those, and would pass for newly written.
    """
    for path in paths:
        os.utime(locate(before.root, path), before.times[path])
