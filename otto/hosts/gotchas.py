"""Showing gotchas to the model: stopping a tool call, or offering them as context after one."""

import time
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
from otto.text.display import listed, printable, shorten
from otto.text.frontmatter import body_of
from otto.tripwires.events import FAILED, checksum
from otto.usage.recording import record_use

if TYPE_CHECKING:
    from otto.tripwires.failures import ShellCall

_MAX_GOTCHA_CHARS = 2500
_MAX_GIVEN_WHOLE = 3
_SECONDS_FOR_A_REPLY = 2


class Gotcha(NamedTuple):
    """A gotcha, its graph, and the prefix that its path is shown with."""

    node: NodeInfo
    graph: Graph
    prefix: str

    @property
    def path(self) -> str:
        return self.prefix + self.node.path


def stop(call: Call, firing: dict[Scope, list[str]]) -> str:
    """Deny a call for the gotchas in `firing` (their paths, by graph), or return "" to allow it.

    A gotcha with `always` stops every call. Any other stops calls until the model can have read it.
    If no marker can be saved, such gotchas only warn, or the call could never pass.
    """
    gotchas = [gotcha for scope, paths in firing.items() for gotcha in _still_active(scope, paths)]
    stopping = [gotcha for gotcha in gotchas if gotcha.node.is_always]
    if gotchas and call.is_duplicate:  # Otto's other hook decides, and gives the gotchas' text
        return Denial(_reason(stopping[0].node)) if stopping else ""
    once = [gotcha for gotcha in gotchas if not gotcha.node.is_always]
    try:
        stopping += [gotcha for gotcha in once if _still_stops(call, gotcha)]
    except (OSError, OttoError):
        if not stopping:
            return _message_with(call, "The memory has a warning about this call.", once)
    return Denial(_message_with(call, _reason(stopping[0].node), stopping)) if stopping else ""


def _still_active(scope: Scope, paths: list[str]) -> list[Gotcha]:
    """The gotchas at these paths, less any that a node has superseded since they were cached."""
    if scope.seems_unchanged:  # so none is newly superseded, and the other nodes need not be loaded
        graph = scope.partial_graph(paths)
        nodes = graph.tier("gotcha")
    else:
        graph = scope.graph
        nodes = graph.active_gotchas
    return [Gotcha(node, graph, scope.prefix) for node in nodes if node.path in paths]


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
    """Buffer a read of the node at each path, for the next wrap. Other paths are ignored.

    `fired` says that Otto showed a gotcha, and not that the agent chose to read it.
    """
    node_paths = [path for path in paths if path in graph.by_path]
    details = {"via": "hook", "session": call.session[:100], "fired": fired}
    with suppress(OttoError):
        record_use(GraphSet(graph), node_paths, details, buffered=True)


def _still_stops(call: Call, gotcha: Gotcha) -> bool:
    """Whether a gotcha without `always` stops this call. Records the stop, or that it was read."""
    occasion = f"stopped {gotcha.path}"
    action = checksum(ascii((call.command, call.files)))
    stops = call.markers.values_in_marker(call.context_key, occasion)
    if stops and _has_read_stop(call, gotcha, stops[0][0], is_retry=action in dict(stops).values()):
        call.markers.first_time(call.context_key, gotcha.path)
        return False
    call.markers.add_to_marker(call.context_key, occasion, [time.time(), action])
    return True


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
    """A gotcha's title, warnings of its stale references, and its body. Also counts a read."""
    node = gotcha.node
    count_use(call, gotcha.graph, [node.path], fired=True)
    body = shorten(body_of(gotcha.graph.text(node.path)).strip(), _MAX_GOTCHA_CHARS)
    title = f"Gotcha [[{node.name}]] ({printable(gotcha.path)}): {node.description}"
    warnings = stale_warning(code.stale_in(gotcha.graph, [node.path]))
    return "\n".join([title, *(f"WARNING: {warning}" for warning in warnings), body])


def _reason(gotcha: NodeInfo) -> str:
    """What a stop tells the model first: whether to try again, and what would pass."""
    if not gotcha.is_always:
        return "Otto stopped this call once, to show this. The same call will now pass."
    reason = f"Otto stops this call every time, because of [[{gotcha.name}]]."
    if unless := gotcha.list_of("unless"):
        reason += f" It lets through a command that fits {listed(unless)}"
    return reason
