"""Moving the records that hooks have held in `.otto/` to the file that git carries."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from otto.graph.graph import Graph
from otto.store import disk
from otto.usage.held import held_files, held_lock
from otto.usage.jsonl import RecordFile, records_in
from otto.usage.records import append_records
from otto.usage.summary import Summary, open_records, summarize


def share_held(graph: Graph, path: str, new: Callable[[], Summary]) -> bool:
    """Move the records that are held for the file at `path`. Says whether that file changed.

    After a crash a record may be in both places. Its `otto_id` keeps it from being added twice.
    `new` gives an empty summary of such a file.
    """
    keeper, held_paths = held_files(graph.root, path)
    if not held_paths:
        return False
    shared = summarize(graph, path, new, with_held=False)  # this may be slow, so not under the lock
    if shared.failure:
        return False
    count = 0
    with held_lock(keeper):
        for held_path in held_files(graph.root, path)[1]:
            with disk.writing(held_path), ExitStack() as stack:
                if held := open_records(keeper, held_path, stack):
                    count += _append_new(graph, path, held, shared)
            disk.discard(disk.confine(keeper, held_path))
    return count > 0


def _append_new(graph: Graph, path: str, held: RecordFile, shared: Summary) -> int:
    """Append the held records that are not among the shared ones, and count them."""
    count = 0
    for block in held.blocks(0):
        records = [record for line in held.lines_of(block) for record in records_in(line)[0]]
        records = [record for record in records if not shared.is_repeat(record)]
        append_records(graph.root, path, records)
        count += len(records)
    return count
