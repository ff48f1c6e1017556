"""Each file of the boot payload, measured against its caps."""

from typing import NamedTuple

from otto.catalog.host_limits import shares_of_limits
from otto.graph.graph import Graph
from otto.laws.sizes import core_measures, tripwire_tokens
from otto.layouts.paths import TRIPWIRES
from otto.render.boot import Part
from otto.render.budget import Payload
from otto.text.lines import size_of, tokens_of


class BootFile(NamedTuple):
    """One file of the payload. `cap` is the setting that it is nearest to, and `used` its share."""

    path: str
    bytes: int
    tokens: int
    cap: str | None
    used: float | None


def boot_files(graph: Graph, payload: Payload) -> list[BootFile]:
    return [_boot_file(graph, part) for part in payload.parts]


def _boot_file(graph: Graph, part: Part) -> BootFile:
    file = BootFile(part.path, size_of(part.text), tokens_of(part.text), cap=None, used=None)
    shares = _shares_of_caps(graph, part.path)
    if not shares:
        return file
    used, cap = max((share, name) for name, share in shares.items())
    return file._replace(cap=cap, used=round(used, 3))


def _shares_of_caps(graph: Graph, path: str) -> dict[str, float]:
    """How much the file uses of each cap that applies to it: `{"nodeByteCap": 0.25}`."""
    node = graph.by_path.get(path)
    if node is None:
        if path != TRIPWIRES:
            return {}
        return {"tripwireTokenCap": _share(tripwire_tokens(graph), graph.config.tripwire_token_cap)}
    if not graph.layout.is_ours:
        shares = shares_of_limits(graph.layout, graph.unmasked_text(node))
        return {f"the host's {limit}": share for limit, share in shares.items()}
    if node.tier == "core":
        return {name: _share(used, cap) for used, _, name, cap in core_measures(graph, node)}
    return {"nodeByteCap": _share(node.size, graph.config.node_byte_cap)}


def _share(used: int, cap: int) -> float:
    return used / max(1, cap)
