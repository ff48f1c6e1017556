"""A frontmatter block, key by key, so that a fault in one entry costs no other."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.display import quoted
from otto.text.faults import MALFORMED, Fault
from otto.text.fields import PROSE_KEYS, Value
from otto.text.lines import line_at
from otto.text.yaml import Reader, YamlError, indent_of

_COMMENT = re.compile(r"(?:^|(?<=[ \t]))#(?:[ \t].*)?$")
_QUOTED_START = re.compile(r"""[ \t]*(?:"[^"]*"|'[^']*')""")
_HASH_AS_TEXT = re.compile(r"(?<=[ \t])#(?=\S)")
_STAND_IN = "\0"  # never in decoded text


class Entry(NamedTuple):
    """A top-level key. `value` is None if it could not be read."""

    value: Value | None
    first: int
    last: int
    loose: bool = False


def read_entries(text: str, start: int, end: int) -> tuple[dict[str, Entry], list[Fault]]:
    """The entries of `text[start:end]`, each with the numbers of its first and last lines."""
    entries: dict[str, Entry] = {}
    faults: list[Fault] = []
    chunks = list(_chunks(text[start:end], line_at(text, start)))
    for first, source in chunks:
        key, value, loose = None, None, False
        if indent_of(source) != indent_of(chunks[0][1]):
            message = "this key is out of line with the first"
            faults.append(Fault("frontmatter", first, message, "indent the keys alike", MALFORMED))
        try:
            reader = Reader(source, indent_of(source))
            key = _key(reader, entries)
            value, loose = _prose(reader) if key in PROSE_KEYS else (_strict(reader), False)
        except YamlError as error:
            message = f"cannot read {quoted(key)}: {error.message}" if key else error.message
            line = first + source.count("\n", 0, error.offset)
            faults.append(Fault("frontmatter", line, message, error.cure, error.kind, key or ""))
        if key is not None:
            entries[key] = Entry(value, first, first + _content_lines(source) - 1, loose)
        if loose:
            message = f"the {key} is read as written, but other YAML tools read it otherwise"
            faults.append(
                Fault("loose-yaml", first, message, "quote it, as `otto validate --fix` does")
            )
    return entries, faults


def _chunks(block: str, first: int) -> Iterator[tuple[int, str]]:
    """Cut the block before each top-level key. Yields each piece with its line number."""
    lines: list[str] = []
    margin = start = 0
    for number, line in enumerate(block.split("\n")[:-1], first):
        if not _is_empty(line) and (not lines or _starts_entry(line, margin)):
            if lines:
                yield start, "".join(lines)
            lines, start, margin = [line + "\n"], number, indent_of(line)
        elif lines:
            lines.append(line + "\n")
    if lines:
        yield start, "".join(lines)


def _is_empty(line: str) -> bool:
    return line.lstrip(" \t")[:1] in ("", "#")


def _starts_entry(line: str, margin: int) -> bool:
    return indent_of(line) <= margin and not re.match(r" *(?:[\t\]}]|-(?:[ \t]|$))", line)


def _content_lines(source: str) -> int:
    """How many lines an entry has, less the blank lines and comments that lead to the next."""
    lines = source.split("\n")
    margin = indent_of(source)
    while not lines[-1].strip(" \t") or (_is_empty(lines[-1]) and indent_of(lines[-1]) <= margin):
        lines.pop()
    return len(lines)


def _key(reader: Reader, entries: dict[str, Entry]) -> str:
    key = reader.key()
    if key is None or re.match(r"(?:---|\.\.\.)[ \t]", reader.text):  # the latter starts a document
        cure = "put a space after the colon, or indent a line that continues a value"
        raise YamlError("this line is not `key: value`", cure, 0)
    if key in entries:
        raise YamlError(f"the key {quoted(key)} is given twice; the first stands", "keep one", 0)
    return key


def _strict(reader: Reader) -> Value:
    return reader.whole_value(indent_of(reader.text))


def _prose(reader: Reader) -> tuple[Value, bool]:
    """The value of a prose key, and whether it took one of the two allowances to read it."""
    source, at = reader.text, reader.at
    head, _, tail = source[at:].partition("\n")
    single = all(map(_is_empty, tail.split("\n")))
    in_quotes = _QUOTED_START.match(head)
    comment = _COMMENT.search(head, in_quotes.end() if in_quotes else 0)
    literal = head[: comment.start() if comment else None].strip(" \t")
    if not single and (marked := _hide_hashes(source, at)) != source:
        return str(_strict(Reader(marked, at))).replace(_STAND_IN, "#"), True
    try:
        value = _strict(reader)
    except YamlError:
        if single and literal:
            return _unwrap(literal), True
        raise
    if not single or (isinstance(value, str) and literal[:1] in ("'", '"', "|", ">")):
        return value, False
    return literal, literal != value


def _hide_hashes(source: str, at: int) -> str:
    """Hide from YAML each ` #12` in a plain value that wraps. Comment lines stay comments."""
    lines = source[at:].split("\n")
    start = next(line.lstrip(" \t") for line in lines if not _is_empty(line))
    if not start[0].isalnum() or Reader(start + "\n").key() is not None:
        return source
    hidden = (line if _is_empty(line) else _HASH_AS_TEXT.sub(_STAND_IN, line) for line in lines)
    return source[:at] + "\n".join(hidden)


def _unwrap(literal: str) -> str:
    """Take off the quotes of `"C:\\Users"`, which were meant as quotes."""
    mark = literal[0]
    wrapped = mark in "'\"" and literal.count(mark) == 2 and literal.endswith(mark)
    return literal[1:-1] if wrapped else literal
