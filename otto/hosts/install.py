"""`otto install HOST`: wire the hooks and the MCP server into the project in the working folder.

The files that a team commits only ever say `otto`, and name the graph from the project's root.
Whatever is true of this machine alone goes in files that git ignores.
"""

import os
from typing import NamedTuple

from otto.edits.writer import Written
from otto.errors import NotWritten
from otto.graph import disk, files
from otto.graph.checkout import checkout_root, git_folder
from otto.graph.discovery import is_personal
from otto.graph.git import is_ignored, run_git, unshared_notices
from otto.graph.journal import FileChange, current, diff_of
from otto.hosts import hook_line
from otto.hosts.hook_line import line_of
from otto.hosts.json_settings import Json, JsonFile
from otto.hosts.known import (
    AFTER_TOOL,
    BEFORE_TOOL,
    EDITOR,
    HOSTS,
    READER,
    SHELL,
    TOOL_FAILED,
    Host,
)
from otto.hosts.toml_settings import TomlFile

# The kinds of tool that the hook is run for, at each moment around a tool call.
_WATCHED_TOOLS = {
    BEFORE_TOOL: (SHELL, EDITOR),
    AFTER_TOOL: (READER, SHELL, EDITOR),
    TOOL_FAILED: (SHELL,),
}
_PATH_CURE = "put `otto` on your PATH, as `pipx install` does"


class Request(NamedTuple):
    """What is to be installed. With no `root`, the hooks look for the graph each time."""

    root: str | None
    layout: str | None = None
    recall: bool = False
    allow_writes: bool = False
    local: bool = False


def install(host: Host, request: Request, dry_run: bool) -> Written:
    plan = _Plan(host)
    flags = _memory_flags(plan.project, request)
    is_outside = "--personal" in flags or any(map(os.path.isabs, flags))
    shared = plan.json(host.hooks_file).our_hooks()
    can_share = not (request.local or is_outside) and (hook_line.is_on_path() or bool(shared))
    if can_share:
        plan.set_hooks(host.hooks_file, _hooks(host, ["otto"], flags, request), request.root)
        plan.set_server(_server(["otto"], flags, request))
    elif any(line.has_machine_path for line in shared.values()):
        plan.set_hooks(host.hooks_file, {}, request.root)
        plan.set_server(None)
    if not (can_share and hook_line.is_always_on_path()):
        _add_for_this_machine(plan, flags, request, is_shared=can_share)
    elif host.local_file:
        for other in plan.other_graphs(host.local_file, request.root):
            cure = f"`otto install {host.name} --local --remove` takes them out"
            plan.notices.append(f"{host.local_file} has hooks for another graph, {other}; {cure}")
    if can_share and not plan.is_for_this_machine(host.hooks_file):
        paths = [host.hooks_file]
        if hook_line.is_always_on_path():  # otherwise an ignored server file has this Otto's path
            paths.append(host.server_file)
        plan.notices += unshared_notices(plan.project, dict.fromkeys(paths))
    plan.notices += host.notices
    return plan.carry_out(dry_run)


def uninstall(host: Host, only_local: bool, dry_run: bool) -> Written:
    plan = _Plan(host)
    if host.local_file:
        plan.set_hooks(host.local_file, {})
    if not (only_local and host.local_file):
        plan.set_hooks(host.hooks_file, {})
        if not plan.server_sharers():
            plan.set_server(None)
    return plan.carry_out(dry_run)


class _Plan:
    """The edits of a host's files in the working folder, and what the user should know of them."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.project = os.path.realpath(".")
        self.notices: list[str] = []
        self._files: dict[str, JsonFile | TomlFile] = {}
        self._old: dict[str, bytes | None] = {}

    def json(self, path: str) -> JsonFile:
        file = self._files.get(path)
        if not isinstance(file, JsonFile):
            self._old[path] = current(self.project, path)
            file = JsonFile(path, self._old[path], self.host.allows_comments)
            self._files[path] = file
        return file

    def set_hooks(self, path: str, hooks: dict[str, Json], root: str | None = None) -> None:
        """Make these Otto's hooks in a file. `root` is the graph that the new ones are for."""
        file = self.json(path)
        if root or hooks:
            for other in self.other_graphs(path, root):
                self.notices.append(f"this replaces hooks in {path} for another graph, {other}")
        had_recall = _has_recall(file)
        file.set_hooks(hooks, self.host.file_version if path == self.host.hooks_file else 0)
        if hooks and had_recall and not _has_recall(file):
            self.notices.append(f"{path} had --recall; give that flag again to keep it")
        if file.has_users_otto_hook():
            self.notices.append(
                f"{path} has a hook of yours that runs Otto, which was left as it is"
            )

    def other_graphs(self, path: str, root: str | None) -> list[str]:
        """The graphs, besides the one at `root`, that Otto's hooks in a file are for."""
        graphs = {line.graph_from(self.project) for line in self.json(path).our_hooks().values()}
        return sorted(graph for graph in graphs if graph and graph != root)

    def is_for_this_machine(self, path: str) -> bool:
        return any(line.has_machine_path for line in self.json(path).our_hooks().values())

    def server_sharers(self) -> list[str]:
        """The other hosts that are wired here, and read the same MCP entry."""
        others = [other for other in HOSTS.values() if other is not self.host]
        readers = [other for other in others if other.server_file == self.host.server_file]
        return [other.name for other in readers if self.json(other.hooks_file).our_hooks()]

    def set_server(self, server: Json | None) -> None:
        path = self.host.server_file
        if path.endswith(".toml") and path not in self._files:
            self._old[path] = current(self.project, path)
            self._files[path] = TomlFile(path, self._old[path])
        file = self._files.get(path) or self.json(path)
        if not file.set_server(server):
            self.notices.append(f"{path} has another server named otto, which was left as it is")
        elif server and ("--allow-writes" in server["args"]) != _allowed_writes(self._old[path]):
            self._note_writes(path, is_allowed="--allow-writes" in server["args"])

    def _note_writes(self, path: str, is_allowed: bool) -> None:
        """Say that the MCP server gains or loses the right to write, where that may surprise."""
        if not is_allowed:
            self.notices.append(f"{path} had --allow-writes; give that flag again to keep it")
        elif sharers := self.server_sharers():
            self.notices.append(f"{', '.join(sharers)} reads {path} too, and so may now write")

    def carry_out(self, dry_run: bool) -> Written:
        edits = [FileChange(path, self._old[path], file.data) for path, file in self._files.items()]
        changes = [change for change in edits if change.old != change.new]
        if not dry_run:
            for change in changes:
                self._apply(change)
        return Written(
            written=[change.path for change in changes],
            removed=[change.path for change in changes if change.new is None],
            findings=[],
            dry_run=dry_run,
            diff=diff_of(changes) if dry_run else "",
            notices=list(dict.fromkeys(self.notices)),
        )

    def _apply(self, change: FileChange) -> None:
        if change.path == self.host.local_file and change.new:
            ignore(self.project, change.path)
        with disk.writing(change.path):
            file = disk.confine(self.project, change.path)
            if change.new is None:
                files.remove(file)
            else:
                disk.replace(file, change.new)


