"""Atomic file writes: a reader, or a crash, finds all of the old bytes or all of the new."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from otto.errors import OttoError, reason
from otto.graph import files
from otto.graph.files import is_access_from_edit, locate, portable
from otto.graph.layouts import TEMPORARY

_BINARY: int = getattr(os, "O_BINARY", 0)
_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)
_SANDBOX_CURE = (
    "Codex's sandbox lets a command write only below the folder where Codex started: "
    "use the otto MCP tool of the same name, or ask to run this outside the sandbox"
)
_STAGING_ATTEMPTS = 10
_APPEND_TIMEOUT = 5.0  # seconds
_LOCK_OFFSET = 1 << 40  # past the end of any file, so that a lock on Windows blocks no reader


def confine(root: str, path: str) -> str:
    """The full path for `path` under `root`. Raises if it leaves `root` or crosses a symlink."""
    parts = path.split("/")
    forbidden = "\\:\0" if os.name == "nt" else "\0"
    if any(part in ("", ".", "..") for part in parts) or any(char in path for char in forbidden):
        raise OttoError(f'"{_printable(path)}" is not a path inside the graph', "use a plain one")
    for depth in range(len(parts)):
        step = "/".join(parts[: depth + 1])
        if files.is_link(locate(root, step)):
            message = f"{_printable(step)} is a symlink or a junction, and Otto writes through none"
            raise OttoError(message, "put the real file or folder in its place")
    return locate(root, path)


def require_folders(root: str, path: str) -> None:
    """Raise if a parent folder of `path` is in fact a file."""
    while path := path.rpartition("/")[0]:
        file = locate(root, path)
        if os.path.lexists(file) and not os.path.isdir(file):
            message = f"{_printable(path)} is a file, so nothing can be put inside it"
            raise OttoError(message, "choose another folder, or rename that file")


@contextmanager
def writing(path: str, cure: str = "let this user write there, then try again") -> Iterator[None]:
    """Turn an OSError in the block into an OttoError that says why `path` cannot be written."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cure = "free some disk space, then try again"
        elif error.errno in _DENIED and "CODEX_THREAD_ID" in os.environ:
            cure = _SANDBOX_CURE
        elif isinstance(error, PermissionError) and sys.platform == "win32":
            cure = f"close any program that has it open, or {cure}"
        raise OttoError(f"cannot write {_printable(path)}: {reason(error)}", cure) from error


def make_folder(folder: str, mode: int = 0o777) -> None:
    """Create a folder and any missing parents. It is no error if the folder exists."""
    if os.path.isdir(folder):
        return
    folder = os.path.abspath(folder)
    if not os.path.lexists(parent := os.path.dirname(folder)) and parent != folder:
        make_folder(parent)
    os.makedirs(folder, mode, exist_ok=True)
    files.inherit_owner(folder)


def open_or_create(file: str, flags: int) -> int:
    """Open a file, creating it if need be, and return its descriptor."""
    try:
        return os.open(file, flags | _BINARY)
    except FileNotFoundError:
        fd = os.open(file, flags | _BINARY | os.O_CREAT, 0o666)
    files.inherit_owner(file)
    return fd


def replace(file: str, data: bytes, mode: int | None = None) -> None:
    """Write `file` atomically. It keeps its permissions unless `mode` is given."""
    make_folder(os.path.dirname(file))
    _write_atomically(file, data, mode, files.rename)


def create(file: str, data: bytes) -> bool:
    """Write a new file atomically. Returns False, and changes nothing, if it exists."""
    if os.path.lexists(file):
        return False
    make_folder(os.path.dirname(file))
    try:
        _write_atomically(file, data, None, _link_or_rename)
    except FileExistsError:
        return False
    return True


