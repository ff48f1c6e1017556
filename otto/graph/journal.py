"""Changing several files as one write that is atomic and can be undone. The caller holds the lock.

A write is first recorded in the journal, with the old and new bytes of its files. No file is
replaced until every new one is staged on disk, so a full disk changes nothing. Recovery needs no
record of progress: it compares each file with its old and new bytes.
"""

from __future__ import annotations

import json
import os
import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from otto.errors import OttoError, reason
from otto.graph import disk, files
from otto.graph.checkout import REFTABLE_HEAD, ask_git, branch_of, git_folder, read_head
from otto.graph.files import locate, read_keeping_atime, read_text_or_empty
from otto.graph.layouts import TEMPORARY
from otto.graph.local import JOURNAL, PENDING, local_file
from otto.text.decoding import NotText, decode
from otto.text.display import printable, quoted
from otto.text.regex import lazy_pattern
from otto.text.secrets import mask

FORMAT = 1
MAX_ENTRIES = 500
MAX_BYTES = 64 * 1024 * 1024
_FILE_NAME = lazy_pattern(r"(\d{6,})(?:-undoes-(\d{6,}))?\.json")
_PARSE_ERRORS = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


class FileChange(NamedTuple):
    """A file's bytes before and after a write. None means absent. `mode` is for a new file."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None = None

    def reversed(self) -> FileChange:
        return self._replace(old=self.new, new=self.old)


class Checkout(NamedTuple):
    """Git's state, for telling whether git has changed the working files since a write began.

    `branch` is a ref, or a commit if HEAD is detached, and is empty outside git. `moves` counts the
    checkouts, resets, merges and rebases in HEAD's reflog, but not the commits.
    """

    branch: str = ""
    moves: int = 0


class JournalEntry(NamedTuple):
    """One write. `undoes` is the number of the entry that it reverses, or 0.

    `checkout` is git's state when the write began, if that was recorded.
    """

    time: str
    summary: str
    changes: list[FileChange]
    undoes: int = 0
    checkout: Checkout | None = None


def commit(root: str, entry: JournalEntry) -> None:
    """Make all the changes, or raise OttoError having made none."""
    journal = Journal(root)
    for change in entry.changes:  # raise early, as recovery would fail on these errors too
        current(root, change.path)
        disk.require_folders(root, change.path)
    with disk.writing(JOURNAL):
        journal.begin(entry._replace(checkout=checkout_of(root)))
    try:
        _apply(root, entry.changes)
        with disk.writing(JOURNAL):
            journal.finish(entry)
    except (OttoError, KeyboardInterrupt):
        with suppress(OttoError, OSError):  # else the entry stays, for the next writer to recover
            done = [change for change in entry.changes if current(root, change.path) == change.new]
            _apply(root, [change.reversed() for change in done])
            journal.abandon()
        raise
    with suppress(OSError):
        journal.prune()


def recover(root: str) -> list[str]:
    """Finish or drop a write that a crash interrupted, if any. Returns a notice of which.

    It is dropped if it had changed nothing, or if git has checked out other files since. Otherwise
    it is finished, except in the files that were edited after the crash.
    """
    journal = Journal(root)
    entry = journal.pending()
    if not entry:
        return []
    on_disk = {change.path: current(root, change.path) for change in entry.changes}
    not_done = [change for change in entry.changes if on_disk[change.path] != change.new]
    _discard_staged(root, entry.changes)
    what = f"the unfinished write {quoted(entry.summary)}"
    with disk.writing(JOURNAL):
        if not_done == entry.changes:
            journal.abandon()
            return [f"dropped {what}, which had changed nothing"]
        to_do = [change for change in entry.changes if on_disk[change.path] == change.old]
        edited = [change for change in not_done if on_disk[change.path] != change.old]
        if (to_do or edited) and entry.checkout not in (None, checkout_of(root)):
            outcome = _drop_after_checkout(root, entry, on_disk)
            return [f"dropped {what}, as git has moved since; {outcome}"]
        # If a newly created file was edited, it may lack the text moved into it: delete nothing.
        if any(change.old is None for change in edited):
            to_do = [change for change in to_do if change.new is not None]
        _apply(root, to_do)
        entry_path = journal.finish(entry)
    if edited:
        paths = ", ".join(change.path for change in edited)
        return [f"finished {what}, except in {paths}, edited since; its text is in {entry_path}"]
    return [f"finished {what}"]


def current(root: str, path: str) -> bytes | None:
    """The bytes of the file at `path`, or None if it is absent. Raises if the path is unsafe."""
    try:
        return read_keeping_atime(disk.confine(root, path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, NotText) as error:
        cure = "make it an ordinary file that this user can read"
        raise OttoError(f"cannot read {printable(path)}: {reason(error)}", cure) from error


def diff_of(changes: list[FileChange]) -> str:
    """The changes as a unified diff, with secrets masked."""
    return "".join(line + "\n" for change in changes for line in _diff_lines(change))


def checkout_of(root: str) -> Checkout:
    """Git's present state. This reads the whole reflog, so `branch_of` is quicker."""
    git = git_folder(root)
    if not git:
        return Checkout()
    if read_head(git) == REFTABLE_HEAD:
        reflog = ask_git(root, "reflog", "--no-show-signature", "--format=%x09%gs")
    else:
        reflog = read_text_or_empty(git, "logs/HEAD") or ""
    entries, commits = reflog.count("\n"), reflog.count("\tcommit")
    return Checkout(branch_of(root), moves=entries - commits)


