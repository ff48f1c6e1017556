"""`otto undo`: reverse the last write, or list those that can be reversed."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, overload

from otto.commands.common.command import DRY_RUN, Command, McpTool, switch
from otto.commands.common.formatting import format_written
from otto.commands.common.memory import Memory
from otto.edits.writer import Written, new_findings, nothing_written, writing
from otto.errors import OttoError
from otto.graph import disk
from otto.graph.checkout import branch_of
from otto.graph.journal import Journal, JournalEntry, current
from otto.graph.local import JOURNAL
from otto.graph.lock import unfinished_notices
from otto.text.dates import write_seconds
from otto.text.display import listed, printable, quoted


class PastWrite(NamedTuple):
    """One write in the journal, and the files that it changed."""

    time: str
    summary: str
    paths: list[str]


class History(NamedTuple):
    """The writes that can be undone, newest first."""

    writes: list[PastWrite]
    notices: list[str]

    def __bool__(self) -> bool:
        return bool(self.writes)


@overload
def run(
    memory: Memory, *, list: Literal[False] = False, skip: bool = False, dry_run: bool = False
) -> Written: ...


@overload
def run(memory: Memory, *, list: Literal[True], dry_run: bool = False) -> History: ...


def run(
    memory: Memory, *, list: bool = False, skip: bool = False, dry_run: bool = False
) -> Written | History:
    """Reverse this clone's last write, or with `list` return the writes that can be reversed.

    `skip` leaves the last write in place, so that the next undo reverses the one before it.
    """
    if list and skip:
        raise OttoError("--list and --skip do not go together", "give one of them")
    if list:
        return _history(memory)
    return _skip_last(memory, dry_run) if skip else _undo_last(memory, dry_run)


def _history(memory: Memory) -> History:
    """The journal's writes that can be undone. A damaged entry becomes a notice."""
    root = memory.dir
    journal = Journal(root)
    writes = []
    notices = unfinished_notices(root)
    for _, entry_path in journal.undoable():
        try:
            entry = journal.read(entry_path)
        except OttoError as error:
            notices.append(str(error))
            continue
        paths = [change.path for change in entry.changes]
        writes.append(PastWrite(entry.time, entry.summary, paths))
    return History(writes, notices)


def _undo_last(memory: Memory, dry_run: bool) -> Written:
    with writing(memory.loader, dry_run) as writer:
        before = writer.graph
        journal = Journal(before.root)
        number, entry_path = _latest_undoable(journal, writer.notices)
        last = journal.read(entry_path)
        _require_unchanged_since(last, before.root, entry_path)
        changes = [change.reversed() for change in last.changes]
        time = write_seconds(before.now.timestamp())
        after = before.with_files({change.path: change.new for change in changes})
        writer.notices.append(f"{'would undo' if dry_run else 'undid'} {quoted(last.summary)}")
        entry = JournalEntry(time, f"undo {last.summary}", changes, undoes=number)
        result = writer.commit_entry(entry, after)
        return result._replace(findings=new_findings(before, after, result.written))


def _skip_last(memory: Memory, dry_run: bool) -> Written:
    """Mark the latest write as skipped, by journaling an undo of it that changes no file."""
    with writing(memory.loader, dry_run) as writer:
        journal = Journal(writer.graph.root)
        number, entry_path = _latest_undoable(journal, writer.notices)
        try:
            summary = quoted(journal.read(entry_path).summary)
        except OttoError:  # a damaged entry has to be skipped too
            summary = entry_path
        if not dry_run:
            time = write_seconds(writer.graph.now.timestamp())
            entry = JournalEntry(time, "undo --skip", changes=[], undoes=number)
            with disk.writing(JOURNAL):
                journal.begin(entry)
                journal.finish(entry)
        writer.notices.append(f"{'would skip' if dry_run else 'skipped'} {summary}, which stays")
        return nothing_written(dry_run, writer.notices)


def _latest_undoable(journal: Journal, notices: list[str]) -> tuple[int, str]:
    """The journal number and entry file of the latest write that is neither undone nor skipped.

    If there is none it raises, with `notices` in the message so that they are not lost.
    """
    undoable = journal.undoable()
    if not undoable:
        cause = "; ".join([*notices, "there is no write to undo"])
        raise OttoError(cause, "for changes made by hand or in another clone, use git")
    return undoable[0]


def _require_unchanged_since(write: JournalEntry, root: str, entry_path: str) -> None:
    """Raise if any file of a write has changed since, so that undoing it would lose work."""
    summary = quoted(write.summary)
    branch = write.checkout.branch if write.checkout else ""
    is_other_branch = branch not in ("", branch_of(root))
    if is_other_branch:
        cause = "is not as it was left by"
        cure = f"go back to {printable(branch.removeprefix('refs/heads/'))}, where it was made"
    else:
        cause = "was edited after"
        cure = "take that edit back first"
    cure += f", or copy what you need from {entry_path}"
    cure += "; `otto undo --skip` leaves this write, so that the one before can be undone"
    for change in write.changes:
        if current(root, change.path) != change.new:
            message = f"{printable(change.path)} {cause} {summary}, so nothing was undone"
            raise OttoError(message, cure)
    # A write that only deleted files passes that check on a branch that never had them.
    if is_other_branch and all(change.new is None for change in write.changes):
        raise OttoError(f"{summary} was made on another branch, so nothing was undone", cure)


def _format_text(result: Written | History, memory: Memory) -> Iterator[str]:
    if isinstance(result, Written):
        yield from format_written(result, memory)
    elif not result.writes:
        yield "there is no write to undo\n"
    else:
        for write in result.writes:
            yield printable(f"{write.time}  {write.summary}  ({listed(write.paths, 3)})") + "\n"


COMMAND = Command(
    name="undo",
    run=run,
    summary="reverse Otto's last change to the memory",
    details="""\
Run it again to reverse the one before. It refuses if a file was edited since; --skip then
gets past that write. There is no redo.""",
    examples=("otto undo --list", "otto undo"),
    arguments=(
        switch("--list", "list the writes that can be undone, newest first"),
        switch("--skip", "leave the last write as it is, so that the one before can be undone"),
        DRY_RUN,
    ),
    formats={"text": _format_text},
    mcp=McpTool("changes"),
)
