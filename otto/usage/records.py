"""Files of one JSON object a line, in which a damaged line costs no other."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

from otto.catalog.node import Node
from otto.errors import reason
from otto.files import portable, read_optional
from otto.graph.graph import Graph
from otto.store import disk
from otto.text.decoding import BOM, UTF8, NotText, decode, marked_encoding

Record = dict[str, Any]
_DECODER = json.JSONDecoder()


class Records:
    """One such file. Reading it gathers notices of what could not be read."""

    def __init__(self, graph: Graph, path: str) -> None:
        self._graph, self._path = graph, path
        self._damaged: dict[int, str] = {}
        self._failure = ""
        self._nodes: dict[str, Node | None] = {}

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(self._lines(), 1):
            if line := line.strip(" \t\r\x1a" + BOM):
                records = _objects(line)
                if records is None:
                    self.reject(number, "not a JSON object")
                    records = _salvage(line)
                for record in records:
                    yield number, record

    def reject(self, number: int, cause: str) -> None:
        self._damaged.setdefault(number, cause)

    def node(self, name: str) -> Node | None:
        """The node that a record means by a name, alias or path. It may be gone."""
        if node := self._graph.names.exact.get(name):
            return node
        if name not in self._nodes:
            path = name.replace("\\", "/").removeprefix(portable(self._graph.root) + "/")
            names = self._graph.names
            by_path = self._graph.by_path.get(path)
            found = [by_path] if by_path else names.find(name) or names.find(path)
            self._nodes[name] = found[0] if len(found) == 1 else None
        return self._nodes[name]

    @property
    def notices(self) -> list[str]:
        shown = list(self._damaged.items())[:5]
        notices = [f"{self._path}:{n}: {cause}; mend or delete the line" for n, cause in shown]
        if more := len(self._damaged) - len(shown):
            notices.append(f"{self._path}: {more:,} more damaged lines")
        return [self._failure] if self._failure else notices

    def _lines(self) -> list[str]:
        if not self._graph.layout.is_ours:
            return []
        try:
            data = read_optional(self._graph.root, self._path) or b""
        except (OSError, NotText) as error:
            cure = "make it readable, or move its oldest lines out of the graph"
            self._failure = f"cannot read {self._path}: {reason(error)}; {cure}"
            return []
        try:
            return decode(data)[0].split("\n")
        except NotText:
            return _mixed_lines(data)


def _mixed_lines(data: bytes) -> list[str]:
    """The lines of a file that a crash padded with NULs, or that two shells added to."""
    plain = data.replace(b"\0", b"").replace(b"\xff\xfe", b"").replace(b"\xfe\xff", b"")
    return plain.decode(errors="replace").split("\n")


def _objects(line: str) -> list[Record] | None:
    """The objects that fill a line: one, unless an appender left out its line end."""
    records: list[Record] = []
    while line:
        try:
            record, end = _DECODER.raw_decode(line)
        except (ValueError, RecursionError):
            return None
        if not isinstance(record, dict) or len(records) == 100:
            return None
        records.append(record)
        line = line[end:].lstrip()
    return records


def _salvage(line: str) -> list[Record]:
    """The whole record that was appended straight after a torn one."""
    start = line.rfind("{")
    return (start > 0 and _objects(line[start:])) or []


def append_records(root: str, path: str, records: list[Record]) -> None:
    """Add records, on a line of their own even after a torn one, in the file's encoding."""
    if not records:
        return
    with disk.writing(path):
        file = disk.confine(root, path)
        encoding, ended = _ending(file)
        lines = "".join([json.dumps(record) + "\n" for record in records])
        disk.append(file, (lines if ended else "\n" + lines).encode(encoding))


def _ending(file: str) -> tuple[str, bool]:
    """A file's encoding, and whether its last line is finished."""
    if not os.path.isfile(file):
        return UTF8, True
    with open(file, "rb") as existing:
        encoding = marked_encoding(existing.read(4)) or UTF8
        existing.seek(max(0, existing.seek(0, os.SEEK_END) - 4))
        tail = existing.read()
    return encoding, not tail or tail.endswith("\n".encode(encoding))
