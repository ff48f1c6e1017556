"""Logging how a gotcha's stops ended, for the librarian."""

from contextlib import suppress

from otto.errors import OttoError
from otto.graph.graph_set import GraphSet
from otto.hosts.call import Call
from otto.tripwires.work import HEEDED
from otto.usage.recording import record_use


def log_outcomes(call: Call, outcomes: list[tuple[str, str]]) -> None:
    """Record each gotcha's key and outcome. A heeded stop is also a credit."""
    for key, outcome in outcomes:
        if found := call.gotcha_with_key(key):
            scope, path = found
            details = {"via": "hook", "outcome": outcome, "credit": outcome == HEEDED}
            with suppress(OttoError):
                record_use(GraphSet(scope.partial_graph([path])), [path], details)
