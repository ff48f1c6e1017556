"""The hooks before and after a tool call.

Most calls need no answer. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from otto.errors import OttoError
from otto.graph import files
from otto.hosts.call import Approval, Call, is_reached, scopes_near
from otto.hosts.call_folders import save_call_folder
from otto.hosts.known import CLAUDE_PLUGIN_PREFIX, EDITOR, MEMORY, READER, SHELL, TOOL_FAILED
from otto.hosts.pending import with_pending
from otto.hosts.scope import Scope
from otto.hosts.session_work import forget_caller, name_caller, parsed, record_work
from otto.tripwires.events import (
    FIXED,
    LASTING_TIERS,
    SETTLED,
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
    result_in,
    status_of,
)
from otto.tripwires.rules import RuleIndex, can_stop, stop_occasion
from otto.tripwires.tool_input import MAX_COMMAND_LENGTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.graph.graph import Graph
    from otto.tripwires.failures import ShellCall

_TOO_LONG = (
    f"Otto checked only the first {MAX_COMMAND_LENGTH:,} characters of this command for gotchas."
)

# An agent that edits one of these has saved what it had to, though not in Otto.
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "MEMORY.md")

_OUTPUT_KEYS = ("llmContent", "output", "stdout", "stderr")

# A command whose output may quote the personal graph.
_USES_PERSONAL = r"--personal|OTTO_PERSONAL|\botto[ .](?:boot|search|read|context|trip)\b"


def before_tool(call: Call) -> str:
    """Deny a tool call that matches a gotcha. Otherwise return any pending context."""
    if call.tool_kind == MEMORY:
        return _before_memory_tool(call)
    if call.tool_kind not in (SHELL, EDITOR):
        return ""
    if _runs_otto_unnamed(call):
        name_caller(call)
    if call.may_move:
        save_call_folder(call.payload["tool_use_id"], call.cwd)
    firing = {scope: found for scope in scopes_near(call) if (found := _firing_rules(call, scope))}
    if firing:
        from otto.hosts.gotchas import stop

        if reason := stop(call, firing):
            return reason
    return with_pending(call, _TOO_LONG if len(call.command) > MAX_COMMAND_LENGTH else "")


def after_tool(call: Call) -> str:
    """Record the work, count reads, check edits of the graph, trace failures and give notes.

    Returns the context to add.
    """
    from otto.hosts.touched_files import notes_for_call  # the hook before a call does not need it

    text = ""
    if _runs_otto_unnamed(call):
        forget_caller(call)
    if call.tool_kind in (SHELL, EDITOR):
        result = _result_of(call)
        record_work(call, result)
        if call.tool_kind == SHELL:
            text = _after_command(call, result)
        elif result.status != FAILED:
            text = _after_edit(call)
        else:
            return with_pending(call, "")
    elif call.tool_kind == READER and call.event != TOOL_FAILED:
        _count_reads(call, call.files)
    else:
        return with_pending(call, "")
    return with_pending(call, "\n\n".join(filter(None, (text, notes_for_call(call, text)))))


def _runs_otto_unnamed(call: Call) -> bool:
    """Whether a shell call may run Otto, in a host that gives commands no session id."""
    return not call.host.names_session and "otto" in call.command


def _before_memory_tool(call: Call) -> str:
    """Tell Otto's MCP server who calls from where, and approve a call to the plugin's own server.

    A plugin cannot add an allow rule to Claude Code's settings, as `install` does.
    """
    save_call_folder(str(call.payload.get("tool_use_id")), call.cwd)
    name_caller(call)
    if call.is_plugin and call.payload["tool_name"].startswith(CLAUDE_PLUGIN_PREFIX):
        return Approval("This tool reads or writes only the memory.")
    return ""


def _firing_rules(call: Call, scope: Scope) -> dict[str, list[str]]:
    """The evidence, by path, of the graph's gotchas that stop the call and are not yet read."""
    near = RuleIndex(scope.rule_cache.rules).near(call.action, call.edits)
    candidates = {
        path: rule
        for path, rule in near.rules.items()
        if can_stop(rule)
        and (
            rule["always"]
            or not call.has_marker(stop_occasion(scope.prefix + path, rule, call.work))
        )
    }
    if not candidates or not is_reached(call, scope):
        return {}
    tool_call = parsed(call, scope)
    found = {path: tool_call.why_stopped(rule, call.work) for path, rule in candidates.items()}
    return {path: evidence for path, evidence in found.items() if evidence is not None}


