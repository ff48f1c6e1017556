"""Parsing Claude Code's and Codex's transcripts into steps: shell calls, edits and reads."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from otto.tripwires.result import (
    FAILED,
    UNFINISHED,
    UNKNOWN,
    WORKED,
    Result,
    is_unfinished,
    status_of,
)
from otto.tripwires.tool_input import command_line_of, files_in_patch

_Record = dict[str, Any]
_SCRUBBED = "REDACTED"  # replaces ids in published transcripts


class _Context:
    """One agent's context window. A subagent has its own, and a compaction starts a new one."""

    def __init__(self, session: str, folder: str = "") -> None:
        self.session = session
        self.start = self.cwd = folder  # where the session began, and where the agent now is
        self._seen: set[str] = set()

    def first_time(self, occasion: str) -> bool:
        """True once for each occasion, like `Traces.first_time`."""
        is_new = occasion not in self._seen
        self._seen.add(occasion)
        return is_new


class Step:
    """A shell call, an edit of files, or a read. `id` is the same in each file that repeats it."""

    def __init__(
        self,
        id: str,
        context: _Context,
        *,
        command: str = "",
        files: tuple[str, ...] = (),
    ) -> None:
        self.id = id
        self.context = context
        self.command = command
        self.files = files
        self.is_powershell = False
        self.is_read = False
        self.cwd = context.cwd
        self.result = Result("", UNFINISHED)


class TranscriptReader:
    """Turns one file's records into steps. `session` is the id to use until a record gives one."""

    record_types: frozenset[str]  # the values of `type` by which the host's files are recognised

    def __init__(self, session: str) -> None:
        self._context = _Context(session)
        self._pending: dict[str, Step] = {}  # steps that await their results, by call id

    @property
    def session(self) -> str:
        return self._context.session

    def read(self, record: _Record) -> Iterator[Step]:
        """The steps that this record completes. Hosts add types often, so others give none."""
        raise NotImplementedError

    def unfinished_steps(self) -> list[Step]:
        """At the end of the file, the steps that have no result."""
        return list(self._pending.values())


def _id_or(value: object, default: str) -> str:
    return value if isinstance(value, str) and value not in ("", _SCRUBBED) else default


def _text_of(content: object) -> str:
    """A tool's output, which hosts give as a string or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content)
    return content if isinstance(content, str) else ""


# Claude Code's transcripts.

_CLAUDE_SHELLS = ("Bash", "PowerShell")
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_CLAUDE_EXIT_CODE = re.compile(r"(?:Error: )?Exit code \d+")


class ClaudeCodeReader(TranscriptReader):
    record_types = frozenset(
        ("user", "assistant", "progress", "system", "summary", "attachment", "queue-operation",
         "file-history-snapshot", "ai-title", "custom-title", "agent-name", "last-prompt", "mode",
         "permission-mode", "pr-link", "bridge-session")
    )  # fmt: skip

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._subagents: dict[str, _Context] = {}

    def read(self, record: _Record) -> Iterator[Step]:
        kind = record["type"]
        if kind in ("user", "assistant"):
            self._switch_session(record)
            self._context.cwd = str(record.get("cwd") or self._context.cwd)
            self._context.start = self._context.start or self._context.cwd
            yield from self._read_message(record, self._context)
        elif kind == "progress":
            yield from self._read_progress(record.get("data") or {})
        elif kind == "system" and record.get("subtype") == "compact_boundary":
            self._context = _Context(self.session, self._context.start)

    def _switch_session(self, record: _Record) -> None:
        """Follow a change of session id: a resumed session starts with its parent's lines."""
        session = _id_or(record.get("sessionId"), self.session)
        if session != self.session:
            self._context = _Context(session)

    def _read_progress(self, data: _Record) -> Iterator[Step]:
        """Older files have a subagent's turns here, and not in a file of their own."""
        if data.get("type") == "agent_progress" and data.get("message"):
            context = _Context(self.session, self._context.start)
            context = self._subagents.setdefault(str(data.get("agentId")), context)
            yield from self._read_message(data["message"], context)

    def _read_message(self, record: _Record, context: _Context) -> Iterator[Step]:
        content = record["message"].get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                self._start(block, context, str(record.get("timestamp")))
            elif step := self._pending.pop(block.get("tool_use_id"), None):
                step.result = _result_of(block, record.get("toolUseResult"))
                yield step

    def _start(self, block: _Record, context: _Context, time: str) -> None:
        """Keep a step as pending until its result comes. Ignore the other tools."""
        tool = block.get("name")
        fields = block.get("input") or {}
        step = Step(_id_or(block.get("id"), time), context)
        step.is_powershell, step.is_read = tool == "PowerShell", tool == "Read"
        if tool in _CLAUDE_SHELLS and fields.get("command"):
            step.command = str(fields["command"])
        elif tool in _FILE_TOOLS and (file := fields.get("file_path", fields.get("notebook_path"))):
            step.files = (str(file),)
        else:
            return
        self._pending[block["id"]] = step


