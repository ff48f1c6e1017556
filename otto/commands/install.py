"""`otto install`: add Otto to a host's settings."""

from collections.abc import Iterator

from otto.commands.common.command import DRY_RUN, LAYOUT, Command, argument, switch
from otto.commands.common.formatting import change_lines
from otto.commands.common.memory import Memory
from otto.edits.writer import Written
from otto.hosts.install import Request, install, uninstall
from otto.hosts.known import HOSTS


def run(
    memory: Memory,
    host: str,
    recall: bool,
    allow_writes: bool,
    remove: bool,
    dry_run: bool,
    local: bool,
    layout: str | None = None,
) -> Written:
    if remove:
        return uninstall(HOSTS[host], local, dry_run)
    root = None if memory.has_only_personal else memory.dir  # None: hooks find the graph each time
    return install(HOSTS[host], Request(root, layout, recall, allow_writes, local), dry_run)


def _format_text(result: Written, memory: Memory) -> Iterator[str]:
    return change_lines(result, prefix="")  # the paths are already relative to the working folder


COMMAND = Command(
    name="install",
    summary="connect the memory to Claude Code, Codex, Gemini CLI, Cursor or Copilot",
    details="""\
Adds hooks and an MCP server to the agent's settings in this project. The hooks load the
memory at the start of a session, stop calls that repeat a recorded mistake, and show the
fix for a known error.""",
    examples=("otto install claude-code --recall", "otto install codex --remove"),
    arguments=(
        argument("host", "the program that runs your agent", choices=tuple(HOSTS)),
        switch("--recall", "also add strongly matching notes to each prompt"),
        switch("--allow-writes", "let the MCP server change the memory"),
        switch("--remove", "take out what Otto added"),
        DRY_RUN,
        switch("--local", "use the agent's uncommitted settings file, for this machine only"),
    ),
    layout=LAYOUT._replace(to_command=True),  # it is also written into the hooks
    formats={"text": _format_text},
    run=run,
)
