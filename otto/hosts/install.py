"""`otto install HOST`: wire the hooks and the MCP server into the project in the working folder."""

import os
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

from otto import files
from otto.errors import OttoError
from otto.hosts.host import (
    AFTER_TOOL,
    BEFORE_TOOL,
    EDITOR,
    PATCHER,
    PROMPT,
    READER,
    SHELL,
    TOOL_FAILED,
    Host,
)
from otto.hosts.known import HOSTS
from otto.hosts.settings import Json, JsonFile
from otto.hosts.toml_settings import TomlFile
from otto.operations.writing import Written
from otto.render.diff import diff_of
from otto.store import disk
from otto.store.journal import Change
from otto.store.transaction import current

# The kinds of tool that the hook is run for, at each moment around a tool call.
_WATCHED_TOOLS = {
    BEFORE_TOOL: (SHELL, EDITOR, PATCHER),
    AFTER_TOOL: (READER, SHELL, EDITOR, PATCHER),
    TOOL_FAILED: (SHELL,),
}


class _Wiring(NamedTuple):
    """Otto's hooks by event, its MCP server, and what the user should know of them."""

    hooks: dict[str, Json]
    server: Json | None
    notices: list[str]


def install(
    root: str | None, layout: str | None, host: str, recall: bool, allow_writes: bool, dry_run: bool
) -> Written:
    """Point a host's settings at the memory in `root`. With no `root`, take Otto out of them."""
    if host not in HOSTS:
        raise OttoError(f"{host!r} is not a host", f"use one of {', '.join(HOSTS)}")
    project = os.path.realpath(".")
    if root:
        wiring = _wiring(HOSTS[host], _memory_flags(project, root, layout), recall, allow_writes)
    else:
        wiring = _Wiring(hooks={}, server=None, notices=[])
    changes, notices = _plan(project, HOSTS[host], wiring)
    if not dry_run:
        for change in changes:
            _apply(project, change)
    return Written(
        written=[change.path for change in changes],
        removed=[change.path for change in changes if change.new is None],
        findings=[],
        dry_run=dry_run,
        diff=diff_of(changes) if dry_run else "",
        notices=wiring.notices + notices,
    )


def _plan(project: str, host: Host, wiring: _Wiring) -> tuple[list[Change], list[str]]:
    """The changes that give a host's files this wiring, and notices of what was left alone."""
    old = {path: current(project, path) for path in (host.hooks_file, host.server_file)}
    hooks = JsonFile(host.hooks_file, old[host.hooks_file])
    servers: JsonFile | TomlFile
    if host.server_file == host.hooks_file:
        servers = hooks
    elif host.server_file.endswith(".toml"):
        servers = TomlFile(host.server_file, old[host.server_file])
    else:
        servers = JsonFile(host.server_file, old[host.server_file])
    notices = []
    hooks.set_hooks(wiring.hooks)
    if hooks.has_users_otto_hook():
        notices.append(
            f"{host.hooks_file} has a hook of yours that runs Otto, which was left as it is"
        )
    if not servers.set_server(wiring.server):
        notices.append(f"{host.server_file} has another server named otto, which was left as it is")
    new = {host.hooks_file: hooks.data, host.server_file: servers.data}
    return [Change(path, old[path], new[path]) for path in old if old[path] != new[path]], notices


def _apply(project: str, change: Change) -> None:
    with disk.writing(change.path):
        file = disk.confine(project, change.path)
        if change.new is None:
            os.unlink(file)
        else:
            disk.replace(file, change.new)


def _memory_flags(project: str, root: str, layout: str | None) -> list[str]:
    """The flags that name the memory, by a relative path if it is in the project."""
    folder = files.relative(root, project) if files.is_inside(project, root) else root
    if layout:
        return ["--dir", folder, "--layout", layout]
    return ["--dir", folder]


def _wiring(host: Host, memory_flags: list[str], recall: bool, allow_writes: bool) -> _Wiring:
    """The hooks and the server that run this Otto on a memory."""
    program, env = _program()
    hook_words = [*program, "hook", host.name, *memory_flags]
    if recall:
        hook_words.append("--recall")
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in env.items())
    hooks = {
        event: _hook_group(host, moment, variables + shlex.join(hook_words))
        for event, moment in host.events.items()
        if recall or moment != PROMPT
    }
    server: Json = {"command": program[0], "args": [*program[1:], "mcp", *memory_flags]}
    if allow_writes:
        server["args"].append("--allow-writes")
    if env:
        server["env"] = env
    notices = []
    if os.path.isabs(program[0]):
        notices.append(f"the settings name {program[0]}, which is only on this machine")
    return _Wiring(hooks, server, [*notices, *host.notices])


def _hook_group(host: Host, moment: str, command: str) -> Json:
    """The entry for one event: a handler and, around a tool call, the tools that it is for."""
    handlers = [host.handler(moment, command)]
    if moment not in _WATCHED_TOOLS:
        return {"hooks": handlers}
    tools = [name for name, kind in host.tools.items() if kind in _WATCHED_TOOLS[moment]]
    return {"matcher": "|".join(tools), "hooks": handlers}


def _program() -> tuple[list[str], dict[str, str]]:
    """How a host can run this very Otto: the words, and the variables that they need."""
    scripts = os.path.dirname(sys.executable)
    if script := shutil.which("otto", path=scripts):
        return ["otto" if _is_always_on_path(script) else script], {}
    program = [sys.executable, "-m", "otto"]
    probe = [sys.executable, "-E", "-c", "import otto.hosts"]
    is_installed = subprocess.run(probe, cwd=scripts, capture_output=True).returncode == 0
    if is_installed:
        return program, {}
    clone = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return program, {"PYTHONPATH": clone}


def _is_always_on_path(script: str) -> bool:
    """Whether `otto` runs this script even with no virtual environment active, as with pipx."""
    on_path = shutil.which("otto")
    if not on_path or not os.path.samefile(script, on_path):
        return False
    is_virtual = sys.prefix != sys.base_prefix
    return not is_virtual or os.path.dirname(on_path) != os.path.dirname(script)
