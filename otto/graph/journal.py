"""The journal: each write with the old and new bytes of its files, so it is atomic and undoable."""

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
from otto.graph.files import locate, read_generated, read_unnoticed
from otto.graph.layouts import TEMPORARY
from otto.graph.local import JOURNAL, PENDING, local_file
from otto.text.decoding import NotText, decode
from otto.text.display import printable, quoted
from otto.text.regex import lazy_pattern
from otto.text.secrets import mask

# The journal: each write, with the old and new bytes of its files, kept so it can be undone.

FORMAT = 1
MAX_ENTRIES = 500
MAX_BYTES = 64 * 1024 * 1024
_FILE_NAME = lazy_pattern(r"(\d{6,})(?:-undoes-(\d{6,}))?\.json")
_SIGNS_OF_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


class FileChange(NamedTuple):
    """One file before and after. None means absent. `mode` is for a file that has to be made."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None = None

    def reversed(self) -> FileChange:
        return self._replace(old=self.new, new=self.old)


class JournalEntry(NamedTuple):
    """One write. If it reverses an earlier one, `undoes` is that one's number.

    `checkout` is where git stood as the write began. An entry may lack it.
    """

    time: str
    summary: str
    changes: list[FileChange]
    undoes: int = 0
    checkout: Checkout | None = None


class Journal:
    """A numbered file for each finished write, and one more for a write that is under way."""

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
        """Forget the pending write."""
        files.remove(self._file(PENDING))
        disk.sync_folder(self._file(JOURNAL))

    def finish(self, entry: JournalEntry) -> str:
        """File the pending write under the next number, and return its path."""
        number = max(self._entries(), default=0) + 1
        suffix = f"-undoes-{entry.undoes:06}" if entry.undoes else ""
        path = f"{JOURNAL}/{number:06}{suffix}.json"
        files.rename(self._file(PENDING), self._file(path))
        disk.sync_folder(self._file(JOURNAL))
        return path

    def set_aside(self) -> str:
        """Keep the pending write where a person can read it and `undo` ignores it."""
        path = f"{JOURNAL}/dropped-{os.urandom(3).hex()}.json"
        files.rename(self._file(PENDING), self._file(path))
        disk.sync_folder(self._file(JOURNAL))
        return path

    def undoable(self) -> list[tuple[int, str]]:
        """The number and path of each write that has not been undone, newest first."""
        entries = self._entries()
        undone = {undoes for _, undoes in entries.values()}
        return [
            (number, path)
            for number, (path, undoes) in sorted(entries.items(), reverse=True)
            if not undoes and number not in undone
        ]

    def prune(self) -> None:
        """Drop the oldest entries past either bound. The newest stays, whatever its size."""
        entries = self._entries()
        size = 0
        for newer_entries, number in enumerate(sorted(entries, reverse=True)):
            path, _ = entries[number]
            file = f"{self._root}/{path}"
            size += os.path.getsize(file)
            if newer_entries > 0 and (newer_entries >= MAX_ENTRIES or size > MAX_BYTES):
                disk.discard(file)

    def read(self, path: str) -> JournalEntry:
        """The entry at this path in the graph. Raises OttoError if it cannot be trusted."""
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
            changes = [self._change(change) for change in stored["changes"]]
            checkout = Checkout(*stored["checkout"]) if stored.get("checkout") else None
            return JournalEntry(
                time=str(stored["time"]),
                summary=str(stored["summary"]),
                changes=changes,
                undoes=int(stored["undoes"]),
                checkout=checkout,
            )
        except _SIGNS_OF_DAMAGE:
            cure = f"check the graph's latest changes by hand, then delete {path}"
            raise OttoError(f"the journal entry {path} is damaged", cure) from None

    def _change(self, stored: dict[str, Any]) -> FileChange:
        path = stored["path"]
        # A journal can arrive with a cloned folder, so it may not name `..`, `.git` or the like.
        if any(not part or part.startswith(".") for part in re.split(r"[/\\]", path)):
            raise ValueError(path)
        mode = None if stored["mode"] is None else stored["mode"] & 0o777
        return FileChange(path, _to_bytes(stored["old"]), _to_bytes(stored["new"]), mode)

    def _entries(self) -> dict[int, tuple[str, int]]:
        """By number, each entry's path and the number of the entry that it undoes."""
        folder = self._file(JOURNAL)
        files = os.listdir(folder) if os.path.isdir(folder) else []
        names = filter(None, map(_FILE_NAME.fullmatch, files))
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
    """Any bytes as a string that a person can read, and from which they all come back."""
    return None if data is None else data.decode(errors="surrogateescape")


