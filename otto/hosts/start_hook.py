"""The hook at the start of a session or a subagent: the boot text, within the host's size limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from contextlib import suppress

from otto.checks.code_check import BOOT_TIMEOUT, CALL_TIMEOUT, TimedCheck
from otto.checks.law import LawContext
from otto.checks.laws import check
from otto.errors import OttoError
from otto.graph import files
from otto.graph.boot_parts import NOTES, BootPart, join, note_parts, with_prefix
from otto.graph.graph import require_core
from otto.graph.layouts import MARKDOWN, PERSONAL, REVIEW
from otto.graph.node import NodeInfo
from otto.graph.starter import is_starter_core
from otto.hosts.call import Call
from otto.hosts.known import START, SUBAGENT
from otto.hosts.news import propose_at_start, take_open_requests, unwrapped_session
from otto.hosts.scope import Scope
from otto.recall.boot import parts_under, payload_of
from otto.text.display import listed, printable
from otto.text.lines import measure

_HEAD_LINES = 12  # of a file in boot: its header and its frontmatter
_MAX_SKIPPED = 100  # once so many parts have not fitted, no more are tried
_NOTE_LIST_SHARES = (0.7, 0.4, 0.1, 0.04)  # of `noteListTokenCap`, tried in turn
_SHARE_IN_PARTIAL_BOOT = 0.1
# The priorities of a boot's parts when not all fit, highest first.
_GENERATED, _CORE, _PERSONAL_GENERATED, _OTHER_FILES, _PERSONAL_FILES = range(5)


def at_start(call: Call) -> str:
    """The boot for a new session or subagent. A session also gets news of other sessions."""
    if call.is_duplicate:
        return ""
    if call.payload.get("source") in ("compact", "clear"):  # the agent has lost what it was shown
        with suppress(OSError, OttoError):
            call.markers.clear_markers(call.context_key)
    is_subagent = call.event != START or call.agent
    news = "" if is_subagent else _news(call)
    return context_boot(call, other_text=news) + news


def context_boot(call: Call, other_text: str) -> str:
    """The boot text, cut so that it fits the host's size limit together with `other_text`."""
    main, *others = call.scopes
    require_core(main.graph)
    personal = others[0].graph if others else None
    code = TimedCheck(BOOT_TIMEOUT)
    parts = payload_of(main.graph, personal=personal, prefix=main.prefix, code=code).parts
    return _LimitedBoot(call, call.scopes, parts).text(code.timeout_notice, other_text)


def lobe_boot(call: Call, lobe: Scope, other_text: str) -> str:
    """A lobe's boot text, cut so that it fits the host's size limit together with `other_text`."""
    opening = (
        f"Work in {listed(lobe.covers or [])} has a memory of its own. "
        f"To write to it, run `otto` with --dir {printable(files.portable(lobe.root))}\n"
    )
    code = TimedCheck(CALL_TIMEOUT)
    parts = parts_under(lobe.prefix, lobe.graph, code)
    return _LimitedBoot(call, [call.main, lobe], parts).text(
        opening + code.timeout_notice, other_text
    )


