"""The boot payload: what an agent reads as it wakes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from otto.catalog.node import Node, stem_of
from otto.errors import OttoError
from otto.graph.findings import Finding
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, Ledger
from otto.graph.supersession import superseded_mark
from otto.layouts.paths import REVIEW, TRIPWIRES
from otto.layouts.periods import periods_of
from otto.render.index import tripwire_lines
from otto.render.review import open_reviews, review_lines
from otto.text.dates import day_in
from otto.text.display import printable, shorten
from otto.text.lines import size_of, tokens_of
from otto.text.secrets import mask

NOTICE = "NOTICE"
HOT = "HOT NODES"
_NOTICE_FINDINGS = 5
_SECOND_CHANCES = 100
_MOST_REVIEWS = 3  # the whole queue is in _REVIEW.md
# Anything that starts a line and looks like the frame around a file.
_SEPARATOR = (
    r"(?<![^\n\v\f\x1c-\x1e\x85\u2028\u2029])([^\w\n\\=]{0,20})(?=={3,99}[^\n=][^\n]{0,1000}?={3})"
)


class Part(NamedTuple):
    """One file of the payload, in its frame."""

    path: str
    text: str


class Payload(NamedTuple):
    parts: list[Part]
    omitted: list[str]

    @property
    def text(self) -> str:
        return join(self.parts)


def frame(path: str, text: str) -> Part:
    if "===" in text:
        text = re.sub(_SEPARATOR, _disarm, text)
    return Part(path, f"\n===== {printable(path)} =====\n\n{mask(text)}\n")


def _disarm(found: re.Match[str]) -> str:
    return found[0] + "\\"


def frame_lines(path: str, lines: Iterable[str]) -> Part:
    return frame(path, "\n".join([*lines, ""]))


def join(parts: Iterable[Part]) -> str:
    return "".join([part.text for part in parts])


def required_parts(graph: Graph) -> list[Part]:
    """What every boot holds, and `bootByteCap` bounds."""
    if not graph.layout.is_ours:
        return [frame(node.path, _as_its_host_loads(graph, node)) for node in graph.always_loaded]
    nodes = [_node_part(graph, node) for node in graph.always_loaded]
    return [*nodes, frame_lines(TRIPWIRES, tripwire_lines(graph)), *_errata(graph)]


def _as_its_host_loads(graph: Graph, node: Node) -> str:
    from otto.catalog.foreign import loaded_by_host

    return loaded_by_host(graph.layout, graph.unmasked_text(node))


def _errata(graph: Graph) -> list[Part]:
    blocks = [block._replace(seal=None).written() for block in Ledger(graph).errata_tail()]
    heading = "These corrections override every other file.\n"
    return [frame(ERRATA, "\n".join([heading, *blocks]))] if blocks else []


def optional_parts(graph: Graph, hottest: list[Node], past: list[Node]) -> list[Part]:
    """What fills the room that the cap leaves, most important first."""
    entries, waiting = open_reviews(graph)
    shown = entries[:_MOST_REVIEWS]
    waiting += len(entries) - len(shown)
    parts = [frame_lines(REVIEW, review_lines(shown, waiting))] if shown else []
    parts += [_node_part(graph, node) for node in past]
    pointers = [_pointer(graph, node) for node in hottest]
    return [*parts, frame_lines(HOT, pointers)] if pointers else parts


def _pointer(graph: Graph, node: Node) -> str:
    mark = superseded_mark(graph.superseded_by(node.path))
    return printable(f"- [[{node.name}]] ({node.path}) — {node.description}{mark}")


def _node_part(graph: Graph, node: Node) -> Part:
    text = graph.unmasked_text(node)
    if successor := graph.superseded_by(node.path):
        text = f"WARNING: this is superseded by [[{successor}]].\n{text}"
    return frame(node.path, text)


def recent_past(graph: Graph) -> list[Node]:
    """Today's logs, then the rollups of this week and of this month."""
    today = graph.now.date()
    paths = [period.path(graph.layout) for period in periods_of(today)[:2]]
    logs = [one for one in graph.tier("episode") if (day_in(stem_of(one.path)) or one.day) == today]
    return logs + [graph.by_path[path] for path in paths if path in graph.by_path]


