"""After a tool call: count reads, check edits of the graph, and follow failures to their fixes.

Most calls need none of that. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from otto import files
from otto.errors import OttoError
from otto.failures.result import FAILED, Result
from otto.hosts.call import Call
from otto.hosts.owed import with_owed
from otto.hosts.reach import is_reached, scopes_near
from otto.hosts.results import result_of
from otto.usage.events import (
    FIXED,
    Event,
    events_name,
    read_events,
    since_open_failure,
    trace_folder,
)
from otto.wiring.host import EDITOR, READER, SHELL, TOOL_FAILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.failures.call import ShellCall

_USES_PERSONAL = r"--personal|OTTO_PERSONAL|\botto[ .](?:boot|search|read|context|trip)\b"


def answer(call: Call) -> str:
    text = ""
    if call.tool_kind == SHELL:
        text = _after_command(call, result_of(call))
    elif call.tool_kind == EDITOR and result_of(call).status != FAILED:
        text = _after_edit(call)
    elif call.tool_kind == READER and call.moment != TOOL_FAILED:
        _count_reads(call, call.files)
    return with_owed(call, text)


def _after_command(call: Call, result: Result) -> str:
    """A command may have read nodes, shown a gotcha's symptom, failed, or mended a failure."""
    line = call.command
    folder = trace_folder(call.home.root, call.home.layout)
    events = read_events(f"{folder}/{events_name(call.trace_key)}")
    since_failure = since_open_failure(events)
    scopes = scopes_near(call)
    may_show_symptom = bool(result.output) and any(
        result.has_any(scope.watch.needles) for scope in scopes
    )
    if not (since_failure or may_show_symptom or ".md" in line or result.may_be_failure(line)):
        return ""
    from otto.failures.call import ShellCall
    from otto.shell.looking import markdown_read_by

    shell_call = ShellCall(line, result, call.is_powershell)
    if result.status != FAILED:
        names = map(os.path.expanduser, markdown_read_by(shell_call.commands))
        _count_reads(call, [os.path.join(call.cwd, name) for name in names])
    has_mended = False
    if since_failure or shell_call.has_failed:
        has_mended = _trace(call, shell_call, since_failure)
    if not (has_mended or shell_call.has_failed or (may_show_symptom and shell_call.own_output)):
        return ""
    from otto.hosts.session import explain

    reached = [scope for scope in scopes if is_reached(call, scope)]
    return explain(call, reached, shell_call, has_mended)


def _trace(call: Call, shell_call: ShellCall, since_failure: list[Event]) -> bool:
    """Trace a failure, or an attempt to mend one. True if that made a mend worth keeping."""
    from otto.failures.attempts import event_for

    traced = event_for(shell_call, since_failure)
    if not traced or _is_personal(call) or call.is_echo:
        return False
    try:
        event = call.traces.add(call.trace_key, *traced)
    except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
        return False
    if event.kind != FIXED:
        return False
    from otto.failures.mends import mend_of

    return mend_of([*since_failure, event]) is not None


def _is_personal(call: Call) -> bool:
    """Whether a call is kept out of the project's traces, as it may hold the personal graph's text.

    That is so if it names that graph, or recalls from it. With no project's graph, every call is.
    """
    personal = call.scopes[-1]
    if not personal.is_personal:
        return False
    if personal is call.home or files.is_inside(personal.root, call.cwd):
        return True
    path = personal.root.removeprefix(os.path.expanduser("~"))
    return path in call.command or bool(call.command and re.search(_USES_PERSONAL, call.command))


def _count_reads(call: Call, read_files: list[str]) -> None:
    """Count those of the files that are nodes as used, each in its own graph or lobe."""
    for scope in call.scopes:
        if not any(map(scope.path_of, read_files)):
            continue
        for home in (scope, *scope.lobes):
            paths = filter(None, map(home.path_of, read_files))
            node_paths = [path for path in paths if home.layout.is_memory(path)]
            if node_paths and not call.is_echo:
                from otto.hosts.session import count_use

                count_use(call, home.graph_of(node_paths), node_paths)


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
    return "" if not report or call.is_echo else report


def _trace_changes(call: Call, changed: list[str]) -> None:
    with suppress(OSError, OttoError):  # the agent's work goes on where no trace can be kept
        for file in changed:
            subject = files.relative(file, call.cwd) if files.is_inside(call.cwd, file) else file
            call.traces.add_change(call.trace_key, subject)
