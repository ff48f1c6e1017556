"""`otto install HOST`: wire the hooks and the MCP server into the project in the working folder."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

from otto import files
from otto.commands.write import Written
from otto.errors import OttoError
from otto.hosts.events import END_SECONDS
from otto.hosts.hook import HOOK_FILES, HOSTS
from otto.hosts.settings import Json, JsonFile
from otto.hosts.toml_settings import TomlFile
from otto.render.diff import diff_of
from otto.store import disk
from otto.store.journal import Change
from otto.store.transaction import current

_SERVER_FILES = {
    "claude-code": ".mcp.json",
    "codex": ".codex/config.toml",
    "gemini": HOOK_FILES["gemini"],
}
_CLAUDE_EDITS = "Bash|Edit|MultiEdit|Write|NotebookEdit"
_GEMINI_EDITS = "run_shell_command|write_file|replace"
_PROMPT_EVENTS = {
    "claude-code": "UserPromptSubmit",
    "codex": "UserPromptSubmit",
    "gemini": "BeforeAgent",
}
# For each host: the events around a tool call, each with the tools that it is for.
_TOOL_EVENTS = {
    "claude-code": {
        "PreToolUse": _CLAUDE_EDITS,
        "PostToolUse": f"Read|{_CLAUDE_EDITS}",
        "PostToolUseFailure": "Bash",
    },
    "codex": {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash|apply_patch"},
    "gemini": {"BeforeTool": _GEMINI_EDITS, "AfterTool": f"read_file|{_GEMINI_EDITS}"},
}
_SECONDS = 20
_CODEX_TOKENS = 15_000  # room for the largest boot that the default caps allow


class _Wanted(NamedTuple):
    """Otto's hooks by event, its MCP server, and what the user should know of them."""

    hooks: dict[str, Json]
    server: Json | None
    notices: list[str]


def install(
    root: str | None, layout: str | None, host: str, recall: bool, allow_writes: bool, dry_run: bool
) -> Written:
    """With no `root`, take Otto out."""
    if host not in HOSTS:
        raise OttoError(f"{host!r} is not a host", f"use one of {', '.join(HOSTS)}")
    project = os.path.realpath(".")
    wanted = _Wanted({}, None, [])
    if root:
        wanted = _wanted(_where(project, root, layout), host, recall, allow_writes)
    changes, notices = _plan(project, host, wanted)
    if not dry_run:
        for change in changes:
            _put(project, change)
    paths = [change.path for change in changes]
    removed = [change.path for change in changes if change.new is None]
    return Written(paths, removed, [], dry_run, diff_of(changes) if dry_run else "", notices)


def _plan(project: str, host: str, wanted: _Wanted) -> tuple[list[Change], list[str]]:
    hooks_path, servers_path, notices = HOOK_FILES[host], _SERVER_FILES[host], [*wanted.notices]
    old = {path: current(project, path) for path in (hooks_path, servers_path)}
    hooks_file = JsonFile(hooks_path, old[hooks_path])
    kind = TomlFile if servers_path.endswith(".toml") else JsonFile
    servers_file = (
        hooks_file if servers_path == hooks_path else kind(servers_path, old[servers_path])
    )
    if not hooks_file.set_hooks(wanted.hooks):
        notices.append(f"{hooks_path} has a hook of yours that runs Otto, which was left as it is")
    if not servers_file.set_server(wanted.server):
        notices.append(f"{servers_path} has another server named otto, which was left as it is")
    new = {hooks_path: hooks_file.data, servers_path: servers_file.data}
    return [Change(path, old[path], new[path]) for path in old if old[path] != new[path]], notices


def _put(project: str, change: Change) -> None:
    with disk.writing(change.path):
        file = disk.confine(project, change.path)
        if change.new is None:
            os.unlink(file)
        else:
            disk.replace(file, change.new)


def _where(project: str, root: str, layout: str | None) -> list[str]:
    folder = files.relative(root, project) if files.is_inside(project, root) else root
    return ["--dir", folder, *(["--layout", layout] if layout else [])]


def _wanted(where: list[str], host: str, recall: bool, allow_writes: bool) -> _Wanted:
    program, env = _program()
    hook, args = [*program, "hook", host, *where], [*program[1:], "mcp", *where]
    events, notices = {"SessionStart": ""}, []
    if recall:
        hook.append("--recall")
        events[_PROMPT_EVENTS[host]] = ""
    if allow_writes:
        args.append("--allow-writes")
    if os.path.isabs(program[0]):
        notices.append(f"the settings name {program[0]}, which is only on this machine")
    if host == "claude-code":
        notices.append(
            "Claude Code's auto-memory still loads beside Otto; `otto import` takes it in, and"
            ' "autoMemoryEnabled": false in the settings turns it off'
        )
    if host == "codex":
        notices.append("Codex runs new hooks only once you trust them in /hooks")
    events |= {**_TOOL_EVENTS[host], "SessionEnd": ""}
    line = "".join(f"{key}={shlex.quote(value)} " for key, value in env.items()) + shlex.join(hook)
    hooks = {event: _group(host, event, tools, line) for event, tools in events.items()}
    server = {"command": program[0], "args": args}
    return _Wanted(hooks, {**server, "env": env} if env else server, notices)


def _group(host: str, event: str, tools: str, command: str) -> Json:
    seconds = END_SECONDS[host] if event == "SessionEnd" else _SECONDS
    handler: Json = {
        "type": "command",
        "command": command,
        "timeout": seconds * (1000 if host == "gemini" else 1),
    }
    if host == "codex" and event == "SessionStart":
        handler |= {
            "command": f"{command} --room {_CODEX_TOKENS * 3}",
            "additionalContextLimit": _CODEX_TOKENS,
        }
    return {"matcher": tools, "hooks": [handler]} if tools else {"hooks": [handler]}


def _program() -> tuple[list[str], dict[str, str]]:
    """How a host can run this very Otto: the words, and the variables that they need."""
    scripts = os.path.dirname(sys.executable)
    script, on_path = shutil.which("otto", path=scripts), shutil.which("otto")
    if (
        script
        and on_path
        and os.path.samefile(script, on_path)
        and (sys.prefix == sys.base_prefix or os.path.dirname(on_path) != scripts)
    ):
        return ["otto"], {}  # on the PATH with no virtual environment active, as with pipx
    if script:
        return [script], {}
    probe = subprocess.run(
        [sys.executable, "-E", "-c", "import otto.hosts"], cwd=scripts, capture_output=True
    )
    clone = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [sys.executable, "-m", "otto"], {"PYTHONPATH": clone} if probe.returncode else {}
