"""A frontmatter block, key by key, so that a fault in one entry costs no other."""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

from otto.text.display import quoted
from otto.text.faults import MALFORMED, Fault
from otto.text.fields import PROSE_KEYS, Value
from otto.text.lines import line_at
from otto.text.patterns import lazy_pattern
from otto.text.yaml import Reader, YamlError, indent_of

# A line that belongs to the key above it even at the margin: a list item, a closing bracket.
_CONTINUATION = lazy_pattern(r" *(?:[\t\]}]|-(?:[ \t]|$))")
_DOCUMENT_MARKER = lazy_pattern(r"(?:---|\.\.\.)[ \t]")
_COMMENT = lazy_pattern(r"(?:^|(?<=[ \t]))#(?:[ \t].*)?$")
_QUOTED_START = lazy_pattern(r"""[ \t]*(?:"[^"]*"|'[^']*')""")
_HASH_AS_TEXT = lazy_pattern(r"(?<=[ \t])#(?=\S)")
_HASH_STAND_IN = "\0"  # never in decoded text


class Entry(NamedTuple):
    """A top-level key's value, and the numbers of its first and last lines.

    `value` is None if it could not be read. It is `loose` if it was read as its writer meant it,
    and not as YAML has it: `description: Fix: see #12`.
    """

    value: Value | None
    first: int
    last: int
    loose: bool = False


def read_entries(text: str, start: int, end: int) -> tuple[dict[str, Entry], list[Fault]]:
    """The entries of the frontmatter block `text[start:end]`, by key, and its faults."""
    entries: dict[str, Entry] = {}
    faults: list[Fault] = []
    margin = None
    for line, source in _split_at_keys(text[start:end], line_at(text, start)):
        if margin is None:
            margin = indent_of(source)
        elif indent_of(source) != margin:
            message = "this key is out of line with the first"
            faults.append(Fault("frontmatter", line, message, "indent the keys alike", MALFORMED))
        faults += _read_entry(source, line, entries)
    return entries, faults


def _read_entry(source: str, line: int, entries: dict[str, Entry]) -> list[Fault]:
    """Add to `entries` the one whose text starts at this line, and return its faults."""
    reader = Reader(source, indent_of(source))
    try:
        key = _read_key(reader, entries)
    except YamlError as error:
        return [_fault_from(error, source, line, key="")]
    last_line = line + _content_lines(source) - 1
    try:
        value, is_loose = _read_prose(reader) if key in PROSE_KEYS else (_read_value(reader), False)
    except YamlError as error:
        entries[key] = Entry(None, line, last_line)
        return [_fault_from(error, source, line, key)]
    entries[key] = Entry(value, line, last_line, loose=is_loose)
    if is_loose:
        message = f"the {key} is read as written, but other YAML tools read it otherwise"
        return [Fault("loose-yaml", line, message, "quote it, as `otto validate --fix` does")]
    return []


def _fault_from(error: YamlError, source: str, first_line: int, key: str) -> Fault:
    message = f"cannot read {quoted(key)}: {error.message}" if key else error.message
    line = first_line + source.count("\n", 0, error.offset)
    return Fault("frontmatter", line, message, error.cure, kind=error.kind, key=key)


def _split_at_keys(block: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Cut the block before each top-level key. Yields each piece after its line number."""
    lines = block.split("\n")[:-1]
    starts: list[int] = []
    margin = 0
    for index, line in enumerate(lines):
        if _is_blank_or_comment(line):
            continue
        if not starts or (indent_of(line) <= margin and not _CONTINUATION.match(line)):
            starts.append(index)
            margin = indent_of(line)
    for start, end in pairwise([*starts, len(lines)]):
        yield first_line + start, "\n".join(lines[start:end]) + "\n"


def _is_blank_or_comment(line: str) -> bool:
    return line.lstrip(" \t")[:1] in ("", "#")


def _content_lines(source: str) -> int:
    """How many lines an entry has, less the blank lines and comments that lead to the next."""
    lines = source.split("\n")
    margin = indent_of(source)
    while _is_blank_or_comment(lines[-1]):
        if lines[-1].strip(" \t") and indent_of(lines[-1]) > margin:
            break  # an indented comment belongs to this entry
        lines.pop()
    return len(lines)


def _read_key(reader: Reader, earlier_keys: Container[str]) -> str:
    key = reader.key()
    if key is None or _DOCUMENT_MARKER.match(reader.text):
        cure = "put a space after the colon, or indent a line that continues a value"
        raise YamlError("this line is not `key: value`", cure, 0)
    if key in earlier_keys:
        raise YamlError(f"the key {quoted(key)} is given twice; the first stands", "keep one", 0)
    return key


def _read_value(reader: Reader) -> Value:
    """The value after an entry's key, as YAML has it."""
    return reader.whole_value(indent_of(reader.text))


def _read_prose(reader: Reader) -> tuple[Value, bool]:
    """The value of a key such as `description` as it was meant, and whether YAML would differ.

    A value on one line is taken as it is written, unless it is quoted or a block scalar.
    """
    first_line, _, further_lines = reader.text[reader.position :].partition("\n")
    if not all(map(_is_blank_or_comment, further_lines.split("\n"))):
        return _read_wrapped_prose(reader)
    as_written = _without_comment(first_line).strip(" \t")
    try:
        value = _read_value(reader)
    except YamlError:
        if not as_written:
            raise
        return _without_quotes(as_written), True
    if isinstance(value, str) and as_written.startswith(("'", '"', "|", ">")):
        return value, False
    return as_written, as_written != value


def _read_wrapped_prose(reader: Reader) -> tuple[Value, bool]:
    """A prose value of several lines, and whether it has a ` #12` that YAML takes for a comment."""
    hidden = _hide_hashes(reader.text, reader.position)
    if hidden == reader.text:
        return _read_value(reader), False
    value = _read_value(Reader(hidden, reader.position))
    return str(value).replace(_HASH_STAND_IN, "#"), True


def _hide_hashes(source: str, value_start: int) -> str:
    """The entry with a stand-in for the `#` of each ` #12`, if its value is unquoted text."""
    lines = source[value_start:].split("\n")
    opening = next(line.lstrip(" \t") for line in lines if not _is_blank_or_comment(line))
    if not opening[0].isalnum() or Reader(opening + "\n").key() is not None:
        return source
    for index, line in enumerate(lines):
        if not _is_blank_or_comment(line):
            lines[index] = _HASH_AS_TEXT.sub(_HASH_STAND_IN, line)
    return source[:value_start] + "\n".join(lines)


def _without_comment(line: str) -> str:
    """A value's line without its ` # comment`. A `#` in quotes, or as in `#12`, starts none."""
    quoted_start = _QUOTED_START.match(line)
    comment = _COMMENT.search(line, quoted_start.end() if quoted_start else 0)
    return line[: comment.start()] if comment else line


def _without_quotes(value: str) -> str:
    """Take the quotes off a value such as `"C:\\Users"`, which YAML refuses for its escape."""
    mark = value[0]
    is_quoted = mark in "'\"" and value.count(mark) == 2 and value.endswith(mark)
    return value[1:-1] if is_quoted else value
