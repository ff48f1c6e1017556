"""Finding the frontmatter of a file and reading its fields."""

import re
from collections.abc import Container
from typing import NamedTuple

from otto.text.fields import PROSE_KEYS, Value
from otto.text.lines import line_at, size_of
from otto.text.problems import ABSENT, UNCLOSED, UNSUPPORTED, Problem, parse_problem
from otto.text.regex import lazy_pattern

SIZE_LIMIT = 64 * 1024
_SURELY_WITHIN_LIMIT = SIZE_LIMIT // 4  # in characters, each of at most 4 bytes
_OPENING = lazy_pattern(r"(?:[ \t]*\n)*---[ \t]*\n")
_CLOSING = lazy_pattern(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# `key: "text"`, or `key: text` with no `:` or `#` in the text. The groups are the key and text.
_FLAT_LINE = lazy_pattern(r'\n([a-z_]+): "?((?<=")[^"]*(?="\n)|(?<= )\w[^\n:#]*(?<![ \t])(?=\n))')


class FrontmatterSpan(NamedTuple):
    """The offsets at which the fields start and end, and at which the body starts."""

    start: int
    end: int
    body: int


class Frontmatter(NamedTuple):
    """`fields` is None if there is no readable block. `body` is the offset of the file's body."""

    fields: dict[str, Value] | None
    body: int
    problems: list[Problem]


def locate_block(text: str) -> FrontmatterSpan | None:
    """Where a file's frontmatter lies, or None if it has none or never closes it."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        return None
    return FrontmatterSpan(opening.end(), closing.start() + 1, closing.end())


def body_offset(text: str) -> int:
    block = locate_block(text)
    return block.body if block else 0


def body_of(text: str) -> str:
    return text[body_offset(text) :]


def read_frontmatter(text: str) -> Frontmatter:
    """The fields of a file. An entry that cannot be read is left out, and gives a problem."""
    # Most blocks have no escapes and one flat entry on each line, and one search reads them.
    start = len("---")
    end = text.find("\n---\n", start, _SURELY_WITHIN_LIMIT)
    if end > 0 and text.startswith("---\n") and "\\" not in text[:end]:
        fields: dict[str, Value] = dict(_FLAT_LINE.findall(text, start, end + 1))
        if len(fields) == text.count("\n", start, end):  # every line gave a field
            return Frontmatter(fields, body=end + len("\n---\n"), problems=[])
    if block := locate_block(text):
        return _read_block(text, block)
    if _OPENING.match(text):
        problem = _problem(UNCLOSED, "the frontmatter is never closed", "end it with a --- line")
    else:
        cure = "`otto validate --fix` adds a name and a description"
        problem = _problem(ABSENT, "there is no frontmatter", cure)
    return Frontmatter(fields=None, body=0, problems=[problem])


def _read_block(text: str, block: FrontmatterSpan) -> Frontmatter:
    source = text[block.start : block.end]
    if size_of(source) > SIZE_LIMIT:
        message = "the frontmatter is over the limit of 64 KiB"
        problem = _problem(UNSUPPORTED, message, "move its long values into the body")
        return Frontmatter(None, block.body, [problem])
    fields = read_simple_fields(source)
    if fields is not None:
        _lift_metadata(fields, own_keys=fields)
        return Frontmatter(fields, block.body, [])
    from otto.text.yaml import read_entries  # slow to import, and often not needed

    entries, problems = read_entries(text, block.start, block.end)
    fields = {key: entry.value for key, entry in entries.items() if entry.value is not None}
    _lift_metadata(fields, own_keys=entries)
    return Frontmatter(fields, block.body, problems)


def _lift_metadata(fields: dict[str, Value], own_keys: Container[str]) -> None:
    """Copy the keys that some hosts nest under `metadata:` into `fields`, except `own_keys`."""
    metadata = fields.get("metadata")
    if isinstance(metadata, dict):
        for key, value in metadata.items():
            if key not in own_keys:
                fields[key] = value


def line_of_key(text: str, key: str) -> int:
    """The line that gives `key` its value, at the margin or else nested. It is 1 if none does."""
    block = locate_block(text)
    if not block:
        return 1
    for indent in ("", "[ \t]+"):
        pattern = re.compile(rf"^{indent}[\"']?{re.escape(key)}[\"']?[ \t]*:", re.M)
        if match := pattern.search(text, block.start, block.end):
            return line_at(text, match.start())
    return 1


def _problem(kind: str, message: str, cure: str) -> Problem:
    return parse_problem("frontmatter", 1, message, cure, kind)


# A quick reader for the YAML that nearly all frontmatter is, and that can mean only one thing.
#
# It takes values that fit on a line, and one level of list or map under a key. It gives up on
# anything else, and on anything invalid, so whatever it returns is what the full parser would.

_QUOTED = r""" "[^"\\\n]*" | '[^'\n]*' """
_PLAIN = r"\w [^\n:\#]* (?: :[^\s:\#] [^\n:\#]* )* (?<![ \t])"
_FLOW_ITEM = rf"(?: {_QUOTED} | \w [^\n:\#,\[\]{{}}]* (?<![ \t]) )"
_FLOW_ITEMS = lazy_pattern(f"(?x){_FLOW_ITEM}")
# The groups are the indentation, the key (empty for a list item) and the value as it is written.
_LINE = lazy_pattern(rf"""(?mx)
    ^ ([ ]*) (?: -[ ] | ([A-Za-z_][\w-]*) : (?:[ ]|$) )
    ( {_PLAIN} | {_QUOTED} | \[ (?: {_FLOW_ITEM} (?: ,[ ]? | (?=\]) ) )* \] | ) [ ]* \n
""")


def read_simple_fields(block: str) -> dict[str, Value] | None:
    """The fields of a frontmatter block that ends in a newline, or None if it needs `yaml.py`."""
    lines = _LINE.findall(block)
    if len(lines) != block.count("\n"):
        return None
    fields: dict[str, Value] = {}
    parent = ""  # the last top-level key, if lines may be nested under it
    nested_indent = None
    for indent, key, source in lines:
        if key and not indent:
            if key in fields or (key in PROSE_KEYS and source.startswith("[")):
                return None  # a duplicate key, or prose such as `[draft]` that looks like a list
            fields[key] = _value(source)
            parent = "" if source or key in PROSE_KEYS else key
            nested_indent = None
            continue
        if parent and nested_indent is None:  # the first nested line: a map's entry or a list item
            fields[parent] = {} if key else []
            nested_indent = indent
        if indent != nested_indent or not _add(fields[parent], key, _value(source)):
            return None
    return fields


def _add(collection: Value, key: str, value: Value) -> bool:
    """Put a keyed value in a map, or one with no key in a list. False if it does not fit."""
    if isinstance(collection, list) and not key:
        collection.append(value)
        return True
    if isinstance(collection, dict) and key and key not in collection:
        collection[key] = value
        return True
    return False


def _value(source: str) -> Value:
    if source.startswith(("'", '"')):
        return source[1:-1]
    if source.startswith("["):
        return [_value(item) for item in _FLOW_ITEMS.findall(source)]
    return source
