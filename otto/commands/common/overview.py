"""The figures that `status` prints and the page shows."""

from typing import NamedTuple

from otto.checks.code_check import CodeCheck
from otto.checks.laws import LAWS, check_with_lobes
from otto.checks.size_laws import Measure, core_measures, tripwire_tokens
from otto.graph.boot_parts import BootPart
from otto.graph.graph import Graph
from otto.graph.host_limits import shares_of_limits
from otto.graph.host_loads import HostLoad, host_loads
from otto.graph.layouts import TRIPWIRES
from otto.graph.lock import unfinished
from otto.recall.boot import Payload, heaviest, payload_of
from otto.text.lines import Cost, size_of, text_cost, tokens_of
from otto.text.problems import Finding
from otto.usage.librarian import Usage

# Each file of the boot payload, measured against its caps.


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


def _boot_file(graph: Graph, part: BootPart) -> BootFile:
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
    if not graph.layout.needs_core:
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


# The figures that `status` prints and the page shows.


class Overview(NamedTuple):
    """What a graph costs and needs. The findings are those of `validate --check`."""

    payload: Payload
    boot: Cost
    files: list[BootFile]
    loads: list[HostLoad]
    findings: list[Finding]
    usage: Usage
    notices: list[str]


def overview_of(graph: Graph) -> Overview:
    code = CodeCheck()
    payload = payload_of(graph, code=code)
    findings = check_with_lobes(graph, list(LAWS), code=code)
    usage = Usage(graph)
    loads = host_loads(graph)
    return Overview(
        payload=payload,
        boot=heaviest(loads) if graph.layout.is_project else text_cost(payload.text),
        files=boot_files(graph, payload),
        loads=loads,
        findings=findings,
        usage=usage,
        notices=usage.notices + unfinished(graph.root) + code.notices,
    )
