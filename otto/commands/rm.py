"""`otto rm`: delete a node."""

from __future__ import annotations

from otto.commands.common.command import DRY_RUN, NODE, Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.moves import remove
from otto.edits.state import require_seen
from otto.edits.writer import Written, editing


def run(memory: Memory, node: str, *, dry_run: bool = False) -> Written:
    """Delete a node. If history, such as an episode, links to it, a stub stays in the archive."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"rm {node}")
        target = draft.graph.node(node)
        if target.tier == "state":
            require_seen(draft, target, "", dry_run)
        remove(draft, target)
        return writer.commit(draft)


COMMAND = Command(
    name="rm",
    run=run,
    summary="delete a node, and list what links to it",
    examples=("otto rm old-plan",),
    arguments=(NODE, DRY_RUN),
    formats={"text": format_written},
    mcp=McpTool("changes"),
)
