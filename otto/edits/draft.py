"""A write while it is being planned."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from otto.edits.document import Document
from otto.edits.naming import require_free_path
from otto.files import locate
from otto.graph.graph import Graph
from otto.store.disk import confine
from otto.store.journal import Change
from otto.store.transaction import current


class Draft:
    """The files that a write will change, each with the bytes that it was planned from."""

    def __init__(self, graph: Graph, summary: str) -> None:
        self.graph, self.summary = graph, summary
        self.today = str(graph.now.date())
        self.notices: list[str] = []
        # Bookkeeping, such as an alias or a date, may go into a node that is over its cap already.
        self.is_bookkeeping = False
        self._changes: dict[str, Change] = {}

    @property
    def changes(self) -> list[Change]:
        return [change for change in self._changes.values() if change.old != change.new]

    def after(self) -> Graph:
        """The graph as it will be."""
        return self.graph.with_files({change.path: change.new for change in self.changes})

    @contextmanager
    def step(self) -> Iterator[Draft]:
        """A draft on top of this one, whose changes join these unless it raises."""
        step = Draft(self.after(), self.summary)
        step._changes = {path: one._replace(old=one.new) for path, one in self._changes.items()}
        yield step
        for change in step.changes:
            earlier = self._changes.get(change.path, change)
            self._changes[change.path] = earlier._replace(new=change.new)
        self.notices += step.notices

    def open(self, path: str) -> Document:
        """The file as this draft has it so far."""
        return Document(path, self.data(path))

    def data(self, path: str) -> bytes:
        return self._change(path).new or b""

    def put(self, path: str, data: bytes | None) -> None:
        """Give a file these bytes, or with None delete it."""
        self._changes[path] = self._change(path)._replace(new=data)

    def create(self, path: str, data: bytes, like: str = "") -> None:
        """Add a file where none is, with the permissions of the file at `like`."""
        confine(self.graph.root, path)
        require_free_path(self.graph, path)
        self._changes[path] = Change(path, None, data, self._change(like).mode if like else None)

    def _change(self, path: str) -> Change:
        if path not in self._changes:
            data, file = current(self.graph.root, path), locate(self.graph.root, path)
            mode = None if data is None else stat.S_IMODE(os.stat(file).st_mode)
            self._changes[path] = Change(path, data, data, mode)
        return self._changes[path]
