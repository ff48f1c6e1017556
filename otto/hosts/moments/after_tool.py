"""After a tool call: count reads, check edits of the graph, and trace failures and their fixes.

Most calls need none of that. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os

from otto import files
from otto.hosts.call import Call
from otto.hosts.host import EDITOR, PATCHER, READER, SHELL
from otto.usage.events import (
    events_name,
    read_events,
    session_key,
    since_open_failure,
    trace_folder,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.usage.traces import Traces


def answer(call: Call) -> str:
    if (error := call.failure) is not None:
        return _after_failure(call, error)
    if call.tool_kind in (EDITOR, PATCHER):
        return _after_edit(call)
    if call.tool_kind == READER:
        _count_reads(call, call.files)
    elif call.tool_kind == SHELL:
        _after_command(call)
    return ""


def _after_failure(call: Call, error: str) -> str:
    """What the memory knows of the error of a shell call."""
    if call.tool_kind != SHELL or call.payload.get("is_interrupt"):
        return ""
    from otto.hosts.shell_calls import only_looks

    if only_looks(call.command):  # grep and its like fail merely by finding nothing
        return ""
    from otto.hosts.loading import gotchas_only
    from otto.hosts.session import Session

    return Session(call, gotchas_only(call)).explain_failure(call.command, error)


def _after_command(call: Call) -> None:
    """A command that worked may have read nodes, or mended the session's last failure."""
    command = call.command
    key = session_key(call.session)
    events = since_open_failure(read_events(f"{trace_folder(*call.place)}/{events_name(key)}"))
    if not events and ".md" not in command:
        return
    from otto.hosts.shell_calls import kind_of_attempt, markdown_read_by

    _count_reads(call, markdown_read_by(command))
    if events and (kind := kind_of_attempt(command, events)):
        _traces(call).add(key, kind, command)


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
