"""What a rule must know of the checkouts that a call acts on, from a transcript or the disk."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from otto.errors import OttoError
from otto.graph.checkout import ask_git, branch_name, checkout_root, common_git_folder, git_folder
from otto.graph.files import is_inside, read_text_or_empty, relative

# As in `.worktrees/fix` and `.claude/worktrees/fix`.
_WORKTREE = r".*worktrees?[/\\][^/\\]+"


class Checkouts:
    """The checkouts of a past session, known only by their paths.

    `project` is the folder in which it began, and `memory` the graph's folder, relative to that.
    `branches` has the branch of each checkout for which it is known.
    """

    has_run = False  # whether the disk shows what the call left, and not what it found

    def __init__(self, project: str, memory: str = "") -> None:
        self.project = project
        self.memory = memory
        self.branches: dict[str, str] = {}
        self.worktrees: list[str] = []  # those that the session has added

    def top_of(self, folder: str) -> str:
        """The top of the checkout that a folder is in. Empty if that is not known."""
        for worktree in self.worktrees:
            if f"{folder}{os.sep}".startswith(f"{worktree}{os.sep}"):
                return worktree
        inner = f"{folder}{os.sep}".removeprefix(f"{self.project}{os.sep}")
        if len(inner) > len(folder):
            return ""
        nested = re.match(_WORKTREE, inner) if "worktree" in inner else None
        return os.path.join(self.project, nested[0]) if nested else self.project

    def top_of_file(self, file: str) -> str:
        """The top of the checkout that a file is in, or would be in. Empty if not known."""
        return self.top_of(os.path.dirname(file))

    def branch_of(self, top: str) -> str:
        """The name of a checkout's branch. Empty if it has none, or that is not known."""
        return self.branches.get(top, "")

    def project_at(self, path: str) -> str:
        """The top of the project's own checkout or worktree that has a path. Else empty.

        The files of git and of the memory are not the project's.
        """
        top = self._project_top(path)
        inner = f"{path}{os.sep}".removeprefix(f"{top}{os.sep}")
        return "" if inner.startswith((f".git{os.sep}", f"{self.memory}{os.sep}")) else top

    def _project_top(self, path: str) -> str:
        return self.top_of(path)

    def real_path(self, path: str) -> str:
        return os.path.normpath(path)

    def text_before(self, file: str) -> str:
        """The text of a file that the call replaces. Where that is not known, the file is new."""
        return ""

    def changed_files(
        self, top: str, edited: dict[str, bool], since: float | None
    ) -> Iterator[str]:
        """A checkout's files that have changed, since a time if one is given.

        `edited` has those that calls have edited, and says of each whether they removed it.
        """
        return iter(edited)


class DiskCheckouts(Checkouts):
    """The checkouts as they are now, for an agent that works in `folder` with the graph `root`."""

    def __init__(self, folder: str, root: str, has_run: bool = False) -> None:
        folder = os.path.realpath(folder)
        beside_graph = os.path.dirname(root)
        project = checkout_root(folder)
        project = project or (beside_graph if is_inside(beside_graph, folder) else folder)
        super().__init__(project, root.removeprefix(f"{project}{os.sep}"))
        self.has_run = has_run

    def top_of(self, folder: str) -> str:
        # A folder that the call has yet to make may become a clone or a worktree.
        return (checkout_root(folder) or "") if os.path.isdir(folder) else ""

    def top_of_file(self, file: str) -> str:
        return checkout_root(file) or ""

    def branch_of(self, top: str) -> str:
        return branch_name(top)

    def _project_top(self, path: str) -> str:
        top = checkout_root(path)
        if top == self.project or (top and _repository(top) == _repository(self.project)):
            return top
        is_in_git = os.path.lexists(os.path.join(self.project, ".git"))
        return self.project if not is_in_git and is_inside(self.project, path) else ""

    def real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def text_before(self, file: str) -> str:
        folder, name = os.path.split(file)
        if not self.has_run:
            return read_text_or_empty(folder, name) or ""
        with suppress(OttoError, OSError):  # the nearest thing is git's copy
            return ask_git(folder, "cat-file", "blob", f":./{name}")
        return ""

    def changed_files(
        self, top: str, edited: dict[str, bool], since: float | None
    ) -> Iterator[str]:
        """Ignored files do not count, nor removed ones that git never had. Modified ones do."""
        from otto.graph.git import is_ignored, run_git_without_filters, split_paths  # slow

        for file, is_removal in edited.items():
            path = relative(file, top)
            is_gone = is_removal and not os.path.lexists(file) and git_folder(top)
            if _was_committed(top, path) if is_gone else not is_ignored(top, path):
                yield file
        if since is None:
            return
        with suppress(OttoError):
            words = ("--no-optional-locks", "status", "-z", "-uno", "--no-renames")
            for entry in split_paths(run_git_without_filters(top, *words) or b""):
                file = os.path.join(top, os.path.normpath(entry[3:]))  # after the status letters
                is_newer = os.path.isfile(file) and os.path.getmtime(file) > since
                if is_newer and self.project_at(file):
                    yield file


def _was_committed(top: str, path: str) -> bool:
    with suppress(OttoError):  # git is missing
        return bool(ask_git(top, "rev-list", "-1", "HEAD", "--", path))
    return True


def _repository(top: str) -> str:
    """What a checkout has in common with its worktrees, and with nothing else."""
    git = git_folder(top)
    return common_git_folder(git) if git else top
