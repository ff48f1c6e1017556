"""Telling that files have not changed, and where caches go. The hook needs it to import little."""

from __future__ import annotations

import os
import sys
import time
import zlib
from operator import attrgetter

# An edit within one tick of the file system's clock may leave every time as it was.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_CHANGED = "st_mtime_ns" if sys.platform == "win32" else "st_ctime_ns"
_STAMP_FIELDS = attrgetter(_CHANGED, "st_mtime_ns", "st_size", "st_ino")
_STAMPED = (".md", ".MD", ".Md", ".json", ".head")


def cache_folder() -> str:
    if folder := os.environ.get("OTTO_CACHE_DIR"):
        return folder
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual
    return os.path.join(os.path.expanduser(base), "otto")


def cache_file(root: str, suffix: str) -> str:
    """Where a cache of the graph at `root` goes. Names may collide, so its content says whose."""
    name = os.fsencode(root)
    return os.path.join(cache_folder(), f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}.{suffix}")


def stamp_of(status: os.stat_result) -> int:
    """A number that any edit changes, even one that keeps the size and modification time."""
    return hash(_STAMP_FIELDS(status))


def changed_at(status: os.stat_result) -> int:
    return int(getattr(status, _CHANGED))


def is_settled(changed_ns: int, now_ns: int) -> bool:
    """Whether a file is old enough that its next edit must change its stamp."""
    return now_ns - changed_ns > (_TICK_NS if changed_ns % 1_000_000_000 else _COARSE_TICK_NS)


def folder_stamp(root: str) -> int | None:
    """A number that changes with any file's name, or any node's text. None if it cannot be sure."""
    started, folders, names, stats = time.time_ns(), [root], [root], []
    try:
        while folders:
            names.append(folder := folders.pop())
            with os.scandir(folder) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == "." or name == "node_modules":
                        continue
                    names.append(name)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif name.endswith(_STAMPED):
                        stats.append(_STAMP_FIELDS(entry.stat()))
    except OSError:
        return None
    if stats and not is_settled(max(stats)[0], started):
        return None
    return hash((zlib.crc32(os.fsencode("\0".join(names))), tuple(stats)))
