"""Frontmatter values, and how Otto writes them: always as strict YAML."""

from __future__ import annotations

import re
from typing import TypeAlias

Value: TypeAlias = str | list["Value"] | dict[str, "Value"]

# People write prose in these keys, and do not think of quoting it.
PROSE_KEYS = ("name", "description", "trigger")
LIST_KEYS = ("aliases", "match", "fires_on", "quiet_on")
# The lists that make a gotcha's rule: what it is about, and the conditions under which it applies.
CONDITION_KEYS = ("branch", "needs", "then", "adds")
RULE_KEYS = ("match", "unless", *CONDITION_KEYS)
# Also lists of strings, but the type is not enforced: older graphs may use these keys otherwise.
LOOSE_LIST_KEYS = ("unless", "symptom", "paths", *CONDITION_KEYS)
DATE_KEYS = ("updated", "reviewed")

# Text that needs no quotes in any YAML reader, in block or flow style.
_NEEDS_NO_QUOTES = r"[^\W\d_](?:[\w ./()+'-]*[\w./)])?"
# Some YAML readers take these for a boolean or for null.
_TYPED_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
# A boolean, a number or a date.
_BOOLEAN_NUMBER_OR_DATE = (
    r"true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?|[12]\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
)
_SHORT_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def write_entry(key: str, value: Value, bare: bool = False) -> str:
    """One line of frontmatter, without its line end.

    With `bare`, a boolean, number or date is left unquoted, for the tools that give it a type.
    An ISO date under one of Otto's date keys is never quoted.
    """
    if bare and isinstance(value, str) and re.fullmatch(_BOOLEAN_NUMBER_OR_DATE, value, re.ASCII):
        return f"{write_value(key)}: {value}"
    if key in DATE_KEYS and isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return f"{key}: {value}"
    return f"{write_value(key)}: {write_value(value)}"


def write_frontmatter(fields: dict[str, Value]) -> str:
    """A whole frontmatter block, with its `---` lines. `always: true` is written as a boolean."""
    entries = "".join(
        write_entry(key, value, bare=key == "always") + "\n" for key, value in fields.items()
    )
    return f"---\n{entries}---\n"


def write_value(value: Value) -> str:
    """A value as one line of YAML. A string is quoted unless every YAML reader takes it as is."""
    if isinstance(value, list):
        return f"[{', '.join(map(write_value, value))}]"
    if isinstance(value, dict):
        pairs = (f"{write_value(key)}: {write_value(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if re.fullmatch(_NEEDS_NO_QUOTES, value) and value.lower() not in _TYPED_WORDS:
        return value
    return f'"{"".join(map(_escape, value))}"'


def _escape(char: str) -> str:
    if char in _SHORT_ESCAPES:
        return _SHORT_ESCAPES[char]
    if char.isprintable():
        return char
    return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"
