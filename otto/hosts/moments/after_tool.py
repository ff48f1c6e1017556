"""After a tool call: count reads, check edits of the graph, and follow failures to their fixes.

Most calls need none of that. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os

from otto import files
from otto.catalog.watch import load_watch
from otto.errors import OttoError
from otto.failures.result import FAILED, Result
from otto.hosts.call import Call
from otto.hosts.host import EDITOR, PATCHER, READER, SHELL
from otto.hosts.results import result_of
from otto.usage.events import (
    FIXED,
    Event,
    events_name,
    read_events,
    session_key,
    since_open_failure,
    trace_folder,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.failures.call import ShellCall
    from otto.usage.traces import Traces


def answer(call: Call) -> str:
    result = result_of(call)
    if call.tool_kind == SHELL:
        return _after_command(call, result)
    if result.status == FAILED:
        return ""
    if call.tool_kind in (EDITOR, PATCHER):
        return _after_edit(call)
    if call.tool_kind == READER:
        _count_reads(call, call.files)
    return ""


def _after_command(call: Call, result: Result) -> str:
    """A command may have read nodes, shown a gotcha's symptom, failed, or mended a failure."""
    line = call.command
    file = f"{trace_folder(*call.place)}/{events_name(session_key(call.session))}"
    since_failure = since_open_failure(read_events(file))
    may_show_symptom = _may_show_symptom(call, result)
    if not (since_failure or may_show_symptom or ".md" in line or result.may_be_failure(line)):
        return ""
    from otto.failures.call import ShellCall
    from otto.shell.looking import markdown_read_by

    shell_call = ShellCall(line, result, call.is_powershell)
    if result.status != FAILED:
        _count_reads(call, markdown_read_by(shell_call.commands))
    has_mended = False
    if since_failure or shell_call.has_failed:
        has_mended = _trace(call, shell_call, since_failure)
    if not (has_mended or shell_call.has_failed or (may_show_symptom and shell_call.own_output)):
        return ""
    from otto.hosts.loading import gotchas_only
    from otto.hosts.session import Session

    return Session(call, gotchas_only(call)).explain(shell_call, has_mended)


def _may_show_symptom(call: Call, result: Result) -> bool:
    """False only if no gotcha has a symptom, or quotes an error, whose words are in the output."""
    if not result.output:
        return False
    root, layout = call.place
    watch = load_watch(root, layout.name)
    return not watch or result.has_any(watch.needles)


def _trace(call: Call, shell_call: ShellCall, since_failure: list[Event]) -> bool:
    """Trace a failure, or an attempt to mend one. True if that made a mend worth keeping."""
    from otto.failures.attempts import event_for

    traced = event_for(shell_call, since_failure)
    if not traced:
        return False
    try:
        event = _traces(call).add(session_key(call.session), *traced)
    except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
        return False
    if event.kind != FIXED:
        return False
    from otto.failures.mends import mend_of

    return mend_of([*since_failure, event]) is not None


def _count_reads(call: Call, read_files: list[str]) -> None:
    """Count those of the files that are nodes as used."""
    _, layout = call.place
    paths = [_path_in_graph(call, file) for file in read_files]
    node_paths = [path for path in paths if path and layout.is_memory(path)]
    if node_paths:
        from otto.hosts.loading import files_only
        from otto.hosts.session import Session

        Session(call, files_only(call, node_paths)).record_use(node_paths)


def _after_edit(call: Call) -> str:
    """The laws that an edit inside the graph has broken. An edit outside it is traced."""
    paths = []
    for name in call.files:
        file = os.path.join(call.cwd, name)
        if path := _path_in_graph(call, file):
            paths.append(path)
        else:
            subject = files.relative(file, call.cwd) if files.is_inside(call.cwd, file) else file
            _traces(call).add_change(session_key(call.session), subject)
    if not paths:
        return ""
    from otto.hosts.edit_check import report_on_edit

    return report_on_edit(call, paths)


def _path_in_graph(call: Call, name: str) -> str | None:
    """The graph's own path for a file that the agent named, or None if it is outside the graph."""
    root, _ = call.place
    file = os.path.realpath(os.path.join(call.cwd, os.path.expanduser(name)))
    return files.relative(file, root) if files.is_inside(root, file) else None


def _traces(call: Call) -> Traces:
    from otto.usage.traces import Traces

    return Traces(*call.place)
