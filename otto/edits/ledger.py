"""`ledger add` and `ledger correct`: sealing one more block."""

from __future__ import annotations

from itertools import count

from otto.checks.law import LawContext
from otto.checks.ledger_laws import ledger_altered
from otto.edits.document import given_text
from otto.edits.draft import Draft
from otto.edits.naming import require_free_name, require_good_name
from otto.errors import OttoError
from otto.graph.ledger import CLAIMS, ERRATA, START, Ledger, LedgerBlock, blocks_of, head_path
from otto.graph.node import stem_of
from otto.text.dates import write_seconds
from otto.text.display import quoted
from otto.text.fields import write_frontmatter
from otto.text.lines import trim

_DESCRIPTIONS = {
    CLAIMS: "Sealed claims, in their true order. Check the errata before you rely on one.",
    ERRATA: "Corrections to the ledger. They override every other file.",
}


def add(draft: Draft, name: str, text: str, agent: str) -> None:
    """Seal a claim under this name."""
    _seal(draft, Ledger(draft.graph), CLAIMS, LedgerBlock(name, _block_text(text), line=0), agent)


def correct(draft: Draft, block_name: str, text: str, erratum_name: str | None, agent: str) -> None:
    """Add a sealed erratum that corrects a block. One that is given no name is numbered."""
    ledger = Ledger(draft.graph)
    path, block = ledger.find(block_name)
    erratum_text = f"Corrects [[{ledger.link_to(path, block)}]].\n\n{_block_text(text)}"
    if erratum_name is None:
        erratum_name = _numbered_name(ledger, erratum_text)
    _seal(draft, ledger, ERRATA, LedgerBlock(erratum_name, erratum_text, line=0), agent)


def _numbered_name(ledger: Ledger, text: str) -> str:
    """The next free `erratum-N`. A retry of the last erratum gets its name, and so adds nothing."""
    if ledger.errata and ledger.errata[-1].text == text:
        return ledger.errata[-1].name
    names = (f"erratum-{number}" for number in count(len(ledger.errata) + 1))
    return next(name for name in names if not ledger.block(ERRATA, name))


def _block_text(text: str) -> str:
    text = trim(given_text(text, "text"))
    if not text:
        raise OttoError("a block cannot be empty", "give the text, or - to read it from stdin")
    return text


def _seal(draft: Draft, ledger: Ledger, path: str, block: LedgerBlock, agent: str) -> None:
    """Add the block to the ledger file at `path`, unless that has the very same block."""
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
    time = write_seconds(graph.now.timestamp())
    _append_block(draft, path, block.sealed(time, agent, previous_hash))
    draft.put(head_path(path), f"{block.digest(time, agent, previous_hash)}\n".encode())
    ledger_name = graph.by_path[path].name if path in graph.by_path else stem_of(path)
    draft.notices.append(f"cite it as [[{ledger_name}#{block.name}]]")


def _append_block(draft: Draft, path: str, block: LedgerBlock) -> None:
    """Add a sealed block at the end of the file. Refuse it if it would be read back otherwise."""
    document = draft.open(path)
    document.append(block.written(), gap=2)
    read_back = blocks_of(document.text)
    if not read_back or read_back[-1]._replace(line=block.line) != block:
        message = (
            "the text would not stay one block: it holds a # or ## heading, a seal or an open fence"
        )
        raise OttoError(message, "use ### headings, and put examples in a closed code block")
    draft.put(path, document.data)
