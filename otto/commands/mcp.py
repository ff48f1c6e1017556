"""`otto mcp`: serve the commands as MCP tools."""

import gc
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from otto.commands import COMMAND_NAMES
from otto.commands.common.command import (
    DRY_RUN,
    LAYOUT,
    Command,
    McpTool,
    argument,
    load_command,
    switch,
)
from otto.commands.common.memory import Memory
from otto.commands.servers.mcp_protocol import Json, Server, Text, Tool, checked_arguments
from otto.commands.servers.mcp_transports import serve_http, serve_stdio
from otto.errors import OttoError
from otto.graph.checkout import checkout_root
from otto.graph.discovery import personal_root
from otto.graph.files import upward
from otto.graph.layouts import SESSION_VARIABLES
from otto.hosts.call_folders import call_folder
from otto.hosts.installed import has_working_server
from otto.hosts.known import HOSTS
from otto.hosts.scope import project_memory, scopes_of
from otto.hosts.user_settings import EXTENSION_VARIABLE

_INSTRUCTIONS = "Your memory. Read otto://boot first, unless you were given it."
_WRAP_PROMPT = """\
Wrap this session. If it has nothing that a later one needs, say so and save nothing.
1. Add a gotcha (a note on a mistake and its fix) for each problem that could recur.
2. Call wrap once: with gist for what was decided and why, state for the work that is unfinished,
   and credit for each node that helped you.
3. Fix the problems that it reports.
If you have no tools to write with, run these as `otto` commands."""
_MAX_CHARS = 80_000  # hosts cut a tool's result at about 25,000 tokens
_CALL_ID_KEYS = ("claudecode/toolUseId", "callId")  # in the `_meta` of Claude Code and of Codex


def run(
    memory: Memory,
    allow_writes: bool,
    plugin: bool,
    http: int | None = None,
    layout: str | None = None,
) -> None:
    for name in SESSION_VARIABLES:  # a server may outlive its session, so a hook names the caller
        os.environ.pop(name, None)
    finder = MemoryFinder(memory.loader.given, layout, plugin)
    if not plugin and not finder.memory({}).has_only_personal:
        finder.memory({}).recent()  # any read will do: a wrong folder fails now, not at every call
    gc.enable()  # the command line turns it off, which suits only a short run
    if plugin and not _is_plugin_needed(finder):
        server = Server("otto", lambda client: "", tools=[], resources={}, prompts=[])
    else:
        # The plugin's hooks always give the boot. In a nested worktree or package, Gemini starts
        # the extension's server beside that folder's own, and would show the instructions of both.
        is_second = EXTENSION_VARIABLE in os.environ and has_working_server(HOSTS["gemini"], ["."])
        server = server_of(finder, allow_writes, is_quiet=plugin or is_second)
    if http is None:
        serve_stdio(server)
    else:
        serve_http(server, http)


class MemoryFinder:
    """Finds the memory for each call, from where the agent then is. `named` is the `--dir`."""

    def __init__(self, named: str | None, layout: str | None = None, plugin: bool = False) -> None:
        self._named = named
        self.layout = layout
        self._is_plugin = plugin

    def folder(self, cwd: str) -> str | None:
        return project_memory(cwd, self._named, self.layout, self._is_plugin)

    def memory(self, meta: Json) -> Memory:
        """The memory for the call that has this `_meta`."""
        call_id = next((str(meta[key]) for key in _CALL_ID_KEYS if key in meta), None)
        cwd = call_folder(call_id) if call_id else None
        if self._is_plugin and not (cwd or "CLAUDE_PROJECT_DIR" in os.environ):
            cause = "the plugin's server learns the project from its hooks, which have not run"
            raise OttoError(cause, "ask the user to trust them in /hooks")
        folder = self.folder(cwd or ".")
        if folder is None and not personal_root():
            raise OttoError("this project has no graph", "start one with `otto install`")
        return Memory(folder, layout=self.layout, with_personal=True)


def _instructions(finder: MemoryFinder, client: str) -> str:
    """What the server tells a client's model. Gemini gets the boot, which it keeps as it is."""
    if any(host.boot_client == client for host in HOSTS.values()):
        from otto.hosts.boot_delivery import boot_for_server  # slow to import

        with suppress(OSError, OttoError):  # the hooks then give it, or say why they cannot
            return boot_for_server(scopes_of(finder.folder("."), finder.layout))
    return _INSTRUCTIONS


def _is_plugin_needed(finder: MemoryFinder) -> bool:
    """False in a Claude Code project that has no memory, or has its own entry for this server.

    Codex does not say where the project is, and itself prefers a project's server of the same name.
    """
    project = os.environ.get("CLAUDE_PROJECT_DIR")
    if not project:
        return True
    folders = upward(project, checkout_root(project) or project)
    return bool(finder.folder(project)) and not has_working_server(HOSTS["claude-code"], folders)


