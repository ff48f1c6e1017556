"""Telling which access times are reads, and which have another explanation."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import pairwise

from otto.catalog.node import Node
from otto.files import SAME_MOMENT, is_edit
from otto.graph.graph import Graph
from otto.store.checkout import git_folder
from otto.text.dates import DAY

# Opening a node to stamp its review is not use, however long the editor stays open.
_REVIEWING = 3600.0


def access_times(graph: Graph) -> Iterator[tuple[str, int, bool]]:
    """The path and access time of each shelf node, and whether that time is a read."""
    moments = sorted(
        [accessed for accessed, _ in graph.times.values()] + _git_index_time(graph.root)
    )
    swept = {
        time for pair in pairwise(moments) if pair[1] - pair[0] <= SAME_MOMENT for time in pair
    }
    for node in graph.shelf:
        if node.path in graph.times:
            accessed, modified = graph.times[node.path]
            edited = is_edit(accessed, modified) or (
                is_edit(accessed, modified, _REVIEWING) and _was_reviewed(node, modified)
            )
            yield node.path, int(max(accessed, DAY)), not edited and accessed not in swept


def _was_reviewed(node: Node, modified: float) -> bool:
    reviewed = node.time_of("reviewed")
    return bool(reviewed and reviewed.timestamp() > modified - 2 * DAY)


def _git_index_time(root: str) -> list[float]:
    git = git_folder(root)
    if git and os.path.isfile(index := os.path.join(git, "index")):
        return [os.path.getmtime(index)]
    return []
