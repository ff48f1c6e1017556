"""Parsing the hosts' transcripts into entries: shell calls, edits, reads and the ends of turns."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from otto.graph.files import read_text_or_empty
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
from otto.tripwires.tool_input import (
    Edit,
    command_line_of,
    edit_action,
    edit_in_diff,
    edits_in_arguments,
    edits_in_patch,
)
from otto.tripwires.work import REMINDER

_Record = dict[str, Any]
_SCRUBBED = "REDACTED"  # replaces ids in published transcripts
_NO_RESULT = Result("", UNFINISHED)
# How each host starts the result of a call that the user refused. A setting's denial is not one.
_REFUSAL = r"""(?x)
    The[ ]user[ ]doesn't[ ]want[ ]to[ ]proceed[ ]with[ ]this[ ]tool[ ]use
  | Permission[ ]for[ ]this[ ]tool[ ]use[ ]was[ ]denied\. .* The[ ]user[ ]said:
  | .{0,200} (?: exec[ ]command | patch ) [ ]rejected[ ]by[ ]user
  | \[Operation[ ]Cancelled\][ ]Reason:[ ]User[ ]denied[ ]execution
  | (?:The[ ])? [Uu]ser[ ]rejected[ ]this[ ]tool[ ]call
"""
# Claude Code may add a note of its own after the user's words.
_USERS_WORDS = r"(?s)(?:user said:\n|User feedback: )(.*?)(?:\n\nNote: |\Z)"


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
    """A shell call, an edit of files, or a read. `id` is the same in each file that repeats it.

    `branch` is the one that the host newly reports for `cwd`, if it does; "" is a detached head.
    """

    is_powershell = False
    is_read = False
    has_result = True  # False if it ran with others, and the transcript has one result for all
    refusal: str | None = None  # if the user refused it, what they said, which may be nothing
    is_repeat = False  # whether another session has it too, and was read first

    def __init__(self, id: str, time: str, context: _Context, branch: str | None) -> None:
        self.id = id
        self.time = time
        self.context = context
        self.branch = branch
        self.cwd = context.cwd
        self.command = ""
        self.edits: Sequence[Edit] = ()  # for a read, one with no text
        self.result = _NO_RESULT

    @property
    def action(self) -> str:
        """What it does, as `otto trip` would be told: a command line, or `edit FILE`."""
        return self.command or edit_action([edit.file for edit in self.edits])

    def add_replaced_text(self, text: object) -> None:
        """Give an edit that replaces a whole file that file's old text, if the host has kept it."""
        if self.edits and self.edits[0].old is None and isinstance(text, str):
            self.edits[0].old = text


class TurnEnd(NamedTuple):
    """The end of one of the main agent's turns."""

    time: str
    is_interrupted: bool


Entry = Step | TurnEnd


