"""`otto rollup`: days into weeks, months and years."""

from __future__ import annotations

from otto.commands.boot import require_core
from otto.commands.write import Load, Written, write
from otto.edits.draft import Draft
from otto.progress import Progress
from otto.sleep.adviser import Adviser
from otto.sleep.rollup import Planner, Rollup


def rollup(load: Load, adviser: Adviser, progress: Progress | None, dry_run: bool) -> Written:
    """It is planned outside the lock, which a slow model would hold for too long."""
    graph = load()
    require_core(graph)
    planner = Planner(graph, adviser)
    rollups = list(planner.rollups(progress))
    notices = planner.notices + adviser.notices
    if not rollups:
        return Written([], [], [], dry_run, "", notices)

    def plan(draft: Draft) -> None:
        draft.notices += notices
        for one in rollups:
            _put(draft, one)

    return write(graph.root, load, "rollup", plan, dry_run, guarded=False)


def _put(draft: Draft, rollup: Rollup) -> None:
    if rollup.path not in draft.graph.by_path and rollup.old is None:
        draft.create(rollup.path, rollup.text.encode())
    elif (document := draft.open(rollup.path)).text == rollup.old:
        draft.put(rollup.path, rollup.text.encode())
    elif document.text != rollup.text:
        draft.notices.append(f"{rollup.path} changed meanwhile, and was kept; run this again")
