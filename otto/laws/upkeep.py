"""Laws that keep a graph current: dates and the generated files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from otto.drift.stale import distinct
from otto.files import read_generated
from otto.laws.law import Breach, LawContext
from otto.render.index import generated_files, tripwire
from otto.text.dates import is_future, parse_time
from otto.text.display import counted, quoted


def state_undated(context: LawContext) -> Iterator[Breach]:
    """Every state node says when it was `updated:`.

    State claims to be the present, and a reader cannot weigh a claim with no date.
    """
    for node in context.tier("state"):
        if node.size and not node.fields.get("updated") and not node.failed_on("updated"):
            cure = "check that it is still true, then add `updated:` with today's date"
            yield context.at_key(node, "updated", "this state has no date", cure)


def state_stale(context: LawContext) -> Iterator[Breach]:
    """State was updated within `stateStaleDays`.

    The world moves on, and old state is still loaded as if it were true.
    """
    days = context.config.state_stale_days
    for node in context.tier("state"):
        updated = node.time_of("updated")
        if updated and (context.graph.now.date() - updated.date()).days > days:
            message = f"this state is from {updated.date()}, more than {days:g} days ago"
            cure = "bring it up to date, then set `updated:` to today"
            yield context.at_key(node, "updated", message, cure)


def bad_date(context: LawContext) -> Iterator[Breach]:
    """`updated:` and `reviewed:` are dates with one reading.

    `yesterday` is wrong by tomorrow, and `03/04/2026` is two different days.
    """
    for node, key in context.dated:
        value = str(node.fields[key])
        try:
            parse_time(value)
        except ValueError as error:
            yield context.at_key(
                node, key, f"{key}: {quoted(value)} {error}", "write it as YYYY-MM-DD"
            )


def future_date(context: LawContext) -> Iterator[Breach]:
    """`updated:` and `reviewed:` are no later than tomorrow.

    A mistyped year would keep state fresh for ever. One day is allowed for time zones.
    """
    for node, key in context.dated:
        if (time := node.time_of(key)) and is_future(time, context.graph.now):
            yield context.at_key(node, key, f"{key}: {time.date()} is in the future", "correct it")


def stale_reference(context: LawContext) -> Iterator[Breach]:
    """With `--code` or `checkCode`: a living node names nothing that git shows to be gone since.

    An agent goes where its memory sends it. Only a path, a name, a script or a glob that was
    removed after the node named it is reported.
    """
    for stale in distinct(context.stale):
        yield Breach(stale.path, stale.line, stale.message, stale.cure)


def outdated_index(context: LawContext) -> Iterator[Breach]:
    """With `--check`: `GRAPH.md` and `_TRIPWIRES.md` say what the nodes say.

    Whoever reads a committed index trusts it. Its header, its order and its token counts may
    differ, and so may what `supersedes` changes, so that a merge or a small edit does not fail a
    build.
    """
    if not context.graph.tier("core"):
        return
    retired = _entries(tripwire(context.graph.by_path[path]) for path in context.graph.successors)
    for path, lines in generated_files(context.graph).items():
        stored = read_generated(context.graph.root, path)
        present = _entries((stored or "").split("\n")) - retired
        expected = _entries(lines)
        if present == expected:
            continue
        missing = counted(len(expected - present), "line")
        extra = counted(len(present - expected), "line")
        message = f"it is out of date: {missing} missing, {extra} extra"
        cure = "run `otto validate`, and commit what it writes"
        yield Breach(path, 1, "the file is missing" if stored is None else message, cure)


def _entries(lines: Iterable[str]) -> set[int]:
    """The lines of a generated file below its header, without token counts and superseded marks.

    Each is given as its hash, to spare memory.
    """
    counts_and_marks = re.compile(r", ≈\d+tok(?=\))| \(superseded by \[\[[^\]]*\]\]\)$")
    below_header = dropwhile(lambda line: not line.startswith(("## ", "- ")), lines)
    return {hash(counts_and_marks.sub("", line.rstrip())) for line in below_header if line.strip()}
