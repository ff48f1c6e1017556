"""What a session has done that a gotcha's `needs` and `then` depend on, and how its stops ended."""

from __future__ import annotations

import json
from contextlib import suppress

from otto.tripwires.events import checksum

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from typing import TypedDict

    class Success(TypedDict):
        """The latest successful run of a need. Files modified after `time` have changed since."""

        version: int
        time: float

    class Change(TypedDict):
        """The latest edit of a file."""

        version: int
        is_removal: bool

    class Duty(TypedDict):
        """The globs of a gotcha's `then` that have yet to run."""

        globs: list[str]
        always: bool
        state: str  # _DUE, _REMINDED or _IGNORED


# How a reminder starts. A host may pass it on as if the user had typed it, and this tells the two.
REMINDER = "Otto reminds you once:"
HEEDED, OVERRIDDEN = "heeded", "overridden"
_DUE, _REMINDED, _IGNORED = "due", "reminded", "ignored"
_MAX_CHANGES = 500  # the latest files of a checkout that are kept
_STORED = ("version", "successes", "changes", "duties", "open_stops", "is_continued")


class Work:
    """The state of one session, subagents included. It stays small however long the session is.

    The hooks store it in the project, where no text of the personal graph may go. So a glob is kept
    as its checksum, and the hooks' key for a gotcha is a checksum too.
    """

    def __init__(self) -> None:
        self.version = 0  # counts edits and successes, after each of which a need stops a call anew
        self.successes: dict[str, dict[str, Success]] = {}  # by checkout, and then by need
        self.changes: dict[str, dict[str, Change]] = {}  # by checkout, and then by file
        self.duties: dict[str, Duty] = {}  # by gotcha
        self.open_stops: dict[str, list[str]] = {}  # this turn's, by an id: a gotcha and its needs
        self.is_continued = False  # whether a reminder has given the agent one more turn
        self.outcomes: list[tuple[str, str]] = []  # to be logged: a gotcha, and how its stop ended

    # Needs

    def success_of(self, checkout: str, need: str) -> Success | None:
        return self.successes.get(checkout, {}).get(checksum(need))

    def add_success(self, checkout: str, need: str, time: float) -> None:
        """Record that a need has succeeded. That heeds any stop which asked for it."""
        self.version += 1
        success: Success = {"version": self.version, "time": time}
        self.successes.setdefault(checkout, {})[checksum(need)] = success
        for stop_id, (_, *needs) in list(self.open_stops.items()):
            if checksum(need) in needs:
                self.close_stop(stop_id, HEEDED)

    def add_edit(self, checkout: str, file: str, is_removal: bool) -> None:
        self.version += 1
        changes = self.changes.setdefault(checkout, {})
        changes.pop(file, None)  # so that the latest comes last
        changes[file] = {"version": self.version, "is_removal": is_removal}
        if len(changes) > _MAX_CHANGES:
            del changes[next(iter(changes))]

    def edited_since(self, checkout: str, version: int) -> dict[str, bool]:
        """Each file that calls have edited since a version, and whether they removed it."""
        changes = self.changes.get(checkout, {}).items()
        return {file: last["is_removal"] for file, last in changes if last["version"] > version}

    def disregard_times(self, checkout: str, now: float) -> None:
        """Take no file as changed by its time alone, as after `git stash pop` has rewritten it."""
        for success in self.successes.get(checkout, {}).values():
            success["time"] = now

    # Duties

    def add_duty(self, gotcha: str, globs: list[str], always: bool) -> None:
        is_reminded = gotcha in self.duties and self.duties[gotcha]["state"] == _REMINDED
        state = _REMINDED if is_reminded else _DUE
        self.duties[gotcha] = {"globs": [*map(checksum, globs)], "always": always, "state": state}

    def owed(self, gotcha: str, globs: list[str]) -> list[str]:
        """Those `globs` of a gotcha's `then` that have yet to run."""
        owed = self.duties[gotcha]["globs"] if gotcha in self.duties else []
        return [glob for glob in globs if checksum(glob) in owed]

    def discharge(self, glob: str) -> None:
        """Record that a command which fits a glob of some `then` has run."""
        for gotcha, duty in list(self.duties.items()):
            duty["globs"] = [other for other in duty["globs"] if other != checksum(glob)]
            if not duty["globs"]:
                del self.duties[gotcha]
                if duty["state"] == _REMINDED:
                    self.outcomes.append((gotcha, HEEDED))

    def due(self) -> list[str]:
        """The gotchas with a duty that the agent is still to be reminded of."""
        return [gotcha for gotcha, duty in self.duties.items() if duty["state"] == _DUE]

    def remind(self) -> list[str]:
        """The gotchas that are `due`, which now count as reminded of."""
        gotchas = self.due()
        for gotcha in gotchas:
            self.duties[gotcha]["state"] = _REMINDED
        return gotchas

    # Stops and turns

    def open_stop(self, stop_id: str, gotcha: str, needs: list[str]) -> None:
        self.open_stops[stop_id] = [gotcha, *map(checksum, needs)]

    def close_stop(self, stop_id: str, outcome: str) -> None:
        """Record how a stop has ended, if it is open."""
        if stop := self.open_stops.pop(stop_id, None):
            self.outcomes.append((stop[0], outcome))

    def end_turn(self) -> None:
        """Settle a turn. A stop that is still open was heeded, and such a reminder was overridden.

        The reminder's duty then lapses, unless it has `always`.
        """
        for stop_id in list(self.open_stops):
            self.close_stop(stop_id, HEEDED)
        self.is_continued = False
        for gotcha, duty in list(self.duties.items()):
            if duty["state"] == _REMINDED:
                self.outcomes.append((gotcha, OVERRIDDEN))
                duty["state"] = _IGNORED
                if not duty["always"]:
                    del self.duties[gotcha]

    def start_turn(self) -> None:
        """Make each duty that was ignored in the last turn due in this one."""
        for duty in self.duties.values():
            if duty["state"] == _IGNORED:
                duty["state"] = _DUE

    def to_json(self) -> str:
        return json.dumps({name: getattr(self, name) for name in _STORED})


def key_of(path: str) -> str:
    """The hooks' key for a gotcha, from the path that it is shown with."""
    return checksum(path)


def load_work(file: str) -> Work:
    """The work that a file has from `to_json`. It is empty if the file is missing or damaged."""
    work = Work()
    with suppress(OSError, ValueError, TypeError, KeyError), open(file, "rb") as stream:
        stored = json.load(stream)
        if all(type(stored[name]) is type(getattr(work, name)) for name in _STORED):
            vars(work).update({name: stored[name] for name in _STORED})
    return work
