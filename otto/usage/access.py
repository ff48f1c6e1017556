"""Telling which access times are reads, and which have another explanation."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter

from otto.catalog.node import Node
from otto.files import SAME_MOMENT, is_access_from_edit
from otto.graph.graph import Graph
from otto.store.checkout import git_folder
from otto.text.dates import DAY

# Opening a node to stamp its review is not use, however long the editor stays open.
_REVIEW_SECONDS = 3600.0


def access_times(graph: Graph) -> Iterator[tuple[str, int, bool]]:
    """The path and access time of each shelf node, and whether that time is a read.

    It is not if the file's own edit explains it, or a sweep: a program such as grep or git that
    touched another file at the same moment.
    """
    all_accesses = sorted([*map(itemgetter(0), graph.times.values()), *_git_index_time(graph.root)])
    for path in graph.shelf_paths:
        if path not in graph.times:
            continue
        accessed, modified = graph.times[path]
        is_explained = (
            is_access_from_edit(accessed, modified)
            or _is_in_sweep(accessed, all_accesses)
            or _is_review(graph.by_path[path], accessed, modified)
        )
        yield path, int(max(accessed, DAY)), not is_explained


def _is_in_sweep(accessed: float, all_accesses: list[float]) -> bool:
    """Whether another of these sorted times, which include `accessed`, is at the same moment."""
    index = bisect_left(all_accesses, accessed)
    around = all_accesses[max(0, index - 1) : index + 2]
    return any(later - earlier <= SAME_MOMENT for earlier, later in pairwise(around))


def _is_review(node: Node, accessed: float, modified: float) -> bool:
    """Whether the file was opened only to give it a new `reviewed:` date."""
    if not is_access_from_edit(accessed, modified, _REVIEW_SECONDS):
        return False
    reviewed = node.time_of("reviewed")
    return reviewed is not None and reviewed.timestamp() > modified - 2 * DAY


def _git_index_time(root: str) -> list[float]:
    """When git last wrote its index, if it has one. It reads files just before that."""
    git = git_folder(root)
    if git and os.path.isfile(index := os.path.join(git, "index")):
        return [os.path.getmtime(index)]
    return []
