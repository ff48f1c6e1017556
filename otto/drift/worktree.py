"""The files of a checkout as they are now, committed or not."""

from __future__ import annotations

import os
import stat
import time
from itertools import accumulate

from otto import files
from otto.catalog.stamps import changed_at, is_settled, stamp_of
from otto.git import git_output, split_paths
from otto.layouts.paths import GENERATED
from otto.text.decoding import NotText

LARGEST_FILE = 2 * 1024 * 1024  # past this, a file is data and not code
# The tags of `git ls-files -t`.
_UNTRACKED = "?"
_NOT_CHECKED_OUT = "S"


class Worktree:
    """A checkout's files. `stamps` has each that git does not ignore, by its path from `top`.

    `unstaged` are the files that were added or deleted, and that git's index does not yet show so.
    `is_settled` says that no file is so new that it could change again and keep its stamp.
    """

    def __init__(self, top: str) -> None:
        self.top = top
        self.stamps: dict[str, int] = {}
        self.unstaged: set[str] = set()
        self.is_sparse = False
        now = time.time_ns()
        self.is_settled = True
        listing = git_output(top, "ls-files", "-z", "-t", "-c", "-o", "--exclude-standard")
        for entry in split_paths(listing):
            tag, path = entry[0], entry[2:]
            try:
                status = os.lstat(files.locate(top, path))
            except OSError:
                if tag == _NOT_CHECKED_OUT:
                    self.stamps[path] = 0
                    self.is_sparse = True
                else:
                    self.unstaged.add(path)
                continue
            # `validate` may just have written a generated file, whose text bears on nothing here.
            is_generated = path.rpartition("/")[2] in GENERATED
            self.stamps[path] = 0 if is_generated else stamp_of(status)
            if not is_generated and not is_settled(changed_at(status), now):
                self.is_settled = False
            if tag == _UNTRACKED:
                self.unstaged.add(path)

    def prefix_of(self, folder: str) -> str | None:
        """A folder's path from the top, as in `docs/memory/` or ``. None if it is outside."""
        if not files.is_inside(self.top, folder):
            return None
        path = files.relative(folder, self.top)
        return "" if path == "." else f"{path}/"

    def has(self, path: str) -> bool:
        """Whether a path is a file, even one that git ignores, or may be one in a submodule.

        A folder does not count, since git leaves one behind if it holds an ignored file.
        """
        return os.path.isfile(files.locate(self.top, path)) or self.is_in_submodule(path)

    def is_in_submodule(self, path: str) -> bool:
        """Whether git lists a folder above a path as one entry, as it does another repository."""
        folders = folders_above(path)
        return any(folder in self.stamps or folder[:-1] in self.stamps for folder in folders)

    def read(self, path: str) -> bytes | None:
        """A file's bytes. None if it is a symlink, is too large to be code, or cannot be read."""
        file = files.locate(self.top, path)
        try:
            status = os.lstat(file)
            if not stat.S_ISREG(status.st_mode) or status.st_size > LARGEST_FILE:
                return None
            return files.read_bytes(file, status)
        except (OSError, NotText):
            return None


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, the nearest first: `a/b/` and `a/` for `a/b/c`."""
    return list(accumulate(f"{name}/" for name in path.split("/")[:-1]))[::-1]
