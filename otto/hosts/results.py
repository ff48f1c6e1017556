"""How a tool call ended, from what a host sends after it.

The forms of all hosts are understood, since they take over each other's.
"""

from __future__ import annotations

import re

from otto.failures.result import (
    FAILED,
    UNFINISHED,
    UNKNOWN,
    WORKED,
    Result,
    is_unfinished,
    status_of,
)
from otto.hosts.call import Call
from otto.wiring.host import TOOL_FAILED

_OUTPUT_KEYS = ("llmContent", "output", "stdout", "stderr")
# What Gemini CLI and Codex write around a command's own output.
_FRAME = r"""(?mx)
    ^ </?untrusted_context> $ | ^ Output:[ ]? | ^ \w+:[ ]\((?:none|empty)\) $
  | ^ (?: Command | Directory | Signal | Background[ ]PIDs | Process[ ]Group[ ]PGID | Wall[ ]time
        | Chunk[ ]ID | Original[ ]token[ ]count ) :[ ] .*
"""
# Copilot ends an output with a line such as `<exited with exit code 0>`.
_LAST_LINE = r"<[^<>\n]{0,80} with exit code (-?\d{1,10})>\s*\Z"
_EXIT_CODE = r"(?m)^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,10})\b"
_UNFINISHED = r"""(?mx) ^ \[? (?:
    Signal:[ ]\w | Process[ ]running[ ]with | aborted[ ]by[ ]user | Operation[ ]Cancelled
  | [Cc]ommand[ ] (?: timed[ ]out | was[ ](?:automatically[ ])?cancelled
                    | (?: moved[ ]to | is[ ]running[ ]in ) [ ]background )
)"""


def result_of(call: Call) -> Result:
    if call.moment == TOOL_FAILED:
        status = UNFINISHED if call.payload.get("is_interrupt") else FAILED
        return Result(str(call.payload.get("error") or ""), status)
    response = call.payload.get("tool_response")
    fields = response if isinstance(response, dict) else {"output": response}
    error = fields.get("error")
    outputs = [fields.get(key) for key in _OUTPUT_KEYS]
    outputs.append(error.get("message") if isinstance(error, dict) else error)
    text = "\n".join(output for output in outputs if output and isinstance(output, str))
    if is_unfinished(fields) or call.payload["tool_input"].get("run_in_background"):
        return Result(text, UNFINISHED)
    if call.host.reports_failure_apart:
        return Result(text, WORKED)  # a failure would have been an event of its own
    exit_code = fields.get("exit_code", fields.get("exitCode"))
    if isinstance(exit_code, int):
        return Result(text, status_of(exit_code))
    if " with exit code " in text and (last_line := re.search(_LAST_LINE, text)):
        return Result(text[: last_line.start()], status_of(int(last_line[1])))
    without_code = WORKED if call.host.reports_exit_code else UNKNOWN
    status = _status_in(text) or (FAILED if error else without_code)
    return Result(re.sub(_FRAME, "", text).strip() if "Output:" in text else text, status)


def _status_in(text: str) -> str | None:
    """The status that a host has written into the output, if it has.

    A command that prints `Exit code 1` itself is believed too, as that is mostly what it means.
    """
    if re.search(_UNFINISHED, text):
        return UNFINISHED
    codes = re.findall(_EXIT_CODE, text)
    return status_of(int(codes[-1])) if codes else None
