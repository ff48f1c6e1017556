"""Which terms the working tree holds now."""

from __future__ import annotations

from collections.abc import Iterable, Set

from otto.drift.terms import is_code, is_readable, terms_in
from otto.drift.worktree import Worktree


class TermIndex:
    """For each term that was asked about: a file that holds it, or `` if none does.

    `homes` and `stamps` are as an earlier run left them, so only changed files are read again.
    """

    def __init__(self, tree: Worktree, homes: dict[str, str], stamps: dict[str, int]) -> None:
        self._tree = tree
        changed = {path for path, stamp in tree.stamps.items() if stamps.get(path) != stamp}
        changed |= stamps.keys() - tree.stamps.keys()
        self.homes = {term: home for term, home in homes.items() if home not in changed}
        doubtful = {term for term, home in homes.items() if not home or home in changed}
        self._search(doubtful, sorted(changed & tree.stamps.keys()))

    def missing(self, terms: Set[str]) -> set[str]:
        """Those of the terms that no file holds."""
        unknown = {term for term in terms if term not in self.homes}
        self.homes |= dict.fromkeys(unknown, "")
        self._search(unknown, self._tree.stamps)
        return {term for term in terms if not self.homes[term]}

    def is_mentioned(self, text: str) -> bool:
        """Whether any file of code holds this very text."""
        wanted = text.encode(errors="replace")
        paths = filter(is_code, self._tree.stamps)
        return any(wanted in (self._tree.read(path) or b"") for path in paths)

    def _search(self, terms: set[str], paths: Iterable[str]) -> None:
        """Give each term the first of these files that holds it."""
        for path in paths:
            if not terms:
                return
            data = self._tree.read(path) if is_code(path) else None
            if data and is_readable(data):
                found = terms_in(path, data, terms)
                self.homes |= dict.fromkeys(found, path)
                terms = terms - found
