"""When each reference of a node was written."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress

from otto.drift.log import UNCOMMITTED, Change, Log
from otto.drift.references import Reference
from otto.layouts.instructions import INSTRUCTIONS
from otto.text.decoding import NotText, decode

_CONTEXT = 20  # characters on each side of a reference


class Dater:
    """Dates the references of one node, whose file is at `path` in the repository, if it is in it.

    A reference is as old as the first version of the file that has it, with the same words on one
    side of it. So it keeps its date when the rest of its line is edited, which `git blame` would
    not give. One that is in no commit is as old as its file's last change, at `modified`.
    """

    def __init__(
        self, log: Log, path: str | None, modified: float, text: str, references: list[Reference]
    ) -> None:
        self._text = text
        self._starts = [reference.start for reference in references]
        self._ends = sorted(reference.end for reference in references)
        self._uncommitted = log.step_at(modified)
        self._additions = list(_additions(log, _lineage(log, path))) if path else []

    def step_of(self, reference: Reference) -> int:
        """The last step that the reference's writer could have known of."""
        before, after = self._with_context(reference)
        for step, lines in self._additions:
            if before in lines or after in lines:
                return step
        return self._uncommitted

    def _with_context(self, reference: Reference) -> tuple[str, str]:
        """It with what is before it, and with what is after. Neither reaches another reference."""
        earlier = bisect_right(self._ends, reference.start)
        start = max(reference.start - _CONTEXT, self._ends[earlier - 1] if earlier else 0)
        later = bisect_left(self._starts, reference.end)
        end = min([reference.end + _CONTEXT, *self._starts[later : later + 1]])
        before = self._text[start : reference.end].rpartition("\n")[2]
        after = self._text[reference.start : end].partition("\n")[0]
        return before, after


def _lineage(log: Log, path: str) -> list[Change]:
    """The changes that made a file, the oldest first, through any files that its text came from."""
    changes = log.changes_since_made(path)
    while changes and not changes[-1].old and (source := _source_of(log, changes[-1])):
        earlier = log.changes_since_made(source, changes[-1].step + 1)
        if not earlier:
            break
        changes += earlier
    return changes[::-1]


def _source_of(log: Log, made: Change) -> str | None:
    """The file that held most of a new file's lines, among those that the same step changed."""
    lines = set(_lines(log, made.path, made.new))
    best, most = None, len(lines) / 2
    for other in log.by_step[made.step]:
        if other.old and INSTRUCTIONS.is_memory(other.path):
            shared = len(lines.intersection(_lines(log, other.path, other.old)))
            if shared > most:
                best, most = other.path, shared
    return best


def _additions(log: Log, changes: list[Change]) -> Iterator[tuple[int, str]]:
    """Each commit, with the lines that it was the first to have."""
    seen: set[str] = set()
    for change in changes:
        if change.step != UNCOMMITTED:
            added = set(_lines(log, change.path, change.new)) - seen
            seen |= added
            yield change.step, "\n".join(added)


def _lines(log: Log, path: str, object_id: str) -> list[str]:
    with suppress(NotText):
        text, _ = decode(log.read(path, object_id) or b"")
        return [line for line in text.split("\n") if line]
    return []
