"""Claude Code's auto-memory: MEMORY.md, which is an index, and notes beside it."""

from __future__ import annotations

from otto.layouts.layout import Layout, names_in
from otto.layouts.paths import MEMORY


class ClaudeCode(Layout):
    name = "claude-code"
    laws = ("cut-off", "duplicate-name", "unreachable")
    limits = ((200, "lines"), (25_000, "characters"))
    strips_markup = True
    logs = "logs"
    memory_in_project = MEMORY
    import_notice = (
        "Claude Code goes on loading and writing its own auto-memory. Import again to take in what"
        ' it adds, or set "autoMemoryEnabled": false in .claude/settings.json'
    )

    def recognises(self, root: str) -> bool:
        return MEMORY in names_in(root)

    def tier_of(self, path: str) -> str:
        if path == MEMORY:
            return "core"
        tier = super().tier_of(path)
        if tier == "episode" and not path.startswith("logs/"):
            return "unfiled"  # elsewhere, a dated name is only a note's
        return tier


CLAUDE_CODE = ClaudeCode()
