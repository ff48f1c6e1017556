"""Whether a new name can be written in a reference's place, with nothing else changed."""

from __future__ import annotations

import posixpath
import re

from otto.drift.references import PATH, SCRIPT, Reference

# Without `run`, a package manager takes these for commands of its own.
_MANAGER_COMMANDS = re.compile(r"add|create|exec|init|install|link|pack|publish|remove|up\w*")
_REACH = 1000  # characters


def can_replace(text: str, reference: Reference, new: str) -> bool:
    """Whether the code span or block that holds a reference still works with the new name."""
    # Other characters may mean something to markdown, YAML or a shell.
    if not all(char.isalnum() or char in "_./-:%+" for char in set(new) - set(reference.text)):
        return False
    before = text[max(0, reference.start - _REACH) : reference.start].rpartition("`")[2]
    if reference.kind == SCRIPT and "run" not in before.rpartition("\n")[2].split():
        # `npm test` works for a few names only.
        return not re.search(r"\bnpm $", before) and not _MANAGER_COMMANDS.fullmatch(new)
    if reference.kind == PATH and posixpath.dirname(new) != posixpath.dirname(reference.text):
        is_program = before[-1:] in ("", "\n") and text.startswith(" ", reference.end)
        return not re.search(r"\bcd ", before) and not (is_program and "/" not in new)
    return True
