"""Which files of a folder belong to its graph."""

from __future__ import annotations

import os

from otto.errors import OttoError, reason
from otto.files import is_inside, locate, portable, relative
from otto.layouts.layout import Layout
from otto.layouts.paths import CORE, GENERATED
from otto.text.display import printable
from otto.text.faults import Fault


class Listing:
    """The files under `root`, as paths with forward slashes. Lobes are named, not entered."""

    def __init__(self, root: str, excluded: tuple[str, ...], layout: Layout) -> None:
        self.markdown: list[str] = []
        self.attachments: list[str] = []
        self.lobes: list[str] = []
        self.skipped_folders: list[str] = []  # excluded, or not memory in this layout
        self.faults: list[tuple[str, Fault]] = []
        self._root = root
        self._layout = layout
        self._excluded = excluded
        self._followed: set[str] = set()
        self._folders = [""]
        while self._folders:
            self._list(self._folders.pop())
        self.lobes.sort()

    def _list(self, prefix: str) -> None:
        try:
            with os.scandir(locate(self._root, prefix)) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        continue
                    path = prefix + (name if name.isascii() else portable(name))
                    if entry.is_symlink():
                        self._add_symlink(path, entry.path)
                    elif entry.is_dir():
                        self._add_folder(path)
                    else:
                        self._add_file(path)
        except OSError as error:
            self._report_unlisted(prefix, error)

    def _add_file(self, path: str) -> None:
        if self._layout.is_memory(path):
            self.markdown.append(path)
        else:
            self.attachments.append(path)

    def _add_folder(self, path: str) -> None:
        if is_left_out(path, self._excluded) or not self._layout.enters(path):
            self.skipped_folders.append(path)
        elif self._layout.is_ours and has_core(locate(self._root, path)):
            self.lobes.append(path)
        else:
            self._folders.append(path + "/")

    def _add_symlink(self, path: str, file: str) -> None:
        """List a symlink. It is followed only to what lies in the graph and has no other path."""
        if is_left_out(path, self._excluded):
            return
        if not (self._layout.enters(path) or self._layout.is_memory(path)):
            return
        if not os.path.exists(file) or not is_inside(self._root, file):
            cause = "leaves the graph" if os.path.exists(file) else "leads nowhere"
            message = f"this symlink {cause}, so it is neither read nor written"
            cure = "put the real file here, or remove it"
            self.faults.append((path, Fault("symlink", 1, message, cure)))
        elif path in GENERATED:
            message = "this generated file is a symlink, so it is not written"
            self.faults.append((path, Fault("symlink", 1, message, "remove it")))
        else:
            self._follow(path, relative(os.path.realpath(file), self._root), os.path.isdir(file))

    def _follow(self, path: str, target: str, is_folder: bool) -> None:
        """List the symlink at `path` in place of its `target`, unless that is listed itself."""
        if target == "." or target in self._followed:
            return
        is_memory = is_folder or self._layout.is_memory(target) or target in GENERATED
        if is_memory and not is_left_out(target, self._excluded):
            if not is_folder:
                self.attachments.append(path)
            return
        self._followed.add(target)
        if is_folder:
            self._add_folder(path)
        else:
            self._add_file(path)

    def _report_unlisted(self, prefix: str, error: OSError) -> None:
        """Note a subfolder that cannot be listed. If it is the graph's own folder, raise."""
        cure = "let this user read it"
        if not prefix:
            raise OttoError(f"cannot list {printable(portable(self._root))}: {reason(error)}", cure)
        message = f"the folder cannot be listed: {reason(error)}"
        cure += ", or put it in excludeDirs"
        self.faults.append((prefix[:-1], Fault("unreadable", 1, message, cure)))


def is_left_out(path: str, excluded: tuple[str, ...]) -> bool:
    """Whether a path is hidden or excluded, by its own name or by that of a folder above it."""
    names = path.split("/")
    steps = ("/".join(names[: depth + 1]) for depth in range(len(names)))
    banned = {"node_modules", *(name.removeprefix("./").rstrip("/\\") for name in excluded)}
    return any(name.startswith(".") for name in names) or not banned.isdisjoint([*names, *steps])


def has_core(folder: str) -> bool:
    """Whether the folder holds `_CORE.md`, by that very name even where case is ignored."""
    try:
        return os.path.isfile(f"{folder}/{CORE}") and CORE in os.listdir(folder)
    except OSError:
        return False
