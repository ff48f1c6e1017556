"""From text to the terms that it is found by. Queries and notes go the same way."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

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
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ASCII_GAPS = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256)
)
# A character that is not ASCII, an underscore, or a capital inside a word.
_SPECIAL = re.compile(r"[^\0-@\[-^`-\x7f](?:(?<![A-Z])|(?<=[a-z0-9].)|(?<=[A-Z]{3})[a-z]{2})")


def words_of(text: str) -> list[str]:
    """Runs of letters, digits and `_`, as they are written."""
    words = text.encode(errors="replace").translate(_ASCII_GAPS).decode().split()
    return words if text.isascii() else [part for word in words for part in _split_wide(word)]


def _split_wide(word: str) -> list[str]:
    if word.isascii():
        return [word]
    word = unicodedata.normalize("NFKC", word)
    spaced = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in word)
    return re.sub(f"[{_UNSPACED}]+", r" \g<0> ", spaced).split()


def plain(text: str) -> str:
    """The text in lower case, with no accents."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_LETTERS))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{_UNSPACED}]", word))


def parts_of(word: str) -> list[str]:
    """The words in `snake_case` or `camelCase`, in lower case."""
    if word[1:].islower() and "_" not in word:
        return [plain(word)]
    spaced = re.sub(
        r"_|(?<=[a-z0-9])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z]{2})|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})",
        " ",
        word,
    )
    return plain(spaced).split()


def pairs_of(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def pieces_of(word: str) -> list[str]:
    """An identifier whole and in its parts, or the pairs of characters in unspaced text."""
    if is_unspaced(word):
        return pairs_of(word) or [word]
    parts = parts_of(word)
    return ["".join(parts), *parts] if len(parts) > 1 else parts


def _terms_of_word(word: str) -> list[str]:
    """Unspaced text is also found by one character."""
    return [*word, *pairs_of(word)] if is_unspaced(word) else pieces_of(word)


class Indexer(dict[str, str]):
    """Prepares texts for the index, working each word out only once."""

    def __missing__(self, word: str) -> str:
        if len(self) > 300_000:
            self.clear()
        self[word] = terms = " ".join(_terms_of_word(word))
        return terms

    def prepare(self, text: str) -> str:
        """The text such that its terms are its runs of letters and digits, in lower case.

        Most lines of English are so already, and the index splits them faster than Python could.
        """
        if not _SPECIAL.search(text):
            return text
        return "\n".join(
            " ".join(map(self.__getitem__, words_of(line))) if _SPECIAL.search(line) else line
            for line in text.split("\n")
        )


def terms_in(prepared: str) -> list[str]:
    return prepared.encode(errors="replace").translate(_ASCII_GAPS).lower().decode().split()


def slips_of(word: str) -> Iterator[str]:
    """The words that are one slip of the hand from this one."""
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in "abcdefghijklmnopqrstuvwxyz":
            yield head + letter + tail
            yield head + letter + tail[1:]