def stage(file: str, data: bytes, temporary: str, mode: int | None = None) -> None:
    """Write and sync the new content of `file` under the name `temporary`.

    The temporary file gets the owner of `file`, and its permissions unless `mode` is given. It also
    gets its access time if that records a read, so that an edit does not erase the sign of use.
    """
    old = os.stat(file) if os.path.exists(file) else None
    if old and mode is None:
        mode = stat.S_IMODE(old.st_mode)
    fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode or 0o666)
    try:
        try:
            if old:
                files.keep_owner(temporary, old)
            else:
                files.inherit_owner(temporary)
            if mode is not None:
                os.chmod(temporary, mode)
            _write_all(fd, data)
            files.sync(fd)
        finally:
            os.close(fd)
        if old and not is_access_from_edit(old.st_atime, old.st_mtime):
            os.utime(temporary, ns=(old.st_atime_ns, os.stat(temporary).st_mtime_ns))
    except OSError:
        discard(temporary)
        raise


def create_marker(file: str) -> bool:
    """Create an empty file, without syncing it. Returns False if it exists."""
    try:
        os.close(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
    except FileExistsError:
        return False
    files.inherit_owner(file)
    return True


def append(file: str, data: bytes, is_durable: bool = True) -> None:
    """Add to the end of a file, without splitting or overwriting what another process adds.

    That takes a lock, since on Windows and NFS `O_APPEND` seeks and writes in two steps.
    """
    fd = open_or_create(file, os.O_WRONLY | os.O_APPEND)
    try:
        with suppress(OSError):  # where there are no locks, it is still better to append
            if sys.platform == "win32":
                os.lseek(fd, _LOCK_OFFSET, os.SEEK_SET)
            files.lock(fd, _APPEND_TIMEOUT)
        _write_all(fd, data)
        if is_durable:
            files.sync(fd)
    finally:
        os.close(fd)


def discard(file: str) -> None:
    """Delete a file, if it is there and can be deleted."""
    with suppress(OSError):
        os.unlink(file)


def sync_folder(folder: str) -> None:
    """Sync a folder where the system allows it, so that a rename in it survives a power cut."""
    with suppress(OSError):
        fd = os.open(folder, os.O_RDONLY)
        try:
            files.sync(fd)
        finally:
            os.close(fd)


@contextmanager
def new_folder(folder: str, dry_run: bool) -> Iterator[str]:
    """Create a folder if need be, and yield its real path. A dry run uses a temporary instead."""
    if dry_run and not os.path.exists(folder):
        import tempfile  # slow to import, and the hooks import this file

        with tempfile.TemporaryDirectory() as empty:
            yield os.path.realpath(empty)
        return
    with writing(portable(folder), "name a folder that this user can make or write in"):
        make_folder(folder)
    yield os.path.realpath(folder)


def add_files(root: str, contents: dict[str, bytes]) -> list[str]:
    """Write each file of `contents` that does not exist yet, and return the paths written."""
    added = []
    for path, data in contents.items():
        with writing(path):
            is_free = not os.path.lexists(f"{root}/{path}")  # even a symlink is left alone
            if is_free and create(confine(root, path), data):
                added.append(path)
    return added


def _link_or_rename(temporary: str, file: str) -> None:
    """Give a temporary file its final name. Raises FileExistsError if that name is taken."""
    try:
        os.link(temporary, file)  # unlike a rename, this fails if another process came first
    except FileExistsError:
        raise
    except OSError:  # a file system with no hard links
        files.rename(temporary, file)


def _write_atomically(
    file: str, data: bytes, mode: int | None, move: Callable[[str, str], None]
) -> None:
    """Write the bytes to a temporary file, then call `move(temporary, file)`.

    Retries if the temporary file vanishes: another process may delete it as a crash's leftover.
    """
    folder = os.path.dirname(file)
    for attempts_left in reversed(range(_STAGING_ATTEMPTS)):
        temporary = f"{folder}/{TEMPORARY}{os.urandom(6).hex()}"
        try:
            stage(file, data, temporary, mode)
            move(temporary, file)
            break
        except FileNotFoundError:
            if not attempts_left:
                raise
        finally:
            discard(temporary)
    sync_folder(folder)


def _write_all(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]


def _printable(path: str) -> str:
    from otto.text.display import printable  # too slow to import after every edit of a file

    return printable(path)
