"""Weeks, months and years, and where each layout keeps their rollups."""

from datetime import date
from typing import NamedTuple

from otto.graph.layouts import Layout


class Period(NamedTuple):
    kind: str  # week, month or year
    name: str  # 2026-W07, 2026-02 or 2026

    @property
    def year(self) -> int:
        return int(self.name[:4])

    def path(self, layout: Layout) -> str:
        """The path of this period's rollup, such as `rollups/2026-W07.md`."""
        return layout.rollups.format(kind=self.kind, year=self.year) + f"/{self.name}.md"


def periods_of(day: date) -> tuple[Period, Period, Period]:
    """The ISO week, the month and the year that hold a day."""
    year, week, _ = day.isocalendar()
    return (
        Period("week", f"{year:04}-W{week:02}"),
        Period("month", day.isoformat()[:7]),
        Period("year", day.isoformat()[:4]),
    )
