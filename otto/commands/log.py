"""`otto log`: add an entry to today's episode, or to the daily log of another tool's memory."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, long_text
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.operations.episodes import log_entry
from otto.operations.writing import Written, writing


def run(workspace: Workspace, text: str, dry_run: bool) -> Written:
    with writing(workspace.loader, dry_run) as writer:
        return log_entry(writer, text)


COMMAND = Command(
    name="log",
    summary="add an entry to today's log",
    details="""\
A day's log is called an episode. Entries are added to it, and never reworded.""",
    group="write",
    order=30,
    examples=('otto log "Chose metres over vehicles, since a tractor takes three car lengths"',),
    arguments=(long_text("text", "what happened"), DRY_RUN),
    formats={"text": format_written},
    mcp=McpTool(
        "Add to today's log (its episode): what happened, what was decided, and why.",
        effect="adds",
        order=60,
    ),
)
