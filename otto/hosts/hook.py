"""`otto hook HOST`: one event in, one answer out. It always exits 0.

It runs around every tool call, and importing is most of what that costs. So this file and
`tool_hooks` import a module only when an event needs it. tests/bench/hooks.py measures the result.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Approval, Call, Continuation, Denial
from otto.hosts.known import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    SUBAGENT,
    TOOL_FAILED,
    TURN_END,
)
from otto.tripwires.events import run_marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from otto.hosts.known import Json

_INPUT_LIMIT = 64 * 1024 * 1024
# For each event, the module and the function that handle it.
_HANDLERS = {
    BEFORE_TOOL: ("tool_hooks", "before_tool"),
    AFTER_TOOL: ("tool_hooks", "after_tool"),
    TOOL_FAILED: ("tool_hooks", "after_tool"),
    START: ("start_hook", "at_start"),
    SUBAGENT: ("start_hook", "at_start"),
    PROMPT: ("prompt_hook", "at_prompt"),
    TURN_END: ("turn_hook", "at_turn_end"),
    COMPACTION: ("pending", "at_compaction"),
    END: ("end_hook", "at_end"),
}


def main(argv: list[str]) -> int:
    """Answer the event on stdin. An error is reported on stderr, and the exit code is still 0."""
    try:
        call = Call(argv, _read_payload())
        handler = _handler_for(call)
        if call.is_plugin and all(scope.is_personal for scope in call.scopes):
            return 0  # the plugin also runs in projects that do not use Otto
        _record_run(call)
        if text := handler(call):
            sys.stdout.write(json.dumps(_answer(call, text)) + "\n")
            sys.stdout.flush()
    except Exception as error:  # whatever is wrong, the agent's work goes on
        _report(error)
    return 0


def _read_payload() -> Json:
    cure = "a host sends one event on stdin"
    try:
        payload = json.loads(sys.stdin.buffer.read(_INPUT_LIMIT))
    except ValueError as error:
        raise OttoError(f"the input is not JSON ({error})", cure) from None
    if not isinstance(payload, dict):
        raise OttoError("the input is not a JSON object", cure)
    return payload


def _handler_for(call: Call) -> Callable[[Call], str]:
    """Import and return the function that handles the call's event."""
    if call.event not in _HANDLERS:
        name = call.payload.get("hook_event_name")
        cause = f"the hook_event_name {name!r} is not one that Otto answers"
        raise OttoError(cause, "`otto install` sets up those that it does")
    name, function = _HANDLERS[call.event]
    module = __import__(f"otto.hosts.{name}", fromlist=[function])  # spares importing `importlib`
    handler: Callable[[Call], str] = getattr(module, function)
    return handler


def _answer(call: Call, text: str) -> Json:
    """A handler's text as the host's JSON."""
    if isinstance(text, Denial):
        return call.host.denial(call.event_name, text)
    if isinstance(text, Continuation):
        return call.host.continuation(call.event_name, text)
    if isinstance(text, Approval):  # only Claude Code is given one
        decision = {"permissionDecision": "allow", "permissionDecisionReason": text}
        return {"hookSpecificOutput": {"hookEventName": call.event_name, **decision}}
    return call.host.context(call.event_name, text)


def _record_run(call: Call) -> None:
    """Touch the host's last-run marker, which `status` reads."""
    file = f"{call.marker_folder}/{run_marker(call.host.name)}"
    if os.path.islink(file):  # it could lead to any file
        return
    try:
        os.utime(file)
    except OSError:  # most likely the file is not there yet
        with suppress(OSError, OttoError):
            call.markers.record_first_run(call.host.name)


def _report(error: Exception) -> None:
    from otto.text.secrets import mask
    from otto.text.terminal import notify

    cause = str(error) if isinstance(error, OttoError) else f"{type(error).__name__}: {error}"
    notify([f"the hook did nothing: {mask(cause)[:500]}"])
