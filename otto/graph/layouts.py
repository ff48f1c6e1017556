"""Layouts: how a folder of memory is recognised, and what tier each of its paths gives."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.config import CONFIG
from otto.graph.dates import day_in
from otto.graph.files import portable, read_generated
from otto.graph.text import printable

CORE = "_CORE.md"
INDEX = "GRAPH.md"
TRIPWIRES = "_TRIPWIRES.md"
REVIEW = "_REVIEW.md"
GENERATED = (INDEX, TRIPWIRES, REVIEW)

TIERS = ("core", "state", "gotcha", "episode", "archive", "unfiled", "rollup", "ledger")
SHELF = ("gotcha", "unfiled")
# The past, whose text is never rewritten. Every other node is living.
RECORD = ("episode", "archive", "rollup", "ledger")
UNCAPPED = ("archive", "ledger")
FOLDER_TIERS = {
    "state": "state",
    "gotchas": "gotcha",
    "episodes": "episode",
    "rollups": "rollup",
    "ledger": "ledger",
}


class Layout(NamedTuple):
    name: str
    recognises: Callable[[str], bool]
    tier_of: Callable[[str], str]

    @property
    def is_ours(self) -> bool:
        """Only in Otto's own layout does looking leave anything in the folder."""
        return self.name == "otto"


def _is_otto(root: str) -> bool:
    if any(os.path.lexists(f"{root}/{name}") for name in (CORE, CONFIG)):
        return True
    return os.path.isdir(f"{root}/gotchas") or is_generated(read_generated(root, INDEX) or "")


def is_generated(text: str) -> bool:
    """Whether the first line says that some tool generated the file."""
    return "generated" in text.partition("\n")[0].lower()


def _otto_tier(path: str) -> str:
    top, in_folder, _ = path.partition("/")
    if in_folder and top in FOLDER_TIERS:
        return FOLDER_TIERS[top]
    if top.startswith("archive"):
        return "archive"
    return "core" if path == CORE else "unfiled"


OTTO = Layout("otto", _is_otto, _otto_tier)
NOTES = Layout(
    "notes",
    lambda root: False,
    lambda path: "episode" if day_in(path.rpartition("/")[2]) else "unfiled",
)
LAYOUTS = (OTTO, NOTES)


def layout_of(root: str, otherwise: Layout) -> Layout:
    return next((layout for layout in LAYOUTS if layout.recognises(root)), otherwise)


def find_root(given: str | None) -> str:
    """The real path of the graph: the one given, else OTTO_DIR, else the nearest one."""
    if given is None:
        given = os.environ.get("OTTO_DIR") or nearest_root()
    if given is None:
        cure = "name one with --dir or OTTO_DIR, or start one with `otto init`"
        raise OttoError("there is no graph here, in ./memory or in any folder above", cure)
    if not os.path.isdir(given):
        cause = "is not a folder" if os.path.exists(given) else "does not exist"
        cure = "name the graph's folder, or start one with `otto init DIR`"
        raise OttoError(f'"{printable(portable(given))}" {cause}', cure)
    return os.path.realpath(given)


def nearest_root() -> str | None:
    """The nearest graph at `.` or `./memory`, looking upward."""
    for folder in upward(os.path.realpath(".")):
        for root in (folder, os.path.join(folder, "memory")):
            if any(layout.recognises(root) for layout in LAYOUTS):
                return root
    return None


def upward(folder: str) -> list[str]:
    """A folder and those that hold it, nearest first."""
    parent = os.path.dirname(folder)
    return [folder] if parent == folder else [folder, *upward(parent)]
