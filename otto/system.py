"""The file operations in which Linux, macOS and Windows differ. Every hook imports this."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False  # the hooks around each tool call cannot afford more imports
if TYPE_CHECKING:
    from collections.abc import Callable

_JUNCTION_TAG = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` defines only on Windows
_RETRY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)  # seconds


def is_link(file: str) -> bool:
    """Whether this is a symlink, or a Windows junction, which `os.path.islink` does not count."""
    try:
        status = os.lstat(file)
    except (OSError, ValueError):
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def rename(source: str, target: str) -> None:
    """Put `source` in the place of `target`, in one step."""
    _retry_while_in_use(lambda: os.replace(source, target))


def remove(file: str) -> None:
    _retry_while_in_use(lambda: os.unlink(file))


def _retry_while_in_use(operation: Callable[[], None]) -> None:
    """Windows refuses to replace or delete a file that is open, as in a virus scanner or a reader.

    It reports that as a lack of permission, and so does a Windows share that is mounted elsewhere.
    """
    for pause in _RETRY_PAUSES:
        try:
            return operation()
        except PermissionError:
            time.sleep(pause)
    return operation()


def sync(fd: int) -> None:
    """Wait until a file is on the disk. On macOS, `fsync` leaves it in the drive's own cache."""
    if sys.platform != "win32":
        import fcntl  # Windows has no such module

        if hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):  # a network file system may lack it
                fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
                return
    os.fsync(fd)


def lock(fd: int, patience: float) -> bool:
    """Lock an open file until it is closed. False if another process holds it for too long.

    On Windows the lock is on the byte at the file's position, and keeps readers from that byte.
    """
    deadline = time.monotonic() + patience
    while not _try_lock(fd):
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def _try_lock(fd: int) -> bool:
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


def keep_owner(file: str, old: os.stat_result) -> None:
    """Give a file the owner and the group of the one that it replaces, as far as this user may."""
    if not hasattr(os, "chown"):
        return
    for owner in (old.st_uid, -1):  # only root can give a file away; others can keep its group
        with suppress(OSError):
            os.chown(file, owner, old.st_gid, follow_symlinks=False)
            return


def inherit_owner(file: str) -> None:
    """Give what root has just made to its folder's owner, who could not change it otherwise."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        folder = os.stat(os.path.dirname(file))
        if folder.st_uid != 0:
            keep_owner(file, folder)
