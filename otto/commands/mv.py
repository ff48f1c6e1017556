"""`otto mv`: rename a node, or change its tier."""

from __future__ import annotations

from otto.commands.common.command import DRY_RUN, NODE, Command, McpTool, argument
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.moves import move
from otto.edits.writer import Written, editing


def run(
    memory: Memory,
    node: str,
    new_name: str | None = None,
    *,
    tier: str | None = None,
    dry_run: bool = False,
) -> Written:
    """Rename a node or change its tier. Links to it and its usage history are updated."""
    summary = f"mv {node}"
    if new_name:
        summary += f" {new_name}"
    if tier:
        summary += f" --tier {tier}"
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(summary)
        move(draft, draft.graph.node(node), new_name, tier)
        return writer.commit(draft)


COMMAND = Command(
    name="mv",
    run=run,
    summary="rename a node or change its kind, and update the links to it",
    examples=("otto mv pool pool-exhausted", "otto mv house-rules --tier core"),
    arguments=(
        NODE,
        argument("new_name", "its new name", nargs="?", metavar="NEW-NAME"),
        argument(
            "--tier",
            "its new kind: note, gotcha, archive, or core or state, which load in every session",
            metavar="T",
        ),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool("changes"),
)
