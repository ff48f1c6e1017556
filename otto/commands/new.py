"""`otto new`: add a node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.commands.common.arguments import DRY_RUN, argument, long_text, repeated, switch
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.arming import Arming
from otto.edits.new import new
from otto.operations.nearest_passage import nearest_passage_notices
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
        path = new(draft, tier, name, description, arming, body, supersedes)
        draft.notices += nearest_passage_notices(draft, path)
        return writer.commit(draft)


COMMAND = Command(
    name="new",
    summary="add a note, or a gotcha: a mistake that the agent should not repeat",
    details="""\
TIER is the kind of node:

  note     a fact or a decision, found by search (also called unfiled)
  gotcha   a mistake and its fix; with --match, the hooks stop the call and show the fix
  state    work in hand, loaded in every session
  episode  a record of what happened; `otto log` is the usual way to write one
  archive  old material, still found by search""",
    group="write",
    order=10,
    examples=(
        'otto new gotcha pool-exhausted --description "Requests hang after a migration" \\',
        '    --trigger "about to run a migration" --match "*alembic upgrade*" --body -',
        'otto new gotcha frozen --description "uv run rewrites the lock file" --trigger none \\',
        '    --match "uv run *" --unless "*--frozen*" --always',
    ),
    arguments=(
        argument("tier", "note, gotcha, state, episode or archive", metavar="TIER"),
        argument("name", "its name, which also names its file", metavar="NAME"),
        argument(
            "--description",
            "one line on when to read it; for a gotcha, the problem as it will look next time",
            required=True,
            metavar="D",
        ),
        argument(
            "--trigger",
            "for a gotcha: the action to warn of in every session, in words, or none",
            metavar="T",
        ),
        repeated(
            "--match",
            "for a gotcha: stop a command, or the edit of a path, that fits this glob",
            "GLOB",
        ),
        repeated("--unless", "let a matching command through if it also fits this glob", "GLOB"),
        switch("--always", "stop a matching call every time, and not only once"),
        repeated(
            "--symptom", "for a gotcha: show it when a command prints this exact text", "TEXT"
        ),
        long_text("--body", "its text; for a gotcha, the fix"),
        repeated("--supersedes", "an older node that this one replaces", "NODE"),
        DRY_RUN,
    ),
    formats={"text": format_written},
    mcp=McpTool(
        "Add a node (a markdown file) to your memory. For a mistake that could recur, use the tier "
        "gotcha: give the problem as description, the action that leads to it as trigger, the "
        "exact error as symptom, and the fix as body. To stop a harmful command, give a glob for "
        "it in match, and one for its safe form in unless. When a decision replaces an earlier "
        "one, name the earlier node in supersedes.",
        effect="adds",
        order=70,
    ),
)
