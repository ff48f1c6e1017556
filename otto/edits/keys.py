"""Setting one key of a file's frontmatter, and leaving the rest alone."""

from __future__ import annotations

import re

from otto.edits.document import Document
from otto.errors import OttoError
from otto.text.entries import Entry, read_entries
from otto.text.fields import (
    LIST_KEYS,
    PROSE_KEYS,
    Value,
    write_entry,
    write_frontmatter,
    write_value,
)
from otto.text.frontmatter import locate_block, read_frontmatter
from otto.text.yaml import indent_of


def entries_of(document: Document) -> dict[str, Entry]:
    return read_entries(document.text, *_block(document))[0]


def set_key(document: Document, key: str, value: Value) -> None:
    """Write the key in its place, with its comments, or else at the end of the block."""
    entries = entries_of(document)
    if key not in entries:
        end = _block(document)[1]
        first = next(iter(entries.values()), None)
        margin = indent_of(document.text[_span(document, first)[0] : end]) if first else 0
        document.splice(end, end, f"{' ' * margin}{_entry(key, value)}\n")
    elif entries[key].value != value or entries[key].loose:
        start, end = _span(document, entries[key])
        document.splice(start, end, _rewritten(document.text[start:end], key, entries[key], value))


def unset_key(document: Document, key: str) -> bool:
    """Remove the key. Says whether it was there."""
    if entry := entries_of(document).get(key):
        document.splice(*_span(document, entry), "")
    return bool(entry)


def ensure_frontmatter(document: Document, fields: dict[str, Value]) -> None:
    """Give these fields to a file that has no frontmatter at all."""
    # A block that is merely in the wrong place would be buried under a new one.
    if not re.search(r"\A\s*---[ \t]*\n|^(?:name|description):", document.text[:2000], re.M):
        document.splice(0, 0, write_frontmatter(fields))


def _entry(key: str, value: Value) -> str:
    return write_entry(key, value, bare=key not in (*PROSE_KEYS, *LIST_KEYS))


def _rewritten(source: str, key: str, entry: Entry, value: Value) -> str:
    old = entry.value
    item = re.search(r"(?m)^ *- +", source)
    if item and isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
        return source + "".join(f"{item[0]}{write_value(new)}\n" for new in value[len(old) :])
    margin = " " * indent_of(source)
    comments = _comments(source, key, old)
    first = comments.pop(0, "")
    rest = "".join(f"{margin}{comment.lstrip()}\n" for comment in comments.values())
    return f"{margin}{_entry(key, value)}{first}\n{rest}"


def _comments(source: str, key: str, value: Value | None) -> dict[int, str]:
    """By line, the comments in an entry: whatever follows a `#` and can go without changing it."""
    lines, comments = source.split("\n"), {}
    for number, line in enumerate(lines[:50]):
        for found in list(re.finditer(r"(?:^|(?<=\S))[ \t]*(?<!\S)#", line))[:10]:
            without = "\n".join([*lines[:number], line[: found.start()], *lines[number + 1 :]])
            if read_entries(without, 0, len(without))[0].get(key, Entry(None, 0, 0)).value == value:
                comments[number] = line[found.start() :]
                break
    return comments


def _block(document: Document) -> tuple[int, int]:
    block = locate_block(document.text)
    if not block or read_frontmatter(document.text)[0] is None:
        message = f"{document.path} has no readable frontmatter"
        raise OttoError(message, "run `otto validate --fix`, and mend what it leaves")
    return block[0], block[1]


def _span(document: Document, entry: Entry) -> tuple[int, int]:
    lines = document.text.split("\n", entry.last)
    start = sum(len(line) + 1 for line in lines[: entry.first - 1])
    return start, len(document.text) - len(lines[-1])
