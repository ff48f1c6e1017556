"""`otto mv`: rename a node, or change its tier."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, NODE, argument
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.moves import move
from otto.operations.writing import Written, editing


def run(
    workspace: Workspace, node: str, *, new_name: str | None, tier: str | None, dry_run: bool
) -> Written:
    summary = f"mv {node}"
    if new_name:
        summary += f" {new_name}"
    if tier:
        summary += f" --tier {tier}"
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(summary)
        move(draft, draft.graph.node(node), new_name, tier)
        return writer.commit(draft)


COMMAND = Command(
    name="mv",
    summary="rename a node or change its kind, and update the links to it",
    group="write",
    order=40,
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
    mcp=McpTool(
        "Rename a node, or change its kind (tier). Links to it are updated.",
        effect="changes",
        order=90,
    ),
)
