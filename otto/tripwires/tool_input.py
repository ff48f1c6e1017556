"""Parsing tool input that is not a plain command line: argument lists, edits and patches."""

from __future__ import annotations

import re

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from typing import Any

MAX_COMMAND_LENGTH = 8_000_000  # characters; the most that parse within a hook's time limit
# The line before each file of a patch: in Codex's format, and in a unified diff.
_CODEX_HEADER = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.*\S)"
_DIFF_HEADER = r"(?m)^(---) .*\n\+\+\+ (?:b/)?([^\t\r\n]+)"
# What the hosts' file tools call their arguments.
_PATH_KEYS = ("file_path", "absolute_path", "notebook_path", "filePath", "path")
_OLD_KEYS = ("old_string", "old_str", "oldString")
_NEW_KEYS = ("new_string", "new_str", "newString", "new_source", "code")
_CONTENT_KEYS = ("content", "contents", "file_text")


class Edit:
    """A change to a file, which puts the text `new` in place of `old`.

    `old` is None if all of the file is replaced. Both are empty if the text is not known.
    """

    def __init__(
        self, file: str, old: str | None = "", new: str = "", is_removal: bool = False
    ) -> None:
        self.file = file
        self.old = old
        self.new = new
        self.is_removal = is_removal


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


def edits_in_arguments(arguments: dict[str, Any]) -> list[Edit]:
    """The edits that any host's file tool is asked for. A read gives one edit with no text."""
    if edits := edits_in_patch(_first_of(arguments, ("command", "input"))):
        return edits
    for fields in arguments.get("edits") or arguments.get("replacements") or [arguments]:
        file = _first_of(fields, _PATH_KEYS) or _first_of(arguments, _PATH_KEYS)
        if content := _first_of(fields, _CONTENT_KEYS):
            edits.append(Edit(file, None, content))
        else:
            edits.append(Edit(file, _first_of(fields, _OLD_KEYS), _first_of(fields, _NEW_KEYS)))
    return [edit for edit in edits if edit.file]


def _first_of(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if value := fields.get(key):
            return command_line_of(value)[0] if key == "command" else str(value)
    return ""


def edits_in_patch(patch: str) -> list[Edit]:
    """An edit for each file that a patch adds, changes, moves or deletes."""
    if not patch:
        return []  # and spare a hook the compiling of a pattern
    is_diff = "\n+++ " in patch and "*** Begin Patch" not in patch
    _, *pieces = re.split(_DIFF_HEADER if is_diff else _CODEX_HEADER, patch)
    edits = []
    for verb, file, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        edit = edit_in_diff(file, body)
        edits.append(Edit(file, None, edit.new) if verb == "Add File" else edit)
    return edits


def edit_in_diff(file: str, diff: str) -> Edit:
    """The edit that the lines of one file's diff make: those after `+` replace those after `-`."""
    lines = diff.split("\n")
    old, new = ("\n".join([line[1:] for line in lines if line[:1] == mark]) for mark in "-+")
    return Edit(file, old, new)


def edit_action(files: list[str]) -> str:
    """The action of changing files, as `otto trip` would be told it: `edit 'a.py'` for each."""
    escaped = [file.replace("'", "'\\''") for file in dict.fromkeys(files)]
    return "\n".join(f"edit '{file}'" for file in escaped)
