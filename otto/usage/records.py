"""Adding to a file of records, at once or by way of `.otto/`."""

from __future__ import annotations

import json
import os

from otto.errors import OttoError
from otto.files import portable
from otto.graph.graph import Graph
from otto.store import disk
from otto.store.lock import Busy
from otto.text.decoding import UTF8, encoding_of
from otto.usage.held import held_file, held_lock, spare_file
from otto.usage.jsonl import Record
from otto.usage.prefix import appending


def path_of(graph: Graph, name: str) -> str | None:
    """The path of the node that a record means by a name, alias or path, unless it is gone."""
    if name in graph.names.paths:
        return graph.names.paths[name]
    root = portable(graph.root).replace("\\", "/")
    path = name.replace("\\", "/").removeprefix(root + "/")
    if path in graph.by_path:
        return path
    nodes = graph.names.find(name) or graph.names.find(path)
    return nodes[0].path if len(nodes) == 1 else None


def hold_records(root: str, path: str, records: list[Record]) -> None:
    """Keep records out of git's sight until `share_held` adds them to the file.

    This never waits, since a hook calls it while the agent waits for an answer.
    """
    if records:
        # The id must be the last key, which is where `share_held` looks for it.
        marked = [record | {"otto_id": os.urandom(6).hex()} for record in records]
        keeper, held = held_file(root, path)
        try:
            with held_lock(keeper, patience=0):
                append_records(keeper, held, marked)
        except Busy:
            with disk.writing(held):
                disk.create(disk.confine(keeper, spare_file(held)), _lines(marked).encode())


def _lines(records: list[Record]) -> str:
    return "".join([json.dumps(record) + "\n" for record in records])


def append_records(root: str, path: str, records: list[Record]) -> None:
    """Add records, on a line of their own even after a torn one, in the file's encoding."""
    if not records:
        return
    with disk.writing(path):
        file = disk.confine(root, path)
        if os.path.exists(file) and not os.path.isfile(file):  # to open a pipe would wait for ever
            raise OttoError(f"{path} is no regular file", "delete it")
        encoding, ended = _encoding_and_ending(file)
        lines = _lines(records)
        data = (lines if ended else "\n" + lines).encode(encoding)
        with appending(file, len(data)):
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
