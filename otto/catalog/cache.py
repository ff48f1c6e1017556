"""Nodes already read, kept in the user's cache folder. Losing it changes no answer."""

from __future__ import annotations

import marshal
import os
import re
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from otto.catalog.node import Node
from otto.catalog.stamps import cache_file, cache_folder, stamp_of
from otto.text.dates import DAY
from otto.text.faults import Fault

_KEEP = 30 * DAY
_BATCH = 250


def code_stamp(folder: str) -> int:
    """A number that changes with the code in `folder`, so that no cache outlives its parser."""
    try:
        with os.scandir(folder) as entries:
            return sum(stamp_of(entry.stat()) for entry in entries if entry.name.endswith(".py"))
    except OSError:  # run from a zip file
        return stamp_of(os.stat(os.path.dirname(os.path.dirname(folder))))


class NodeCache:
    """The nodes of one graph, by path, each with the stamp of the file it came from."""

    def __init__(self, root: str, layout: str, wanted: bool) -> None:
        self._file = cache_file(root, f"{layout}.nodes")
        maker = root, sys.version, code_stamp(os.path.dirname(__file__))
        self._key = repr(maker).encode() + b"\n"
        self.nodes: dict[str, Node] = {}
        with suppress(OSError, ValueError, EOFError, TypeError):
            self.nodes = self._load() if wanted else {}

    def _load(self) -> dict[str, Node]:
        nodes: dict[str, Node] = {}
        make: Any = tuple.__new__  # skips the keyword handling of Node(...)
        with open(self._file, "rb") as file:
            if file.read(len(self._key)) != self._key:
                return nodes
            while header := file.read(8):
                batch = file.read(min(int.from_bytes(header[:4], "big"), 1 << 28))
                if zlib.crc32(batch) != int.from_bytes(header[4:], "big"):
                    break
                for row in marshal.loads(batch):
                    node = make(Node, row)
                    nodes[row[0]] = node._replace(faults=tuple(Fault(*f) for f in node.faults))
        return nodes

    def save(self, nodes: list[Node]) -> None:
        """Replace the cache. It is written in batches, so that a large graph is not held twice."""
        save_cache(self._file, self._batches(nodes))

    def _batches(self, nodes: list[Node]) -> Iterator[bytes]:
        yield self._key
        for start in range(0, len(nodes), _BATCH):
            batch = marshal.dumps(
                [
                    (*n[:10], tuple(map(tuple, n.faults)), *n[11:])
                    for n in nodes[start : start + _BATCH]
                ]
            )
            yield len(batch).to_bytes(4, "big") + zlib.crc32(batch).to_bytes(4, "big")
            yield batch


def save_cache(file: str, pieces: Iterable[bytes]) -> None:
    """Replace a cache in one step, for its owner alone. A failure costs only speed."""
    temporary = f"{file}.{os.getpid()}.{id(pieces)}"
    with suppress(OSError):
        if not os.path.exists(file):
            prepare_cache_folder()
        try:
            with open(temporary, "wb", opener=_private) as stream:
                stream.writelines(pieces)
            os.replace(temporary, file)
        except OSError:
            os.unlink(temporary)


def prepare_cache_folder() -> None:
    """Make the folder, and drop from it the caches that nothing has used for a month."""
    os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
    with os.scandir(cache_folder()) as entries:
        for entry in entries:
            if re.match(r"(?s)[0-9a-f]{16}\..*(?:nodes|index|watch|vectors|html)", entry.name):
                seen = entry.stat()
                if time.time() - max(seen.st_atime, seen.st_mtime) > _KEEP:
                    os.unlink(entry.path)


def _private(file: str, flags: int) -> int:
    return os.open(file, flags, 0o600)
