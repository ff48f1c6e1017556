"""The values in a sentence: numbers, versions, times, days, paths and addresses."""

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
    """A value as it is written, and what kind of value it is.

    A number's `kind` includes its sign or unit, so that `30s` never stands in for `$30`.
    """

    text: str
    kind: str


def values_in(text: str) -> list[Value]:
    """The values in a text, in order, each once.

    >>> [value.text for value in values_in("Backups of /srv/db run at 02:00 and take 30s")]
    ['/srv/db', '02:00', '30s']
    """
    values = []
    for match in _VALUE.finditer(text):
        kind = str(match.lastgroup)
        if kind == "number":
            kind += re.sub(r"[\d.,]+", " ", match[0]).lower()
        values.append(Value(match[0], kind))
    return list(dict.fromkeys(values))


def unit_of(value: str, text: str) -> str:
    """The unit of time or size that follows a value as a word of its own, if any.

    >>> unit_of("14", "Logs are kept for 14 days")
    'day'
    """
    match = re.search(f"{value_pattern(value).pattern} ?{_UNIT}", text)
    return match[1].lower() if match else ""


def have_rival_values(first: str, second: str) -> bool:
    """Whether each text has a value that the other lacks, as `port 80` and `port 81` do."""
    first_values = set(values_in(first))
    second_values = set(values_in(second))
    return bool(first_values - second_values and second_values - first_values)


def has_value(text: str, value: str) -> bool:
    """Whether a text has this value, and not just as a part of a longer one.

    >>> has_value("It is on port 80.", "80"), has_value("Ports 8080 and 1.80", "80")
    (True, False)
    """
    return bool(value_pattern(value).search(text))


def value_pattern(value: str) -> re.Pattern[str]:
    """A pattern that matches a value, except where it is a part of a longer one."""
    word = "[A-Za-z0-9_]"
    joiner = "[.:,/-]"
    return re.compile(f"(?<!{word})(?<!{word}{joiner}){re.escape(value)}(?!{joiner}?{word})")
