"""Installing the hooks and the MCP server in a host's settings, in the working folder.

The files that a team commits only ever say `otto`, and name the graph from the project's root.
Whatever is specific to this machine goes in files that git ignores.
"""

import os
import shutil
from typing import NamedTuple

from otto.edits.writer import Written
from otto.errors import NotWritten
from otto.graph import disk, files
from otto.graph.checkout import checkout_root, git_folder
from otto.graph.discovery import is_personal
from otto.graph.git import is_ignored, run_git, unshared_notices
from otto.graph.journal import FileChange, current, diff_of
from otto.hosts import hook_line, known
from otto.hosts.json_settings import Json, JsonFile
from otto.hosts.known import HOSTS, Host
from otto.hosts.toml_settings import TomlFile

# For each event of a tool call, the kinds of tool that the hook runs for.
_HOOKED_TOOLS = {
    known.BEFORE_TOOL: (known.SHELL, known.EDITOR),
    known.AFTER_TOOL: (known.READER, known.SHELL, known.EDITOR),
    known.TOOL_FAILED: (known.SHELL,),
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
    """Add Otto to the settings that the team commits, to this machine's own, or to both.

    Committed settings can only say `otto`, and name a graph inside the project. If that cannot work
    here, or works only in a virtual environment, this machine also gets Otto's full path.
    """
    plan = _Plan(host)
    flags = _memory_flags(plan.project, request)
    is_graph_outside = "--personal" in flags or any(map(os.path.isabs, flags))
    has_shared_hooks = bool(plan.json(host.hooks_file).our_hooks())
    may_call_by_name = has_shared_hooks or shutil.which("otto") is not None
    can_share = may_call_by_name and not request.local and not is_graph_outside
    if can_share:
        plan.set_hooks(host.hooks_file, _hooks(host, ["otto"], flags, request), request.root)
        plan.set_server(_server(["otto"], flags, request))
    elif plan.has_machine_paths(host.hooks_file):  # take out an earlier install's paths
        plan.set_hooks(host.hooks_file, {}, request.root)
        plan.set_server(None)
    if not (can_share and hook_line.is_always_on_path()):
        _add_for_this_machine(plan, flags, request, is_shared=can_share)
    elif host.local_file:  # it is left as it is, so warn of what it still runs
        for other in plan.other_graphs(host.local_file, request.root):
            cure = f"`otto install {host.name} --local --remove` takes them out"
            plan.notices.append(f"{host.local_file} has hooks for another graph, {other}; {cure}")
    if can_share and not plan.has_machine_paths(host.hooks_file):
        paths = [host.hooks_file]
        if hook_line.is_always_on_path():  # otherwise an ignored server file has this Otto's path
            paths.append(host.server_file)
        plan.notices += unshared_notices(plan.project, dict.fromkeys(paths))  # if git ignores them
    plan.notices += host.notices
    return plan.apply(dry_run)


def uninstall(host: Host, only_local: bool, dry_run: bool) -> Written:
    """Remove Otto's hooks, and its MCP entry unless another host uses it.

    `only_local` spares the shared settings, if the host has a separate file for this machine.
    """
    plan = _Plan(host)
    if host.local_file:
        plan.set_hooks(host.local_file, {})
    if not (only_local and host.local_file):
        plan.set_hooks(host.hooks_file, {})
        if not plan.hosts_sharing_server():
            plan.set_server(None)
    return plan.apply(dry_run)


class _Plan:
    """The pending edits to a host's settings files, and the notices for the user."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.project = os.path.realpath(".")
        self.notices: list[str] = []
        self._files: dict[str, JsonFile | TomlFile] = {}
        self._old: dict[str, bytes | None] = {}

    def json(self, path: str) -> JsonFile:
        """The JSON settings file at `path`, read on first use."""
        file = self._files.get(path)
        if not isinstance(file, JsonFile):
            self._old[path] = current(self.project, path)
            file = JsonFile(path, self._old[path], self.host.allows_comments)
            self._files[path] = file
        return file

    def set_hooks(self, path: str, hooks: dict[str, Json], root: str | None = None) -> None:
        """Replace Otto's hooks in a file, with a notice of whatever the user may not expect.

        Empty `hooks` remove them. `root` is the graph being installed, or None if none is named.
        """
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

    def has_machine_paths(self, path: str) -> bool:
        return any(line.has_machine_path for line in self.json(path).our_hooks().values())

    def hosts_sharing_server(self) -> list[str]:
        """The other hosts that have Otto's hooks in this project and read the same MCP entry."""
        others = [other for other in HOSTS.values() if other is not self.host]
        readers = [other for other in others if other.server_file == self.host.server_file]
        return [other.name for other in readers if self.json(other.hooks_file).our_hooks()]

    def set_server(self, server: Json | None) -> None:
        """Set Otto's MCP entry, or with None remove it."""
        path = self.host.server_file
        if path.endswith(".toml") and path not in self._files:
            self._old[path] = current(self.project, path)
            self._files[path] = TomlFile(path, self._old[path])
        file = self._files.get(path) or self.json(path)
        if not file.set_server(server):
            self.notices.append(f"{path} has another server named otto, which was left as it is")
        elif server:
            self._warn_of_write_access(path, allows_writes="--allow-writes" in server["args"])

    def _warn_of_write_access(self, path: str, allows_writes: bool) -> None:
        """Add a notice if the MCP server loses write access, or gains it for other hosts too."""
        had_writes = b'"--allow-writes"' in (self._old[path] or b"")
        if allows_writes == had_writes:
            return
        if had_writes:
            self.notices.append(f"{path} had --allow-writes; give that flag again to keep it")
        elif sharers := self.hosts_sharing_server():
            self.notices.append(f"{', '.join(sharers)} reads {path} too, and so may now write")

    def apply(self, dry_run: bool) -> Written:
        edits = [FileChange(path, self._old[path], file.data) for path, file in self._files.items()]
        changes = [change for change in edits if change.old != change.new]
        if not dry_run:
            for change in changes:
                self._write(change)
        return Written(
            written=[change.path for change in changes],
            removed=[change.path for change in changes if change.new is None],
            findings=[],
            dry_run=dry_run,
            diff=diff_of(changes) if dry_run else "",
            notices=list(dict.fromkeys(self.notices)),
        )

    def _write(self, change: FileChange) -> None:
        if change.path == self.host.local_file and change.new:
            _exclude_from_git(self.project, change.path)
        with disk.writing(change.path):
            file = disk.confine(self.project, change.path)
            if change.new is None:
                files.remove(file)
            else:
                disk.replace(file, change.new)


def _has_recall(file: JsonFile) -> bool:
    return any("--recall" in line.flags for line in file.our_hooks().values())


def _add_for_this_machine(plan: _Plan, flags: list[str], request: Request, is_shared: bool) -> None:
    """Install the running copy of Otto, by its full path, in the files that git ignores.

    If the hooks' file could be committed, this raises. But if the shared settings have hooks too
    (`is_shared`), it only adds a notice.
    """
    host, program = plan.host, hook_line.own_program()
    path = host.local_file or host.hooks_file
    if host.local_file:
        is_tracked = git_folder(plan.project) and run_git(plan.project, "ls-files", "--", path)
        is_private = not is_tracked
    else:
        is_private = is_ignored(plan.project, path)
    if not is_private:
        if not is_shared:
            raise _shared_file_error(host, flags, request)
        plan.notices.append(f"start {host.name} in this virtual environment, or {_PATH_CURE}")
        return
    plan.set_hooks(path, _hooks(host, program, [*flags, "--local"], request), request.root)
    plan.notices.append(f"{path} is for this machine only, and is not to be committed")
    server = _server(program, flags, request)
    if is_ignored(plan.project, host.server_file):
        plan.set_server(server)
    elif not is_shared:
        line = hook_line.format_line([server["command"], *server["args"]])
        plan.notices.append(f"{host.server_file} is shared, so add the MCP server yourself: {line}")


def _shared_file_error(host: Host, flags: list[str], request: Request) -> NotWritten:
    """The error for machine-specific settings that would go in a file that may be committed."""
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
        folder = "memory"  # a symlink in the project to a graph outside it
    else:
        folder = root.replace(os.sep, "/")
    return ["--dir", folder, "--layout", request.layout] if request.layout else ["--dir", folder]


def _hooks(host: Host, program: list[str], flags: list[str], request: Request) -> dict[str, Json]:
    """The settings entry that runs Otto, for each of a host's event names."""
    words = [*program, "hook", host.name, *flags]
    if request.recall:
        words.append("--recall")
    command = hook_line.format_line(words)
    entries = {}
    for event_name, event in host.events.items():
        tools = [name for name, kind in host.tools.items() if kind in _HOOKED_TOOLS.get(event, ())]
        matcher = {"matcher": "|".join(tools)} if tools else {}
        entries[event_name] = host.entry(host.handler(event, command), matcher)
    return entries


def _server(program: list[str], flags: list[str], request: Request) -> Json:
    args = [*program[1:], "mcp", *flags]
    if request.allow_writes:
        args.append("--allow-writes")
    return {"command": program[0], "args": args}


def _exclude_from_git(project: str, path: str) -> None:
    """Add a file to git's `info/exclude`, which unlike `.gitignore` is not committed."""
    if not git_folder(project) or is_ignored(project, path):
        return
    if answer := run_git(project, "rev-parse", "--git-path", "info/exclude"):
        file = os.path.join(project, os.fsdecode(answer.strip()))
        with disk.writing("git's info/exclude"):
            disk.make_folder(os.path.dirname(file))
            disk.append(file, f"\n**/{path}\n".encode())
