"""Finding the commit that removed an identifier or a script, and its probable new name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Set
from difflib import get_close_matches
from functools import cache

from otto.checks.code.file_removals import FileMatcher
from otto.checks.code.history import (
    UNCOMMITTED,
    CommitChange,
    GitLog,
    NewName,
    Removal,
    of_last_step,
)
from otto.checks.code.terms import (
    WORD_BYTES,
    is_code,
    is_defined,
    is_readable,
    is_script,
    is_used,
    name_of,
    scripts_in,
    terms_in,
    words_in,
)
from otto.text.words import parts_of

# The probable new name that one step gave to an identifier or a script.

_MAX_LINES = 20  # that are compared, of those that had a word
_BODY_LINES = 8
_SAME_BODY = 0.5  # the share of their words that two bodies have in common


def name_now(log: GitLog, matcher: FileMatcher, term: str, removals: list[CommitChange]) -> str:
    """What a term is called now, after any number of renames, or "". `removals` are of one step."""
    while removals:
        pairs = [(change, _new_side(log, matcher, change)) for change in removals]
        term = _renamed(log, term, pairs)
        if not term:
            return ""
        later = [_next_removal(log, matcher, term, new_side) for _, new_side in pairs]
        if not all(later):
            break
        removals = of_last_step([change for change in later if change])
    return name_of(term)


def _new_side(log: GitLog, matcher: FileMatcher, change: CommitChange) -> CommitChange:
    """The change itself, or if it moved its file, the one that made the file at its new path."""
    moved = None if change.new else matcher.new_path(change)
    if not moved:
        return change
    return next(made for made in log.by_path[moved.text] if made.step == change.step)


def _next_removal(
    log: GitLog, matcher: FileMatcher, term: str, since: CommitChange
) -> CommitChange | None:
    """The later change that takes a term out of a file, wherever that has moved, if any does."""

    def holds(path: str, object_id: str) -> bool:
        return bool(terms_in(path, log.read(path, object_id) or b"", {term}))

    later = [change for change in log.by_path[since.path] if change.step < since.step]
    if not later or holds(since.path, later[0].new):
        return None
    removal = next((change for change in later if holds(change.path, change.old)), later[0])
    moved = _new_side(log, matcher, removal)
    if moved is not removal and holds(moved.path, moved.new):
        return _next_removal(log, matcher, term, moved)
    return removal


def _renamed(log: GitLog, term: str, pairs: list[tuple[CommitChange, CommitChange]]) -> str:
    """What took a term's place between the old and the new sides of some changes, if anything."""
    old = {change.path: log.read(change.path, change.old) or b"" for change, _ in pairs}
    new = {change.path: log.read(change.path, change.new) or b"" for _, change in pairs}
    if is_script(term):
        names = {
            _renamed_script(
                term,
                scripts_in(before.path, old[before.path]),
                scripts_in(after.path, new[after.path]),
            )
            for before, after in pairs
        }
        return names.pop() if len(names) == 1 else ""  # two packages may each have had one
    return _Rewrite(b"\n".join(old.values()), b"\n".join(new.values())).new_name_of(term)


def _renamed_script(term: str, old: dict[str, str], new: dict[str, str]) -> str:
    """The one new script that runs what this one did. Scripts that it calls may be renamed too."""
    added = {name: new[name].split() for name in new.keys() - old.keys()}

    def running(words: list[str]) -> str:
        names = [name for name, command in added.items() if command == words]
        return names[0] if words and len(names) == 1 else ""

    renames = {}
    for name in old.keys() - new.keys():
        if successor := running(old[name].split()):
            renames[name_of(name)] = name_of(successor)
    words = old.get(term, "").split()
    return running(words) or running([renames.get(word, word) for word in words])


