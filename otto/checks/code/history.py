"""Git's history: what each commit changed, and when each reference was written.

A step is a commit's number, counted back in time: 0 is the working tree, and 1 is HEAD.
"""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from otto.checks.code.references import Reference
from otto.checks.code.repository import Worktree
from otto.errors import OttoError
from otto.graph.git import Objects, git_output, run_git_without_filters
from otto.graph.layouts import INSTRUCTIONS
from otto.text.decoding import NotText, decode

UNCOMMITTED = 0  # the newest step, which holds the changes in the working tree
_ON_DISK = "on disk"  # in place of an object's id
_MIN_BATCH = 250  # commits for each call of `git diff-tree`
# In `git diff-tree --raw -z`: a commit id, or a change. A change has a colon for each parent, then
# the modes, the object ids and a status letter, then the path.
_RAW_ENTRY = re.compile(r"([0-9a-f]{40,})\0|(:+)([^\0]*)\0([^\0]*)\0")
_SUBMODULE_MODE = "160000"
_CONTEXT_CHARS = 20  # characters on each side of a reference


class CommitChange(NamedTuple):
    """What one step did to a file.

    `old` and `new` are object ids. `old` is empty for a new file, and `new` for a deleted one.
    """

    step: int
    path: str
    old: str
    new: str

    @property
    def is_creation(self) -> bool:
        return not self.old

    @property
    def is_deletion(self) -> bool:
        return not self.new