def server_of(finder: MemoryFinder, allow_writes: bool, is_quiet: bool = False) -> Server:
    """A server with the boot payload as a resource, a prompt to wrap, and the commands as tools.

    One that `is_quiet` has no instructions for the model.
    """
    tools = [
        _tool(finder.memory, command, command.mcp)
        for command in map(load_command, COMMAND_NAMES)
        if command.mcp and (allow_writes or command.mcp.effect == "reads")
    ]
    tools.append(_run_tool(tools, allow_writes))
    boot = Text(
        name="boot",
        description="Read this first: standing instructions, work in hand and known mistakes",
        read=lambda: finder.memory({}).boot().text,
    )
    wrap = Text("wrap", "Save what the next session needs to know", lambda: _WRAP_PROMPT)
    instructions = (lambda client: "") if is_quiet else partial(_instructions, finder)
    return Server("otto", instructions, tools, {"otto://boot": boot}, prompts=[wrap])


def _tool(find_memory: Callable[[Json], Memory], command: Command, spec: McpTool) -> Tool:
    """A command as an MCP tool, with the arguments and the text output of the command line."""
    arguments = [
        argument
        for argument in command.arguments
        if argument.to_command and argument.name not in (DRY_RUN.name, *spec.hidden)
    ]
    properties = {argument.keyword: argument.schema for argument in arguments}
    return Tool(
        name=command.name,
        description=spec.description,
        properties=properties,
        required=[argument.keyword for argument in arguments if argument.is_required],
        annotations=_annotations(spec.effect),
        run=partial(_run_command, find_memory, command, spec),
        listed={name: _with_hint(properties[name], hint) for name, hint in spec.hints.items()},
        is_listed=bool(spec.description),
    )


def _run_tool(tools: list[Tool], allow_writes: bool) -> Tool:
    """The tool `run`, which calls any other, and so stands for those that are not listed."""
    by_name = {tool.name: tool for tool in tools}
    unlisted = [
        f"{tool.name}({', '.join(tool.properties)})" for tool in tools if not tool.is_listed
    ]

    def run_other(arguments: Json, meta: Json) -> str | Json:
        tool = by_name[arguments["command"]]
        return tool.run(checked_arguments(tool, arguments.get("arguments", {})), meta)

    properties: Json = {"command": {"type": "string"}, "arguments": {"type": "object"}}
    return Tool(
        name="run",
        description=f"Other commands: {', '.join(unlisted)}",
        properties=properties | {"command": {"type": "string", "enum": list(by_name)}},
        required=["command"],
        annotations=_annotations("changes" if allow_writes else "reads"),
        run=run_other,
        listed=properties,
    )


def _with_hint(schema: Json, hint: str) -> Json:
    """An argument's schema with a short description, or none, in place of its help."""
    bare = {key: value for key, value in schema.items() if key != "description"}
    return bare | {"description": hint} if hint else bare


def _annotations(effect: str) -> Json:
    return {
        "readOnlyHint": effect == "reads",
        "destructiveHint": effect == "changes",
        "idempotentHint": effect == "reads",
        "openWorldHint": False,
    }


def _run_command(
    find_memory: Callable[[Json], Memory],
    command: Command,
    spec: McpTool,
    arguments: Json,
    meta: Json,
) -> str:
    """Run the command, and return its text output and notices, cut to what a host accepts."""
    if spec.always_dry_run:
        arguments = {**arguments, "dry_run": True}
    memory = find_memory(meta)
    result = command.run(memory, **arguments)
    text = "".join(command.formats["text"](result, memory))
    text += "".join(f"note: {notice}\n" for notice in result.notices)
    if len(text) > _MAX_CHARS:
        return f"{text[:_MAX_CHARS]}\n(cut short of {len(text):,} characters; ask for less)\n"
    return text or spec.when_empty


COMMAND = Command(
    name="mcp",
    summary="serve the memory over MCP, on stdio or HTTP",
    examples=("otto mcp --allow-writes", "OTTO_TOKEN=... otto mcp --http 8765"),
    arguments=(
        switch("--allow-writes", "also offer the tools that change the memory"),
        argument(
            "--http",
            "serve on 127.0.0.1 at this port; 0 picks a free one",
            type=int,
            metavar="PORT",
        ),
        switch(
            "--plugin", "this server is the plugin's, which also starts where there is no graph"
        ),
    ),
    layout=LAYOUT._replace(to_command=True),
    formats={},
    run=run,
)
