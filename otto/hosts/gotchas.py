"""Showing gotchas to the model: to stop a tool call, after one, or at the end of a turn."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from otto.checks.code.stale import stale_warning
from otto.checks.code_check import CALL_TIMEOUT, TimedCheck
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.node import NodeInfo
from otto.hosts.call import Call, Denial
from otto.hosts.scope import Scope
from otto.hosts.session_work import changing_work
from otto.text.display import listed, printable, shorten
from otto.text.frontmatter import body_of
from otto.tripwires.events import FAILED, checksum
from otto.tripwires.rules import rule_in, stop_occasion
from otto.tripwires.work import OVERRIDDEN, key_of
from otto.usage.recording import record_use

if TYPE_CHECKING:
    from otto.tripwires.failures import ShellCall

_MAX_GOTCHA_CHARS = 2500
_MAX_EVIDENCE_CHARS = 400
_MAX_GIVEN_WHOLE = 3
_SECONDS_FOR_A_REPLY = 2


class Gotcha(NamedTuple):
    """A gotcha, its graph, the prefix that its path is shown with, and why it applies now."""

    node: NodeInfo
    graph: Graph
    prefix: str
    evidence: Sequence[str] = ()

    @property
    def path(self) -> str:
        return self.prefix + self.node.path


def stop(call: Call, firing: dict[Scope, dict[str, list[str]]]) -> str:
    """Deny a call for the gotchas in `firing`, or return "" to allow it.

    `firing` has the evidence of each gotcha, by graph and by path. A gotcha with `always` stops
    every call. Any other stops calls until the model can have read it. If nothing can be saved,
    those and any with `needs` only warn, or the call could never pass.
    """
    gotchas = [gotcha for scope, found in firing.items() for gotcha in _still_active(scope, found)]
    stopping = [gotcha for gotcha in gotchas if gotcha.node.is_always]
    if gotchas and call.is_duplicate:  # Otto's other hook decides, and gives the gotchas' text
        return Denial(_reason(stopping[0].node)) if stopping else ""
    once = [gotcha for gotcha in gotchas if not gotcha.node.is_always]
    try:
        stopping += [gotcha for gotcha in once if _still_stops(call, gotcha)]
        _record_stops(call, gotchas, stopping)
    except (OSError, OttoError):
        stopping = [gotcha for gotcha in stopping if not gotcha.node.list_of("needs")]
        if not stopping:
            return _message_with(call, "The memory has a warning about this call.", gotchas)
    return Denial(_message_with(call, _reason(stopping[0].node), stopping)) if stopping else ""


def remind(call: Call, opening: str, keys: list[str]) -> str:
    """The text of the gotchas with these `key_of`, and of what their `then` still awaits."""
    gotchas = []
    for key in keys:
        if found := call.gotcha_with_key(key):
            scope, path = found
            if owed := call.work.owed(key, scope.rule_cache.rules[path]["then"]):
                gotchas += _still_active(scope, {path: [f"`{glob}` has not run" for glob in owed]})
    return _message_with(call, opening, gotchas) if gotchas else ""


def _still_active(scope: Scope, evidence: dict[str, list[str]]) -> list[Gotcha]:
    """The gotchas at the paths in `evidence`, less any superseded since they were cached."""
    if scope.seems_unchanged:  # so none is newly superseded, and the other nodes need not be loaded
        graph = scope.partial_graph(list(evidence))
        nodes = graph.tier("gotcha")
    else:
        graph = scope.graph
        nodes = graph.active_gotchas
    nodes = [node for node in nodes if node.path in evidence]
    return [Gotcha(node, graph, scope.prefix, evidence[node.path]) for node in nodes]


def explain(call: Call, scopes: list[Scope], shell_call: "ShellCall", completes_fix: bool) -> str:
    """The text of the gotchas that explain a call's output, less those that were shown before.

    If no gotcha explains it, and the call met or fixed a recurring failure, a proposal for a new
    one. The failure is the last in the session's trace. Empty if there is nothing to say.
    """
    # These are slow to import, and a stop or a read needs neither.
    from otto.hosts.news import propose_for_failure
    from otto.tripwires.symptoms import SymptomFinder

    graphs = {scope.prefix: scope.partial_graph(scope.rule_cache.gotchas) for scope in scopes}
    gotchas = [
        Gotcha(node, graph, prefix)
        for prefix, graph in graphs.items()
        for node in SymptomFinder.of(graph).gotchas_for(shell_call)
    ]
    if gotchas:
        unseen = [gotcha for gotcha in gotchas if _mark_offered(call, gotcha)]
        return _message_with(call, "The memory has a note on this error.", unseen) if unseen else ""
    if call.main.is_personal or not (shell_call.has_failed or completes_fix):
        return ""
    with suppress(OSError, OttoError):
        for event in reversed(call.traces.events(call.trace_key)):
            if event.kind == FAILED:
                return propose_for_failure([*graphs.values()], call.traces, call.trace_key, event)
    return ""


def count_use(call: Call, graph: Graph, paths: list[str], fired: bool = False) -> None:
    """Record a read of the node at each path. Other paths are ignored.

    `fired` says that Otto showed a gotcha, and not that the agent chose to read it.
    """
    node_paths = [path for path in paths if path in graph.by_path]
    details = {"via": "hook", "session": call.session[:100], "fired": fired}
    with suppress(OttoError):
        record_use(GraphSet(graph), node_paths, details)


def _still_stops(call: Call, gotcha: Gotcha) -> bool:
    """Whether a gotcha without `always` stops this call. Records the stop, or that it was read."""
    occasion = stop_occasion(gotcha.path, rule_in(gotcha.node), call.work)
    action = checksum(call.action)
    stops = call.markers.values_in_marker(call.context_key, f"stopped {occasion}")
    if stops and _has_read_stop(call, gotcha, stops[0][0], is_retry=action in dict(stops).values()):
        call.markers.first_time(call.context_key, occasion)
        return False
    call.markers.add_to_marker(call.context_key, f"stopped {occasion}", [time.time(), action])
    return True


def _record_stops(call: Call, firing: list[Gotcha], stopping: list[Gotcha]) -> None:
    """Open a stop for each gotcha in `stopping`, and close those that the call overrides.

    It overrides a stop by passing although the gotcha fires, or with `always` by being repeated.
    """
    with changing_work(call) as work:
        for gotcha in firing:
            action = call.action if gotcha.node.is_always else ""
            stop_id = checksum(f"{call.agent} {gotcha.path} {action}")
            if gotcha.node.is_always or gotcha not in stopping:
                work.close_stop(stop_id, OVERRIDDEN)
            if gotcha in stopping:
                work.open_stop(stop_id, key_of(gotcha.path), gotcha.node.list_of("needs"))


def _has_read_stop(call: Call, gotcha: Gotcha, stopped: float, is_retry: bool) -> bool:
    """Whether the model made this call in a later reply than the one that was stopped.

    Where the host does not tell, that is assumed if it repeats a stopped call, or comes much later.
    """
    seconds_since = time.time() - stopped  # taken first, since the host's answer may take a while
    with suppress(LookupError, TypeError, ValueError, AttributeError):  # an unknown format
        has_replied = call.host.has_replied(call.payload, stopped, gotcha.node.name)
        if has_replied is not None:
            return has_replied
    return is_retry or not 0 <= seconds_since < _SECONDS_FOR_A_REPLY


def _mark_offered(call: Call, gotcha: Gotcha) -> bool:
    """Record that a gotcha was offered to this agent. False if it already was."""
    try:
        return call.markers.first_time(call.context_key, f"offered {gotcha.path}")
    except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
        return True


def _message_with(call: Call, opening: str, gotchas: list[Gotcha]) -> str:
    """An opening line, then the first few gotchas in full and the names of the rest."""
    code = TimedCheck(CALL_TIMEOUT)
    paragraphs = [
        opening,
        *(_full_text(call, gotcha, code) for gotcha in gotchas[:_MAX_GIVEN_WHOLE]),
    ]
    if rest := [f"[[{other.node.name}]] ({other.path})" for other in gotchas[_MAX_GIVEN_WHOLE:]]:
        paragraphs.append(f"These gotchas match too, so read them first: {listed(rest, most=60)}")
    return "\n\n".join(paragraphs) + code.timeout_notice


def _full_text(call: Call, gotcha: Gotcha, code: TimedCheck) -> str:
    """A gotcha's title, warnings of stale references, evidence and body. Also counts a read."""
    node = gotcha.node
    count_use(call, gotcha.graph, [node.path], fired=True)
    body = shorten(body_of(gotcha.graph.text(node.path)).strip(), _MAX_GOTCHA_CHARS)
    title = f"Gotcha [[{node.name}]] ({printable(gotcha.path)}): {node.description}"
    warnings = stale_warning(code.stale_in(gotcha.graph, [node.path]))
    lines = [title, *(f"WARNING: {warning}" for warning in warnings)]
    if gotcha.evidence:
        lines.append(f"Now: {shorten(printable('; '.join(gotcha.evidence)), _MAX_EVIDENCE_CHARS)}.")
    return "\n".join([*lines, body])


def _reason(gotcha: NodeInfo) -> str:
    """What a stop tells the model first: whether to try again, and what would pass."""
    if not gotcha.is_always:
        return "Otto stopped this call once, to show this. The same call will now pass."
    if gotcha.list_of("needs"):
        return f"Otto stops this call until what [[{gotcha.name}]] needs has succeeded."
    reason = f"Otto stops this call every time, because of [[{gotcha.name}]]."
    if unless := gotcha.list_of("unless"):
        reason += f" It lets through a command that fits {listed(unless)}"
    return reason
