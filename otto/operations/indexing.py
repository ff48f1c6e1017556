"""Regenerating GRAPH.md and _TRIPWIRES.md, so that an old index never replaces a newer one."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.render.index import generated_files
from otto.store.generated import Publisher
from otto.store.local import JOURNAL, PENDING, remove_leftovers
from otto.store.lock import Busy, locked, unfinished

_PATIENCE = 5.0  # seconds
_CURE = "make the folder writable, or use --check, which writes nothing"


class IndexLock(NamedTuple):
    """The outcome of trying for the write lock.

    `is_ready`: this process holds it, and no write is left unfinished.
    `is_busy`: another process holds it, so the index must be left alone.
    """

    notices: list[str]
    is_ready: bool = False
    is_busy: bool = False


def has_journal(root: str) -> bool:
    """Whether any command has ever begun a write in this clone of the graph."""
    return os.path.isdir(f"{root}/{JOURNAL}")


@contextmanager
def index_lock(root: str) -> Iterator[IndexLock]:
    """Keep writers out, if that can be done. Load the graph inside this block.

    A graph that no command has written to is not locked, so that it gains no `.otto/` folder.
    """
    with ExitStack() as stack:
        yield _try_lock(root, stack) if has_journal(root) else IndexLock([])


def _try_lock(root: str, stack: ExitStack) -> IndexLock:
    try:
        stack.enter_context(locked(root, _PATIENCE))
        if not os.path.lexists(f"{root}/{PENDING}"):
            return IndexLock([], is_ready=True)
        from otto.store.transaction import recover  # slow to import, and only needed after a crash

        return IndexLock(recover(root), is_ready=True)
    except Busy:
        notice = "another process is writing, and will refresh the index itself"
        return IndexLock([notice], is_busy=True)
    except OttoError as error:
        return IndexLock([str(error)] if unfinished(root) else [])


def load_and_regenerate(
    loader: GraphLoader, only_if: Callable[[Graph], bool] = lambda graph: True
) -> tuple[Graph, Publisher]:
    """The graph, and an account of the generated files written. Another tool's memory has none."""
    root, layout = loader.place()
    if not layout.is_ours:
        return loader.graph(), Publisher(root, _CURE)
    with index_lock(root) as lock:
        graph = loader.graph()
        return graph, regenerate(graph, lock) if only_if(graph) else Publisher(root, _CURE)


def regenerate(graph: Graph, lock: IndexLock, only_lobes: bool = False) -> Publisher:
    """Write the generated files of a graph and its lobes. The result lists what was written."""
    publisher = Publisher(graph.root, _CURE)
    publisher.notices += lock.notices
    if lock.is_busy or not graph.tier("core"):
        return publisher
    for prefix, lobe in graph.with_lobes():
        remove_leftovers(lobe.root, lobe.temporaries)
        if prefix or not only_lobes:
            publish_index(lobe, publisher, prefix)
    return publisher


def publish_index(graph: Graph, publisher: Publisher, prefix: str = "") -> None:
    """Write one graph's index and tripwires, if it has a core. `prefix` leads to its folder."""
    if graph.tier("core"):
        for path, lines in generated_files(graph).items():
            publisher.publish(prefix + path, lines)
