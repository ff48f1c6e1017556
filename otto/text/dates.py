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
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_FORMS = (
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -]+(?P<month>[a-z]{3,})\.?,?[ -]+(?P<year>\d{4})",
    r"(?P<month>[a-z]{3,})\.? +(?P<day>\d\d?)(?:st|nd|rd|th)?,? +(?P<year>\d{4})",
    r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>\d{4})",
)
_TIME = (
    r"(?:(?:t|,? +(?:at +)?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?(?: ?(?P<half>[ap]m)\b)?"
    r"(?: ?(?P<utc>z|utc|gmt)\b)?(?: ?(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)
_REMARK = r"(?:$|[\s(;]|[,.:](?:\s|$))"


def parse_time(text: str) -> datetime:
    """The moment that `text` names, in local time. ValueError says why it names none."""
    for form in _FORMS:
        if found := re.match(_WEEKDAY + form + _TIME + _REMARK, text.strip().lower(), re.ASCII):
            parts = {key: value for key, value in found.groupdict().items() if value}
            month, day = _month_and_day(parts)
            try:
                return _moment(parts, month, day).astimezone()
            except (ValueError, OverflowError, OSError):
                raise ValueError("is not on the calendar") from None
    raise ValueError("is not a date")


def is_future(moment: datetime, now: datetime) -> bool:
    """Whether `moment` is later than tomorrow. Tomorrow is today somewhere."""
    return (moment.date() - now.date()).days > 1


def day_in(name: str) -> date | None:
    """The ISO date in a file's name."""
    found = re.search(r"(?<!\d)(\d{4})[-_.](\d\d)[-_.](\d\d)(?!\d)", name, re.ASCII)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def first_day_in(text: str) -> date | None:
    """The first date with one reading that starts at a word of a short text."""
    if not re.search(r"\d{4}", text[:200]):
        return None
    for word in re.finditer(r"\b\w", text[:200]):
        with suppress(ValueError):
            return parse_time(re.sub(r"[)\]*]", " ", text[word.start() : 220])).date()
    return None


def _month_and_day(parts: dict[str, str]) -> tuple[int, int]:
    if "one" in parts:
        low, high = sorted((int(parts["one"]), int(parts["other"])))
        if low != high and low > 0 and high <= 12:
            raise ValueError("could be day-month or month-day")
        return low, high
    month = parts["month"]
    if month.isdigit():
        return int(month), int(parts["day"])
    for number, name in enumerate(MONTHS, 1):
        if name.startswith(month):
            return number, int(parts["day"])
    raise ValueError("is not a date")


def _moment(parts: dict[str, str], month: int, day: int) -> datetime:
    hour, minute, second = (int(parts.get(key, 0)) for key in ("hour", "minute", "second"))
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    micro = int(parts.get("fraction", "")[:6].ljust(6, "0"))
    zone = None
    if "utc" in parts or "sign" in parts:
        offset = timedelta(hours=int(parts.get("hours", 0)), minutes=int(parts.get("minutes", 0)))
        zone = timezone(-offset if parts.get("sign") == "-" else offset)
    return datetime(int(parts["year"]), month, day, hour, minute, second, micro, zone)


def parse_seconds(text: str) -> float:
    """Like `parse_time`, as seconds since 1970, and quick for the times that programs write."""
    if len(text) in (20, 24) and text[-1] == "Z":
        try:
            return datetime.fromisoformat(text[:-1] + "+00:00").timestamp()
        except ValueError:
            pass  # the full parser says why
    return parse_time(text).timestamp()


def write_seconds(seconds: float) -> str:
    """An ISO time in UTC, to the second."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def clock() -> datetime:
    """The local time now, or the one that OTTO_NOW sets."""
    setting = os.environ.get("OTTO_NOW", "").strip()
    try:
        return parse_time(setting) if setting else datetime.now().astimezone()
    except ValueError as error:
        cure = "set it to an ISO date or time such as 2026-03-04T09:30, or unset it"
        raise OttoError(f"OTTO_NOW is {quoted(setting)}, which {error}", cure) from None
