"""Telling the MCP server where the agent is. A hook knows that, and leaves it in a file.

The agent may have entered a worktree, and Codex starts a plugin's server outside the project.
"""

from __future__ import annotations

import json
from contextlib import suppress

from otto.graph import disk
from otto.graph.cache import cache_folder
from otto.tripwires.events import checksum


def save_call_folder(call_id: str, cwd: str) -> None:
    disk.replace(_call_file(call_id), json.dumps([call_id, cwd]).encode())


def call_folder(call_id: str) -> str | None:
    """Where the agent was as it made this call, or None if no hook has recorded that."""
    with suppress(OSError, ValueError), open(_call_file(call_id), "rb") as stream:
        saved_id, cwd = json.load(stream)
        if saved_id == call_id:
            return str(cwd)
    return None


def _call_file(call_id: str) -> str:
    """One of 4,096 files, which are used again and so need no clearing."""
    return f"{cache_folder()}/calls/{checksum(call_id)[:3]}"
