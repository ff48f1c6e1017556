"""`otto undo`: reverse the last write."""

from __future__ import annotations

from typing import NamedTuple

from otto.commands.write import Load, Written, carry_out, writing
from otto.edits.guard import new_findings
from otto.errors import OttoError
from otto.store.checkout import branch_of
from otto.store.journal import Entry, Journal
from otto.store.lock import unfinished
from otto.store.transaction import current
from otto.text.dates import write_seconds
from otto.text.display import printable, quoted


class PastWrite(NamedTuple):
    time: str
    summary: str
    paths: list[str]


class History(NamedTuple):
    """The writes that can be undone, in the order that they would be."""

    writes: list[PastWrite]
    notices: list[str]


def history(root: str) -> History:
    journal, writes, notices = Journal(root), [], unfinished(root)
    for _, path in journal.undoable():
        try:
            entry = journal.read(path)
            writes.append(PastWrite(entry.time, entry.summary, [one.path for one in entry.changes]))
        except OttoError as error:
            notices.append(str(error))
    return History(writes, notices)


def undo(root: str, load: Load, dry_run: bool) -> Written:
    with writing(root, load, dry_run) as (graph, notices):
        journal = Journal(root)
        undoable = journal.undoable()
        if not undoable:
            cause = "; ".join([*notices, "there is no write to undo"])
            raise OttoError(cause, "for changes made by hand or in another clone, use git")
        number, path = undoable[0]
        last = journal.read(path)
        _require_as_left(root, last, path)
        changes = [change.reversed() for change in last.changes]
        entry = Entry(write_seconds(graph.now.timestamp()), f"undo {last.summary}", changes, number)
        after = graph.with_files({change.path: change.new for change in changes})
        notices.append(f"{'would undo' if dry_run else 'undid'} {quoted(last.summary)}")
        done = carry_out(after, entry, dry_run, notices)
        return done._replace(findings=new_findings(graph, after, done.written))


def _require_as_left(root: str, write: Entry, entry_path: str) -> None:
    """Refuse to undo a write unless each of its files is exactly as it left it."""
    summary, cure = quoted(write.summary), "take that edit back first"
    branch = write.checkout.branch if write.checkout else ""
    is_elsewhere = branch not in ("", branch_of(root))
    if is_elsewhere:
        cure = f"go back to {printable(branch.removeprefix('refs/heads/'))}, where it was made"
    cure += f", or copy what you need from {entry_path}"
    for change in write.changes:
        if current(root, change.path) != change.new:
            cause = "is not as it was left by" if is_elsewhere else "was edited after"
            message = f"{printable(change.path)} {cause} {summary}, so nothing was undone"
            raise OttoError(message, cure)
    # A file that is missing on another branch may never have been there.
    if is_elsewhere and all(change.new is None for change in write.changes):
        raise OttoError(f"{summary} was made on another branch, so nothing was undone", cure)
