"""`otto hook HOST`: one event in on stdin, one answer out. It never fails, and never grants.

It runs before every tool call, so it imports next to nothing until a gotcha may fire.
"""

from __future__ import annotations

import json
import os
import sys

from otto.catalog.watch import cannot_fire
from otto.errors import OttoError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

HOOK_FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
HOSTS = tuple(HOOK_FILES)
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
        """A relative path is from the project, though the agent may have changed folder.

        A source folder on the way up may have the same name. So the one that is meant is a graph,
        or else, since any folder could be notes, is beside the host's settings.
        """
        plain = None
        for start in _upward(os.environ.get("CLAUDE_PROJECT_DIR"), self.cwd, os.getcwd()):
            for name in (given,) if given else (".", "memory"):
                folder = os.path.join(start, name)
                if os.path.isfile(os.path.join(folder, "_CORE.md")):
                    return os.path.realpath(folder)
                if given and os.path.isdir(folder):
                    if os.path.isfile(os.path.join(start, HOOK_FILES[self.host])):
                        return os.path.realpath(folder)
                    plain = plain or os.path.realpath(folder)
        return plain or given


def _upward(*starts: str | None) -> Iterator[str]:
    for start in starts:
        while start:
            yield start
            start = "" if start == os.path.dirname(start) else os.path.dirname(start)


def _split_flag(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def main(argv: list[str]) -> int:
    try:
        if answer := _answer(Call(argv, _payload())):
            sys.stdout.write(json.dumps(answer) + "\n")
            sys.stdout.flush()
    except Exception as error:  # whatever is wrong, the agent's work goes on
        _note(error)
    return 0


def _payload() -> dict[str, Any]:
    cure = "a host sends one event on stdin"
    try:
        payload = json.loads(sys.stdin.buffer.read(_INPUT_LIMIT))
    except ValueError as error:
        raise OttoError(f"the input is not JSON ({error})", cure) from None
    if not isinstance(payload, dict):
        raise OttoError("the input is not a JSON object", cure)
    return payload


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
    from otto.text.secrets import mask

    cause = str(error) if isinstance(error, OttoError) else f"{type(error).__name__}: {error}"
    notify([f"the hook did nothing: {mask(cause)[:500]}"])
