"""Adding records to the file that git carries, such as those that hooks have held in `.otto/`."""

from __future__ import annotations

import json
import os
import re
from contextlib import ExitStack

from otto.graph.graph import Graph
from otto.graph.ignored import is_committable
from otto.store import disk
from otto.store.local import local_file
from otto.usage.held import held_files, held_lock, private_file
from otto.usage.jsonl import BLOCK_BYTES, Record, RecordFile, records_in
from otto.usage.records import append_records, path_of
from otto.usage.summary import open_records

# The id is a held record's last key. The brace shows that the record was written to its end.
_RECORD_ID = rb'"otto_id": "([0-9a-f]+)"\}'


def share_records(graph: Graph, path: str, records: list[Record]) -> int:
    """Append records to the file at `path`, and count them. Private ones stay in `.otto/`."""
    paths = {name: path_of(graph, name) for name in {str(record.get("node")) for record in records}}
    private = _private_names(graph, path, paths)
    keeper, private_path = private_file(graph.root, path)
    kept = set(private)
    # The private file may have records of a node that is now gone, so it gets the later ones too.
    if os.path.exists(f"{keeper}/{private_path}"):
        kept.update(name for name, node in paths.items() if not node)
    if kept:
        with disk.writing(private_path):
            disk.make_folder(local_file(keeper, "private"), mode=0o700)
        append_records(keeper, private_path, [one for one in records if one.get("node") in kept])
    shared = [record for record in records if record.get("node") not in private]
    append_records(graph.root, path, shared)
    return len(shared)


def _private_names(graph: Graph, path: str, paths: dict[str, str | None]) -> set[str]:
    """Of some names, each with its node's path, those that the file at `path` must not reveal.

    They are of nodes that git ignores, and of nodes that are gone and that the file has never
    named, which git may have ignored.
    """
    ignored = {name for name, node in paths.items() if node and node in graph.ignored}
    gone = {name for name, node in paths.items() if not node}
    if not (ignored or gone) or not is_committable(graph.root, path):
        return set()
    with disk.writing(path), ExitStack() as stack:
        file = open_records(graph.root, path, stack) if gone else None
        for block in file.blocks(0) if file else ():
            gone = {name for name in gone if json.dumps(name).encode() not in block}
    return ignored | gone


def share_held(graph: Graph, path: str) -> bool:
    """Move the records that are held for the file at `path`. Says whether that file changed.

    After a crash a record may be in both places. It is not added again if it is near the file's
    end, and its `otto_id` makes it count once in any case.
    """
    root = graph.root
    keeper, held_paths = held_files(root, path)
    if not held_paths:
        return False
    count = 0
    with held_lock(keeper):
        shared_ids = _latest_ids(root, path)
        for held_path in held_files(root, path)[1]:
            with disk.writing(held_path), ExitStack() as stack:
                if held := open_records(keeper, held_path, stack):
                    count += _append_new(graph, path, held, shared_ids)
            disk.discard(disk.confine(keeper, held_path))
    return count > 0


def _latest_ids(root: str, path: str) -> set[str]:
    """The ids of the records in the last block of a file.

    They are picked out of the bytes, since parsing thousands of records would slow every wrap.
    """
    with disk.writing(path), ExitStack() as stack:
        file = open_records(root, path, stack)
        if file is None:
            return set()
        size = file.stream.seek(0, os.SEEK_END)
        file.stream.seek(max(0, size - BLOCK_BYTES))
        # Without its zero bytes, an id in a UTF-16 file reads as it does in UTF-8.
        end = file.stream.read().replace(b"\0", b"")
    return {record_id.decode() for record_id in re.findall(_RECORD_ID, end)}


def _append_new(graph: Graph, path: str, held: RecordFile, shared_ids: set[str]) -> int:
    """Append the held records that are not among the shared ones, and count them."""
    count = 0
    for block in held.blocks(0):
        records = [record for line in held.lines_of(block) for record in records_in(line)[0]]
        records = [record for record in records if str(record.get("otto_id")) not in shared_ids]
        count += share_records(graph, path, records)
    return count
