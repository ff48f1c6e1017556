"""Laws that keep a graph cheap to load."""

from collections.abc import Iterator
from typing import NamedTuple

from otto.checks.law import LawContext
from otto.graph.boot_parts import join, required_parts
from otto.graph.config import DEFAULTS
from otto.graph.generated import tripwire_lines
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, ERRATA, TRIPWIRES, UNCAPPED
from otto.graph.ledger import ERRATA_THROUGH
from otto.graph.node import NodeInfo
from otto.graph.table import LARGE
from otto.text.display import printable
from otto.text.lines import lines_of, size_of, tokens_of
from otto.text.problems import Problem

_CUT_CURE = "move a section to the archive with `otto cut NAME --section HEADING`"


class Measure(NamedTuple):
    """A size, with the name and the value of the setting that caps it."""

    amount: int
    unit: str
    setting: str
    cap: int


def core_missing(context: LawContext) -> Iterator[Problem]:
    """A graph has a core, `_CORE.md`.

    Without it an agent starts knowing nothing, not even that it has a memory. Otto writes nothing
    in such a folder, since it may be the wrong one.
    """
    if not context.graph.tier("core"):
        yield Problem(CORE, 1, *context.graph.missing_core())


def core_cap(context: LawContext) -> Iterator[Problem]:
    """The core is within `coreTokenCap`, `coreLineCap` and `coreByteCap`.

    It is paid for in every session, and a host cuts a long file off without a word.
    """
    for node in context.tier("core"):
        measures = core_measures(context.graph, node)
        overruns = [_over_cap(*measure) for measure in measures if measure.amount > measure.cap]
        if overruns:
            worst_ratio = max(measure.amount / max(1, measure.cap) for measure in measures)
            message = f"the core has {' and '.join(overruns)}"
            yield Problem(node.path, 1, message, _CUT_CURE, excess=worst_ratio)


def node_cap(context: LawContext) -> Iterator[Problem]:
    """A node is within `nodeByteCap`, unless it is in the archive or the ledger.

    Whoever needs one fact from a node pays for all of it.
    """
    cap = context.config.node_byte_cap
    for node in _large_nodes(context):
        if node.size > cap and node.tier not in (*UNCAPPED, "core"):
            message = f"the node has {_over_cap(node.size, 'bytes', 'nodeByteCap', cap)}"
            cure = f"split it, or {_CUT_CURE}"
            yield Problem(node.path, 1, message, cure, excess=node.size - cap)


def description_cap(context: LawContext) -> Iterator[Problem]:
    """A description is within `descByteCap`, unless it is in the archive or the ledger.

    Every reader of the index pays for it.
    """
    cap = context.config.desc_byte_cap
    for node in _large_nodes(context):
        size = size_of(node.description)
        if size > cap and node.tier not in UNCAPPED:
            message = f"the description has {_over_cap(size, 'bytes', 'descByteCap', cap)}"
            problem = context.at_key(node, "description", message, "move the detail into the body")
            yield problem._replace(excess=size - cap)


def tripwire_cap(context: LawContext) -> Iterator[Problem]:
    """The tripwire table is within `tripwireTokenCap`.

    It is paid for at every boot, and a long list of warnings is not heeded.
    """
    tokens = tripwire_tokens(context.graph)
    cap = context.config.tripwire_token_cap
    if tokens > cap:
        message = f"the tripwire table has {_over_cap(tokens, 'tokens', 'tripwireTokenCap', cap)}"
        cure = "shorten triggers, or `otto review NAME stand-down` the rarest"
        yield Problem(TRIPWIRES, 1, message, cure, excess=tokens - cap)


def boot_cap(context: LawContext) -> Iterator[Problem]:
    """The boot text, with the lines that name its files, is within `bootByteCap`.

    Many files that are each under their own cap can still fill a prompt.
    """
    parts = required_parts(context.graph)
    size = size_of(join(parts))
    cap = context.config.boot_byte_cap
    if size > cap:
        largest = max(parts, key=lambda part: len(part.text)).path
        message = f"boot has {_over_cap(size, 'bytes', 'bootByteCap', cap)}"
        if largest == ERRATA:
            cure = "work the errata into the core and state, "
            cure += f"then stamp them with `{ERRATA_THROUGH}:`"
        else:
            cure = "shorten the state or move some of it into notes, "
            cure += f"starting with {printable(largest)}"
        yield Problem(CORE, 1, message, cure, excess=size - cap)


def core_measures(graph: Graph, core: NodeInfo) -> list[Measure]:
    config = graph.config
    return [
        Measure(core.tokens, "tokens", "coreTokenCap", config.core_token_cap),
        Measure(lines_of(graph.unmasked_text(core)), "lines", "coreLineCap", config.core_line_cap),
        Measure(core.size, "bytes", "coreByteCap", config.core_byte_cap),
    ]


def tripwire_tokens(graph: Graph) -> int:
    return tokens_of("\n".join([*tripwire_lines(graph), ""]))


def _large_nodes(context: LawContext) -> list[NodeInfo]:
    """The nodes that may be over `nodeByteCap` or `descByteCap`.

    The cached `LARGE` group is based on the default caps, so a lower cap needs every node.
    """
    node_bytes, description_bytes = context.config.node_byte_cap, context.config.desc_byte_cap
    if node_bytes < DEFAULTS.node_byte_cap or description_bytes < DEFAULTS.desc_byte_cap:
        return context.nodes
    return context.nodes_at(context.graph.by_path.group(LARGE))


def _over_cap(amount: int, unit: str, setting: str, cap: int) -> str:
    """A size and its cap in words, as in "30,000 bytes (nodeByteCap is 24,576)"."""
    return f"{amount:,} {unit} ({setting} is {cap:,})"
