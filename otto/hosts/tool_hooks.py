"""The hooks before and after a tool call.

Most calls need no answer. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from otto.errors import OttoError
from otto.graph import files
from otto.hosts.call import Call, commands_for, files_for, is_reached, scopes_near
from otto.hosts.known import EDITOR, READER, SHELL, TOOL_FAILED
from otto.hosts.pending import with_pending
from otto.hosts.scope import Scope
from otto.tripwires.events import (
    FIXED,
    Event,
    read_events,
    since_open_failure,
    trace_file_name,
    trace_folder,
)
from otto.tripwires.result import (
    FAILED,
    UNFINISHED,
    UNKNOWN,
    WORKED,
    Result,
    is_unfinished,
    status_of,
)
from otto.tripwires.rules import edit_action, fired, nearby
from otto.tripwires.tool_input import MAX_COMMAND_LENGTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.tripwires.failures import ShellCall


# Before a tool call: stop it if a gotcha's `match` fits it.
#
# Most calls fit none. The imports inside functions keep those calls quick.

_TOO_LONG = (
    f"Otto checked only the first {MAX_COMMAND_LENGTH:,} characters of this command for gotchas."
)


def before_tool(call: Call) -> str:
    """The reason to stop the call. Failing that, any context that is owed."""
    if call.tool_kind not in (SHELL, EDITOR):
        return ""
    firing = {scope: paths for scope in scopes_near(call) if (paths := _may_stop(call, scope))}
    if firing:
        from otto.hosts.gotchas import stop

        if reason := stop(call, firing):
            return reason
    return with_pending(call, _TOO_LONG if len(call.command) > MAX_COMMAND_LENGTH else "")


def _may_stop(call: Call, scope: Scope) -> list[str]:
    """The paths of a graph's rules that fire, leaving out those that have had their one stop."""
    # What the tool is about to do, as `otto trip` would be told: a command, or `edit FILE`.
    texts = [call.command] if call.command else [*map(edit_action, files_for(call, scope))]
    armed = {
        path: rule
        for path, rule in nearby(scope.rule_cache.rules, texts).items()
        if rule["always"] or not call.has_marker(scope.prefix + path)
    }
    if not armed:
        return []
    return fired(armed, texts, call.is_powershell, commands_for(call, scope))


# How a tool call ended, from what a host sends after it.
#
# The forms of all hosts are understood, since they take over each other's.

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
    if call.event == TOOL_FAILED:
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
    if call.host.has_failure_event:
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


# After a tool call: count reads, check edits of the graph, and follow failures to their fixes.
#
# Most calls need none of that. The imports inside functions keep those calls quick.

_USES_PERSONAL = r"--personal|OTTO_PERSONAL|\botto[ .](?:boot|search|read|context|trip)\b"


def after_tool(call: Call) -> str:
    text = ""
    if call.tool_kind == SHELL:
        text = _after_command(call, result_of(call))
    elif call.tool_kind == EDITOR and result_of(call).status != FAILED:
        text = _after_edit(call)
    elif call.tool_kind == READER and call.event != TOOL_FAILED:
        _count_reads(call, call.files)
    return with_pending(call, text)


def _after_command(call: Call, result: Result) -> str:
    """A command may have read nodes, shown a gotcha's symptom, failed, or mended a failure."""
    line = call.command
    folder = trace_folder(call.main.root, call.main.layout)
    events = read_events(f"{folder}/{trace_file_name(call.trace_key)}")
    since_failure = since_open_failure(events)
    scopes = scopes_near(call)
    may_show_symptom = bool(result.output) and any(
        result.has_any(scope.rule_cache.needles) for scope in scopes
    )
    if not (since_failure or may_show_symptom or ".md" in line or result.may_be_failure(line)):
        return ""
    from otto.tripwires.failures import ShellCall
    from otto.tripwires.shell_command import markdown_read_by

    shell_call = ShellCall(line, result, call.is_powershell)
    if result.status != FAILED:
        names = map(os.path.expanduser, markdown_read_by(shell_call.commands))
        _count_reads(call, [os.path.join(call.cwd, name) for name in names])
    has_fixed = False
    if since_failure or shell_call.has_failed:
        has_fixed = _trace(call, shell_call, since_failure)
    if not (has_fixed or shell_call.has_failed or (may_show_symptom and shell_call.own_output)):
        return ""
    from otto.hosts.gotchas import explain

    reached = [scope for scope in scopes if is_reached(call, scope)]
    return explain(call, reached, shell_call, has_fixed)


def _trace(call: Call, shell_call: ShellCall, since_failure: list[Event]) -> bool:
    """Trace a failure, or an attempt to mend one. True if that made a mend worth keeping."""
    from otto.tripwires.fixes import event_for

    traced = event_for(shell_call, since_failure)
    if not traced or _is_personal(call) or call.is_duplicate:
        return False
    try:
        event = call.traces.add(call.trace_key, *traced)
    except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
        return False
    if event.kind != FIXED:
        return False
    from otto.tripwires.fixes import fix_of

    return fix_of([*since_failure, event]) is not None


def _is_personal(call: Call) -> bool:
    """Whether a call is kept out of the project's traces, as it may hold the personal graph's text.

    That is so if it names that graph, or recalls from it. With no project's graph, every call is.
    """
    personal = call.scopes[-1]
    if not personal.is_personal:
        return False
    if personal is call.main or files.is_inside(personal.root, call.cwd):
        return True
    path = personal.root.removeprefix(os.path.expanduser("~"))
    return path in call.command or bool(call.command and re.search(_USES_PERSONAL, call.command))


def _count_reads(call: Call, read_files: list[str]) -> None:
    """Count those of the files that are nodes as used, each in its own graph or lobe."""
    for scope in call.scopes:
        if not any(map(scope.path_of, read_files)):
            continue
        for main in (scope, *scope.lobes):
            paths = filter(None, map(main.path_of, read_files))
            node_paths = [path for path in paths if main.layout.is_memory(path)]
            if node_paths and not call.is_duplicate:
                from otto.hosts.gotchas import count_use

                count_use(call, main.graph_of(node_paths), node_paths)


def _after_edit(call: Call) -> str:
    """The laws that an edit inside a graph has broken. An edit outside them is traced."""
    reports = []
    outside = list(call.files)
    for scope in call.scopes:
        paths = [*filter(None, map(scope.path_of, outside))]
        if paths:
            from otto.hosts.edit_check import report_on_edit

            reports.append(report_on_edit(scope, paths))
            outside = [file for file in outside if not scope.path_of(file)]
    if outside and not _is_personal(call):
        _trace_changes(call, outside)
    report = "\n".join(filter(None, reports))
    return "" if not report or call.is_duplicate else report


def _trace_changes(call: Call, changed: list[str]) -> None:
    with suppress(OSError, OttoError):  # the agent's work goes on where no trace can be kept
        for file in changed:
            subject = files.relative(file, call.cwd) if files.is_inside(call.cwd, file) else file
            call.traces.add_change(call.trace_key, subject)
