"""Editing a file's text so that every byte outside the edit stays as it was."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress

from otto.errors import OttoError
from otto.files import FILE_LIMIT
from otto.text.decoding import BOM, LEGACY, UTF8, NotText, decode
from otto.text.display import printable
from otto.text.lines import ended

Splice = tuple[int, int, str]


class Document:
    """A file as `text`, with LF line ends. Edits take on its encoding and its own line ends."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = printable(path)
        try:
            self.text, self._encoding = decode(data)
        except NotText as error:
            raise OttoError(f"cannot edit {self.path}: {error}", "save it as UTF-8") from None
        if self._encoding == LEGACY and not _is_all_legacy(data, self.text):
            self._encoding = UTF8  # with stray bytes, which are carried through as they are
        raw = data.decode(self._encoding, "surrogateescape")
        self._raw = raw.lstrip(BOM)
        self._mark = raw[: len(raw) - len(self._raw)]
        first_end = re.search(r"\r\n?|\n", self._raw)
        self._newline = first_end[0] if first_end else "\n"

    @property
    def data(self) -> bytes:
        return self._encode(self._raw)

    def can_be_saved(self) -> bool:
        """False if the file's old encoding cannot hold what was put in it."""
        return (
            self._encoding != LEGACY
            or self._raw.encode(LEGACY, "replace").decode(LEGACY) == self._raw
        )

    def splice(self, start: int, end: int, text: str) -> None:
        self.splice_all([(start, end, text)])

    def splice_all(self, splices: Iterable[Splice]) -> None:
        """Replace stretches of `text` that do not overlap."""
        pairs = self._pairs()
        raw: list[str] = []
        plain: list[str] = []
        at = 0
        for start, end, text in [*sorted(splices), (len(self.text), len(self.text), "")]:
            raw += self._raw_between(at, start, pairs), text.replace("\n", self._newline)
            plain += self.text[at:start], text
            at = end
        self._raw, self.text = "".join(raw), "".join(plain)

    def append(self, text: str, gap: int = 1) -> None:
        """Add lines at the end, after at least `gap` line ends."""
        ends = len(self.text) - len(self.text.rstrip("\n"))
        lead = "\n" * (gap - ends) if self.text else ""
        self.splice(len(self.text), len(self.text), lead + ended(text))

    def excerpt(self, heading: str, start: int, end: int) -> bytes:
        """A new file, saved as this one is: `heading`, then this stretch byte for byte."""
        stretch = self._raw_between(start, end, self._pairs())
        return self._encode(heading.replace("\n", self._newline) + stretch)

    def _pairs(self) -> list[int]:
        """The offsets in `text` of the line ends that are two characters in the file."""
        return [found.start() - n for n, found in enumerate(re.finditer("\r\n", self._raw))]

    def _raw_between(self, start: int, end: int, pairs: list[int]) -> str:
        return self._raw[start + bisect_left(pairs, start) : end + bisect_left(pairs, end)]

    def _encode(self, raw: str) -> bytes:
        try:
            return (self._mark + raw).encode(self._encoding, "surrogateescape")
        except UnicodeEncodeError:
            message = f"{self.path} is in Windows-1252, which cannot hold this text"
            raise OttoError(message, "save the file as UTF-8, then try again") from None


def _is_all_legacy(data: bytes, text: str) -> bool:
    with suppress(UnicodeDecodeError):
        return re.sub(r"\r\n?", "\n", data.decode(LEGACY)) == text
    return False


def given_text(text: str, what: str) -> str:
    """A caller's text with LF line ends, if a file can hold it."""
    if len(text) > FILE_LIMIT:
        raise OttoError(f"the {what} is over the limit of 64 MiB", "shorten it")
    if re.search("[\0\ud800-\udfff]", text):
        raise OttoError(f"the {what} holds bytes that are not text", "give it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
