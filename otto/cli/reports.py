"""Results as text for a person or a model to read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

from otto.graph.dates import parse_seconds
from otto.graph.files import is_inside, portable
from otto.graph.text import counted, listed, printable

if TYPE_CHECKING:
    from otto import Boot, Context, Memory, Page, Rank, Shelf, Started, Status

_MOST_ROWS = 20
_SIGNALS = {"atime": "access times", "ledger": "the access log"}


def from_here(root: str) -> str:
    """The prefix that makes a path of the graph one that opens from the working folder."""
    here = os.path.realpath(".")
    path = portable(os.path.relpath(root, here) if is_inside(here, root) else root)
    return "" if path == "." else path.replace(os.sep, "/") + "/"


def table(rows: Sequence[Sequence[str]], align: str) -> Iterator[str]:
    """Rows in columns, each aligned by `<` or `>`."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)
        )
        yield f"  {'  '.join(cells).rstrip()}\n"


def text_alone(result: Boot | Context, memory: Memory) -> Iterator[str]:
    yield result.text


def started(result: Started, memory: Memory) -> Iterator[str]:
    prefix = printable(from_here(result.dir))
    yield result.diff or "".join(f"wrote {prefix}{path}\n" for path in result.written)
    if "_CORE.md" in result.written and not result.dry_run:
        yield f"Fill in {prefix}_CORE.md, then give your agent the output of `otto boot`.\n"
    elif not result.written:
        yield f"{prefix or './'} is a graph already; nothing was written\n"


def shelf(result: Shelf, memory: Memory) -> Iterator[str]:
    size = counted(len(result.ranking), "node")
    yield f"{size} on the shelf ({result.layout}), judged by {_signal(result.signal)}\n"
    if result.ranking:
        yield from table([_rank(rank) for rank in result.ranking[:_MOST_ROWS]], "<><<")
    if len(result.ranking) > _MOST_ROWS:
        yield f"  and {len(result.ranking) - _MOST_ROWS:,} more, which --json lists\n"
    rent = [f"{name} (≈{tokens} tokens)" for name, tokens in result.rent_tokens.items()]
    for verdict, names, advice in (
        ("hot", result.hot, "if every session needs one, move its gist to the core or state"),
        ("due", result.due, "answer each with `otto review NAME keep|demote`, or edit or rm it"),
        (
            "rent",
            rent,
            "these tripwires are paid for at every boot; answer `stand-down` to end that",
        ),
        (
            "broken promises",
            result.broken_promises,
            "read often, never credited since; reword them",
        ),
    ):
        if names:
            yield f"{verdict} ({len(names):,}): {listed(names)}\n"
            yield f"  {advice}\n" if result.layout == "otto" else ""
    if not result.due:
        yield "nothing is due\n"


def _rank(rank: Rank) -> tuple[str, str, str, str]:
    when = "no evidence"
    if rank.silent_since:
        day = date.fromtimestamp(parse_seconds(rank.silent_since))
        when = f"read {day}" if rank.last_read else f"no read since {day}"
    return when, f"{rank.heat:.2f}", rank.band, rank.name


def _signal(sources: list[str]) -> str:
    return " and ".join(_SIGNALS[source] for source in sources) or "no signal of use"


def status(result: Status, memory: Memory) -> Iterator[str]:
    tiers = ", ".join(f"{count:,} {tier}" for tier, count in result.tiers.items())
    place = printable(from_here(memory.dir)) or "./"
    yield f"{place} ({result.layout}): {counted(result.nodes, 'node')}: {tiers}\n"
    if result.lobes:
        yield f"lobes: {listed(result.lobes)}\n"
    size, tokens = result.boot
    share = (
        f", {size / max(1, result.boot_cap):.0%} of bootByteCap" if result.layout == "otto" else ""
    )
    yield f"boot: ≈{tokens:,} tokens, {size:,} bytes{share}\n"
    rows = [
        (
            file.path,
            f"≈{file.tokens:,} tokens",
            f"{file.used:.0%}" if file.cap else "",
            f"of {file.cap}" if file.cap else "",
        )
        for file in result.files
    ]
    yield from table(rows, "<>><")
    yield f"use is judged by {_signal(result.signal)}\n"
    yield from (f"to do: {task}\n" for task in result.todo)
    if not result.todo:
        yield "nothing needs doing\n"


def page(result: Page, memory: Memory) -> Iterator[str]:
    yield f"wrote a page of {counted(result.nodes, 'node')}; open {result.url}\n"
