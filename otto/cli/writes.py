"""The results of writes, as text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from otto.cli import findings
from otto.cli.reports import from_here
from otto.graph.text import listed, printable

if TYPE_CHECKING:
    from otto import Claims, History, Memory, Wrapped, Written


def written(result: Written, memory: Memory) -> Iterator[str]:
    prefix = from_here(memory.dir)
    yield result.diff
    for path in () if result.dry_run else result.written:
        yield printable(f"{'removed' if path in result.removed else 'wrote'} {prefix}{path}") + "\n"
    if not result.written:
        yield "nothing to write\n"
    yield from findings.lines(result.findings, memory)


def wrapped(result: Wrapped, memory: Memory) -> Iterator[str]:
    yield result.diff
    yield from findings.lines(result.findings, memory)
    yield findings.summary(result)
    if result.due:
        yield f"due: {listed(result.due)}; answer with `otto review NAME keep|demote|stand-down`\n"
    if result.broken_promises:
        yield f"read often and not credited: {listed(result.broken_promises)}; reword them\n"


def undone(result: Written | History, memory: Memory) -> Iterator[str]:
    from otto import History

    if not isinstance(result, History):
        yield from written(result, memory)
    elif not result.writes:
        yield "there is no write to undo\n"
    else:
        for write in result.writes:
            yield printable(f"{write.time}  {write.summary}  ({listed(write.paths, 3)})") + "\n"


def claims(result: Claims, memory: Memory) -> Iterator[str]:
    for index, block in enumerate(result.blocks):
        signed = f" by {block.agent}" if block.agent else ""
        sealed = f"sealed {block.time}{signed}" if block.time else "not sealed"
        links = ", ".join(f"[[{link}]]" for link in block.corrected_by)
        heading = f"[[{block.link}]] ({sealed}){f' CORRECTED by {links}' if links else ''}"
        yield "\n" * bool(index) + printable(heading) + "\n"
        yield from (f"    {line}".rstrip() + "\n" for line in block.text.split("\n"))
    if not result.blocks:
        yield "the ledger is empty; `otto ledger add NAME TEXT` starts it\n"
