"""What happened in each session: a short list of events, kept outside git."""

from __future__ import annotations

import os
import time
import zlib
from collections import Counter
from contextlib import suppress

from otto.graph import disk
from otto.graph.layouts import Layout
from otto.graph.local import local_file
from otto.tripwires.events import (
    ASKED,
    CHANGED,
    MAX_EVENTS,
    MAX_LINE_LENGTH,
    Event,
    events_name,
    keeps_own_traces,
    marker_name,
    most_important,
    read_events,
    run_marker,
    run_markers,
    trace_folder,
)

# A host may send one event to several of Otto's hooks, and no payload has an id in every host. So
# each hook counts its deliveries of an event, and the first to reach a new count answers.

# After so long a pause, the count starts again. A host may run its hooks one after another.
_PAUSE_SECONDS = 30
_LARGEST_BYTES = 100_000


def is_first_delivery(file: str, event: str, hook: str) -> bool:
    """Append a claim to the file. True if no other claimant had made more for this event."""
    checksum = f"{zlib.crc32(event.encode()):08x}"
    own_line = f"{checksum} {hook} {time.time()!r} {os.getpid()}"
    disk.append(file, f"{own_line}\n".encode(), is_durable=False)
    earlier = ""  # stays so if another hook has just started the file anew
    with suppress(FileNotFoundError), open(file, "rb", buffering=0) as stream:
        earlier = stream.readall().decode(errors="replace").partition(own_line)[0]
    if len(earlier) > _LARGEST_BYTES:
        disk.discard(file)
    counts: Counter[str] = Counter()
    last_time = 0.0
    for line in [*earlier.splitlines(), own_line]:
        if line.startswith(checksum) and len(line.split()) == 4:
            _, name, delivered, _ = line.split()
            if float(delivered) - last_time > _PAUSE_SECONDS:
                counts.clear()
            last_time = float(delivered)
            counts[name] += 1
    return counts.pop(hook) > max(counts.values(), default=0)


# What happened in each session: a short list of events, kept outside git.

_MAX_SESSIONS = 20
_MAX_REQUEST_LENGTH = 1000
_LAST_WRAP = ".wrapped"


class Traces:
    """The traces of one memory's sessions, each known by its `session_key`.

    A session's files all start with its key: its events, and an empty file for each `first_time`.
    """

    def __init__(self, root: str, layout: Layout) -> None:
        if keeps_own_traces(root, layout):
            local_file(root, "sessions")  # hides the folder from git, and refuses a symlink
        self._folder = trace_folder(root, layout)
        disk.make_folder(self._folder, mode=0o700)

    def sessions(self) -> list[str]:
        """The keys of the latest sessions, the latest first. Older sessions are deleted."""
        names = [name for name in os.listdir(self._folder) if not name.startswith(".")]
        names.sort(key=lambda name: -os.lstat(f"{self._folder}/{name}").st_mtime)
        keys = list(dict.fromkeys(name.partition(".")[0] for name in names))
        outdated = set(keys[_MAX_SESSIONS:])
        for name in names:
            if name.partition(".")[0] in outdated:
                disk.discard(f"{self._folder}/{name}")
        return keys[:_MAX_SESSIONS]

    def events(self, key: str) -> list[Event]:
        """The events of a session that count, in order of time."""
        return most_important(read_events(self._file_of(key)), MAX_EVENTS)

    def add(self, key: str, kind: str, subject: str, detail: str = "") -> Event:
        """Append an event, and return it as it was written: masked and shortened."""
        from otto.tripwires.redaction import safe_line  # too slow for after every edit of a file

        longest = _MAX_REQUEST_LENGTH if kind == ASKED else MAX_LINE_LENGTH
        event = Event(time.time(), kind, safe_line(subject, longest), safe_line(detail))
        return self._append(key, event)

    def _append(self, key: str, event: Event) -> Event:
        file = self._file_of(key)
        disk.append(file, event.to_line(), is_durable=False)
        events = read_events(file)
        if len(events) >= 2 * MAX_EVENTS:
            lines = [kept.to_line() for kept in most_important(events, MAX_EVENTS)]
            disk.replace(file, b"".join(lines))
        return event

    def add_change(self, key: str, path: str) -> None:
        """Trace the edit of a file, unless one of the last few events is about that file."""
        if all(event.subject != path for event in self.events(key)[-5:]):
            self._append(key, Event(time.time(), CHANGED, path[:MAX_LINE_LENGTH]))

    def note_wrap(self) -> None:
        disk.replace(disk.confine(self._folder, _LAST_WRAP), repr(time.time()).encode())

    def last_wrap(self) -> float:
        """The time of the last `note_wrap`, or 0 if there was none."""
        try:
            with open(disk.confine(self._folder, _LAST_WRAP), "rb") as file:
                return float(file.read())
        except (OSError, ValueError):
            return 0

    def first_time(self, key: str, occasion: str) -> bool:
        """True once for each key and occasion, even among hooks that run at the same time."""
        return disk.mark(f"{self._folder}/{marker_name(key, occasion)}")

    def take(self, key: str, occasion: str) -> bool:
        """Undo a `first_time`. True for just one of the hooks that try, if there was one."""
        try:
            os.unlink(f"{self._folder}/{marker_name(key, occasion)}")
        except FileNotFoundError:
            return False
        return True

    def is_first_delivery(self, event: str, hook: str) -> bool:
        """Whether a claimant is the first to be sent this occurrence of an event."""
        return is_first_delivery(disk.confine(self._folder, ".claims"), event, hook)

    def note_first_run(self, host: str, key: str) -> None:
        disk.create(f"{self._folder}/{run_marker(host)}", f"{key}\n".encode())

    def new_requests(self, key: str) -> list[Event]:
        """A session's requests to remember that no earlier call of this has given."""
        requests = [event for event in self.events(key) if event.kind == ASKED]
        return [event for event in requests if self.first_time(key, f"request {event.time}")]

    def mark_requests_saved(self) -> None:
        """At a wrap: take the requests of the session that wraps as filed, and no other's.

        A command is not told its session. But the last hook to run was the one before that command.
        """
        if latest := max(run_markers(self._folder), key=os.path.getmtime, default=None):
            with open(latest, encoding="utf-8", errors="replace") as file:
                self.new_requests(file.readline().strip())

    def forget(self, context_key: str) -> None:
        """Make every occasion new again for a context, whose agent has lost what it was told."""
        for name in os.listdir(self._folder):
            if name.startswith(f"{context_key}."):
                disk.discard(f"{self._folder}/{name}")

    def _file_of(self, key: str) -> str:
        return disk.confine(self._folder, events_name(key))
