"""Summarizing a file of records. The summary is cached, so that only new lines are read."""

from __future__ import annotations

import marshal
import os
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from typing import Any, TypeVar

from otto.errors import reason
from otto.graph.cache import cache_file, cache_key, fingerprint_of, load_checked, save_checked
from otto.graph.graph import Graph
from otto.text.dates import DAY, parse_seconds
from otto.text.display import counted
from otto.usage.recording import record_files
from otto.usage.records import Record, RecordFile, open_records, records_in

# Fewer new bytes than this are quicker to read again than the summary is to write.
SAVE_AFTER_BYTES = 64 * 1024
# A long first reading saves as it goes, so that a hook that runs out of time still gets further.
_CHECKPOINT_BYTES = 16 * 1024 * 1024
_MAX_NOTICES = 5
_ID_BUCKETS = 16_384
_seconds_of = lru_cache(maxsize=1024)(parse_seconds)  # many records share one second


class Summary:
    """The part that all summaries share: damaged lines, and the ids of records.

    A subclass folds each record into attributes that `marshal` can store. It goes by the names in
    the records, and not by nodes, so that it stays true when the graph changes.
    """

    def __init__(self) -> None:
        self.failure = ""  # why a file could not be read, with the cure
        self.valid_count = 0
        self.damaged_count = 0
        self.first_damaged: dict[str, str] = {}  # the cause, by place
        # Each `otto_id`, in one of a few long strings. A set would take six times the memory.
        self.ids: dict[int, str] = {}

    def add(self, name: str, time: float, record: Record) -> None:
        """Fold in a record of the node `name`. ValueError says what is wrong with the record."""
        raise NotImplementedError

    def settings(self) -> object:
        """What the summary depends on, besides its records."""
        return None

    def state(self) -> dict[str, Any]:
        return vars(self)

    def restore(self, state: dict[str, Any]) -> bool:
        """Load a cached `state`. Returns False, and loads nothing, if it is outdated."""
        vars(self).update(state)
        return True

    def _remember_id(self, record: Record) -> bool:
        """Add a record's `otto_id` to those seen. Returns False if the record is a duplicate."""
        record_id = record.get("otto_id")
        if not isinstance(record_id, str):
            return True
        quoted_id = ascii(record_id)
        bucket = zlib.crc32(quoted_id.encode()) % _ID_BUCKETS
        ids = self.ids.get(bucket, "")
        if quoted_id in ids:
            return False
        self.ids[bucket] = ids + quoted_id
        return True

    def add_line(self, path: str, number: int, line: str) -> None:
        """Add a line's records, or count the line as damaged. `number` is its line number."""
        records, is_valid = records_in(line)
        cause = "" if is_valid else "not a JSON object"
        for record in records:
            try:
                if self._remember_id(record):
                    name, seconds = _name_and_time(record)
                    self.add(name, seconds, record)
                    self.valid_count += 1
            except ValueError as error:
                cause = cause or str(error)
        if cause:
            self.damaged_count += 1
            if len(self.first_damaged) < _MAX_NOTICES:
                self.first_damaged[f"{path}:{number}"] = cause

    @property
    def is_unreadable(self) -> bool:
        """Whether a file cannot be opened, or over 90% of it is damaged, as when encrypted."""
        return bool(self.failure) or self.damaged_count > 9 * self.valid_count

    def notices(self, path: str) -> list[str]:
        if self.failure:
            return [self.failure]
        damaged = self.first_damaged.items()
        notices = [f"{place}: {cause}; fix or delete the line" for place, cause in damaged]
        if more := self.damaged_count - len(damaged):
            notices.append(f"{path}: {counted(more, 'more damaged line')}")
        return notices


S = TypeVar("S", bound=Summary)


def summarize(graph: Graph, path: str, new: Callable[[], S]) -> S:
    """The summary of the graph's file at `path`, and of this clone's own records for it.

    `new` gives an empty summary.
    """
    if not graph.layout.records_use:
        return new()
    with ExitStack() as stack:
        try:
            opened = [open_records(*place, stack) for place in record_files(graph.root, path)]
            files = [file for file in opened if file]
            summary = _summary_of(files, cache_key(graph.root, "usage"), new)
        except OSError as error:
            summary = new()
            cure = "make it an ordinary file in the graph that this user can read"
            summary.failure = f"cannot read {error.filename or path}: {reason(error)}; {cure}"
    summary.ids = {}  # They take most of its memory, and were needed only to skip repeats.
    return summary


def _summary_of(files: list[RecordFile], code_key: str, new: Callable[[], S]) -> S:
    """The summary of these files, read in order.

    Each file has a cache of the summary up to one of its lines. That cache is valid while the
    earlier files are unchanged, and this one still starts with the same bytes.
    """
    summary = new()
    if not files:
        return summary
    *earlier, last = files
    fingerprints = [fingerprint_of(os.fstat(file.stream.fileno())) for file in earlier]
    zone = (time.tzname, time.timezone)  # in which a time with no zone of its own is read
    cached_pass = _CachedPass(
        last, key=ascii((code_key, last.path, summary.settings(), zone, fingerprints))
    )
    if not cached_pass.resume(summary):
        summary = _summary_of(earlier, code_key, new)
    cached_pass.finish(summary)
    return summary


class _CachedPass:
    """One pass over a file, which starts where the cached one ended."""

    def __init__(self, file: RecordFile, key: str) -> None:
        self._file = file
        self._key = key
        self._cache = cache_file(file.stream.name, "summary")
        self._offset = self._checksum = self._line_count = self._saved_offset = 0

    def resume(self, summary: Summary) -> bool:
        """Load the cached summary and its position in the file. False if there is no valid one."""
        data = load_checked(self._cache, self._key)
        if data is None:
            return False
        offset, checksum, line_count, state = marshal.loads(data)
        if self._file.checksum(offset) != checksum:
            return False
        if not summary.restore(state):
            return False
        self._offset = self._saved_offset = offset
        self._checksum = checksum
        self._line_count = line_count
        return True

    def finish(self, summary: Summary) -> None:
        """Add the rest of the file to the summary."""
        is_at_line_end = True
        for block in self._file.blocks(self._offset):
            ends_line = block.endswith(self._file.line_end)
            if is_at_line_end:
                # The cache must end at a whole line, so save sooner if this block does not.
                self._save_after(_CHECKPOINT_BYTES if ends_line else SAVE_AFTER_BYTES, summary)
            for line in self._file.lines_of(block):
                self._line_count += 1
                summary.add_line(self._file.path, self._line_count, line)
            self._offset += len(block)
            self._checksum = zlib.crc32(block, self._checksum)
            is_at_line_end = ends_line
        if is_at_line_end:
            self._save_after(SAVE_AFTER_BYTES, summary)

    def _save_after(self, new_bytes: int, summary: Summary) -> None:
        """Cache the summary if at least `new_bytes` were read since it was last cached."""
        if self._offset - self._saved_offset < new_bytes:
            return
        data = marshal.dumps((self._offset, self._checksum, self._line_count, summary.state()))
        save_checked(self._cache, self._key, data)
        self._saved_offset = self._offset


def _name_and_time(record: Record) -> tuple[str, float]:
    """A record's node and its time in seconds. ValueError says what is wrong with them."""
    name, written = record.get("node"), record.get("ts")
    if not isinstance(name, str) or not isinstance(written, str):
        raise ValueError('"node" and "ts" must both be strings')
    try:
        seconds = _seconds_of(written)
    except ValueError as error:
        raise ValueError(f'"ts" {error}') from None
    if seconds < DAY:
        raise ValueError('"ts" is a clock\'s zero')
    return name, seconds
