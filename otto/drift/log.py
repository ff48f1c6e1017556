"""What each commit changed, read from the newest back, and only as far as is needed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from otto.drift.worktree import Worktree
from otto.errors import OttoError
from otto.git import Objects, compare_files, git_output

UNCOMMITTED = 0  # the newest step, which holds the changes in the working tree
_ON_DISK = "on disk"  # in place of an object's id
_FIRST_BATCH = 250
# A commit's id, or a change: a colon for each parent, the modes, the ids, a letter and the path.
_RAW = re.compile(r"([0-9a-f]{40,})\0|(:+)([^\0]*)\0([^\0]*)\0")
_SUBMODULE = "160000"


class Change(NamedTuple):
    """What one step did to a file. `old` is empty for a new file, and `new` for a deleted one."""

    step: int
    path: str
    old: str
    new: str


class Log:
    """The history of HEAD as steps, numbered from the newest. A commit comes before its parents."""

    def __init__(self, tree: Worktree, objects: Objects, head: str) -> None:
        self.tree = tree
        self._objects = objects
        listing = git_output(
            tree.top, "rev-list", "--date-order", "--timestamp", "--parents", head, "--"
        )
        rows = [line.split() for line in listing.decode().splitlines()]
        self.commits = ["", *(row[1] for row in rows)]
        self._times = [0, *(int(row[0]) for row in rows)]
        self._steps = {commit: step for step, commit in enumerate(self.commits)}
        self._parents = [[1], *([self._steps[parent] for parent in row[2:]] for row in rows)]
        self.by_path: dict[str, list[Change]] = defaultdict(list)  # each the newest first
        self.by_step: dict[int, list[Change]] = defaultdict(list)
        self.lacking: set[str] = set()  # the objects that were needed, and are not in this clone
        self._read_count = 1
        self._add_uncommitted(head)

    def read(self, path: str, object_id: str) -> bytes | None:
        """One side of a change to a file. None if it cannot be had."""
        if not object_id:
            return b""
        if object_id == _ON_DISK:
            return self.tree.read(path)
        data = self._objects.read(object_id)
        if data is None:
            self.lacking.add(object_id)
        return data

    def read_all(self, object_ids: list[str]) -> Iterator[bytes | None]:
        """The bytes of committed objects, which is quicker than reading them one by one."""
        for object_id, data in zip(object_ids, self._objects.read_all(object_ids), strict=True):
            if data is None:
                self.lacking.add(object_id)
            yield data

    def step_at(self, time: float) -> int:
        """The commit that this branch had reached at a time. Past the last step if it had none."""
        step = 1
        while self._times[step] > time:
            if not self._parents[step]:
                return len(self.commits)
            step = self._parents[step][0]
        return step

    def steps_after(self, step: int) -> set[int]:
        """The steps that are not in a step's own history. This also reads their changes.

        They are the newer steps, and any older ones that were merged afterwards.
        """
        later = set(range(min(step, len(self.commits))))
        held = {step}
        for older in range(step, len(self.commits)):
            if older in held:
                held.update(self._parents[older])
            else:
                later.add(older)
        while self._read_count <= max(later, default=0):
            self._read_more()
        return later

    def changes_since_made(self, path: str, first_step: int = UNCOMMITTED) -> list[Change]:
        """The changes to a file from a step back to the one that made it, the newest first."""
        while True:
            changes = [change for change in self.by_path.get(path, ()) if change.step >= first_step]
            for count, change in enumerate(changes, 1):
                if not change.old:
                    return changes[:count]
            if self._read_count >= len(self.commits):
                return changes
            self._read_more()

    def _read_more(self) -> None:
        start = self._read_count
        self._read_count += max(start // 2, _FIRST_BATCH)
        given = "".join(f"{commit}\n" for commit in self.commits[start : self._read_count])
        # `-c` gives a merge the changes that came from none of its parents.
        options = ["--stdin", "--root", "-r", "-c", "--raw", "-z", "--no-abbrev", "--no-renames"]
        self._add(
            self._parse(git_output(self.tree.top, "diff-tree", *options, given=given.encode()))
        )

    def _add_uncommitted(self, head: str) -> None:
        options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules"]
        output = compare_files(self.tree.top, "diff-index", *options, head, "--")
        if output is None:
            raise OttoError("`git diff-index` failed", "see what `git status` says there")
        old_ids = {change.path: change.old for change in self._parse(output)}
        for path in sorted(self.tree.unstaged & self.tree.stamps.keys()):
            old_ids.setdefault(path, "")
        self._add(
            Change(UNCOMMITTED, path, old, _ON_DISK if path in self.tree.stamps else "")
            for path, old in old_ids.items()
        )

    def _parse(self, output: bytes) -> Iterable[Change]:
        step = UNCOMMITTED
        for commit, colons, details, path in _RAW.findall(output.decode(errors="surrogateescape")):
            if commit:
                step = self._steps[commit]
                continue
            fields = details.split()
            if _SUBMODULE not in fields:
                old, new = fields[len(colons) + 1], fields[-2]
                yield Change(
                    step, path, old if old.strip("0") else "", new if new.strip("0") else ""
                )

    def _add(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.by_path[change.path].append(change)
            self.by_step[change.step].append(change)
