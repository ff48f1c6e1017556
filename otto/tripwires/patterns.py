"""The patterns of a gotcha: the globs of `match` and `unless`, and the texts of `symptom`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from otto.text.globs import plain_globs

# Wildcards, and the places where a command may be spelled otherwise than it was typed.
_BREAK = r"\[.*\]|[*?\s/|&;<>()$]"
# Such as `migrations/*.py`, which is tried on paths and never on commands.
_FILE_GLOB = r"\S*[/.]\S*[^\s*]"
_OPERATOR = r"\s*(&&|\|\|?|;)\s*"
_MAX_PATH_PARTS = 30


class Glob:
    """One `fnmatch` pattern. Get them from `globs_of`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = _words_of(text)
        self.is_for_files = bool(re.fullmatch(_FILE_GLOB, text))
        # A glob that has quotes of its own is asking about what is in quotes.
        self.sees_text = any(mark in text for mark in ('"', "'", "$("))
        self.operators = set(re.findall(_OPERATOR, text))

    def may_fit_only_arguments(self, leading_words: list[str]) -> bool:
        """Whether it says nothing of a command's program, its wrappers or its operators."""
        if not self.text.startswith("*") or self.operators or ">" in self.text:
            return False
        return self.text.lstrip("*").partition(" ")[0] not in leading_words

    def fits(self, spellings: Iterable[str]) -> bool:
        return any(fnmatchcase(spelling, self.text) for spelling in spellings)

    def fits_in_any_case(self, spellings: Iterable[str]) -> bool:
        return any(fnmatchcase(spelling.lower(), self.text.lower()) for spelling in spellings)

    def fits_chain(self, spellings: Iterable[str]) -> bool:
        """For commands joined by operators, around which the spaces do not matter."""
        glob = re.sub(_OPERATOR, r" \1 ", self.text)
        return any(fnmatchcase(spelling, glob) for spelling in spellings)

    def fits_file(self, file: str) -> bool:
        """Whether it fits a file's path from any folder above it: `a/b/c`, `b/c`, `c` or `./c`."""
        parts = file.replace("\\", "/").split("/")[-_MAX_PATH_PARTS:]
        paths = ["/".join(parts[depth:]) for depth in range(len(parts))]
        if len(parts) == 1 and self.text.startswith("*/"):
            paths.append(f"./{file}")
        forms = {self.text, self.text.replace("**/", "")}
        return any(fnmatchcase(path, form) for path in paths for form in forms)


def globs_of(texts: Iterable[str]) -> list[Glob]:
    """The patterns that these globs stand for, with their braces expanded."""
    return [glob for text in texts for glob in _globs_of(text)]


@lru_cache(maxsize=4096)
def _globs_of(text: str) -> list[Glob]:
    return [Glob(plain) for plain in plain_globs(text)]


def _words_of(glob: str) -> list[str]:
    """The pieces of a glob that every action that it fits has, in its `searchable` form.

    The longest is first, as the least likely to be there. A glob such as `*` has only "".
    """
    pieces = re.split(_BREAK, searchable(glob))
    words = [piece for piece in pieces if piece not in ("", ".")]  # a path may be given a `./`
    return sorted(words, key=len, reverse=True) or [""]


def searchable(text: str) -> str:
    """The text in lower case, without what a shell would take out of the middle of a word."""
    for mark in ("\\\n", "`\n", "\\", '"', "'", "`"):
        text = text.replace(mark, "")
    return text.lower()


def has_symptom(text: str, symptom: str) -> bool:
    """Whether a text holds a gotcha's `symptom`, however either is spaced and wrapped."""
    words = symptom.split()
    return bool(words) and words[0] in text and " ".join(words) in " ".join(text.split())
