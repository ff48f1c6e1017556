"""Editing a file's text so that every byte outside the edit stays as it was."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from otto.errors import OttoError
from otto.files import FILE_LIMIT
from otto.text.decoding import BOM, NotText, decode, encoding_of, invalid_byte_in
from otto.text.display import printable
from otto.text.lines import ended

# The start and end of a stretch of a document's text, and the text to put in its place.
Splice = tuple[int, int, str]


class Document:
    """A file as `text`, with LF line ends. New text is saved with the file's encoding and ends."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = printable(path)
        try:
            self.text = decode(data)
        except NotText as error:
            raise OttoError(f"cannot edit {self.path}: {error}", "save it as UTF-8") from None
        if invalid := invalid_byte_in(data):
            message = f"cannot edit {self.path}: in line {invalid.line}, {invalid.message}"
            raise OttoError(message, invalid.cure)
        self._encoding = encoding_of(data)
        whole = data.decode(self._encoding)
        self._raw = whole.lstrip(BOM)  # `text`, with the file's own line ends
        self._mark = whole.removesuffix(self._raw)
        first_line_end = re.search(r"\r\n?|\n", self._raw)
        self._newline = first_line_end[0] if first_line_end else "\n"

    @property
    def data(self) -> bytes:
        """The bytes of the file, with the edits made so far."""
        return self._encode(self._raw)

    def splice(self, start: int, end: int, text: str) -> None:
        """Replace `self.text[start:end]` with `text`."""
        self.splice_all([(start, end, text)])

    def splice_all(self, splices: Iterable[Splice]) -> None:
        """Replace stretches of `text` that do not overlap."""
        crlf_offsets = self._crlf_offsets()
        raw_parts: list[str] = []
        text_parts: list[str] = []
        position = 0
        for start, end, new_text in sorted(splices):
            raw_parts.append(self._raw_between(position, start, crlf_offsets))
            raw_parts.append(new_text.replace("\n", self._newline))
            text_parts += [self.text[position:start], new_text]
            position = end
        raw_parts.append(self._raw_between(position, len(self.text), crlf_offsets))
        text_parts.append(self.text[position:])
        self._raw = "".join(raw_parts)
        self.text = "".join(text_parts)

    def append(self, text: str, gap: int = 1) -> None:
        """Add lines at the end, after at least `gap` line ends."""
        line_ends = len(self.text) - len(self.text.rstrip("\n"))
        padding = "\n" * (gap - line_ends) if self.text else ""
        self.splice(len(self.text), len(self.text), padding + ended(text))

    def excerpt(self, heading: str, start: int, end: int) -> bytes:
        """A new file, saved as this one is: `heading`, then this stretch byte for byte."""
        stretch = self._raw_between(start, end, self._crlf_offsets())
        return self._encode(heading.replace("\n", self._newline) + stretch)

    def _crlf_offsets(self) -> list[int]:
        """The offsets in `text` of the line ends that are two characters in the file."""
        matches = re.finditer("\r\n", self._raw)
        return [match.start() - earlier for earlier, match in enumerate(matches)]

    def _raw_between(self, start: int, end: int, crlf_offsets: list[int]) -> str:
        """`text[start:end]`, with the line ends that it has in the file."""
        raw_start = start + bisect_left(crlf_offsets, start)
        raw_end = end + bisect_left(crlf_offsets, end)
        return self._raw[raw_start:raw_end]

    def _encode(self, raw: str) -> bytes:
        return (self._mark + raw).encode(self._encoding, "surrogateescape")


def given_text(text: str, what: str) -> str:
    """A caller's text with LF line ends, if a file can hold it. `what` names it in an error."""
    if len(text) > FILE_LIMIT:
        raise OttoError(f"the {what} is over the limit of 64 MiB", "shorten it")
    if re.search("[\0\ud800-\udfff]", text):
        raise OttoError(f"the {what} holds bytes that are not text", "give it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
