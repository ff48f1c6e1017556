"""One run of the hook: its flags and its event, in terms that are the same for every host."""

from __future__ import annotations

import os
from functools import cached_property

from otto.errors import OttoError
from otto.graph.layouts import Layout
from otto.hosts.call_folders import call_folder
from otto.hosts.known import BEFORE_TOOL, HOSTS, MEMORY, SHELL, SUBAGENT
from otto.hosts.scope import Scope, project_memory, scopes_of
from otto.tripwires.events import (
    checksum,
    context_key,
    marker_name,
    marker_owner,
    marker_owner_without_graph,
    session_key,
    trace_folder,
    work_file_name,
)
from otto.tripwires.tool_input import Edit, command_line_of, edit_action, edits_in_arguments
from otto.tripwires.work import Work, key_of, load_work

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from otto.hosts.known import Host, Json
    from otto.tripwires.shell_command import ShellCommand
    from otto.tripwires.traces import Traces

_FOLDER_KEYS = ("working_directory", "dir_path", "workdir")  # where a shell call is to run
_SWITCHES = ("--recall", "--local", "--personal", "--plugin", "--subfolder")
_VALUE_FLAGS = ("--dir", "--layout", "--room", "--part")


class Denial(str):
    """An answer that stops the tool call. A plain `str` answer is context for the model."""


class Approval(str):
    """An answer that lets a call to the plugin's own MCP server run without a prompt."""


class Continuation(str):
    """An answer at the end of a turn, which gives the model this text and one more turn."""


class Call:
    """One run of the hook. `argv` follows `otto hook`, and `payload` is the host's event."""

    def __init__(self, argv: list[str], payload: Json) -> None:
        if not argv or argv[0] not in HOSTS:
            raise OttoError("the first argument is not a host", f"use one of {', '.join(HOSTS)}")
        self.flags = _parse_flags(argv[1:])
        self.is_plugin = "--plugin" in self.flags
        # Tells this hook from Otto's others for the same event, in any host's settings.
        self.hook_id = checksum(" ".join(argv))
        self.host = _sender_of(payload, HOSTS[argv[0]])
        self.payload = payload = self.host.normalize(payload)
        self.event_name = str(payload.get("hook_event_name") or "")
        self.session = str(payload.get("session_id") or "")
        self.agent = str(payload.get("agent_id") or "")  # in a subagent
        self.trace_key = session_key(self.session)
        self.context_key = context_key(self.session, self.agent)
        # A host may use another host's name for an event or a tool, so try them all.
        self.event = self.host.event_of(payload)
        self.tool_kind: str | None = None
        for host in (self.host, *HOSTS.values()):
            self.event = self.event or host.events.get(self.event_name)
            self.tool_kind = self.tool_kind or host.tools.get(str(payload.get("tool_name")))
        self.cwd = os.path.abspath(str(payload.get("cwd") or "."))
        if self.tool_kind == SHELL:
            for key in _FOLDER_KEYS:
                self.cwd = os.path.join(self.cwd, payload["tool_input"].get(key) or "")
            self.cwd = os.path.normpath(self.cwd)
        if self.event != BEFORE_TOOL and self.may_move:
            self.cwd = call_folder(payload["tool_use_id"]) or self.cwd

    @property
    def may_move(self) -> bool:
        """Whether the host may give the call another folder after it has run than it began in."""
        if not (self.host.follows_cd and self.payload.get("tool_use_id")):
            return False
        line = self.command.lower()
        return "cd" in line or "pushd" in line or "popd" in line or "-location" in line

    @cached_property
    def scopes(self) -> list[Scope]:
        """The project's graph and then the personal graph, whichever exist."""
        if "--personal" in self.flags:
            return scopes_of(None, None)
        layout = self.flags.get("--layout")
        folder = project_memory(self.cwd, self.flags.get("--dir"), layout, self.is_plugin)
        return scopes_of(folder, layout)

    @property
    def main(self) -> Scope:
        """The project's graph, or the personal graph if the project has none. Raises if neither."""
        if not self.scopes:
            raise OttoError("this project has no graph", "start one with `otto install`")
        return self.scopes[0]

    @property
    def scopes_and_lobes(self) -> list[Scope]:
        return self.scopes if self.main.is_personal else self.scopes + self.main.lobes

    def gotcha_with_key(self, key: str) -> tuple[Scope, str] | None:
        """The graph and the path of the gotcha with this `key_of`, if it still has a rule."""
        for scope in self.scopes_and_lobes:
            for path in scope.rule_cache.rules:
                if key_of(scope.prefix + path) == key:
                    return scope, path
        return None

    @property
    def is_subagent(self) -> bool:
        return bool(self.agent) or self.event == SUBAGENT

    @property
    def is_resumed(self) -> bool:
        """Whether this is the start of a session that has its earlier history, boot and all."""
        return self.payload.get("source") in ("resume", "fork") and self.host.keeps_boot_on_resume

    @cached_property
    def traces(self) -> Traces:
        """The session traces of this checkout: failures, fixes and changed files."""
        from otto.tripwires.traces import Traces  # slow to import, and most calls write nothing

        return Traces(self.main.root, self.main.layout)

    @cached_property
    def markers(self) -> Traces:
        """The session traces that all worktrees share: requests to remember, and marker files."""
        from otto.tripwires.traces import Traces

        return Traces(*self._marker_owner)

    @cached_property
    def marker_folder(self) -> str:
        return trace_folder(*self._marker_owner)

    @cached_property
    def _marker_owner(self) -> tuple[str, Layout]:
        """The root and the layout of the graph that stores the marker files."""
        if self.main.is_personal:
            return marker_owner_without_graph(self.cwd)
        return marker_owner(self.main.root, self.main.layout)

    @cached_property
    def work(self) -> Work:
        """The session's work, to read. `session_work.changing_work` gives it to change."""
        return load_work(f"{self.marker_folder}/{work_file_name(self.trace_key)}")

    def has_marker(self, occasion: str) -> bool:
        """Whether `markers.first_time` has recorded this occasion for the agent's context."""
        return os.path.lexists(f"{self.marker_folder}/{marker_name(self.context_key, occasion)}")

    @cached_property
    def is_duplicate(self) -> bool:
        """Whether Otto is installed twice, and its other hook has already handled this event.

        Reading this records a delivery of the event, so read it only when about to act.
        """
        tool = (self.command, self.files) if self.tool_kind else None
        event = (self.host.name, self.context_key, self.event, tool, self.payload.get("prompt"))
        try:
            return not self.markers.is_first_delivery(ascii(event), self.hook_id)
        except (OSError, OttoError):  # where no delivery can be recorded, both hooks answer
            return False

    @property
    def command(self) -> str:
        """The command line of a shell call. Empty for any other tool."""
        return self._parsed_command[0] if self.tool_kind == SHELL else ""

    @property
    def is_powershell(self) -> bool:
        _, runs_powershell = self._parsed_command
        return runs_powershell or str(self.payload.get("tool_name")).lower() == "powershell"

    @cached_property
    def _parsed_command(self) -> tuple[str, bool]:
        """The command line in the tool's input, and whether it is run by PowerShell."""
        tool_input = self.payload["tool_input"]
        return command_line_of(tool_input.get("command") or tool_input.get("input") or "")

    @cached_property
    def edits(self) -> list[Edit]:
        """What a file tool does to each file, by its absolute path. For a read, that is nothing."""
        if self.tool_kind in (SHELL, MEMORY, None):
            return []
        edits = edits_in_arguments(self.payload["tool_input"])
        return [Edit(os.path.join(self.cwd, edit.file), edit.old, edit.new) for edit in edits]

    @cached_property
    def files(self) -> list[str]:
        """The absolute paths of the files that a tool reads or edits."""
        return list(dict.fromkeys(edit.file for edit in self.edits))

    @property
    def action(self) -> str:
        """What the tool does, as `otto trip` would be told: a command line, or `edit FILE`."""
        return self.command or edit_action(self.files)


