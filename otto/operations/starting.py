"""Making the folder and the first files of a new graph, for `init` and `import`."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from otto.files import portable
from otto.store import disk


@contextmanager
def new_folder(folder: str, dry_run: bool) -> Iterator[str]:
    """Make the folder if need be, and give its real path. A dry run gets a temporary one."""
    if dry_run and not os.path.exists(folder):
        with tempfile.TemporaryDirectory() as empty:
            yield os.path.realpath(empty)
        return
    with disk.writing(portable(folder), "name a folder that this user can make or write in"):
        disk.make_folder(folder)
    yield os.path.realpath(folder)


def add_files(root: str, files: dict[str, bytes]) -> list[str]:
    """Write those of the files that do not exist yet, and return their paths."""
    added = []
    for path, data in files.items():
        with disk.writing(path):
            is_free = not os.path.lexists(f"{root}/{path}")  # even a symlink is left alone
            if is_free and disk.create(disk.confine(root, path), data):
                added.append(path)
    return added