class Journal:
    """The journal's folder: a numbered file for each finished write, and one for a pending one."""

    def __init__(self, root: str) -> None:
        self._root = root

    def begin(self, entry: JournalEntry) -> None:
        """Record a write as pending, before any of its files is touched."""
        folder = local_file(self._root, "journal")
        disk.make_folder(folder, mode=0o700)  # it holds the text of private nodes
        disk.replace(self._file(PENDING), _encode(entry))

    def pending(self) -> JournalEntry | None:
        """The write that was begun and not finished, if there is one."""
        try:
            return self._read(PENDING)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _cannot_read(PENDING, error) from None

    def abandon(self) -> None:
        """Delete the entry of the pending write."""
        files.remove(self._file(PENDING))
        disk.sync_folder(self._file(JOURNAL))

    def finish(self, entry: JournalEntry) -> str:
        """Give the pending entry the next number, and return its new path."""
        number = max(self._entries(), default=0) + 1
        suffix = f"-undoes-{entry.undoes:06}" if entry.undoes else ""
        return self._move_pending(f"{JOURNAL}/{number:06}{suffix}.json")

    def set_aside(self) -> str:
        """Move the pending entry to a name that `undo` ignores, and return its new path."""
        return self._move_pending(f"{JOURNAL}/dropped-{os.urandom(3).hex()}.json")

    def _move_pending(self, path: str) -> str:
        files.rename(self._file(PENDING), self._file(path))
        disk.sync_folder(self._file(JOURNAL))
        return path

    def undoable(self) -> list[tuple[int, str]]:
        """The number and path of each write that is no undo and was not undone, newest first."""
        entries = self._entries()
        undone = {undoes for _, undoes in entries.values()}
        return [
            (number, path)
            for number, (path, undoes) in sorted(entries.items(), reverse=True)
            if not undoes and number not in undone
        ]

    def prune(self) -> None:
        """Delete the oldest entries beyond MAX_ENTRIES or MAX_BYTES. The newest always stays."""
        entries = self._entries()
        size = 0
        for newer_entries, number in enumerate(sorted(entries, reverse=True)):
            path, _ = entries[number]
            file = f"{self._root}/{path}"
            size += os.path.getsize(file)
            if newer_entries > 0 and (newer_entries >= MAX_ENTRIES or size > MAX_BYTES):
                disk.discard(file)

    def read(self, path: str) -> JournalEntry:
        """The entry at this path in the graph. Raises OttoError if it is unreadable or damaged."""
        try:
            return self._read(path)
        except OSError as error:
            raise _cannot_read(path, error) from None

    def _read(self, path: str) -> JournalEntry:
        try:
            with open(self._file(path), "rb") as file:
                stored = json.load(file)
            if stored["format"] != FORMAT:
                message = f"{path} is in a format that this Otto does not know"
                raise OttoError(message, "upgrade Otto")
            changes = [self._parse_change(change) for change in stored["changes"]]
            checkout = Checkout(*stored["checkout"]) if stored.get("checkout") else None
            time, summary = str(stored["time"]), str(stored["summary"])
            return JournalEntry(time, summary, changes, int(stored["undoes"]), checkout)
        except _PARSE_ERRORS:
            cure = f"check the graph's latest changes by hand, then delete {path}"
            raise OttoError(f"the journal entry {path} is damaged", cure) from None

    def _parse_change(self, stored: dict[str, Any]) -> FileChange:
        path = stored["path"]
        # A journal can arrive with a cloned folder, so it may not name `..`, `.git` or the like.
        if any(not part or part.startswith(".") for part in re.split(r"[/\\]", path)):
            raise ValueError(path)
        mode = None if stored["mode"] is None else stored["mode"] & 0o777
        return FileChange(path, _to_bytes(stored["old"]), _to_bytes(stored["new"]), mode)

    def _entries(self) -> dict[int, tuple[str, int]]:
        """By number, each entry's path and the number of the entry that it undoes, or 0."""
        folder = self._file(JOURNAL)
        listing = os.listdir(folder) if os.path.isdir(folder) else []
        names = filter(None, map(_FILE_NAME.fullmatch, listing))  # as `000007-undoes-000006.json`
        return {int(name[1]): (f"{JOURNAL}/{name[0]}", int(name[2] or 0)) for name in names}

    def _file(self, path: str) -> str:
        return disk.confine(self._root, path)