def scopes_near(call: Call) -> list[Scope]:
    """The project's graph, the personal graph, and the lobes that the call may touch."""
    return call.scopes + lobes_near(call)


def lobes_near(call: Call) -> list[Scope]:
    """The lobes whose folders a call may touch: a quick filter to apply before `is_reached`.

    A lobe that covers `services/api` passes if the call's command or paths have both words.
    """
    if call.main.is_personal or not call.tool_kind or not call.main.rule_cache.lobes:
        return []
    paths = call.files or [call.cwd]
    text = " ".join([call.command, *paths, *map(os.path.realpath, paths)]).lower()
    return [
        lobe
        for lobe in call.main.lobes
        if any(_mentions_folder(cover, text) for cover in lobe.covers or ())
    ]


def is_reached(call: Call, scope: Scope) -> bool:
    """Whether the call runs a command or touches a file in a folder that the graph applies to."""
    if scope.covers is None:
        return True
    return bool(commands_for(call, scope) if call.command else edits_for(call, scope))


def edits_for(call: Call, scope: Scope) -> list[Edit]:
    """The call's edits that a graph applies to. For a lobe, those in the folders that it covers."""
    if scope.covers is None:
        return call.edits
    return [edit for edit in call.edits if scope.area.contains(edit.file)]


def commands_for(call: Call, scope: Scope) -> list[ShellCommand] | None:
    """The call's shell commands in the folders that a lobe covers.

    None means "do not filter": the graph is not a lobe, or the call is not to a shell.
    """
    if scope.covers is None or not call.command:
        return None
    return scope.area.commands_in(call.command, call.is_powershell, call.cwd)


def _sender_of(payload: Json, named: Host) -> Host:
    """The host that sent an event: the `named` one, or another that runs Claude Code's hooks."""
    if named is HOSTS["claude-code"]:
        return next((host for host in HOSTS.values() if host.is_sender_of(payload)), named)
    return named


def _parse_flags(arguments: list[str]) -> dict[str, str]:
    """The value of each flag, given as `--dir memory` or as `--dir=memory`. A switch has ""."""
    if ";" in arguments:  # cmd.exe passes on the `; exit 0` that `Host.fail_open` appends
        arguments = arguments[: arguments.index(";")]
    words: list[str] = []
    for argument in arguments:
        if argument in _SWITCHES:
            words += [argument, ""]
        else:
            words += argument.split("=", 1) if argument.startswith("--") else [argument]
    flags = dict(zip(words[::2], words[1::2], strict=False))  # `words` alternates flag and value
    if len(words) % 2 or not flags.keys() <= {*_VALUE_FLAGS, *_SWITCHES}:
        raise OttoError("a flag is unknown, or has no value", "see `otto hook --help`")
    return flags


def _mentions_folder(cover: str, text: str) -> bool:
    """Whether each name in the path `cover`, except `.` and `..`, is in the lower-case `text`."""
    names = cover.lower().replace("\\", "/").split("/")
    return all(name in text for name in names if name.strip("."))
