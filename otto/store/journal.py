"""The journal: each write, with the old and new bytes of its files, kept so it can be undone."""

import json
import os
import re
from typing import Any, NamedTuple

from otto import system
from otto.errors import OttoError, reason
from otto.store import disk
from otto.store.checkout import Checkout
from otto.store.local import JOURNAL, PENDING, local_file
from otto.text.patterns import lazy_pattern

FORMAT = 1
MOST_ENTRIES = 500
MOST_BYTES = 64 * 1024 * 1024
_FILE_NAME = lazy_pattern(r"(\d{6,})(?:-undoes-(\d{6,}))?\.json")
_SIGNS_OF_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


class Change(NamedTuple):
    """One file before and after. None means absent. `mode` is for a file that has to be made."""

    path: str
    old: bytes | None
    new: bytes | None
    mode: int | None = None

    def reversed(self) -> "Change":
        return self._replace(old=self.new, new=self.old)


class Entry(NamedTuple):
    """One write. If it reverses an earlier one, `undoes` is that one's number.

    `checkout` is where git stood as the write began. An entry may lack it.
    """

    time: str
    summary: str
    changes: list[Change]
    undoes: int = 0
    checkout: Checkout | None = None


class Journal:
    """A numbered file for each finished write, and one more for a write that is under way."""

    def __init__(self, root: str) -> None:
        self._root = root

    def begin(self, entry: Entry) -> None:
        """Record a write as pending, before any of its files is touched."""
        folder = local_file(self._root, "journal")
        disk.make_folder(folder, mode=0o700)  # it holds the text of private nodes
        disk.replace(self._file(PENDING), _encode(entry))

    def pending(self) -> Entry | None:
        """The write that was begun and not finished, if there is one."""
        try:
            return self._read(PENDING)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _cannot_read(PENDING, error) from None

    def abandon(self) -> None:
        """Forget the pending write."""
        system.remove(self._file(PENDING))
        disk.sync_folder(self._file(JOURNAL))

    def finish(self, entry: Entry) -> str:
        """File the pending write under the next number, and return its path."""
        number = max(self._entries(), default=0) + 1
        suffix = f"-undoes-{entry.undoes:06}" if entry.undoes else ""
        path = f"{JOURNAL}/{number:06}{suffix}.json"
        system.rename(self._file(PENDING), self._file(path))
        disk.sync_folder(self._file(JOURNAL))
        return path

    def set_aside(self) -> str:
        """Keep the pending write where a person can read it and `undo` ignores it."""
        path = f"{JOURNAL}/dropped-{os.urandom(3).hex()}.json"
        system.rename(self._file(PENDING), self._file(path))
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
            if newer_entries > 0 and (newer_entries >= MOST_ENTRIES or size > MOST_BYTES):
                disk.discard(file)

    def read(self, path: str) -> Entry:
        """The entry at this path in the graph. Raises OttoError if it cannot be trusted."""
        try:
            return self._read(path)
        except OSError as error:
            raise _cannot_read(path, error) from None

    def _read(self, path: str) -> Entry:
        try:
            with open(self._file(path), "rb") as file:
                stored = json.load(file)
            if stored["format"] != FORMAT:
                message = f"{path} is in a format that this Otto does not know"
                raise OttoError(message, "upgrade Otto")
            changes = [self._change(change) for change in stored["changes"]]
            checkout = Checkout(*stored["checkout"]) if stored.get("checkout") else None
            return Entry(
                time=str(stored["time"]),
                summary=str(stored["summary"]),
                changes=changes,
                undoes=int(stored["undoes"]),
                checkout=checkout,
            )
        except _SIGNS_OF_DAMAGE:
            cure = f"check the graph's latest changes by hand, then delete {path}"
            raise OttoError(f"the journal entry {path} is damaged", cure) from None

    def _change(self, stored: dict[str, Any]) -> Change:
        path = stored["path"]
        # A journal can arrive with a cloned folder, so it may not name `..`, `.git` or the like.
        if any(not part or part.startswith(".") for part in re.split(r"[/\\]", path)):
            raise ValueError(path)
        mode = None if stored["mode"] is None else stored["mode"] & 0o777
        return Change(path, _to_bytes(stored["old"]), _to_bytes(stored["new"]), mode)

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


def _encode(entry: Entry) -> bytes:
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
