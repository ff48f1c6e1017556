"""Telling that files have not changed, and where caches go. The hook needs it to import little."""

from __future__ import annotations

import os
import sys
import zlib
from operator import attrgetter

# An edit within one tick of the file system's clock may leave every time as it was.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000
_CHANGED = "st_mtime_ns" if sys.platform == "win32" else "st_ctime_ns"
_STAMP_FIELDS = attrgetter(_CHANGED, "st_mtime_ns", "st_size", "st_ino")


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
    """When a file last changed in any way, in nanoseconds."""
    return int(getattr(status, _CHANGED))


def is_settled(changed_ns: int, now_ns: int) -> bool:
    """Whether a file is old enough that its next edit must change its stamp."""
    return now_ns - changed_ns > (_TICK_NS if changed_ns % 1_000_000_000 else _COARSE_TICK_NS)
