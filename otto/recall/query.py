"""A query: always plain text, never syntax."""

from __future__ import annotations

import re
from datetime import date, timedelta

from otto.errors import OttoError
from otto.text.dates import MONTHS, parse_time
from otto.text.words import STOP_WORDS, pieces_of, plain, words_of

LONGEST = 10_000
_MONTH = "(?:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + ")"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATES = (
    rf"\b(?:(\d{{4}}-\d\d-\d\d|(?:{_DAY} {_MONTH}|{_MONTH} {_DAY}) \d{{4}})"
    rf"|({_MONTH} \d{{4}}|\d{{4}}-\d\d))\b"
)
# What happened on a day is often written down in the days after it.
_FADE_DAYS = 10


class Query:
    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise OttoError(f"the query is over the limit of {LONGEST:,} characters", "shorten it")
        if not text.strip():
            raise OttoError("the query is empty", "give a symptom, a question or an error's text")
        self.text = text
        written = [part for word in words_of(text) for part in pieces_of(word)]
        self.words = list(dict.fromkeys([w for w in written if w not in STOP_WORDS] or written))
        self.phrase = " ".join(plain(text).split()).strip("\"'`?") or text.strip()
        self.is_literal = self.phrase.count(" ") < 3 and bool(re.search(r"[^\w\s']", self.phrase))
        self._periods = _periods(self.phrase) if re.search(r"\d{4}", text) else []

    @property
    def names_a_date(self) -> bool:
        return bool(self._periods)

    def nearness(self, day: date | None) -> float:
        """How well a node's date fits one that the query names, from 0 to 1."""
        late = [max(0, (day - last).days) for first, last in self._periods if day and day >= first]
        return max(0, 1 - min(late) / _FADE_DAYS) if late else 0


def _periods(text: str) -> list[tuple[date, date]]:
    """The first and last day of each day or month that the text names."""
    periods = []
    for day, month in re.findall(_DATES, re.sub(r" of |, ?", " ", text)):
        try:
            start = day or (f"{month}-01" if month[0].isdigit() else f"1 {month}")
            first = parse_time(start).date()
            last = first if day else (first + timedelta(31)).replace(day=1) - timedelta(1)
        except (ValueError, OverflowError):
            continue
        periods.append((first, last))
    return periods
