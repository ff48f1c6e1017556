"""Layouts: how a folder of memory is recognised, which files are memory, and in what tiers."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from otto.graph.config import CONFIG
from otto.graph.dates import day_in
from otto.graph.files import read_generated

CORE = "_CORE.md"
INDEX = "GRAPH.md"
TRIPWIRES = "_TRIPWIRES.md"
REVIEW = "_REVIEW.md"
GENERATED = (INDEX, TRIPWIRES, REVIEW)
MEMORY = "MEMORY.md"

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
_MARKDOWN = (".md", ".MD", ".Md")
FRACTAL_PART = r"(.+)/(index|state|decisions|timeline)\.(?:md|html)"
# What OpenClaw's own dreaming writes. It is drawn from the memory, and is no part of it.
DREAMS = ("DREAMS.md", "memory/dreaming/")


def _is_markdown(path: str) -> bool:
    return path.endswith(_MARKDOWN)


class Layout(NamedTuple):
    name: str
    recognises: Callable[[str], bool]
    tier_of: Callable[[str], str]
    is_memory: Callable[[str], bool] = _is_markdown
    enters: Callable[[str], bool] = lambda folder: True
    laws: tuple[str, ...] = ()  # those that a foreign layout has besides the ones they all have
    limits: tuple[tuple[int, str], ...] = ()  # how much of MEMORY.md its host loads
    home: str = ""  # the subfolder that holds the memory
    # The folders for what Otto writes.
    handoffs: str = "handoffs"
    rollups: str = "rollups"
    dreams: str = "archive/dreams"
    facts: str = "notes"

    @property
    def is_ours(self) -> bool:
        """Only Otto's own layout is held to its conventions, or written in by looking."""
        return self.name == "otto"


def _is_otto(root: str) -> bool:
    if any(os.path.lexists(f"{root}/{name}") for name in (CORE, CONFIG)):
        return True
    header = (read_generated(root, INDEX) or "").partition("\n")[0]
    return os.path.isdir(f"{root}/gotchas") or "generated" in header.lower()


def _otto_tier(path: str) -> str:
    top, in_folder, _ = path.partition("/")
    if in_folder and top in FOLDER_TIERS:
        return FOLDER_TIERS[top]
    if top.startswith("archive"):
        return "archive"
    return "core" if path == CORE else "unfiled"


def _is_fractal(root: str) -> bool:
    home = root if os.path.basename(root) == FRACTAL.home else f"{root}/{FRACTAL.home}"
    return os.path.isfile(f"{home}/config.yaml")


def _fractal_tier(path: str) -> str:
    if path.startswith(("archive/", "handoffs/")):
        return "archive"
    if path.startswith("rollups/"):
        return "rollup"
    part = re.fullmatch(FRACTAL_PART, path)
    if part and part[2] == "timeline":
        return "episode"
    if part and part[1] == "root":
        return {"index": "core", "state": "state"}.get(part[2], "unfiled")
    return "unfiled"


def _is_openclaw(root: str) -> bool:
    names = _names_in(f"{root}/memory")
    has_logs = "diary" in names or any(day_in(name[:10]) and _is_markdown(name) for name in names)
    return "SOUL.md" in _names_in(root) or (has_logs and not _is_otto(f"{root}/memory"))


def _is_openclaw_memory(path: str) -> bool:
    return path == MEMORY or (
        path.startswith("memory/") and _is_markdown(path) and not path.startswith(DREAMS)
    )


def _openclaw_tier(path: str) -> str:
    folder, _, name = path.rpartition("/")
    if re.match(r"memory/diary/.*/(?:weekly|monthly|yearly)/", path):
        return "rollup"
    if re.match(r"memory/(?:imports|archives?|handoffs)/", path):
        return "archive"
    # Dated files in other folders are schedules and briefings.
    if day_in(name[:10]) and re.fullmatch(r"memory(?:/(?:diary|daily)(?:/.*)?)?", folder):
        return "episode"
    return "core" if path == MEMORY else "unfiled"


def _claude_code_tier(path: str) -> str:
    if path == MEMORY:
        return "core"
    tier = _notes_tier(path)
    return tier if tier in ("archive", "rollup") or path.startswith("logs/") else "unfiled"


def _notes_tier(path: str) -> str:
    if re.match(r"(?i)_?(?:archive[sd]?|handoffs)/", path):
        return "archive"
    if path.startswith("rollups/"):
        return "rollup"
    return "episode" if day_in(path.rpartition("/")[2][:10]) else "unfiled"


def _names_in(folder: str) -> list[str]:
    """Listed, because where case is ignored `memory.md` would pass for MEMORY.md."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


OTTO = Layout(
    "otto",
    _is_otto,
    _otto_tier,
    is_memory=lambda path: path.endswith(_MARKDOWN) and path not in GENERATED,
    handoffs="archive/handoffs",
)
FRACTAL = Layout(
    "fractal",
    _is_fractal,
    _fractal_tier,
    is_memory=lambda path: path.endswith((*_MARKDOWN, ".html")),
    enters=lambda folder: folder not in ("templates", "indexes"),
    laws=("incomplete-node",),
    home=".fractal-memory",
)
OPENCLAW = Layout(
    "openclaw",
    _is_openclaw,
    _openclaw_tier,
    is_memory=_is_openclaw_memory,
    enters=lambda folder: f"{folder}/".startswith("memory/"),
    laws=("cut-off", "duplicate-name"),
    limits=((20_000, "characters"),),
    handoffs="memory/handoffs",
    rollups="memory/diary/{year}/{kind}ly",
    dreams="memory/archive/dreams",
    facts="memory/diary/sticky-notes/facts",
)
CLAUDE_CODE = Layout(
    "claude-code",
    lambda root: MEMORY in _names_in(root),
    _claude_code_tier,
    laws=("cut-off", "duplicate-name", "unreachable"),
    limits=((200, "lines"), (25 * 1024, "bytes")),
)
# Any folder could pass for notes, so none is recognised as such.
NOTES = Layout("notes", lambda root: False, _notes_tier, laws=("duplicate-name",))
LAYOUTS = {layout.name: layout for layout in (OTTO, FRACTAL, OPENCLAW, CLAUDE_CODE, NOTES)}
