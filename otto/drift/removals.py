"""Finding the step that removed a file or a term, and following it through its renames."""

from collections import Counter
from collections.abc import Iterable, Set
from typing import NamedTuple

from otto.drift.definitions import is_defined, is_used
from otto.drift.homes import TermHomes
from otto.drift.log import UNCOMMITTED, Change, Log
from otto.drift.paths import FileIndex, Target
from otto.drift.renames import FileMatcher, NewName, renamed_term
from otto.drift.terms import is_code, is_readable, is_script, name_of, terms_in
from otto.drift.worktree import Worktree

_NO_NAME = NewName("", is_sure=False)
_MOST_FILES_FOLLOWED = 30  # of a folder, to learn where it went
_MOST_RENAMES = 10  # in a row


class Removal(NamedTuple):
    """The step that removed a thing, what to call it now, and the files that it was in."""

    step: int
    new_name: NewName
    paths: list[str]


class FileRemovals:
    """Make this once the log has read every step that will be asked about."""

    def __init__(self, log: Log, matcher: FileMatcher, tree: Worktree) -> None:
        self._log = log
        self._tree = tree
        self._matcher = matcher
        self._deletions = {
            path: deletion
            for path, changes in log.by_path.items()
            if path not in tree.stamps and (deletion := _last_deletion(changes, None))
        }
        self._index = FileIndex(self._deletions)

    def of(self, target: Target, is_found_elsewhere: bool, steps: Set[int]) -> Removal | None:
        """The last of these steps to delete a file that the target names."""
        deletions = self._among(target.files_from_bases(self._index), steps)
        if not deletions and not is_found_elsewhere:
            deletions = self._among(target.files_anywhere(self._index), steps)
        if not deletions:
            return None
        last = _of_last_step(deletions)
        return Removal(
            last[0].step, self._new_name(target, last), [deletion.path for deletion in last]
        )

    def _among(self, paths: Iterable[str], steps: Set[int]) -> list[Change]:
        deletions = (self._deletions[path] for path in dict.fromkeys(paths))
        return [deletion for deletion in deletions if deletion.step in steps]

    def _new_name(self, target: Target, deletions: list[Change]) -> NewName:
        """The spelling that most of the files agree on. It is sure if no file went elsewhere."""
        sample = deletions[:: len(deletions) // _MOST_FILES_FOLLOWED + 1]
        votes: Counter[str] = Counter()
        sure = set()
        for deletion in sample:
            new = self._path_now(deletion)
            if new.text and (spelling := target.respelled(deletion.path, new.text)):
                votes[spelling] += 1
                if new.is_sure:
                    sure.add(spelling)
        for spelling, count in votes.most_common(1):
            if count > len(sample) / 2:
                is_sure = len(votes) == 1 and spelling in sure and not target.lies_in(spelling)
                return NewName(spelling, is_sure)
        return _NO_NAME

    def _path_now(self, deletion: Change) -> NewName:
        """Where a deleted file is now, after any number of moves."""
        is_sure = True
        while new := self._matcher.new_path(deletion):
            is_sure = is_sure and new.is_sure
            if new.text in self._tree.stamps:
                return NewName(new.text, is_sure)
            following = _last_deletion(self._log.by_path[new.text], deletion.step)
            if not following:
                break
            deletion = following
        return _NO_NAME


def _of_last_step(changes: list[Change]) -> list[Change]:
    step = min((change.step for change in changes), default=0)
    return [change for change in changes if change.step == step]


def _last_deletion(changes: list[Change], after: int | None) -> Change | None:
    """The newest of a file's changes that deletes it, if that is newer than the step `after`."""
    for change in changes:
        if not change.new and (after is None or change.step < after):
            return change
    return None


class TermRemovals:
    """Finds where the `wanted` terms, which no file holds now, were removed."""

    def __init__(self, log: Log, matcher: FileMatcher, homes: TermHomes, wanted: set[str]) -> None:
        self._matcher = matcher
        self._code_paths = list(filter(is_code, log.by_path))
        self._log = log
        self._homes = homes
        self._wanted = wanted
        self._terms: dict[tuple[str, str], set[str] | None] = {}

    def holders(self, steps: Set[int]) -> dict[str, list[str]]:
        """For each term, the files that held it before these steps first or last changed them.

        Reading every version in between would cost as much as `git log -p`.
        """
        versions = []
        for path in self._code_paths:
            changes = self._log.by_path[path]
            old_ids = [change.old for change in changes if change.old and change.step in steps]
            versions += [(path, old_id) for old_id in {*old_ids[:1], *old_ids[-1:]}]
        self._read_ahead(versions)
        holders: dict[str, set[str]] = {}
        for path, old_id in versions:
            for term in self._terms[path, old_id] or ():
                holders.setdefault(term, set()).add(path)
        return {term: sorted(paths) for term, paths in holders.items()}

    def of(self, term: str, holders: list[str], steps: Set[int]) -> Removal | None:
        """The last of these steps to take the term out of a file, if it was the code's own."""
        removals = self._removals(term, holders, steps)
        if not removals:
            return None
        last = _of_last_step(removals)
        new_name = self._name_now(term, last)
        is_own = is_script(term) or any(
            is_defined(term, self._log.read(change.path, change.old) or b"") for change in removals
        )
        if not is_own and not new_name.is_sure:
            return None
        return Removal(last[0].step, new_name, [change.path for change in last])

    def _removals(self, term: str, holders: list[str], steps: Set[int]) -> list[Change]:
        """The last change that takes the term out of each holder, and of each file it moved to."""
        paths = list(holders)
        removals: list[Change] = []
        for path in paths:  # it grows
            changes = (change for change in self._log.by_path[path] if change.step in steps)
            removal = next((change for change in changes if self._removes(change, term)), None)
            if removal is None:
                continue
            if all(earlier.step != removal.step for earlier in removals):
                paths += [
                    new for new in self._holders_after(removal.step, term) if new not in paths
                ]
            removals.append(removal)
        return removals

    def _holders_after(self, step: int, term: str) -> list[str]:
        """The files that a step changed, and that then hold the term."""
        changes = [change for change in self._log.by_step[step] if is_code(change.path)]
        versions = [(change.path, change.new) for change in changes if change.new]
        if step != UNCOMMITTED:
            self._read_ahead(versions)
        return [path for path, new_id in versions if term in (self._terms_of(path, new_id) or ())]

    def _removes(self, change: Change, term: str) -> bool:
        if term not in (self._terms_of(change.path, change.old) or ()):
            return False
        terms = self._terms_of(change.path, change.new)
        return terms is not None and term not in terms

    def _name_now(self, term: str, changes: list[Change]) -> NewName:
        """What the term is called now, after any number of renames."""
        is_sure = True
        for _ in range(_MOST_RENAMES):
            new = renamed_term(self._log, self._matcher, term, changes) if changes else None
            if not new:
                break
            term, is_sure = new.text, is_sure and new.is_sure
            if not self._homes.missing({term}):
                return NewName(name_of(term), is_sure)
            step = changes[0].step
            search = TermRemovals(self._log, self._matcher, self._homes, {term})
            holders = search._holders_after(step, term)
            changes = _of_last_step(search._removals(term, holders, set(range(step))))
        return _NO_NAME

    def _terms_of(self, path: str, object_id: str) -> set[str] | None:
        """The wanted terms in a version of a file. None if it cannot be read."""
        if (path, object_id) not in self._terms:
            self._terms[path, object_id] = self._wanted_in(path, self._log.read(path, object_id))
        return self._terms[path, object_id]

    def _read_ahead(self, versions: list[tuple[str, str]]) -> None:
        """Read committed versions of files, each a path and an id, all at once."""
        unread = [version for version in versions if version not in self._terms]
        contents = self._log.read_all([object_id for _, object_id in unread])
        for (path, object_id), data in zip(unread, contents, strict=True):
            self._terms[path, object_id] = self._wanted_in(path, data)

    def _wanted_in(self, path: str, data: bytes | None) -> set[str] | None:
        if data is None or not is_readable(data):
            return None
        terms = terms_in(path, data, self._wanted)
        return {term for term in terms if is_script(term) or is_used(term, data)}
