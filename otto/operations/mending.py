"""Mending frontmatter, for `validate --fix`. A graph and each of its lobes get one write each."""

from typing import NamedTuple

from otto.edits.fix import fix
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.operations.indexing import IndexLock, index_lock, regenerate
from otto.operations.writing import Writer, Written, writing
from otto.store.lock import unfinished


class Mended(NamedTuple):
    """The graph as it now is, and what was written to it, or in a dry run would be."""

    graph: Graph
    written: list[str]
    diff: str
    notices: list[str]


def mend(loader: GraphLoader, dry_run: bool) -> Mended:
    """Mend what can be mended safely, and then regenerate the index."""
    root, _ = loader.place()
    if dry_run:
        return _mend_with_lobes(loader, Writer(loader.graph(), dry_run, unfinished(root)))
    with index_lock(root) as lock:
        graph = loader.graph()
        if lock.is_ready or not _needs_mending(graph):
            return _mend_and_regenerate(loader, graph, lock)
    # The index can be written without the lock, but a node cannot.
    with writing(loader, dry_run, loaded=graph) as writer:
        return _mend_and_regenerate(loader, writer.graph, IndexLock(writer.notices, is_ready=True))


def _mend_and_regenerate(loader: GraphLoader, graph: Graph, lock: IndexLock) -> Mended:
    mended = _mend_with_lobes(loader, Writer(graph, dry_run=False, notices=[]))
    publisher = regenerate(mended.graph, lock)
    return mended._replace(
        written=mended.written + publisher.written, notices=mended.notices + publisher.notices
    )


def _mend_with_lobes(loader: GraphLoader, writer: Writer) -> Mended:
    """Mend the writer's graph, and then each of its lobes under that lobe's own lock."""
    by_prefix = {}
    if _needs_mending(writer.graph):
        by_prefix[""] = _mend_graph(writer)
    graph = writer.graph
    if graph.tier("core"):
        for prefix, lobe in graph.with_lobes():
            if prefix and _needs_mending(lobe):
                lobe_loader = GraphLoader(lobe.root, lobe.layout.name)
                with writing(lobe_loader, writer.dry_run, loaded=lobe) as lobe_writer:
                    by_prefix[prefix] = _mend_graph(lobe_writer)
    has_changed_a_lobe = any(prefix and result.written for prefix, result in by_prefix.items())
    if has_changed_a_lobe and not writer.dry_run:
        graph = loader.graph()  # a graph keeps the lobes that it has loaded, and those are stale
    return Mended(
        graph,
        written=[prefix + path for prefix, result in by_prefix.items() for path in result.written],
        diff="".join(result.diff for result in by_prefix.values()),
        notices=[notice for result in by_prefix.values() for notice in result.notices],
    )


def _needs_mending(graph: Graph) -> bool:
    return bool(graph.tier("core")) and bool(graph.faulty)


def _mend_graph(writer: Writer) -> Written:
    draft = writer.draft("validate --fix")
    fix(draft)
    return writer.commit(draft, guarded=False)
