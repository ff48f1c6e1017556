"""Claude Code's transcripts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.failures.result import FAILED, UNFINISHED, WORKED, Result, is_unfinished
from otto.transcripts.steps import (
    Context,
    Record,
    Step,
    TranscriptReader,
    UnknownRecord,
    id_or,
    text_of,
)

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# Any other error is a refusal or a cancellation, and the command did not run to its end.
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code \d+")


class ClaudeCodeReader(TranscriptReader):
    record_types = frozenset(
        ("user", "assistant", "progress", "system", "summary", "attachment", "queue-operation",
         "file-history-snapshot", "ai-title", "custom-title", "agent-name", "last-prompt", "mode",
         "permission-mode", "pr-link", "bridge-session")
    )  # fmt: skip

    def __init__(self, session: str) -> None:
        super().__init__(session)
        self._subagents: dict[str, Context] = {}

    def read(self, record: Record) -> Iterator[Step]:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            self._note_session(record)
            yield from self._read_message(record, self._context)
        elif kind == "progress":
            yield from self._read_progress(record.get("data") or {})
        elif kind == "system":
            if record.get("subtype") == "compact_boundary":
                self._context = Context(self.session)
        elif kind not in self.record_types:
            raise UnknownRecord

    def _note_session(self, record: Record) -> None:
        """A resumed session opens with its parent's lines, so the session can change in a file."""
        session = id_or(record.get("sessionId"), self.session)
        if session != self.session:
            self._context = Context(session)

    def _read_progress(self, data: Record) -> Iterator[Step]:
        """Older files have a subagent's turns here, and not in a file of their own."""
        if data.get("type") == "agent_progress" and data.get("message"):
            context = Context(self.session)
            context = self._subagents.setdefault(str(data.get("agentId")), context)
            yield from self._read_message(data["message"], context)

    def _read_message(self, record: Record, context: Context) -> Iterator[Step]:
        content = record["message"].get("content")
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                self._start(block, context, str(record.get("timestamp")))
            elif step := self._waiting.pop(block.get("tool_use_id"), None):
                step.result = _result_of(block, record.get("toolUseResult"))
                yield step

    def _start(self, block: Record, context: Context, time: str) -> None:
        tool = block.get("name")
        given = block.get("input") or {}
        step = Step(id_or(block.get("id"), time), context, is_powershell=tool == "PowerShell")
        if tool in _SHELLS and given.get("command"):
            step.command = str(given["command"])
        elif tool in _EDITORS and (file := given.get("file_path") or given.get("notebook_path")):
            step.files = (str(file),)
        else:
            return
        self._waiting[block["id"]] = step


def _result_of(block: Record, details: object) -> Result:
    output = text_of(block.get("content"))
    if block.get("is_error"):
        return Result(output, FAILED) if _EXIT_CODE.match(output) else Result("", UNFINISHED)
    if isinstance(details, dict) and is_unfinished(details):
        return Result(output, UNFINISHED)
    return Result(output, WORKED)