def compile_payload(
    graph: Graph, findings: list[Finding], optional: list[Part], budget: int | None = None
) -> Payload:
    """The parts that fit the cap and the budget, then a notice of trouble and of the rest."""
    parts, omitted = required_parts(graph), list[str]()
    room = graph.config.boot_byte_cap - size_of(join(parts))
    for part in optional:
        if size_of(part.text) <= room and not _is_outranked(graph, part.path, omitted):
            parts.append(part)
            room -= size_of(part.text)
        else:
            omitted.append(part.path)
    payload = Payload(parts + _notice(findings, omitted), omitted)
    if budget is None or tokens_of(payload.text) <= budget:
        return payload
    firm = {part.path for part in parts} - {part.path for part in optional}
    return _within(budget, parts, _expendable(graph, parts), firm, findings, omitted)


def _is_outranked(graph: Graph, path: str, omitted: list[str]) -> bool:
    """The month's rollup is never kept in place of the week's."""
    week, month, _ = (period.path(graph.layout) for period in periods_of(graph.now.date()))
    return path == month and week in omitted


def _expendable(graph: Graph, parts: list[Part]) -> list[str]:
    """The paths that a budget may leave out, least important first.

    Tripwires and errata go last, since an agent cannot ask for a warning that it never saw.
    """

    def age(node: Node) -> tuple[float, int]:
        updated = node.time_of("updated")
        return updated.timestamp() if updated else 0, -node.size

    state = [node.path for node in sorted(graph.tier("state"), key=age)]
    last = [part.path for part in parts if part.path in (TRIPWIRES, ERRATA)]
    extras = [part.path for part in parts[len(graph.always_loaded) + len(last) :]]
    return [*reversed(extras), *state, *last]


def _within(
    budget: int,
    parts: list[Part],
    expendable: list[str],
    firm: set[str],
    findings: list[Finding],
    over_cap: list[str],
) -> Payload:
    def without(paths: list[str], brief: bool = False) -> Payload:
        gone, omitted = set(paths), over_cap + paths
        kept = [part for part in parts if part.path not in gone]
        return Payload(kept + _notice(findings, omitted, brief), omitted)

    def fits(paths: list[str]) -> bool:
        return tokens_of(without(paths).text) <= budget

    count = bisect_left(range(len(expendable) + 1), True, key=lambda n: fits(expendable[:n]))
    if count > len(expendable):
        payload = without(expendable, brief=True)
        if (least := tokens_of(payload.text)) > budget:
            message = f"a budget of {budget} tokens is too small for the core and a notice"
            raise OttoError(message, f"give --budget {least} or more, or shorten the core")
        return payload
    left_out = expendable[:count]
    # A large file may have made room for small ones.
    for path in reversed(left_out[-_SECOND_CHANCES:]):
        rest = [other for other in left_out if other != path]
        if path in firm and fits(rest):
            left_out = rest
    return without(left_out)


def _notice(findings: list[Finding], omitted: list[str], brief: bool = False) -> list[Part]:
    lines = []
    if findings:
        lines.append("This memory breaks its laws; `otto validate` gives each cure.")
        shown = [] if brief else findings[:_NOTICE_FINDINGS]
        lines += [
            shorten(f"- {one.path}:{one.line} {one.law}: {one.message}", 200) for one in shown
        ]
        if shown and len(findings) > len(shown):
            lines.append(f"- and {len(findings) - len(shown)} more")
    if omitted:
        names = ", ".join(omitted)
        if brief and len(omitted) > 3:
            names = f"{len(omitted)} files, which `otto status` lists"
        lines.append(f"Left out for lack of room: {names}")
    return [frame_lines(NOTICE, map(printable, lines))] if lines else []
