"""The size of a text, and its lines."""

import re
from typing import NamedTuple

# In UTF-8 a character's first byte gives its script, and counting bytes is far quicker than a
# regular expression.
_ALPHABETS = bytes(range(0xCE, 0xE1))  # U+0380 to U+0FFF: Greek, Cyrillic, Arabic, Thai and others
_CJK = bytes(range(0xE3, 0xEE))  # U+3000 to U+D7FF: kana, ideographs and Hangul
_FULL_WIDTH = b"\xef\xbc"  # starts punctuation such as ， and ：
_OTHER_BYTES = bytes(range(256)).translate(None, _ALPHABETS + _CJK)


def size_of(text: str) -> int:
    """The text's size in bytes, as UTF-8."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def tokens_of(text: str) -> int:
    """Estimated tokens: the text's weight divided by four, a half rounded up."""
    return (weight_of(text) + 2) // 4


def weight_of(text: str) -> int:
    """The text's cost in quarters of a token. Unlike tokens, weights can be added up exactly.

    A Chinese, Japanese or Korean character weighs 4, a letter of another script that is not Latin
    2, and any other character 1.
    """
    if text.isascii():
        return len(text)
    data = text.encode(errors="replace")
    starts = data.translate(None, _OTHER_BYTES)  # the first byte of each non-Latin character
    if not starts:
        return len(text)
    cjk = len(starts.translate(None, _ALPHABETS))
    other_letters = len(starts) - cjk
    # `len` has counted 1 for each character already. Full-width punctuation weighs as CJK does.
    return len(text) + 3 * (cjk + data.count(_FULL_WIDTH)) + other_letters


def lines_of(text: str) -> int:
    """How many lines the text has. The last one counts even without a line end."""
    line_ends = text.count("\n")
    return line_ends if text.endswith("\n") else line_ends + 1


def measure(text: str, unit: str) -> int:
    """The text's size in a host's unit: characters, bytes or lines."""
    if unit == "characters":
        return len(text.encode("utf-16-le", "replace")) // 2  # as JavaScript counts them
    return size_of(text) if unit == "bytes" else lines_of(text)


def whole_lines(text: str) -> list[str]:
    """The lines with their ends. Unlike `splitlines`, only LF ends one."""
    return re.findall(r".*\n|.+", text)


def trim(text: str) -> str:
    """The text without blank lines at its ends. Its first line keeps its indentation."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def ended(text: str) -> str:
    """The text with a line end after its last line. An empty text stays empty."""
    return text if not text or text.endswith("\n") else text + "\n"


def line_at(text: str, offset: int) -> int:
    """The number of the line, from 1, that holds this offset."""
    return text.count("\n", 0, offset) + 1


class LineCounter:
    """Gives the lines of many offsets, asked for in rising order, in one pass over the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._line = 1

    def line_at(self, offset: int) -> int:
        self._line += self._text.count("\n", self._offset, offset)
        self._offset = offset
        return self._line


class Cost(NamedTuple):
    """The size of a text that goes into a prompt."""

    bytes: int
    tokens: int


def text_cost(text: str) -> Cost:
    return Cost(size_of(text), tokens_of(text))
