"""`otto cut`: move a section of a node to the archive."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, NODE, argument
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.moves import cut
from otto.operations.writing import Written, editing


def run(workspace: Workspace, node: str, section: str, dry_run: bool) -> Written:
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(f"cut {node} --section {section}")
        cut(draft, draft.graph.node(node), section)
        return writer.commit(draft)


COMMAND = Command(
    name="cut",
    summary="shorten a node: move one section to the archive, and leave a link to it",
    group="write",
    order=60,
    examples=('otto cut core --section "Old deploy steps"',),
    arguments=(
        NODE,
        argument(
            "--section", "the heading of the section to move", required=True, metavar="HEADING"
        ),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Move a section of an oversized node to the archive, and leave a link to it.",
        effect="changes",
        order=110,
    ),
)
