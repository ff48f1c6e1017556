"""Bytes to text, and the measures and spellings of text that everything else shares."""

from __future__ import annotations

import codecs
import re
import unicodedata
from collections.abc import Sequence

from otto.graph.secrets import mask

UTF8 = "utf-8"
LEGACY = "cp1252"
BOM = "\ufeff"
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKED = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class NotText(ValueError):
    """The bytes are not text in any encoding that Otto reads."""


def decode(data: bytes) -> tuple[str, str]:
    """The text, with LF line ends and no byte-order mark, and the encoding it was in."""
    try:
        text, encoding = data.decode(), UTF8
    except UnicodeDecodeError:
        encoding = marked_encoding(data) or LEGACY
        text = _decode_as(data, encoding)
    if "\0" in text:
        raise NotText("it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip(BOM), encoding


def marked_encoding(data: bytes) -> str | None:
    """The wide encoding that a byte-order mark announces, if one does."""
    return next((name for mark, name in _MARKED if data.startswith(mark)), None)


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return _decode_legacy(data) if encoding == LEGACY else data.decode(encoding)
    except UnicodeDecodeError:
        expected = "UTF-8 or Windows-1252" if encoding == LEGACY else encoding.upper()
        raise NotText(f"it is not valid {expected}") from None


def _decode_legacy(data: bytes) -> str:
    """Windows-1252, or UTF-8 to which an old tool added a few Windows-1252 bytes."""
    sound = data.decode(errors="ignore")
    wide = len(sound) - len(sound.encode("ascii", "ignore"))
    stray = len(data) - len(sound.encode())
    if wide < stray and not data.startswith(codecs.BOM_UTF8):
        return data.decode(LEGACY)
    mixed = data.decode(errors="surrogateescape")
    strays = {0xDC00 + byte: bytes([byte]).decode(LEGACY, "replace") for byte in range(128, 256)}
    return mixed.translate(strays)


def size_of(text: str) -> int:
    """Bytes as UTF-8."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def tokens_of(text: str) -> int:
    """Estimated tokens: characters divided by four, a half rounded up."""
    return (len(text) + 2) // 4


def lines_of(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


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


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def fold(name: str) -> str:
    """A name with case, Unicode form and the choice of space, `_` or `-` taken out."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    return name.lower().replace(" ", "-").replace("_", "-")


def one_line(text: str) -> str:
    """The text on a single, printable line."""
    return text.strip() if text.isprintable() else printable(" ".join(text.split()))


def printable(text: str) -> str:
    """The text with anything that could end a line or drive a terminal spelled as an escape."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)


def printable_line(line: str) -> str:
    """Like `printable`, but a tab stays a tab."""
    return "\t".join(map(printable, line.split("\t")))


def _is_control(char: str) -> bool:
    hidden = char in "\u202d\u202e" or "\U000e0000" <= char <= "\U000e007f"
    return hidden or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def quoted(text: str) -> str:
    """A user's value, fit to stand in a one-line message, with no secret in it."""
    return f'"{printable(shorten(mask(text[:5000]), 80))}"'


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return printable(", ".join(names[:most])) + more