class _LimitedBoot:
    """Fits the parts of a boot into the host's size limit. A subagent gets no state or reviews."""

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

    def text(self, opening: str, other_text: str) -> str:
        """`opening` and as much of the boot as fits in one answer with `other_text`."""
        host = self._call.host
        size_limit = int(self._call.flags.get("--room", host.size_limit))  # `install` may raise it
        closing = self._stale_warning()

        def fits(text: str) -> bool:
            return measure(opening + text + closing + other_text, host.size_unit) < size_limit

        return opening + self._fit(fits) + closing

    def _stale_warning(self) -> str:
        """A line that names the stale state files in this boot, or empty if there are none.

        Only the hook adds it, so that the output of `otto boot` does not change from day to day.
        """
        given = {part.path for part in self._parts}
        stale = [path for scope in self._scopes for path in _stale_paths(scope)]
        if paths := [path for path in stale if path in given]:
            return f"\nThis state is stale, so check it before you rely on it: {listed(paths)}\n"
        return ""

    def _fit(self, fits: Callable[[str], bool]) -> str:
        """The fullest boot that `fits` accepts: whole, with shorter lists of notes, or partial."""
        if fits(whole := join(self._parts)):
            return whole
        if fits(without_lists := join(self._with_shorter_lists(0))):
            texts = (join(self._with_shorter_lists(share)) for share in _NOTE_LIST_SHARES)
            return next(filter(fits, texts), without_lists)
        self._parts = self._with_shorter_lists(_SHARE_IN_PARTIAL_BOOT)
        return self._fit_by_priority(fits)

    def _fit_by_priority(self, fits: Callable[[str], bool]) -> str:
        """The most important parts that fit, and the paths of the files that were left out."""
        kept: list[BootPart] = []
        for tried, part in enumerate(sorted(self._parts, key=self._priority)):
            if fits(self._partial_boot([*kept, part])):
                kept.append(part)
            elif tried - len(kept) > _MAX_SKIPPED:
                break
        text = self._partial_boot(kept)
        for part in self._parts:
            if part not in kept and self._priority(part) == _CORE:
                # The start of a core that is too large is better than none of it.
                return text + _first_lines(part.text, lambda start: fits(text + start))
        return text

    def _with_shorter_lists(self, share: float) -> list[BootPart]:
        """The parts, with each list of notes rebuilt within a share of its cap. 0 drops them."""
        scopes = {scope.prefix + NOTES: scope for scope in self._scopes}
        parts = []
        for part in self._parts:
            if scope := scopes.get(part.path):
                shorter = note_parts(scope.graph, share)
                parts += [with_prefix(scope.prefix, note_list) for note_list in shorter]
            else:
                parts.append(part)
        return parts

    def _priority(self, part: BootPart) -> int:
        """A part's rank when not all parts fit. The lowest is kept first.

        Generated parts lead, since the agent cannot read them from a file. A core that is still the
        starter template ranks as an ordinary file.
        """
        node = self._nodes.get(part.path)
        if part.path.startswith(PERSONAL) and not self._call.main.is_personal:
            return _PERSONAL_FILES if node else _PERSONAL_GENERATED
        if not node:  # such as the tripwire table
            return _GENERATED
        if node.tier == "core" and not is_starter_core(part.text):
            return _CORE
        return _OTHER_FILES

    def _partial_boot(self, kept: list[BootPart]) -> str:
        """The `kept` parts, after a line that tells the agent which other files to read."""
        root = printable(files.portable(self._call.main.root))
        kept_paths = {part.path for part in kept}
        missing = [part for part in self._parts if part.path not in kept_paths]
        rest = [self._file_of(part) for part in missing if part.path.endswith(MARKDOWN)]
        text = join(part for part in self._parts if part.path in kept_paths)
        return (
            f"The memory is too large to give here in full. Read these files in {root} "
            f"before any work: {listed(rest, most=60)}\n{text}"
        )

    def _file_of(self, part: BootPart) -> str:
        """A part's path in the project's graph, or its whole path in the personal one."""
        if not part.path.startswith(PERSONAL):
            return part.path
        personal = self._call.scopes[-1]
        return f"{files.portable(personal.root)}/{part.path.removeprefix(PERSONAL)}"


def _stale_paths(scope: Scope) -> list[str]:
    findings = check(LawContext(scope.graph, scope.graph.paths_in("state")), ["state-stale"])
    return [scope.prefix + finding.path for finding in findings]


def _first_lines(text: str, fits: Callable[[str], bool]) -> str:
    """The most lines of a file that fit, and a note of the cut. Empty if only its header fits."""
    lines = text.splitlines(keepends=True)

    def cut_to(count: int) -> str:
        return "".join(lines[:count]) + "\n(Cut short here. Read the rest in the file.)\n"

    # A binary search for the first count of lines that does not fit.
    too_many = bisect_left(range(len(lines)), True, key=lambda count: not fits(cut_to(count)))
    most = too_many - 1
    return cut_to(most) if most > _HEAD_LINES else ""


def _news(call: Call) -> str:
    """What to tell a new session of others: unsaved requests and work, and a recurring failure."""
    graphs = [graph for scope in call.scopes for _, graph in scope.graph.with_lobes()]
    items = []
    with suppress(OSError, OttoError):  # an agent gets its boot even where no trace can be kept
        items.append(take_open_requests(call.markers, call.trace_key))
        if not call.main.is_personal:
            items.append(unwrapped_session(call.main.graph, call.traces, call.trace_key))
            items.append(propose_at_start(graphs, call.traces))
    return "".join(f"\n{item}\n" for item in items if item)
