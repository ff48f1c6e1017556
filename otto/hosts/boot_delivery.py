"""Giving a context each part of its boot once, in answers that fit the host's size limit.

A marker records what the context has been given. So a long boot is spread over several hooks, and
a resumed session gets only what has changed.
"""

from __future__ import annotations

import shutil
from bisect import bisect_left

from otto.checks.code_check import CALL_TIMEOUT, TimedCheck
from otto.checks.law import LawContext
from otto.checks.laws import check
from otto.graph import files
from otto.graph.boot_parts import BootPart, join
from otto.graph.graph import require_core
from otto.graph.layouts import MARKDOWN, REVIEW
from otto.hosts.call import Call
from otto.hosts.hook_line import format_line, own_program
from otto.hosts.known import START, SUBAGENT
from otto.hosts.live_transcript import gemini_opening, has_text, history
from otto.hosts.scope import Scope
from otto.recall.boot import parts_under, payload_of
from otto.text.display import listed, printable
from otto.text.lines import measure
from otto.tripwires.events import checksum
from otto.tripwires.session import Session, state_lines

GIVEN = "given of the boot "  # with a graph's prefix, the occasion of its marker
_CHANGED = "The memory has changed since you were given it. This replaces the earlier text.\n"
_CONTINUED = "\n[The memory goes on in its part {}. If that does not arrive, run `otto boot`.]\n"
_CONTINUATION = "[Part {} of the memory]\n"


class Delivery:
    """The text that one answer gives of some parts, and whether that completes them.

    `given` has, for each path, the checksum of the part that the context has, and how many of its
    characters. `number` counts the answers of a delivery that is not yet complete.
    """

    def __init__(self, given: dict[str, tuple[str, int]], number: int = 1) -> None:
        self.given = given
        self.number = number
        self.is_complete = False

    def next_text(self, parts: list[BootPart], size_limit: int, unit: str) -> str:
        """As much as fits of what the context lacks. It is then recorded as given."""
        rests = [BootPart(part.path, part.text[self._length_given(part) :]) for part in parts]
        text = join(rests)
        opening = _CONTINUATION.format(self.number) if self.number > 1 else ""
        opening += self._news_of_changes(parts)
        self.is_complete = measure(opening + text, unit) < size_limit
        closing = "" if self.is_complete else _CONTINUED.format(self.number + 1)
        if closing:
            text = _first_lines(text, size_limit - measure(opening + closing, unit), unit)
            if not text:
                return ""
        self._record(parts, len(text))
        self.number = self.number + 1 if closing else 1
        return opening + text + closing

    def _length_given(self, part: BootPart) -> int:
        given_checksum, length = self.given.get(part.path, ("", 0))
        return length if given_checksum == checksum(part.text) else 0

    def _news_of_changes(self, parts: list[BootPart]) -> str:
        """The lines that say that files which the context was given have changed, or are gone."""
        paths = {part.path for part in parts}
        gone = [path for path in self.given if path not in paths and path.endswith(MARKDOWN)]
        text = f"These files are no longer in the memory's boot: {listed(gone)}\n" if gone else ""
        if any(part.path in self.given and not self._length_given(part) for part in parts):
            text += _CHANGED
        return text

    def _record(self, parts: list[BootPart], new_length: int) -> None:
        """Record that the next `new_length` characters have been given."""
        given = {}
        for part in parts:
            old_length = self._length_given(part)
            added = min(new_length, len(part.text) - old_length)
            new_length -= added
            if old_length + added:
                given[part.path] = (checksum(part.text), old_length + added)
        self.given = given


def deliver_boot(call: Call, other_text: str, code: TimedCheck) -> tuple[str, bool]:
    """The next text of the boot that fits beside `other_text`, and whether that completes it."""
    parts = boot_of(call.scopes, call.is_subagent, code)
    delivery = _load(call, "")
    paths = {part.path for part in parts}
    if call.host.boot_client:  # leave out what the MCP server has put before the first prompt
        opening = gemini_opening(call.payload)
        served = {part.path for part in parts if has_text(opening, part.text)}
        parts = [part for part in parts if part.path not in served]
        delivery.given = {path: had for path, had in delivery.given.items() if path not in served}
    elif not delivery.given:
        delivery.given = _inherited(call, parts)
    text = _next_text(call, delivery, parts, other_text + code.timeout_notice)
    text += code.timeout_notice if text else ""
    for scope in call.scopes if delivery.is_complete else ():
        _record_given_state(call, scope, paths)
    call.markers.add_to_marker(call.context_key, GIVEN, [delivery.given, delivery.number])
    return text, delivery.is_complete


