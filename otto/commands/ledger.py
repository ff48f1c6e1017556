"""`otto ledger add`, `correct` and `show`: claims that must survive an audit."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from otto.checks.law import LawContext
from otto.checks.laws import check
from otto.checks.ledger_laws import ledger_altered
from otto.commands.common.command import DRY_RUN, Command, argument, long_text
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.document import checked_text
from otto.edits.draft import Draft
from otto.edits.naming import require_free_name, require_good_name
from otto.edits.writer import Written, editing
from otto.errors import OttoError
from otto.graph.layouts import ERRATA
from otto.graph.ledger import CLAIMS, START, Ledger, LedgerBlock, blocks_of, head_path
from otto.graph.lock import unfinished_notices
from otto.graph.node import stem_of
from otto.text.dates import write_seconds
from otto.text.display import printable, quoted
from otto.text.fields import write_frontmatter
from otto.text.lines import trim
from otto.text.secrets import mask
from otto.usage.recording import agent_name

_DESCRIPTIONS = {
    CLAIMS: "Sealed claims, in their true order. Check the errata before you rely on one.",
    ERRATA: "Corrections to the ledger. They override every other file.",
}


class Claim(NamedTuple):
    """One block. `link` cites it. A block written by hand has no `time` or `hash`."""

    link: str
    name: str
    path: str
    line: int
    text: str
    time: str | None
    agent: str | None
    hash: str | None
    corrected_by: list[str]


class Claims(NamedTuple):
    """Blocks in their true order. `ok` is whether every hash chain is intact."""

    ok: bool
    blocks: list[Claim]
    notices: list[str]

    def __bool__(self) -> bool:
        return self.ok


def run_add(memory: Memory, name: str, text: str, *, dry_run: bool = False) -> Written:
    """Seal a claim as a named block of the ledger."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"ledger add {name}")
        _seal(draft, Ledger(draft.graph), CLAIMS, LedgerBlock(name, _block_text(text), line=0))
        return writer.commit(draft)


