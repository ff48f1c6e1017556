"""The hosts that Otto has hooks for. To add one, subclass `Host` here and list it in `HOSTS`."""

# ruff: noqa: RUF012 (the tables of a host are never changed)

from __future__ import annotations

from otto.hosts.host import (
    AFTER_TOOL,
    BEFORE_TOOL,
    EDITOR,
    END,
    PATCHER,
    PROMPT,
    READER,
    SHELL,
    START,
    TOOL_FAILED,
    Host,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.hosts.host import Json


class ClaudeCode(Host):
    name = "claude-code"
    hooks_file = ".claude/settings.json"
    server_file = ".mcp.json"
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "PostToolUseFailure": TOOL_FAILED,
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
    room = 9_900
    room_unit = "characters"
    notices = (
        "Claude Code's auto-memory still loads beside Otto; `otto import` takes it in, and"
        ' "autoMemoryEnabled": false in the settings turns it off',
    )


class Codex(Host):
    name = "codex"
    hooks_file = ".codex/hooks.json"
    server_file = ".codex/config.toml"
    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE_TOOL,
        "PostToolUse": AFTER_TOOL,
        "SessionEnd": END,
    }
    tools = {"Bash": SHELL, "apply_patch": PATCHER}
    room = 9_500
    end_seconds = 3
    reports_exit_code = False
    notices = ("Codex runs new hooks only once you trust them in /hooks",)

    def handler(self, moment: str, command: str) -> Json:
        """At the start, raise Codex's limit to fit the largest boot that the default caps allow."""
        if moment != START:
            return super().handler(moment, command)
        tokens = 15_000
        handler = super().handler(moment, f"{command} --room {tokens * 3}")
        return handler | {"additionalContextLimit": tokens}


class Gemini(Host):
    name = "gemini"
    hooks_file = server_file = ".gemini/settings.json"
    events = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE_TOOL,
        "AfterTool": AFTER_TOOL,
        "SessionEnd": END,
    }
    tools = {
        "read_file": READER,
        "run_shell_command": SHELL,
        "write_file": EDITOR,
        "replace": EDITOR,
    }

    def handler(self, moment: str, command: str) -> Json:
        handler = super().handler(moment, command)
        return handler | {"timeout": handler["timeout"] * 1000}  # in milliseconds

    def denial(self, event: str, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(), Codex(), Gemini())}
