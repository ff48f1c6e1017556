"""`otto new`: add a node."""

from __future__ import annotations

from collections.abc import Sequence

from otto.commands.common.command import (
    DRY_RUN,
    Command,
    McpTool,
    argument,
    as_list,
    long_text,
    repeated,
    switch,
)
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.nodes import Arming, new
from otto.edits.writer import Written, editing
from otto.sleep.nearest_passage import nearest_passage_notices


def run(
    memory: Memory,
    tier: str,
    name: str,
    *,
    description: str,
    trigger: str | None = None,
    match: str | Sequence[str] = (),
    body: str = "",
    dry_run: bool = False,
    supersedes: str | Sequence[str] = (),
    unless: str | Sequence[str] = (),
    always: bool = False,
    symptom: str | Sequence[str] = (),
) -> Written:
    """Add a node to a tier: state, gotcha, episode, archive, or note (which is unfiled)."""
    with editing(memory.loader, dry_run) as writer:
        draft = writer.draft(f"new {tier} {name}")
        arming = Arming(trigger, as_list(match), as_list(unless), always, as_list(symptom))
        path = new(draft, tier, name, description, arming, body, as_list(supersedes))
        draft.notices += nearest_passage_notices(draft, path)
        return writer.commit(draft)


COMMAND = Command(
    name="new",
    run=run,
    summary="add a note, or a gotcha: a mistake that the agent should not repeat",
    details="""\
TIER is the kind of node:

  note     a fact or a decision, found by search (also called unfiled)
  gotcha   a mistake and its fix; with --match, the hooks stop the call and show the fix
  state    work in hand, loaded in every session
  episode  a record of what happened; `otto log` is the usual way to write one
  archive  old material, still found by search""",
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
