"""Reading transcripts line by line, and counting what cannot be read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import BinaryIO

from otto.progress import Progress
from otto.transcripts.claude_code import ClaudeCodeReader
from otto.transcripts.codex import CodexReader
from otto.transcripts.steps import Step, TranscriptReader, UnknownRecord

_LONGEST_LINE = 8 * 1024 * 1024  # bytes. Hosts cut a command's output, so a longer one is an image
_READERS = (ClaudeCodeReader, CodexReader)
_JOB = "replaying (MB)"
_MEGABYTE = 1_000_000
# Neither host promises a format, so any field may be missing or of another type.
_MISREADS = (
    UnknownRecord,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


class Transcripts:
    """Some files. The counts are complete once `steps` has ended."""

    def __init__(self, files: list[str], progress: Progress | None) -> None:
        self.sessions: set[str] = set()
        self.unread_lines = 0
        self.unread_files: list[str] = []
        self._files = files
        self._progress = progress
        sizes = [os.path.getsize(file) for file in files if os.path.isfile(file)]
        self._megabytes = sum(sizes) // _MEGABYTE
        self._read_bytes = 0

    def steps(self) -> Iterator[Step]:
        """Every step, once, though a session that is resumed or forked repeats its parent's."""
        seen: set[int] = set()  # hashes, which keep this small
        for file in self._files:
            for step in self._steps_in(file):
                identity = hash((step.id, step.command, step.files))
                if identity not in seen:
                    seen.add(identity)
                    self.sessions.add(step.context.session)
                    yield step

    def _steps_in(self, file: str) -> Iterator[Step]:
        try:
            with open(file, "rb") as stream:
                is_text = stream.peek().lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"")
                if is_text or file.endswith(".jsonl"):
                    yield from self._read(stream, file)
                else:
                    self.unread_files.append(file)
        except OSError:
            self.unread_files.append(file)

    def _read(self, stream: BinaryIO, file: str) -> Iterator[Step]:
        reader: TranscriptReader | None = None
        unread_lines = 0
        for line in self._lines(stream):
            try:
                record = json.loads(line)
                reader = reader or _reader_for(record, file)
                steps = list(reader.read(record))
            except _MISREADS:
                unread_lines += 1
                continue
            yield from steps
        if reader:
            self.unread_lines += unread_lines
            yield from reader.unfinished()
            self.sessions.add(reader.session)
        elif unread_lines:
            self.unread_files.append(file)

    def _lines(self, stream: BinaryIO) -> Iterator[bytes]:
        """The lines that are not blank. One over the limit is given as empty, which is no JSON."""
        is_overlong = False
        while piece := stream.readline(_LONGEST_LINE):
            was_overlong = is_overlong
            is_overlong = len(piece) == _LONGEST_LINE and not piece.endswith(b"\n")
            if not was_overlong and not piece.isspace():
                yield b"" if is_overlong else piece
            megabytes = self._read_bytes // _MEGABYTE
            self._read_bytes += len(piece)
            if self._progress and megabytes < self._read_bytes // _MEGABYTE <= self._megabytes:
                self._progress(_JOB, self._read_bytes // _MEGABYTE, self._megabytes)


def _reader_for(record: dict[str, object], file: str) -> TranscriptReader:
    """The reader of the host that writes such a record."""
    for reader in _READERS:
        if record.get("type") in reader.record_types:
            return reader(session=file)
    raise UnknownRecord
