"""Finding the commit that removed a file, and the file's new path.

A step is a commit's number, counted back in time: 0 is the working tree, and 1 is HEAD.
A new name `is_sure` if the evidence is strong enough for `--fix` to write it.
"""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache

from otto.checks.code import history
from otto.checks.code.history import CommitChange, GitLog, NewName, Removal
from otto.checks.code.paths import FileIndex, Target

# The share of their text that two files have in common. The first is git's threshold for a rename.
_MIN_SIMILARITY = 0.5
_SURE_SIMILARITY = 0.9
_SURE_SIMILARITY_IF_SAME_NAME = 0.75
_MAX_LOOKUP_LINES = 20  # of a deleted file, to find the added files that may be like it
_MAX_FILES_FOLLOWED = 30  # of a folder, to learn where it went
_SURE_SHARE = 0.9  # of a folder's moved files must agree on its new path


class FileRemovals:
    """Finds deleted files in a log, which must already have loaded the steps to be searched."""

    def __init__(self, log: GitLog, matcher: FileMatcher, present: FileIndex) -> None:
        self._log = log
        self._matcher = matcher
        self._present = present
        self._present_paths = set(present.paths)
        # The latest deletion of each file that is still missing.
        self._deletions: dict[str, CommitChange] = {}
        for path, changes in log.by_path.items():
            deletions = [change for change in changes if change.is_deletion]
            if deletions and path not in self._present_paths:
                self._deletions[path] = deletions[0]
        self._deleted = FileIndex(self._deletions)

    def find(self, target: Target, is_found_elsewhere: bool, steps: Set[int]) -> Removal | None:
        """The newest removal, within these steps, of a file that the target matches.

        If `is_found_elsewhere`, a file in another folder still fits the reference, so only the
        deletions under the target's own base folders count.
        """
        deletions = self._deletions_in(target.files_from_bases(self._deleted), steps)
        if not deletions and not is_found_elsewhere:
            deletions = self._deletions_in(target.files_anywhere(self._deleted), steps)
        if not deletions:
            return None
        last = history.newest_changes(deletions)
        paths = [deletion.path for deletion in last]
        new_name = self._new_name(target, deletions)
        is_one_file = all(map(target.is_exactly, paths))
        return Removal(last[0].step, new_name, paths, is_one_file=is_one_file)

    def _deletions_in(self, paths: Iterable[str], steps: Set[int]) -> list[CommitChange]:
        deletions = (self._deletions[path] for path in sorted(set(paths)))
        return [deletion for deletion in deletions if deletion.step in steps]

    def _new_name(self, target: Target, deletions: list[CommitChange]) -> NewName:
        """The reference rewritten to follow most of its deleted files, or `NO_NAME`.

        `src/` gives `lib/` if two of its three files moved there. Files that were dropped before
        the newest deletion do not count against that, since the folder outlived them.
        """
        steps = [deletion.step for deletion in deletions]
        newest_step, oldest_step = min(steps), max(steps)
        sample = list(self._sample(deletions))
        moves = []
        dropped_count = 0
        for deletion in sample:
            path = self._path_now(deletion)
            if path.text and (text := target.rewritten(deletion.path, path.text)):
                moves.append(NewName(text, path.is_sure))
            elif deletion.step == newest_step:
                dropped_count += 1
        if not moves:
            return history.NO_NAME
        text, count = Counter(move.text for move in moves).most_common(1)[0]
        if count <= (len(moves) + dropped_count) / 2:
            return history.NO_NAME
        # A bare `config.py` may have matched in several folders.
        matched_places = {target.resolve(deletion.path) for deletion in sample}
        is_sure = (
            len(matched_places) == 1
            and NewName(text, is_sure=True) in moves
            and count >= len(moves) * _SURE_SHARE
            and not self._matches_older_files(target, text, oldest_step)
        )
        return NewName(text, is_sure)

    def _sample(self, deletions: list[CommitChange]) -> Iterator[CommitChange]:
        """An evenly spaced sample of the deletions.

        A file that moved to another of these paths is skipped, so that it is not counted twice.
        """
        paths = {deletion.path for deletion in deletions}
        stride = len(deletions) // _MAX_FILES_FOLLOWED + 1
        for deletion in deletions[::stride]:
            new = self._matcher.new_path(deletion)
            if not (new and new.text in paths):
                yield deletion

    def _path_now(self, deletion: CommitChange) -> NewName:
        """Where a deleted file is now, after any number of moves, or `NO_NAME` if it is gone."""
        is_sure = True
        while new := self._matcher.new_path(deletion):
            is_sure = is_sure and new.is_sure
            changes = self._log.by_path[new.text]
            deleted_again = [one for one in changes if one.step < deletion.step and one.is_deletion]
            if not deleted_again:
                is_present = new.text in self._present_paths
                return NewName(new.text, is_sure) if is_present else history.NO_NAME
            deletion = deleted_again[-1]  # the earliest of them
        return history.NO_NAME

    def _matches_older_files(self, target: Target, new_text: str, step: int) -> bool:
        """Whether the rewritten reference also matches files that existed before `step`.

        If so, a folder was merged into another, and the new reference would match too much.
        """
        new = target.written_as(new_text)
        files = list(new.files_from_bases(self._present)) or new.files_anywhere(self._present)
        for file in files:
            changes = self._log.by_path.get(file, ())
            if not any(change.step <= step and change.is_creation for change in changes):
                return True
        return False


