"""Editing a file's body or frontmatter so that every byte outside the edit stays as it was."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice

from otto.errors import OttoError
from otto.graph.files import FILE_LIMIT
from otto.text.decoding import BOM, NotText, decode, encoding_of, invalid_byte_in
from otto.text.display import printable
from otto.text.fields import (
    LIST_KEYS,
    LOOSE_LIST_KEYS,
    PROSE_KEYS,
    Value,
    write_entry,
    write_frontmatter,
    write_value,
)
from otto.text.frontmatter import body_offset, locate_block, read_frontmatter
from otto.text.lines import ended
from otto.text.yaml import FrontmatterEntry, indent_of, read_entries

# The start and end of a span of a document's text, and the text to put in its place.
Splice = tuple[int, int, str]
# Each candidate for a comment costs a parse of the entry, so their number is limited.
_MAX_COMMENT_LINES = 50
_MAX_HASHES_IN_LINE = 10
# An opening `---` after any blank lines, or a line that starts with a required key.
_SIGN_OF_FRONTMATTER = r"(?m)\A\s*---[ \t]*\n|^(?:name|description):"
# A `#` that could start a comment, with the spaces before it.
_COMMENT_START = r"(?:^|(?<=\S))[ \t]*(?<!\S)#"


class Document:
    """An editable file. `text` has LF line ends; `data` has the file's own, and its encoding."""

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
        self._bom = whole.removesuffix(self._raw)
        first_line_end = re.search(r"\r\n?|\n", self._raw)
        self._newline = first_line_end[0] if first_line_end else "\n"

    @property
    def data(self) -> bytes:
        return self._encode(self._raw)

    def splice(self, start: int, end: int, text: str) -> None:
        self.splice_all([(start, end, text)])

    def splice_all(self, splices: Iterable[Splice]) -> None:
        """Replace several spans of `text`, which must not overlap."""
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
        """Add lines at the end, after at least `gap` line ends: 2 leaves a blank line."""
        line_ends = len(self.text) - len(self.text.rstrip("\n"))
        padding = "\n" * (gap - line_ends) if self.text else ""
        self.splice(len(self.text), len(self.text), padding + ended(text))

    def excerpt(self, prefix: str, start: int, end: int) -> bytes:
        """The bytes of a new file in this one's encoding: `prefix`, then `text[start:end]`.

        The span keeps the bytes that it has in this file.
        """
        span = self._raw_between(start, end, self._crlf_offsets())
        return self._encode(prefix.replace("\n", self._newline) + span)

    def _crlf_offsets(self) -> list[int]:
        """The offsets in `text` of the line ends that are CRLF in the file."""
        matches = re.finditer("\r\n", self._raw)
        return [match.start() - crs_before for crs_before, match in enumerate(matches)]

    def _raw_between(self, start: int, end: int, crlf_offsets: list[int]) -> str:
        """`text[start:end]`, with the line ends that it has in the file."""
        # Each CRLF before an offset makes the file one character longer than `text`.
        raw_start = start + bisect_left(crlf_offsets, start)
        raw_end = end + bisect_left(crlf_offsets, end)
        return self._raw[raw_start:raw_end]

    def _encode(self, raw: str) -> bytes:
        return (self._bom + raw).encode(self._encoding, "surrogateescape")


