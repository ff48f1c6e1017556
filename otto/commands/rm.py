"""`otto rm`: delete a node."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, NODE
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.moves import remove
from otto.operations.writing import Written, editing


def run(workspace: Workspace, node: str, dry_run: bool) -> Written:
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(f"rm {node}")
        remove(draft, draft.graph.node(node))
        return writer.commit(draft)


COMMAND = Command(
    name="rm",
    summary="delete a node, and list what links to it",
    group="write",
    order=50,
    examples=("otto rm old-plan",),
    arguments=(NODE, DRY_RUN),
    formats={"text": format_written},
    mcp=McpTool("Delete a node. It can be undone.", effect="changes", order=100),
)
