"""Results as text for a person or a model to read."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING

from otto.cli.output import from_here, more_rows, table
from otto.layouts.paths import CORE
from otto.text.dates import parse_seconds
from otto.text.display import counted, listed, printable

if TYPE_CHECKING:
    from otto import Boot, BootFile, Context, Memory, Page, Rank, Shelf, Started, Status

_MOST_ROWS = 20
_SIGNALS = {"atime": "access times", "ledger": "the access log"}
_ADVICE = {
    "hot": "if every session needs one, move its gist to the core or state",
    "due": "answer each with `otto review NAME keep|demote`, or edit or rm it",
    "rent": "these tripwires are paid for at every boot; answer `stand-down` to end that",
    "broken promises": "read often, never credited since; reword them",
}


def text_alone(result: Boot | Context, memory: Memory) -> Iterator[str]:
    yield result.text


def started(result: Started, memory: Memory) -> Iterator[str]:
    prefix = printable(from_here(result.dir))
    yield result.diff or "".join(f"wrote {prefix}{path}\n" for path in result.written)
    if CORE in result.written and not result.dry_run:
        yield f"Fill in {prefix}{CORE}, then give your agent the output of `otto boot`.\n"
    elif not result.written:
        yield f"{prefix or './'} is a graph already; nothing was written\n"


def shelf(result: Shelf, memory: Memory) -> Iterator[str]:
    size = counted(len(result.ranking), "node")
    yield f"{size} on the shelf ({result.layout}), judged by {_signal(result.signal)}\n"
    if result.ranking:
        yield from table([_rank(rank) for rank in result.ranking[:_MOST_ROWS]], "<><<")
    yield from more_rows(len(result.ranking) - _MOST_ROWS)
    rent = [f"{name} (≈{tokens} tokens)" for name, tokens in result.rent_tokens.items()]
    verdicts = result.hot, result.due, rent, result.broken_promises
    for (verdict, advice), names in zip(_ADVICE.items(), verdicts, strict=True):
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
    yield from table([_boot_file(file) for file in result.files], "<>><")
    yield f"use is judged by {_signal(result.signal)}\n"
    yield from (f"to do: {task}\n" for task in result.todo)
    if not result.todo:
        yield "nothing needs doing\n"


def _boot_file(file: BootFile) -> tuple[str, str, str, str]:
    used, cap = (f"{file.used:.0%}", f"of {file.cap}") if file.cap else ("", "")
    return file.path, f"≈{file.tokens:,} tokens", used, cap


def page(result: Page, memory: Memory) -> Iterator[str]:
    yield f"wrote a page of {counted(result.nodes, 'node')}; open {result.url}\n"
