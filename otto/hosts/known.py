"""What Otto knows of each host. To add one, subclass `Host` and list it in `HOSTS`."""

# ruff: noqa: RUF012 (the tables of a host are never changed)
from __future__ import annotations

import json
import re
import sys

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]


# What Otto needs to know of one agent host.

# The moments of a session at which a hook runs. COMPACTION is just before one.
START, SUBAGENT, PROMPT, COMPACTION, END = "start", "subagent", "prompt", "compaction", "end"
BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED = "before tool", "after tool", "tool failed"
# The kinds of tool.
READER, SHELL, EDITOR = "reader", "shell", "editor"


class Host:
    """A program that runs an agent. Each host sets what has no default, and whatever differs."""

    name: str
    # The project's files that take the hooks and the MCP server. They may be the same file.
    hooks_file: str
    server_file: str
    # The file for hooks that are not to be committed, if the host has one.
    local_file = ""
    # The number that its `hooks_file` must have as its `version`, if any.
    file_version = 0
    allows_comments = False
    # The moment of each of the host's events, in the order in which `install` writes them.
    events: Mapping[str, str]
    # The kind of each of the host's tools. The hooks' matchers are made from these.
    tools: Mapping[str, str]
    # The moments at which context from a hook does not reach the model, or may not.
    events_without_context: tuple[str, ...] = ()
    # How much context the host takes whole from a hook, in a unit of `text.lines.measure`.
    size_limit = 10_000_000
    raised_size_limit = 0  # at a start, if `install` can raise the limit there
    size_unit = "bytes"
    # How long a hook may run: at the end of a session, and at any other moment.
    end_seconds = 30
    seconds = 20
    # Whether it tells a hook of every exit code but 0, and whether only by TOOL_FAILED.
    reports_exit_code = True
    reports_failure_apart = False
    # What `install` tells the user.
    notices: tuple[str, ...] = ()

    # Its settings

    def guarded(self, command: str) -> str:
        """A command line that exits 0 where Otto is not installed, so as to block nobody.

        This form runs in POSIX shells, fish and any PowerShell. cmd passes its last three words to
        Otto, which ignores them.
        """
        return f"{command} ; exit 0"

    def handler(self, moment: str, command: str) -> Json:
        """What runs a command at a moment."""
        return {"type": "command", "command": self.guarded(command), "timeout": self.limit(moment)}

    def entry(self, handler: Json, matcher: Json) -> Json:
        """The item in an event's list of hooks. `matcher` is empty, or has that one key."""
        return {**matcher, "hooks": [handler]}

    def limit(self, moment: str) -> int:
        return self.end_seconds if moment == END else self.seconds

    # Its events

    def sent(self, payload: Json) -> bool:
        """For a host that also runs Claude Code's hooks: whether a payload is its own."""
        return False

    def standard(self, payload: Json) -> Json:
        """A payload with the keys that Claude Code would use, besides its own."""
        return payload

    def event_of(self, payload: Json) -> str | None:
        """The moment of a standard payload."""
        return self.events.get(str(payload.get("hook_event_name")))

    def is_compacting(self, payload: Json) -> bool:
        """Whether an event at the moment COMPACTION means that the context will be emptied."""
        return True

    # Its answers

    def context(self, event: str, text: str) -> Json:
        """The answer that adds a text to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def denial(self, event: str, reason: str) -> Json:
        """The answer that stops a tool call, and tells the model why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}


# The hosts that Otto has hooks for. To add one, subclass `Host` here and list it in `HOSTS`.


class ClaudeCode(Host):
    name = "claude-code"
    hooks_file = ".claude/settings.json"
    local_file = ".claude/settings.local.json"
    server_file = ".mcp.json"
    events = {
        "SessionStart": START,
        "SubagentStart": SUBAGENT,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "PostToolUseFailure": TOOL_FAILED,
        "PreCompact": COMPACTION,
        "SessionEnd": END,
    }
    tools = {
        "Read": READER,
        "Bash": SHELL,
        "PowerShell": SHELL,
        "Edit": EDITOR,
        "MultiEdit": EDITOR,
        "Write": EDITOR,
        "NotebookEdit": EDITOR,
    }
    size_limit = 9_900
    size_unit = "characters"
    reports_failure_apart = True
    notices = (
        "Claude Code's auto-memory still loads beside Otto; to keep only one memory, run"
        " `otto import ~/.claude/projects/PROJECT/memory` on this project's folder there,"
        ' and set "autoMemoryEnabled": false in .claude/settings.json',
    )

    def guarded(self, command: str) -> str:
        """Cursor runs these hooks too, and outside Windows it puts a here-document after the line.

        That would go to a last `exit 0`, so the line is one group. `cd .` does nothing, and does so
        in cmd and PowerShell 7 too. Windows PowerShell 5 has no `||`.
        """
        return super().guarded(command) if sys.platform == "win32" else f"({command} || cd .)"