class TranscriptReader:
    """Turns one file's records into entries. The file stands for the session until it gives one."""

    record_types: frozenset[str] = frozenset()  # the values of `type` that tell the host
    chatter: re.Pattern[bytes] | None = None  # how the commonest lines that give no entry start
    # The host's tools.
    shells: tuple[str, ...] = ()
    editors: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()

    def __init__(self, file: str) -> None:
        self._file = file
        self._context = _Context(file)
        self._subagents: dict[str, _Context] = {}  # those whose turns are in this file
        self._pending: dict[str, Step] = {}  # steps that await their results, by call id
        self._time = ""  # that of the latest record
        self._new_branch: str | None = None  # for the next step
        self._is_subagent = False
        self._has_answered = False  # whether the model's last reply called no tool

    @classmethod
    def recognises(cls, record: _Record) -> bool:
        return record.get("type") in cls.record_types

    @property
    def session(self) -> str:
        return self._context.session

    def can_skip(self, line: bytes) -> bool:
        """Whether a line is whole, and its start shows that it gives no entry."""
        return bool(self.chatter and self.chatter.match(line)) and line.endswith(b"}\n")

    def read(self, record: _Record) -> Iterator[Entry]:
        """The entries that this record completes. Hosts add types often, so others give none."""
        raise NotImplementedError

    def last_entries(self) -> Iterator[Entry]:
        """At the end of the file: the steps that have no result, and the end of the last turn."""
        yield from self._pending.values()
        if self._has_answered:
            yield from self._end_turn()

    def _end_turn(self, is_interrupted: bool = False) -> Iterator[TurnEnd]:
        self._has_answered = False
        if not self._is_subagent:
            yield TurnEnd(self._time, is_interrupted)

    def _new_step(self, step_id: object, context: _Context | None = None) -> Step:
        step = Step(
            _id_or(step_id, self._time), self._time, context or self._context, self._new_branch
        )
        self._new_branch = None
        return step

    def _step_for(
        self, tool: object, arguments: _Record, step_id: object, context: _Context | None = None
    ) -> Step | None:
        """The step for a call of one of the host's shells or file tools. None for other tools."""
        command = str(arguments.get("command") or "") if tool in self.shells else ""
        edits = edits_in_arguments(arguments) if tool in (*self.editors, *self.readers) else []
        if not (command or edits):
            return None
        step = self._new_step(step_id, context)
        step.command, step.edits = command, edits
        step.is_powershell, step.is_read = str(tool).lower() == "powershell", tool in self.readers
        return step

    def _subagent(self, agent_id: object) -> _Context:
        if str(agent_id) not in self._subagents:
            self._subagents[str(agent_id)] = _Context(self.session, self._context.start)
        return self._subagents[str(agent_id)]


def _id_or(value: object, default: str) -> str:
    return value if isinstance(value, str) and value not in ("", _SCRUBBED) else default


def _refusal_in(error: str) -> str | None:
    """If a call's error says that the user refused it, their reason or "". Otherwise None."""
    if not re.match(_REFUSAL, error):
        return None
    words = re.search(_USERS_WORDS, error)
    return words[1].strip() if words else ""


def _text_of(content: object) -> str:
    """A tool's output, which hosts give as a string or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content)
    return content if isinstance(content, str) else ""


# Claude Code's transcripts.

_CLAUDE_EXIT_CODE = re.compile(r"(?:Error: )?Exit code \d+")


class ClaudeCodeReader(TranscriptReader):
    record_types = frozenset(
        ("user", "assistant", "progress", "system", "summary", "attachment", "queue-operation",
         "file-history-snapshot", "ai-title", "custom-title", "agent-name", "last-prompt", "mode",
         "permission-mode", "pr-link", "bridge-session")
    )  # fmt: skip
    chatter = re.compile(
        rb'\{(?:"type":"(?:file-history-snapshot|last-prompt|ai-title|permission-mode)"'
        rb'|[^{]{0,600}"(?:attachment":|data":\{"type":"(?:bash|hook)_progress"))'
    )
    shells = ("Bash", "PowerShell")
    editors = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    readers = ("Read",)

    def read(self, record: _Record) -> Iterator[Entry]:
        kind = record["type"]
        if kind in ("user", "assistant"):
            self._switch_session(record)
            self._read_place(record, self._context)
            self._is_subagent = bool(record.get("isSidechain"))
            yield from self._read_turn(record)
            yield from self._read_message(record, self._context)
        elif kind == "progress":
            data = record.get("data") or {}
            # Older files have a subagent's turns here, and not in a file of their own.
            if data.get("type") == "agent_progress" and data.get("message"):
                context = self._subagent(data.get("agentId"))
                self._read_place(record, context)
                yield from self._read_message(data["message"], context)
        elif kind == "system" and record.get("subtype") == "compact_boundary":
            self._context = _Context(self.session, self._context.start)

    def _switch_session(self, record: _Record) -> None:
        """Follow a change of session id: a resumed session starts with its parent's lines."""
        session = _id_or(record.get("sessionId"), self.session)
        if session != self.session:
            self._context = _Context(session)

    def _read_place(self, record: _Record, context: _Context) -> None:
        """Take the time, the folder and the branch, which each line has."""
        self._time = str(record.get("timestamp"))
        context.cwd = str(record.get("cwd") or context.cwd)
        context.start = context.start or context.cwd
        if (branch := record.get("gitBranch")) is not None:
            self._new_branch = "" if branch == "HEAD" else str(branch)

    def _read_turn(self, record: _Record) -> Iterator[TurnEnd]:
        """End the last turn at a prompt: a user's line that is no result, summary or added text."""
        content = record["message"].get("content") or ""
        is_text = isinstance(content, str) or content[0].get("type") in ("text", "image")
        if record["type"] == "assistant":
            self._has_answered = is_text
        elif not is_text:
            self._has_answered = False
        elif not (record.get("isMeta") or record.get("isCompactSummary")):
            yield from self._end_turn(_text_of(content).startswith("[Request interrupted"))

    def _read_message(self, record: _Record, context: _Context) -> Iterator[Step]:
        content = record["message"].get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                self._has_answered = False
                arguments = block.get("input") or {}
                if step := self._step_for(block.get("name"), arguments, block["id"], context):
                    self._pending[block["id"]] = step
            elif step := self._pending.pop(block.get("tool_use_id"), None):
                details = record.get("toolUseResult")
                step.result = _result_of(block, details)
                if block.get("is_error") and step.result is _NO_RESULT:
                    step.refusal = _refusal_in(_text_of(block.get("content")))
                if isinstance(details, dict):
                    step.add_replaced_text(details.get("originalFile"))
                yield step


