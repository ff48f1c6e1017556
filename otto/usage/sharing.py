"""Moving the records that hooks have held in `.otto/` to the file that git carries."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack

from otto.store import disk
from otto.usage.held import held_files, held_lock
from otto.usage.jsonl import BLOCK_BYTES, RecordFile, records_in
from otto.usage.records import append_records
from otto.usage.summary import open_records

# The id is a held record's last key. The brace shows that the record was written to its end.
_RECORD_ID = rb'"otto_id": "([0-9a-f]+)"\}'


def share_held(root: str, path: str) -> bool:
    """Move the records that are held for the file at `path`. Says whether that file changed.

    After a crash a record may be in both places. It is not added again if it is near the file's
    end, and its `otto_id` makes it count once in any case.
    """
    keeper, held_paths = held_files(root, path)
    if not held_paths:
        return False
    count = 0
    with held_lock(keeper):
        shared_ids = _latest_ids(root, path)
        for held_path in held_files(root, path)[1]:
            with disk.writing(held_path), ExitStack() as stack:
                if held := open_records(keeper, held_path, stack):
                    count += _append_new(root, path, held, shared_ids)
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


def _append_new(root: str, path: str, held: RecordFile, shared_ids: set[str]) -> int:
    """Append the held records that are not among the shared ones, and count them."""
    count = 0
    for block in held.blocks(0):
        records = [record for line in held.lines_of(block) for record in records_in(line)[0]]
        records = [record for record in records if str(record.get("otto_id")) not in shared_ids]
        append_records(root, path, records)
        count += len(records)
    return count
