"""The hook at the start of a session or a subagent: the boot text, within the host's size limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress

from otto.checks.code_check import AT_A_CALL, AT_BOOT, TimedCheck
from otto.checks.law import LawContext
from otto.checks.laws import check
from otto.errors import OttoError
from otto.graph import files
from otto.graph.boot_parts import NOTES, BootPart, join, note_parts, under
from otto.graph.graph import Graph, require_core
from otto.graph.layouts import MARKDOWN, PERSONAL, REVIEW
from otto.graph.node import NodeInfo
from otto.graph.starter import is_starter_core
from otto.hosts.call import Call
from otto.hosts.known import START, SUBAGENT
from otto.hosts.news import open_requests, recurring_failure, unwrapped_session
from otto.hosts.scope import Scope
from otto.recall.boot import parts_under, payload_of
from otto.text.display import listed, printable
from otto.text.lines import measure

# The boot as a hook gives it: as much as the host has room for, and the names of the rest.

_HEAD_LINES = 12  # of a file in boot: its frame and its frontmatter
_MAX_REFUSED = 100  # once so many parts have not fitted, the room is as good as full
_NOTE_LIST_SHARES = (0.7, 0.4, 0.1, 0.04)  # of `noteListTokenCap`, tried in turn
_SHARE_IN_PARTIAL_BOOT = 0.1
# The order in which the parts of a boot get room.
_COMPILED, _RULES, _PERSONAL_COMPILED, _OTHER_FILES, _PERSONAL_FILES = range(5)


def context_boot(call: Call, beside: str) -> str:
    """The boot for a context that has none, leaving room for another text."""
    main, *others = call.scopes
    require_core(main.graph)
    personal = others[0].graph if others else None
    code = TimedCheck(AT_BOOT)
    parts = payload_of(main.graph, personal=personal, prefix=main.prefix, code=code).parts
    return _Boot(call, call.scopes, parts).text(code.timeout_notice, beside)


def lobe_boot(call: Call, lobe: Scope, beside: str) -> str:
    """The boot of a lobe that the agent has just reached, leaving room for another text."""
    opening = (
        f"Work in {listed(lobe.covers or [])} has a memory of its own. "
        f"To write to it, run `otto` with --dir {printable(files.portable(lobe.root))}\n"
    )
    code = TimedCheck(AT_A_CALL)
    parts = parts_under(lobe.prefix, lobe.graph, code)
    return _Boot(call, [call.main, lobe], parts).text(opening + code.timeout_notice, beside)


class _Boot:
    """The parts of a boot, which are from these graphs. A subagent gets no state and no reviews."""

    def __init__(self, call: Call, scopes: list[Scope], parts: list[BootPart]) -> None:
        self._call = call
        self._scopes = scopes
        self._nodes: dict[str, NodeInfo] = {
            scope.prefix + node.path: node for scope in scopes for node in scope.graph.always_loaded
        }
        if call.agent or call.event == SUBAGENT:
            state = [path for path, node in self._nodes.items() if node.tier == "state"]
            left_out = {*state, call.main.prefix + REVIEW}
            parts = [part for part in parts if part.path not in left_out]
        self._parts = parts

    def text(self, opening: str, beside: str) -> str:
        host = self._call.host
        size_limit = int(self._call.flags.get("--room", host.size_limit))
        closing = self._staleness()

        def fits(text: str) -> bool:
            return measure(opening + text + closing + beside, host.size_unit) < size_limit

        return opening + self._fitted(fits) + closing

    def _staleness(self) -> str:
        """A line on the state that is too old. `boot` has none, so as not to change by the day."""
        given = {part.path for part in self._parts}
        stale = [scope.prefix + path for scope in self._scopes for path in _stale(scope.graph)]
        if paths := [path for path in stale if path in given]:
            return f"\nThis state is stale, so check it before you rely on it: {listed(paths)}\n"
        return ""

    def _fitted(self, fits: Callable[[str], bool]) -> str:
        """The whole boot if it fits, with shorter lists of notes if need be.

        Otherwise the parts that do fit, and the paths of the rest.
        """
        if fits(whole := join(self._parts)):
            return whole
        if fits(without_lists := join(self._with_shorter_lists(0))):
            texts = (join(self._with_shorter_lists(share)) for share in _NOTE_LIST_SHARES)
            return next(filter(fits, texts), without_lists)
        self._parts = self._with_shorter_lists(_SHARE_IN_PARTIAL_BOOT)
        kept: list[BootPart] = []
        for tried, part in enumerate(sorted(self._parts, key=self._priority)):
            if fits(self._partial([*kept, part])):
                kept.append(part)
            elif tried - len(kept) > _MAX_REFUSED:
                break
        text = self._partial(kept)
        for part in self._parts:
            if part not in kept and self._priority(part) == _RULES:
                # Some of its rules are better than none.
                return text + _first_lines(part.text, lambda start: fits(text + start))
        return text

    def _with_shorter_lists(self, share: float) -> list[BootPart]:
        """The parts, with each list of notes made again within a share of its cap."""
        scopes = {scope.prefix + NOTES: scope for scope in self._scopes}
        parts = []
        for part in self._parts:
            if scope := scopes.get(part.path):
                parts += [under(scope.prefix, short) for short in note_parts(scope.graph, share)]
            else:
                parts.append(part)
        return parts

    def _priority(self, part: BootPart) -> int:
        """When a part gets room. What is compiled goes first, since it has no file to read.

        The user's own rules, as after an import, go before a core that is still Otto's template.
        """
        node = self._nodes.get(part.path)
        if part.path.startswith(PERSONAL) and not self._call.main.is_personal:
            return _PERSONAL_FILES if node else _PERSONAL_COMPILED
        if not node:
            return _COMPILED
        if node.tier == "core" and not is_starter_core(part.text):
            return _RULES
        return _OTHER_FILES

    def _partial(self, kept: list[BootPart]) -> str:
        """The parts that are kept, after a line that tells the agent to read the others."""
        root = printable(files.portable(self._call.main.root))
        kept_paths = {part.path for part in kept}
        missing = [part for part in self._parts if part.path not in kept_paths]
        rest = [self._file_of(part) for part in missing if part.path.endswith(MARKDOWN)]
        text = join(part for part in self._parts if part.path in kept_paths)
        return (
            f"The memory is too large to give here in full. Read these files in {root} "
            f"before any work: {listed(rest, 60)}\n{text}"
        )

    def _file_of(self, part: BootPart) -> str:
        """A part's path in the project's graph, or its whole path in the personal one."""
        if not part.path.startswith(PERSONAL):
            return part.path
        return f"{files.portable(self._call.scopes[-1].root)}/{part.path.removeprefix(PERSONAL)}"


def _stale(graph: Graph) -> list[str]:
    findings = check(LawContext(graph, graph.paths_in("state")), ["state-stale"])
    return [finding.path for finding in findings]


def _first_lines(text: str, fits: Callable[[str], bool]) -> str:
    """As many whole lines as fit with a note that more follow. Nothing if that is only a few."""
    lines = text.splitlines(keepends=True)

    def cut_to(count: int) -> str:
        return "".join(lines[:count]) + "\n(Cut short here. Read the rest in the file.)\n"

    too_many = bisect_left(range(len(lines)), True, key=lambda count: not fits(cut_to(count)))
    most = too_many - 1
    return cut_to(most) if most > _HEAD_LINES else ""


# At the start of a session or a subagent: give the boot, and to a session any news.


def at_start(call: Call) -> str:
    if call.is_duplicate:
        return ""
    if call.payload.get("source") in ("compact", "clear"):
        with suppress(OSError, OttoError):
            call.markers.clear_markers(call.context_key)
    news = _news(call) if call.event == START and not call.agent else ""
    return context_boot(call, beside=news) + news


def _news(call: Call) -> str:
    """What the traces of other sessions hold for this one."""
    graphs = [graph for scope in call.scopes for _, graph in scope.graph.with_lobes()]
    items = []
    with suppress(OSError, OttoError):  # an agent gets its boot even where no trace can be kept
        items.append(open_requests(call.markers, call.trace_key))
        if not call.main.is_personal:
            items.append(unwrapped_session(call.main.graph, call.traces, call.trace_key))
            items.append(recurring_failure(graphs, call.traces))
    return "".join(f"\n{item}\n" for item in items if item)
