"""Otto's own layout."""

from __future__ import annotations

import os

from otto.files import read_generated
from otto.layouts.layout import Layout
from otto.layouts.paths import CONFIG, CORE, FOLDER_TIERS, GENERATED, INDEX, MARKDOWN


class Native(Layout):
    name = "otto"
    is_ours = True
    handoffs = "archive/handoffs"
    memory_in_project = ""

    def recognises(self, root: str) -> bool:
        if os.path.lexists(f"{root}/{CORE}") or os.path.lexists(f"{root}/{CONFIG}"):
            return True
        header = (read_generated(root, INDEX) or "").partition("\n")[0]
        return os.path.isdir(f"{root}/gotchas") or "generated" in header.lower()

    def is_memory(self, path: str) -> bool:
        return path.endswith(MARKDOWN) and path not in GENERATED

    def tier_of(self, path: str) -> str:
        top, slash, _ = path.partition("/")
        if slash and top in FOLDER_TIERS:
            return FOLDER_TIERS[top]
        if top.startswith("archive"):
            return "archive"
        return "core" if path == CORE else "unfiled"


OTTO = Native()
