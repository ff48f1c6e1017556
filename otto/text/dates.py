"""Dates as people write them, and the clock."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone

from otto.errors import OttoError
from otto.text.display import quoted

DAY = 86400.0
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

# The patterns are for text in lower case. Each is compiled only when it is first tried.
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY_FORMS = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -]+(?P<month>[a-z]{3,})\.?,?[ -]+(?P<year>\d{4})",
    r"(?P<month>[a-z]{3,})\.? +(?P<day>\d\d?)(?:st|nd|rd|th)?,? +(?P<year>\d{4})",
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
)
_MONTH_FORMS = (r"(?P<month>[a-z]{3,}) (?P<year>\d{4})", r"(?P<year>\d{4})-(?P<month>\d\d)")
_END_OF_FORM = r"(?=\b|t\d)"
_TIME = (
    r"(?:(?:t|,? +(?:at +)?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<meridiem>[ap]m)\b)?"
    r"(?: ?(?P<utc>z|utc|gmt)\b)?(?: ?(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)
_END_OR_REMARK = r"(?:$|[\s(;]|[,.:](?:\s|$))"
_DAY_IN_NAME = r"(?<!\d)(\d{4})[-_.](\d\d)[-_.](\d\d)(?!\d)"

# What programs write, with every digit as 0. `datetime` reads these with no pattern to compile.
_ISO_DAY = "0000-00-00"
_ISO_SHAPES = (
    _ISO_DAY,
    "0000-00-00T00:00",
    "0000-00-00T00:00:00",
    "0000-00-00T00:00:00Z",
    "0000-00-00T00:00:00.000Z",
    "0000-00-00T00:00:00+00:00",
    "0000-00-00T00:00:00-00:00",
)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")


def clock() -> datetime:
    """The local time now, or the one that OTTO_NOW sets."""
    setting = os.environ.get("OTTO_NOW", "").strip()
    try:
        return parse_time(setting) if setting else datetime.now().astimezone()
    except ValueError as error:
        cure = "set it to an ISO date or time such as 2026-03-04T09:30, or unset it"
        raise OttoError(f"OTTO_NOW is {quoted(setting)}, which {error}", cure) from None


def parse_time(text: str) -> datetime:
    """Parse a date with an optional time, and convert it to local time. Raises ValueError.

    A remark may follow, as in `2026-12-01 (after the audit)`.
    """
    if _shape(text) in _ISO_SHAPES and "T24" not in text:  # Python 3.14 would accept that hour
        with suppress(ValueError, OverflowError, OSError):  # the code below says what is wrong
            return datetime.fromisoformat(text.replace("Z", "+00:00")).astimezone()
    text = text.strip().lower()
    written_day = _match_form(_DAY_FORMS, text, start=0)
    if not written_day:
        raise ValueError("is not a date")
    written_time = re.match(_TIME + _END_OR_REMARK, text[written_day.end() :], re.ASCII)
    if not written_time:
        raise ValueError("is not a date")
    day = _day_of(written_day)
    try:
        return _datetime_on(day, written_time).astimezone()
    except (ValueError, OverflowError, OSError):
        raise ValueError("is not on the calendar") from None


def day_in(name: str) -> date | None:
    """The date in a file's name, if it has a valid one: 2026-03-04, 2026_03_04 or 2026.03.04."""
    try:
        if _shape(name[:11]) in (_ISO_DAY, f"{_ISO_DAY}-"):  # fast path: it starts with the date
            return date.fromisoformat(name[:10])
        found = re.search(_DAY_IN_NAME, name, re.ASCII)
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def first_day_in(text: str) -> date | None:
    """The first date that `parse_time` can read, if one starts in the first 200 characters."""
    if not re.search(r"\d{4}", text[:200]):  # every date has a year
        return None
    for word in re.finditer(r"\b\w", text[:200]):
        with suppress(ValueError):
            without_markup = re.sub(r"[)\]*]", " ", text[word.start() : 220])
            return parse_time(without_markup).date()
    return None


