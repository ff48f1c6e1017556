"""Laws that keep a graph cheap to load."""

from __future__ import annotations

from collections.abc import Iterator

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, STAMP
from otto.laws.law import Breach, LawContext
from otto.layouts.paths import CORE, TRIPWIRES, UNCAPPED
from otto.render.boot import join, required_parts
from otto.render.index import tripwire_lines
from otto.text.display import printable
from otto.text.lines import lines_of, size_of, tokens_of

_CUT = "move a section to the archive with `otto cut NAME --section HEADING`"


def core_missing(context: LawContext) -> Iterator[Breach]:
    """A graph has a core, `_CORE.md`.

    Without it an agent wakes knowing nothing, not even that it has a memory. Otto writes nothing
    in such a folder, since it may be the wrong one.
    """
    if not context.graph.tier("core"):
        yield Breach(CORE, 1, *context.graph.missing_core())


def core_cap(context: LawContext) -> Iterator[Breach]:
    """The core is within `coreTokenCap`, `coreLineCap` and `coreByteCap`.

    It is paid for in every session, and a host cuts a long file off without a word.
    """
    for node in context.tier("core"):
        measures = core_measures(context.graph, node)
        if over := [_over(*measure) for measure in measures if measure[0] > measure[3]]:
            excess = max(used / max(1, cap) for used, _, _, cap in measures)
            yield Breach(node.path, 1, f"the core has {' and '.join(over)}", _CUT, excess=excess)


def node_cap(context: LawContext) -> Iterator[Breach]:
    """A node is within `nodeByteCap`, unless it is in the archive or the ledger.

    Whoever needs one fact from a node pays for all of it.
    """
    cap = context.config.node_byte_cap
    for node in context.nodes:
        if node.size > cap and node.tier not in (*UNCAPPED, "core"):
            message = f"the node has {_over(node.size, 'bytes', 'nodeByteCap', cap)}"
            yield Breach(node.path, 1, message, f"split it, or {_CUT}", excess=node.size - cap)


def description_cap(context: LawContext) -> Iterator[Breach]:
    """A description is within `descByteCap`, unless it is in the archive or the ledger.

    Every reader of the index pays for it.
    """
    cap = context.config.desc_byte_cap
    for node in context.nodes:
        if (size := size_of(node.description)) > cap and node.tier not in UNCAPPED:
            message = f"the description has {_over(size, 'bytes', 'descByteCap', cap)}"
            breach = context.at_key(node, "description", message, "move the detail into the body")
            yield breach._replace(excess=size - cap)


def tripwire_cap(context: LawContext) -> Iterator[Breach]:
    """The tripwire table is within `tripwireTokenCap`.

    It is paid for at every boot, and a long list of warnings is not heeded.
    """
    tokens = tripwire_tokens(context.graph)
    if tokens > (cap := context.config.tripwire_token_cap):
        message = f"the table has {_over(tokens, 'tokens', 'tripwireTokenCap', cap)}"
        cure = "shorten triggers, or `otto review NAME stand-down` the rarest"
        yield Breach(TRIPWIRES, 1, message, cure, excess=tokens - cap)


def boot_cap(context: LawContext) -> Iterator[Breach]:
    """All that every boot loads, as boot frames it, is within `bootByteCap`.

    Many files that are each under their own cap can still fill a prompt.
    """
    parts = required_parts(context.graph)
    if (size := size_of(join(parts))) > (cap := context.config.boot_byte_cap):
        largest = max(parts, key=lambda part: len(part.text)).path
        message = f"boot has {_over(size, 'bytes', 'bootByteCap', cap)}"
        cure = f"trim state or move some to the shelf, starting with {printable(largest)}"
        if largest == ERRATA:
            cure = f"work the errata into the core and state, then stamp them with `{STAMP}:`"
        yield Breach(CORE, 1, message, cure, excess=size - cap)


def core_measures(graph: Graph, core: Node) -> list[tuple[int, str, str, int]]:
    """Each measure of a core: its amount, its unit, and the name and value of its cap."""
    return [
        (core.tokens, "tokens", "coreTokenCap", graph.config.core_token_cap),
        (lines_of(graph.unmasked_text(core)), "lines", "coreLineCap", graph.config.core_line_cap),
        (core.size, "bytes", "coreByteCap", graph.config.core_byte_cap),
    ]


def tripwire_tokens(graph: Graph) -> int:
    return tokens_of("\n".join([*tripwire_lines(graph), ""]))


def _over(amount: int, unit: str, setting: str, cap: int) -> str:
    return f"{amount:,} {unit} ({setting} is {cap:,})"
