"""A quick reader for the YAML that nearly all frontmatter is, and that can mean only one thing.

It takes values that fit on a line, and one level of list or map under a key. It gives up on
anything else, and on anything faulty, so whatever it returns is what the full parser would.
"""

from __future__ import annotations

from otto.text.fields import PROSE_KEYS, Value
from otto.text.patterns import lazy_pattern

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
    """The fields of a frontmatter block that ends in a newline, or None if it is not simple."""
    lines = _LINE.findall(block)
    if len(lines) != block.count("\n"):
        return None
    fields: dict[str, Value] = {}
    parent = ""  # the last top-level key, if lines may be nested under it
    nested_indent = None
    for indent, key, source in lines:
        if key and not indent:
            if key in fields or (key in PROSE_KEYS and source.startswith("[")):
                return None
            fields[key] = _value(source)
            parent = "" if source or key in PROSE_KEYS else key
            nested_indent = None
            continue
        if parent and nested_indent is None:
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
