"""`Memory`: one method a command. Each imports only what it uses, so as to start fast."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from otto.graph.dates import clock
from otto.graph.layouts import find_root
from otto.graph.model import Graph

if TYPE_CHECKING:
    from otto.commands.boot import Boot
    from otto.commands.init import Started
    from otto.commands.librarian import Shelf
    from otto.commands.status import Status
    from otto.commands.validate import Validation


class Memory:
    """The graph at `dir`, else at OTTO_DIR, else the nearest one from the working folder up.

    Every call sees the files as they are then. Nothing is printed. A method that cannot run, or
    refuses to, raises `OttoError`.
    """

    def __init__(self, dir: str | os.PathLike[str] | None = None) -> None:
        self._given = None if dir is None else os.fspath(dir)

    @property
    def dir(self) -> str:
        """The real path of the graph's folder."""
        return find_root(self._given)

    def init(self) -> Started:
        """Start a sound graph, by default in ./memory. No file is overwritten."""
        from otto.commands.init import init

        return init(self._given, clock())

    def validate(self, *, check: bool = False, strict: bool = False) -> Validation:
        """Regenerate the index and tripwires, and report every broken law.

        With `check` nothing is written, and an outdated index is a finding. With `strict` a
        warning fails too.
        """
        from otto.commands.validate import validate

        return validate(self._graph(), check, strict)

    def boot(self, *, budget: int | None = None, top: int = 0) -> Boot:
        """The payload for a system prompt, within `budget` tokens, pointing to `top` hot nodes."""
        from otto.commands.boot import boot

        return boot(self._graph(), budget, top)

    def librarian(self) -> Shelf:
        """Rank the shelf by last access, and write the review queue."""
        from otto.commands.librarian import librarian

        return librarian(self._graph())

    def status(self) -> Status:
        """What boot costs, file by file, and what needs doing."""
        from otto.commands.status import status

        return status(self._graph())

    def _graph(self) -> Graph:
        return Graph(self.dir, clock())
