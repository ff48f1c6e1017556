"""`otto ledger show`: claims with their corrections."""

from __future__ import annotations

from typing import NamedTuple

from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, Block, Ledger
from otto.laws import judge
from otto.laws.law import LawContext
from otto.store.lock import unfinished
from otto.text.secrets import mask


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
    """Blocks in their true order. `ok` is whether every chain holds."""

    ok: bool
    blocks: list[Claim]
    notices: list[str]


def show(graph: Graph, name: str | None) -> Claims:
    context = LawContext(graph)
    ledger = context.ledger
    if name is None:
        paths = sorted(ledger.files, key=lambda path: path == ERRATA)
        blocks = [(path, block) for path in paths for block in ledger.files[path]]
    else:
        found = ledger.find(name)
        blocks = [found, *((ERRATA, erratum) for erratum in ledger.corrections(*found))]
    breaks = [
        f"{one.path}:{one.line}: {one.message}; {one.cure}"
        for one in judge(context, ["ledger-altered"])
    ]
    return Claims(
        not breaks, [_claim(ledger, *one) for one in blocks], breaks + unfinished(graph.root)
    )


def _claim(ledger: Ledger, path: str, block: Block) -> Claim:
    time, agent, _, digest = block.seal or (None, None, None, None)
    errata = [ledger.link_to(ERRATA, erratum) for erratum in ledger.corrections(path, block)]
    link, text = ledger.link_to(path, block), mask(block.text)
    return Claim(
        link, mask(block.name), path, block.line, text, time, agent or None, digest, errata
    )
