"""Where the agent was as it made a call. The hook before the call leaves that in a file.

The MCP server asks, since the agent may have entered a worktree, and Codex starts a plugin's server
outside the project. So does the hook after a `cd`, to which Claude Code gives the new folder.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress

from otto.graph.cache import cache_folder
from otto.tripwires.events import checksum


def save_call_folder(call_id: str, cwd: str) -> None:
    """Save without `disk.replace`, which is slow to import. A half-written file reads as absent."""
    file = _call_file(call_id)
    with suppress(OSError):
        os.makedirs(cache_folder(), mode=0o700, exist_ok=True)
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "wb") as stream:
            stream.write(json.dumps([call_id, cwd]).encode())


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