def periods_in(text: str) -> list[tuple[date, date]]:
    """The first and last day of each day or month that a text names.

    A day is in any form that `parse_time` reads. A month is `March 2026` or `2026-03`.
    """
    if not re.search(r"\d{4}", text):
        return []
    text = re.sub(r" of |, ?", " ", text.lower())
    periods = []
    end_of_last = 0
    for word in re.finditer(r"\b\w", text, re.ASCII):
        if word.start() < end_of_last:
            continue
        if found := _match_form(_DAY_FORMS + _MONTH_FORMS, text, word.start()):
            end_of_last = found.end()
            with suppress(ValueError, OverflowError):
                periods.append(_period_of(found))
    return periods


def is_future(when: datetime, now: datetime) -> bool:
    """Whether `when` is later than tomorrow. Tomorrow is already today in some time zone."""
    return (when.date() - now.date()).days > 1


def parse_seconds(text: str) -> float:
    """Like `parse_time`, as seconds since 1970, and quick for the times that programs write."""
    if len(text) in (20, 24) and text[-1] == "Z":  # ISO in UTC, with or without milliseconds
        try:
            return datetime.fromisoformat(text[:-1] + "+00:00").timestamp()
        except ValueError:
            pass  # the full parser says why
    return parse_time(text).timestamp()


def write_seconds(seconds: float) -> str:
    """Seconds since 1970 as an ISO time in UTC, such as `2026-03-04T09:30:00Z`."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _shape(text: str) -> str:
    """The text with every digit as 0: `2026-03-04` gives `0000-00-00`."""
    return text.encode(errors="replace").translate(_DIGITS_TO_ZERO).decode()


def _match_form(forms: tuple[str, ...], text: str, start: int) -> re.Match[str] | None:
    """Match the first date pattern in `forms` that fits at `start`, with a valid month name."""
    for form in forms:
        found = re.compile(_WEEKDAY + form + _END_OF_FORM, re.ASCII).match(text, start)
        if found and _month_number(found.groupdict().get("month", "1")) is not None:
            return found
    return None


def _month_number(month: str) -> int | None:
    """3 for `03`, `mar` or `march`. None for a word that starts no month's name."""
    if month.isdigit():
        return int(month)
    for number, name in enumerate(MONTHS, 1):
        if name.startswith(month):
            return number
    return None


def _day_of(found: re.Match[str]) -> date:
    """The date in a match of a day or month pattern. A month gives its first day.

    Raises ValueError if there is no such day, or if it is ambiguous, as 03/04/2026 is.
    """
    parts = found.groupdict()
    if "month" in parts:
        month = _month_number(parts["month"]) or 0
        day = int(parts.get("day", 1))
    else:  # 25/12/2026 or 12/25/2026
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if 0 < month < day <= 12:
            raise ValueError("could be day-month or month-day")
    try:
        return date(int(parts["year"]), month, day)
    except ValueError:
        raise ValueError("is not on the calendar") from None


def _period_of(found: re.Match[str]) -> tuple[date, date]:
    """The first and last day of the day or month in a match of a date pattern."""
    first = _day_of(found)
    names_one_day = "day" in found.groupdict() or "first" in found.groupdict()  # 25 in 25/12/2026
    if names_one_day:
        return first, first
    next_month = (first + timedelta(days=31)).replace(day=1)
    return first, next_month - timedelta(days=1)


def _datetime_on(day: date, written_time: re.Match[str]) -> datetime:
    """Combine a day with a match of `_TIME`. An empty match gives midnight."""
    parts = {key: value for key, value in written_time.groupdict().items() if value}
    hour, minute, second = (int(parts.get(key, 0)) for key in ("hour", "minute", "second"))
    if "meridiem" in parts:
        hour = hour % 12 + (12 if parts["meridiem"] == "pm" else 0)
    microsecond = int(parts.get("fraction", "")[:6].ljust(6, "0"))
    zone = None
    if "utc" in parts or "sign" in parts:
        offset = timedelta(hours=int(parts.get("hours", 0)), minutes=int(parts.get("minutes", 0)))
        zone = timezone(-offset if parts.get("sign") == "-" else offset)
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond, zone)