def _to_bytes(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")


# Changing several files as one: journal, stage, replace. The caller holds the lock.
#
# Nothing is replaced until every new file is on disk, so a full disk changes nothing. Recovery
# needs no record of progress: it compares each file with its old and new bytes.


def current(root: str, path: str) -> bytes | None:
    """The bytes now at a path that may be written, or None if nothing is there."""
    try:
        return read_unnoticed(disk.confine(root, path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, NotText) as error:
        cure = "make it an ordinary file that this user can read"
        raise OttoError(f"cannot read {printable(path)}: {reason(error)}", cure) from error


def commit(root: str, entry: JournalEntry) -> None:
    """Make all the changes, or raise OttoError having made none."""
    journal = Journal(root)
    for change in entry.changes:  # an entry that could never be settled must not begin
        current(root, change.path)
        disk.require_folders(root, change.path)
    with disk.writing(JOURNAL):
        journal.begin(entry._replace(checkout=checkout_of(root)))
    try:
        _apply(root, entry.changes)
        with disk.writing(JOURNAL):
            journal.finish(entry)
    except (OttoError, KeyboardInterrupt):
        with suppress(OttoError, OSError):  # else the entry stays, for the next writer to settle
            made = [change for change in entry.changes if current(root, change.path) == change.new]
            _apply(root, [change.reversed() for change in made])
            journal.abandon()
        raise
    with suppress(OSError):
        journal.prune()


def recover(root: str) -> list[str]:
    """Finish or drop a write that a crash left behind, and say which."""
    journal = Journal(root)
    entry = journal.pending()
    if not entry:
        return []
    on_disk = {change.path: current(root, change.path) for change in entry.changes}
    _discard_staged(root, entry.changes)
    what = f"the unfinished write {quoted(entry.summary)}"
    with disk.writing(JOURNAL):
        if all(on_disk[change.path] != change.new for change in entry.changes):
            journal.abandon()
            return [f"dropped {what}, which had changed nothing"]
        left = [change for change in entry.changes if on_disk[change.path] == change.old]
        edited = [
            change
            for change in entry.changes
            if on_disk[change.path] not in (change.old, change.new)
        ]
        if (left or edited) and entry.checkout not in (None, checkout_of(root)):
            return [f"dropped {what}, as git has moved since; {_retreat(root, entry, on_disk)}"]
        # A new file that was edited may not hold what was to move into it, so delete nothing.
        if any(change.old is None for change in edited):
            left = [change for change in left if change.new is not None]
        _apply(root, left)
        entry_path = journal.finish(entry)
    if edited:
        paths = ", ".join(change.path for change in edited)
        return [f"finished {what}, except in {paths}, edited since; its text is in {entry_path}"]
    return [f"finished {what}"]


def _retreat(root: str, entry: JournalEntry, on_disk: dict[str, bytes | None]) -> str:
    """Give up a half-made write after a checkout or a reset, and say what became of its files.

    What it had made is taken back only if its other files are as it found them. A file that it
    was to delete and that is missing may never have been on this branch, so it is not put back.
    """
    journal = Journal(root)
    made = [
        change
        for change in entry.changes
        if change.new is not None and on_disk[change.path] == change.new
    ]
    if all(on_disk[change.path] == change.old for change in entry.changes if change not in made):
        _apply(root, [change.reversed() for change in made])
        journal.abandon()
        return "its files are as they were before it"
    return f"no file was touched, and its text is in {journal.set_aside()}"


def _apply(root: str, changes: list[FileChange]) -> None:
    """Make files before changing those that may point to them, and delete last."""
    changes = sorted(changes, key=lambda change: (change.new is None, change.old is not None))
    try:
        for change in changes:
            _stage(root, change)
        for change in changes:
            if current(root, change.path) != change.old:
                message = f"{printable(change.path)} changed while this write was being made"
                raise OttoError(f"{message}, so nothing was written", "read it, then try again")
        for change in changes:
            _put(root, change)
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
            disk.stage(file, change.new, _staged(file), change.mode if change.old is None else None)


def _put(root: str, change: FileChange) -> None:
    """Delete the file, or move its staged bytes into place."""
    file = locate(root, change.path)
    with disk.writing(change.path):
        if change.new is None:
            files.remove(file)
        else:
            files.rename(_staged(file), file)


def _staged(file: str) -> str:
    """The temporary name for a file's new bytes. It is short, and recovery can work it out."""
    folder = os.path.dirname(file)
    name = os.fsencode(os.path.basename(file))
    return f"{folder}/{TEMPORARY}{zlib.crc32(name):08x}{zlib.adler32(name):08x}"


def _discard_staged(root: str, changes: list[FileChange]) -> None:
    """Remove temporary files, and the folders that only the changed files were in."""
    for change in changes:
        disk.discard(_staged(disk.confine(root, change.path)))
    for change in changes:
        folder = posixpath.dirname(change.path)
        with suppress(OSError):  # at the first folder that holds anything
            while folder:
                os.rmdir(locate(root, folder))
                folder = posixpath.dirname(folder)


# A planned write as a unified diff.


def diff_of(changes: list[FileChange]) -> str:
    return "".join(line + "\n" for change in changes for line in _diff_lines(change))


def _diff_lines(change: FileChange) -> Iterator[str]:
    from difflib import unified_diff  # slow to import, and only a dry run needs it

    path = printable(change.path)
    names = (
        "/dev/null" if change.old is None else f"a/{path}",
        "/dev/null" if change.new is None else f"b/{path}",
    )
    try:
        old, new = _masked_lines(change.old), _masked_lines(change.new)
    except NotText:
        yield f"Binary files {names[0]} and {names[1]} differ"
    else:
        yield from unified_diff(old, new, *names, lineterm="")


def _masked_lines(data: bytes | None) -> list[str]:
    return mask(decode(data)).removesuffix("\n").split("\n") if data else []


class Checkout(NamedTuple):
    """`branch` is a ref, or a commit if HEAD is detached. Outside git it is empty.

    `moves` counts the checkouts, resets, merges and rebases in HEAD's reflog. Commits do not
    count, since they change no file.
    """

    branch: str = ""
    moves: int = 0


def checkout_of(root: str) -> Checkout:
    """The branch and its moves. This reads the whole reflog, which `branch_of` does not."""
    git = git_folder(root)
    if not git:
        return Checkout()
    if read_head(git) == REFTABLE_HEAD:
        reflog = ask_git(root, "reflog", "--no-show-signature", "--format=%x09%gs")
    else:
        reflog = read_generated(git, "logs/HEAD") or ""
    return Checkout(branch_of(root), moves=reflog.count("\n") - reflog.count("\tcommit"))
