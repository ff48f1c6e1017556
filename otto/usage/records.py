"""Files of one JSON object a line, of any size. A damaged line does not affect the others."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, BinaryIO

from otto.errors import OttoError
from otto.graph import disk
from otto.graph.files import is_inside, locate
from otto.text.decoding import BOM, UTF8, encoding_of

Record = dict[str, Any]
BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 16 << 20  # a longer line is read in pieces, each of which is damaged
_DECODER = json.JSONDecoder()
_PADDING = " \t\r\x1a" + BOM
_MAX_IN_A_LINE = 100


class RecordFile:
    """An open file of records. `path` is what a message calls it."""

    def __init__(self, path: str, stream: BinaryIO) -> None:
        self.path = path
        self.stream = stream
        self.encoding = encoding_of(stream.read(4))
        self.line_end = "\n".encode(self.encoding)
        self._carriage_return = "\r".encode(self.encoding)

    def blocks(self, offset: int) -> Iterator[bytes]:
        """The bytes from `offset` on, in blocks of whole lines. Only a huge line is split."""
        self.stream.seek(offset)
        while block := self.stream.read(BLOCK_BYTES):
            while not (end := self._last_line_end(block)) and len(block) < _MAX_LINE_BYTES:
                more = self.stream.read(BLOCK_BYTES)
                if not more:
                    break
                block += more
            block = block[: end or len(block)]
            yield block
            offset = self.stream.seek(offset + len(block))

    def checksum(self, length: int) -> int:
        """The CRC-32 of the file's first `length` bytes."""
        checksum = 0
        self.stream.seek(0)
        for start in range(0, length, BLOCK_BYTES):
            checksum = zlib.crc32(self.stream.read(min(BLOCK_BYTES, length - start)), checksum)
        return checksum

    def _last_line_end(self, block: bytes) -> int:
        """The offset after the last line end in a block, or 0."""
        for line_end in (self.line_end, self._carriage_return):
            if line_end in block:
                return block.rindex(line_end) + len(line_end)
        return 0

    def lines_of(self, block: bytes) -> list[str]:
        """The lines in one of `blocks`."""
        if not block.strip(b"\0"):
            return ["\0"]  # a crash left this in place of lines, which is damage to report
        for line_end in (self._carriage_return + self.line_end, self._carriage_return):
            block = block.replace(line_end, self.line_end)
        # Each line is decoded alone, since in UTF-16 a stray byte shifts all that follows it.
        lines = block.removesuffix(self.line_end).split(self.line_end)
        # A crash can pad a file with NULs.
        return [line.decode(self.encoding, "replace").replace("\0", "") for line in lines]


def records_in(line: str) -> tuple[list[Record], bool]:
    """The records in a line, and whether it is undamaged.

    A damaged line may still end in a whole record, which was appended straight after a torn one.
    """
    line = line.strip(_PADDING)
    records = _parse_objects(line)
    if records is not None:
        return records, True
    start = line.rfind("{")
    return (_parse_objects(line[start:]) or [] if start > 0 else []), False


def _parse_objects(line: str) -> list[Record] | None:
    """The JSON objects that make up a line, or None if it holds anything else.

    There is more than one only if a writer left out a line end.
    """
    records: list[Record] = []
    while line:
        try:
            record, end = _DECODER.raw_decode(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(record, dict) or len(records) == _MAX_IN_A_LINE:
            return None
        records.append(record)
        if end == len(line):
            break
        line = line[end:].lstrip()
    return records


def open_records(root: str, path: str, stack: ExitStack) -> RecordFile | None:
    """A file of the graph, open until the stack closes. None if there is none."""
    file = locate(root, path)
    if not os.path.lexists(file):
        return None
    if not (os.path.isfile(file) and is_inside(root, file)):
        raise OSError(0, "It is no regular file, or a symlink that leads out", path)
    try:
        return RecordFile(path, stack.enter_context(open(file, "rb")))
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def append_records(root: str, path: str, records: list[Record]) -> None:
    """Add records, on a line of their own even after a torn one, in the file's encoding."""
    if not records:
        return
    with disk.writing(path):
        file = disk.confine(root, path)
        if os.path.exists(file) and not os.path.isfile(file):  # to open a pipe would wait for ever
            raise OttoError(f"{path} is no regular file", "delete it")
        encoding, ended = _encoding_and_ending(file)
        lines = "".join([json.dumps(record) + "\n" for record in records])
        data = (lines if ended else "\n" + lines).encode(encoding)
        disk.append(file, data)


def _encoding_and_ending(file: str) -> tuple[str, bool]:
    """A file's encoding, and whether its last line is finished."""
    if not os.path.isfile(file):
        return UTF8, True
    with open(file, "rb") as existing:
        encoding = encoding_of(existing.read(4))
        existing.seek(max(0, existing.seek(0, os.SEEK_END) - 4))
        tail = existing.read()
    return encoding, not tail or tail.endswith("\n".encode(encoding))
