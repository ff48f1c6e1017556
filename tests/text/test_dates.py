"""Reading dates, times and periods."""

import time
from datetime import datetime, timezone

import pytest

from otto.text.dates import parse_seconds, parse_time, periods_in


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-04", "2026-03-04 00:00"),
        ("2026-12-01 (after the audit)", "2026-12-01 00:00"),
        ("2026-12-01, in a hurry", "2026-12-01 00:00"),
        ("2026-03-04T09:30", "2026-03-04 09:30"),
        ("2026-03-04 9:30 pm", "2026-03-04 21:30"),
        ("2026/03/04", "2026-03-04 00:00"),
        ("20260304", "2026-03-04 00:00"),
        ("4 March 2026", "2026-03-04 00:00"),
        ("Wed, 4th Mar 2026", "2026-03-04 00:00"),
        ("March 4, 2026", "2026-03-04 00:00"),
        ("25.12.2026", "2026-12-25 00:00"),
        ("12/25/2026", "2026-12-25 00:00"),
        ("03/03/2026", "2026-03-03 00:00"),
    ],
)
def test_local_dates(text, expected):
    assert f"{parse_time(text):%Y-%m-%d %H:%M}" == expected


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04T09:30:00Z",
        "2026-03-04T09:30:00.000Z",
        "2026-03-04T09:30:00.0000000+00:00",
        "2026-03-04T18:30+09:00",
        "2026-03-04 04:00:00 -0530",
        "2026-03-04 09:30 UTC",
    ],
)
def test_times_with_a_zone(text):
    assert parse_seconds(text) == datetime(2026, 3, 4, 9, 30, tzinfo=timezone.utc).timestamp()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026", "day-month or month-day"),
        ("yesterday", "not a date"),
        ("4 Smarch 2026", "not a date"),
        ("2026-12", "not a date"),
        ("2026-12-011", "not a date"),
        ("2026-02-30", "calendar"),
        ("2026-03-04T25:00:00Z", "calendar"),
        ("0000-01-01", "calendar"),
    ],
)
def test_bad_dates(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_seconds(text)


@pytest.mark.posix("the TZ variable")
def test_today_is_local(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        local = parse_time("2026-03-01T16:30:00Z")
    time.tzset()
    assert str(local.date()) == "2026-03-02"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("on 2026/03/04, at noon", ["2026-03-04 2026-03-04"]),
        ("2026-03-04T23:30:00-11:00", ["2026-03-04 2026-03-04"]),
        ("Feb 2024 or 2026-12", ["2024-02-01 2024-02-29", "2026-12-01 2026-12-31"]),
        ("issue 4 2026-03-04", ["2026-03-04 2026-03-04"]),
        ("31 February 2026", []),
        ("03/04/2026", []),
        ("market 2026, port 8080, id 120260304, 12345678, 9999-12", []),
    ],
)
def test_the_periods_that_a_text_names(text, expected):
    assert [f"{first} {last}" for first, last in periods_in(text)] == expected
