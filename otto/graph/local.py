"""`.otto/`: what belongs to one clone of a graph, and stays out of git."""

from __future__ import annotations

import os
import re
import zlib
from contextlib import suppress

from otto.graph import disk
from otto.graph.checkout import branch_of
from otto.graph.files import is_link, locate, read_text_or_empty
from otto.graph.layouts import TEMPORARY, names_in

TYPE_CHECKING = False  # importing `typing` would slow the hook after each edit
if TYPE_CHECKING:
    from typing import IO

LOCAL = ".otto"
JOURNAL = f"{LOCAL}/journal"
PENDING = f"{JOURNAL}/pending.json"
_CLONE = f"{LOCAL}/clone"
_YEAR_2000 = 946684800
_DAY = 86400


def local_file(root: str, name: str) -> str:
    """The full path of `name` in `.otto/`. Creates that folder and its .gitignore if need be."""
    disk.create(disk.confine(root, f"{LOCAL}/.gitignore"), b"*\n")
    return disk.confine(root, f"{LOCAL}/{name}")


def remove_leftovers(root: str, paths: tuple[str, ...]) -> None:
    """Delete the temporary files that killed processes left: those at `paths`, and in `.otto/`.

    Nothing is deleted while a write is pending, since some may be its staged files.
    """
    leftovers = [locate(root, path) for path in paths]
    for folder in (f"{root}/{LOCAL}", f"{root}/{JOURNAL}", f"{root}/{LOCAL}/sessions"):
        if is_link(folder):  # never delete through a symlink, which may leave the graph
            break
        leftovers += [f"{folder}/{name}" for name in names_in(folder) if name.startswith(TEMPORARY)]
    if not os.path.lexists(f"{root}/{PENDING}"):
        for file in leftovers:
            disk.discard(file)


def known_clone_id(root: str) -> str:
    """This clone's random id, or empty if it has none yet."""
    text = (read_text_or_empty(root, _CLONE) or "").strip()
    return text if re.fullmatch("[0-9a-z]{1,16}", text) else ""


def clone_id(root: str) -> str:
    """This clone's random id, which is created on first use."""
    if not known_clone_id(root):
        with disk.writing(_CLONE):
            file = local_file(root, "clone")
            new_id = os.urandom(3).hex().encode() + b"\n"
            if not disk.create(file, new_id) and not known_clone_id(root):
                disk.replace(file, new_id)  # the file was there, but damaged
    return known_clone_id(root)


def branch_id(root: str, dry_run: bool) -> str:
    """An id for this branch of this clone. Files named with it never collide in a merge."""
    if dry_run and not known_clone_id(root):
        return "id"  # a placeholder, since a dry run may not create the clone's id
    clone = clone_id(root)
    branch = branch_of(root)
    if not branch:  # outside git
        return clone
    checksum = zlib.crc32(f"{clone} {branch}".encode())
    return f"{checksum:08x}"[:6]


def records_access_times(root: str) -> bool:
    """Whether reading a file under `root` updates its access time, tested on a temporary file."""
    try:
        with _temporary_file(root) as probe:
            probe.write(b"?")
            probe.seek(0)
            file = probe.fileno() if os.utime in os.supports_fd else probe.name
            os.utime(file, (_YEAR_2000, _YEAR_2000))
            probe.read()
            return os.fstat(probe.fileno()).st_atime > _YEAR_2000 + _DAY
    except OSError:  # the folder is read-only, so go by how it is mounted
        if not hasattr(os, "statvfs"):
            return True
        return not os.statvfs(root).f_flag & (getattr(os, "ST_NOATIME", 0) | os.ST_RDONLY)


def _temporary_file(folder: str) -> IO[bytes]:
    """An unbuffered file that is deleted on close. On Linux it leaves the folder's times alone."""
    if hasattr(os, "O_TMPFILE"):
        with suppress(OSError):  # not every file system has such files
            return open(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o600), "r+b", buffering=0)
    import tempfile  # slow to import

    return tempfile.TemporaryFile(dir=folder, prefix=TEMPORARY, buffering=0)
