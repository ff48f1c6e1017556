"""From the bytes of a file to its text, and back."""

from __future__ import annotations

import codecs
import re
from functools import cache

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
    """A file's text, with LF line ends and no byte-order mark, and the encoding it was in.

    What is not UTF-8, and has no mark of another encoding, is read as Windows-1252.
    """
    try:
        text = data.decode().lstrip(BOM)
        encoding = UTF8
    except UnicodeDecodeError:
        encoding = marked_encoding(data) or LEGACY
        text = without_mark(decode_as(data, encoding), encoding)
    if "\0" in text:
        raise NotText("it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text, encoding


def marked_encoding(data: bytes) -> str | None:
    """The UTF-16 or UTF-32 encoding that a byte-order mark announces, if there is one."""
    return next((encoding for mark, encoding in _MARKED if data.startswith(mark)), None)


def without_mark(text: str, encoding: str) -> str:
    """The text without the byte-order marks at its start."""
    if encoding == LEGACY:
        # A UTF-8 file with one stray byte is read as Windows-1252, and its mark then reads so.
        return re.sub(r"\A(?:ï»¿)+", "", text)
    return text.lstrip(BOM)


def decode_as(data: bytes, encoding: str) -> str:
    """The text with its mark and its line ends as they are, so that `encode_as` gives `data`."""
    if encoding == LEGACY:
        return codecs.charmap_decode(data, "strict", _legacy_characters())[0]
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise NotText(f"it is not valid {encoding.upper()}") from None


def encode_as(text: str, encoding: str) -> bytes:
    """The text as bytes. Raises UnicodeEncodeError if the encoding cannot hold it."""
    if encoding == LEGACY:
        return codecs.charmap_encode(text, "strict", codecs.charmap_build(_legacy_characters()))[0]
    return text.encode(encoding, "surrogateescape")


@cache
def _legacy_characters() -> str:
    """The character for each byte of Windows-1252.

    Python's codec refuses five bytes, such as 0x81. Here, as in Windows and in browsers, each
    stands for the control character with its number, so any bytes can be read and written back.
    """
    return "".join(bytes([byte]).decode(LEGACY, "ignore") or chr(byte) for byte in range(256))
