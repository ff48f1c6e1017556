"""Finding the step that removed what a path names, and where that is now."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Set

from otto.drift.file_renames import FileMatcher
from otto.drift.log import Change, Log
from otto.drift.paths import FileIndex, Target
from otto.drift.removal import NO_NAME, NewName, Removal, of_last_step

_MOST_FILES_FOLLOWED = 30  # of a folder, to learn where it went
_SURE_SHARE = 0.9  # of the files that moved


class FileRemovals:
    """The deleted files in a log, which must already have read every step to be asked about."""

    def __init__(self, log: Log, matcher: FileMatcher, present: FileIndex) -> None:
        self._log = log
        self._matcher = matcher
        self._present = present
        self._present_paths = set(present.paths)
        self._deletions: dict[str, Change] = {}  # the last, of each file that is not there now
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

    def _among(self, paths: Iterable[str], steps: Set[int]) -> list[Change]:
        deletions = (self._deletions[path] for path in sorted(set(paths)))
        return [deletion for deletion in deletions if deletion.step in steps]

    def _new_name(self, target: Target, deletions: list[Change], last_step: int) -> NewName:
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

    def _sample(self, deletions: list[Change]) -> Iterator[Change]:
        """An even sample of the deletions. A file that moved between their paths counts once."""
        paths = {deletion.path for deletion in deletions}
        for deletion in deletions[:: len(deletions) // _MOST_FILES_FOLLOWED + 1]:
            new = self._matcher.new_path(deletion)
            if not (new and new.text in paths):
                yield deletion

    def _path_now(self, deletion: Change) -> NewName:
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
