"""Setting one key of a file's frontmatter, and leaving the rest alone."""

from __future__ import annotations

import re
from itertools import islice

from otto.edits.document import Document
from otto.errors import OttoError
from otto.text.entries import Entry, read_entries
from otto.text.fields import (
    LIST_KEYS,
    LOOSE_LIST_KEYS,
    PROSE_KEYS,
    Value,
    write_entry,
    write_frontmatter,
    write_value,
)
from otto.text.frontmatter import locate_block, read_frontmatter
from otto.text.yaml import indent_of

# Each search for a comment parses the entry again, so the search is bounded.
_MAX_COMMENT_LINES = 50
_MAX_HASHES_IN_LINE = 10
# A `#` that could start a comment, with the spaces before it.
_COMMENT_START = r"(?:^|(?<=\S))[ \t]*(?<!\S)#"


def entries_of(document: Document) -> dict[str, Entry]:
    """The top-level entries of the frontmatter, by key. Raises if there is none to read."""
    start, end = _frontmatter_span(document)
    entries, _ = read_entries(document.text, start, end)
    return entries


def set_key(document: Document, key: str, value: Value) -> None:
    """Change the key where it stands, keeping its comments, or else add it after the others."""
    entries = entries_of(document)
    entry = entries.get(key)
    if entry is None:
        _, end = _frontmatter_span(document)
        margin = 0
        if entries:
            first_start, _ = _entry_span(document, next(iter(entries.values())))
            margin = indent_of(document.text[first_start:end])
        document.splice(end, end, f"{' ' * margin}{_format_entry(key, value)}\n")
    elif entry.value != value or entry.loose:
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
    # A block that is merely in the wrong place would be buried under a new one.
    if not re.search(r"\A\s*---[ \t]*\n|^(?:name|description):", document.text[:2000], re.M):
        document.splice(0, 0, write_frontmatter(fields))


def _format_entry(key: str, value: Value) -> str:
    return write_entry(key, value, bare=key not in (*PROSE_KEYS, *LIST_KEYS, *LOOSE_LIST_KEYS))


def _rewrite_entry(source: str, key: str, old: Value | None, new: Value) -> str:
    """The lines of an entry with a new value. A `- item` list that only grows keeps its lines."""
    bullet = re.search(r"(?m)^ *- +", source)
    if bullet and isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        return source + "".join(f"{bullet[0]}{write_value(item)}\n" for item in new[len(old) :])
    margin = " " * indent_of(source)
    comments = _comments_by_line(source, key, old)
    first_line = margin + _format_entry(key, new) + comments.pop(0, "")
    comment_lines = [margin + comment.lstrip() for comment in comments.values()]
    return "\n".join([first_line, *comment_lines, ""])


def _comments_by_line(source: str, key: str, value: Value | None) -> dict[int, str]:
    """The comments in an entry. A `#` starts one if the value is the same without what follows."""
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
    """The start and end of the text between the `---` lines."""
    block = locate_block(document.text)
    fields, _, _ = read_frontmatter(document.text)
    if not block or fields is None:
        message = f"{document.path} has no readable frontmatter"
        raise OttoError(
            message, "run `otto validate --fix`, then fix by hand what it still reports"
        )
    start, end, _ = block
    return start, end


def _entry_span(document: Document, entry: Entry) -> tuple[int, int]:
    """The start and end of an entry's lines, with the last line end."""
    *lines, rest = document.text.split("\n", entry.last)
    start = sum(len(line) + 1 for line in lines[: entry.first - 1])
    return start, len(document.text) - len(rest)
