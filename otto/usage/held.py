"""Where the records that hooks make wait for a wrap.

Reads in a worktree are kept in a file in the main checkout, so that they outlast the worktree. A
wrap in the worktree takes that file, and one in the main checkout takes them all.
"""

from __future__ import annotations

import os
import zlib
from contextlib import AbstractContextManager

from otto.layouts.layout import names_in
from otto.layouts.project import lasting_root
from otto.store.local import LOCAL
from otto.store.lock import locked

_PATIENCE = 5.0  # seconds
# Sightings tell of one copy's access times, and so stay with that copy.
_LASTING = "access-log.jsonl"


def held_file(root: str, name: str) -> tuple[str, str]:
    """The graph that keeps what is held for the file `name` of the one at `root`, and its path."""
    keeper = lasting_root(root) if name == _LASTING else root
    if keeper == root:
        return root, f"{LOCAL}/{name}"
    return keeper, f"{LOCAL}/{zlib.crc32(os.fsencode(root)):08x}-{name}"


def held_files(root: str, name: str) -> tuple[str, list[str]]:
    """The graph that keeps the held files for `name`, and those that a wrap at `root` takes."""
    keeper, own = held_file(root, name)
    paths = [f"{LOCAL}/{other}" for other in sorted(names_in(f"{keeper}/{LOCAL}"))]
    ending = own.removeprefix(f"{LOCAL}/")
    return keeper, [path for path in paths if path.endswith(ending)]


def private_file(root: str, name: str) -> tuple[str, str]:
    """The graph and the path of the records for the file `name` that no wrap may share."""
    keeper, _ = held_file(root, name)
    return keeper, f"{LOCAL}/private/{name}"


def spare_file(held: str) -> str:
    """A new name for records that cannot be added to a held file now. `held_files` finds it."""
    return held.replace("/", f"/{os.urandom(6).hex()}-")


def held_lock(keeper: str, patience: float = _PATIENCE) -> AbstractContextManager[None]:
    """The lock for adding to held files and emptying them. The graph's own may be held for long."""
    return locked(keeper, patience, "held-lock")
