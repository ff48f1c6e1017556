"""Fitting the parts of a boot into its cap and a budget, and saying what was left out."""

from bisect import bisect_left
from typing import NamedTuple

from otto.catalog.node import Node
from otto.errors import OttoError
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA
from otto.layouts.paths import PERSONAL, TRIPWIRES
from otto.layouts.periods import periods_of
from otto.render.boot import NOTES, Part, frame_lines, join, required_parts, under
from otto.text.display import printable, shorten
from otto.text.lines import size_of, tokens_of

NOTICE = "NOTICE"
_MOST_FINDINGS = 5
_MOST_NAMED = 3  # in a brief notice
_SECOND_CHANCES = 100


class Payload(NamedTuple):
    """The parts of a boot, and the paths of those that did not fit."""

    parts: list[Part]
    omitted: list[str]

    @property
    def text(self) -> str:
        return join(self.parts)

    @property
    def text_without_lists(self) -> str:
        """The least that a hook gives, since it shortens the lists of notes to fit its room."""
        return join(part for part in self.parts if not part.path.endswith(NOTES))


def compile_payload(
    graph: Graph, findings: list[Finding], optional: list[Part], budget: int | None, prefix: str
) -> Payload:
    """The parts that fit `bootByteCap` and the budget, then a notice of findings and omissions.

    Their paths are given under `prefix`.
    """
    required = required_parts(graph)
    room = graph.config.boot_byte_cap - size_of(join(required))
    extras, over_cap = _fill(graph, optional, room)
    fitter = _Fitter(required + extras, findings, over_cap, prefix)
    payload = fitter.without([])
    if budget is None or tokens_of(payload.text) <= budget:
        return payload
    expendable = [part.path for part in reversed(extras)] + _expendable(graph, required)
    worth_retrying = {part.path for part in required} - {part.path for part in optional}
    worth_retrying |= {part.path for part in extras if part.path.startswith(PERSONAL)}
    return fitter.within(budget, expendable, worth_retrying)


def _fill(graph: Graph, optional: list[Part], room: int) -> tuple[list[Part], list[str]]:
    """The optional parts that fit in `room` bytes, and the paths of the rest."""
    week, month, _ = (period.path(graph.layout) for period in periods_of(graph.now.date()))
    kept: list[Part] = []
    omitted: list[str] = []
    for part in optional:
        is_month_without_week = part.path == month and week in omitted
        if size_of(part.text) <= room and not is_month_without_week:
            kept.append(part)
            room -= size_of(part.text)
        else:
            omitted.append(part.path)
    return kept, omitted


def _expendable(graph: Graph, required: list[Part]) -> list[str]:
    """The paths of the required parts that a budget may leave out, the first to go first.

    The oldest state goes first. Tripwires and errata go last, since an agent cannot ask for a
    warning that it never saw.
    """

    def oldest_then_largest(node: Node) -> tuple[float, int]:
        updated = node.time_of("updated")
        return updated.timestamp() if updated else 0, -node.size

    state = [node.path for node in sorted(graph.tier("state"), key=oldest_then_largest)]
    return state + [part.path for part in required if part.path in (TRIPWIRES, ERRATA)]


class _Fitter:
    """Leaves parts out of a payload. `over_cap` are the paths that the cap left out already."""

    def __init__(
        self, parts: list[Part], findings: list[Finding], over_cap: list[str], prefix: str
    ) -> None:
        self._prefix = prefix
        self._parts = parts
        self._findings = findings
        self._over_cap = over_cap

    def without(self, paths: list[str], brief: bool = False) -> Payload:
        """The payload less the parts at these paths, with a notice that names them."""
        left_out = set(paths)
        kept = [part for part in self._parts if part.path not in left_out]
        omitted = [self._prefix + path for path in self._over_cap + paths]
        kept += _notice(self._findings, omitted, brief)
        return Payload([under(self._prefix, part) for part in kept], omitted)

    def within(self, budget: int, expendable: list[str], worth_retrying: set[str]) -> Payload:
        """The payload less as few of the first `expendable` paths as bring it within `budget`."""

        def fits(left_out: list[str]) -> bool:
            return tokens_of(self.without(left_out).text) <= budget

        counts = range(len(expendable) + 1)
        count = bisect_left(counts, True, key=lambda count: fits(expendable[:count]))
        if count not in counts:
            return self._least(budget, expendable)
        left_out = expendable[:count]
        # Leaving out a large file may have made room for small ones that went before it.
        for path in reversed(left_out[-_SECOND_CHANCES:]):
            fewer = [omitted for omitted in left_out if omitted != path]
            if path in worth_retrying and fits(fewer):
                left_out = fewer
        return self.without(left_out)

    def _least(self, budget: int, expendable: list[str]) -> Payload:
        """The core and a brief notice. Raises if even those are over the budget."""
        payload = self.without(expendable, brief=True)
        tokens = tokens_of(payload.text)
        if tokens > budget:
            message = f"a budget of {budget} tokens is too small for the core and a notice"
            raise OttoError(message, f"give --budget {tokens} or more, or shorten the core")
        return payload


def _notice(findings: list[Finding], omitted: list[str], brief: bool) -> list[Part]:
    """A part that tells of broken laws and of omitted paths, if there are any."""
    lines = []
    if findings:
        level = "errors" if any(finding.level == ERROR for finding in findings) else "warnings"
        lines.append(f"This memory has {level}; `otto validate` says how to fix them.")
    if not brief:
        for finding in findings[:_MOST_FINDINGS]:
            line = f"- {finding.path}:{finding.line} {finding.law}: {finding.message}"
            lines.append(shorten(line, 200))
        if len(findings) > _MOST_FINDINGS:
            lines.append(f"- and {len(findings) - _MOST_FINDINGS} more")
    if brief and len(omitted) > _MOST_NAMED:
        lines.append(f"Left out for lack of room: {len(omitted)} files, which `otto status` lists")
    elif omitted:
        lines.append(f"Left out for lack of room: {', '.join(omitted)}")
    return [frame_lines(NOTICE, map(printable, lines))] if lines else []
