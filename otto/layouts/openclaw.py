"""An OpenClaw workspace: MEMORY.md, and daily logs in memory/."""

from __future__ import annotations

import posixpath
import re

from otto.layouts.layout import Layout, is_named_by_day, names_in, without_blocks
from otto.layouts.native import OTTO
from otto.layouts.paths import MARKDOWN, MEMORY

TYPE_CHECKING = False  # the hooks around each tool call cannot afford `typing` or `datetime`
if TYPE_CHECKING:
    from datetime import date

# What OpenClaw's own dreaming adds to a log. It is drawn from the memory, and is no part of it.
_DREAM_BLOCK = (
    r"(?s)(?:(?<=\n)#{1,3} (?:Light|REM|Deep) Sleep\n+)?<!-- openclaw:dreaming:(\w+):start -->"
    r"(?:(?!<!-- openclaw:dreaming:\w+:start).)*?<!-- openclaw:dreaming:\1:end -->"
)
# Dated files in other folders are schedules and briefings.
_LOG_FOLDERS = r"memory(?:/(?:diary|daily)(?:/.*)?)?"


class OpenClaw(Layout):
    name = "openclaw"
    laws = ("cut-off", "duplicate-name")
    limits = ((20_000, "characters"),)
    tail_share = 0.25
    cut_marker_size = 110
    handoffs = "memory/handoffs"
    rollups = "memory/diary/{year}/{kind}ly"
    dreams = "memory/archive/dreams"
    facts = "memory/diary/sticky-notes/facts"
    memory_in_project = ""
    host_prompts = (
        "AGENTS.md",
        "SOUL.md",
        "TOOLS.md",
        "IDENTITY.md",
        "USER.md",
        "HEARTBEAT.md",
        "BOOTSTRAP.md",
        "BOOT.md",
    )
    host_dreams = ("DREAMS.md", "memory/dreaming/")

    def recognises(self, root: str) -> bool:
        if "SOUL.md" in names_in(root):
            return True
        names = names_in(f"{root}/memory")
        has_logs = any(name.endswith(MARKDOWN) and is_named_by_day(name) for name in names)
        return (has_logs or "diary" in names) and not OTTO.recognises(f"{root}/memory")

    def enters(self, folder: str) -> bool:
        return f"{folder}/".startswith("memory/")

    def is_memory(self, path: str) -> bool:
        if path.startswith(self.host_dreams):
            return False
        return path == MEMORY or (path.startswith("memory/") and path.endswith(MARKDOWN))

    def tier_of(self, path: str) -> str:
        if re.match(r"memory/diary/.*/(?:weekly|monthly|yearly)/", path):
            return "rollup"
        if re.match(r"memory/(?:imports|archives?|handoffs)/", path):
            return "archive"
        if is_named_by_day(path) and re.fullmatch(_LOG_FOLDERS, posixpath.dirname(path)):
            return "episode"
        return "core" if path == MEMORY else "unfiled"

    def memory_text(self, text: str) -> str:
        if "<!-- openclaw:" not in text:
            return text
        return without_blocks(_DREAM_BLOCK, text)

    def log_path(self, today: date, logs: list[str]) -> str:
        if any(path.startswith("memory/diary/") for path in logs):
            return f"memory/diary/{today.year}/daily/{today}.md"
        return f"memory/{today}.md"


OPENCLAW = OpenClaw()
