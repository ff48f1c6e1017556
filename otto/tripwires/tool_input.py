"""Parsing tool input that is not a plain command line: argument lists and patches."""

from __future__ import annotations

import re

MAX_COMMAND_LENGTH = 8_000_000  # characters; the most that parse within a hook's time limit
_PATH_IN_PATCH = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)"


def command_line_of(command: object) -> tuple[str, bool]:
    """The command line for a string or an argument list, and whether it is PowerShell.

    A list that only starts a shell gives the script: `["/bin/zsh", "-lc", "make"]` gives `make`.
    """
    if not isinstance(command, list):
        return str(command), False
    words = [str(word) for word in command]
    if len(words) >= 3 and words[-2] == "-Command":
        return words[-1], True
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2], False
    import shlex  # slow to import, and most hosts send a string

    return shlex.join(words), False


def files_in_patch(patch: str) -> list[str]:
    """The files that a patch in Codex's format adds, changes, moves or deletes."""
    return re.findall(_PATH_IN_PATCH, patch)
