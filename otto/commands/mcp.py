"""`otto mcp`: serve the commands as MCP tools."""

import gc
import os
from functools import partial

from otto.commands import COMMAND_NAMES
from otto.commands.common.command import DRY_RUN, Command, McpTool, argument, load_command, switch
from otto.commands.common.memory import Memory
from otto.commands.servers.mcp_protocol import Json, Server, Text, Tool
from otto.commands.servers.mcp_transports import serve_http, serve_stdio
from otto.graph.discovery import agent_folders, find_named
from otto.hosts.known import SETTINGS_FILES

_INSTRUCTIONS = (
    "This is your memory across sessions. Read the resource otto://boot before any work, unless "
    "you have been given it already. Search the memory when something fails."
)
_WRAP_PROMPT = """\
Wrap this session.
1. Call log first, with what happened, what was decided, and why.
2. Edit the state (the work in hand) to bring it up to date, and delete what is finished.
3. Add a gotcha (a note on a mistake and its fix) for each problem that cost you time.
4. Call wrap, and name in credit each node that helped you.
5. Fix the problems that it reports, and review each node that it lists as due.
If you have no tools to write with, run these as `otto` commands."""
_MAX_CHARS = 80_000  # hosts cut a tool's result at about 25,000 tokens


def run(memory: Memory, allow_writes: bool, http: int | None = None) -> None:
    if not memory.has_only_personal:
        memory.recent()  # any read will do: a wrong folder then fails now, and not at every call
    gc.enable()  # the command line turns it off, which suits only a short run
    server = server_of(memory, allow_writes)
    if http is None:
        serve_stdio(server)
    else:
        serve_http(server, http)


def server_of(memory: Memory, allow_writes: bool) -> Server:
    """A server with the boot payload as a resource, a prompt to wrap, and the commands as tools."""
    specs = [(command, command.mcp) for command in map(load_command, COMMAND_NAMES) if command.mcp]
    specs.sort(key=lambda pair: pair[1].order)
    tools = [
        _tool(memory, command, spec)
        for command, spec in specs
        if allow_writes or spec.effect == "reads"
    ]
    boot = Text(
        name="boot",
        description="Read this first: standing instructions, work in hand and known mistakes",
        read=lambda: memory.boot().text,
    )
    wrap = Text("wrap", "Save what the next session needs to know", lambda: _WRAP_PROMPT)
    return Server("otto", _INSTRUCTIONS, tools, resources={"otto://boot": boot}, prompts=[wrap])


def _tool(memory: Memory, command: Command, spec: McpTool) -> Tool:
    """A command as an MCP tool, with the arguments and the text output of the command line."""
    arguments = [
        argument
        for argument in command.arguments
        if argument.to_command and argument.name not in (DRY_RUN.name, *spec.hidden)
    ]
    return Tool(
        name=command.name,
        description=spec.description,
        properties={argument.keyword: argument.schema for argument in arguments},
        required=[argument.keyword for argument in arguments if argument.is_required],
        annotations={
            "readOnlyHint": spec.effect == "reads",
            "destructiveHint": spec.effect == "changes",
            "idempotentHint": spec.effect == "reads",
            "openWorldHint": False,
        },
        run=partial(_run_tool, memory, command, spec),
    )


def _run_tool(memory: Memory, command: Command, spec: McpTool, arguments: Json) -> str:
    """Run the command, and return its text output and notices, cut to what a host accepts."""
    if spec.always_dry_run:
        arguments = {**arguments, "dry_run": True}
    result = command.run(memory, **arguments)
    text = "".join(command.formats["text"](result, memory))
    text += "".join(f"note: {notice}\n" for notice in result.notices)
    if len(text) > _MAX_CHARS:
        return f"{text[:_MAX_CHARS]}\n(cut short of {len(text):,} characters; ask for less)\n"
    return text or spec.when_empty


def _find_folder(named: str | None) -> str | None:
    """The graph that --dir or OTTO_DIR names, if either is set.

    Settings give a path from the project's root, but a host may start the server in a subfolder.
    """
    named = named or os.environ.get("OTTO_DIR")
    return find_named(named, agent_folders("."), SETTINGS_FILES) if named else None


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
    ),
    formats={},
    run=run,
    find_folder=_find_folder,
)