def deliver_lobe(call: Call, lobe: Scope, other_text: str) -> tuple[str, bool]:
    """The same as `deliver_boot`, for the boot of a lobe."""
    opening = (
        f"Work in {listed(lobe.covers or [])} has a memory of its own. "
        f"To write to it, run `otto` with --dir {printable(files.portable(lobe.root))}\n"
    )
    code = TimedCheck(CALL_TIMEOUT)
    parts = _for_agent(parts_under(lobe.prefix, lobe.graph, code), [lobe], call.is_subagent)
    parts = [BootPart("opening", opening + code.timeout_notice), *parts]
    delivery = _load(call, lobe.prefix)
    text = _next_text(call, delivery, parts, other_text)
    if delivery.is_complete:
        _record_given_state(call, lobe, {part.path for part in parts})
    record = [delivery.given, delivery.number]
    call.markers.add_to_marker(call.context_key, GIVEN + lobe.prefix, record)
    return text, delivery.is_complete


def _record_given_state(call: Call, scope: Scope, given_paths: set[str]) -> None:
    """Record which state the session has been given, so that it may replace that and no other."""
    graph = scope.graph
    paths = [node.path for node in graph.state if scope.prefix + node.path in given_paths]
    if graph.layout.is_editable and (paths or not scope.prefix):
        Session(graph.root, graph.layout, call.trace_key).see(state_lines(graph, paths))


def boot_without_markers(call: Call, code: TimedCheck) -> str:
    """Where nothing can be recorded: the share of the boot that this hook's `--part` names."""
    parts = boot_of(call.scopes, call.is_subagent, code)
    delivery = Delivery({})
    texts = [_next_text(call, delivery, parts, "") for _ in range(int(call.flags.get("--part", 1)))]
    return texts[-1]


def boot_for_server(scopes: list[Scope]) -> str:
    """The boot text that an MCP server gives as its instructions."""
    return join(boot_of(scopes, is_subagent=False, code=TimedCheck(CALL_TIMEOUT))) if scopes else ""


def boot_of(scopes: list[Scope], is_subagent: bool, code: TimedCheck) -> list[BootPart]:
    """The parts of `otto boot`, and those that only a hook adds."""
    main, *others = scopes
    require_core(main.graph)
    personal = others[0].graph if others else None
    parts = payload_of(main.graph, personal=personal, prefix=main.prefix, code=code).parts
    parts = _for_agent(parts, scopes, is_subagent)
    if not shutil.which("otto"):
        line = printable(format_line(own_program()))
        parts.append(BootPart("program", f"\nIn a shell, run `otto` as `{line}`.\n"))
    return parts


def _for_agent(parts: list[BootPart], scopes: list[Scope], is_subagent: bool) -> list[BootPart]:
    """For a subagent, the parts less state and reviews. For others, with a line on stale state.

    Only a hook adds that line, so that the output of `otto boot` does not change from day to day.
    """
    if is_subagent:
        state = [scope.prefix + path for scope in scopes for path in scope.graph.paths_in("state")]
        return [part for part in parts if part.path not in (*state, scopes[0].prefix + REVIEW)]
    paths = {part.path for part in parts}
    if stale := [path for scope in scopes for path in _stale_paths(scope) if path in paths]:
        line = f"\nThis state is stale, so check it before you rely on it: {listed(stale)}\n"
        return [*parts, BootPart("stale state", line)]
    return parts


def _stale_paths(scope: Scope) -> list[str]:
    findings = check(LawContext(scope.graph, scope.graph.paths_in("state")), ["state-stale"])
    return [scope.prefix + finding.path for finding in findings]


def _load(call: Call, prefix: str) -> Delivery:
    records = call.markers.values_in_marker(call.context_key, GIVEN + prefix)
    return Delivery(*records[-1]) if records else Delivery({})


def _inherited(call: Call, parts: list[BootPart]) -> dict[str, tuple[str, int]]:
    """The parts that a new context has already, in a history that was copied from another."""
    is_fork = call.host.forks_subagents if call.event == SUBAGENT else call.is_resumed
    copied = history(call.payload) if is_fork else ""
    return {path: (checksum(text), len(text)) for path, text in parts if has_text(copied, text)}


def _next_text(call: Call, delivery: Delivery, parts: list[BootPart], other_text: str) -> str:
    host = call.host
    size_limit = host.size_limit
    if call.event in (START, SUBAGENT):  # with `--room`, `install` has raised the host's limit
        size_limit = int(call.flags.get("--room", host.start_size_limit or size_limit))
    size_limit -= measure(other_text, host.size_unit)
    return delivery.next_text(parts, size_limit, host.size_unit)


def _first_lines(text: str, size_limit: int, unit: str) -> str:
    """The longest start of a text under the limit. It ends with a line, unless that is long."""
    lengths = range(min(len(text), size_limit))
    too_long = bisect_left(lengths, size_limit, key=lambda length: measure(text[:length], unit))
    start = text[: max(0, too_long - 1)]
    line_end = start.rfind("\n") + 1
    return start[:line_end] if line_end > len(start) * 0.8 else start
