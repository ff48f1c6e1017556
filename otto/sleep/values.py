"""The values in a sentence: numbers, versions, times, days, paths and addresses."""

from __future__ import annotations

import re

from otto.graph.dates import MONTHS
from otto.sleep.statements import terms_of

_MONTH = f"(?:{'|'.join(MONTHS)})"
# Only a value of the same look can take the place of another.
_LOOKS = {
    "date": rf"\d{{4}}-\d\d-\d\d|\d\d? {_MONTH}|{_MONTH} \d\d?",
    "time": r"\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m",
    "day": r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?",
    "address": r"https?://[^\s<>`)]*[\w/]|[a-z0-9-]+(?:\.[a-z0-9-]+){1,5}\.[a-z]{2,8}(?::\d+)?",
    "ip": r"\d{1,3}(?:\.\d{1,3}){3}",
    "path": r"~?/[\w./-]*\w",
    "channel": r"\#[a-z][\w-]*",
    "number": r"[v$€£]?\d+(?:[.,]\d+)*(?:%|[a-z]{1,3})?",
    "code": r"[a-z][a-z.-]{0,30}\d(?:[\w.-]{0,30}\w)?",
}
_VALUE = re.compile(
    "(?ai)(?<![\\w.-])(?:"
    + "|".join(f"(?P<{look}>{pattern})" for look, pattern in _LOOKS.items())
    + ")(?![\\w-])"
)
_UNIT = re.compile(
    r"(?i) ?(ms|s|sec|second|min|minute|h|hour|d|day|week|month|year|[kmgt]i?b|%|px)s?\b"
    r"|(%)| ?([秒天])"
)
_SAME_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day"}


def swap_of(held: str, said: str) -> tuple[str, str] | None:
    """A value of `held` and the one that `said` has in its place, if no other pair fits."""
    mine, theirs = _values(held), _values(said)
    news = [value for value in theirs if not {value, value.rstrip("dhms")} & mine.keys()]
    swaps = []
    for old, (look, unit, beside) in mine.items():
        given_up = re.search(
            rf"(?i)(?:\bfrom|\bwas|\bof|\bnot|previously|从) ?(?:\w+ )?{re.escape(old)}\b"
            rf"|{re.escape(old)} ?\w* ?(?:[-=]>|→)",
            said,
        )
        for new in news if given_up or old not in theirs else ():
            other_look, other_unit, near = theirs[new]
            if look == other_look and (
                (unit == other_unit or (given_up and not other_unit))
                and (
                    look != "number"
                    or unit
                    or given_up
                    or beside & near
                    or min(len(old), len(new)) > 3
                )
                and not re.search(rf"(?i)\bfrom (?:\w+ )?{re.escape(new)}\b", said)
            ):
                swaps.append((old, new))
    return swaps[0] if len(swaps) == 1 else None


def starts_elsewhere(held: str, said: str) -> bool:
    """Whether `said` tells of a change from a number that `held` does not have."""
    start = re.search(
        r"(?i)(?:\bfrom (?:\w+ )?|从 ?)\D?(\d+)(?!\d).{0,30}?(?: to |[到为成至])", said
    )
    return bool(start and start[1] not in re.findall(r"\d+", held))


def exactly(value: str) -> re.Pattern[str]:
    """A pattern for the value where it is no part of a longer one."""
    edge = "[A-Za-z0-9_]"
    return re.compile(rf"(?<!{edge})(?<!{edge}[.:,/-]){re.escape(value)}(?![.:,-]?{edge})")


def _values(text: str) -> dict[str, tuple[str, str, set[str]]]:
    """Each value with its look, its unit, and the words beside it."""
    values = {}
    for found in _VALUE.finditer(text):
        look, digits = found.lastgroup or "", re.match(r"\D?[\d.,]*", found[0])
        unit = (
            _UNIT.match(text, found.start() + digits.end()) if digits and look == "number" else None
        )
        name = unit[unit.lastindex or 0].lower() if unit else ""
        beside = {*terms_of(text[: found.start()])[-2:], *terms_of(text[found.end() :])[:1]}
        values[found[0]] = look, _SAME_UNITS.get(name, name), beside
    return values
