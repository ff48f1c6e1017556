"""Which graph a caller means, read as strictly as each kind of command needs."""

from __future__ import annotations

from collections.abc import Iterable

from otto.catalog.stamps import folder_stamp
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts import NOTES
from otto.layouts.finder import find_place
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.text.dates import clock


class GraphLoader:
    """A folder and a layout as they were given, if they were. Each call looks again."""

    def __init__(self, given: str | None, layout: str | None = None) -> None:
        self._given, self._layout = given, layout
        self._recalled: tuple[int | None, Graph | None] = None, None

    def place(self, otherwise: Layout = OTTO) -> tuple[str, Layout]:
        return find_place(self._given, self._layout, otherwise)

    def graph(self, otherwise: Layout = OTTO) -> Graph:
        root, layout = self.place(otherwise)
        return Graph(root, clock(), layout)

    def any_folder(self) -> Graph:
        """Reading forgives: a folder that fits no layout is taken as notes."""
        return self.graph(NOTES)

    def with_logs(self) -> Graph:
        """The same, if it has dated logs. With none, it may be a graph that lost its core."""
        graph = self.any_folder()
        is_doubtful = graph.layout is NOTES and not self._layout and not graph.tier("episode")
        return self.graph() if is_doubtful else graph

    def for_recall(self) -> Graph:
        """Any folder. A caller that asks again gets the last graph while no file has changed."""
        root, layout = self.place(NOTES)
        last_stamp, graph = self._recalled
        stamp = folder_stamp(root) if graph and layout in (OTTO, NOTES) else None
        if not graph or stamp is None or (stamp, layout) != (last_stamp, graph.layout):
            graph = self.any_folder()
            self._recalled = stamp, graph
        graph.now = clock()
        return graph

    def for_tool_call(self, paths: Iterable[str] = ()) -> Graph:
        """The graph, with no check of the history but for the files at these paths of the graph.

        Every living node is checked, and so is every file that is new or gone.
        """
        root, layout = self.place()
        return Graph(root, clock(), layout, only=set(paths))

    def require_ours(self) -> None:
        if not (layout := self.place()[1]).is_ours:
            cure = "edit its files as usual, or move in with `otto import SOURCE --dir NEW`"
            raise OttoError(f"Otto does not edit a memory in the layout {layout.name}", cure)
