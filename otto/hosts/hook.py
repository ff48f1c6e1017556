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

from otto.errors import OttoError
from otto.hosts.call import Call, Denial
from otto.usage.events import run_marker
from otto.wiring.host import (
    AFTER_TOOL,
    BEFORE_TOOL,
    COMPACTION,
    END,
    PROMPT,
    START,
    SUBAGENT,
    TOOL_FAILED,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from otto.wiring.host import Json

_INPUT_LIMIT = 64 * 1024 * 1024


def main(argv: list[str]) -> int:
    try:
        call = Call(argv, _read_payload())
        answer = _answerer_for(call)
        _note_run(call)
        if text := answer(call):
            wrap = call.host.denial if isinstance(text, Denial) else call.host.context
            sys.stdout.write(json.dumps(wrap(call.event, text)) + "\n")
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
    if call.moment == BEFORE_TOOL:
        from otto.hosts.moments.before_tool import answer
    elif call.moment in (AFTER_TOOL, TOOL_FAILED):
        from otto.hosts.moments.after_tool import answer
    elif call.moment in (START, SUBAGENT):
        from otto.hosts.moments.start import answer
    elif call.moment == PROMPT:
        from otto.hosts.moments.prompt import answer
    elif call.moment == COMPACTION:
        from otto.hosts.moments.compaction import answer
    elif call.moment == END:
        from otto.hosts.moments.end import answer
    else:
        event = call.payload.get("hook_event_name")
        cause = f"the hook_event_name {event!r} is not one that Otto answers"
        raise OttoError(cause, "`otto install` sets up those that it does")
    return answer


def _note_run(call: Call) -> None:
    """Leave the time and the session of this run, for `status` and `wrap`, if that can be done."""
    file = f"{call.marker_folder}/{run_marker(call.host.name)}"
    key = "" if call.moment == END else call.trace_key  # a later wrap is not that session's
    if os.path.islink(file):
        return
    try:
        with open(file, "r+b", buffering=0) as stream:  # to empty it first would wait for the disk
            stream.write(f"{key}\n".encode())
    except OSError:
        with suppress(OSError, OttoError):
            call.markers.note_first_run(call.host.name, key)


def _report(error: Exception) -> None:
    """Say on stderr why the hook did nothing."""
    from otto.output import notify
    from otto.text.secrets import mask

    cause = str(error) if isinstance(error, OttoError) else f"{type(error).__name__}: {error}"
    notify([f"the hook did nothing: {mask(cause)[:500]}"])
