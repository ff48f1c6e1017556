"""Each host's events and answers, put into and out of the terms of a `Session`."""

from __future__ import annotations

import os
import re
import shlex
import threading
from typing import Any

from otto.catalog.stamps import folder_stamp
from otto.catalog.watch import note_globs
from otto.cli.output import notify
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.graph.loader import GraphLoader
from otto.hosts.hook import BEFORE_TOOL, Call
from otto.hosts.session import Session
from otto.memory import Memory
from otto.text.lines import measure

Json = dict[str, Any]

SHELLS = ("Bash", "run_shell_command")
READERS = ("Read", "read_file")
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "write_file", "replace")
# How much context each host takes whole, and how many seconds it gives the end of a session.
_ROOM = {
    "claude-code": (9_900, "characters"),
    "codex": (9_500, "bytes"),
    "gemini": (10**7, "bytes"),
}
END_SECONDS = {"claude-code": 30, "codex": 3, "gemini": 30}


def answer(call: Call) -> Json | None:
    if call.event == "SessionEnd":
        _end(call, Memory(call.dir, layout=call.flags.get("--layout")))
        return None
    if call.event in ("UserPromptSubmit", "BeforeAgent"):
        return _context(call, _recall(call))
    if call.event in BEFORE_TOOL:
        return _before(call)
    if call.event == "SessionStart":
        most, unit = _ROOM[call.host]
        most = int(call.flags.get("--room", most))
        return _context(call, _session(call)[0].start(lambda text: measure(text, unit) <= most))
    if call.event in ("PostToolUse", "PostToolUseFailure", "AfterTool"):
        return _context(call, _after(call))
    name = call.payload.get("hook_event_name")
    cause = f"the hook_event_name {name!r} is not one that Otto answers"
    raise OttoError(cause, "`otto install` sets up those that it does")


def _session(call: Call) -> tuple[Session, Graph]:
    graph = GraphLoader(call.dir, call.flags.get("--layout")).graph()
    return Session(graph, str(call.payload.get("session_id") or ""), call.cwd), graph


def _context(call: Call, text: str) -> Json | None:
    output = {"hookEventName": call.event, "additionalContext": text}
    return {"hookSpecificOutput": output} if text else None


def _recall(call: Call) -> str:
    prompt = str(call.payload.get("prompt") or "").strip()
    is_users = call.payload.get("source") != "system" and not prompt.startswith("/")
    if not (call.recall and prompt and is_users):
        return ""
    graph = GraphLoader(call.dir, call.flags.get("--layout")).any_folder()
    return Session(graph, str(call.payload.get("session_id") or ""), call.cwd).recall(prompt)


def _before(call: Call) -> Json | None:
    stamp = folder_stamp(call.dir) if call.dir else None
    session, graph = _session(call)
    globs = [glob for node in graph.active_gotchas for glob in node.list_of("match")]
    note_globs(graph.root, stamp, globs)
    tool = call.payload.get("tool_name")
    files = [os.path.join(call.cwd, path) for path in _paths(call)] if tool in EDITORS else []
    reason = session.before(
        [_command(call)] if tool in SHELLS else [f"edit {shlex.quote(file)}" for file in files]
    )
    if not reason:
        return None
    if call.host == "gemini":
        return {"decision": "deny", "reason": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": call.event, **denial}}


def _after(call: Call) -> str:
    session, tool, error = _session(call)[0], call.payload.get("tool_name"), _error(call)
    if error is not None:
        is_real = tool in SHELLS and not call.payload.get("is_interrupt")
        return session.failed(_command(call), error) if is_real else ""
    if tool in EDITORS:
        return session.changed([os.path.join(call.cwd, path) for path in _paths(call)])
    if tool in READERS:
        session.read(_paths(call))
    elif tool in SHELLS:
        session.ran(_command(call))
    return ""


def _command(call: Call) -> str:
    command = call.payload["tool_input"].get("command") or ""
    return shlex.join(map(str, command)) if isinstance(command, list) else str(command)


def _paths(call: Call) -> list[str]:
    given = call.payload["tool_input"]
    if call.payload.get("tool_name") == "apply_patch":
        return re.findall(
            r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", _command(call)
        )
    return [
        str(given[key]) for key in ("file_path", "absolute_path", "notebook_path") if given.get(key)
    ]


def _error(call: Call) -> str | None:
    """The output of a call that failed. Only Claude Code has an event for that."""
    if call.event == "PostToolUseFailure":
        return str(call.payload.get("error") or "")
    response = call.payload.get("tool_response")
    fields = response if isinstance(response, dict) else {"output": response}
    error = fields.get("error")
    texts = [fields.get(key) for key in ("llmContent", "output", "stdout", "stderr")]
    texts.append(error.get("message") if isinstance(error, dict) else error)
    text = "\n".join(text for text in texts if isinstance(text, str))
    has_code = re.search(r"(?im)^(?:exit code:?|process exited with code) *[1-9]", text)
    is_failure = error or has_code or fields.get("exit_code") or fields.get("exitCode")
    return text if is_failure and call.host != "claude-code" else None


def _end(call: Call, memory: Memory) -> None:
    """Every file is written whole, so the work may be cut short when the host's time runs out."""

    def tend() -> None:
        try:
            if not (verdict := memory.validate()).ok:
                notify([f"the memory has {len(verdict.findings)} findings; run `otto validate`"])
            memory.librarian()
        except (OttoError, OSError) as error:
            notify([f"the hook did nothing: {error}"])

    worker = threading.Thread(target=tend, daemon=True)
    worker.start()
    worker.join(END_SECONDS[call.host] * 0.8)
    if worker.is_alive():
        notify(["there was no time to finish; run `otto wrap`"])
