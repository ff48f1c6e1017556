"""Finding the commit that removed a term (an identifier or a script), and its probable new name.

A step is a commit's number, counted back in time: 0 is the working tree, and 1 is HEAD.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Set
from difflib import get_close_matches
from functools import cache

from otto.checks.code import history, terms
from otto.checks.code.file_removals import FileMatcher
from otto.checks.code.history import CommitChange, GitLog, NewName, Removal
from otto.text.words import parts_of

_MAX_LINES = 20  # of the old lines that have a word, only this many are compared
_BODY_LINES = 8  # of the block under a line, only this many are compared
_MIN_BODY_SIMILARITY = 0.5  # the share of their words that two bodies have in common


class TermRemovals:
    """Finds the removals of the `wanted` terms, which are missing from the working tree."""

    def __init__(self, log: GitLog, matcher: FileMatcher, wanted: set[str]) -> None:
        self._matcher = matcher
        self._code_paths = list(filter(terms.is_code, log.by_path))
        self._log = log
        self._wanted = wanted
        self._files_by_term_after = cache(self._read_files_by_term_after)
        self._terms: dict[tuple[str, str], set[str] | None] = {}

    def files_by_term(self, steps: Set[int]) -> dict[str, list[str]]:
        """For each term, some files that contained it before one of these steps changed them.

        Only the oldest and the newest replaced version of each file are read. To read them all
        would cost as much as `git log -p`.
        """
        versions = []
        for path in self._code_paths:
            changes = self._log.by_path[path]
            old_ids = [change.old for change in changes if change.old and change.step in steps]
            versions += [(path, old_id) for old_id in {*old_ids[:1], *old_ids[-1:]}]
        self._prefetch(versions)
        return self._by_term(versions)

    def find(self, term: str, paths: list[str], steps: Set[int]) -> Removal | None:
        """The latest removal of a term within these steps. `paths` are files that once had it."""
        removals = self._removals(term, paths, steps)
        if not removals:
            return None
        last = history.newest_changes(removals)
        is_defined_here = terms.is_script(term) or any(
            terms.is_defined(term, self._log.read(change.path, change.old) or b"")
            for change in removals
        )
        new_name = NewName(self._current_name(term, last))
        return Removal(last[0].step, new_name, [change.path for change in last], is_defined_here)

    def _removals(self, term: str, first_paths: list[str], steps: Set[int]) -> list[CommitChange]:
        """The newest change that removes the term from each file.

        A commit may only have moved the term, so the files that then had it are searched too.
        """
        paths = list(first_paths)
        removals: list[CommitChange] = []
        for path in paths:  # the loop appends to `paths`
            changes = (change for change in self._log.by_path[path] if change.step in steps)
            removal = next((change for change in changes if self._removes(change, term)), None)
            if removal is None:
                continue
            if all(earlier.step != removal.step for earlier in removals):
                moved_to = self._files_by_term_after(removal.step).get(term, [])
                paths += sorted(set(moved_to) - set(paths))
            removals.append(removal)
        return removals

    def _current_name(self, term: str, removals: list[CommitChange]) -> str:
        """A term's name after any number of renames, or "" if nothing replaced it.

        `removals` are the changes, all of one step, that took the term out of its files.
        """
        while removals:
            pairs = [(change, self._after_move(change)) for change in removals]
            term = _replacement(self._log, term, pairs)
            if not term:
                return ""
            later = [self._next_removal(term, moved) for _, moved in pairs]
            if not all(later):  # some file still has the new name
                break
            removals = history.newest_changes([change for change in later if change])
        return terms.name_of(term)

    def _after_move(self, change: CommitChange) -> CommitChange:
        """The change itself or, if it moved its file, the change that added the new path."""
        moved = self._matcher.new_path(change) if change.is_deletion else None
        if not moved:
            return change
        return next(added for added in self._log.by_path[moved.text] if added.step == change.step)

    def _next_removal(self, term: str, since: CommitChange) -> CommitChange | None:
        """The change after `since` that drops a term from its file, or None if the file keeps it.

        If the file was moved with the term still in it, the search goes on at the new path.
        """

        def has_term(path: str, object_id: str) -> bool:
            return bool(terms.terms_in(path, self._log.read(path, object_id) or b"", {term}))

        later = [change for change in self._log.by_path[since.path] if change.step < since.step]
        if not later or has_term(since.path, later[0].new):  # `later[0]` is the newest
            return None
        removal = next((change for change in later if has_term(change.path, change.old)), later[0])
        moved = self._after_move(removal)
        if moved is not removal and has_term(moved.path, moved.new):
            return self._next_removal(term, moved)
        return removal

    def _read_files_by_term_after(self, step: int) -> dict[str, list[str]]:
        """For each term, the files that a step changed and that contain it afterwards."""
        changes = [change for change in self._log.by_step[step] if terms.is_code(change.path)]
        versions = [(change.path, change.new) for change in changes if change.new]
        if step != history.UNCOMMITTED:
            self._prefetch(versions)
        return self._by_term(versions)

    def _by_term(self, versions: list[tuple[str, str]]) -> dict[str, list[str]]:
        paths_by_term: dict[str, set[str]] = defaultdict(set)
        for path, object_id in versions:
            for term in self._terms_of(path, object_id) or ():
                paths_by_term[term].add(path)
        return {term: sorted(paths) for term, paths in paths_by_term.items()}

    def _removes(self, change: CommitChange, term: str) -> bool:
        """Whether a change takes a term out of its file. False if either version is unreadable."""
        if term not in (self._terms_of(change.path, change.old) or ()):
            return False
        remaining = self._terms_of(change.path, change.new)
        return remaining is not None and term not in remaining

    def _terms_of(self, path: str, object_id: str) -> set[str] | None:
        """The wanted terms in a version of a file. None if it cannot be read."""
        if (path, object_id) not in self._terms:
            self._terms[path, object_id] = self._wanted_in(path, self._log.read(path, object_id))
        return self._terms[path, object_id]

    def _prefetch(self, versions: list[tuple[str, str]]) -> None:
        """Cache the terms of these committed versions, each a path and an id, in one batch."""
        unread = [version for version in versions if version not in self._terms]
        contents = self._log.read_all([object_id for _, object_id in unread])
        for (path, object_id), data in zip(unread, contents, strict=True):
            self._terms[path, object_id] = self._wanted_in(path, data)

    def _wanted_in(self, path: str, data: bytes | None) -> set[str] | None:
        """The wanted terms that a file has in code, not just in comments. None if unreadable."""
        if data is None or not terms.is_readable(data):
            return None
        found = terms.terms_in(path, data, self._wanted)
        return {term for term in found if terms.is_script(term) or terms.is_used(term, data)}


def _replacement(log: GitLog, term: str, pairs: list[tuple[CommitChange, CommitChange]]) -> str:
    """The term that replaced this one, or "".

    Each pair is the change that has a file's old version and the change that has its new one. They
    differ only if the file was moved.
    """
    old = {change.path: log.read(change.path, change.old) or b"" for change, _ in pairs}
    new = {change.path: log.read(change.path, change.new) or b"" for _, change in pairs}
    if terms.is_script(term):
        names = set()
        for before, after in pairs:
            old_scripts = terms.scripts_in(before.path, old[before.path])
            new_scripts = terms.scripts_in(after.path, new[after.path])
            names.add(_renamed_script(term, old_scripts, new_scripts))
        return names.pop() if len(names) == 1 else ""  # two packages may each have had one
    return _CodeDiff(b"\n".join(old.values()), b"\n".join(new.values())).new_name_of(term)


def _renamed_script(term: str, old: dict[str, str], new: dict[str, str]) -> str:
    """The only new script with the same command as `term`, or "". The dicts give each command.

    The command may call other renamed scripts: `ci: run lint` matches `check: run style` if `lint`
    became `style`.
    """
    added = {name: new[name].split() for name in new.keys() - old.keys()}

    def script_running(words: list[str]) -> str:
        names = [name for name, command in added.items() if command == words]
        return names[0] if words and len(names) == 1 else ""

    renames = {}
    for name in old.keys() - new.keys():
        if successor := script_running(old[name].split()):
            renames[terms.name_of(name)] = terms.name_of(successor)
    words = old.get(term, "").split()
    return script_running(words) or script_running([renames.get(word, word) for word in words])


class _CodeDiff:
    """Two versions of some code, in which a word may have been given a new name."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old_lines, self._new_lines = old.splitlines(), new.splitlines()
        self._old_words, self._new_words = set(terms.words_in(old)), set(terms.words_in(new))
        kept = {line.strip() for line in self._old_lines}
        self._added_by_punctuation: dict[bytes, list[int]] = defaultdict(list)  # line numbers
        for number, line in enumerate(self._new_lines):
            if line.strip() not in kept:
                self._added_by_punctuation[_punctuation(line)].append(number)

    def new_name_of(self, word: str) -> str:
        """The word that replaced this one in lines that are otherwise the same, or ""."""
        numbers = self._lines_with(word)
        choices = [names for number in numbers if (names := self._replacements(word, number))]
        if not choices:
            return ""
        common = sorted(set.intersection(*choices))
        if len(common) == 1:
            return common[0]
        # No single new name fits every changed line, so offer the closest one.
        nearest = get_close_matches(word, common or sorted(set().union(*choices)), n=1)
        return nearest[0] if nearest else ""

    def _lines_with(self, word: str) -> list[int]:
        """The numbers of some old lines that hold a word, no two of them the same."""
        numbers = {
            line.strip(): number
            for number, line in enumerate(self._old_lines)
            if word.encode() in line and word in terms.words_in(line)
        }
        return list(numbers.values())[:_MAX_LINES]

    def _replacements(self, word: str, number: int) -> set[str]:
        """The words that stand in place of `word` in the new versions of the old line `number`.

        A new line is a version of it if the two differ only by renames: `x = load(a)` and
        `x = read(a)` give `read` for `load`.
        """
        line = self._old_lines[number]
        words = terms.words_in(line)
        names: set[str] = set()
        for new_number in self._added_by_punctuation[_punctuation(line)]:
            new_words = terms.words_in(self._new_lines[new_number])
            if len(new_words) != len(words):
                continue
            pairs = {(old, new) for old, new in zip(words, new_words, strict=True) if old != new}
            if any(old == word and _are_related(old, new) for old, new in pairs):
                # A value may change with its name, as in `WAIT_SECONDS = 3` to `WAIT_MS = 3000`.
                pairs = {(old, new) for old, new in pairs if not (old + new).isdigit()}
            are_renames = all(self._is_rename(*pair) for pair in pairs)
            if are_renames and self._has_same_body(number, new_number):
                names.update(new for old, new in pairs if old == word)
        return names

    def _is_rename(self, old: str, new: str) -> bool:
        """Whether `old` is gone, `new` is either new or related to it, and neither is a number.

        `load_raw` and `load_safe` are related, since they share a part.
        """
        is_new = new not in self._old_words or _are_related(old, new)
        is_swapped = old not in self._new_words and is_new
        return is_swapped and not re.match(r"\d", old) and not re.match(r"\d", new)

    def _has_same_body(self, old_number: int, new_number: int) -> bool:
        """Whether the blocks under two lines are alike, as a function's are after a rename."""
        old = _body_words(self._old_lines, old_number)
        new = _body_words(self._new_lines, new_number)
        return len(old & new) >= len(old | new) * _MIN_BODY_SIMILARITY


def _are_related(name: str, other: str) -> bool:
    """Whether two identifiers share a part, as `load_raw` and `loadSafe` do."""
    return not set(parts_of(name)).isdisjoint(parts_of(other))


def _punctuation(line: bytes) -> bytes:
    """A line without its words, which a rename leaves the same: `x = f(a)` gives ` = ()`."""
    return line.strip().translate(None, terms.WORD_BYTES)


def _body_words(lines: list[bytes], number: int) -> set[str]:
    """The words of the first lines that are indented under a line."""
    words: set[str] = set()
    for line in lines[number + 1 : number + 1 + _BODY_LINES]:
        if line.strip() not in (b"", b"{") and _indent(line) <= _indent(lines[number]):
            break
        words.update(terms.words_in(line))
    return words


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
