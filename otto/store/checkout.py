"""Where git's working tree stands. It is read from git's files, which is quicker than asking."""

import os
from typing import NamedTuple

from otto.files import read_generated, upward
from otto.layouts.project import git_path

# All that HEAD holds in a repository that keeps its refs in git's binary "reftable" format.
_REFTABLE_HEAD = "refs/heads/.invalid"


class Checkout(NamedTuple):
    """`branch` is a ref, or a commit if HEAD is detached. Outside git it is empty.

    `moves` counts the checkouts, resets, merges and rebases in HEAD's reflog. Commits do not
    count, since they change no file.
    """

    branch: str = ""
    moves: int = 0


def git_folder(root: str) -> str | None:
    """The folder in which git keeps HEAD and the index of the working tree around `root`."""
    for folder in upward(root):
        git = os.path.join(folder, git_path(folder))
        if os.path.isfile(os.path.join(git, "HEAD")):
            return os.path.realpath(git)
    return None


def branch_of(root: str) -> str:
    """The ref that is checked out, or the commit if HEAD is detached. Outside git it is empty."""
    git = git_folder(root)
    if not git:
        return ""
    head = _read_head(git)
    if head == _REFTABLE_HEAD:
        return _ask_git(root, "rev-parse", "--symbolic-full-name", "HEAD").strip()
    return head


def checkout_of(root: str) -> Checkout:
    """The branch and its moves. This reads the whole reflog, which `branch_of` does not."""
    git = git_folder(root)
    if not git:
        return Checkout()
    if _read_head(git) == _REFTABLE_HEAD:
        reflog = _ask_git(root, "reflog", "--no-show-signature", "--format=%x09%gs")
    else:
        reflog = read_generated(git, "logs/HEAD") or ""
    return Checkout(branch_of(root), moves=reflog.count("\n") - reflog.count("\tcommit"))


def _read_head(git: str) -> str:
    return (read_generated(git, "HEAD") or "").removeprefix("ref:").strip()


def _ask_git(root: str, *args: str) -> str:
    from otto.git import run_git  # `subprocess` is slow to import

    return (run_git(root, *args) or b"").decode(errors="replace")
