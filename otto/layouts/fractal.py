"""Fractal Memory, in which a node is a folder of up to four files."""

from __future__ import annotations

import os
import posixpath

from otto.layouts.layout import Layout, without_blocks
from otto.layouts.paths import MARKDOWN

TYPE_CHECKING = False  # the hooks around each tool call cannot afford `typing` or `datetime`
if TYPE_CHECKING:
    from datetime import date

_PLACEHOLDER = r"<!-- fractalmem-placeholder:[^>]*-->"


class Fractal(Layout):
    name = "fractal"
    home = ".fractal-memory"
    laws = ("incomplete-node",)
    node_parts = ("index", "state", "decisions", "timeline")
    log_time_format = "%Y-%m-%d %H:%M"  # one timeline holds every day
    memory_in_project = ""
    imports_whole_text = True

    def recognises(self, root: str) -> bool:
        home = root if os.path.basename(root) == self.home else f"{root}/{self.home}"
        return os.path.isfile(f"{home}/config.yaml")

    def enters(self, folder: str) -> bool:
        return folder not in ("templates", "indexes")

    def is_memory(self, path: str) -> bool:
        return path.endswith((*MARKDOWN, ".html"))

    def tier_of(self, path: str) -> str:
        if path.startswith(("archive/", "handoffs/")):
            return "archive"
        if path.startswith("rollups/"):
            return "rollup"
        node = self.folder_node(path)
        part = posixpath.basename(path).partition(".")[0]
        if node and part == "timeline":
            return "episode"
        if node == "root":
            return {"index": "core", "state": "state"}.get(part, "unfiled")
        return "unfiled"

    def memory_text(self, text: str) -> str:
        return without_blocks(_PLACEHOLDER, text)

    def log_path(self, today: date, logs: list[str]) -> str:
        return "root/timeline.md"


FRACTAL = Fractal()