def checked_text(text: str, what: str) -> str:
    """A caller's text with LF line ends. Raises if it is too long, or is not valid text.

    `what` names it in the error.
    """
    if len(text) > FILE_LIMIT:
        raise OttoError(f"the {what} is over the limit of 64 MiB", "shorten it")
    if re.search("[\0\ud800-\udfff]", text):  # a NUL, or a surrogate from an invalid byte
        raise OttoError(f"the {what} holds bytes that are not text", "give it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def set_body(document: Document, body: str) -> None:
    """Replace the body.

    A blank line parts it from the frontmatter, unless the old body had text directly below that.
    """
    start = body_offset(document.text)
    frontmatter, old_body = document.text[:start], document.text[start:]
    had_blank_line = old_body.startswith("\n")
    if body and frontmatter and (had_blank_line or not old_body):
        body = "\n" + body
    document.splice(start, len(document.text), ended(body))


# Editing the frontmatter.


def set_key(document: Document, key: str, value: Value) -> None:
    """Change a key in place, keeping its comments, or else add it after the other keys."""
    entries = entries_of(document)
    entry = entries.get(key)
    if entry is None:
        _, end = _frontmatter_span(document)
        margin = 0
        if entries:  # indent the new key like the first one
            first_start, _ = _entry_span(document, next(iter(entries.values())))
            margin = indent_of(document.text[first_start:end])
        document.splice(end, end, f"{' ' * margin}{_format_entry(key, value)}\n")
    elif entry.value != value or entry.loose:  # a loose value lacks the quotes that YAML needs
        start, end = _entry_span(document, entry)
        source = document.text[start:end]
        document.splice(start, end, _rewrite_entry(source, key, entry.value, value))


def unset_key(document: Document, key: str) -> bool:
    """Remove the key, and return whether it was there."""
    entry = entries_of(document).get(key)
    if entry is None:
        return False
    start, end = _entry_span(document, entry)
    document.splice(start, end, "")
    return True


def ensure_frontmatter(document: Document, fields: dict[str, Value]) -> None:
    """Give these fields to a file that has no frontmatter at all."""
    # Misplaced frontmatter counts too, since a new block above it would hide the problem.
    if not re.search(_SIGN_OF_FRONTMATTER, document.text[:2000]):
        document.splice(0, 0, write_frontmatter(fields))


def entries_of(document: Document) -> dict[str, FrontmatterEntry]:
    """The top-level entries of the frontmatter, by key. Raises if there is none to read."""
    start, end = _frontmatter_span(document)
    entries, _ = read_entries(document.text, start, end)
    return entries


def _format_entry(key: str, value: Value) -> str:
    holds_text_or_list = key in (*PROSE_KEYS, *LIST_KEYS, *LOOSE_LIST_KEYS)
    return write_entry(key, value, bare=not holds_text_or_list)  # `bare`: `true`, not `"true"`


def _rewrite_entry(source: str, key: str, old: Value | None, new: Value) -> str:
    """An entry's YAML with a new value: `a: 1  # why` becomes `a: 2  # why`.

    A `- item` list that only grows keeps its lines. Any other value is written afresh, with the old
    first line's comment beside it and the other comments below it.
    """
    bullet = re.search(r"(?m)^ *- +", source)
    if bullet and isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        return source + "".join(f"{bullet[0]}{write_value(item)}\n" for item in new[len(old) :])
    margin = " " * indent_of(source)
    comments = _comments_by_line(source, key, old)
    first_line = margin + _format_entry(key, new) + comments.pop(0, "")
    comment_lines = [margin + comment.lstrip() for comment in comments.values()]
    return "\n".join([first_line, *comment_lines, ""])


def _comments_by_line(source: str, key: str, value: Value | None) -> dict[int, str]:
    """The comments in an entry's YAML `source`, by the index of their line.

    A `#` starts a comment if the entry parses to the same value without the rest of that line.
    """
    lines = source.split("\n")
    comments = {}
    for number, line in enumerate(lines[:_MAX_COMMENT_LINES]):
        for mark in islice(re.finditer(_COMMENT_START, line), _MAX_HASHES_IN_LINE):
            shortened = [*lines[:number], line[: mark.start()], *lines[number + 1 :]]
            if _read_value("\n".join(shortened), key) == value:
                comments[number] = line[mark.start() :]
                break
    return comments


def _read_value(source: str, key: str) -> Value | None:
    entries, _ = read_entries(source, 0, len(source))
    return entries[key].value if key in entries else None


def _frontmatter_span(document: Document) -> tuple[int, int]:
    """The start and end of the text between the `---` lines. Raises if it cannot be read."""
    block = locate_block(document.text)
    fields, _, _ = read_frontmatter(document.text)
    if not block or fields is None:
        message = f"{document.path} has no readable frontmatter"
        raise OttoError(
            message, "run `otto validate --fix`, then fix by hand what it still reports"
        )
    start, end, _ = block
    return start, end


def _entry_span(document: Document, entry: FrontmatterEntry) -> tuple[int, int]:
    """The start and end of an entry's lines, with the last line end."""
    # `entry.first` and `entry.last` are line numbers, from 1.
    *lines, rest = document.text.split("\n", entry.last)
    start = sum(len(line) + 1 for line in lines[: entry.first - 1])
    return start, len(document.text) - len(rest)
