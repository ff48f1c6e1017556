"""The results of writes, as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from otto.cli import findings
from otto.cli.output import from_here, more_rows, table
from otto.text.display import counted, listed, printable, shorten

if TYPE_CHECKING:
    from otto import Claims, Dream, History, Imported, Memory, Wrapped, Written

_MOST_ROWS = 40
_MOST_UNLOADED = 200


def written(result: Written, memory: Memory) -> Iterator[str]:
    yield from changes(result, from_here(memory.dir))
    yield from findings.lines(result.findings, memory)


def installed(result: Written, memory: Memory) -> Iterator[str]:
    return changes(result, "")


def changes(result: Written | Dream, prefix: str) -> Iterator[str]:
    yield result.diff
    for path in () if result.dry_run else result.written:
        yield printable(f"{'removed' if path in result.removed else 'wrote'} {prefix}{path}") + "\n"
    if not result.written:
        yield "nothing to write\n"


def wrapped(result: Wrapped, memory: Memory) -> Iterator[str]:
    yield result.diff
    yield from findings.lines(result.findings, memory)
    yield findings.summary(result)
    if result.due:
        yield f"due: {listed(result.due)}; answer with `otto review NAME keep|demote|stand-down`\n"
    if result.broken_promises:
        yield f"read often and not credited: {listed(result.broken_promises)}; reword them\n"


def imported(result: Imported, memory: Memory) -> Iterator[str]:
    rows = [(one.source, "→", one.path, one.tier) for one in result.placed[:_MOST_ROWS]]
    yield result.diff
    yield from _unloaded(result)
    yield from _left_behind(result)
    yield from table(rows, "<<<<")
    yield from more_rows(len(result.placed) - len(rows))
    counts = Counter(one.tier for one in result.placed)
    tiers = ", ".join(f"{count:,} {tier}" for tier, count in counts.items())
    did = "would import" if result.dry_run else "imported"
    size, before, after = counted(len(result.placed), "node"), result.boot_before, result.boot_after
    yield f"{did} {size} ({result.layout}): {tiers or 'all is here already'}\n"
    yield f"boot: ≈{before.tokens:,} tokens before, ≈{after.tokens:,} after\n"
    yield from (f"to judge: {item}\n" for item in result.judgment)
    for offer in result.offers:
        if offer.gotcha:
            outcome = f"{offer.gotcha} {'would have' if result.dry_run else 'now has'}"
        else:
            outcome = "import again with --arm to give it"
        globs = ", ".join(f'"{glob}"' for glob in offer.match)
        yield printable(f"{offer.name} forbids `{offer.command}`; {outcome} match: {globs}") + "\n"


def _unloaded(result: Imported) -> Iterator[str]:
    if result.unloaded:
        yield "no longer loads at every start; boot points to it, and "
        yield "`otto mv NAME --tier core` brings it back:\n"
        shown = result.unloaded[:_MOST_UNLOADED]
        rows = [(one.source, shorten(one.title, 50), "→", one.name) for one in shown]
        yield from table(rows, "<<<<")
        yield from more_rows(len(result.unloaded) - len(shown))
        yield "\n"


def _left_behind(result: Imported) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for path, reason in result.left_behind:
        by_reason.setdefault(reason, []).append(path)
    for reason, paths in by_reason.items():
        yield f"not imported: {listed(paths, _MOST_ROWS)} ({printable(reason)})\n"
    if by_reason:
        yield "\n"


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
        yield ("\n" if index else "") + printable(heading) + "\n"
        yield from (f"    {line}".rstrip() + "\n" for line in block.text.split("\n"))
    if not result.blocks:
        yield "the ledger is empty; `otto ledger add NAME TEXT` starts it\n"
