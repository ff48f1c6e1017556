"""Locating and reading session traces. Hooks do so after every shell call, so imports are few."""

from __future__ import annotations

import json
import os
import zlib

from otto.graph.cache import cache_file
from otto.graph.checkout import checkout_root, main_checkout_graph
from otto.graph.files import read_text_or_empty
from otto.graph.layouts import CORE, NOTES, SESSION_VARIABLES, Layout, names_in

# Event kinds: a command failed; another was tried; the failed one then worked; a file was changed.
FAILED, TRIED, FIXED, CHANGED = "failed", "tried", "fixed", "changed"
ASKED = "asked to remember"
# Occasions for `Traces.record_time`. A session is SETTLED when it writes a rule, note or gotcha,
# and when Otto has weighed its evidence. It is not asked about anything earlier.
SETTLED, WRAPPED, TURN_ENDED = "settled", "wrapped", "turn ended"
LASTING_TIERS = ("core", "gotcha", "unfiled")  # a write to one of these settles a session
MAX_EVENTS = 50  # per trace; the least important are dropped
MAX_LINE_LENGTH = 300  # characters stored of a command or an error
ANY_MASK = r"\((?:secret )?masked\)"  # matches the placeholder for a masked credential
CALLER = ".caller"  # the file with the key of the session that is calling Otto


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
    """Whether traces go in the memory's `.otto/`: only if it is a writable Otto graph."""
    if not (layout.records_use and os.path.isfile(f"{root}/{CORE}")):
        return False
    folders = (f"{root}/.otto/sessions", f"{root}/.otto", root)
    deepest_existing = next(filter(os.path.exists, folders))
    return os.access(deepest_existing, os.W_OK)


def trace_folder(root: str, layout: Layout) -> str:
    """The folder for a memory's session traces: in its `.otto/`, or else in the user's cache."""
    if keeps_own_traces(root, layout):
        return f"{root}/.otto/sessions"
    return cache_file(root, "sessions")


def marker_owner(root: str, layout: Layout) -> tuple[str, Layout]:
    """The root and layout of the main checkout's graph, which holds every worktree's markers.

    Markers record which notices were shown, what the user asked to remember, and when hooks ran.
    """
    return main_checkout_graph(root), layout


def marker_owner_without_graph(cwd: str) -> tuple[str, Layout]:
    """The stand-in for `marker_owner` when a session has no graph: its project folder."""
    folder = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    return checkout_root(folder) or folder, NOTES  # this layout keeps traces in the user's cache


def run_marker(host: str) -> str:
    """The name of the file whose time is that of a host's latest hook run."""
    return f".ran-{host}"


def calling_session(root: str, layout: Layout) -> str:
    """The key of the session that runs this command. Empty for a person, or if that is not known.

    A shell call of Gemini or Cursor, and an MCP call, have no session id. For those, the hook
    before the call leaves the key in a file.
    """
    folder = trace_folder(*marker_owner(root, layout))
    keys = [session_key(id) for name in SESSION_VARIABLES if (id := os.environ.get(name))]
    if len(keys) > 1:  # one host has started another, whose session is the one with hooks here
        known = {name.partition(".")[0] for name in names_in(folder)}
        keys.sort(key=lambda key: key not in known)
    return keys[0] if keys else caller_in(folder)


def caller_in(folder: str) -> str:
    key = read_text_or_empty(folder, CALLER) or ""
    return key if key.replace("-", "").isalnum() else ""


def session_key(session: str) -> str:
    """A host's session id, made safe to use in a file name."""
    safe = [char for char in session if char.isascii() and (char.isalnum() or char == "-")]
    return f"{''.join(safe[:40])}-{checksum(session)}"


def context_key(session: str, agent: str) -> str:
    """The key of one agent's context in a session. `agent` is empty for the main agent."""
    return f"{session_key(session)}.{checksum(agent)}"


def trace_file_name(key: str) -> str:
    return f"{key}.jsonl"


def work_file_name(key: str) -> str:
    return f"{key}.work"


def marker_name(key: str, occasion: str) -> str:
    """The name of the file that records that `occasion` has occurred for this key."""
    return f"{key}.{checksum(occasion)}"


def checksum(text: str) -> str:
    return f"{zlib.crc32(ascii(text).encode()):08x}"


def read_events(file: str) -> list[Event]:
    """The events in a trace file, skipping damaged lines. Empty if the file cannot be read."""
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
    """At most `count` events, in time order.

    Requests to remember are kept first, then failures and fixes, then the most recent events.
    """
    weights = {ASKED: 2, FAILED: 1, FIXED: 1}
    by_importance = sorted(events, key=lambda event: (weights.get(event.kind, 0), event.time))
    return sorted(by_importance[-count:], key=lambda event: event.time)


def since_open_failure(events: list[Event]) -> list[Event]:
    """The last failure and the events after it. Empty if there is none, or it was fixed."""
    since: list[Event] = []
    for event in events:
        if event.kind == FAILED:
            since = [event]
        elif event.kind == FIXED:
            since = []
        elif since:
            since.append(event)
    return since
