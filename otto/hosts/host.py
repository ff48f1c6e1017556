"""What Otto needs to know of one agent host."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]

# The moments of a session at which a hook runs.
START, PROMPT, END = "start", "prompt", "end"
BEFORE_TOOL, AFTER_TOOL, TOOL_FAILED = "before tool", "after tool", "tool failed"
# The kinds of tool. A patcher is given a patch, which names the files that it edits.
READER, SHELL, EDITOR, PATCHER = "reader", "shell", "editor", "patcher"


class Host:
    """A program that runs an agent. Each host sets what has no default, and whatever differs."""

    name: str
    # The project's files that take the hooks and the MCP server. They may be the same file.
    hooks_file: str
    server_file: str
    # The moment of each of the host's events, in the order in which `install` writes them.
    events: Mapping[str, str]
    # The kind of each of the host's tools. The hooks' matchers are made from these.
    tools: Mapping[str, str]
    # How much context the host takes whole from a hook, in a unit of `text.lines.measure`.
    room = 10_000_000
    room_unit = "bytes"
    # How long a hook may run: at the end of a session, and at any other moment.
    end_seconds = 30
    seconds = 20
    # Whether it tells a hook of every exit code but 0.
    reports_exit_code = True
    # What `install` tells the user.
    notices: tuple[str, ...] = ()

    def handler(self, moment: str, command: str) -> Json:
        """The entry in the host's settings that runs a command at a moment."""
        seconds = self.end_seconds if moment == END else self.seconds
        return {"type": "command", "command": command, "timeout": seconds}

    def context(self, event: str, text: str) -> Json:
        """The answer that adds a text to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def denial(self, event: str, reason: str) -> Json:
        """The answer that stops a tool call, and tells the model why."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}
