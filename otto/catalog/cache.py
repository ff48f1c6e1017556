"""Files in the user's cache folder. Losing or damaging one changes no answer."""

from __future__ import annotations

import os
import re
import sys
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from otto.catalog.stamps import cache_folder, stamp_of

_KEEP_SECONDS = 30 * 24 * 60 * 60
_CACHE_NAME = r"(?s)[0-9a-f]{16}\..*(?:nodes|index|watch|code|dates|summary|prefix|vectors|html)"
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
# The packages whose code decides what node a file makes.
_READING_PACKAGES = ("text", "layouts", "catalog")


def cache_key(root: str, *packages: str) -> str:
    """What a cache must have been made from: this graph, this Python, and this version of Otto.

    `packages` are those of Otto that its content depends on, besides the ones that read nodes.
    """
    folders = (os.path.join(_PACKAGE, name) for name in (*_READING_PACKAGES, *packages))
    return ascii((root, sys.version, [code_stamp(folder) for folder in folders]))


@cache
def code_stamp(folder: str) -> int:
    """A number that changes with the Python files in `folder`."""
    try:
        with os.scandir(folder) as entries:
            return sum(stamp_of(entry.stat()) for entry in entries if entry.name.endswith(".py"))
    except OSError:  # Otto is run from a zip file
        return stamp_of(os.stat(os.path.dirname(_PACKAGE)))


def load_checked(file: str, key: str) -> bytes | None:
    """The data that `save_checked` stored under this key, or None if it is gone or damaged."""
    expected = key.encode()
    with suppress(OSError), open(file, "rb", buffering=0) as stream:
        if stream.read(len(expected)) == expected:
            checksum = stream.read(4)
            data = stream.readall()
            if checksum == _checksum(data):
                return data
    return None


def save_checked(file: str, key: str, data: bytes) -> None:
    save_cache(file, [key.encode(), _checksum(data), data])


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")


def save_cache(file: str, pieces: Iterable[bytes]) -> None:
    """Replace a cache in one step, for its owner alone. A failure costs only speed."""
    temporary = f"{file}.{os.getpid()}.{id(pieces)}"
    with suppress(OSError):
        if not os.path.exists(file):
            prepare_cache_folder()
        try:
            with open(temporary, "wb", opener=_open_private) as stream:
                stream.writelines(pieces)
            os.replace(temporary, file)
        except OSError:
            os.unlink(temporary)


def prepare_cache_folder() -> None:
    """Make the folder, and drop from it the caches that nothing has used for a month."""
    os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
    with os.scandir(cache_folder()) as entries:
        for entry in entries:
            if re.match(_CACHE_NAME, entry.name):
                status = entry.stat()
                if time.time() - max(status.st_atime, status.st_mtime) > _KEEP_SECONDS:
                    os.unlink(entry.path)


def _open_private(file: str, flags: int) -> int:
    return os.open(file, flags, 0o600)