def _cannot_read(path: str, error: OSError) -> OttoError:
    return OttoError(f"cannot read {path}: {reason(error)}", "let this user read it")


def _encode(entry: JournalEntry) -> bytes:
    changes = [
        {"path": path, "old": _to_text(old), "new": _to_text(new), "mode": mode}
        for path, old, new, mode in entry.changes
    ]
    return json.dumps({"format": FORMAT, **entry._asdict(), "changes": changes}, indent=1).encode()


def _to_text(data: bytes | None) -> str | None:
    """Any bytes as a string for JSON. `_to_bytes` restores them, even if they are not UTF-8."""
    return None if data is None else data.decode(errors="surrogateescape")


def _to_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")


def _drop_after_checkout(root: str, entry: JournalEntry, on_disk: dict[str, bytes | None]) -> str:
    """Drop a half-done write after a git checkout or reset, and say what became of its files.

    The files that it wrote are rolled back only if all its other files are unchanged. A deleted
    file is never restored, since it may not belong on this branch.
    """
    journal = Journal(root)
    done = [
        change
        for change in entry.changes
        if change.new is not None and on_disk[change.path] == change.new
    ]
    if all(on_disk[change.path] == change.old for change in entry.changes if change not in done):
        _apply(root, [change.reversed() for change in done])
        journal.abandon()
        return "its files are as they were before it"
    return f"no file was touched, and its text is in {journal.set_aside()}"


def _apply(root: str, changes: list[FileChange]) -> None:
    """Stage all the changes, check that no file has changed meanwhile, then put them in place.

    New files come first, so that no link dangles, then edits, then deletions.
    """
    changes = sorted(changes, key=lambda change: (change.new is None, change.old is not None))
    try:
        for change in changes:
            _stage(root, change)
        for change in changes:
            if current(root, change.path) != change.old:
                message = f"{printable(change.path)} changed while this write was being made"
                raise OttoError(f"{message}, so nothing was written", "read it, then try again")
        for change in changes:
            _replace_or_delete(root, change)
    finally:
        _discard_staged(root, changes)
    for folder in {posixpath.dirname(change.path) for change in changes}:
        disk.sync_folder(locate(root, folder))


def _stage(root: str, change: FileChange) -> None:
    """Check that the file may be changed, and put its new bytes in a temporary file beside it."""
    file = disk.confine(root, change.path)
    with disk.writing(change.path):
        if change.old is not None and not os.access(file, os.W_OK):
            raise OttoError(f"{printable(change.path)} is read-only", "make it writable first")
        if change.new is not None:
            disk.make_folder(os.path.dirname(file))
            mode = change.mode if change.old is None else None  # an existing file keeps its own
            disk.stage(file, change.new, _temporary_name(file), mode)


def _replace_or_delete(root: str, change: FileChange) -> None:
    """Delete the file, or move its staged bytes into place."""
    file = locate(root, change.path)
    with disk.writing(change.path):
        if change.new is None:
            files.remove(file)
        else:
            files.rename(_temporary_name(file), file)


def _temporary_name(file: str) -> str:
    """The temporary name for a file's new bytes. It is short, and recovery can compute it again."""
    folder = os.path.dirname(file)
    name = os.fsencode(os.path.basename(file))
    return f"{folder}/{TEMPORARY}{zlib.crc32(name):08x}{zlib.adler32(name):08x}"


def _discard_staged(root: str, changes: list[FileChange]) -> None:
    """Delete the temporary files of these changes, and any of their folders that are left empty."""
    for change in changes:
        disk.discard(_temporary_name(disk.confine(root, change.path)))
    for change in changes:
        folder = posixpath.dirname(change.path)
        with suppress(OSError):  # stops at the first folder that is not empty
            while folder:
                os.rmdir(locate(root, folder))
                folder = posixpath.dirname(folder)


def _diff_lines(change: FileChange) -> Iterator[str]:
    from difflib import unified_diff  # slow to import, and only a dry run needs it

    path = printable(change.path)
    old_name = "/dev/null" if change.old is None else posixpath.join("a", path)
    new_name = "/dev/null" if change.new is None else posixpath.join("b", path)
    try:
        old, new = _masked_lines(change.old), _masked_lines(change.new)
    except NotText:
        yield f"Binary files {old_name} and {new_name} differ"
    else:
        yield from unified_diff(old, new, old_name, new_name, lineterm="")


def _masked_lines(data: bytes | None) -> list[str]:
    return mask(decode(data)).removesuffix("\n").split("\n") if data else []