def _result_of(block: _Record, details: object) -> Result:
    """A `tool_result` block's result. An error with no exit code is a refusal or cancellation."""
    output = _text_of(block.get("content"))
    if block.get("is_error"):
        return Result(output, FAILED) if _CLAUDE_EXIT_CODE.match(output) else Result("", UNFINISHED)
    if isinstance(details, dict) and is_unfinished(details):
        return Result(output, UNFINISHED)
    return Result(output, WORKED)


# Codex's transcripts, which it calls rollouts.

_CODEX_SHELLS = ("shell", "shell_command", "exec_command")
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_CODEX_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)")
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)")
# In code mode the agent writes JavaScript, in which a command or a patch is a string.
_COMMAND_IN_SCRIPT = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\\n]|\\.)*")""")
_STOPPED_BY_HOOK = "blocked by PreToolUse hook"
_MAX_RUNNING_OUTPUT = 100_000  # characters


class CodexReader(TranscriptReader):
    # In the oldest files, a message or a call is a record by itself.
    record_types = frozenset(
        ("session_meta", "response_item", "event_msg", "compacted", "turn_context", "world_state",
         "token_usage_record", "inter_agent_communication_metadata",
         "message", "reasoning", *_CALLS, *_OUTPUTS)
    )  # fmt: skip

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._has_read_header = False
        # A paginated file has each call twice: as it was asked for, and as an item that ended.
        self._is_paginated = False
        self._first_own_line = 0  # the lines before it are copied from a subagent's parent
        self._running: dict[str, Step] = {}  # by the id of their process
        # In a paginated file: the calls that await their output, and what has run since the first.
        self._calls: dict[str, _Record] = {}
        self._completed: list[Step] = []

    def read(self, record: _Record) -> Iterator[Step]:
        kind = record["type"]
        payload = record.get("payload") or record
        if record.get("ordinal", self._first_own_line) < self._first_own_line:
            return  # a subagent's copy of its parent's record
        if kind == "response_item" or kind in _CALLS or kind in _OUTPUTS:
            read = self._read_stopped if self._is_paginated else self._read_item
            yield from read(payload, str(record.get("timestamp")))
        elif kind == "event_msg":
            if payload.get("type") == "item_completed":
                yield from self._read_completed(payload["item"], str(record.get("timestamp")))
        elif kind == "session_meta":
            self._read_header(payload)
        elif kind == "compacted":
            self._context = _Context(self.session, self._context.start)

    def unfinished_steps(self) -> list[Step]:
        return [*super().unfinished_steps(), *self._running.values()]

    def _read_header(self, header: _Record) -> None:
        """Read the file's first header. Later ones are a fork's copies of its parent's."""
        if self._has_read_header:
            return
        self._has_read_header = True
        self._is_paginated = header.get("history_mode") == "paginated"
        self._first_own_line = int(header.get("subagent_history_start_ordinal") or 0)
        session = self.session
        for key in ("id", "forked_from_id", "parent_thread_id", "session_id"):
            session = _id_or(header.get(key), session)  # the last wins: a subagent joins its parent
        self._context = _Context(session, str(header.get("cwd") or ""))

    def _read_completed(self, item: _Record, time: str) -> Iterator[Step]:
        """The step of a finished command or edit. It replaces any pending step with its id."""
        step = Step(_id_or(item.get("id"), time), self._context)
        if item.get("type") == "CommandExecution":
            step.command, step.is_powershell = command_line_of(item["command"])
            step.cwd = str(item.get("cwd") or step.cwd).removeprefix("file://")
            has_ended = item.get("status") != "declined" and item.get("exit_code") is not None
            status = status_of(item["exit_code"]) if has_ended else UNFINISHED
            step.result = Result(_text_of(item.get("aggregated_output")), status)
        elif item.get("type") == "FileChange":
            step.files = tuple(item["changes"].keys())
            step.result = Result("", WORKED if item.get("status") == "completed" else FAILED)
        else:
            return
        self._pending.pop(step.id, None)
        if self._calls:
            self._completed.append(step)
        yield step

    def _read_stopped(self, item: _Record, time: str) -> Iterator[Step]:
        """The steps that a hook stopped. In a paginated file, only these have no item that ends."""
        if item.get("type") in _CALLS:
            self._calls[item["call_id"]] = item
        elif item.get("type") in _OUTPUTS and (call := self._calls.pop(item["call_id"], None)):
            if _STOPPED_BY_HOOK in _text_of(item.get("output")):
                ran = {step.command for step in self._completed}  # an edit's is empty
                steps = self._steps_of(call, _id_or(call["call_id"], time))
                yield from (step for step in steps if step.command not in ran)
            if not self._calls:
                self._completed.clear()

    def _read_item(self, item: _Record, time: str) -> Iterator[Step]:
        if item.get("type") in _CALLS:
            yield from self._start(item, _id_or(item["call_id"], time))
        elif item.get("type") in _OUTPUTS and (step := self._pending.pop(item["call_id"], None)):
            yield from self._finish(step, _text_of(item.get("output")))

    def _start(self, call: _Record, step_id: str) -> Iterator[Step]:
        """Register a tool call as pending. Yields only the steps that will never get a result."""
        steps = self._steps_of(call, step_id)
        if call.get("name") == "write_stdin":  # which gives more output of a running command
            process = str(json.loads(call["arguments"]).get("session_id"))
            steps = [self._running.pop(process)] if process in self._running else []
        if len(steps) == 1:
            self._pending[call["call_id"]] = steps[0]
        else:  # a script has one output for all its commands, so only a lone one has a result
            yield from steps

    def _steps_of(self, call: _Record, step_id: str) -> list[Step]:
        """The commands and edits that a tool call asks for."""
        tool = call.get("name")
        if tool == "exec":
            return self._steps_in_script(call["input"], step_id)
        step = Step(step_id, self._context)
        if tool in _CODEX_SHELLS:
            arguments = json.loads(call["arguments"])
            command = arguments.get("cmd") or arguments["command"]
            step.command, step.is_powershell = command_line_of(command)
            step.cwd = str(arguments.get("workdir") or step.cwd)
        elif tool == "apply_patch":
            step.files = tuple(files_in_patch(call.get("input") or ""))
        return [step] if step.command or step.files else []

    def _steps_in_script(self, script: str, step_id: str) -> list[Step]:
        """The commands that a JavaScript tool call runs, or only its edit if it applies a patch."""
        steps = [
            Step(step_id, self._context, command=_string_of(literal))
            for literal in _COMMAND_IN_SCRIPT.findall(script)
        ]
        if "apply_patch" in script and (files := files_in_patch(script.replace("\\n", "\n"))):
            steps = [Step(step_id, self._context, files=tuple(files))]
        return steps

    def _finish(self, step: Step, text: str) -> Iterator[Step]:
        """Set a step's result from its output, and yield it unless its process is still running."""
        header, _, output = text.partition("Output:\n")
        output = (step.result.output + output)[-_MAX_RUNNING_OUTPUT:]  # it may come in pieces
        if step.files:
            step.result = Result("", WORKED)
        elif text.startswith('{"output"'):  # the oldest form
            fields = json.loads(text)
            status = status_of(fields["metadata"]["exit_code"])
            step.result = Result(_text_of(fields["output"]), status)
        elif running := _STILL_RUNNING.search(header):
            step.result = Result(output, UNFINISHED)
            self._running[running[1]] = step
            return
        elif exit_code := _CODEX_EXIT_CODE.search(header):
            step.result = Result(output, status_of(int(exit_code[1])))
        elif header.startswith("Script completed"):
            step.result = Result(output, UNKNOWN)
        yield step


def _string_of(literal: str) -> str:
    """The value of a JavaScript string literal, which has more escapes than JSON, such as `\\'`."""
    # Keep the escapes that JSON has (group 1), and drop the backslash of the others (group 2).
    as_json = re.sub(r'\\(?:(["\\/bfnrtu])|(.))', lambda escape: escape[2] or escape[0], literal)
    return str(json.loads(as_json, strict=False))
