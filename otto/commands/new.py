"""`otto new`: add a node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.commands.common.arguments import DRY_RUN, argument, long_text, repeated, switch
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.arming import Arming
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
    unless: Sequence[str],
    always: bool,
    symptom: Sequence[str],
    body: str,
    supersedes: Sequence[str],
    dry_run: bool,
) -> Written:
    with editing(workspace.loader, dry_run) as writer:
        draft = writer.draft(f"new {tier} {name}")
        arming = Arming(trigger, match, unless, always, symptom)
        new(draft, tier, name, description, arming, body, supersedes)
        return writer.commit(draft)


COMMAND = Command(
    name="new",
    summary="add a lawful node",
    group="write",
    order=10,
    examples=(
        'otto new gotcha pool-exhausted --description "Requests hang after a migration" \\',
        '    --trigger "about to run a migration" --match "*alembic upgrade*" --body -',
        'otto new gotcha frozen --description "uv run rewrites the lock file" --trigger none \\',
        '    --match "uv run *" --unless "*--frozen*" --always',
    ),
    arguments=(
        argument("tier", "note (or unfiled), state, gotcha, episode or archive", metavar="TIER"),
        argument("name", "its name, and its file's", metavar="NAME"),
        argument(
            "--description", "the problem as it will look next time", required=True, metavar="D"
        ),
        argument("--trigger", "the coming action that arms a gotcha, or none", metavar="T"),
        repeated("--match", "a glob over a command or a path that arms a gotcha", "GLOB"),
        repeated("--unless", "a glob that lets a matching command through", "GLOB"),
        switch("--always", "stop a matching call every time, and not only once"),
        repeated("--symptom", "literal output that means this trap has sprung", "TEXT"),
        long_text("--body", "the body"),
        repeated("--supersedes", "a node that this one retires", "NODE"),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Add a node. For a trap use the tier gotcha, with the problem as its description, the "
        "coming action as its trigger, the exact error as its symptom, and the cure in its body. "
        "If a command does harm, give a glob for it in match, and for its safe form in unless. "
        "When a decision replaces an earlier one, name that in supersedes.",
        effect="adds",
        order=70,
    ),
)
