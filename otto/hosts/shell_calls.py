"""What a shell call that has run says about the session: what it read, and what it mended."""

from __future__ import annotations

from otto.tripwires.shell import commands_in
from otto.usage.events import FIXED, TRIED, Event

_READERS = ("cat", "head", "tail", "less", "bat", "sed")
_LOOKERS = (
    *_READERS, "ls", "cd", "pwd", "grep", "rg", "find", "echo", "diff", "test", "[", "which", "otto"
)  # fmt: skip
_MOST_TRIED = 3  # that are traced after one failure


def markdown_read_by(line: str) -> list[str]:
    """The markdown files that a command line prints with `cat` and its like."""
    readers = (command for command in commands_in(line) if command.program in _READERS)
    return [word for command in readers for word in command.arguments if word.endswith(".md")]


def only_looks(line: str) -> bool:
    """Whether every command of a line only looks around, as `ls` and `grep` do."""
    return all(command.program in _LOOKERS for command in commands_in(line))


def kind_of_attempt(line: str, events: list[Event]) -> str | None:
    """The kind of event to record for a command line that worked while a failure is still open.

    It is FIXED if the line repeats the task that failed, and TRIED if it may be a step towards
    that. It is None if the line only looks around, or enough tries are on record. `events` are
    the failure and what has been recorded since.
    """
    task = _task_of(line)
    if not task:
        return None
    # The recorded line has its secrets masked, and a mask's brackets would read as a subshell.
    failed_line = events[0].subject.replace("(secret masked)", "x").replace("(masked)", "x")
    if task == _task_of(failed_line):
        return FIXED
    tries = [event for event in events if event.kind == TRIED]
    return TRIED if len(tries) < _MOST_TRIED else None


def _task_of(line: str) -> list[str]:
    """What a second try of a line keeps: `["make", "test"]` for `cd api && make test -j2 | tail`.

    It is empty if the line only looks around.
    """
    working = [command for command in commands_in(line) if command.program not in _LOOKERS]
    if not working:
        return []
    return [working[-1].program, *working[-1].arguments[:1]]
