"""The steps of every write: lock, recover, load, plan, guard, commit, and refresh the index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from otto.catalog.watch import forget_watch, is_unwatched
from otto.edits.draft import Draft
from otto.edits.guard import guard
from otto.errors import OttoError
from otto.graph.findings import Finding
from otto.graph.graph import Graph
from otto.graph.ignored import quotable_in
from otto.graph.loader import GraphLoader
from otto.layouts.layout import Layout
from otto.layouts.native import OTTO
from otto.layouts.paths import CORE, REVIEW
from otto.operations.indexing import has_journal, publish_index
from otto.operations.preconditions import require_core
from otto.render.review import open_reviews, review_lines
from otto.store import transaction
from otto.store.generated import Publisher
from otto.store.journal import Entry
from otto.store.local import remove_leftovers
from otto.store.lock import locked, unfinished
from otto.text.dates import write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask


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


def nothing_written(dry_run: bool, notices: list[str]) -> Written:
    return Written(written=[], removed=[], findings=[], dry_run=dry_run, diff="", notices=notices)


class Writer:
    """Makes one write to a graph whose lock the caller holds. Get one from `writing`.

    `graph` is always the graph as it is on disk, so after a commit it has the changes.
    """

    def __init__(self, graph: Graph, dry_run: bool, notices: list[str]) -> None:
        self.graph = graph
        self.dry_run = dry_run
        self.notices = notices
        self.is_index_fresh = False

    def draft(self, summary: str, needs_core: bool = True) -> Draft:
        """An empty plan. `otto undo --list` will show its summary."""
        if needs_core:
            require_core(self.graph)
        return Draft(self.graph, shorten(one_line(mask(summary)), 100))

    def commit(self, draft: Draft, guarded: bool = True) -> Written:
        """Make the draft's changes. If `guarded`, refuse those that would add an error."""
        if self.graph.layout.is_project and any(change.old is None for change in draft.changes):
            cure = "start a memory with `otto init`, and leave out --layout"
            raise OttoError("Otto adds no file to a project's instructions", cure)
        after = draft.after()
        findings = guard(draft, after) if guarded and draft.changes else []
        self.notices += draft.notices
        entry = Entry(write_seconds(self.graph.now.timestamp()), draft.summary, draft.changes)
        return self.commit_entry(entry, after)._replace(findings=findings)

    def commit_entry(self, entry: Entry, after: Graph) -> Written:
        """Make the changes of a journal entry. `after` is the graph that they lead to."""
        diff = ""
        if self.dry_run:
            from otto.render.diff import diff_of  # difflib is slow to import

            diff = diff_of(entry.changes)
        else:
            if entry.changes:
                transaction.commit(after.root, entry)
            self.graph = after
            self._tell_the_hooks(entry)
            self._refresh_generated_files()
        return Written(
            written=[change.path for change in entry.changes],
            removed=[change.path for change in entry.changes if change.new is None],
            findings=[],
            dry_run=self.dry_run,
            diff=diff,
            notices=self.notices,
        )

    def _tell_the_hooks(self, entry: Entry) -> None:
        """Drop the watch file if the write changed the gotchas in a way that it would not see."""
        nodes = (self.graph.by_path.get(change.path) for change in entry.changes)
        if any(node and is_unwatched(node) for node in nodes):
            forget_watch(self.graph.root)

    def _refresh_generated_files(self) -> None:
        """Rewrite the index and the review queue. A failure is a notice: the write stands."""
        if not self.graph.layout.is_ours:
            return
        publisher = Publisher(self.graph.root, "run `otto validate` later")
        try:
            publish_index(self.graph, publisher)
            self.is_index_fresh = True
            if publisher.owns(REVIEW):
                queue = open_reviews(quotable_in(self.graph, REVIEW))
                publisher.publish(REVIEW, review_lines(*queue))
        except OttoError as error:
            publisher.notices.append(f"the write is done, but {error}")
        self.notices += publisher.notices


@contextmanager
def writing(
    loader: GraphLoader,
    dry_run: bool,
    *,
    otherwise: Layout = OTTO,
    needs_core: bool = True,
    loaded: Graph | None = None,
) -> Iterator[Writer]:
    """Take the lock, settle any write that a crash left, and load the graph. A dry run only loads.

    `otherwise` is the layout of a folder that fits none. `loaded` is the graph if the caller has
    just loaded it; it is used unless another command may have written since.
    """
    root, layout = loader.place(otherwise)
    if (
        needs_core
        and layout.is_ours
        and not (os.path.exists(f"{root}/{CORE}") or has_journal(root))
    ):
        # Check first, or the lock would leave a file in what may be the wrong folder.
        loaded = loaded or loader.graph(otherwise)
        require_core(loaded)
    if dry_run:
        yield Writer(loaded or loader.graph(otherwise), dry_run, unfinished(root))
        return
    with locked(root):
        notices = transaction.recover(root)
        if loaded is None or has_journal(root):
            loaded = loader.graph(otherwise)
        remove_leftovers(root, loaded.temporaries)
        yield Writer(loaded, dry_run, notices)


@contextmanager
def editing(loader: GraphLoader, dry_run: bool) -> Iterator[Writer]:
    """`writing`, for a command that refuses to change the memory of another tool."""
    loader.require_ours()
    with writing(loader, dry_run) as writer:
        yield writer
