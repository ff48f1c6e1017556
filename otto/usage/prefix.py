"""Knowing that a file still starts with the bytes that were once read from it.

That takes a checksum of them all. To spare it, the cache notes the file's stamp once the checksum
has been found right, and Otto's own appends carry that note forward.
"""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from otto.catalog.cache import load_checked, save_checked
from otto.catalog.stamps import cache_file, changed_at, is_settled, stamp_of

Prefix = tuple[int, int]  # the length and the CRC-32 of a file's first bytes
_CHUNK = 1 << 18


def starts_with(stream: BinaryIO, prefix: Prefix) -> bool:
    status = os.fstat(stream.fileno())
    if _load_note(stream.name, status) == repr(prefix).encode():
        return True
    length, expected = prefix
    checksum = 0
    stream.seek(0)
    for start in range(0, length, _CHUNK):
        checksum = zlib.crc32(stream.read(min(_CHUNK, length - start)), checksum)
    if checksum != expected:
        return False
    note_prefix(stream.name, status, prefix)
    return True


def note_prefix(file: str, status: os.stat_result, prefix: Prefix) -> None:
    """Note that the file starts so. `status` is from before those bytes were read."""
    if is_settled(changed_at(status), time.time_ns()):
        _save_note(file, status, repr(prefix).encode())


@contextmanager
def appending(file: str, size: int) -> Iterator[None]:
    """Around an append of `size` bytes: keep what is known of the file's start."""
    before = os.stat(file) if os.path.exists(file) else None
    yield
    if before and (note := _load_note(file, before)):
        after = os.stat(file)
        if (after.st_ino, after.st_size) == (before.st_ino, before.st_size + size):
            _save_note(file, after, note)


def _load_note(file: str, status: os.stat_result) -> bytes | None:
    return load_checked(cache_file(file, "prefix"), f"{stamp_of(status)}\n")


def _save_note(file: str, status: os.stat_result, note: bytes) -> None:
    save_checked(cache_file(file, "prefix"), f"{stamp_of(status)}\n", note)
