"""Tokenising text into search terms, in the same way for queries and for notes."""

from __future__ import annotations

import re
import unicodedata

_STOP_WORDS = """
a about after again all also am an and any are as at be because been before being both but by can
could d did do does doing each for from had has have having he her here hers him his how i if in
into is it its just ll m me more most my no nor not of off on once only or other our out over own
re s same she should so some such t than that the their them then there these they this those
through to too under until up us ve very was we were what when where which while who whom whose
why will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
# Scripts that are written without spaces: Thai to Myanmar, Khmer, kana, Han, Hangul.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\U00020000-\U0003ffff"
)
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]"
# Letters that Unicode does not decompose into a plain letter and an accent.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_ASCII_MARKS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and chr(byte) != "_")
_MARKS_TO_SPACES = bytes.maketrans(_ASCII_MARKS, b" " * len(_ASCII_MARKS))
# What FTS5 cannot split by itself: a character that is not ASCII, `_`, or a capital inside a word.
_NEEDS_PREPARING = re.compile(
    r"[^\0-@\[-^`-\x7f](?:(?<![A-Z])|(?<=[a-z0-9].)|(?<=[A-Z]{3})[a-z]{2})"
)
# Where an identifier divides: get_user, getUser, userID, HTTPServer.
_BETWEEN_PARTS = (
    r"_|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z]{2})|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})"
)
# The `++` or `#` after a letter that stands alone, as in `C++17` and `F#`.
_MARK_IN_NAME = re.compile(r"\+(?<=\b[A-Za-z]\+)\+(?!\+)|#(?<=\b[A-Za-z]#)(?![A-Za-z#])", re.ASCII)
_TATWEEL = "\u0640"  # it stretches an Arabic word, and is no letter
_MAX_CACHED_WORDS = 300_000


def respelled_for_search(text: str) -> str:
    """The text with `C++` as `Cpp` and `C#` as `C0sharp`, and without Arabic tatweels.

    The digit keeps `C#` from being taken for a typo or an inflected form of `F#`.
    """
    if "#" in text or "++" in text:
        text = _MARK_IN_NAME.sub(lambda mark: "0sharp " if mark[0] == "#" else "pp ", text)
    return text.replace(_TATWEEL, "")


def words_of(text: str) -> list[str]:
    """Runs of letters, digits and `_`, as they are written."""
    words = text.encode(errors="replace").translate(_MARKS_TO_SPACES).decode().split()
    if text.isascii():
        return words
    return [part for word in words for part in _split_non_ascii(word)]


def _split_non_ascii(word: str) -> list[str]:
    """Split at non-ASCII punctuation, and around each run of a script without spaces."""
    if word.isascii():
        return [word]
    spaced = "".join(  # keep Unicode's letters (L), marks (M) and numbers (N)
        char if char == "_" or unicodedata.category(char)[0] in "LMN" else " "
        for char in unicodedata.normalize("NFKC", word)
    )
    return re.sub(f"[{_UNSPACED}]+", r" \g<0> ", spaced).split()


def fold_accents(text: str) -> str:
    """The text in lower case, with no accents."""
    if text.isascii():
        return text.lower()
    text = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    for letter, replacement in _PLAIN_LETTERS.items():  # many times quicker than str.translate
        text = text.replace(letter, replacement)
    return unicodedata.normalize("NFC", text)


def is_unspaced(word: str) -> bool:
    """Whether a word starts in a script that is written without spaces, such as Chinese."""
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


def parts_of(word: str) -> list[str]:
    """The words in `snake_case` or `camelCase`, in lower case and without accents."""
    if word[1:].islower() and "_" not in word:
        return [fold_accents(word)]
    return fold_accents(re.sub(_BETWEEN_PARTS, " ", word)).split()


def pairs_of(run: str) -> list[str]:
    """Each pair of adjacent characters: `図書館` gives `図書` and `書館`."""
    return [run[start : start + 2] for start in range(len(run) - 1)]


def pieces_of(word: str) -> list[str]:
    """The terms to search for: `getUser` gives `getuser`, `get` and `user`.

    Text without spaces gives its pairs of characters.
    """
    if is_unspaced(word):
        return pairs_of(word) or [word]
    parts = parts_of(word)
    return ["".join(parts), *parts] if len(parts) > 1 else parts


class Indexer(dict[str, str]):
    """Prepares texts for the search index. The dict is a cache from each word to its terms."""

    def __missing__(self, word: str) -> str:
        if len(self) > _MAX_CACHED_WORDS:
            self.clear()
        # Text without spaces can be searched for by a single character too.
        terms = [*word, *pairs_of(word)] if is_unspaced(word) else pieces_of(word)
        self[word] = " ".join(terms)
        return self[word]

    def prepare(self, text: str) -> str:
        """Rewrite a text so that SQLite's FTS5, which splits at ASCII punctuation, finds its terms.

        `getUser` becomes `getuser get user`. Lines of plain English are left as they are, for
        speed.
        """
        text = respelled_for_search(text)
        if not _NEEDS_PREPARING.search(text):
            return text
        lines = text.split("\n")
        for index, line in enumerate(lines):
            if _NEEDS_PREPARING.search(line):
                lines[index] = " ".join(map(self.__getitem__, words_of(line)))
        return "\n".join(lines)


def terms_in(prepared: str) -> list[str]:
    """The terms of a text from `Indexer.prepare`, as FTS5 would split it."""
    return prepared.encode(errors="replace").translate(_MARKS_TO_SPACES).lower().decode().split()
