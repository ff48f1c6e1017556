"""Reading a file of one JSON object a line, of any size. A damaged line costs no other."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from otto.text.decoding import BOM, UTF8, NotText, decode, decode_as, marked_encoding

Record = dict[str, Any]
BLOCK_BYTES = 1 << 20
_DECODER = json.JSONDecoder()
_PADDING = " \t\r\x1a" + BOM
_MOST_IN_A_LINE = 100


class RecordFile:
    """An open file of records. `path` is what a message calls it."""

    def __init__(self, path: str, stream: BinaryIO) -> None:
        self.path = path
        self.stream = stream
        self.encoding = marked_encoding(stream.read(4)) or UTF8
        self.line_end = "\n".encode(self.encoding)

    def blocks(self, offset: int) -> Iterator[bytes]:
        """The bytes from `offset` on, in pieces that end where a line does, if one does."""
        self.stream.seek(offset)
        while block := self.stream.read(BLOCK_BYTES):
            for line_end in (self.line_end, "\r".encode(self.encoding)):
                if line_end in block:
                    block = block[: block.rindex(line_end) + len(line_end)]
                    break
            yield block
            offset = self.stream.seek(offset + len(block))

    def lines_of(self, block: bytes) -> list[str]:
        """The lines in one of `blocks`."""
        if self.encoding != UTF8:
            with suppress(NotText):
                return decode_as(block, self.encoding).removesuffix("\n").split("\n")
        # A crash can pad a file with NULs, and two shells can add to it in two encodings.
        block = block.replace(b"\0", b"").replace(b"\xff\xfe", b"").replace(b"\xfe\xff", b"")
        return [decode(line)[0] for line in block.splitlines()]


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
