"""Each file of the boot payload, measured against its caps."""

from typing import NamedTuple

from otto.catalog.host_limits import shares_of_limits
from otto.graph.graph import Graph
from otto.laws.sizes import Measure, core_measures, tripwire_tokens
from otto.layouts.paths import TRIPWIRES
from otto.render.boot import Part
from otto.render.budget import Payload
from otto.text.lines import size_of, tokens_of


class BootFile(NamedTuple):
    """One file of the payload. `cap` is the setting that it is nearest to, and `used` its share.

    `limit` is that cap in words, such as "200 lines for the core".
    """

    path: str
    bytes: int
    tokens: int
    cap: str | None
    used: float | None
    limit: str | None = None


class _Share(NamedTuple):
    used: float
    cap: str
    limit: str


def boot_files(graph: Graph, payload: Payload) -> list[BootFile]:
    return [_boot_file(graph, part) for part in payload.parts]


def _boot_file(graph: Graph, part: Part) -> BootFile:
    file = BootFile(part.path, size_of(part.text), tokens_of(part.text), cap=None, used=None)
    shares = _shares_of_caps(graph, part.path)
    if not shares:
        return file
    fullest = max(shares)
    return file._replace(cap=fullest.cap, used=round(fullest.used, 3), limit=fullest.limit)


def _shares_of_caps(graph: Graph, path: str) -> list[_Share]:
    """How much the file uses of each cap that applies to it."""
    config = graph.config
    node = graph.by_path.get(path)
    if node is None:
        if path != TRIPWIRES:
            return []
        tokens = tripwire_tokens(graph)
        measure = Measure(tokens, "tokens", "tripwireTokenCap", config.tripwire_token_cap)
        return [_share(measure, "the tripwires")]
    if not graph.layout.is_ours:
        shares = shares_of_limits(graph.layout, graph.unmasked_text(node))
        return [
            _Share(used, f"the host's {limit}", f"{limit} that the host loads")
            for limit, used in shares.items()
        ]
    if node.tier == "core":
        return [_share(measure, "the core") for measure in core_measures(graph, node)]
    return [_share(Measure(node.size, "bytes", "nodeByteCap", config.node_byte_cap), "one node")]


def _share(measure: Measure, subject: str) -> _Share:
    amount, unit, setting, cap = measure
    return _Share(amount / max(1, cap), setting, f"{cap:,} {unit} for {subject}")
