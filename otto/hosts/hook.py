"""`otto hook HOST`: one event in on stdin, one answer out. It never fails, and never grants.

It runs around every tool call, and importing is most of what that costs. So this file, and
`before_tool` and `after_tool`, import a module only when an event needs it.
tests/bench/hooks.py measures the result.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from importlib import import_module

from otto.errors import OttoError
from otto.hosts.call import Call, Denial
from otto.hosts.known import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    SUBAGENT,
    TOOL_FAILED,
)
from otto.tripwires.events import run_marker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from otto.hosts.known import Json

_INPUT_LIMIT = 64 * 1024 * 1024
# For each event, the module and the function that answer it.
_HOOKS = {
    BEFORE_TOOL: ("tool_hooks", "before_tool"),
    AFTER_TOOL: ("tool_hooks", "after_tool"),
    TOOL_FAILED: ("tool_hooks", "after_tool"),
    START: ("start_hook", "at_start"),
    SUBAGENT: ("start_hook", "at_start"),
    PROMPT: ("prompt_hook", "at_prompt"),
    COMPACTION: ("pending", "at_compaction"),
    END: ("end_hook", "at_end"),
}


def main(argv: list[str]) -> int:
    try:
        call = Call(argv, _read_payload())
        before_tool = _answerer_for(call)
        _note_run(call)
        if text := before_tool(call):
            wrap = call.host.denial if isinstance(text, Denial) else call.host.context
            sys.stdout.write(json.dumps(wrap(call.event_name, text)) + "\n")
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


def _answerer_for(call: Call) -> Callable[[Call], str]:
    """The function that answers at the call's moment of the session."""
    if call.event not in _HOOKS:
        name = call.payload.get("hook_event_name")
        cause = f"the hook_event_name {name!r} is not one that Otto answers"
        raise OttoError(cause, "`otto install` sets up those that it does")
    module, function = _HOOKS[call.event]
    hook: Callable[[Call], str] = getattr(import_module(f"otto.hosts.{module}"), function)
    return hook


def _note_run(call: Call) -> None:
    """Leave the time and the session of this run, for `status` and `wrap`, if that can be done."""
    file = f"{call.marker_folder}/{run_marker(call.host.name)}"
    key = "" if call.event == END else call.trace_key  # a later wrap is not that session's
    if os.path.islink(file):
        return
    try:
        with open(file, "r+b", buffering=0) as stream:  # to empty it first would wait for the disk
            stream.write(f"{key}\n".encode())
    except OSError:
        with suppress(OSError, OttoError):
            call.markers.record_first_run(call.host.name, key)


def _report(error: Exception) -> None:
    """Say on stderr why the hook did nothing."""
    from otto.text.secrets import mask
    from otto.text.terminal import notify

    cause = str(error) if isinstance(error, OttoError) else f"{type(error).__name__}: {error}"
    notify([f"the hook did nothing: {mask(cause)[:500]}"])
