"""Which graph a caller means, read as strictly as each kind of command needs."""

from __future__ import annotations

import os

from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts import NOTES
from otto.layouts.finder import default_root, find_place
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.text.dates import clock


class GraphLoader:
    """A folder and a layout as they were given, if they were. Each call looks again."""

    def __init__(self, given: str | None, layout: str | None = None) -> None:
        self._given = given
        self._layout = layout

    def place(self, otherwise: Layout = OTTO) -> tuple[str, Layout]:
        """The folder's real path and its layout, which is `otherwise` if it fits none."""
        return find_place(self._given, self._layout, otherwise)

    def graph(self, otherwise: Layout = OTTO) -> Graph:
        root, layout = self.place(otherwise)
        return Graph(root, clock(), layout)

    def graph_if_any(self) -> Graph | None:
        """The graph, or None if none is named and there is none at or above the working folder."""
        is_named = self._given is not None or os.environ.get("OTTO_DIR")
        return self.graph() if is_named or default_root(".", self._layout) else None

    def any_folder(self) -> Graph:
        """The graph. A folder that fits no layout is taken as plain notes."""
        return self.graph(NOTES)

    def with_logs(self) -> Graph:
        """Open a folder that fits no layout as notes if it has dated logs; else require a core."""
        graph = self.any_folder()
        is_doubtful = graph.layout is NOTES and not self._layout and not graph.tier("episode")
        return self.graph() if is_doubtful else graph

    def require_ours(self) -> None:
        """Refuse a folder that is another tool's memory."""
        _, layout = self.place()
        if not layout.is_ours:
            cure = "edit its files as usual, or move in with `otto import SOURCE --dir NEW`"
            raise OttoError(f"Otto does not edit a memory in the layout {layout.name}", cure)