def _result_of(block: _Record, details: object) -> Result:
    """A `tool_result` block's result. An error with no exit code is a refusal or cancellation."""
    output = _text_of(block.get("content"))
    if block.get("is_error"):
        return Result(output, FAILED) if _CLAUDE_EXIT_CODE.match(output) else _NO_RESULT
    if isinstance(details, dict) and is_unfinished(details):
        return Result(output, UNFINISHED)
    return Result(output, WORKED)


# Codex's transcripts, which it calls rollouts.

_CODEX_SHELLS = ("shell", "shell_command", "exec_command")
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_CODEX_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)")
_STILL_RUNNING = re.compile(
    r"(?m)^(?:Process running with session|Script running with cell) ID (\d+)"
)
# In code mode the agent writes JavaScript, in which a command or a patch is a string.
_COMMAND_IN_SCRIPT = re.compile(
    r"""\bcmd"?\s*:\s*("(?:[^"\\\n]|\\.)*")(?:\s*,\s*"?workdir"?\s*:\s*"([^"\\]*)")?"""
)
_PATCH_FAILED = r"apply_patch verification failed|patch rejected|Script failed|Command blocked"
_TURN_ENDS = ("task_complete", "turn_aborted")
_STOPPED_BY_HOOK = "blocked by PreToolUse hook"
_MAX_RUNNING_OUTPUT = 100_000  # characters


