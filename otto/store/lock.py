"""One writer at a time. The system holds the lock, so it ends with the process that took it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from otto.errors import OttoError
from otto.store import disk
from otto.store.local import LOCAL, PENDING, local_file

LOCK = f"{LOCAL}/lock"
PATIENCE = 60.0


class Busy(OttoError):
    """Another process held the lock for longer than this one would wait."""


@contextmanager
def locked(root: str, patience: float = PATIENCE, name: str = "lock") -> Iterator[None]:
    """Hold the graph's lock, or another by its name. Raises Busy after `patience` seconds."""
    with disk.writing(f"{LOCAL}/{name}"):
        fd = os.open(local_file(root, name), os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(fd):
            if time.monotonic() >= deadline:
                message = f"another process has been writing to this graph for {patience:g} seconds"
                raise Busy(message, "let it finish or stop it, then try again")
            time.sleep(0.005)
        yield
    finally:
        os.close(fd)


def unfinished(root: str) -> list[str]:
    """A notice, if a write was begun and its process is gone."""
    pending = f"{root}/{PENDING}"
    if not os.path.lexists(pending) or _is_held(root):
        return []
    if not os.path.lexists(pending):  # its writer finished between the two checks above
        return []
    return ["a write was left unfinished; `otto validate`, or any write, will settle it"]


def _is_held(root: str) -> bool:
    """Whether some process is writing now. This neither waits nor writes."""
    try:
        fd = os.open(disk.confine(root, LOCK), os.O_RDONLY)
    except (OSError, OttoError):
        return False
    try:
        return not _try_lock(fd)
    finally:
        os.close(fd)


def _try_lock(fd: int) -> bool:
    """Lock the open file unless another process has, and say whether that worked."""
    try:
        if sys.platform == "win32":
            import msvcrt  # each system has only one of these two modules

            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
