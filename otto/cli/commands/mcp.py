"""`otto mcp`: serve the commands as MCP tools."""

from __future__ import annotations

import gc
import os

from otto.commands.common.arguments import argument, switch
from otto.commands.common.command import Command
from otto.hosts.mcp.tools import server_of
from otto.hosts.mcp.transports import serve_http, serve_stdio
from otto.layouts.finder import agent_folders, find_named
from otto.memory import Memory
from otto.wiring.known import SETTINGS_FILES


def run(memory: Memory, allow_writes: bool, http: int | None = None) -> None:
    if not memory.has_only_personal:
        memory.recent()  # so that a wrong folder fails now, and not at every call
    gc.enable()  # the command line turns it off, which suits only a short run
    server = server_of(memory, allow_writes)
    if http is None:
        serve_stdio(server)
    else:
        serve_http(server, http)


def _find_folder(named: str | None) -> str | None:
    """Settings name the graph from the project's root, and a host may start the server below it."""
    named = named or os.environ.get("OTTO_DIR")
    return find_named(named, agent_folders("."), SETTINGS_FILES) if named else None


COMMAND = Command(
    name="mcp",
    summary="serve the memory over MCP, on stdio or HTTP",
    group="connect",
    order=30,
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
