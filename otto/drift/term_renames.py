"""The probable new name that one step gave to an identifier or a script."""

from __future__ import annotations

import re
from collections import defaultdict
from difflib import get_close_matches

from otto.drift.file_renames import FileMatcher
from otto.drift.log import Change, Log
from otto.drift.removal import of_last_step
from otto.drift.terms import WORD_BYTES, is_script, name_of, scripts_in, terms_in, words_in
from otto.text.words import parts_of

_MOST_LINES = 20  # that are compared, of those that had a word
_BODY_LINES = 8
_SAME_BODY = 0.5  # the share of their words that two bodies have in common


def name_now(log: Log, matcher: FileMatcher, term: str, removals: list[Change]) -> str:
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


def _new_side(log: Log, matcher: FileMatcher, change: Change) -> Change:
    """The change itself, or if it moved its file, the one that made the file at its new path."""
    moved = None if change.new else matcher.new_path(change)
    if not moved:
        return change
    return next(made for made in log.by_path[moved.text] if made.step == change.step)


def _next_removal(log: Log, matcher: FileMatcher, term: str, since: Change) -> Change | None:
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


def _renamed(log: Log, term: str, pairs: list[tuple[Change, Change]]) -> str:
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
        return list(numbers.values())[:_MOST_LINES]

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
