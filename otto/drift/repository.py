"""The repository that a memory is checked against, and how far it can be."""

from __future__ import annotations

import os

from otto.catalog.stamps import stamp_of
from otto.drift.worktree import Worktree
from otto.git import git_output, run_git


class Repository:
    """A checkout at `top`. `head` is its commit, or empty if it has none yet.

    `history_key` changes whenever git could tell another story of the past, and `tree_key` whenever
    a file changes. The latter is None if a change could yet go unseen.
    """

    def __init__(self, top: str) -> None:
        self.top = top
        self.tree = Worktree(top)
        self.tree_key = hash(tuple(self.tree.stamps.values())) if self.tree.is_settled else None
        # A clone that is deepened, or that fetches objects it lacked, keeps its HEAD.
        asked = [
            "--git-path",
            "shallow",
            "--git-path",
            "objects/pack",
            "--git-path",
            "info/exclude",
        ]
        answer = run_git(top, "rev-parse", *asked, "--verify", "HEAD") or b""
        *files, self.head = os.fsdecode(answer).splitlines() or [""]
        stamps = [_stamp(os.path.join(top, file)) for file in files]
        self.is_shallow = any(stamps[:1])
        self.history_key = (self.head, *stamps)

    def commits_since(self, ref: str) -> set[str]:
        """The commits that this branch has made since it left a ref."""
        from otto.graph.history import fork_point  # `tempfile` is slow to import

        commits = git_output(self.top, "rev-list", self.head, f"^{fork_point(self.top, ref)}", "--")
        return set(commits.decode().split())


def _stamp(file: str) -> int:
    return stamp_of(os.stat(file)) if os.path.exists(file) else 0