class Codex(Host):
    name = "codex"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    events = {
        "SessionStart": START,
        "SubagentStart": SUBAGENT,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "SessionEnd": END,
    }
    tools = {"Bash": SHELL, "apply_patch": EDITOR}
    size_limit = 9_500
    raised_size_limit = 45_000
    end_seconds = 3
    reports_exit_code = False
    notices = ("Codex runs new hooks only once you trust them in /hooks",)

    def handler(self, moment: str, command: str) -> Json:
        """At a start, raise Codex's limit to fit the largest boot that the default caps allow."""
        if moment not in (START, SUBAGENT):
            return super().handler(moment, command)
        handler = super().handler(moment, f"{command} --room {self.raised_size_limit}")
        return handler | {"additionalContextLimit": self.raised_size_limit // 3}  # in tokens


class Gemini(Host):
    name = "gemini"
    hooks_file = server_file = ".gemini/settings.json"
    allows_comments = True
    events = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE_TOOL,
        "AfterTool": AFTER_TOOL,
        "PreCompress": COMPACTION,
        "SessionEnd": END,
    }
    tools = {
        "read_file": READER,
        "run_shell_command": SHELL,
        "write_file": EDITOR,
        "replace": EDITOR,
    }
    events_without_context = (BEFORE_TOOL,)

    def limit(self, moment: str) -> int:
        return super().limit(moment) * 1000  # in milliseconds

    def standard(self, payload: Json) -> Json:
        """In a headless run, the context of the start comes before the user's own words."""
        prompt = str(payload.get("prompt") or "")
        return payload | {"prompt": prompt.rpartition("</hook_context>")[2]}

    def event_of(self, payload: Json) -> str | None:
        """After `/clear` it drops the context of the start, so the boot must wait as after a
        compaction.
        """
        moment = super().event_of(payload)
        return COMPACTION if moment == START and payload.get("source") == "clear" else moment

    def is_compacting(self, payload: Json) -> bool:
        """It sends the trigger `auto` on every turn, before it decides whether to compress."""
        return payload.get("trigger") != "auto"

    def denial(self, event: str, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


class Cursor(Host):
    name = "cursor"
    hooks_file = ".cursor/hooks.json"
    server_file = ".cursor/mcp.json"
    file_version = 1
    events = {
        "sessionStart": START,
        "beforeSubmitPrompt": PROMPT,
        "preToolUse": BEFORE_TOOL,
        "postToolUse": AFTER_TOOL,
        "postToolUseFailure": TOOL_FAILED,
        "preCompact": COMPACTION,
        "sessionEnd": END,
    }
    tools = {"Read": READER, "Shell": SHELL, "Write": EDITOR, "Delete": EDITOR}
    events_without_context = (PROMPT, BEFORE_TOOL, TOOL_FAILED)
    size_limit = 9_900
    size_unit = "characters"

    def handler(self, moment: str, command: str) -> Json:
        """No guard: Cursor builds its own line around this one, and only exit 2 blocks a call."""
        return {"command": command, "timeout": self.limit(moment)}

    def entry(self, handler: Json, matcher: Json) -> Json:
        return handler | matcher

    def sent(self, payload: Json) -> bool:
        return "cursor_version" in payload or "conversation_id" in payload

    def standard(self, payload: Json) -> Json:
        cwd = payload.get("cwd") or next(iter(payload.get("workspace_roots") or ()), "")
        failure = payload.get("failure_type")
        return payload | {
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "cwd": re.sub(r"^/(?=[A-Za-z]:/)", "", cwd),  # it spells C:\w as /C:/w
            "tool_input": _as_object(payload.get("tool_input"), "command"),
            "tool_response": _as_object(payload.get("tool_output"), "output"),
            # A denial comes back as a failure, with its own reason for an error.
            "error": "" if failure == "permission_denied" else payload.get("error_message"),
            "is_interrupt": payload.get("is_interrupt") or failure not in ("error", None),
        }

    def context(self, event: str, text: str) -> Json:
        return {"additional_context": text}

    def denial(self, event: str, reason: str) -> Json:
        summary = reason.partition("\n")[0]
        return {"permission": "deny", "agent_message": reason, "user_message": summary}


class Copilot(Host):
    """Copilot CLI, and Copilot in VS Code. They read the same files, and differ in the rest."""

    name = "copilot"
    hooks_file = ".github/hooks/otto.json"
    local_file = ".github/copilot/settings.local.json"
    server_file = ".mcp.json"
    file_version = 1
    events = {
        "sessionStart": START,
        "subagentStart": SUBAGENT,
        "userPromptSubmitted": PROMPT,
        "preToolUse": BEFORE_TOOL,
        "postToolUse": AFTER_TOOL,
        "postToolUseFailure": TOOL_FAILED,
        "preCompact": COMPACTION,
        "sessionEnd": END,
    }
    tools = {
        "view": READER,
        "bash": SHELL,
        "powershell": SHELL,
        "create": EDITOR,
        "edit": EDITOR,
        "apply_patch": EDITOR,
        # Those of VS Code.
        "read_file": READER,
        "run_in_terminal": SHELL,
        "create_file": EDITOR,
        "insert_edit_into_file": EDITOR,
        "replace_string_in_file": EDITOR,
        "multi_replace_string_in_file": EDITOR,
    }
    events_without_context = (PROMPT, BEFORE_TOOL, TOOL_FAILED)
    size_limit = 9_900
    reports_exit_code = False
    # The CLI names no event in a payload. The first of these keys that it has tells the moment.
    _EVENT_KEYS = {
        "toolResult": AFTER_TOOL,
        "error": TOOL_FAILED,
        "toolName": BEFORE_TOOL,
        "prompt": PROMPT,
        "agentName": SUBAGENT,
        "trigger": COMPACTION,
        "reason": END,
        "source": START,
    }

    def handler(self, moment: str, command: str) -> Json:
        line = self.guarded(command)
        return {"type": "command", "command": line, "timeoutSec": self.limit(moment)}

    def entry(self, handler: Json, matcher: Json) -> Json:
        return handler | matcher

    def sent(self, payload: Json) -> bool:
        return "timestamp" in payload or "sessionId" in payload

    def standard(self, payload: Json) -> Json:
        tool_input = payload.get("tool_input", payload.get("toolArgs"))
        standard = payload | {
            "hook_event_name": payload.get("hook_event_name") or payload.get("hookEventName"),
            "session_id": payload.get("session_id") or payload.get("sessionId"),
            "tool_name": payload.get("tool_name") or payload.get("toolName"),
            "tool_input": _as_object(tool_input, "command"),
        }
        if result := payload.get("tool_result") or payload.get("toolResult"):
            text = result.get("text_result_for_llm") or result.get("textResultForLlm")
            standard["tool_response"] = text
        return standard

    def event_of(self, payload: Json) -> str | None:
        if payload["hook_event_name"]:
            return super().event_of(payload)
        return next((moment for key, moment in self._EVENT_KEYS.items() if key in payload), None)

    def context(self, event: str, text: str) -> Json:
        """The CLI reads the flat form. An event with a name may be from VS Code, which does not."""
        nested = super().context(event, text) if event else {}
        return {"additionalContext": text, **nested}

    def denial(self, event: str, reason: str) -> Json:
        """VS Code shows the reason to the user alone, so there the model gets it as context."""
        decision: Json = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        if not event:
            return decision
        nested = {"hookEventName": event, **decision, "additionalContext": reason}
        return decision | {"hookSpecificOutput": nested}


def _as_object(value: object, key: str) -> Json:
    """An object that may have been sent as JSON in a string. Any other value goes under `key`."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return {key: value}
    return value if isinstance(value, dict) else {key: value}


HOSTS: dict[str, Host] = {
    host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Cursor(), Copilot())
}
SETTINGS_FILES = [
    file for host in HOSTS.values() for file in (host.hooks_file, host.local_file) if file
]
