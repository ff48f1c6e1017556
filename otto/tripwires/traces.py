"""Storing each session's events and markers, outside git."""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from otto.graph import disk, files
from otto.graph.layouts import Layout
from otto.graph.local import local_file
from otto.tripwires.events import (
    ASKED,
    CALLER,
    CHANGED,
    MAX_EVENTS,
    MAX_LINE_LENGTH,
    Event,
    checksum,
    keeps_own_traces,
    marker_name,
    most_important,
    read_events,
    run_marker,
    trace_file_name,
    trace_folder,
    work_file_name,
)

TYPE_CHECKING = False  # importing `typing` would slow the hook after each edit
if TYPE_CHECKING:
    from typing import Any

_MAX_SESSIONS = 20
_MAX_REQUEST_LENGTH = 1000
_CLONE = ".clone"  # in place of a session's key
_RECENT_EVENTS = 5
# Delivery counts reset after this gap. It is generous, as a host may run its hooks one at a time.
_PAUSE_SECONDS = 30
_MAX_DELIVERY_LOG_BYTES = 100_000
_LOCK_SECONDS = 15  # less than a hook's timeout


class Traces:
    """The trace files of one memory's sessions, keyed by `session_key`.

    A session has a file of events, one of its `Work`, and a marker file for each `first_time` or
    `add_to_marker`. Their names all start with its key.
    """

    def __init__(self, root: str, layout: Layout) -> None:
        if keeps_own_traces(root, layout):
            local_file(root, "sessions")  # hides the folder from git, and refuses a symlink
        self._folder = trace_folder(root, layout)
        disk.make_folder(self._folder, mode=0o700)

    def sessions(self) -> list[str]:
        """The keys of the latest sessions, newest first. Deletes the files of older ones."""
        names = [name for name in os.listdir(self._folder) if not name.startswith(".")]
        names.sort(key=lambda name: -os.lstat(f"{self._folder}/{name}").st_mtime)
        keys = list(dict.fromkeys(name.partition(".")[0] for name in names))
        outdated = set(keys[_MAX_SESSIONS:])
        for name in names:
            if name.partition(".")[0] in outdated:
                disk.discard(f"{self._folder}/{name}")
        return keys[:_MAX_SESSIONS]

    def events(self, key: str) -> list[Event]:
        return most_important(read_events(self._file_of(key)), MAX_EVENTS)

    def add(self, key: str, kind: str, subject: str, detail: str = "") -> Event:
        """Append an event, and return it as it was written: masked and shortened."""
        from otto.tripwires.redaction import safe_line  # slow to import; `add_change` skips it

        max_chars = _MAX_REQUEST_LENGTH if kind == ASKED else MAX_LINE_LENGTH
        event = Event(time.time(), kind, safe_line(subject, max_chars), safe_line(detail))
        return self._append(key, event)

    def add_change(self, key: str, path: str) -> None:
        """Record a file edit, unless a recent event is already about that file."""
        if all(event.subject != path for event in self.events(key)[-_RECENT_EVENTS:]):
            self._append(key, Event(time.time(), CHANGED, path[:MAX_LINE_LENGTH]))

    def _append(self, key: str, event: Event) -> Event:
        """Write an event. A trace that reaches twice its limit is cut to the most important."""
        file = self._file_of(key)
        disk.append(file, event.to_line(), is_durable=False)
        events = read_events(file)
        if len(events) >= 2 * MAX_EVENTS:
            lines = [kept.to_line() for kept in most_important(events, MAX_EVENTS)]
            disk.replace(file, b"".join(lines))
        return event

    def first_time(self, key: str, occasion: str) -> bool:
        """Create the marker for this key and occasion. True for only the caller that created it."""
        return disk.create_marker(f"{self._folder}/{marker_name(key, occasion)}")

    def number_in_clone(self, subject: str, occurrence: str) -> int:
        """Record an occurrence of a subject, and return its number among those of all sessions.

        It is 0 for one that was recorded before. The record outlasts the traces, and has no text.
        """
        record = [checksum(subject), checksum(occurrence)]
        records = self.values_in_marker(_CLONE, "occurrences")
        if record in records:
            return 0
        self.add_to_marker(_CLONE, "occurrences", record)
        return 1 + sum(other[0] == record[0] for other in records)

    def remove_marker(self, key: str, occasion: str) -> bool:
        """Remove a `first_time` marker. If it existed, True for exactly one concurrent caller."""
        try:
            os.unlink(f"{self._folder}/{marker_name(key, occasion)}")
        except FileNotFoundError:
            return False
        return True

    def add_to_marker(self, key: str, occasion: str, value: object) -> None:
        """Append a JSON value to a marker, which is created if need be."""
        file = disk.confine(self._folder, marker_name(key, occasion))
        disk.append(file, json.dumps(value).encode() + b"\n", is_durable=False)

    def values_in_marker(self, key: str, occasion: str) -> list[Any]:
        """What `add_to_marker` has added, oldest first. Empty if the marker is absent or torn."""
        try:
            with open(disk.confine(self._folder, marker_name(key, occasion)), "rb") as stream:
                return [json.loads(line) for line in stream]
        except (FileNotFoundError, ValueError):
            return []

    def save_work(self, key: str, text: str) -> None:
        disk.replace(disk.confine(self._folder, work_file_name(key)), text.encode())

    @contextmanager
    def locked(self, key: str) -> Iterator[None]:
        """Keep the session's other hooks out of the block. After a long wait it runs anyway."""
        fd = disk.open_or_create(disk.confine(self._folder, f"{key}.lock"), os.O_RDWR)
        try:
            with suppress(OSError):  # a file system may have no locks
                files.lock(fd, _LOCK_SECONDS)
            yield
        finally:
            os.close(fd)

    def is_first_delivery(self, event: str, hook: str) -> bool:
        """Log that this hook received a host's event, and return whether no other had it first."""
        return is_first_delivery(disk.confine(self._folder, ".claims"), event, hook)

    def record_first_run(self, host: str) -> None:
        disk.create(f"{self._folder}/{run_marker(host)}", b"")

    def set_caller(self, key: str) -> None:
        """Tell the Otto command that runs next which session it belongs to."""
        disk.replace(disk.confine(self._folder, CALLER), key.encode())

    def record_time(self, key: str, occasion: str) -> None:
        self.add_to_marker(key, occasion, time.time())

    def last_time(self, key: str, *occasions: str) -> float:
        """The time of the latest `record_time` of any of these, or 0 if there was none."""
        times = [time for occasion in occasions for time in self.values_in_marker(key, occasion)]
        return float(max(times, default=0))

    def requests_since(self, key: str, since: float) -> list[Event]:
        """The session's requests to remember something, from after a time."""
        return [event for event in self.events(key) if event.kind == ASKED and event.time > since]

    def clear_markers(self, context_key: str) -> None:
        """Delete a context's markers, so that an agent that lost its context is told again."""
        for name in os.listdir(self._folder):
            if name.startswith(f"{context_key}."):
                disk.discard(f"{self._folder}/{name}")

    def _file_of(self, key: str) -> str:
        return disk.confine(self._folder, trace_file_name(key))


