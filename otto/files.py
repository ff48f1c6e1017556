"""Reading files without leaving a trace in their access times."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress

from otto.text.decoding import NotText, decode

FILE_LIMIT = 64 * 1024 * 1024
SAME_MOMENT = 0.05  # file times within so many seconds come from one action
NO_ATIME: int = getattr(os, "O_NOATIME", 0)
# O_NONBLOCK keeps a named pipe from hanging the open.
_READ: int = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
_UTF8_NAMES = sys.getfilesystemencoding() == "utf-8"


def portable(name: str) -> str:
    """A name from the system, read as UTF-8 whatever the locale."""
    return name if _UTF8_NAMES else os.fsencode(name).decode(errors="surrogateescape")


def locate(root: str, path: str) -> str:
    """The system's name for `path` in the graph at `root`."""
    if not _UTF8_NAMES:
        path = os.fsdecode(path.encode(errors="surrogateescape"))
    return f"{root}/{path}"


def relative(file: str, root: str) -> str:
    """The path of a file as the graph at `root` would write it."""
    with suppress(ValueError):  # on Windows, no relative path leads to another drive
        file = os.path.relpath(file, root)
    return portable(file).replace(os.sep, "/")


def is_inside(root: str, file: str) -> bool:
    """Whether `file`, with every symlink followed, lies in the real folder `root`."""
    return os.path.join(os.path.realpath(file), "").startswith(os.path.join(root, ""))


def read_bytes(file: str, status: os.stat_result | None = None) -> bytes:
    """A regular file's bytes. `status` saves a second look at a file that was just listed."""
    status = status or os.stat(file)
    if not stat.S_ISREG(status.st_mode):
        raise NotText("it is not a regular file")
    if status.st_size > FILE_LIMIT:
        raise NotText(f"it has {status.st_size:,} bytes, over the limit of 64 MiB a file")
    try:
        fd = os.open(file, _READ | NO_ATIME)
    except PermissionError:  # only the file's owner may ask for O_NOATIME
        fd = os.open(file, _READ)
    try:
        data = os.read(fd, status.st_size + 1)
        # Any other length means a short read, or a file that changed since `status`.
        while len(data) != status.st_size and (more := os.read(fd, 1 << 20)):
            data += more
    finally:
        os.close(fd)
    return data


def restore_access_time(file: str, status: os.stat_result) -> bool:
    """Put back the access time of `status`, if it moved and the file is otherwise unchanged.

    Only shelf nodes are worth it, since it makes git read the file again.
    """
    try:
        now = os.stat(file)
        is_unchanged = (now.st_ctime_ns, now.st_mtime_ns) == (
            status.st_ctime_ns,
            status.st_mtime_ns,
        )
        if now.st_atime_ns == status.st_atime_ns or not is_unchanged:
            return False
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError:
        return False  # not ours to set: the librarian will take these reads for a sweep
    return True


def read_unnoticed(file: str) -> bytes:
    """A file's bytes, leaving its access time as it was on every system."""
    status = os.stat(file)
    data = read_bytes(file, status)
    if not NO_ATIME:
        restore_access_time(file, status)
    return data


def is_access_from_edit(accessed: float, modified: float, edit_seconds: float = 1.0) -> bool:
    """Whether a file's access time comes from writing it, and so does not show that it was read.

    An editor reads a file up to `edit_seconds` before it saves it, and a new file gets both of its
    times at the same moment.
    """
    return modified - edit_seconds <= accessed <= modified + SAME_MOMENT


def read_optional(root: str, path: str) -> bytes | None:
    """The bytes of a file of the graph; None if it is absent, or a symlink that leads out."""
    file = locate(root, path)
    if not os.path.exists(file) or not is_inside(root, file):
        return None
    return read_bytes(file)


def read_generated(root: str, path: str) -> str | None:
    """The text of a file that Otto can make again, so an unreadable one counts as empty."""
    try:
        data = read_optional(root, path)
        return None if data is None else decode(data)
    except (OSError, NotText):
        return ""


def upward(folder: str, top: str | None = None) -> list[str]:
    """A folder and those that hold it, nearest first. They end at `top`, if that is among them."""
    parent = os.path.dirname(folder)
    return [folder] if folder in (parent, top) else [folder, *upward(parent, top)]