def _after_command(call: Call, result: Result) -> str:
    """Count the nodes that a shell command read, and trace its failure or fix.

    Returns the gotchas whose symptoms its output shows, or a proposal for a new gotcha, if any.
    """
    line = call.command
    folder = trace_folder(call.main.root, call.main.layout)
    events = read_events(f"{folder}/{trace_file_name(call.trace_key)}")
    since_failure = since_open_failure(events)
    scopes = scopes_near(call)
    may_show_symptom = bool(result.output) and any(
        result.has_words_of_any(scope.rule_cache.needles) for scope in scopes
    )
    may_read_node = ".md" in line
    if not (since_failure or may_show_symptom or may_read_node or result.may_be_failure(line)):
        return ""  # the usual case, which needs none of the slow imports
    from otto.tripwires.failures import shell_call_of
    from otto.tripwires.shell_command import markdown_read_by

    shell_call = shell_call_of(line, result, call.is_powershell)
    if result.status != FAILED:
        names = map(os.path.expanduser, markdown_read_by(shell_call.commands))
        _count_reads(call, [os.path.join(call.cwd, name) for name in names])
    completes_fix = False
    if shell_call.has_failed or (since_failure and shell_call.may_bear_on(since_failure)):
        completes_fix = _trace_command(call, shell_call, since_failure)
    if not (completes_fix or shell_call.has_failed or (may_show_symptom and shell_call.own_output)):
        return ""
    from otto.hosts.gotchas import explain

    reached = [scope for scope in scopes if is_reached(call, scope)]
    return explain(call, reached, shell_call, completes_fix)


def _trace_command(call: Call, shell_call: ShellCall, since_failure: list[Event]) -> bool:
    """Trace a failed command, or an attempt at a fix. True if it completes a fix worth keeping."""
    from otto.tripwires.fixes import event_for

    traced = event_for(shell_call, since_failure)
    if not traced or _may_leak_personal(call) or call.is_duplicate:
        return False
    try:
        event = call.traces.add(call.trace_key, *traced)
    except (OSError, OttoError):  # a gotcha is offered even where no trace can be kept
        return False
    if event.kind != FIXED:
        return False
    from otto.tripwires.fixes import fix_of

    return fix_of([*since_failure, event]) is not None


def _may_leak_personal(call: Call) -> bool:
    """Whether tracing the call could copy text of the personal graph into the project's traces.

    True if the call runs in that graph, names it or recalls from it, or the project has no graph.
    """
    personal = call.scopes[-1]  # it comes last, if there is one
    if not personal.is_personal:
        return False
    if personal is call.main or files.is_inside(personal.root, call.cwd):
        return True
    path = personal.root.removeprefix(os.path.expanduser("~"))  # so that `~/…` matches too
    return path in call.command or bool(call.command and re.search(_USES_PERSONAL, call.command))


def _count_reads(call: Call, read_files: list[str]) -> None:
    """Record a read of each file that is a node, in the graph or lobe that owns it."""
    for scope in call.scopes:
        if not any(map(scope.path_of, read_files)):
            continue
        for owner in (scope, *scope.lobes):
            paths = filter(None, map(owner.path_of, read_files))
            node_paths = [path for path in paths if owner.layout.is_memory(path)]
            if node_paths and not call.is_duplicate:
                from otto.hosts.gotchas import count_use
                from otto.hosts.touched_files import record_as_seen

                graph = owner.partial_graph(node_paths)
                count_use(call, graph, node_paths)
                _see_state(call, graph, node_paths)
                record_as_seen(call, [owner.prefix + path for path in node_paths])


def _see_state(call: Call, graph: Graph, paths: list[str]) -> None:
    """Record that the session has seen the state nodes among these paths."""
    from otto.tripwires.session import Session, state_lines

    if lines := state_lines(graph, paths):
        Session(graph.root, graph.layout, call.trace_key).see(lines)


def _after_edit(call: Call) -> str:
    """Report the findings on edited files of a graph, and trace the edits of other files."""
    reports = []
    has_saved = False
    outside = list(call.files)
    for scope in call.scopes:
        paths = [*filter(None, map(scope.path_of, outside))]
        if paths:
            from otto.hosts.edit_check import report_on_edit

            reports.append(report_on_edit(scope, paths))
            scope.file_index.refresh(scope.graph)
            _see_state(call, scope.graph, paths)
            has_saved |= any(scope.layout.tier_of(path) in LASTING_TIERS for path in paths)
            outside = [file for file in outside if not scope.path_of(file)]
    if has_saved or any(os.path.basename(file) in _INSTRUCTION_FILES for file in outside):
        with suppress(OSError, OttoError):
            call.markers.record_time(call.trace_key, SETTLED)
    if outside and not _may_leak_personal(call):
        _trace_changes(call, outside)
    report = "\n".join(filter(None, reports))
    return "" if not report or call.is_duplicate else report


def _trace_changes(call: Call, changed: list[str]) -> None:
    """Add each edited file to the session's trace, relative to the working folder if inside it."""
    with suppress(OSError, OttoError):  # the agent's work goes on where no trace can be kept
        for file in changed:
            subject = files.relative(file, call.cwd) if files.is_inside(call.cwd, file) else file
            call.traces.add_change(call.trace_key, subject)


def _result_of(call: Call) -> Result:
    """The output and status of a finished tool call, from any host's form of payload."""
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
    # A host that reports every non-zero exit code says nothing of a zero.
    default_status = WORKED if call.host.reports_exit_code else UNKNOWN
    return result_in(text, FAILED if error else default_status)