class CodexReader(TranscriptReader):
    # In the oldest files, a message or a call is a record by itself.
    record_types = frozenset(
        ("session_meta", "response_item", "event_msg", "compacted", "turn_context", "world_state",
         "token_usage_record", "inter_agent_communication_metadata",
         "message", "reasoning", *_CALLS, *_OUTPUTS)
    )  # fmt: skip
    chatter = re.compile(
        rb'\{[^{]{0,120}"payload":\{"type":'
        rb'"(?:token_count|reasoning|message|agent_message|exec_command_end|patch_apply_end)"'
    )

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._has_read_header = False
        self._marks_turns = False  # older files have only the user's messages to tell them by
        # A paginated file has each call twice: as it was asked for, and as an item that ended.
        self._is_paginated = False
        self._first_own_line = 0  # the lines before it are copied from a subagent's parent
        self._running: dict[str, Step] = {}  # by the id of their process
        # In a paginated file: the calls that await their output, and what has run since the first.
        self._calls: dict[str, _Record] = {}
        self._completed: list[Step] = []

    def read(self, record: _Record) -> Iterator[Entry]:
        kind = record["type"]
        payload = record.get("payload") or record
        if record.get("ordinal", self._first_own_line) < self._first_own_line:
            return  # a subagent's copy of its parent's record
        self._time = str(record.get("timestamp"))
        if kind == "response_item" or kind in _CALLS or kind in _OUTPUTS:
            yield from (
                self._read_stopped(payload) if self._is_paginated else self._read_item(payload)
            )
        elif kind == "event_msg":
            yield from self._read_event(payload)
        elif kind == "session_meta":
            self._read_header(payload)
        elif kind == "compacted":
            self._context = _Context(self.session, self._context.start)

    def last_entries(self) -> Iterator[Entry]:
        yield from super().last_entries()
        yield from self._running.values()

    def _read_header(self, header: _Record) -> None:
        """Read the file's first header. Later ones are a fork's copies of its parent's."""
        if self._has_read_header:
            return
        self._has_read_header = True
        self._is_paginated = header.get("history_mode") == "paginated"
        self._first_own_line = int(header.get("subagent_history_start_ordinal") or 0)
        source = str(header.get("source"))
        self._is_subagent = bool(header.get("parent_thread_id")) or "subagent" in source
        self._new_branch = (header.get("git") or {}).get("branch")
        session = self.session
        for key in ("id", "forked_from_id", "parent_thread_id", "session_id"):
            session = _id_or(header.get(key), session)  # the last wins: a subagent joins its parent
        self._context = _Context(session, str(header.get("cwd") or ""))

    def _read_event(self, event: _Record) -> Iterator[Entry]:
        kind = event.get("type")
        if kind == "item_completed":
            yield from self._read_completed(event["item"])
        elif kind == "task_started":
            self._marks_turns = True
        elif kind in _TURN_ENDS or (kind == "user_message" and not self._marks_turns):
            yield from self._running.values()  # the agent has left them running
            self._running.clear()
            yield from self._end_turn(is_interrupted=kind == "turn_aborted")

    def _read_completed(self, item: _Record) -> Iterator[Step]:
        """The step of a finished command or edit. It replaces any pending step with its id."""
        if item.get("type") not in ("CommandExecution", "FileChange"):
            return
        step = self._new_step(item.get("id"))
        if item["type"] == "CommandExecution":
            step.command, step.is_powershell = command_line_of(item["command"])
            step.cwd = str(item.get("cwd") or step.cwd).removeprefix("file://")
            has_ended = item.get("status") != "declined" and item.get("exit_code") is not None
            status = status_of(item["exit_code"]) if has_ended else UNFINISHED
            step.result = Result(_text_of(item.get("aggregated_output")), status)
        else:
            step.edits = [_edit_of(file, change) for file, change in item["changes"].items()]
            step.result = Result("", WORKED if item.get("status") == "completed" else FAILED)
        step.refusal = "" if item.get("status") == "declined" else None
        self._pending.pop(step.id, None)
        if self._calls:
            self._completed.append(step)
        yield step

    def _read_stopped(self, item: _Record) -> Iterator[Step]:
        """The steps that a hook stopped. In a paginated file, only these have no item that ends."""
        if item.get("type") in _CALLS:
            self._calls[item["call_id"]] = item
        elif item.get("type") in _OUTPUTS and (call := self._calls.pop(item["call_id"], None)):
            if _STOPPED_BY_HOOK in _text_of(item.get("output")):
                ran = {step.command for step in self._completed}  # an edit's is empty
                yield from (step for step in self._steps_of(call) if step.command not in ran)
            if not self._calls:
                self._completed.clear()

    def _read_item(self, item: _Record) -> Iterator[Step]:
        if item.get("type") in _CALLS:
            yield from self._start(item)
        elif item.get("type") in _OUTPUTS and (step := self._pending.pop(item["call_id"], None)):
            yield from self._finish(step, _text_of(item.get("output")))

    def _start(self, call: _Record) -> Iterator[Step]:
        """Register a tool call as pending. Yields only the steps that will never get a result."""
        steps = self._steps_of(call)
        if call.get("name") in ("write_stdin", "wait"):  # which give more of a running command
            arguments = json.loads(call["arguments"])
            process = str(arguments.get("session_id", arguments.get("cell_id")))
            steps = [self._running.pop(process)] if process in self._running else []
        if len(steps) == 1:
            self._pending[call["call_id"]] = steps[0]
            return
        for step in steps:  # a script has one output for all its commands
            step.has_result = False
            yield step

    def _steps_of(self, call: _Record) -> list[Step]:
        """The commands and edits that a tool call asks for. A script with a patch gives that."""
        tool = call.get("name")
        text = call.get("input") or ""
        if tool == "apply_patch" or (tool == "exec" and "apply_patch" in text):
            patch = text.replace("\\n", "\n").replace('\\"', '"') if tool == "exec" else text
            if edits := edits_in_patch(patch):
                step = self._new_step(call["call_id"])
                step.edits = edits
                return [step]
        requests = []  # the command and the folder of each
        if tool == "exec":
            requests = [(_string_of(cmd), cwd) for cmd, cwd in _COMMAND_IN_SCRIPT.findall(text)]
        elif tool in _CODEX_SHELLS:
            arguments = json.loads(call["arguments"])
            requests = [(arguments.get("cmd") or arguments["command"], arguments.get("workdir"))]
        steps = []
        for command, cwd in requests:
            step = self._new_step(call["call_id"])
            step.command, step.is_powershell = command_line_of(command)
            step.cwd = os.path.join(step.cwd, cwd) if cwd else step.cwd
            steps.append(step)
        return [step for step in steps if step.command]

    def _finish(self, step: Step, text: str) -> Iterator[Step]:
        """Set a step's result from its output, and yield it unless its process is still running."""
        header, _, output = text.partition("Output:\n")
        output = (step.result.output + output)[-_MAX_RUNNING_OUTPUT:]  # it may come in pieces
        step.refusal = _refusal_in(header)
        if step.edits:
            step.result = Result("", FAILED if re.match(_PATCH_FAILED, text) else WORKED)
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


