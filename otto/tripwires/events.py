"""Reading a session's trace. The hook does so after every shell call, so this imports little."""

from __future__ import annotations

import json
import os
import zlib

from otto.graph.cache import cache_file
from otto.graph.checkout import checkout_root, main_checkout_graph
from otto.graph.layouts import CORE, NOTES, Layout, names_in

# A command failed; another was tried; the failed one then worked; a file was changed.
FAILED, TRIED, FIXED, CHANGED = "failed", "tried", "fixed", "changed"
ASKED = "asked to remember"
MAX_EVENTS = 50  # that count in one trace
MAX_LINE_LENGTH = 300  # characters that are kept of a command or an error
ANY_MASK = r"\((?:secret )?masked\)"  # what masking leaves in place of a credential
_RAN = ".ran-"


class Event:
    """One line of a trace. `subject` is a command or a file, and `detail` a failure's error."""

    def __init__(self, time: float, kind: str, subject: str, detail: str = "") -> None:
        self.time = time
        self.kind = kind
        self.subject = subject
        self.detail = detail

    def to_line(self) -> bytes:
        return json.dumps([self.time, self.kind, self.subject, self.detail]).encode() + b"\n"


def keeps_own_traces(root: str, layout: Layout) -> bool:
    """Whether traces go inside the memory. Otto writes in no folder but a graph of its own."""
    if not (layout.records_use and os.path.isfile(f"{root}/{CORE}")):
        return False
    places = (f"{root}/.otto/sessions", f"{root}/.otto", root)
    return os.access(next(filter(os.path.exists, places)), os.W_OK)


def trace_folder(root: str, layout: Layout) -> str:
    """Where the traces of a memory's sessions are: in its `.otto/`, or else in the cache."""
    if keeps_own_traces(root, layout):
        return f"{root}/.otto/sessions"
    return cache_file(root, "sessions")


def marker_place(root: str, layout: Layout) -> tuple[str, Layout]:
    """The memory whose traces hold what is true of a session in every worktree: what its contexts
    were told, what it was asked to remember, and when its hooks ran.
    """
    return main_checkout_graph(root), layout


def place_without_graph(cwd: str) -> tuple[str, Layout]:
    """The project folder whose traces, in the cache, serve a session that has no graph."""
    folder = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    return checkout_root(folder) or folder, NOTES


def run_marker(host: str) -> str:
    """The name of the file that has the time and the session of a host's last hook."""
    return f"{_RAN}{host}"


def run_markers(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in names_in(folder) if name.startswith(_RAN)]


def has_hooks(root: str, layout: Layout) -> bool:
    """Whether any host has run a hook on this clone of a memory."""
    return bool(run_markers(trace_folder(*marker_place(root, layout))))


def session_key(session: str) -> str:
    """A host's session id, made fit for a file's name."""
    safe = [char for char in session if char.isascii() and (char.isalnum() or char == "-")]
    return f"{''.join(safe[:40])}-{_checksum(session)}"


def context_key(session: str, agent: str) -> str:
    """The key of what one agent of a session has in view. The main agent has no name."""
    return f"{session_key(session)}.{_checksum(agent)}"


def events_name(key: str) -> str:
    """The name of the file that holds a session's events."""
    return f"{key}.jsonl"


def marker_name(key: str, occasion: str) -> str:
    """The name of the empty file that shows that a session or a context has been told something."""
    return f"{key}.{_checksum(occasion)}"


def _checksum(text: str) -> str:
    """Eight hexadecimal digits that stand for a text in a file's name."""
    return f"{zlib.crc32(ascii(text).encode()):08x}"


def read_events(file: str) -> list[Event]:
    """The events in a trace's file, if it is there. A damaged line is passed over."""
    try:
        with open(file, "rb") as stream:
            lines = stream.readlines()
    except OSError:
        return []
    events = []
    for line in lines:
        try:
            time, *texts = json.loads(line)
            events.append(Event(float(time), *map(str, texts)))
        except (ValueError, TypeError):
            continue
    return events


def most_important(events: list[Event], count: int) -> list[Event]:
    """At most `count` events, in order of time: requests, failures and fixes, then the latest."""
    weights = {ASKED: 2, FAILED: 1, FIXED: 1}
    by_importance = sorted(events, key=lambda event: (weights.get(event.kind, 0), event.time))
    return sorted(by_importance[-count:], key=lambda event: event.time)


def since_open_failure(events: list[Event]) -> list[Event]:
    """The last failure and the events after it. Nothing if there is none, or it was fixed."""
    since: list[Event] = []
    for event in most_important(events, MAX_EVENTS):
        if event.kind == FAILED:
            since = [event]
        elif event.kind == FIXED:
            since = []
        elif since:
            since.append(event)
    return since
