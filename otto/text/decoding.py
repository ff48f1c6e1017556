"""From the bytes of a file to its text."""

from __future__ import annotations

import codecs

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
