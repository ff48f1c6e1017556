"""Changing several files as one: journal, stage, replace. The caller holds the lock.

Nothing is replaced until every new file is on disk, so a full disk changes nothing. Recovery
needs no record of progress: it compares each file with its old and new bytes.
"""

from __future__ import annotations

import os
import posixpath
import zlib
from contextlib import suppress

from otto import system
from otto.errors import OttoError, reason
from otto.files import locate, read_unnoticed
from otto.layouts.paths import TEMPORARY
from otto.store import disk
from otto.store.checkout import checkout_of
from otto.store.journal import Change, Entry, Journal
from otto.store.local import JOURNAL
from otto.text.decoding import NotText
from otto.text.display import printable, quoted


def current(root: str, path: str) -> bytes | None:
    """The bytes now at a path that may be written, or None if nothing is there."""
    try:
        return read_unnoticed(disk.confine(root, path))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, NotText) as error:
        cure = "make it an ordinary file that this user can read"
        raise OttoError(f"cannot read {printable(path)}: {reason(error)}", cure) from error


def commit(root: str, entry: Entry) -> None:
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


def _retreat(root: str, entry: Entry, on_disk: dict[str, bytes | None]) -> str:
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


def _apply(root: str, changes: list[Change]) -> None:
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


def _stage(root: str, change: Change) -> None:
    """Check that the file may be changed, and put its new bytes in a temporary file beside it."""
    file = disk.confine(root, change.path)
    with disk.writing(change.path):
        if change.old is not None and not os.access(file, os.W_OK):
            raise OttoError(f"{printable(change.path)} is read-only", "make it writable first")
        if change.new is not None:
            disk.make_folder(os.path.dirname(file))
            disk.stage(file, change.new, _staged(file), change.mode if change.old is None else None)


def _put(root: str, change: Change) -> None:
    """Delete the file, or move its staged bytes into place."""
    file = locate(root, change.path)
    with disk.writing(change.path):
        if change.new is None:
            system.remove(file)
        else:
            system.rename(_staged(file), file)


def _staged(file: str) -> str:
    """The temporary name for a file's new bytes. It is short, and recovery can work it out."""
    folder = os.path.dirname(file)
    name = os.fsencode(os.path.basename(file))
    return f"{folder}/{TEMPORARY}{zlib.crc32(name):08x}{zlib.adler32(name):08x}"


def _discard_staged(root: str, changes: list[Change]) -> None:
    """Remove temporary files, and the folders that only the changed files were in."""
    for change in changes:
        disk.discard(_staged(disk.confine(root, change.path)))
    for change in changes:
        folder = posixpath.dirname(change.path)
        with suppress(OSError):  # at the first folder that holds anything
            while folder:
                os.rmdir(locate(root, folder))
                folder = posixpath.dirname(folder)
