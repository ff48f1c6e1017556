"""A repository's instructions for agents: CLAUDE.md and its like, their includes and rule files."""

from __future__ import annotations

import os

from otto.layouts.layout import Layout, names_in

MAIN_FILES = (
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
    ".cursorrules",
)
PRIVATE_FILES = ("CLAUDE.local.md", "AGENTS.override.md")
HOST_FOLDERS = (".claude", ".cursor", ".github")
_TEXT_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".cursorrules")


class Instructions(Layout):
    """No folder is recognised as this, since it is a whole project. It has to be asked for."""

    name = "instructions"
    is_project = True
    laws = ("cut-off", "dead-include")
    # Cursor's own examples are not valid YAML, and no host gives `[[name]]` a meaning.
    waived_laws = ("frontmatter", "dangling-link")

    def is_memory(self, path: str) -> bool:
        """Whether a file is text that `@path` could include. Only those included are nodes."""
        return path.lower().endswith(_TEXT_SUFFIXES)

    def tier_of(self, path: str) -> str:
        return "core" if path in (*MAIN_FILES, *PRIVATE_FILES) else "unfiled"


def instructions_hint(folder: str) -> str:
    """If a folder has instructions for agents: a clause that says how to check them."""
    names = names_in(folder)
    for path in (*MAIN_FILES, ".claude/rules", ".cursor/rules", ".github/instructions"):
        if path.partition("/")[0] in names and os.path.exists(f"{folder}/{path}"):
            return f"to check {path} and its like, use `otto validate --layout instructions`"
    return ""


INSTRUCTIONS = Instructions()
