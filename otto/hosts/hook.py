"""`otto hook HOST`: one event in on stdin, one answer out. It never fails, and never grants.

It runs before every tool call, so it imports next to nothing until a gotcha may fire.
"""

from __future__ import annotations

import json
import os
import sys

from otto.errors import OttoError
from otto.hosts.watch import cannot_fire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOSTS = ("claude-code", "codex", "gemini")
BEFORE_TOOL = ("PreToolUse", "BeforeTool")
_INPUT_LIMIT = 64 * 1024 * 1024


class Call:
    """One run of the hook: its flags, and the event."""

    def __init__(self, argv: list[str], payload: dict[str, Any]) -> None:
        self.payload, self.event = payload, str(payload.get("hook_event_name"))
        self.cwd = str(payload.get("cwd") or os.getcwd())
        self.host, self.recall = (argv or [""])[0], "--recall" in argv
        if self.host not in HOSTS:
            raise OttoError("the first argument is not a host", f"use one of {', '.join(HOSTS)}")
        words = [part for word in argv[1:] if word != "--recall" for part in _split_flag(word)]
        self.flags = dict(zip(words[::2], words[1::2], strict=False))
        if len(words) % 2 or not self.flags.keys() <= {"--dir", "--layout", "--room"}:
            raise OttoError("a flag is unknown, or has no value", "see `otto hook --help`")
        self.dir = self._folder(self.flags.get("--dir") or os.environ.get("OTTO_DIR"))

    def _folder(self, given: str | None) -> str | None:
        """A relative path is from the project, though the agent may have changed folder."""
        for start in (os.environ.get("CLAUDE_PROJECT_DIR"), self.cwd, os.getcwd()):
            while start:
                if given and os.path.isdir(folder := os.path.join(start, given)):
                    return os.path.realpath(folder)
                for folder in () if given else (start, os.path.join(start, "memory")):
                    if os.path.isfile(os.path.join(folder, "_CORE.md")):
                        return os.path.realpath(folder)
                start = "" if start == os.path.dirname(start) else os.path.dirname(start)
        return given


def _split_flag(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def main(argv: list[str]) -> int:
    try:
        payload = json.loads(sys.stdin.buffer.read(_INPUT_LIMIT))
        if not isinstance(payload, dict):
            raise OttoError("the input is not a JSON object", "a host sends one on stdin")
        if answer := _answer(Call(argv, payload)):
            sys.stdout.write(json.dumps(answer) + "\n")
            sys.stdout.flush()
    except Exception as error:  # whatever is wrong, the agent's work goes on
        _note(error)
    return 0


def _answer(call: Call) -> dict[str, Any] | None:
    if (
        call.event in BEFORE_TOOL
        and call.dir
        and cannot_fire(call.dir, call.payload.get("tool_input"))
    ):
        return None
    from otto.hosts.events import answer

    return answer(call)


def _note(error: Exception) -> None:
    from otto.cli.output import notify
    from otto.graph.secrets import mask

    cause = str(error) if isinstance(error, OttoError) else f"{type(error).__name__}: {error}"
    notify([f"the hook did nothing: {mask(cause)[:500]}"])
