"""What a hook learns from the transcript of the running session, where its event says too little.

No host promises its format. So each function says when it cannot tell, and its caller goes on.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from otto.graph.layouts import names_in

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Json = dict[str, Any]

_TAIL_BYTES = 4_000_000
_LAST_CALL_BYTES = 200_000  # Codex keeps 64 KiB of a command's output, and escapes may triple it
_HISTORY_BYTES = 50_000_000
# Claude Code and Copilot buffer their transcripts, and write them about ten times a second.
_FLUSH_SECONDS = 0.6
_POLL_SECONDS = 0.01
_LONGEST_BATCH_SECONDS = 60


# Whether the model has been asked for a reply since a stop. Each takes a normalised payload and
# the time of the stop, and gives None if the transcript does not tell.


def claude_code_has_replied(payload: Json, stopped: float) -> bool | None:
    """Whether the message that holds this call began after the stop."""
    file = _path_in(payload)
    if agent := payload.get("agent_id"):
        file = f"{file.removesuffix('.jsonl')}/subagents/agent-{agent}.jsonl"
    call_id = payload.get("tool_use_id")
    if not (call_id and payload.get("transcript_path")):
        return None

    def look() -> bool | None:
        message_id, began = None, None
        for record in _newest_first(file):  # each block of a message is a record of its own
            if record.get("type") != "assistant":
                continue
            message = record["message"]
            if message_id and message["id"] != message_id:
                break
            if message_id or any(block.get("id") == call_id for block in message["content"]):
                message_id, began = message["id"], _time_of(record)
        return None if began is None else began > stopped

    return _once_flushed(look)


def codex_has_replied(payload: Json, stopped: float, gotcha: str) -> bool | None:
    """Whether a tool's output has shown this gotcha since, and the model has called a tool again.

    The model calls tools from a script, which may catch the denial and print nothing of it.
    """
    # A script may print the stop as JSON, so cut the name before any character that JSON escapes.
    mention = re.split(r"[^\w\[\] .-]", f"[[{gotcha}]]", flags=re.ASCII)[0]
    has_later_call = False
    for record in _newest_first(_path_in(payload)):
        item = record["payload"] if record.get("type") == "response_item" else {}
        is_call = item.get("type") in ("function_call", "custom_tool_call")
        if _time_of(record) < stopped:
            if is_call:  # the one that was stopped
                return False
        elif has_later_call and mention in str(item.get("output")):
            return True
        has_later_call = has_later_call or is_call
    return None


def gemini_has_replied(payload: Json, stopped: float) -> bool | None:
    for record in _newest_first(_path_in(payload)):
        if record.get("type") == "gemini":
            return _time_of(record) > stopped
    return None


def copilot_has_replied(payload: Json, stopped: float) -> bool | None:
    """Whether this agent's latest message came after the stop.

    Copilot runs the hooks for all the calls of a message at once, before it runs any of them.
    """
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    folder = f"{home}/session-state/{payload.get('session_id')}"
    if time.time() - stopped > _LONGEST_BATCH_SECONDS or not os.path.isdir(folder):
        return None

    def look() -> bool | None:
        for record in _newest_first(f"{folder}/events.jsonl"):
            is_own = record.get("agentId") == payload.get("agent_id")
            if is_own and record.get("type") == "assistant.message":
                return _time_of(record) > stopped or None  # a newer one may still be buffered
        return None

    return bool(_once_flushed(look))


# What else a host leaves out of its events


def codex_command(payload: Json) -> Json:
    """Codex's record of the command that has just ended, with its exit code. Empty if not found."""
    call_id = payload.get("tool_use_id")
    tail = _tail(_path_in(payload), _LAST_CALL_BYTES) if call_id else b""
    position = tail.rfind(f'"CommandExecution","id":"{call_id}"'.encode())
    if position < 0:
        return {}
    line = tail[tail.rfind(b"\n", 0, position) + 1 :].partition(b"\n")[0]
    try:
        return dict(json.loads(line)["payload"]["item"])
    except (ValueError, LookupError, TypeError):
        return {}


def gemini_subagent_transcript(payload: Json) -> str | None:
    """The transcript of the subagent that is at work, if one is.

    A subagent's events look like its parent's. But its transcript was then written last.
    """
    own = _path_in(payload)
    folder = f"{os.path.dirname(own)}/{payload.get('session_id')}"
    subagents = [f"{folder}/{name}" for name in names_in(folder)] if own else []
    try:
        latest = max([own, *subagents], key=os.path.getmtime) if subagents else own
    except OSError:
        return None
    return None if latest == own else latest


def gemini_opening(payload: Json) -> str:
    """The latest record of the message that Gemini opens a context with, as JSON. Or empty.

    It has the instructions of the MCP servers that had started by then. Gemini waits for those
    only when it runs without a terminal.
    """
    lines = reversed(history(payload).split("\n"))
    return next((line for line in lines if '"text":"<session_context>' in line), "")


def history(payload: Json) -> str:
    """The session's transcript, as JSON lines."""
    return _tail(_path_in(payload), _HISTORY_BYTES).decode(errors="replace")


def last_offset_of(texts: tuple[bytes, ...], payload: Json) -> int | None:
    """Where the last of these texts is in the session's transcript, if one is near its end."""
    file = _path_in(payload)
    if not (texts and os.path.isfile(file)):
        return None
    with suppress(OSError), open(file, "rb") as stream:
        start = stream.seek(max(0, os.path.getsize(file) - _TAIL_BYTES))
        offset = max(map(stream.read().rfind, texts))
        return start + offset if offset >= 0 else None
    return None


def has_text(records: str, text: str) -> bool:
    """Whether a string in some JSON has a text. A host may have trimmed the text's ends."""
    return json.dumps(text.strip(), ensure_ascii=False)[1:-1] in records


# Reading a transcript


def _path_in(payload: Json) -> str:
    return str(payload.get("transcript_path") or "")


def _tail(file: str, size: int) -> bytes:
    """The last `size` bytes of a file. Empty if it cannot be read."""
    if not os.path.isfile(file):
        return b""
    try:
        with open(file, "rb") as stream:
            stream.seek(max(0, os.path.getsize(file) - size))
            return stream.read()
    except OSError:
        return b""


def _newest_first(file: str) -> Iterator[Json]:
    """The last records of a transcript. A line that is cut off at either end is skipped."""
    for line in reversed(_tail(file, _TAIL_BYTES).split(b"\n")):
        try:
            yield dict(json.loads(line))
        except (ValueError, TypeError):
            continue


def _time_of(record: Json) -> float:
    from datetime import datetime  # too slow to import around every tool call

    return datetime.fromisoformat(record["timestamp"].replace("Z", "+00:00")).timestamp()


def _once_flushed(look: Callable[[], bool | None]) -> bool | None:
    """Call `look` until it has an answer, or until the host must have written all that it had."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while (answer := look()) is None and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return answer
