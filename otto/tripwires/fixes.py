"""Following a session's shell calls from a failure to the commands that fixed it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from otto.tripwires.events import CHANGED, FAILED, FIXED, MAX_LINE_LENGTH, TRIED, Event
from otto.tripwires.failures import RED, ShellCall, kind_of
from otto.tripwires.redaction import commands_of, safe_call
from otto.tripwires.shell_command import ShellCommand, from_subcommand, only_reads, program_name

# Following a session's shell calls from a failure to the call that mends it.

_MAX_TRIED = 3  # that are traced after one failure
_SUBCOMMAND = r"[a-z][\w:-]*"


def event_for(call: ShellCall, since_failure: list[Event]) -> tuple[str, str, str] | None:
    """The kind, subject and detail of the event to trace for a call, if it is worth one.

    `since_failure` are the session's open failure and the events after it. A call that works is
    FIXED if it is a retry of that failure, and TRIED if it may be a step towards one.
    """
    if call.has_failed:
        return FAILED, *safe_call(_shortened_line(call), call.output.cause)
    if not since_failure or not call.has_worked:
        return None
    failure = since_failure[0]
    subject, _ = safe_call(_shortened_line(call))
    if pair := retry_in(commands_of(subject), failure):  # both are masked in the same way
        _, retry = pair
        return (FIXED, subject, "") if _shows_success(call, retry, failure) else None
    tries = sum(event.kind == TRIED for event in since_failure)
    does_something = call.working or any(command.changed_files() for command in call.commands)
    return (TRIED, subject, "") if does_something and tries < _MAX_TRIED else None


def _shows_success(call: ShellCall, retry: ShellCommand, failure: Event) -> bool:
    """Whether a retry that did not fail had the chance to, and does not print the error again."""
    hides_errors = any(operator in ("2>", "&>") for operator, _ in retry.redirects)
    if retry.dry_run_flags() or (hides_errors and retry.next and retry.operator != "&&"):
        return False
    return not (failure.detail and failure.detail in call.own_output)


def retry_in(
    commands: tuple[ShellCommand, ...], failure: Event
) -> tuple[ShellCommand, ShellCommand] | None:
    """The command that failed and the one among these that tries it again, if there is one."""
    for failed in _suspects(failure.subject, failure.detail):
        retries = [command for command in commands if _is_retry(command, failed, failure.detail)]
        if retries:
            return failed, max(retries, key=lambda retry: len({*retry.words} & {*failed.words}))
    return None


def settings_of(command: ShellCommand) -> list[str]:
    """The words that say how a command runs, and not on what: variables, wrappers, the program,
    subcommands and flags. They are as they were typed.
    """
    flags = [word for word in command.written[command.start :] if word.startswith("-")]
    return [*command.written[: command.start + 1], *_subcommands(command), *flags]


def is_named(word: str, cause: str) -> bool:
    """Whether an error names a word of a command. `invalid option -- P` names `-oP`."""
    if re.fullmatch(r"-\w+", word) and (letter := re.search(r"option -- '?(\w)\b", cause)):
        return letter[1] in word
    name = program_name(word.partition("=")[0])
    return name in re.findall(r"[\w.:+-]*\w", cause)


@lru_cache(maxsize=8)  # every call after a failure asks again
def _suspects(line: str, cause: str) -> list[ShellCommand]:
    """The commands of a line that may have failed, the last first.

    They are those that the error names most. If it names none, they are all that do more than read.
    """
    commands = [command for command in reversed(commands_of(line)) if command.program]
    scores = [sum(is_named(word, cause) for word in settings_of(cmd)) for cmd in commands]
    if best := max(scores, default=0):
        return [command for command, score in zip(commands, scores, strict=True) if score == best]
    return [command for command in commands if not only_reads(command)] or commands[-1:]


def _is_retry(command: ShellCommand, failed: ShellCommand, cause: str) -> bool:
    """Whether a command does the failed one's task, or differs just in a name that was wrong."""
    if command.name.replace(" ", "-") == failed.program:  # as `docker compose` is
        return True
    if command.program != failed.program:
        is_alike = failed.program in command.program or bool(failed.arguments)
        has_same_arguments = failed.arguments[:2] == command.arguments[:2]
        return is_alike and has_same_arguments and is_named(failed.program, cause)
    if command.executed_files()[1:] != failed.executed_files()[1:]:
        return False  # one interpreter, two scripts
    old = " ".join(_subcommands(failed))
    new = " ".join(_subcommands(command))
    is_respelled = bool(new) and (old.startswith(new) or new.startswith(old))
    return old == new or (is_respelled and is_named(old.rpartition(" ")[2], cause))


def _subcommands(command: ShellCommand) -> list[str]:
    """The words that choose what a program does: `run` and `lint` in `npm run lint -- --fix`."""
    if only_reads(command) and command.program not in ("git", "gh"):
        return []
    words = from_subcommand(command.program, command.arguments)
    count = 2 if command.program == "gh" or words[:1] in (["run"], ["compose"]) else 1
    return [*takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words[:count])]


def _shortened_line(call: ShellCall) -> str:
    """A call's line. A long one keeps its commands, and loses their texts."""
    line = call.line.strip()
    if len(line) <= MAX_LINE_LENGTH and "\n" not in line:
        return line
    commands = [command for command in call.working or call.commands if not command.outer]
    return "; ".join(" ".join(map(_shortened, command.written)) for command in commands)


def _shortened(word: str) -> str:
    return '"…"' if "\n" in word or (" " in word and len(word) > 60) else word


# Commands that are never proposed as a fix: they turn a safeguard off, or destroy something.
#
# They are known by their words, so this cannot be complete.

