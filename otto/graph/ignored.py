"""Keeping the nodes that git ignores, and their names, out of the files that it tracks."""

from __future__ import annotations

from otto.errors import NotWritten
from otto.graph.graph import Graph
from otto.layouts.project import checkout_root
from otto.text.display import counted, printable


def is_committable(folder: str, path: str) -> bool:
    """Whether git would commit a file at this path from a folder. The file need not exist yet."""
    if not checkout_root(folder):
        return False
    from otto.git import is_ignored  # `subprocess` is slow to import

    return not is_ignored(folder, path)


def quotable_in(graph: Graph, *paths: str) -> Graph:
    """The graph that files at these paths may be made from: as a clone has it, if git takes any."""
    if graph.ignored and any(is_committable(graph.root, path) for path in paths):
        return graph.without(graph.ignored)
    return graph


def left_out_notices(graph: Graph, quotable: Graph) -> list[str]:
    """A notice if `quotable_in` has left out any node."""
    if count := len(graph.by_path) - len(quotable.by_path):
        return [f"left out {counted(count, 'file')} that git ignores, since this may be committed"]
    return []


def require_stays_ignored(graph: Graph, source: str, destination: str) -> None:
    """Refuse to put the text of a node that git ignores in a file that it would commit."""
    if source in graph.ignored and is_committable(graph.root, destination):
        cause = f"git ignores {printable(source)}, but would commit {printable(destination)}"
        raise NotWritten(cause, "have git ignore that too, or `git add -f` the first to share it")
