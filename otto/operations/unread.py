"""Notices about the files of a graph that Otto could not read, or did not."""

from __future__ import annotations

from otto.graph.graph import Graph
from otto.text.display import listed


def unsearched_notices(graph: Graph) -> list[str]:
    """A notice if there is nothing to search, or if some files could not be read."""
    if not graph.nodes_with_lobes:
        return ["there is no markdown in this folder"]
    paths = [
        prefix + node.path
        for prefix, lobe in graph.with_lobes()
        for node in lobe.faulty
        if node.is_unreadable
    ]
    paths += [path for path, fault in graph.faults if fault.law == "unreadable"]
    if not paths:
        return []
    return [f"could not read {listed(paths, 3)}, so only the name is searched"]


def symlink_notices(graph: Graph) -> list[str]:
    """A notice of the symlinks in another tool's memory, where they break no law."""
    paths = [path for path, fault in graph.faults if fault.law == "symlink"]
    if graph.layout.is_ours or not paths:
        return []
    return [f"these symlinks were not followed: {listed(paths)}"]
