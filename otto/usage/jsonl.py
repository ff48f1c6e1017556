"""Reading a file of one JSON object a line, of any size. A damaged line costs no other."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from otto.text.decoding import BOM, encoding_of

Record = dict[str, Any]
BLOCK_BYTES = 1 << 20
_LONGEST_LINE_BYTES = 16 << 20  # a longer line is read in pieces, each of which is damaged
_DECODER = json.JSONDecoder()
_PADDING = " \t\r\x1a" + BOM
_MOST_IN_A_LINE = 100


class RecordFile:
    """An open file of records. `path` is what a message calls it."""

    def __init__(self, path: str, stream: BinaryIO) -> None:
        self.path = path
        self.stream = stream
        self.encoding = encoding_of(stream.read(4))
        self.line_end = "\n".encode(self.encoding)
        self._carriage_return = "\r".encode(self.encoding)

    def blocks(self, offset: int) -> Iterator[bytes]:
        """The bytes from `offset` on, in pieces that end where a line does, if one does."""
        self.stream.seek(offset)
        while block := self.stream.read(BLOCK_BYTES):
            while not (end := self._last_line_end(block)) and len(block) < _LONGEST_LINE_BYTES:
                more = self.stream.read(BLOCK_BYTES)
                if not more:
                    break
                block += more
            block = block[: end or len(block)]
            yield block
            offset = self.stream.seek(offset + len(block))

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
    """The records in a line, and whether it is sound.

    A damaged line may still end in a whole record, which was appended straight after a torn one.
    """
    line = line.strip(_PADDING)
    records = _objects(line)
    if records is not None:
        return records, True
    start = line.rfind("{")
    return (_objects(line[start:]) or [] if start > 0 else []), False


def _objects(line: str) -> list[Record] | None:
    """The objects that fill a line: one, unless an appender left out its line end.

    None if the line holds anything else.
    """
    records: list[Record] = []
    while line:
        try:
            record, end = _DECODER.raw_decode(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(record, dict) or len(records) == _MOST_IN_A_LINE:
            return None
        records.append(record)
        line = line[end:].lstrip()
    return records
