"""The new path that one step gave to a file."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from functools import cache

from otto.drift.log import UNCOMMITTED, Change, Log
from otto.drift.removal import NewName

# Shares of a file's text. The first is git's own threshold for a rename.
_ALIKE = 0.5
_SURELY_ALIKE = 0.9
_SURELY_ALIKE_WITH_SAME_NAME = 0.75
_LINES_TRIED = 20  # of a deleted file, to find the added files that may be like it


class _Additions:
    """The files that one step added."""

    def __init__(self, changes: list[Change]) -> None:
        self.all = [change for change in changes if not change.old]
        self.by_id: dict[str, list[Change]] = defaultdict(list)
        self.by_name: dict[str, list[Change]] = defaultdict(list)
        for change in self.all:
            self.by_id[change.new].append(change)
            self.by_name[posixpath.basename(change.path)].append(change)


class FileMatcher:
    """Pairs a deleted file with one that the same step added, by their lines, as git does.

    Git itself would not look at a file that is not yet added, and stops at an object that it lacks.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._additions = cache(lambda step: _Additions(log.by_step[step]))
        self._lines = cache(self._read_lines)
        self._added_by_line = cache(self._index_added_lines)
        self.new_path = cache(self._new_path)

    def _new_path(self, deletion: Change) -> NewName | None:
        added = self._additions(deletion.step)
        copies = added.by_id[deletion.old]
        namesakes = added.by_name[posixpath.basename(deletion.path)]
        # Most moves keep the text or the name, and then the other files need not be read.
        new = self._best(deletion, copies) or self._best(deletion, namesakes)
        if new:
            return new
        candidates = self._sharing_a_line(deletion)
        return self._best(
            deletion, [added for added in candidates if not self._has_nearer(added, deletion)]
        )

    def _has_nearer(self, added: Change, deletion: Change) -> bool:
        """Whether an added file is more like another that was deleted from the same folder."""
        likeness = self._likeness(deletion, added)
        folder = posixpath.dirname(deletion.path)
        return likeness >= _ALIKE and any(
            not other.new
            and posixpath.dirname(other.path) == folder
            and self._likeness(other, added) > likeness
            for other in self._log.by_step[deletion.step]
        )

    def _sharing_a_line(self, deletion: Change) -> list[Change]:
        """The added files that have one of the longest lines of a deleted one."""
        by_line = self._added_by_line(deletion.step)
        lines = sorted(self._lines(deletion.path, deletion.old), key=lambda line: (len(line), line))
        return list({added for line in lines[-_LINES_TRIED:] for added in by_line.get(line, ())})

    def _index_added_lines(self, step: int) -> dict[bytes, list[Change]]:
        by_line = defaultdict(list)
        for added in self._additions(step).all:
            for line in self._lines(added.path, added.new):
                by_line[line].append(added)
        return by_line

    def _best(self, deletion: Change, candidates: list[Change]) -> NewName | None:
        ranked = sorted(
            (self._likeness(deletion, other), _shared_names(deletion.path, other.path), other.path)
            for other in candidates
        )
        if not ranked or ranked[-1][0] < _ALIKE:
            return None
        likeness, shared_names, path = ranked[-1]
        if len(ranked) > 1 and ranked[-2][:2] == (likeness, shared_names):
            return None
        enough = _SURELY_ALIKE_WITH_SAME_NAME if shared_names else _SURELY_ALIKE
        unstaged = self._log.tree.unstaged if deletion.step == UNCOMMITTED else set()
        is_recorded = unstaged.isdisjoint((deletion.path, path))
        return NewName(path, is_sure=is_recorded and likeness >= enough)

    def _likeness(self, deletion: Change, added: Change) -> float:
        """The bytes in the lines that two files share, as a share of the larger file's."""
        old = self._lines(deletion.path, deletion.old)
        new = old if added.new == deletion.old else self._lines(added.path, added.new)
        if not old:  # all empty files are alike, so the name is only a hint
            return _ALIKE if not new and _shared_names(deletion.path, added.path) else 0
        shared = _size(old & new)
        return shared / max(_size(old), _size(new)) if shared else 0

    def _read_lines(self, path: str, object_id: str) -> set[bytes]:
        return set((self._log.read(path, object_id) or b"").splitlines()) - {b""}


def _size(lines: set[bytes]) -> int:
    return sum(map(len, lines))


def _shared_names(path: str, other: str) -> int:
    """In how many names two paths end alike: 2 for `a/b/c` and `x/b/c`."""
    return len(posixpath.commonprefix([path.split("/")[::-1], other.split("/")[::-1]]))
