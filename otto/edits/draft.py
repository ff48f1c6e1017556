"""A write while it is being planned."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from otto.edits.document import Document
from otto.edits.naming import FolderEntries, require_free_path
from otto.graph.disk import confine
from otto.graph.files import locate
from otto.graph.graph import Graph, require_stays_ignored
from otto.graph.journal import FileChange, current


class Draft:
    """The files that a write will change, each with the bytes that it was planned from."""

    def __init__(self, graph: Graph, summary: str) -> None:
        self.graph = graph
        self.summary = summary
        self.today = str(graph.now.date())
        self.notices: list[str] = []
        # Bookkeeping, such as an alias or a date, may go into a node that is over its cap already.
        self.is_bookkeeping = False
        self._changes: dict[str, FileChange] = {}
        self._entries = FolderEntries()

    @property
    def changes(self) -> list[FileChange]:
        """The files whose bytes will differ. Those that were only read are left out."""
        return [change for change in self._changes.values() if change.old != change.new]

    def after(self) -> Graph:
        """The graph as it will be once this draft is written."""
        return self.graph.with_files({change.path: change.new for change in self.changes})

    @contextmanager
    def nested(self) -> Iterator[Draft]:
        """A draft on top of this one, merged into it only if the `with` block succeeds."""
        inner = Draft(self.after(), self.summary)
        inner._entries = self._entries
        for path, change in self._changes.items():
            inner._changes[path] = change._replace(old=change.new)  # as if already written
        yield inner
        for change in inner.changes:
            earlier = self._changes.get(change.path, change)
            self._changes[change.path] = earlier._replace(new=change.new)
        self.notices += inner.notices

    def open(self, path: str) -> Document:
        """The file with this draft's changes so far. Edits to it take effect through `put`."""
        return Document(path, self.data(path))

    def data(self, path: str) -> bytes:
        """The file's bytes with this draft's changes so far. Empty if there is no such file."""
        return self._change(path).new or b""

    def put(self, path: str, data: bytes | None) -> None:
        """Give a file these bytes, or with None delete it."""
        self._changes[path] = self._change(path)._replace(new=data)

    def create(self, path: str, data: bytes, copied_from: str = "") -> None:
        """Add a file at a free path.

        `copied_from` is the file that its content comes from. The new file gets the same mode, and
        must be ignored by git if that one is.
        """
        confine(self.graph.root, path)
        require_free_path(self.graph, path, self._entries)
        if copied_from:
            require_stays_ignored(self.graph, copied_from, path)
        mode = self._change(copied_from).mode if copied_from else None
        self._changes[path] = FileChange(path, old=None, new=data, mode=mode)

    def _change(self, path: str) -> FileChange:
        """The planned change to a file. The first call reads it, and records it as unchanged."""
        if path not in self._changes:
            data = current(self.graph.root, path)
            mode = None
            if data is not None:
                mode = stat.S_IMODE(os.stat(locate(self.graph.root, path)).st_mode)
            self._changes[path] = FileChange(path, old=data, new=data, mode=mode)
        return self._changes[path]
