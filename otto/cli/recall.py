"""The results of recall, as text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from otto.cli.output import more_rows, table
from otto.graph.supersession import superseded_mark
from otto.text.display import listed, printable, printable_line, shorten

if TYPE_CHECKING:
    from otto import Handoff, Hits, Memory, Reading, Recent, Tripped

_MOST_ROWS = 40


def hits(result: Hits, memory: Memory) -> Iterator[str]:
    for hit in result.hits:
        about = f" — {shorten(hit.description, 120)}" if hit.description else ""
        date = f" ({hit.date})" if hit.date else ""
        mark = superseded_mark(hit.superseded_by)
        yield f"{printable(hit.path)}:{hit.line}  [[{hit.name}]]{date}{mark}{about}\n"
        shown = ("name:", "description:") if len(hit.description) <= 120 else ("name:",)
        lines = [line for line in hit.snippet.split("\n") if line and not line.startswith(shown)]
        yield from (f"    {printable(line.expandtabs(4))}\n" for line in lines)
    if not result.hits:
        yield "nothing matches\n"


def reading(result: Reading, memory: Memory) -> Iterator[str]:
    from otto.render.boot import frame

    yield from (f"WARNING: {warning}\n" for warning in result.warnings)
    yield from (printable_line(line) + "\n" for line in result.text.rstrip("\n").split("\n"))
    if result.links or result.backlinks:
        yield "\n"
    for label, names in (("links", result.links), ("backlinks", result.backlinks)):
        yield f"{label}: {listed(names, 20)}\n" if names else ""
    for near in result.neighbours:
        yield frame(near.path + superseded_mark(near.superseded_by), near.text.rstrip("\n")).text


def recent(result: Recent, memory: Memory) -> Iterator[str]:
    rows = [
        (one.date, one.path, shorten(one.description, 80) + superseded_mark(one.superseded_by))
        for one in result.nodes[:_MOST_ROWS]
    ]
    yield from table(rows, "<<<") if rows else ["nothing changed in those days\n"]
    yield from more_rows(len(result.nodes) - len(rows))


def tripped(result: Tripped, memory: Memory) -> Iterator[str]:
    for gotcha in result.fired:
        yield f"read [[{gotcha.name}]] first ({printable(gotcha.path)}): {gotcha.description}\n"


def handoff(result: Handoff, memory: Memory) -> Iterator[str]:
    yield result.diff or result.text
