"""What Otto needs to know of one agent host."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]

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
    mute_moments: tuple[str, ...] = ()
    # How much context the host takes whole from a hook, in a unit of `text.lines.measure`.
    room = 10_000_000
    raised_room = 0  # at a start, if `install` can raise the limit there
    room_unit = "bytes"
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

    def moment_of(self, payload: Json) -> str | None:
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
