"""One writer at a time. It is an operating system lock, so it is released if its process dies."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from otto.errors import OttoError
from otto.graph import disk, files
from otto.graph.local import LOCAL, PENDING, local_file

LOCK = f"{LOCAL}/lock"
TIMEOUT = 60.0


class Busy(OttoError):
    """Another process held the lock for longer than this one would wait."""


@contextmanager
def locked(root: str, timeout: float = TIMEOUT) -> Iterator[None]:
    """Hold the write lock for the block. Raises Busy after waiting `timeout` seconds."""
    with disk.writing(f"{LOCAL}/lock"):
        fd = disk.open_or_create(local_file(root, "lock"), os.O_RDWR)
    try:
        if not files.lock(fd, timeout):
            message = f"another process has been writing to this graph for {timeout:g} seconds"
            raise Busy(message, "let it finish or stop it, then try again")
        yield
    finally:
        os.close(fd)


def unfinished_notices(root: str) -> list[str]:
    """A notice if a pending write cannot be read, or if the process that began it has died."""
    if error := unreadable_write(root):
        return [str(error)]
    pending = f"{root}/{PENDING}"
    if not os.path.lexists(pending) or _is_locked(root):
        return []
    if not os.path.lexists(pending):  # its writer finished between the two checks above
        return []
    return ["a write was left unfinished; `otto validate`, or any write, will finish or drop it"]


def unreadable_write(root: str) -> OttoError | None:
    """The error from reading the journal's pending entry, which blocks every write. Or None."""
    if not os.path.lexists(f"{root}/{PENDING}"):
        return None
    from otto.graph.journal import Journal  # `json` is slow to import

    try:
        Journal(root).pending()
    except OttoError as error:
        return error
    return None


def _is_locked(root: str) -> bool:
    """Whether some process holds the graph's lock. This neither waits nor writes."""
    try:
        fd = os.open(disk.confine(root, LOCK), os.O_RDONLY)
    except (OSError, OttoError):
        return False
    try:
        return not files.lock(fd, timeout=0)
    finally:
        os.close(fd)
