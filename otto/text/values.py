"""The values in a sentence: numbers, versions, times, days, paths and addresses."""

from __future__ import annotations

import re
from typing import NamedTuple

from otto.text.dates import MONTHS

_MONTH = f"(?:{'|'.join(MONTHS)})"
_KINDS = {
    "date": rf"\d{{4}}-\d\d-\d\d|\d\d? {_MONTH}|{_MONTH} \d\d?",
    "time": r"\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m",
    "day": r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?",
    "url": r"https?://[^\s<>`)]*[\w/]",
    "ip": r"\d{1,3}(?:\.\d{1,3}){3}",
    "host": r"[a-z0-9-]+(?:\.[a-z0-9-]+){1,5}\.[a-z]{2,8}",
    "path": r"~?/[\w./-]*\w",
    "number": r"[v$€£]?\d+(?:[.,]\d+)*(?:%|[a-z]{1,3})?",
}
_VALUE = re.compile(
    r"(?ai)(?<![\w./-])(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
    + r")(?![\w-])"
)
_UNIT = r"(?i:(ms|milli|sec|min|hour|day|week|month|year|[kmgt]i?b|byte|[秒分小天周月年]))"


class Value(NamedTuple):
    """A number's `kind` includes its sign or unit, so that `30s` never stands in for `$30`."""

    text: str
    kind: str


def values_in(text: str) -> list[Value]:
    values = []
    for found in _VALUE.finditer(text):
        kind = str(found.lastgroup)
        if kind == "number":
            kind += re.sub(r"[\d.,]+", " ", found[0]).lower()
        values.append(Value(found[0], kind))
    return list(dict.fromkeys(values))


def unit_of(value: str, text: str) -> str:
    """The unit of time or size that follows a value as a word of its own, if any."""
    found = re.search(f"{exactly(value).pattern} ?{_UNIT}", text)
    return found[1].lower() if found else ""


def have_rival_values(first: str, second: str) -> bool:
    """Whether each text has a value that the other lacks."""
    mine, theirs = set(values_in(first)), set(values_in(second))
    return bool(mine - theirs and theirs - mine)


def exactly(value: str) -> re.Pattern[str]:
    """A pattern for the value where it is no part of a longer one."""
    edge = "[A-Za-z0-9_]"
    return re.compile(rf"(?<!{edge})(?<!{edge}[.:,/-]){re.escape(value)}(?![.:,/-]?{edge})")