class FileMatcher:
    """Detects renames: pairs a deleted file with a similar one that the same step added.

    Git's own detection would skip untracked files, and stops at an object that the clone lacks.
    """

    def __init__(self, log: GitLog) -> None:
        self._log = log
        self._additions = cache(lambda step: _Additions(log.by_step[step]))
        self._lines = cache(self._read_lines)
        self._added_by_line = cache(self._index_added_lines)
        self.new_path = cache(self._new_path)

    def _new_path(self, deletion: CommitChange) -> NewName | None:
        """The path that a deleted file was moved to in the same step, or None."""
        added = self._additions(deletion.step)
        copies = added.by_id[deletion.old]
        same_name = added.by_name[posixpath.basename(deletion.path)]
        # Most moves keep the text or the name, and then the other files need not be read.
        new = self._best_match(deletion, copies) or self._best_match(deletion, same_name)
        if new:
            return new
        candidates = [
            candidate
            for candidate in self._sharing_a_line(deletion)
            if not self._has_better_source(candidate, deletion)
        ]
        return self._best_match(deletion, candidates)

    def _has_better_source(self, added: CommitChange, deletion: CommitChange) -> bool:
        """Whether an added file is more like another that was deleted from the same folder."""
        similarity = self._similarity(deletion, added)
        folder = posixpath.dirname(deletion.path)
        return similarity >= _MIN_SIMILARITY and any(
            other.is_deletion
            and posixpath.dirname(other.path) == folder
            and self._similarity(other, added) > similarity
            for other in self._log.by_step[deletion.step]
        )

    def _sharing_a_line(self, deletion: CommitChange) -> list[CommitChange]:
        """The added files that have one of the longest lines of a deleted one."""
        by_line = self._added_by_line(deletion.step)
        lines = sorted(self._lines(deletion.path, deletion.old), key=lambda line: (len(line), line))
        longest = lines[-_MAX_LOOKUP_LINES:]
        return list({added for line in longest for added in by_line.get(line, ())})

    def _index_added_lines(self, step: int) -> dict[bytes, list[CommitChange]]:
        by_line = defaultdict(list)
        for added in self._additions(step).all:
            for line in self._lines(added.path, added.new):
                by_line[line].append(added)
        return by_line

    def _best_match(self, deletion: CommitChange, candidates: list[CommitChange]) -> NewName | None:
        """The candidate most similar to a deleted file. None if two tie, or none is similar.

        Of equally similar files, the one that keeps more of the path's end wins. A move is sure if
        the texts are close enough, and it is committed or staged.
        """
        ranked = []
        for other in candidates:
            shared_path_parts = _common_trailing_parts(deletion.path, other.path)
            ranked.append((self._similarity(deletion, other), shared_path_parts, other.path))
        ranked.sort()
        if not ranked or ranked[-1][0] < _MIN_SIMILARITY:
            return None
        similarity, shared_path_parts, path = ranked[-1]
        if len(ranked) > 1 and ranked[-2][:2] == (similarity, shared_path_parts):
            return None
        threshold = _SURE_SIMILARITY_IF_SAME_NAME if shared_path_parts else _SURE_SIMILARITY
        unstaged = self._log.tree.unstaged if deletion.step == history.UNCOMMITTED else set()
        is_known_to_git = unstaged.isdisjoint((deletion.path, path))
        return NewName(path, is_sure=is_known_to_git and similarity >= threshold)

    def _similarity(self, deletion: CommitChange, added: CommitChange) -> float:
        """The bytes in the lines that two files share, as a share of the larger file's."""
        old = self._lines(deletion.path, deletion.old)
        new = old if added.new == deletion.old else self._lines(added.path, added.new)
        if not old:  # all empty files are alike, so the name is only a hint
            has_same_name = _common_trailing_parts(deletion.path, added.path) > 0
            return _MIN_SIMILARITY if has_same_name and not new else 0
        shared = _size(old & new)
        return shared / max(_size(old), _size(new)) if shared else 0

    def _read_lines(self, path: str, object_id: str) -> set[bytes]:
        return set((self._log.read(path, object_id) or b"").splitlines()) - {b""}


class _Additions:
    """The files that one step added."""

    def __init__(self, changes: list[CommitChange]) -> None:
        self.all = [change for change in changes if change.is_creation]
        self.by_id: dict[str, list[CommitChange]] = defaultdict(list)
        self.by_name: dict[str, list[CommitChange]] = defaultdict(list)
        for change in self.all:
            self.by_id[change.new].append(change)
            self.by_name[posixpath.basename(change.path)].append(change)


def _size(lines: set[bytes]) -> int:
    return sum(map(len, lines))


def _common_trailing_parts(path: str, other: str) -> int:
    """2 for `a/b/c` and `x/b/c`."""
    return len(posixpath.commonprefix([path.split("/")[::-1], other.split("/")[::-1]]))
