"""The new name that one step gave to a file, an identifier or a script."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from otto.drift.definitions import lines_with
from otto.drift.log import Change, Log
from otto.drift.terms import WORD_BYTES, is_script, name_of, scripts_in, words_in

# Shares of a file's text. The first is git's own threshold for a rename.
_ALIKE = 0.5
_SURELY_ALIKE = 0.9
_SURELY_ALIKE_WITH_SAME_NAME = 0.75


class NewName(NamedTuple):
    text: str
    is_sure: bool


class FileMatcher:
    """Pairs a deleted file with one that the same step added, by their lines, as git does.

    Git itself would not look at a file that is not yet added, and stops at an object that it lacks.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._lines: dict[tuple[str, str], set[bytes]] = {}
        self._added: dict[int, dict[str, list[Change]]] = {}
        self._new_paths: dict[Change, NewName | None] = {}

    def new_path(self, deletion: Change) -> NewName | None:
        if deletion not in self._new_paths:
            added = self._added_by(deletion.step)
            # Most moves keep the text or the name, and then the other files need not be read.
            keys = (deletion.old, "/" + posixpath.basename(deletion.path), "")
            matches = (self._best(deletion, added.get(key, [])) for key in keys)
            self._new_paths[deletion] = next(filter(None, matches), None)
        return self._new_paths[deletion]

    def _added_by(self, step: int) -> dict[str, list[Change]]:
        """The files that a step added: by their object's id, by `/NAME`, and all of them by ``."""
        if step not in self._added:
            added = self._added[step] = defaultdict(list)
            for change in self._log.by_step[step]:
                if not change.old:
                    for key in (change.new, "/" + posixpath.basename(change.path), ""):
                        added[key].append(change)
        return self._added[step]

    def _best(self, deletion: Change, candidates: list[Change]) -> NewName | None:
        ranked = sorted(
            (self._likeness(deletion, other), _shared_names(deletion.path, other.path), other.path)
            for other in candidates
        )
        if not ranked or ranked[-1][0] < _ALIKE:
            return None
        likeness, shared_names, path = ranked[-1]
        if len(ranked) > 1 and ranked[-2][:2] == (likeness, shared_names):
            return None
        enough = _SURELY_ALIKE_WITH_SAME_NAME if shared_names else _SURELY_ALIKE
        return NewName(path, is_sure=likeness >= enough)

    def _likeness(self, deletion: Change, added: Change) -> float:
        """The bytes in the lines that two files share, as a share of the larger file's."""
        if added.new == deletion.old and _shared_names(deletion.path, added.path):
            return 1
        old = self._lines_of(deletion.path, deletion.old)
        new = self._lines_of(added.path, added.new)
        if not old:  # all empty files are alike, so only the name can tell
            return float(not new and _shared_names(deletion.path, added.path) > 0)
        shared = _size(old & new)
        return shared / max(_size(old), _size(new)) if shared else 0

    def _lines_of(self, path: str, object_id: str) -> set[bytes]:
        if (path, object_id) not in self._lines:
            data = self._log.read(path, object_id) or b""
            self._lines[path, object_id] = set(data.splitlines()) - {b""}
        return self._lines[path, object_id]


def _size(lines: set[bytes]) -> int:
    return sum(map(len, lines))


def _shared_names(path: str, other: str) -> int:
    """In how many names two paths end alike: 2 for `a/b/c` and `x/b/c`."""
    return len(posixpath.commonprefix([path.split("/")[::-1], other.split("/")[::-1]]))


def renamed_term(
    log: Log, matcher: FileMatcher, term: str, removals: list[Change]
) -> NewName | None:
    """What took a term's place in the changes that removed it, if anything plainly did."""
    old, new = {}, {}
    for change in removals:
        old[change.path] = log.read(change.path, change.old) or b""
        if not change.new and (moved := matcher.new_path(change)):
            change = next(made for made in log.by_path[moved.text] if made.step == change.step)
        new[change.path] = log.read(change.path, change.new) or b""
    if is_script(term):
        return _renamed_script(term, _scripts(old), _scripts(new))
    return _renamed_word(term, b"\n".join(old.values()), b"\n".join(new.values()))


def _scripts(files: dict[str, bytes]) -> dict[str, str]:
    scripts: dict[str, str] = {}
    for path, data in files.items():
        scripts |= scripts_in(path, data)
    return scripts


def _renamed_script(term: str, old: dict[str, str], new: dict[str, str]) -> NewName | None:
    """The one new script that runs what this one did, but for the names of other such scripts."""
    changed = sorted(map(name_of, old.keys() ^ new.keys()), key=len)
    names = re.compile("|".join(map(re.escape, reversed(changed))))
    added = new.keys() - old.keys()
    same = [name for name in added if new[name] == old[term]]
    same = same or [name for name in added if names.sub("", new[name]) == names.sub("", old[term])]
    return NewName(same[0], is_sure=True) if len(same) == 1 and old[term].strip() else None


def _renamed_word(word: str, old: bytes, new: bytes) -> NewName | None:
    """The new word that stands where this one did, in lines that are otherwise the same.

    It is sure if most lines that had the word are such, and just one new word fits them all.
    """
    old_lines = {line.strip() for line in old.splitlines()}
    added = defaultdict(list)  # by their punctuation
    for line in {line.strip() for line in new.splitlines()} - old_lines:
        added[line.translate(None, WORD_BYTES)].append(line)
    old_words, new_words = set(words_in(old)), set(words_in(new))
    lines = {line.strip() for line in lines_with(word, old)}
    choices = []  # for each line that has any, the words that could have replaced this one
    for line in lines:
        alike = map(words_in, added[line.translate(None, WORD_BYTES)])
        if names := set(_replacements(word, words_in(line), alike, old_words, new_words)):
            choices.append(names)
    fitting = sorted(set.intersection(*choices)) if choices else []
    if len(fitting) == 1:
        return NewName(fitting[0], is_sure=len(choices) > len(lines) / 2)
    # Several names changed at once, in lines of one shape, or the word went two ways.
    nearest = get_close_matches(word, fitting or sorted(set().union(*choices)), n=1)
    return NewName(nearest[0], is_sure=False) if nearest else None


def _replacements(
    word: str,
    line: list[str],
    others: Iterable[list[str]],
    old_words: set[str],
    new_words: set[str],
) -> Iterator[str]:
    """What stands in the word's place in each line that differs from this one only by renames."""
    for other in others:
        if len(other) != len(line):
            continue
        pairs = {(old, new) for old, new in zip(line, other, strict=True) if old != new}
        is_renaming = all(old not in new_words and new not in old_words for old, new in pairs)
        if is_renaming:
            yield from (new for old, new in pairs if old == word)
