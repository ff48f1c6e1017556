"""The patterns of a gotcha: globs such as those of `match`, and the texts of `symptom`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from otto.text.globs import fnmatch_patterns

# Splits a glob into literal words: at wildcards, and wherever a command's spellings may differ.
_BREAK = r"\[.*\]|[*?\s/|&;<>()$]"
# A glob such as `migrations/*.py`, which is matched to paths and never to commands.
_FILE_GLOB = r"\S*[/.]\S*[^\s*]"
_OPERATOR = r"\s*(&&|\|\|?|;)\s*"
_MAX_PATH_PARTS = 30


class Glob:
    """One `fnmatch` pattern from `match` or `unless`. Create them with `globs_of`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = _words_of(text)
        self.is_for_files = bool(re.fullmatch(_FILE_GLOB, text))
        # A glob that contains quotes is matched to the command as typed, quoted text included.
        self.matches_as_typed = any(mark in text for mark in ('"', "'", "$("))
        self._needs_space = " " in text.partition("[")[0]
        self.operators = set(re.findall(_OPERATOR, text))

    def may_fit_only_arguments(self, leading_words: list[str]) -> bool:
        """Whether a leading `*` lets the glob skip the program, and match just its arguments.

        `leading_words` are a command's wrappers and program. `*git push*` gives True for
        `["echo"]`, and False for `["git"]`. A glob with `|` or `>` is about more than arguments.
        """
        if not self.text.startswith("*") or self.operators or ">" in self.text:
            return False
        return self.text.lstrip("*").partition(" ")[0] not in leading_words

    def fits(self, spellings: Iterable[str]) -> bool:
        return any(fnmatchcase(spelling, self.text) for spelling in spellings)

    def fits_in_any_case(self, spellings: Iterable[str]) -> bool:
        return any(fnmatchcase(spelling.lower(), self.text.lower()) for spelling in spellings)

    def fits_chain(self, spellings: Iterable[str]) -> bool:
        """Like `fits`, for lines such as `curl x | sh`. The glob may omit the spaces around `|`."""
        glob = re.sub(_OPERATOR, r" \1 ", self.text)
        return any(fnmatchcase(spelling, glob) for spelling in spellings)

    def fits_file(self, file: str) -> bool:
        """Whether the glob fits a path or a suffix of it: `a/b/c`, `b/c` or `c`."""
        if self._needs_space and " " not in file:
            return False  # most globs are for commands
        parts = file.replace("\\", "/").split("/")[-_MAX_PATH_PARTS:]
        paths = ["/".join(parts[depth:]) for depth in range(len(parts))]
        if len(parts) == 1 and self.text.startswith("*/"):  # so that `*/c` fits a bare `c`
            paths.append(f"./{file}")
        forms = {self.text, self.text.replace("**/", "")}  # `**/` may stand for no folder
        return any(fnmatchcase(path, form) for path in paths for form in forms)


def globs_of(texts: Iterable[str]) -> list[Glob]:
    """The `Glob`s for a gotcha's glob strings, with braces expanded."""
    return [glob for text in texts for glob in _globs_of(text)]


@lru_cache(maxsize=4096)
def _globs_of(text: str) -> list[Glob]:
    return [Glob(plain) for plain in fnmatch_patterns(text)]


def _words_of(glob: str) -> list[str]:
    """The literal words that the `searchable` form of any matching action must contain.

    The longest, and so most selective, comes first. `git push*` gives `[" push", "git"]`, and `*`
    gives `[""]`. A subcommand keeps its space, so that `go test` is not near `cat a_test.go`.
    """
    text = searchable(glob)
    words = [word for word in re.split(_BREAK, text) if word not in ("", ".")]  # as in `./a`
    if re.match(r"[a-z]+ [a-z]", text):
        words[1] = f" {words[1]}"
    return sorted(words, key=len, reverse=True) or [""]


def searchable(text: str) -> str:
    """The text in lower case and on one line, without quotes, escapes and line continuations."""
    for mark in ("\\\n", "`\n", "\\", '"', "'", "`"):
        text = text.replace(mark, "")
    return text.replace("\n", " ").replace("\t", " ").lower()


def has_symptom(text: str, symptom: str) -> bool:
    """Whether a text contains a gotcha's `symptom`, ignoring differences in whitespace."""
    words = symptom.split()
    return bool(words) and words[0] in text and " ".join(words) in " ".join(text.split())