class _Rewrite:
    """Two versions of some code, in which a word may have been given a new name."""

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old_lines, self._new_lines = old.splitlines(), new.splitlines()
        self._old_words, self._new_words = set(words_in(old)), set(words_in(new))
        kept = {line.strip() for line in self._old_lines}
        self._added: dict[bytes, list[int]] = defaultdict(list)  # line numbers, by punctuation
        for number, line in enumerate(self._new_lines):
            if line.strip() not in kept:
                self._added[_punctuation(line)].append(number)

    def new_name_of(self, word: str) -> str:
        """The new word that stands where this one did, in lines that are otherwise the same."""
        numbers = self._lines_with(word)
        choices = [names for number in numbers if (names := self._replacements(word, number))]
        if not choices:
            return ""
        fitting = sorted(set.intersection(*choices))
        if len(fitting) == 1:
            return fitting[0]
        # No single new name fits every changed line, so offer the closest one.
        nearest = get_close_matches(word, fitting or sorted(set().union(*choices)), n=1)
        return nearest[0] if nearest else ""

    def _lines_with(self, word: str) -> list[int]:
        """The numbers of some old lines that hold a word, no two of them the same."""
        numbers = {
            line.strip(): number
            for number, line in enumerate(self._old_lines)
            if word.encode() in line and word in words_in(line)
        }
        return list(numbers.values())[:_MAX_LINES]

    def _replacements(self, word: str, number: int) -> set[str]:
        """What stands in the word's place, in each line that differs from this only by renames."""
        line = self._old_lines[number]
        words = words_in(line)
        names: set[str] = set()
        for other in self._added[_punctuation(line)]:
            other_words = words_in(self._new_lines[other])
            if len(other_words) != len(words):
                continue
            pairs = {(old, new) for old, new in zip(words, other_words, strict=True) if old != new}
            if any(old == word and _are_related(old, new) for old, new in pairs):
                # A value may change with its name, as in `WAIT_SECONDS = 3` to `WAIT_MS = 3000`.
                pairs = {(old, new) for old, new in pairs if not (old + new).isdigit()}
            if all(self._is_rename(*pair) for pair in pairs) and self._has_same_body(number, other):
                names.update(new for old, new in pairs if old == word)
        return names

    def _is_rename(self, old: str, new: str) -> bool:
        """Whether a word gave way to a new one, or to a related one: `load_raw` to `load_safe`."""
        is_new = new not in self._old_words or _are_related(old, new)
        is_swapped = old not in self._new_words and is_new
        return is_swapped and not re.match(r"\d", old) and not re.match(r"\d", new)

    def _has_same_body(self, old_number: int, new_number: int) -> bool:
        """Whether the blocks under two lines are alike, as a function's are after a rename."""
        old = _body_words(self._old_lines, old_number)
        new = _body_words(self._new_lines, new_number)
        return len(old & new) >= len(old | new) * _SAME_BODY


def _are_related(name: str, other: str) -> bool:
    return not set(parts_of(name)).isdisjoint(parts_of(other))


def _punctuation(line: bytes) -> bytes:
    return line.strip().translate(None, WORD_BYTES)


def _body_words(lines: list[bytes], number: int) -> set[str]:
    """The words of the first lines that are indented under a line."""
    words: set[str] = set()
    for line in lines[number + 1 : number + 1 + _BODY_LINES]:
        if line.strip() not in (b"", b"{") and _indent(line) <= _indent(lines[number]):
            break
        words.update(words_in(line))
    return words


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


# Finding the step that removed an identifier or a script, and what it is called now.


class TermRemovals:
    """Finds where the `wanted` terms, which no file holds now, were removed."""

    def __init__(self, log: GitLog, matcher: FileMatcher, wanted: set[str]) -> None:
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

    def _was_defined(self, term: str, change: CommitChange) -> bool:
        return is_script(term) or is_defined(term, self._log.read(change.path, change.old) or b"")

    def _removals(self, term: str, holders: list[str], steps: Set[int]) -> list[CommitChange]:
        """The last change that takes the term out of each holder, and of each file it moved to."""
        paths = list(holders)
        removals: list[CommitChange] = []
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

    def _removes(self, change: CommitChange, term: str) -> bool:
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
