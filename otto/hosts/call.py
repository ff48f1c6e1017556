"""One run of the hook: its flags and its event, in terms that are the same for every host."""

from __future__ import annotations

import os
from functools import cached_property

from otto.errors import OttoError
from otto.files import upward
from otto.hosts.host import PATCHER
from otto.hosts.known import HOSTS
from otto.layouts.finder import default_root, find_place
from otto.layouts.native import OTTO
from otto.layouts.paths import CORE
from otto.shell.arguments import files_in_patch, script_of

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from otto.hosts.host import Json
    from otto.layouts.layout import Layout

_PATH_KEYS = ("file_path", "absolute_path", "notebook_path")


class Call:
    """`argv` is what follows `otto hook`, and `payload` is the event that the host sent."""

    def __init__(self, argv: list[str], payload: Json) -> None:
        if not argv or argv[0] not in HOSTS:
            raise OttoError("the first argument is not a host", f"use one of {', '.join(HOSTS)}")
        self.host = HOSTS[argv[0]]
        self.recall = "--recall" in argv
        self.flags = _parse_flags([word for word in argv[1:] if word != "--recall"])
        self.layout_name = self.flags.get("--layout")
        self.payload = payload
        self.event = str(payload.get("hook_event_name"))
        self.session = str(payload.get("session_id") or "")
        self.agent = str(payload.get("agent_id") or "")  # in a subagent
        self.cwd = str(payload.get("cwd") or os.getcwd())
        # Hosts load each other's settings, so the others' names are understood too.
        self.moment: str | None = None
        self.tool_kind: str | None = None
        for host in (self.host, *HOSTS.values()):
            self.moment = self.moment or host.events.get(self.event)
            self.tool_kind = self.tool_kind or host.tools.get(str(payload.get("tool_name")))

    @cached_property
    def folder(self) -> str | None:
        """The memory's folder: the one named, or else the one that a command would find."""
        project = os.environ.get("CLAUDE_PROJECT_DIR")
        if named := self.flags.get("--dir") or os.environ.get("OTTO_DIR"):
            starts = [start for start in (project, self.cwd, os.getcwd()) if start]
            return _find_named(named, starts, self.host.hooks_file)
        root = default_root(self.cwd, self.layout_name)
        if root is None and project:  # the agent has gone to a folder outside its project
            return default_root(project, self.layout_name)
        return root

    @cached_property
    def place(self) -> tuple[str, Layout]:
        """The real path and the layout of the memory."""
        return find_place(self.folder, self.layout_name, OTTO)

    @property
    def command(self) -> str:
        """The command line of a shell call, or the patch of a patcher."""
        return self._script[0]

    @property
    def is_powershell(self) -> bool:
        return self._script[1] or self.payload.get("tool_name") == "PowerShell"

    @cached_property
    def _script(self) -> tuple[str, bool]:
        return script_of(self.payload["tool_input"].get("command") or "")

    @property
    def files(self) -> list[str]:
        """The files that a tool reads or edits, as the agent wrote them."""
        if self.tool_kind == PATCHER:
            return files_in_patch(self.command)
        tool_input = self.payload["tool_input"]
        return [str(tool_input[key]) for key in _PATH_KEYS if tool_input.get(key)]


def _parse_flags(arguments: list[str]) -> dict[str, str]:
    """The value of each flag, given as `--dir memory` or as `--dir=memory`."""
    words: list[str] = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    flags = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or not flags.keys() <= {"--dir", "--layout", "--room"}:
        raise OttoError("a flag is unknown, or has no value", "see `otto hook --help`")
    return flags


def _find_named(name: str, starts: list[str], hooks_file: str) -> str:
    """The folder that `--dir` names from the project's root, which is at or above a start.

    A source folder on the way up may have the same name, as `src/memory` does. So the folder
    must have a core or be beside the host's settings. Failing that, the nearest one is taken.
    """
    nearest = None
    for start in starts:
        for parent in upward(start):
            folder = os.path.join(parent, name)
            if not os.path.isdir(folder):
                continue
            has_core = os.path.isfile(os.path.join(folder, CORE))
            if has_core or os.path.isfile(os.path.join(parent, hooks_file)):
                return folder
            nearest = nearest or folder
    return nearest or name
