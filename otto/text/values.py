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


def has_value(text: str, value: str) -> bool:
    """Whether a text has this value, and not just as a part of a longer one.

    >>> has_value("It is on port 80.", "80"), has_value("Ports 8080 and 1.80", "80")
    (True, False)
    """
    word = "[A-Za-z0-9_]"
    joiner = "[.:,/-]"
    pattern = f"(?<!{word})(?<!{word}{joiner}){re.escape(value)}(?!{joiner}?{word})"
    return bool(re.search(pattern, text))
