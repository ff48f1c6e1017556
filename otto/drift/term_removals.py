"""Finding the step that removed an identifier or a script, and what it is called now."""

from __future__ import annotations

from collections.abc import Set
from functools import cache

from otto.drift.definitions import is_defined, is_used
from otto.drift.file_renames import FileMatcher
from otto.drift.log import UNCOMMITTED, Change, Log
from otto.drift.removal import NewName, Removal, of_last_step
from otto.drift.term_renames import name_now
from otto.drift.terms import is_code, is_readable, is_script, terms_in


class TermRemovals:
    """Finds where the `wanted` terms, which no file holds now, were removed."""

    def __init__(self, log: Log, matcher: FileMatcher, wanted: set[str]) -> None:
        self._matcher = matcher
        self._code_paths = list(filter(is_code, log.by_path))
        self._log = log
        self._wanted = wanted
        self._holders_after = cache(self._read_holders_after)
        self._terms: dict[tuple[str, str], set[str] | None] = {}

    def holders(self, steps: Set[int]) -> dict[str, list[str]]:
        """For each term, some files that held it while these steps were made.

        Only the oldest and the newest replaced version of each file are read. To read them all
        would cost as much as `git log -p`.
        """
        versions = []
        for path in self._code_paths:
            changes = self._log.by_path[path]
            old_ids = [change.old for change in changes if change.old and change.step in steps]
            versions += [(path, old_id) for old_id in {*old_ids[:1], *old_ids[-1:]}]
        self._read_ahead(versions)
        return self._by_term(versions)

    def of(self, term: str, holders: list[str], steps: Set[int]) -> Removal | None:
        """The last of these steps to take the term out of a file."""
        removals = self._removals(term, holders, steps)
        if not removals:
            return None
        last = of_last_step(removals)
        is_own = any(self._was_defined(term, change) for change in removals)
        paths = [change.path for change in last]
        new_name = NewName(name_now(self._log, self._matcher, term, last))
        return Removal(last[0].step, new_name, paths, is_own)

    def _was_defined(self, term: str, change: Change) -> bool:
        return is_script(term) or is_defined(term, self._log.read(change.path, change.old) or b"")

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
                moved_to = self._holders_after(removal.step).get(term, [])
                paths += sorted(set(moved_to) - set(paths))
            removals.append(removal)
        return removals

    def _read_holders_after(self, step: int) -> dict[str, list[str]]:
        """For each term, the files that a step changed and that then hold it."""
        changes = [change for change in self._log.by_step[step] if is_code(change.path)]
        versions = [(change.path, change.new) for change in changes if change.new]
        if step != UNCOMMITTED:
            self._read_ahead(versions)
        return self._by_term(versions)

    def _by_term(self, versions: list[tuple[str, str]]) -> dict[str, list[str]]:
        holders: dict[str, set[str]] = {}
        for path, object_id in versions:
            for term in self._terms_of(path, object_id) or ():
                holders.setdefault(term, set()).add(path)
        return {term: sorted(paths) for term, paths in holders.items()}

    def _removes(self, change: Change, term: str) -> bool:
        if term not in (self._terms_of(change.path, change.old) or ()):
            return False
        terms = self._terms_of(change.path, change.new)
        return terms is not None and term not in terms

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
