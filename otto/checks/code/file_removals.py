"""Finding the commit that removed a file, and the file's new path."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache

from otto.checks.code.history import (
    NO_NAME,
    UNCOMMITTED,
    CommitChange,
    GitLog,
    NewName,
    Removal,
    of_last_step,
)
from otto.checks.code.paths import FileIndex, Target

# The new path that one step gave to a file.

# Shares of a file's text. The first is git's own threshold for a rename.
_ALIKE = 0.5
_SURELY_ALIKE = 0.9
_SURELY_ALIKE_WITH_SAME_NAME = 0.75
_LINES_TRIED = 20  # of a deleted file, to find the added files that may be like it


class _Additions:
    """The files that one step added."""

    def __init__(self, changes: list[CommitChange]) -> None:
        self.all = [change for change in changes if not change.old]
        self.by_id: dict[str, list[CommitChange]] = defaultdict(list)
        self.by_name: dict[str, list[CommitChange]] = defaultdict(list)
        for change in self.all:
            self.by_id[change.new].append(change)
            self.by_name[posixpath.basename(change.path)].append(change)


class FileMatcher:
    """Pairs a deleted file with one that the same step added, by their lines, as git does.

    Git itself would not look at a file that is not yet added, and stops at an object that it lacks.
    """

    def __init__(self, log: GitLog) -> None:
        self._log = log
        self._additions = cache(lambda step: _Additions(log.by_step[step]))
        self._lines = cache(self._read_lines)
        self._added_by_line = cache(self._index_added_lines)
        self.new_path = cache(self._new_path)

    def _new_path(self, deletion: CommitChange) -> NewName | None:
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

    def _has_nearer(self, added: CommitChange, deletion: CommitChange) -> bool:
        """Whether an added file is more like another that was deleted from the same folder."""
        likeness = self._likeness(deletion, added)
        folder = posixpath.dirname(deletion.path)
        return likeness >= _ALIKE and any(
            not other.new
            and posixpath.dirname(other.path) == folder
            and self._likeness(other, added) > likeness
            for other in self._log.by_step[deletion.step]
        )

    def _sharing_a_line(self, deletion: CommitChange) -> list[CommitChange]:
        """The added files that have one of the longest lines of a deleted one."""
        by_line = self._added_by_line(deletion.step)
        lines = sorted(self._lines(deletion.path, deletion.old), key=lambda line: (len(line), line))
        return list({added for line in lines[-_LINES_TRIED:] for added in by_line.get(line, ())})

    def _index_added_lines(self, step: int) -> dict[bytes, list[CommitChange]]:
        by_line = defaultdict(list)
        for added in self._additions(step).all:
            for line in self._lines(added.path, added.new):
                by_line[line].append(added)
        return by_line

    def _best(self, deletion: CommitChange, candidates: list[CommitChange]) -> NewName | None:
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

    def _likeness(self, deletion: CommitChange, added: CommitChange) -> float:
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


# Finding the step that removed what a path names, and where that is now.

_MAX_FILES_FOLLOWED = 30  # of a folder, to learn where it went
_SURE_SHARE = 0.9  # of the files that moved


class FileRemovals:
    """The deleted files in a log, which must already have read every step to be asked about."""

    def __init__(self, log: GitLog, matcher: FileMatcher, present: FileIndex) -> None:
        self._log = log
        self._matcher = matcher
        self._present = present
        self._present_paths = set(present.paths)
        self._deletions: dict[
            str, CommitChange
        ] = {}  # the last, of each file that is not there now
        for path, changes in log.by_path.items():
            deletions = [change for change in changes if not change.new]
            if deletions and path not in self._present_paths:
                self._deletions[path] = deletions[0]
        self._deleted = FileIndex(self._deletions)

    def of(self, target: Target, is_found_elsewhere: bool, steps: Set[int]) -> Removal | None:
        """The last of these steps to delete a file that the target names."""
        deletions = self._among(target.files_from_bases(self._deleted), steps)
        if not deletions and not is_found_elsewhere:
            deletions = self._among(target.files_anywhere(self._deleted), steps)
        if not deletions:
            return None
        last = of_last_step(deletions)
        paths = [deletion.path for deletion in last]
        new_name = self._new_name(target, deletions, last[0].step)
        is_one_file = all(map(target.names_whole, paths))
        return Removal(last[0].step, new_name, paths, is_one_file=is_one_file)

    def _among(self, paths: Iterable[str], steps: Set[int]) -> list[CommitChange]:
        deletions = (self._deletions[path] for path in sorted(set(paths)))
        return [deletion for deletion in deletions if deletion.step in steps]

    def _new_name(self, target: Target, deletions: list[CommitChange], last_step: int) -> NewName:
        """The new spelling that most of the deleted files agree on.

        A file that was simply deleted before `last_step` has no vote. The spelling is not sure
        if the target named several places, as `config.py` may.
        """
        votes: Counter[str] = Counter()
        sure = set()
        voters = 0
        places = set()
        for deletion in self._sample(deletions):
            places.add(target.reading_of(deletion.path))
            new = self._path_now(deletion)
            spelling = target.respelled(deletion.path, new.text) if new.text else ""
            if spelling or deletion.step == last_step:
                voters += 1
            if spelling:
                votes[spelling] += 1
                if new.is_sure:
                    sure.add(spelling)
        if not votes:
            return NO_NAME
        spelling, count = votes.most_common(1)[0]
        if count <= voters / 2:
            return NO_NAME
        first_step = max(deletion.step for deletion in deletions)
        is_agreed = len(places) == 1 and spelling in sure and count >= votes.total() * _SURE_SHARE
        return NewName(spelling, is_agreed and not self._was_taken(target, spelling, first_step))

    def _sample(self, deletions: list[CommitChange]) -> Iterator[CommitChange]:
        """An even sample of the deletions. A file that moved between their paths counts once."""
        paths = {deletion.path for deletion in deletions}
        for deletion in deletions[:: len(deletions) // _MAX_FILES_FOLLOWED + 1]:
            new = self._matcher.new_path(deletion)
            if not (new and new.text in paths):
                yield deletion

    def _path_now(self, deletion: CommitChange) -> NewName:
        """Where a deleted file is now, after any number of moves."""
        is_sure = True
        while new := self._matcher.new_path(deletion):
            is_sure = is_sure and new.is_sure
            changes = self._log.by_path[new.text]
            later = [change for change in changes if change.step < deletion.step and not change.new]
            if not later:
                return NewName(new.text, is_sure) if new.text in self._present_paths else NO_NAME
            deletion = later[-1]
        return NO_NAME

    def _was_taken(self, target: Target, spelling: str, step: int) -> bool:
        """Whether a new spelling also names files that are older than a step.

        Then a folder was emptied into another, and the new spelling would take in too much.
        """
        new = target.written_as(spelling)
        files = list(new.files_from_bases(self._present)) or new.files_anywhere(self._present)
        for file in files:
            changes = self._log.by_path.get(file, ())
            if not any(change.step <= step and not change.old for change in changes):
                return True
        return False
