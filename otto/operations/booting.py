"""Compiling a graph's boot payload, and what it costs."""

from typing import NamedTuple

from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA
from otto.laws import judge
from otto.laws.law import LawContext
from otto.layouts.paths import PERSONAL, REVIEW, TRIPWIRES
from otto.operations.code_check import LAW, CodeCheck
from otto.operations.host_loads import HostLoad, host_loads
from otto.render.boot import Part, lobe_parts, optional_parts, recent_past
from otto.render.budget import Payload, compile_payload
from otto.text.lines import size_of, tokens_of


class Cost(NamedTuple):
    """The size of a text that goes into a prompt."""

    bytes: int
    tokens: int


def payload_of(
    graph: Graph,
    budget: int | None = None,
    top: int = 0,
    rollups: bool = False,
    personal: Graph | None = None,
    prefix: str = "",
    code: CodeCheck | None = None,
) -> Payload:
    """The system-prompt text, in parts. `budget`, `top` and `rollups` are flags of `otto boot`.

    The `personal` graph takes only the room that the project's own rules leave. `prefix` goes
    before every path, for a graph that is not the project's. With `code`, the notice also tells
    of stale references.
    """
    hottest = []
    if top:
        from otto.usage.verdicts import Usage  # slow to import, and a plain boot needs none of it

        hottest = Usage(graph).hottest(top)
    optional = lobe_parts(graph)
    if personal:
        optional += parts_under(PERSONAL, personal, code)
    optional += optional_parts(graph, hottest, recent_past(graph) if rollups else [])
    findings = _findings_at_boot(graph) + (_stale_at_boot(graph, code) if code else [])
    return compile_payload(graph, findings, optional, budget, prefix)


def parts_under(prefix: str, graph: Graph, code: CodeCheck | None) -> list[Part]:
    """The boot of a lobe or of the personal graph, to go beside a project's.

    It has no review queue and no empty tripwire table. State comes last, and so is dropped first.
    """
    left_out = {REVIEW} if graph.armed else {REVIEW, TRIPWIRES}
    parts = payload_of(graph, prefix=prefix, code=code).parts
    parts = [part for part in parts if part.path.removeprefix(prefix) not in left_out]
    state = graph.paths_in("state")
    return sorted(parts, key=lambda part: part.path.removeprefix(prefix) in state)


def text_cost(text: str) -> Cost:
    return Cost(size_of(text), tokens_of(text))


def boot_cost(graph: Graph) -> Cost:
    """What a plain `otto boot` costs. A graph with no core cannot boot, and costs nothing.

    A project's instructions cost what they do on the host that loads the most.
    """
    if graph.layout.is_project:
        return heaviest(host_loads(graph))
    return text_cost("" if graph.lacks_core else payload_of(graph).text)


def heaviest(loads: list[HostLoad]) -> Cost:
    """What every session costs on the host that loads the most."""
    return max((Cost(load.bytes, load.tokens) for load in loads), default=Cost(0, 0))


def _findings_at_boot(graph: Graph) -> list[Finding]:
    """The findings that the payload tells of: errors and hidden text in what it loads.

    Other warnings are left out, so that the payload does not change with the date.
    """
    loaded = list(graph.always_loaded)
    errata = graph.by_path.get(ERRATA)
    if errata and errata.tier == "ledger":
        loaded.append(errata)
    findings = judge(LawContext(graph, loaded)) + _lost_tripwires(graph)
    return [
        finding for finding in findings if finding.level == ERROR or finding.law == "hidden-text"
    ]


def _stale_at_boot(graph: Graph, code: CodeCheck) -> list[Finding]:
    """The stale references in what boot loads, and in the gotchas, which may no longer fire.

    The first of each node goes before the others, as the notice shows only a few.
    """
    paths = [*graph.paths_in("core"), *graph.paths_in("state"), *graph.paths_in("gotcha")]
    findings = judge(LawContext(graph, [], stale=code.stale_in(graph, paths)), [LAW])
    firsts = {finding.path: finding for finding in reversed(findings)}
    return sorted(findings, key=lambda finding: finding is not firsts[finding.path])


def _lost_tripwires(graph: Graph) -> list[Finding]:
    """The findings on gotchas that may lack a trigger only because they could not be read."""
    suspects = [
        node for node in graph.faulty if node.tier == "gotcha" and not node.text_of("trigger")
    ]
    findings = judge(LawContext(graph, suspects), ("frontmatter", "unreadable"))
    return [finding for finding in findings if finding.path in graph.by_path]
