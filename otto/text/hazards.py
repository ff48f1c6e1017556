"""Text that should not be in a memory: merge debris, invisible characters, dead state."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.text.faults import Fault

# Tag characters also spell the flags of England, Scotland and Wales.
_HIDDEN = "\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f|([\u202d\u202e\U000e0000-\U000e007f])"
_DEAD = (
    r"(?<!~)~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n)){1,2000}(?<=\S)~~"
    r"|(?i:\(superseded\b[^)\n]{0,200}\))"
)


def conflict_markers(prose: str) -> Iterator[Fault]:
    """One fault for each conflict, and for a closing marker that was left alone."""
    opened = False
    for line, found in _by_line(r"(?m)^(<{7}|>{7})(?: |$)", prose):
        opens = found[1][0] == "<"
        if opens or not opened:
            cure = "keep the right text from each side, and delete the marker lines"
            yield Fault("conflict-marker", line, "a merge was left unfinished here", cure)
        opened = opens


def hidden_text(text: str) -> Iterator[Fault]:
    lines = {line: found[1] for line, found in _by_line(_HIDDEN, text) if found[1]}
    for line, char in lines.items():
        message = f"invisible characters such as U+{ord(char):04X} hide or reorder text here"
        yield Fault("hidden-text", line, message, "retype the line, and find out who wrote it")


def dead_state(prose: str) -> Iterator[Fault]:
    for line in dict(_by_line(_DEAD, prose)):
        cure = "delete it; if its story matters, tell it in an episode"
        yield Fault("dead-state", line, "state keeps text that is marked as no longer true", cure)


def _by_line(pattern: str, text: str) -> Iterator[tuple[int, re.Match[str]]]:
    line, at = 1, 0
    for found in re.finditer(pattern, text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        yield line, found
