"""The repository that a memory is checked against, and how far it can be."""

from __future__ import annotations

import os
import zlib

from otto.catalog.stamps import stamp_of
from otto.drift.worktree import Worktree
from otto.git import git_output, run_git


class Repository:
    """A checkout at `top`. `head` is its commit, or empty if it has none yet.

    `history_key` changes whenever git could tell another story of the past, and `tree_key` whenever
    a file changes, moves or has its move staged. That is None if a change could yet go unseen.
    """

    def __init__(self, top: str) -> None:
        self.top = top
        self.tree = tree = Worktree(top)
        listing = "\0".join([*tree.stamps, *sorted(tree.unstaged)])
        paths = zlib.crc32(listing.encode(errors="replace"))
        self.tree_key = hash((paths, *tree.stamps.values())) if tree.is_settled else None
        self.head = self._ask("rev-parse", "--verify", "HEAD")
        asked = "--git-path shallow --git-path objects/pack --git-path info/exclude"
        shallow, packs, exclude = self._ask("rev-parse", *asked.split()).split("\n")
        self.is_shallow = os.path.exists(os.path.join(top, shallow))
        # A clone that is deepened, fetches what it lacked or ignores more files keeps its HEAD.
        files = (shallow, packs, exclude, self._users_ignore_file())
        self.history_key = (self.head, *(_stamp(os.path.join(top, file)) for file in files))

    def commits_since(self, ref: str) -> set[str]:
        """The commits that this branch has made since it left a ref."""
        from otto.graph.history import fork_point  # `tempfile` is slow to import

        commits = git_output(self.top, "rev-list", self.head, f"^{fork_point(self.top, ref)}", "--")
        return set(commits.decode().split())

    def _users_ignore_file(self) -> str:
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return self._ask("config", "--path", "core.excludesFile") or f"{settings}/git/ignore"

    def _ask(self, *args: str) -> str:
        return os.fsdecode(run_git(self.top, *args) or b"").strip()


def _stamp(file: str) -> int:
    return stamp_of(os.stat(file)) if os.path.exists(file) else 0
