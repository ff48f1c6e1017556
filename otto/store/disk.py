"""Writing one file so that a reader, or a crash, finds all of the old bytes or all of the new."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from otto.errors import OttoError, reason
from otto.files import is_access_from_edit, locate

TEMPORARY = ".otto-tmp-"
_BINARY: int = getattr(os, "O_BINARY", 0)


def confine(root: str, path: str) -> str:
    """The file for `path`, which must lie in the graph and be reached through no symlink."""
    parts = path.split("/")
    forbidden = "\\:\0" if os.name == "nt" else "\0"
    if any(part in ("", ".", "..") for part in parts) or any(char in path for char in forbidden):
        raise OttoError(f'"{_shown(path)}" is not a path inside the graph', "use a plain one")
    for depth in range(len(parts)):
        step = "/".join(parts[: depth + 1])
        if os.path.islink(locate(root, step)):
            message = f"{_shown(step)} is a symlink, and Otto writes through none"
            raise OttoError(message, "put the real file or folder in its place")
    return locate(root, path)


def require_folders(root: str, path: str) -> None:
    """Refuse a path that leads through a file, as if that were a folder."""
    while path := path.rpartition("/")[0]:
        file = locate(root, path)
        if os.path.lexists(file) and not os.path.isdir(file):
            message = f"{_shown(path)} is a file, so nothing can be put inside it"
            raise OttoError(message, "choose another folder, or rename that file")


@contextmanager
def writing(path: str, cure: str = "let this user write there, then try again") -> Iterator[None]:
    """Turn a failure to write `path` into an error that names its cause."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cure = "free some disk space, then try again"
        raise OttoError(f"cannot write {_shown(path)}: {reason(error)}", cure) from error


def replace(file: str, data: bytes, mode: int | None = None) -> None:
    """Give `file` these bytes in one step, and the permissions `mode` or else those it has."""
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    temporary = stage(file, data, _temporary_name(folder), mode)
    try:
        os.replace(temporary, file)
    except OSError:
        discard(temporary)
        raise
    sync_folder(folder)


def create(file: str, data: bytes) -> bool:
    """Make `file`, whole, unless it is there. Says whether this call made it."""
    if os.path.lexists(file):
        return False
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    temporary = stage(file, data, _temporary_name(folder))
    try:
        os.link(temporary, file)  # unlike a rename, this fails if another process came first
    except FileExistsError:
        return False
    except OSError:  # a file system with no hard links
        os.replace(temporary, file)
    finally:
        discard(temporary)
    sync_folder(folder)
    return True


def stage(file: str, data: bytes, temporary: str, mode: int | None = None) -> str:
    """Put on disk, under the name `temporary`, what is to become `file`.

    It takes the permissions `mode`, or else those of `file`. It keeps the access time of `file`
    if that may record a read, so that an edit does not wipe out the sign that a node was used.
    """
    old = os.stat(file) if os.path.exists(file) else None
    if old and mode is None:
        mode = stat.S_IMODE(old.st_mode)
    fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode or 0o666)
    try:
        try:
            if mode is not None:
                os.chmod(temporary, mode)
            _write_and_sync(fd, data)
        finally:
            os.close(fd)
        if old and not is_access_from_edit(old.st_atime, old.st_mtime):
            os.utime(temporary, ns=(old.st_atime_ns, os.stat(temporary).st_mtime_ns))
    except OSError:
        discard(temporary)
        raise
    return temporary


def append(file: str, data: bytes) -> None:
    """Add to the end of a file in one write, which other appenders cannot split."""
    fd = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND | _BINARY, 0o666)
    try:
        _write_and_sync(fd, data)
    finally:
        os.close(fd)


def discard(file: str) -> None:
    """Delete a file, if it is there and can be deleted."""
    with suppress(OSError):
        os.unlink(file)


def sync_folder(folder: str) -> None:
    """Make a rename last through a power cut, on the systems that can."""
    with suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)


def _temporary_name(folder: str) -> str:
    return f"{folder}/{TEMPORARY}{os.urandom(6).hex()}"


def _write_and_sync(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]
    os.fsync(fd)


def _shown(path: str) -> str:
    from otto.text.display import printable  # too slow to import after every edit of a file

    return printable(path)
