"""At the start of a session or a subagent: give the boot, and to a session any news."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.boots import context_boot
from otto.hosts.call import Call
from otto.hosts.news import open_requests, recurring_failure, unwrapped_session
from otto.wiring.host import START


def answer(call: Call) -> str:
    if call.is_echo:
        return ""
    if call.payload.get("source") in ("compact", "clear"):
        with suppress(OSError, OttoError):
            call.markers.forget(call.context_key)
    news = _news(call) if call.moment == START and not call.agent else ""
    return context_boot(call, beside=news) + news


def _news(call: Call) -> str:
    """What the traces of other sessions hold for this one."""
    graphs = [graph for scope in call.scopes for _, graph in scope.graph.with_lobes()]
    items = []
    with suppress(OSError, OttoError):  # an agent gets its boot even where no trace can be kept
        items.append(open_requests(call.markers, call.trace_key))
        if not call.home.is_personal:
            items.append(unwrapped_session(call.home.graph, call.traces, call.trace_key))
            items.append(recurring_failure(graphs, call.traces))
    return "".join(f"\n{item}\n" for item in items if item)
