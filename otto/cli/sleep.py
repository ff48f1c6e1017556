"""A dream, as text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from otto.cli.output import from_here
from otto.cli.writes import changes
from otto.text.display import counted, listed, printable, shorten

if TYPE_CHECKING:
    from otto import Dream, Memory, Proposal


def dream(result: Dream, memory: Memory) -> Iterator[str]:
    prefix = from_here(memory.dir)
    is_answer = result.applied or result.declined or result.skipped
    for proposal in () if is_answer else result.proposals:
        yield from _proposal(proposal, prefix)
    if result.written and (is_answer or not result.dry_run):
        yield from changes(result, prefix)
    for did, ids in (("applied", result.applied), ("declined", result.declined)):
        if ids:
            yield f"{'would have ' if result.dry_run else ''}{did} {listed(ids, 20)}\n"
    if result.proposals:
        how = "`otto dream --apply [ID...]` or `--decline ID...`"
        yield f"{counted(len(result.proposals), 'proposal')} waiting; answer with {how}\n"
    elif not is_answer:
        yield "no proposal is waiting\n"


def _proposal(proposal: Proposal, prefix: str) -> Iterator[str]:
    advice = " (advice)" if proposal.is_advice else ""
    yield f"{proposal.id}{advice}  {printable(proposal.summary)}\n"
    for quote in proposal.evidence:
        place = f"{prefix}{quote.path}:{quote.line}" + (f" ({quote.date})" if quote.date else "")
        yield printable(f"    {place}  {shorten(quote.text, 200)}") + "\n"
    if proposal.is_advice:
        yield f"    → if you agree: {printable(proposal.command)}\n"
    elif proposal.kind == "correction":
        yield f"    → {printable(proposal.text)}\n"
    yield "\n"