def _edit_of(file: str, change: _Record) -> Edit:
    if change.get("type") == "add":
        return Edit(file, None, str(change.get("content") or ""))
    return edit_in_diff(file, str(change.get("unified_diff") or ""))


def _string_of(literal: str) -> str:
    """The value of a JavaScript string literal, which has more escapes than JSON, such as `\\'`."""
    # Keep the escapes that JSON has (group 1), and drop the backslash of the others (group 2).
    as_json = re.sub(r'\\(?:(["\\/bfnrtu])|(.))', lambda escape: escape[2] or escape[0], literal)
    return str(json.loads(as_json, strict=False))


# Gemini CLI's transcripts. A message comes again each time that it grows.


class GeminiReader(TranscriptReader):
    shells = ("run_shell_command",)
    editors = ("write_file", "replace")
    readers = ("read_file",)

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._done: set[str] = set()  # the ids of the prompts and the finished calls so far
        self._is_cancelled = False  # whether the user cancelled the latest call

    @classmethod
    def recognises(cls, record: _Record) -> bool:
        return "projectHash" in record

    def read(self, record: _Record) -> Iterator[Entry]:
        if "projectHash" in record:
            self._read_header(record)
        # An older file is one object with all its messages.
        for message in (record.get("$set") or record).get("messages") or [record]:
            self._time = str(message.get("timestamp") or self._time)
            if message.get("type") == "gemini":
                self._has_answered = not message.get("toolCalls")
                for call in message.get("toolCalls") or ():
                    yield from self._read_call(call, f"{message.get('id')} {call['id']}")
            elif message.get("type") == "user" and message["id"] not in self._done:
                self._done.add(message["id"])
                prompt = _text_of(message.get("content")).strip()  # empty for a tool's result
                if prompt and not prompt.startswith(REMINDER):
                    yield from self._end_turn(self._is_cancelled)
                    self._is_cancelled = False

    def _read_header(self, header: _Record) -> None:
        """A subagent's file lies in a folder that is named after its parent's session."""
        self._is_subagent = header.get("kind") == "subagent"
        folder = os.path.dirname(self._file)
        session = os.path.basename(folder) if self._is_subagent else header.get("sessionId")
        chats = os.path.dirname(folder) if self._is_subagent else folder
        project = read_text_or_empty(os.path.dirname(chats), ".project_root") or ""
        self._context = _Context(_id_or(session, self.session), project.strip())

    def _read_call(self, call: _Record, step_id: str) -> Iterator[Step]:
        arguments = call.get("args") or {}
        if step_id in self._done or not (step := self._step_for(call["name"], arguments, step_id)):
            return
        step.cwd = os.path.join(step.cwd, arguments.get("dir_path") or "")
        if call.get("status") not in ("success", "error", "cancelled"):
            self._pending[step_id] = step
            return
        self._pending.pop(step_id, None)
        self._done.add(step_id)
        self._is_cancelled = call["status"] == "cancelled"
        parts = [part for part in call.get("result") or () if "functionResponse" in part]
        responses = [part["functionResponse"]["response"] for part in parts]
        if self._is_cancelled:
            step.refusal = _refusal_in("".join(str(each.get("error")) for each in responses))
        if call["status"] == "success":  # as it is for a command that failed
            output = "".join(str(response.get("output") or "") for response in responses)
            step.result = result_in(output if step.command else "", WORKED)
        if isinstance(shown := call.get("resultDisplay"), dict):
            step.add_replaced_text(shown.get("originalContent"))
        yield step


