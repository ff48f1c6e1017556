"""Codex's transcripts, which it calls rollouts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from otto.failures.result import FAILED, UNFINISHED, UNKNOWN, WORKED, Result, status_of
from otto.shell.arguments import files_in_patch, script_of
from otto.transcripts.steps import (
    Context,
    Record,
    Step,
    TranscriptReader,
    UnknownRecord,
    id_or,
    text_of,
)

_SHELLS = ("shell", "shell_command", "exec_command")
_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)")
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)")
# In code mode the agent writes JavaScript, in which a command or a patch is a string.
_COMMAND_IN_SCRIPT = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\\n]|\\.)*")""")
_MOST_RUNNING_OUTPUT = 100_000  # characters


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

    def read(self, record: Record) -> Iterator[Step]:
        kind = record.get("type")
        payload = record.get("payload") or record
        if record.get("ordinal", self._first_own_line) < self._first_own_line:
            return
        if kind == "response_item" or kind in _CALLS or kind in _OUTPUTS:
            if not self._is_paginated:
                yield from self._read_item(payload, str(record.get("timestamp")))
        elif kind == "event_msg":
            if payload.get("type") == "item_completed":
                yield from self._read_completed(payload["item"], str(record.get("timestamp")))
        elif kind == "session_meta":
            self._read_header(payload)
        elif kind == "compacted":
            self._context = Context(self.session)
        elif kind not in self.record_types:
            raise UnknownRecord

    def unfinished(self) -> list[Step]:
        return [*super().unfinished(), *self._running.values()]

    def _read_header(self, header: Record) -> None:
        """The first header is the file's own. A fork goes on to repeat its parent's."""
        if self._has_read_header:
            return
        self._has_read_header = True
        self._is_paginated = header.get("history_mode") == "paginated"
        self._first_own_line = int(header.get("subagent_history_start_ordinal") or 0)
        session = self.session
        for key in ("id", "forked_from_id", "parent_thread_id", "session_id"):
            session = id_or(header.get(key), session)  # so that a subagent is in its parent's
        self._context = Context(session)

    def _read_completed(self, item: Record, time: str) -> Iterator[Step]:
        step = Step(id_or(item.get("id"), time), self._context)
        if item.get("type") == "CommandExecution":
            step.command, step.is_powershell = script_of(item["command"])
            has_ended = item.get("status") != "declined" and item.get("exit_code") is not None
            status = status_of(item["exit_code"]) if has_ended else UNFINISHED
            step.result = Result(text_of(item.get("aggregated_output")), status)
        elif item.get("type") == "FileChange":
            step.files = tuple(item["changes"].keys())
            step.result = Result("", WORKED if item.get("status") == "completed" else FAILED)
        else:
            return
        self._waiting.pop(step.id, None)
        yield step

    def _read_item(self, item: Record, time: str) -> Iterator[Step]:
        if item.get("type") in _CALLS:
            yield from self._start(item, id_or(item["call_id"], time))
        elif item.get("type") in _OUTPUTS and (step := self._waiting.pop(item["call_id"], None)):
            yield from self._finish(step, text_of(item.get("output")))

    def _start(self, call: Record, step_id: str) -> Iterator[Step]:
        tool = call.get("name")
        step = Step(step_id, self._context)
        if tool in _SHELLS:
            arguments = json.loads(call["arguments"])
            command = arguments.get("cmd") or arguments["command"]
            step.command, step.is_powershell = script_of(command)
        elif tool == "apply_patch":
            step.files = tuple(files_in_patch(call.get("input") or ""))
        elif tool == "write_stdin":  # which gives more output of a command that is still running
            step = self._running.pop(str(json.loads(call["arguments"]).get("session_id")), step)
        elif tool == "exec":
            # A script has one output for all its commands, so only a lone command has a result.
            steps = self._steps_in_script(call["input"], step_id)
            if len(steps) == 1:
                step = steps.pop()
            yield from steps
        if step.command or step.files:
            self._waiting[call["call_id"]] = step

    def _steps_in_script(self, script: str, step_id: str) -> list[Step]:
        steps = [
            Step(step_id, self._context, command=_string_of(literal))
            for literal in _COMMAND_IN_SCRIPT.findall(script)
        ]
        if "apply_patch" in script and (files := files_in_patch(script.replace("\\n", "\n"))):
            steps = [Step(step_id, self._context, files=tuple(files))]
        return steps

    def _finish(self, step: Step, text: str) -> Iterator[Step]:
        header, _, output = text.partition("Output:\n")
        output = (step.result.output + output)[-_MOST_RUNNING_OUTPUT:]
        if step.files:
            step.result = Result("", WORKED)
        elif text.startswith('{"output"'):  # the oldest form
            fields = json.loads(text)
            status = status_of(fields["metadata"]["exit_code"])
            step.result = Result(text_of(fields["output"]), status)
        elif running := _STILL_RUNNING.search(header):
            step.result = Result(output, UNFINISHED)
            self._running[running[1]] = step
            return
        elif exit_code := _EXIT_CODE.search(header):
            step.result = Result(output, status_of(int(exit_code[1])))
        elif header.startswith("Script completed"):
            step.result = Result(output, UNKNOWN)
        yield step


def _string_of(literal: str) -> str:
    """The value of a string in JavaScript, which has more escapes than JSON, such as `\\'`."""
    as_json = re.sub(r'\\(?:(["\\/bfnrtu])|(.))', lambda escape: escape[2] or escape[0], literal)
    return str(json.loads(as_json, strict=False))
