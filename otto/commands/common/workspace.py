"""What every command's `run` is given, besides its own arguments."""

from __future__ import annotations

from collections.abc import Mapping

from otto.graph.loader import GraphLoader
from otto.progress import Progress


class Workspace:
    """The arguments of `Memory(...)`, and the loader of the graph that they name."""

    def __init__(
        self,
        folder: str | None,
        layout: str | None,
        progress: Progress | None,
        models: Mapping[str, str | None],
        with_personal: bool = False,
    ) -> None:
        self.folder = folder  # as it was given, if it was
        self.loader = GraphLoader(folder, layout, with_personal)
        self.progress = progress
        self.models = models

    @property
    def root(self) -> str:
        """The real path of the graph. It is looked for each time."""
        root, _ = self.loader.place()
        return root
