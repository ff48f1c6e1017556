"""`otto install`: add Otto to a host's settings."""

from __future__ import annotations

from collections.abc import Iterator

from otto.commands.common.arguments import DRY_RUN, LAYOUT, argument, switch
from otto.commands.common.command import Command, Located
from otto.commands.common.formatting import change_lines
from otto.hosts.install import install
from otto.hosts.known import HOSTS
from otto.operations.writing import Written


def run(
    memory: Located,
    host: str,
    recall: bool,
    allow_writes: bool,
    remove: bool,
    dry_run: bool,
    layout: str | None = None,
) -> Written:
    root = None if remove else memory.dir
    return install(root, layout, host, recall, allow_writes, dry_run)


def _format_text(result: Written, memory: Located) -> Iterator[str]:
    return change_lines(result, prefix="")  # its paths are from the working folder already


COMMAND = Command(
    name="install",
    summary="add Otto's hooks and MCP server to the project's settings",
    group="connect",
    order=10,
    examples=("otto install claude-code --recall", "otto install codex --remove"),
    arguments=(
        argument("host", "the agent's harness", choices=tuple(HOSTS)),
        switch("--recall", "also give each prompt the memory that clearly matches it"),
        switch("--allow-writes", "let the MCP server write"),
        switch("--remove", "take out what Otto added"),
        DRY_RUN,
    ),
    layout=LAYOUT._replace(to_command=True),  # it is also written into the hooks
    formats={"text": _format_text},
    run=run,
)
