"""Text that should not be in a memory: merge debris, invisible characters, dead state."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.text.faults import Fault
from otto.text.lines import LineCounter

CONFLICT_MARKER = r"(?m)^(<{7}|>{7})(?: |$)"
# The group is a direction override or a tag character. The first branch passes over the flags of
# England, Scotland and Wales, which are spelled with tag characters.
_HIDDEN = "\U0001f3f4[\U000e0030-\U000e007a]{3,6}\U000e007f|([\u202d\u202e\U000e0000-\U000e007f])"
STRUCK = r"(?<!~)~~(?=[^\s~])(?:[^~\n]|~(?!~)|\n(?!\n)){1,2000}(?<=\S)~~"
# Text that is ~~struck through~~, or a note such as "(superseded in May)".
_DEAD = rf"{STRUCK}|(?i:\(superseded\b[^)\n]{{0,200}}\))"


def conflict_markers(prose: str) -> Iterator[Fault]:
    """One fault for each merge conflict, and for a closing marker that was left alone."""
    if "<<<<<<<" not in prose and ">>>>>>>" not in prose:
        return
    in_conflict = False
    for line, marker in _matches_with_lines(CONFLICT_MARKER, prose):
        is_opening = marker[1].startswith("<")
        if is_opening or not in_conflict:
            cure = "keep the right text from each side, and delete the marker lines"
            yield Fault("conflict-marker", line, "a merge was left unfinished here", cure)
        in_conflict = is_opening


def hidden_text(text: str) -> Iterator[Fault]:
    """One fault for each line that has characters which hide or reorder text."""
    if not _may_hide_text(text):
        return
    chars = {line: match[1] for line, match in _matches_with_lines(_HIDDEN, text) if match[1]}
    for line, char in chars.items():
        message = f"invisible characters such as U+{ord(char):04X} hide or reorder text here"
        yield Fault("hidden-text", line, message, "retype the line, and find out who wrote it")


def _may_hide_text(text: str) -> bool:
    """A test that is many times quicker than `_HIDDEN`. In UTF-8, tag characters start with F3."""
    return "\u202d" in text or "\u202e" in text or 0xF3 in text.encode(errors="ignore")


def dead_state(prose: str) -> Iterator[Fault]:
    """One fault for each line on which struck or superseded text starts."""
    for line in sorted({line for line, _ in _matches_with_lines(_DEAD, prose)}):
        cure = "delete it; if its story matters, tell it in an episode"
        yield Fault("dead-state", line, "state keeps text that is marked as no longer true", cure)


def _matches_with_lines(pattern: str, text: str) -> Iterator[tuple[int, re.Match[str]]]:
    counter = LineCounter(text)
    for match in re.finditer(pattern, text):
        yield counter.line_at(match.start()), match
