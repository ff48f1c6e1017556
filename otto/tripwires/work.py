"""What a session has done that a gotcha's `needs` and `then` depend on, and how its stops ended."""

from __future__ import annotations

import json
from contextlib import suppress

from otto.tripwires.events import checksum

TYPE_CHECKING = False  # importing `typing` would slow the hooks around each tool call
if TYPE_CHECKING:
    from typing import TypedDict

    class Success(TypedDict):
        """The latest successful run of a need, and the files that were edited after it."""

        time: float
        edited: list[str]

    class Duty(TypedDict):
        """The globs of a gotcha's `then` that have yet to run."""

        globs: list[str]
        always: bool
        state: str  # _DUE, _REMINDED or _IGNORED


# How a reminder starts. A host may pass it on as if the user had typed it, and this tells the two.
REMINDER = "Otto reminds you once: something that must follow your work has not run."
HEEDED, OVERRIDDEN = "heeded", "overridden"
_DUE, _REMINDED, _IGNORED = "due", "reminded", "ignored"
START = ""  # stands for a need that was met as the session began, to keep its edits
_MAX_EDITED = 20
_STORED = ("version", "successes", "duties", "open_stops", "is_continued")


class Work:
    """The state of one session, subagents included. It stays small however long the session is.

    The hooks store it in the project, where no text of the personal graph may go. So a glob is kept
    as its checksum, and the hooks' key for a gotcha is a checksum too.
    """

    def __init__(self) -> None:
        self.version = 0  # counts edits and successes, after each of which a need stops a call anew
        self.successes: dict[str, dict[str, Success]] = {}  # by checkout, and then by need
        self.duties: dict[str, Duty] = {}  # by gotcha
        self.open_stops: dict[str, str] = {}  # the gotcha of each stop in this turn, by an id
        self.is_continued = False  # whether a reminder has given the agent one more turn
        self.outcomes: list[tuple[str, str]] = []  # to be logged: a gotcha, and how its stop ended

    # Needs

    def success_of(self, checkout: str, need: str) -> Success | None:
        return self.successes.get(checkout, {}).get(checksum(need))

    def add_success(self, checkout: str, need: str, time: float) -> None:
        self.version += 1
        self.successes.setdefault(checkout, {})[checksum(need)] = {"time": time, "edited": []}

    def add_edit(self, checkout: str, file: str) -> None:
        self.version += 1
        successes = self.successes.setdefault(checkout, {})
        successes.setdefault(checksum(START), {"time": 0, "edited": []})
        for success in successes.values():
            if file not in success["edited"] and len(success["edited"]) < _MAX_EDITED:
                success["edited"].append(file)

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

    def override(self, stop_id: str) -> None:
        """Record that the agent has repeated a call, if that was stopped in this turn."""
        if gotcha := self.open_stops.pop(stop_id, None):
            self.outcomes.append((gotcha, OVERRIDDEN))

    def end_turn(self) -> None:
        """Settle a turn. A stop that is still open was heeded, and such a reminder was overridden.

        The reminder's duty then lapses, unless it has `always`.
        """
        self.outcomes += [(gotcha, HEEDED) for gotcha in self.open_stops.values()]
        self.open_stops = {}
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


def load_work(file: str) -> Work:
    """The work that a file has from `to_json`. It is empty if the file is missing or damaged."""
    work = Work()
    with suppress(OSError, ValueError, TypeError, KeyError), open(file, "rb") as stream:
        stored = json.load(stream)
        vars(work).update({name: stored[name] for name in _STORED})
    return work
