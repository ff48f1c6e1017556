"""`otto log`: add an entry to today's episode, or to the daily log of another tool's memory."""

from __future__ import annotations

from otto.commands.common.command import DRY_RUN, Command, McpTool, long_text
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.log import log_entry
from otto.edits.writer import Written, writing


def run(memory: Memory, text: str, *, dry_run: bool = False) -> Written:
    """Add an entry to this branch's episode of today."""
    with writing(memory.loader, dry_run) as writer:
        return log_entry(writer, text)


COMMAND = Command(
    name="log",
    run=run,
    summary="add an entry to today's log",
    details="""\
A day's log is called an episode. Entries are added to it, and never reworded.""",
    examples=('otto log "Chose metres over vehicles, since a tractor takes three car lengths"',),
    arguments=(long_text("text", "what happened"), DRY_RUN),
    formats={"text": format_written},
    mcp=McpTool("adds", "Log what happened or was decided, and why.", {"text": ""}),
)
