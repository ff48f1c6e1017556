"""Which files of a folder belong to its graph."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from otto.errors import OttoError, reason
from otto.graph.files import is_inside, is_link, locate, portable, relative
from otto.graph.layouts import CORE, GENERATED, TEMPORARY, Layout
from otto.text.display import printable
from otto.text.problems import Problem, parse_problem

_BATCH_SIZE = 250
# The status of a listed file. What Windows lists with a name can be out of date, and has no inode.
status_of: Callable[[os.DirEntry[str]], os.stat_result] = (
    os.stat if sys.platform == "win32" else os.DirEntry.stat
)


class Listing:
    """The files under `root`, as paths with forward slashes. Lobes are named, not entered.

    The lists are complete once `memory_files` has been read to its end.
    """

    def __init__(self, root: str, excluded: tuple[str, ...], layout: Layout) -> None:
        self.attachments: list[str] = []
        self.lobes: list[str] = []
        self.skipped_folders: list[str] = []  # excluded, or not memory in this layout
        self.temporaries: list[str] = []
        self.folders: list[str] = []  # those that were listed, each with a final slash
        self.problems: list[tuple[str, Problem]] = []
        self._root = root
        self._layout = layout
        self._excluded = excluded
        self._followed: set[str] = set()
        self._pending = [""]  # the folders that are still to be listed

    def memory_files(self) -> Iterator[dict[str, os.DirEntry[str]]]:
        """The entries of the files that may be nodes, by path, in batches.

        Use a batch before asking for the next, since its folder may then be closed.
        """
        while self._pending:
            prefix = self._pending.pop()
            self.folders.append(prefix)
            try:
                with _entries_in(locate(self._root, prefix)) as entries:
                    while batch := list(islice(entries, _BATCH_SIZE)):
                        yield self._classify(prefix, batch)
            except OSError as error:
                self._report_unlisted(prefix, error)

    def _classify(
        self, prefix: str, entries: list[os.DirEntry[str]]
    ) -> dict[str, os.DirEntry[str]]:
        """The entries that may be nodes, by path. Others go to `attachments` or the like."""
        is_memory = self._layout.is_memory
        found = {}
        for entry in entries:
            name = entry.name
            path = prefix + (name if name.isascii() else portable(name))
            if name[0] == ".":
                if name.startswith(TEMPORARY):
                    self.temporaries.append(path)
            elif entry.is_file(follow_symlinks=False) or self._is_file(path, entry):
                if is_memory(path):
                    found[path] = entry
                else:
                    self.attachments.append(path)
        return found

    def _is_file(self, path: str, entry: os.DirEntry[str]) -> bool:
        """Whether an entry that is no plain file, such as a symlink, is to be listed as a file.

        A folder gives False, and is passed to `_add_folder`.
        """
        if is_link(locate(self._root, path)) and not self._follows(path):
            return False
        if entry.is_dir():
            self._add_folder(path)
            return False
        return True

    def _add_folder(self, path: str) -> None:
        if is_left_out(path, self._excluded) or not self._layout.enters(path):
            self.skipped_folders.append(path)
        elif self._layout.has_lobes and has_core(locate(self._root, path)):
            self.lobes.append(path)
        else:
            self._pending.append(path + "/")

    def _follows(self, path: str) -> bool:
        """Whether to follow a symlink: only to what lies in the graph and has no other path.

        A bad link is added to `problems`. A second name for a node is added to `attachments`.
        """
        if is_left_out(path, self._excluded):
            return False
        if not (self._layout.enters(path) or self._layout.is_memory(path)):
            return False
        file = locate(self._root, path)
        if problem := self._symlink_problem(path, file):
            self.problems.append((path, problem))
            return False
        target = relative(os.path.realpath(file), self._root)
        if target == "." or target in self._followed:
            return False
        is_folder = os.path.isdir(file)
        is_memory = is_folder or self._layout.is_memory(target) or target in GENERATED
        if is_memory and not is_left_out(target, self._excluded):  # it is listed by its own path
            if not is_folder:
                self.attachments.append(path)
            return False
        self._followed.add(target)
        return True

    def _symlink_problem(self, path: str, file: str) -> Problem | None:
        if not os.path.exists(file) or not is_inside(self._root, file):
            cause = "leaves the graph" if os.path.exists(file) else "leads nowhere"
            message = f"this symlink {cause}, so it is neither read nor written"
            return parse_problem("symlink", 1, message, "put the real file here, or remove it")
        if path in GENERATED:
            message = "this generated file is a symlink, so it is not written"
            return parse_problem("symlink", 1, message, "remove it")
        return None

    def _report_unlisted(self, prefix: str, error: OSError) -> None:
        """Note a subfolder that cannot be listed. If it is the graph's own folder, raise."""
        cure = "let this user read it"
        if not prefix:
            raise OttoError(f"cannot list {printable(portable(self._root))}: {reason(error)}", cure)
        message = f"the folder cannot be listed: {reason(error)}"
        cure += ", or put it in excludeDirs"
        self.problems.append((prefix[:-1], parse_problem("unreadable", 1, message, cure)))


@contextmanager
def _entries_in(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """A folder's entries. They are read through a descriptor if possible, for a quicker `stat`."""
    if os.scandir not in os.supports_fd:
        with os.scandir(folder) as entries:
            yield entries
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with os.scandir(descriptor) as entries:
            yield entries
    finally:
        os.close(descriptor)


def is_listed(root: str, excluded: tuple[str, ...], layout: Layout, path: str) -> bool:
    """Whether a listing of the graph would give the file at `path` as one that may be a node."""
    names = path.split("/")
    for depth in range(1, len(names)):
        folder = "/".join(names[:depth])
        if not layout.enters(folder) or (layout.has_lobes and has_core(locate(root, folder))):
            return False
    return layout.is_memory(path) and not is_left_out(path, excluded)


def is_left_out(path: str, excluded: tuple[str, ...]) -> bool:
    """Whether a path is hidden or excluded, by its own name or by that of a folder above it."""
    return any(name.startswith(".") for name in path.split("/")) or is_excluded(path, excluded)


def is_excluded(path: str, excluded: tuple[str, ...]) -> bool:
    """Whether a path, or a folder above it, is `node_modules` or is named in `excludeDirs`."""
    names = path.split("/")
    leading_paths = ("/".join(names[: depth + 1]) for depth in range(len(names)))
    banned = {"node_modules", *(name.removeprefix("./").rstrip("/\\") for name in excluded)}
    return not banned.isdisjoint([*names, *leading_paths])


def has_core(folder: str) -> bool:
    """Whether the folder holds `_CORE.md`, by that very name even where case is ignored."""
    try:
        return os.path.isfile(f"{folder}/{CORE}") and CORE in os.listdir(folder)
    except OSError:
        return False
