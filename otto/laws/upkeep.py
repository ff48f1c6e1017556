"""Laws that keep a graph current: dates and the generated files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from otto.graph.dates import is_future, parse_time
from otto.graph.files import read_generated
from otto.graph.text import counted, quoted
from otto.laws.law import Breach, Case
from otto.render.index import generated_files, tripwire


def state_undated(case: Case) -> Iterator[Breach]:
    """Every state node says when it was `updated:`.

    State claims to be the present, and a reader cannot weigh a claim with no date.
    """
    for node in case.tier("state"):
        if node.size and not node.fields.get("updated") and not node.failed_on("updated"):
            cure = "check that it is still true, then add `updated:` with today's date"
            yield case.at_key(node, "updated", "this state has no date", cure)


def state_stale(case: Case) -> Iterator[Breach]:
    """State was updated within `stateStaleDays`.

    The world moves on, and old state is still loaded as if it were true.
    """
    days = case.config.state_stale_days
    for node in case.tier("state"):
        updated = node.time_of("updated")
        if updated and (case.graph.now.date() - updated.date()).days > days:
            message = f"this state is from {updated.date()}, more than {days:g} days ago"
            cure = "bring it up to date, then set `updated:` to today"
            yield case.at_key(node, "updated", message, cure)


def bad_date(case: Case) -> Iterator[Breach]:
    """`updated:` and `reviewed:` are dates with one reading.

    `yesterday` is wrong by tomorrow, and `03/04/2026` is two different days.
    """
    for node, key in case.dated:
        value = str(node.fields[key])
        try:
            parse_time(value)
        except ValueError as error:
            yield case.at_key(
                node, key, f"{key}: {quoted(value)} {error}", "write it as YYYY-MM-DD"
            )


def future_date(case: Case) -> Iterator[Breach]:
    """`updated:` and `reviewed:` are no later than tomorrow.

    A mistyped year would keep state fresh for ever. One day is allowed for time zones.
    """
    for node, key in case.dated:
        if (time := node.time_of(key)) and is_future(time, case.graph.now):
            yield case.at_key(node, key, f"{key}: {time.date()} is in the future", "correct it")


def outdated_index(case: Case) -> Iterator[Breach]:
    """With `--check`: `GRAPH.md` and `_TRIPWIRES.md` say what the nodes say.

    Whoever reads a committed index trusts it. Its header, its order and its token counts may
    differ, and so may what `supersedes` changes, so that a merge or a small edit does not fail a
    build.
    """
    if not case.graph.tier("core"):
        return
    retired = _entries(tripwire(case.graph.by_path[path]) for path in case.graph.successors)
    for path, lines in generated_files(case.graph).items():
        stored = read_generated(case.graph.root, path)
        have, want = _entries((stored or "").split("\n")) - retired, _entries(lines)
        if have != want:
            missing, extra = counted(len(want - have), "line"), counted(len(have - want), "line")
            message = f"it lacks {missing} that the nodes give, and has {extra} that they do not"
            cure = "run `otto validate`, and commit what it writes"
            yield Breach(path, 1, "the file is missing" if stored is None else message, cure)


def _entries(lines: Iterable[str]) -> set[int]:
    """The lines below the header, without counts and marks, each as its hash to spare memory."""
    extras = re.compile(r", ≈\d+tok(?=\))| \(superseded by \[\[[^\]]*\]\]\)$")
    entries: set[int] = set()
    for line in lines:
        if line.strip() and (entries or line.startswith(("## ", "- "))):
            entries.add(hash(extras.sub("", line.rstrip())))
    return entries
