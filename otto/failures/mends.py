"""The failures that a session mended, and how."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from otto.failures.attempts import is_named, retry_in, settings_of
from otto.failures.guards import bypasses_guard, is_drastic
from otto.failures.lines import RED, kind_of
from otto.shell.command import Command
from otto.shell.looking import only_reads
from otto.usage.events import CHANGED, FAILED, FIXED, TRIED, Event
from otto.usage.redaction import commands_of

_MOST_PREPARATIONS = 2
_FORMATTER = r"fmt\b|\b(?:format|fix|write)\b"
# What any work runs into, and a note would not spare the next session: a mistyped path, a
# conflict, a branch that has moved on.
_EVERYDAY = r"""(?ix)
    ^(?!.*socket).*no[ ]such[ ]file | is[ ]a[ ]directory | no[ ]matches[ ]found:[ ][^-] | pathspec
  | ambiguous[ ]argument | syntax[ ]?error | parse[ ]error | ^conflict | could[ ]not[ ]apply
  | \[rejected\] | no[ ]upstream | (?:unstaged|local|no)[ ]changes | nothing[ ]to[ ]commit
"""


class Mend(NamedTuple):
    """A failure's cause, the command that met it, and the command line that got past it."""

    cause: str
    command: str
    fix: str


def mends_in(events: list[Event]) -> Iterator[Mend]:
    """The mends among a session's events that are worth keeping."""
    since_failure: list[Event] = []
    for event in events:
        if event.kind == FAILED:
            since_failure = [event]
        elif since_failure:
            since_failure.append(event)
            if event.kind == FIXED:
                if mend := mend_of(since_failure):
                    yield mend
                since_failure = []


def mend_of(events: list[Event]) -> Mend | None:
    """The mend in the events from a failure to its fix, if it is worth keeping.

    It is not if the code was at fault, if nothing shows what helped, or if it bypasses a guard.
    """
    cause = events[0].detail
    if not cause or kind_of(cause) == RED or re.search(_EVERYDAY, cause):
        return None
    pair = retry_in(commands_of(events[-1].subject), events[0])
    if not pair:
        return None
    failed, retry = pair
    steps = _steps_before(retry, events)
    fix = _fix(failed, retry, steps, events)
    if not fix or any(map(bypasses_guard, [*steps, retry])):
        return None
    return Mend(cause, _typed(failed), " && ".join(map(_typed, fix)))


def _fix(
    failed: Command, retry: Command, steps: list[Command], events: list[Event]
) -> list[Command]:
    """The commands that account for the retry working, or none if that is not clear."""
    old_settings = settings_of(failed)
    new_settings = settings_of(retry)
    dropped = [word for word in old_settings if word not in new_settings]
    if any(is_named(word, events[0].detail) for word in dropped):
        return [retry]
    has_edits = any(event.kind == CHANGED for event in events) or any(map(_edits, steps))
    has_same_operands = all(word in retry.written for word in failed.written if word not in dropped)
    is_masked = "…" in failed.written[failed.start :]  # so the retry's operand may be another
    if has_edits or is_masked or not has_same_operands:
        return []
    preparations = [command for command in steps if _prepares(command)]
    if len(preparations) > _MOST_PREPARATIONS:
        return []  # too much was tried to tell what helped
    if any(map(is_drastic, preparations)):
        return []
    if any(step.operator == "|" and step.next in preparations for step in steps):
        return []  # it would not work without what is piped to it
    if preparations or set(old_settings) != set(new_settings):
        return [*preparations, retry]
    return []


def _steps_before(retry: Command, events: list[Event]) -> list[Command]:
    """What was run between the failure and the retry, and not already in the line that failed."""
    failure, *later = events
    known = {_typed(command) for command in commands_of(failure.subject)}
    lines = [event.subject for event in later if event.kind in (TRIED, FIXED)]
    commands = [command for line in lines for command in commands_of(line) if not command.outer]
    before = takewhile(lambda command: command.written != retry.written, commands)
    return [command for command in before if _typed(command) not in known]


def _prepares(command: Command) -> bool:
    if command.program == "cd":  # to a part of the project, and not back to its root
        return command.operator == "&&" and not re.match(r"[/~.$]", "".join(command.arguments))
    return command.program == "export" or not only_reads(command)


def _edits(command: Command) -> bool:
    """Whether a command changes files, as `sed -i` and a formatter do."""
    if re.search(_FORMATTER, " ".join([command.program, *command.arguments[:2]])):
        return True
    return any(file != "/dev/null" for file in command.changed_files())


def _typed(command: Command) -> str:
    return " ".join(command.written)
