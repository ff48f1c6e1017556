"""`otto cut`: move a section of a node to the archive."""

from __future__ import annotations

from otto.commands.common.command import DRY_RUN, NODE, Command, McpTool, argument
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.moves import cut
from otto.edits.writer import Written, editing


def run(memory: Memory, node: str, *, section: str, dry_run: bool = False) -> Written:
    """Move a section to the archive, byte for byte, and leave a pointer."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"cut {node} --section {section}")
        cut(draft, draft.graph.node(node), section)
        return writer.commit(draft)


COMMAND = Command(
    name="cut",
    run=run,
    summary="shorten a node: move one section to the archive, and leave a link to it",
    examples=('otto cut core --section "Old deploy steps"',),
    arguments=(
        NODE,
        argument(
            "--section", "the heading of the section to move", required=True, metavar="HEADING"
        ),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool("changes"),
)