class GitLog:
    """The history of HEAD, read lazily. A commit has a lower step than its parents."""

    def __init__(self, tree: Worktree, objects: Objects, head: str) -> None:
        self.tree = tree
        self._objects = objects
        listing = git_output(
            tree.top, "rev-list", "--date-order", "--timestamp", "--parents", head, "--"
        )
        rows = [line.split() for line in listing.decode().splitlines()]
        # A row is a time, a commit and its parents. Each list is by step: the working tree first.
        self.commits = ["", *(row[1] for row in rows)]
        self._times = [0, *(int(row[0]) for row in rows)]
        self._steps = {commit: step for step, commit in enumerate(self.commits)}
        self._parents = [[1], *([self._steps[parent] for parent in row[2:]] for row in rows)]
        self.by_path: dict[str, list[CommitChange]] = defaultdict(list)  # newest first
        self.by_step: dict[int, list[CommitChange]] = defaultdict(list)
        self.missing_objects: set[str] = set()  # needed, but not in this clone
        self._first_unread_step = 1
        self._add_uncommitted(head)

    def read(self, path: str, object_id: str) -> bytes | None:
        """The bytes of one version of a file. Empty for an empty id, and None if unavailable."""
        if not object_id:
            return b""
        if object_id == _ON_DISK:
            return self.tree.read(path)
        data = self._objects.read(object_id)
        if data is None:
            self.missing_objects.add(object_id)
        return data

    def read_all(self, object_ids: list[str]) -> Iterator[bytes | None]:
        """The bytes of committed objects, which is quicker than reading them one by one."""
        for object_id, data in zip(object_ids, self._objects.read_all(object_ids), strict=True):
            if data is None:
                self.missing_objects.add(object_id)
            yield data

    def step_at(self, time: float) -> int:
        """The step that this branch had reached at a time, or `len(commits)` if it had none."""
        step = 1
        while self._times[step] > time:
            if not self._parents[step]:
                return len(self.commits)
            step = self._parents[step][0]
        return step

    def load_steps_after(self, step: int) -> set[int]:
        """Load the changes that `step` had not yet seen, and return their steps.

        They are the newer steps, and any older ones that were merged afterwards.
        """
        later = set(range(min(step, len(self.commits))))
        ancestors = {step}
        for older in range(step, len(self.commits)):
            if older in ancestors:
                ancestors.update(self._parents[older])
            else:
                later.add(older)
        while self._first_unread_step <= max(later, default=0):
            self._read_more()
        return later

    def changes_since_creation(
        self, path: str, first_step: int = UNCOMMITTED
    ) -> list[CommitChange]:
        """The changes to a file, newest first, from `first_step` back to its creation."""
        while True:
            changes = [change for change in self.by_path.get(path, ()) if change.step >= first_step]
            for count, change in enumerate(changes, 1):
                if change.is_creation:
                    return changes[:count]
            if self._first_unread_step >= len(self.commits):
                return changes
            self._read_more()

    def _read_more(self) -> None:
        """Load the changes of the next batch of older commits. Later batches are larger."""
        start = self._first_unread_step
        self._first_unread_step += max(start // 2, _MIN_BATCH)
        given = "".join(f"{commit}\n" for commit in self.commits[start : self._first_unread_step])
        # `-c` gives a merge the changes that came from none of its parents.
        options = ["--stdin", "--root", "-r", "-c", "--raw", "-z", "--no-abbrev", "--no-renames"]
        output = git_output(self.tree.top, "diff-tree", *options, given=given.encode())
        for change in self._parse(output):
            self._add(change)

    def _add_uncommitted(self, head: str) -> None:
        """Record how the working tree differs from HEAD. An untracked file counts as created."""
        options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules"]
        output = run_git_without_filters(self.tree.top, "diff-index", *options, head, "--")
        if output is None:
            raise OttoError("`git diff-index` failed", "see what `git status` says there")
        old_ids = {change.path: change.old for change in self._parse(output)}
        for path in sorted(self.tree.unstaged & self.tree.fingerprints.keys()):
            old_ids.setdefault(path, "")
        for path, old in old_ids.items():
            new = _ON_DISK if path in self.tree.fingerprints else ""
            self._add(CommitChange(UNCOMMITTED, path, old, new))

    def _parse(self, output: bytes) -> Iterator[CommitChange]:
        """The changes in git's `--raw -z` output, without those to submodules."""
        step = UNCOMMITTED
        for commit, colons, details, path in _RAW_ENTRY.findall(
            output.decode(errors="surrogateescape")
        ):
            if commit:
                step = self._steps[commit]
                continue
            fields = details.split()
            if _SUBMODULE_MODE not in fields:
                # The fields: a mode for each parent and for the result, their ids, and a status.
                mode_count = len(colons) + 1  # there is a colon for each parent
                old_id, new_id = fields[mode_count], fields[-2]
                # Git gives an id of zeros for the side on which the file does not exist.
                old, new = (id if id.strip("0") else "" for id in (old_id, new_id))
                yield CommitChange(step, path, old, new)

    def _add(self, change: CommitChange) -> None:
        self.by_path[change.path].append(change)
        self.by_step[change.step].append(change)


class NewName(NamedTuple):
    """What a removed thing is called now. `is_sure` is true only if git has recorded the move."""

    text: str
    is_sure: bool = False


NO_NAME = NewName("")


class Removal(NamedTuple):
    """The step that removed a file or a term, its new name, and the files that were affected.

    `is_defined_here` is false for a name that the code only used, such as a library's.
    `is_one_file` is true if the reference was to a file, and not a folder, a pattern or a name.
    """

    step: int
    new_name: NewName
    paths: list[str]
    is_defined_here: bool = True
    is_one_file: bool = False


def newest_changes(changes: list[CommitChange]) -> list[CommitChange]:
    step = min((change.step for change in changes), default=0)
    return [change for change in changes if change.step == step]


class FileVersions:
    """The committed versions of a memory's files, followed through moves and splits."""

    def __init__(self, log: GitLog) -> None:
        self._log = log
        self._cached_lines = cache(self._lines)
        self._changed_texts = cache(self._list_changed_texts)

    def additions(self, path: str) -> list[tuple[int, str]]:
        """Each commit of a file, oldest first: its step, and the lines that first appear in it."""
        seen: set[str] = set()
        additions = []
        for change in reversed(self._lineage(path)):
            if change.step != UNCOMMITTED:
                added = self._lines(change.path, change.new) - seen
                seen |= added
                additions.append((change.step, "\n".join(added)))
        return additions

    def _lineage(self, path: str) -> list[CommitChange]:
        """The changes to a file and to the files that its text came from, newest first."""
        changes = self._log.changes_since_creation(path)
        while changes and changes[-1].is_creation and (source := self._source_of(changes[-1])):
            earlier = self._log.changes_since_creation(source, changes[-1].step + 1)
            if not earlier:
                break
            changes += earlier
        return changes

    def _source_of(self, creation: CommitChange) -> str | None:
        """The path of a file that held most of a new file's lines and changed in the same step."""
        others, by_name = self._changed_texts(creation.step)
        lines = self._lines(creation.path, creation.new) if others else set()
        # Most moves keep the name, and then the other files need not be read.
        for candidates in (by_name[posixpath.basename(creation.path)], others):
            shared = {
                other.path: len(lines & self._cached_lines(other.path, other.old))
                for other in candidates
            }
            if shared and max(shared.values()) > len(lines) / 2:
                return max(shared, key=shared.__getitem__)
        return None

    def _list_changed_texts(
        self, step: int
    ) -> tuple[list[CommitChange], dict[str, list[CommitChange]]]:
        """The text files that a step edited or deleted: as a list, and indexed by file name."""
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
    """Dates the references of one text, given its file's `FileVersions.additions`.

    A reference is as old as the first version of the file that has it, with the same words on one
    side of it. So it keeps its date when the rest of its line is edited, unlike in `git blame`.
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
        distinctive = [
            side for side in sides if any(map(str.isalpha, side.replace(reference.text, "")))
        ]
        for step, lines in self._additions:
            if any(side in lines for side in distinctive or sides):
                return step
        return None

    def _with_text_before(self, reference: Reference) -> str:
        """The reference with the text just before it on its line, back to any other reference.

        The other reference is left out because `--fix` may change it.
        """
        start = max(0, reference.start - _CONTEXT_CHARS)
        if earlier := bisect_right(self._ends, reference.start):
            start = max(start, self._ends[earlier - 1])
        return self._text[start : reference.end].rpartition("\n")[2]

    def _with_text_after(self, reference: Reference) -> str:
        """The reference with the text just after it on its line, up to any other reference."""
        end = reference.end + _CONTEXT_CHARS
        later = bisect_left(self._starts, reference.end)
        if later < len(self._starts):
            end = min(end, self._starts[later])
        return self._text[reference.start : end].partition("\n")[0]