# In a flag, a variable or a setting, these say that some check is being overruled.
_OVERRULING = r"""(?ix)
    (?<![a-z]) (?: skip | ignore | allow | break | admin | legacy | hard | ssl | tls | strict )
  | force | verif | insecure | unsafe | bypass | disable | dangerous | unauthorized | trusted-host
  | hook | husky | gpg | no[-_] (?: check | sandbox | sign | frozen | audit | lock )
  | approve | accept | privileged | ^- .* =false$ | =off$
"""
# Programs, subcommands and tasks that lose something, or that cannot be taken back.
_DRASTIC = r"""(?ix) (?<![a-z]) (?:
    rm\w{0,3} | remove | delete | del | uninstall | drop\w* | destroy | wipe | purge | prune
  | truncate | reset | down | p?kill\w* | unlock | mv | commit | push | publish | upload | deploy
) (?![a-z])"""
_HARMLESS_IN_GIT = ("fetch", "submodule", "lfs", "config", "remote", "add", "init", "pull")
# By program or subcommand, the short flags that overrule a check: `git add -f`, `curl -k`.
_SHORT_FLAGS = {"git": "f", "git commit": "n", "git branch": "D", "npm": "f", "curl": "k"}


def bypasses_safeguard(command: ShellCommand) -> bool:
    """Whether a command has `--force`, `--no-verify`, `HUSKY=0`, `sudo` or their like."""
    words = command.words
    settings = [word for word in words if word.startswith("-") or "=" in word]
    if "config" in command.arguments:
        settings += command.arguments
    if any(re.search(_OVERRULING, word) for word in settings):
        return True
    letters = _SHORT_FLAGS.get(command.program, "") + _SHORT_FLAGS.get(command.name, "")
    if letters and any(re.fullmatch(rf"-[a-zA-Z]*[{letters}][a-zA-Z]*", word) for word in words):
        return True
    is_forced_refspec = command.name == "git push" and any(word[:1] == "+" for word in words)
    changes_rights = command.program == "chmod" and "+x" not in words
    return is_forced_refspec or changes_rights or "sudo" in words[: command.start]


def is_drastic(command: ShellCommand) -> bool:
    """Whether a command deletes, stops, publishes or rewrites something, as `dropdb` does."""
    if command.program == "git" and command.name.removeprefix("git ") not in _HARMLESS_IN_GIT:
        return True
    return any(re.search(_DRASTIC, word) for word in [command.program, *command.arguments[:3]])


# The failures that a session mended, and how.

_MAX_PREPARATIONS = 2
_FORMATTER = r"fmt\b|\b(?:format|fix|write)\b"
# What any work runs into, and a note would not spare the next session: a mistyped path, a
# conflict, a branch that has moved on.
_EVERYDAY = r"""(?ix)
    ^(?!.*socket).*no[ ]such[ ]file | is[ ]a[ ]directory | no[ ]matches[ ]found:[ ][^-] | pathspec
  | ambiguous[ ]argument | syntax[ ]?error | parse[ ]error | ^conflict | could[ ]not[ ]apply
  | \[rejected\] | no[ ]upstream | (?:unstaged|local|no)[ ]changes | nothing[ ]to[ ]commit
"""


class Fix(NamedTuple):
    """A failure's cause, the command that met it, and the command line that got past it."""

    cause: str
    command: str
    fix: str


def fixes_in(events: list[Event]) -> Iterator[Fix]:
    """The mends among a session's events that are worth keeping."""
    since_failure: list[Event] = []
    for event in events:
        if event.kind == FAILED:
            since_failure = [event]
        elif since_failure:
            since_failure.append(event)
            if event.kind == FIXED:
                if mend := fix_of(since_failure):
                    yield mend
                since_failure = []


def fix_of(events: list[Event]) -> Fix | None:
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
    if not fix or any(map(bypasses_safeguard, [*steps, retry])):
        return None
    return Fix(cause, _typed(failed), " && ".join(map(_typed, fix)))


def _fix(
    failed: ShellCommand, retry: ShellCommand, steps: list[ShellCommand], events: list[Event]
) -> list[ShellCommand]:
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
    if len(preparations) > _MAX_PREPARATIONS:
        return []  # too much was tried to tell what helped
    if any(map(is_drastic, preparations)):
        return []
    if any(step.operator == "|" and step.next in preparations for step in steps):
        return []  # it would not work without what is piped to it
    if preparations or set(old_settings) != set(new_settings):
        return [*preparations, retry]
    return []


def _steps_before(retry: ShellCommand, events: list[Event]) -> list[ShellCommand]:
    """What was run between the failure and the retry, and not already in the line that failed."""
    failure, *later = events
    known = {_typed(command) for command in commands_of(failure.subject)}
    lines = [event.subject for event in later if event.kind in (TRIED, FIXED)]
    commands = [command for line in lines for command in commands_of(line) if not command.outer]
    before = takewhile(lambda command: command.written != retry.written, commands)
    return [command for command in before if _typed(command) not in known]


def _prepares(command: ShellCommand) -> bool:
    if command.program == "cd":  # to a part of the project, and not back to its root
        return command.operator == "&&" and not re.match(r"[/~.$]", "".join(command.arguments))
    return command.program == "export" or not only_reads(command)


def _edits(command: ShellCommand) -> bool:
    """Whether a command changes files, as `sed -i` and a formatter do."""
    if re.search(_FORMATTER, " ".join([command.program, *command.arguments[:2]])):
        return True
    return any(file != "/dev/null" for file in command.changed_files())


def _typed(command: ShellCommand) -> str:
    return " ".join(command.written)
