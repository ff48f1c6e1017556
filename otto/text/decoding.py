"""From the bytes of a file to its text: UTF-8, or what a byte-order mark declares."""

from __future__ import annotations

import codecs

UTF8 = "utf-8"
BOM = "\ufeff"
REPLACEMENT = "\ufffd"  # what an invalid byte is read as
CONVERT_COMMAND = "iconv -f cp1252 -t utf-8 FILE > FILE.new && mv FILE.new FILE"
# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class NotText(ValueError):
    """The bytes are not text in any encoding that Otto reads."""


class InvalidByte:
    """The `line` of a file's first invalid byte, with a `message` and a `cure` for the user."""

    def __init__(self, data: bytes, error: UnicodeDecodeError) -> None:
        self.line = decode(data[: error.start]).count("\n") + 1
        self.message = f"the byte 0x{data[error.start]:02X} is not valid {error.encoding.upper()}"
        # Converting a file that has other, valid, non-ASCII text would garble that text.
        if data.decode(error.encoding, "ignore").isascii() and error.encoding == UTF8:
            self.cure = f"if the file is Windows-1252, convert it with `{CONVERT_COMMAND}`"
        else:
            self.cure = f"retype each character that shows as {REPLACEMENT}, and save it as UTF-8"


def decode(data: bytes) -> str:
    """A file's text, with LF line ends and no byte-order mark. An invalid byte becomes U+FFFD."""
    text = data.decode(encoding_of(data), "replace").lstrip(BOM)
    if "\0" in text:
        raise NotText("it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encoding_of(data: bytes) -> str:
    """The encoding that a byte-order mark declares, or else UTF-8."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    return UTF8


def invalid_byte_in(data: bytes) -> InvalidByte | None:
    """The first byte that `decode` replaces. Text that has one must not be written back."""
    try:
        data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        return InvalidByte(data, error)
    return None
