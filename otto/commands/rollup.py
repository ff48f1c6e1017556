"""`otto rollup`: sum up the daily logs by week, month and year."""

from __future__ import annotations

from otto.commands.common.arguments import DRY_RUN, MODEL, MODEL_URL
from otto.commands.common.command import Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.workspace import Workspace
from otto.edits.draft import Draft
from otto.graph.ignored import left_out_notices, quotable_in
from otto.layouts import NOTES
from otto.layouts.periods import periods_of
from otto.model.endpoint import chat_endpoint, embedding_endpoint
from otto.operations.preconditions import require_core
from otto.operations.writing import Written, nothing_written, writing
from otto.sleep.adviser import Adviser
from otto.sleep.rollup import Planner, Rollup


def run(workspace: Workspace, dry_run: bool) -> Written:
    """Plan outside the lock, which a slow model would hold too long; then write the rollups."""
    models = workspace.models
    adviser = Adviser(workspace.root, chat_endpoint(models), embedding_endpoint(models))
    graph = workspace.loader.any_folder()
    require_core(graph)
    periods = periods_of(graph.now.date())
    quotable = quotable_in(graph, *(period.path(graph.layout) for period in periods))
    planner = Planner(quotable, adviser)
    rollups = list(planner.rollups(workspace.progress))
    notices = planner.notices + adviser.notices + left_out_notices(graph, quotable)
    if not rollups:
        return nothing_written(dry_run, notices)
    # Planning may have taken minutes, so a real write must look at the files again.
    loaded = graph if dry_run else None
    with writing(workspace.loader, dry_run, otherwise=NOTES, loaded=loaded) as writer:
        draft = writer.draft("rollup")
        draft.notices += notices
        for rollup in rollups:
            _put_rollup(draft, rollup)
        return writer.commit(draft, guarded=False)


def _put_rollup(draft: Draft, rollup: Rollup) -> None:
    """Add the rollup to the draft, unless its file has changed since it was planned."""
    if rollup.path not in draft.graph.by_path and rollup.old is None:
        draft.create(rollup.path, rollup.text.encode())
        return
    current_text = draft.open(rollup.path).text
    if current_text == rollup.old:
        draft.put(rollup.path, rollup.text.encode())
    elif current_text != rollup.text:
        draft.notices.append(f"{rollup.path} changed meanwhile, and was kept; run this again")


COMMAND = Command(
    name="rollup",
    summary="summarise the daily logs by week, month and year",
    details="""\
It needs no model. With one, the summaries are reworded to be shorter.""",
    group="sleep",
    order=10,
    examples=("otto rollup", "otto rollup --model qwen3 --model-url http://localhost:11434/v1"),
    arguments=(DRY_RUN, MODEL, MODEL_URL),
    formats={"text": format_written},
    mcp=McpTool(
        "Bring the weekly, monthly and yearly summaries of your logs up to date.",
        effect="adds",
        order=140,
    ),
)
