"""`ledger add` and `ledger correct`: sealing one more block."""

from __future__ import annotations

from itertools import count

from otto.catalog.node import stem_of
from otto.edits.document import given_text
from otto.edits.draft import Draft
from otto.edits.naming import require_free_name, require_good_name
from otto.errors import OttoError
from otto.graph.ledger import CLAIMS, ERRATA, START, Block, Ledger, blocks_of, head_path
from otto.laws.law import LawContext
from otto.laws.ledger import ledger_altered
from otto.text.dates import write_seconds
from otto.text.display import quoted
from otto.text.fields import write_frontmatter
from otto.text.lines import trim

_DESCRIPTIONS = {
    CLAIMS: "Sealed claims, in their true order. Check the errata before you rely on one.",
    ERRATA: "Corrections to the ledger. They override every other file.",
}


def add(draft: Draft, name: str, text: str, agent: str) -> None:
    _seal(draft, Ledger(draft.graph), CLAIMS, Block(name, _claim(text), 0), agent)


def correct(draft: Draft, block: str, text: str, name: str | None, agent: str) -> None:
    ledger = Ledger(draft.graph)
    text = f"Corrects [[{ledger.link_to(*ledger.find(block))}]].\n\n{_claim(text)}"
    if name is None and ledger.errata and ledger.errata[-1].text == text:
        name = ledger.errata[-1].name  # a retry
    numbered = (f"erratum-{number}" for number in count(len(ledger.errata) + 1))
    free = next(one for one in numbered if not ledger.block(ERRATA, one))
    _seal(draft, ledger, ERRATA, Block(free if name is None else name, text, 0), agent)


def _claim(text: str) -> str:
    if not (text := trim(given_text(text, "text"))):
        raise OttoError("a block cannot be empty", "give the text, or - to read it from stdin")
    return text


def _seal(draft: Draft, ledger: Ledger, path: str, block: Block, agent: str) -> None:
    graph = draft.graph
    require_good_name(block.name)
    for breach in ledger_altered(LawContext(graph)):
        raise OttoError(f"{breach.path}: {breach.message}, so nothing can be added", breach.cure)
    if taken := ledger.block(path, block.name):
        if taken.text != block.text:
            cure = "choose another name, or use `otto ledger correct`"
            raise OttoError(f"{path} has a block named {quoted(taken.name)} already", cure)
        draft.notices.append(f"[[{ledger.link_to(path, taken)}]] says that already")
        return
    if path not in ledger.files:
        require_free_name(graph, stem_of(path))
        fields = write_frontmatter({"name": stem_of(path), "description": _DESCRIPTIONS[path]})
        draft.create(path, fields.encode())
    hashes = [old.seal.hash for old in ledger.files.get(path, ()) if old.seal]
    time, after = write_seconds(graph.now.timestamp()), hashes[-1] if hashes else START
    sealed, document = block.sealed(time, agent, after), draft.open(path)
    document.append(sealed.written(), gap=2)
    if [read._replace(line=0) for read in blocks_of(document.text)[-1:]] != [sealed]:
        message = (
            "the text would not stay one block: it holds a # or ## heading, a seal or an open fence"
        )
        raise OttoError(message, "use ### headings, and put examples in a closed code block")
    draft.put(path, document.data)
    draft.put(head_path(path), f"{block.digest(time, agent, after)}\n".encode())
    ledger_name = graph.by_path[path].name if path in graph.by_path else stem_of(path)
    draft.notices.append(f"cite it as [[{ledger_name}#{block.name}]]")
