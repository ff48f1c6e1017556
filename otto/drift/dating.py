"""When each reference of a node was written."""

from __future__ import annotations

import posixpath
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cache

from otto.drift.log import UNCOMMITTED, Change, Log
from otto.drift.references import Reference
from otto.layouts.instructions import INSTRUCTIONS
from otto.text.decoding import NotText, decode

_CONTEXT = 20  # characters on each side of a reference


class Versions:
    """The past of a memory's files, through any files that their text came from."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._earlier_lines = cache(self._lines)
        self._changed_texts = cache(self._list_changed_texts)

    def additions(self, path: str) -> list[tuple[int, str]]:
        """Each commit of a file, the oldest first, with the lines that it was the first to have."""
        seen: set[str] = set()
        additions = []
        for change in reversed(self._lineage(path)):
            if change.step != UNCOMMITTED:
                added = self._lines(change.path, change.new) - seen
                seen |= added
                additions.append((change.step, "\n".join(added)))
        return additions

    def _lineage(self, path: str) -> list[Change]:
        changes = self._log.changes_since_made(path)
        while changes and not changes[-1].old and (source := self._source_of(changes[-1])):
            earlier = self._log.changes_since_made(source, changes[-1].step + 1)
            if not earlier:
                break
            changes += earlier
        return changes

    def _source_of(self, made: Change) -> str | None:
        """A file that held most of a new file's lines, among those that the same step changed."""
        others, by_name = self._changed_texts(made.step)
        lines = self._lines(made.path, made.new) if others else set()
        # Most moves keep the name, and then the other files need not be read.
        for candidates in (by_name[posixpath.basename(made.path)], others):
            shared = {
                other.path: len(lines & self._earlier_lines(other.path, other.old))
                for other in candidates
            }
            if shared and max(shared.values()) > len(lines) / 2:
                return max(shared, key=shared.__getitem__)
        return None

    def _list_changed_texts(self, step: int) -> tuple[list[Change], dict[str, list[Change]]]:
        """The texts that a step changed or deleted, and the same by their files' names."""
        changes = self._log.by_step[step]
        texts = [change for change in changes if change.old and INSTRUCTIONS.is_memory(change.path)]
        by_name = defaultdict(list)
        for change in texts:
            by_name[posixpath.basename(change.path)].append(change)
        return texts, by_name

    def _lines(self, path: str, object_id: str) -> set[str]:
        try:
            text = decode(self._log.read(path, object_id) or b"")
        except NotText:
            return set()
        return set(text.split("\n")) - {""}


class Dater:
    """Dates the references of one text, by the `additions` of its file.

    A reference is as old as the first version of the file that has it, with the same words on one
    side of it. So it keeps its date when the rest of its line is edited, which `git blame` would
    not give.
    """

    def __init__(
        self, text: str, references: list[Reference], additions: list[tuple[int, str]]
    ) -> None:
        self._text = text
        self._starts = [reference.start for reference in references]
        self._ends = sorted(reference.end for reference in references)
        self._additions = additions

    def step_of(self, reference: Reference) -> int | None:
        """The step that first had the reference, or None if it is in no commit."""
        sides = [self._with_text_before(reference), self._with_text_after(reference)]
        # Bare punctuation would fit any other mention of the same name.
        telling = [
            side for side in sides if any(map(str.isalpha, side.replace(reference.text, "")))
        ]
        for step, lines in self._additions:
            if any(side in lines for side in telling or sides):
                return step
        return None

    # Neither side reaches into another reference, since `--fix` may change that one.

    def _with_text_before(self, reference: Reference) -> str:
        start = max(0, reference.start - _CONTEXT)
        if earlier := bisect_right(self._ends, reference.start):
            start = max(start, self._ends[earlier - 1])
        return self._text[start : reference.end].rpartition("\n")[2]

    def _with_text_after(self, reference: Reference) -> str:
        end = reference.end + _CONTEXT
        later = bisect_left(self._starts, reference.end)
        if later < len(self._starts):
            end = min(end, self._starts[later])
        return self._text[reference.start : end].partition("\n")[0]