def _has_recall(file: JsonFile) -> bool:
    return any("--recall" in line.flags for line in file.our_hooks().values())


def _allowed_writes(old_settings: bytes | None) -> bool:
    return b'"--allow-writes"' in (old_settings or b"")


def _add_for_this_machine(plan: _Plan, flags: list[str], request: Request, is_shared: bool) -> None:
    """Wire in this very Otto, by its full path, in the files that git ignores."""
    host, program = plan.host, hook_line.own_program()
    path = host.local_file or host.hooks_file
    if host.local_file:
        is_private = not is_tracked(plan.project, path)
    else:
        is_private = is_ignored(plan.project, path)
    if not is_private:
        if not is_shared:
            raise _not_private(host, flags, request)
        plan.notices.append(f"start {host.name} in this virtual environment, or {_PATH_CURE}")
        return
    plan.set_hooks(path, _hooks(host, program, [*flags, "--local"], request), request.root)
    plan.notices.append(f"{path} is for this machine only, and is not to be committed")
    server = _server(program, flags, request)
    if is_ignored(plan.project, host.server_file):
        plan.set_server(server)
    elif not is_shared:
        line = line_of([server["command"], *server["args"]])
        plan.notices.append(f"{host.server_file} is shared, so add the MCP server yourself: {line}")


def _not_private(host: Host, flags: list[str], request: Request) -> NotWritten:
    """The refusal to put what is true of this machine alone in a file that may be committed."""
    if host.local_file:
        cause = f"{host.local_file} is committed, and would hold a path of this machine"
        return NotWritten(cause, f"run `git rm --cached {host.local_file}`, then try again")
    if request.local:
        cure = "leave out --local"
    elif "--personal" in flags:
        cure = "leave out --personal, since the hooks add that graph anyway"
    elif any(map(os.path.isabs, flags)):
        cure = "move the graph into the project"
    else:
        cure = _PATH_CURE
    cause = f"{host.name} has no local settings, and these would suit only this machine"
    return NotWritten(cause, f"{cure}; in a git checkout you may instead ignore {host.hooks_file}")


def _memory_flags(project: str, request: Request) -> list[str]:
    """The flags that name the memory, by a relative path if it is in the project's checkout."""
    root = request.root
    if root is None:
        return []
    if is_personal(root):
        return ["--personal"]
    if files.is_inside(checkout_root(project) or project, root):
        folder = files.relative(root, project)
    elif os.path.realpath(os.path.join(project, "memory")) == root:
        folder = "memory"  # a symlink
    else:
        folder = root.replace(os.sep, "/")
    return ["--dir", folder, "--layout", request.layout] if request.layout else ["--dir", folder]


def _hooks(host: Host, program: list[str], flags: list[str], request: Request) -> dict[str, Json]:
    """The entry for each of a host's events."""
    words = [*program, "hook", host.name, *flags]
    if request.recall:
        words.append("--recall")
    return {
        event: host.entry(host.handler(moment, line_of(words)), _matcher(host, moment))
        for event, moment in host.events.items()
    }


def _matcher(host: Host, moment: str) -> Json:
    """Around a tool call, the tools that the hook is for."""
    kinds = _WATCHED_TOOLS.get(moment, ())
    tools = [name for name, kind in host.tools.items() if kind in kinds]
    return {"matcher": "|".join(tools)} if tools else {}


def _server(program: list[str], flags: list[str], request: Request) -> Json:
    args = [*program[1:], "mcp", *flags]
    if request.allow_writes:
        args.append("--allow-writes")
    return {"command": program[0], "args": args}


def is_tracked(project: str, path: str) -> bool:
    return bool(git_folder(project) and run_git(project, "ls-files", "--", path))


def ignore(project: str, path: str) -> None:
    """Have this clone ignore a file, by a rule that is not committed itself."""
    if not git_folder(project) or is_ignored(project, path):
        return
    if answer := run_git(project, "rev-parse", "--git-path", "info/exclude"):
        file = os.path.join(project, os.fsdecode(answer.strip()))
        with disk.writing("git's info/exclude"):
            disk.make_folder(os.path.dirname(file))
            disk.append(file, f"\n**/{path}\n".encode())
