"""`otto new`: add a node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.commands.common.arguments import DRY_RUN, argument, long_text, repeated
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.new import new
from otto.operations.writing import Written, editing


def run(
    workspace: Workspace,
    tier: str,
    name: str,
    *,
    description: str,
    trigger: str | None,
    match: Sequence[str],
    body: str,
    supersedes: Sequence[str],
    dry_run: bool,
) -> Written:
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(f"new {tier} {name}")
        new(draft, tier, name, description, trigger, match, body, supersedes)
        return writer.commit(draft)


COMMAND = Command(
    name="new",
    summary="add a lawful node",
    group="write",
    order=10,
    examples=(
        'otto new gotcha pool-exhausted --description "Requests hang after a migration" \\',
        '    --trigger "about to run a migration" --match "*alembic upgrade*" --body -',
    ),
    arguments=(
        argument("tier", "note (or unfiled), state, gotcha, episode or archive", metavar="TIER"),
        argument("name", "its name, and its file's", metavar="NAME"),
        argument(
            "--description", "the problem as it will look next time", required=True, metavar="D"
        ),
        argument("--trigger", "the coming action that arms a gotcha, or none", metavar="T"),
        repeated("--match", "a glob over a command or a path that arms a gotcha", "GLOB"),
        long_text("--body", "the body"),
        repeated("--supersedes", "a node that this one retires", "NODE"),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Add a node. For a trap use the tier gotcha, with the symptom as its description, the "
        "coming action as its trigger, and the exact error and cure in its body. When a decision "
        "replaces an earlier one, name that in supersedes.",
        effect="adds",
        order=70,
    ),
)
