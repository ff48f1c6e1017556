"""Files of one JSON object a line, in which a damaged line costs no other."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from itertools import chain
from typing import Any

from otto.errors import reason
from otto.files import portable, read_optional
from otto.graph.graph import Graph
from otto.store import disk
from otto.store.local import LOCAL
from otto.text.decoding import BOM, UTF8, NotText, decode, marked_encoding
from otto.usage.held import held_file, held_files, held_lock

Record = dict[str, Any]
_DECODER = json.JSONDecoder()
_PADDING = " \t\r\x1a" + BOM
_MOST_NOTICES = 5
_MOST_IN_A_LINE = 100


class Records:
    """One such file, and after it the records that are held for it in `.otto/`.

    Reading it gathers notices of what could not be read.
    """

    def __init__(self, graph: Graph, path: str) -> None:
        self._graph = graph
        self._path = path
        self._damaged: dict[str, str] = {}  # the cause, by place
        self._failure = ""
        self._found: dict[str, str | None] = {}

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        """Each record with its place, such as `access-log.jsonl:12`. No `otto_id` comes twice."""
        # The held ones are read first. A wrap that moves them meanwhile then loses none.
        keeper, paths = held_files(self._graph.root, self._path)
        held = [record for path in paths for record in self._records_in(keeper, path)]
        seen_ids = set()
        for place, record in chain(self._records_in(self._graph.root, self._path), held):
            record_id = record.get("otto_id")
            if isinstance(record_id, str):
                if record_id in seen_ids:
                    continue
                seen_ids.add(record_id)
            yield place, record

    def _records_in(self, root: str, path: str) -> Iterator[tuple[str, Record]]:
        for number, line in enumerate(self._lines(root, path), 1):
            line = line.strip(_PADDING)
            records = _objects(line)
            if records is None:
                self.reject(f"{path}:{number}", "not a JSON object")
                records = _salvage(line)
            for record in records:
                yield f"{path}:{number}", record

    def reject(self, place: str, cause: str) -> None:
        """Note that a line is damaged, for `notices`."""
        self._damaged.setdefault(place, cause)

    def share_held(self) -> bool:
        """Move the held records to the file that git carries. Says whether that changed.

        After a crash they may be in both. Their `otto_id` then keeps them from counting twice.
        """
        keeper, paths = held_files(self._graph.root, self._path)
        if not paths:
            return False
        with held_lock(keeper):
            records = [record for place, record in self if place.startswith(LOCAL)]
            if self._failure:
                return False
            append_records(self._graph.root, self._path, records)
            for path in held_files(self._graph.root, self._path)[1]:
                disk.discard(disk.confine(keeper, path))
        return bool(records)

    def path_of(self, name: str) -> str | None:
        """The path of the node that a record means by a name, alias or path, unless it is gone."""
        names = self._graph.names
        if name in names.paths:
            return names.paths[name]
        if name not in self._found:
            path = name.replace("\\", "/").removeprefix(portable(self._graph.root) + "/")
            if path in self._graph.by_path:
                self._found[name] = path
            else:
                nodes = names.find(name) or names.find(path)
                self._found[name] = nodes[0].path if len(nodes) == 1 else None
        return self._found[name]

    @property
    def notices(self) -> list[str]:
        if self._failure:
            return [self._failure]
        shown = list(self._damaged.items())[:_MOST_NOTICES]
        notices = [f"{place}: {cause}; mend or delete the line" for place, cause in shown]
        if len(self._damaged) > len(shown):
            notices.append(f"{self._path}: {len(self._damaged) - len(shown):,} more damaged lines")
        return notices

    def _lines(self, root: str, path: str) -> list[str]:
        if not self._graph.layout.is_ours:
            return []
        try:
            data = read_optional(root, path) or b""
        except (OSError, NotText) as error:
            cure = "make it readable, or move its oldest lines out of the graph"
            self._failure = f"cannot read {path}: {reason(error)}; {cure}"
            return []
        try:
            return decode(data)[0].split("\n")
        except NotText:
            return _lines_without_nuls(data)


def _lines_without_nuls(data: bytes) -> list[str]:
    """The lines of a file that a crash padded with NULs, or that two shells added to."""
    plain = data.replace(b"\0", b"").replace(b"\xff\xfe", b"").replace(b"\xfe\xff", b"")
    return plain.decode(errors="replace").split("\n")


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


def _salvage(line: str) -> list[Record]:
    """The whole record that was appended straight after a torn one."""
    start = line.rfind("{")
    if start <= 0:
        return []
    return _objects(line[start:]) or []


def hold_records(root: str, path: str, records: list[Record]) -> None:
    """Keep records out of git's sight until `Records.share_held` adds them to the file."""
    if records:
        marked = [record | {"otto_id": os.urandom(6).hex()} for record in records]
        keeper, held = held_file(root, path)
        with held_lock(keeper):
            append_records(keeper, held, marked)


def append_records(root: str, path: str, records: list[Record]) -> None:
    """Add records, on a line of their own even after a torn one, in the file's encoding."""
    if not records:
        return
    with disk.writing(path):
        file = disk.confine(root, path)
        encoding, ended = _encoding_and_ending(file)
        lines = "".join([json.dumps(record) + "\n" for record in records])
        disk.append(file, (lines if ended else "\n" + lines).encode(encoding))


def _encoding_and_ending(file: str) -> tuple[str, bool]:
    """A file's encoding, and whether its last line is finished."""
    if not os.path.isfile(file):
        return UTF8, True
    with open(file, "rb") as existing:
        encoding = marked_encoding(existing.read(4)) or UTF8
        existing.seek(max(0, existing.seek(0, os.SEEK_END) - 4))
        tail = existing.read()
    return encoding, not tail or tail.endswith("\n".encode(encoding))
