"""What every write shares: lock, recover, plan, guard, commit, refresh."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from otto.commands.boot import require_core
from otto.edits.draft import Draft
from otto.edits.guard import guard
from otto.errors import OttoError
from otto.graph.findings import Finding
from otto.graph.graph import Graph
from otto.layouts.paths import CORE, REVIEW
from otto.render.index import generated_files
from otto.render.review import open_reviews, review_lines
from otto.store.generated import Publisher
from otto.store.journal import Entry
from otto.store.local import JOURNAL
from otto.store.lock import locked, unfinished
from otto.store.transaction import commit, recover
from otto.text.dates import write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask

Load = Callable[[], Graph]


class Written(NamedTuple):
    """What a write changed, or with `dry_run` would change.

    `written` has every path, those in `removed` too. `findings` are the warnings and forward links
    that the write adds. `diff` is given only in a dry run.
    """

    written: list[str]
    removed: list[str]
    findings: list[Finding]
    dry_run: bool
    diff: str
    notices: list[str]


def write(
    root: str,
    load: Load,
    summary: str,
    plan: Callable[[Draft], None],
    dry_run: bool,
    guarded: bool = True,
    needs_core: bool = True,
) -> Written:
    """Plan a write from the graph as it is under the lock, and make it."""
    with writing(root, load, dry_run, needs_core) as (graph, notices):
        if needs_core:
            require_core(graph)
        draft = Draft(graph, shorten(one_line(mask(summary)), 100))
        plan(draft)
        after = draft.after()
        findings = guard(draft, after) if guarded and draft.changes else []
        entry = Entry(write_seconds(graph.now.timestamp()), draft.summary, draft.changes)
        return carry_out(after, entry, dry_run, notices + draft.notices)._replace(findings=findings)


@contextmanager
def writing(
    root: str, load: Load, dry_run: bool, needs_core: bool = True
) -> Iterator[tuple[Graph, list[str]]]:
    """The graph, whole and under the lock, and what it took to make it whole."""
    # This comes before the lock leaves a file in what may be the wrong folder.
    if needs_core and not any(os.path.exists(f"{root}/{path}") for path in (CORE, JOURNAL)):
        require_core(load())
    if dry_run:
        yield load(), unfinished(root)
        return
    with locked(root):
        notices = recover(root)
        yield load(), notices


def carry_out(after: Graph, entry: Entry, dry_run: bool, notices: list[str]) -> Written:
    paths = [change.path for change in entry.changes]
    removed = [change.path for change in entry.changes if change.new is None]
    if dry_run:
        from otto.render.diff import diff_of

        return Written(paths, removed, [], True, diff_of(entry.changes), notices)
    if entry.changes:
        commit(after.root, entry)
    return Written(paths, removed, [], False, "", notices + _refresh(after))


def _refresh(graph: Graph) -> list[str]:
    """Bring the generated files up to date. The write stands even if they cannot be."""
    if not graph.layout.is_ours:
        return []
    publisher = Publisher(graph.root, "run `otto validate` later")
    try:
        for path, lines in generated_files(graph).items() if graph.tier("core") else ():
            publisher.publish(path, lines)
        if publisher.owns(REVIEW):
            publisher.publish(REVIEW, review_lines(*open_reviews(graph)))
    except OttoError as error:
        return [*publisher.notices, f"the write is done, but {error}"]
    return publisher.notices
