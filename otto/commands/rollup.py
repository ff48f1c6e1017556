"""`otto rollup`: sum up the daily logs by week, month and year."""

from otto.commands.common.command import DRY_RUN, MODEL, MODEL_URL, Command, McpTool
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.draft import Draft
from otto.edits.writer import Written, nothing_written, writing
from otto.graph.graph import left_out_notices, require_core, without_ignored
from otto.graph.layouts import NOTES
from otto.graph.periods import periods_of
from otto.recall.endpoint import chat_endpoint, embedding_endpoint
from otto.sleep.adviser import Adviser
from otto.sleep.rollup import Rollup, RollupPlanner


def run(memory: Memory, *, dry_run: bool = False) -> Written:
    """Bring the weekly, monthly and yearly rollups of the logs up to date."""
    # Plan outside the lock, which a slow model would hold too long; then write the rollups.
    models = memory.models
    adviser = Adviser(memory.dir, chat_endpoint(models), embedding_endpoint(models))
    graph = memory.loader.any_folder()
    require_core(graph)
    periods = periods_of(graph.now.date())
    # Rollups that git would commit must not quote the nodes that it ignores.
    quotable = without_ignored(graph, *(period.path(graph.layout) for period in periods))
    planner = RollupPlanner(quotable, adviser)
    rollups = list(planner.rollups(memory.progress))
    notices = planner.notices + adviser.notices + left_out_notices(graph, quotable)
    if not rollups:
        return nothing_written(dry_run, notices)
    # Planning may have taken minutes, so a real write must look at the files again.
    loaded = graph if dry_run else None
    with writing(memory.loader, dry_run, otherwise=NOTES, loaded=loaded) as writer:
        draft = writer.draft("rollup")
        draft.notices += notices
        for rollup in rollups:
            _put_rollup(draft, rollup)
        return writer.commit(draft, check_laws=False)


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
    run=run,
    summary="summarise the daily logs by week, month and year",
    details="""\
It needs no model. With one, the summaries are reworded to be shorter.""",
    examples=("otto rollup", "otto rollup --model qwen3 --model-url http://localhost:11434/v1"),
    arguments=(DRY_RUN, MODEL, MODEL_URL),
    formats={"text": format_written},
    mcp=McpTool("adds"),
)