# Copilot CLI's transcripts. A subagent's events are in its parent's file.


class CopilotReader(TranscriptReader):
    record_types = frozenset(("session.start", "session.resume", "tool.execution_start"))
    shells = ("bash", "powershell")
    editors = ("create", "edit", "apply_patch")
    readers = ("view",)

    def read(self, record: _Record) -> Iterator[Entry]:
        kind, data, agent = record["type"], record.get("data") or {}, record.get("agentId")
        self._time = str(record.get("timestamp"))
        if kind == "tool.execution_start":
            self._start(data, record.get("id"), self._subagent(agent) if agent else self._context)
        elif kind == "tool.execution_complete":
            if step := self._pending.pop(data["toolCallId"], None):
                output = _text_of((data.get("result") or {}).get("content"))
                if data.get("success"):  # as it is for a command that failed
                    step.result = result_in(output, UNKNOWN) if step.command else Result("", WORKED)
                else:
                    step.refusal = _refusal_in(str((data.get("error") or {}).get("message")))
                yield step
        elif kind == "permission.completed" and data["result"]["kind"] == "cancelled":
            if step := self._pending.pop(data.get("toolCallId", ""), None):  # the user hit Escape
                step.refusal = ""
                yield step
        elif not agent:
            yield from self._read_main_event(kind, data)

    def _start(self, data: _Record, step_id: object, context: _Context) -> None:
        arguments = data.get("arguments") or {}
        if isinstance(arguments, str):  # a patch
            arguments = {"input": arguments}
        if step := self._step_for(data.get("toolName"), arguments, step_id, context):
            self._pending[data["toolCallId"]] = step

    def _read_main_event(self, kind: str, data: _Record) -> Iterator[TurnEnd]:
        if kind in ("session.start", "session.resume", "session.context_changed"):
            place = data.get("context") or data
            if kind == "session.start":
                start = str(place.get("gitRoot") or place.get("cwd") or "")
                self._context = _Context(_id_or(data.get("sessionId"), self.session), start)
            self._context.cwd = str(place.get("cwd") or self._context.cwd)
            self._new_branch = place.get("branch")
        elif kind == "session.compaction_complete":
            self._context = _Context(self.session, self._context.start)
        elif kind == "assistant.message":
            self._has_answered = not data.get("toolRequests")
        elif kind in ("user.message", "abort") and REMINDER not in str(data.get("content")):
            yield from self._end_turn(is_interrupted=kind == "abort")


READERS = (GeminiReader, ClaudeCodeReader, CodexReader, CopilotReader)
