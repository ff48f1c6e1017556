"""`otto review`: answer for a node that the librarian says is due."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, NODE, argument
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.review import review
from otto.operations.writing import Written, editing


def run(workspace: Workspace, node: str, answer: str, dry_run: bool) -> Written:
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(f"review {node} {answer}")
        review(draft, draft.graph.node(node), answer)
        return writer.commit(draft)


COMMAND = Command(
    name="review",
    summary="answer the librarian: keep a node, demote it, or stand its tripwire down",
    group="write",
    order=70,
    examples=("otto review tide-tables keep", "otto review pool-exhausted stand-down"),
    arguments=(
        NODE,
        argument("answer", "the answer", choices=("keep", "demote", "stand-down")),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool("Answer for a node that is due for review.", effect="changes", order=120),
)