def run_correct(
    memory: Memory, block: str, text: str, *, name: str | None = None, dry_run: bool = False
) -> Written:
    """Seal an erratum that corrects a block."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"ledger correct {block}")
        ledger = Ledger(draft.graph)
        path, claim = ledger.find(block)
        text = f"Corrects [[{ledger.link_to(path, claim)}]].\n\n{_block_text(text)}"
        if name is None:
            name = _numbered_name(ledger, text)
        _seal(draft, ledger, ERRATA, LedgerBlock(name, text, line=0))
        return writer.commit(draft)


def run_show(memory: Memory, block: str | None = None) -> Claims:
    """Every block, or one with its corrections."""
    graph = memory.loader.graph()
    context = LawContext(graph)
    ledger = context.ledger
    claims = _all_claims(ledger) if block is None else _claim_and_errata(ledger, block)
    breaks = [
        f"{finding.path}:{finding.line}: {finding.message}; {finding.cure}"
        for finding in check(context, ["ledger-altered"])
    ]
    return Claims(ok=not breaks, blocks=claims, notices=breaks + unfinished_notices(graph.root))


def _numbered_name(ledger: Ledger, text: str) -> str:
    """The next free `erratum-N`. A retry of the last erratum reuses its name, and is a no-op."""
    if ledger.errata and ledger.errata[-1].text == text:
        return ledger.errata[-1].name
    names = (f"erratum-{number}" for number in count(len(ledger.errata) + 1))
    return next(name for name in names if not ledger.block(ERRATA, name))


def _block_text(text: str) -> str:
    text = trim(checked_text(text, "text"))
    if not text:
        raise OttoError("a block cannot be empty", "give the text, or - to read it from stdin")
    return text


def _seal(draft: Draft, ledger: Ledger, path: str, block: LedgerBlock) -> None:
    """Append the block to the ledger file at `path`, with a hash that chains it to the last one.

    The file is created if need be, and the new hash also goes in its head file. Repeating a block
    changes nothing. Raises if the ledger was altered, or another text has the block's name.
    """
    graph = draft.graph
    require_good_name(block.name)
    if problem := next(ledger_altered(LawContext(graph)), None):
        raise OttoError(f"{problem.path}: {problem.message}, so nothing can be added", problem.cure)
    if existing := ledger.block(path, block.name):
        if existing.text != block.text:
            cure = "choose another name, or use `otto ledger correct`"
            raise OttoError(f"{path} has a block named {quoted(existing.name)} already", cure)
        draft.notices.append(f"[[{ledger.link_to(path, existing)}]] says that already")
        return
    if path not in ledger.files:
        require_free_name(graph, stem_of(path))
        fields = write_frontmatter({"name": stem_of(path), "description": _DESCRIPTIONS[path]})
        draft.create(path, fields.encode())

    hashes = [earlier.seal.hash for earlier in ledger.files.get(path, ()) if earlier.seal]
    previous_hash = hashes[-1] if hashes else START
    time, agent = write_seconds(graph.now.timestamp()), agent_name()
    _append_block(draft, path, block.sealed(time, agent, previous_hash))
    draft.put(head_path(path), f"{block.digest(time, agent, previous_hash)}\n".encode())
    ledger_name = graph.by_path[path].name if path in graph.by_path else stem_of(path)
    draft.notices.append(f"cite it as [[{ledger_name}#{block.name}]]")


def _append_block(draft: Draft, path: str, block: LedgerBlock) -> None:
    """Append a sealed block to the file. Refuse it if it would not parse back as the same block."""
    document = draft.open(path)
    document.append(block.written(), gap=2)  # after a blank line
    read_back = blocks_of(document.text)
    if not read_back or read_back[-1]._replace(line=block.line) != block:
        message = (
            "the text would not stay one block: it holds a # or ## heading, a seal or an open fence"
        )
        raise OttoError(message, "use ### headings, and put examples in a closed code block")
    draft.put(path, document.data)


def _all_claims(ledger: Ledger) -> list[Claim]:
    errata_last = sorted(ledger.files, key=lambda path: path == ERRATA)
    return [_claim(ledger, path, block) for path in errata_last for block in ledger.files[path]]


def _claim_and_errata(ledger: Ledger, name: str) -> list[Claim]:
    path, block = ledger.find(name)
    errata = [_claim(ledger, ERRATA, erratum) for erratum in ledger.corrections(path, block)]
    return [_claim(ledger, path, block), *errata]


def _claim(ledger: Ledger, path: str, block: LedgerBlock) -> Claim:
    time = agent = digest = None
    if block.seal:
        time, agent, _previous_hash, digest = block.seal
    errata = ledger.corrections(path, block)
    return Claim(
        link=ledger.link_to(path, block),
        name=mask(block.name),
        path=path,
        line=block.line,
        text=mask(block.text),
        time=time,
        agent=agent or None,
        hash=digest,
        corrected_by=[ledger.link_to(ERRATA, erratum) for erratum in errata],
    )


def _format_claims(result: Claims, memory: Memory) -> Iterator[str]:
    for index, claim in enumerate(result.blocks):
        if index > 0:
            yield "\n"
        yield printable(_heading(claim)) + "\n"
        for line in claim.text.split("\n"):
            yield f"    {line}".rstrip() + "\n"
    if not result.blocks:
        yield "the ledger is empty; `otto ledger add NAME TEXT` starts it\n"


def _heading(claim: Claim) -> str:
    if not claim.time:
        seal = "not sealed"
    elif claim.agent:
        seal = f"sealed {claim.time} by {claim.agent}"
    else:
        seal = f"sealed {claim.time}"
    heading = f"[[{claim.link}]] ({seal})"
    if claim.corrected_by:
        heading += " CORRECTED by " + ", ".join(f"[[{link}]]" for link in claim.corrected_by)
    return heading


ADD = Command(
    name="ledger add",
    run=run_add,
    summary="record a claim in the ledger, where any later change to it is detected",
    details="""\
The ledger is an append-only file. Each claim in it is a block, sealed with a hash that
`otto validate` checks.""",
    examples=('otto ledger add p95-latency "p95 is 120 ms at 200 requests a second"',),
    arguments=(
        argument("name", "a name to cite the claim by", metavar="NAME"),
        long_text("text", "the claim"),
        DRY_RUN,
    ),
    formats={"text": format_written},
)
CORRECT = Command(
    name="ledger correct",
    run=run_correct,
    summary="record a correction to a claim in the ledger",
    details="""\
The claim stays as it is. The correction (an erratum) is shown with it, and loads in every
session.""",
    examples=('otto ledger correct p95-latency "That run had a warm cache; cold, p95 is 310 ms"',),
    arguments=(
        argument("block", "the name of the claim to correct", metavar="BLOCK"),
        long_text("text", "the correction"),
        argument("--name", "a name for the correction; by default erratum-N"),
        DRY_RUN,
    ),
    formats={"text": format_written},
)
SHOW = Command(
    name="ledger show",
    run=run_show,
    summary="list the ledger's claims, or show one with its corrections",
    examples=("otto ledger show", "otto ledger show p95-latency"),
    arguments=(argument("block", "the name of a claim", nargs="?", metavar="BLOCK"),),
    formats={"text": _format_claims},
    fails=lambda result: not result.ok,
)