def is_first_delivery(file: str, event: str, hook: str) -> bool:
    """Log a delivery of a host's event in `file`, and return whether this hook should answer.

    A host may send one event to several of Otto's hooks, and not every host gives events an id. So
    each hook counts its deliveries, and the first to reach a new count answers: for deliveries of
    one event to hooks A, B, B, A, the results are True, False, True, False. The counts restart
    after a pause, and the file is deleted when it grows large.
    """
    event_id = checksum(event)
    own_line = f"{event_id} {hook} {time.time()!r} {os.getpid()}"
    disk.append(file, f"{own_line}\n".encode(), is_durable=False)
    earlier = ""  # stays empty if another hook has just deleted the file
    with suppress(FileNotFoundError), open(file, "rb", buffering=0) as stream:
        earlier = stream.readall().decode(errors="replace").partition(own_line)[0]
    if len(earlier) > _MAX_DELIVERY_LOG_BYTES:
        disk.discard(file)
    counts: Counter[str] = Counter()
    last_time = 0.0
    for line in [*earlier.splitlines(), own_line]:
        if line.startswith(event_id) and len(line.split()) == 4:
            _, receiver, delivered, _ = line.split()
            if float(delivered) - last_time > _PAUSE_SECONDS:
                counts.clear()
            last_time = float(delivered)
            counts[receiver] += 1
    return counts.pop(hook) > max(counts.values(), default=0)
