"""Following a session's shell calls from a failure to the call that mends it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import takewhile

from otto.failures.call import ShellCall
from otto.shell.command import Command
from otto.shell.looking import only_reads
from otto.shell.wrappers import from_subcommand, program_name
from otto.usage.events import FAILED, FIXED, LONGEST_LINE, TRIED, Event
from otto.usage.redaction import commands_of, safe_call

_MOST_TRIED = 3  # that are traced after one failure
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
    return (TRIED, subject, "") if does_something and tries < _MOST_TRIED else None


def _shows_success(call: ShellCall, retry: Command, failure: Event) -> bool:
    """Whether a retry that did not fail had the chance to, and does not print the error again."""
    hides_errors = any(operator in ("2>", "&>") for operator, _ in retry.redirects)
    if retry.dry_run_flags() or (hides_errors and retry.next and retry.operator != "&&"):
        return False
    return not (failure.detail and failure.detail in call.own_output)


def retry_in(commands: tuple[Command, ...], failure: Event) -> tuple[Command, Command] | None:
    """The command that failed and the one among these that tries it again, if there is one."""
    for failed in _suspects(failure.subject, failure.detail):
        retries = [command for command in commands if _is_retry(command, failed, failure.detail)]
        if retries:
            return failed, max(retries, key=lambda retry: len({*retry.words} & {*failed.words}))
    return None


def settings_of(command: Command) -> list[str]:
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
def _suspects(line: str, cause: str) -> list[Command]:
    """The commands of a line that may have failed, the last first.

    They are those that the error names most. If it names none, they are all that do more than read.
    """
    commands = [command for command in reversed(commands_of(line)) if command.program]
    scores = [sum(is_named(word, cause) for word in settings_of(cmd)) for cmd in commands]
    if best := max(scores, default=0):
        return [command for command, score in zip(commands, scores, strict=True) if score == best]
    return [command for command in commands if not only_reads(command)] or commands[-1:]


def _is_retry(command: Command, failed: Command, cause: str) -> bool:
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


def _subcommands(command: Command) -> list[str]:
    """The words that choose what a program does: `run` and `lint` in `npm run lint -- --fix`."""
    if only_reads(command) and command.program not in ("git", "gh"):
        return []
    words = from_subcommand(command.program, command.arguments)
    count = 2 if command.program == "gh" or words[:1] in (["run"], ["compose"]) else 1
    return [*takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words[:count])]


def _shortened_line(call: ShellCall) -> str:
    """A call's line. A long one keeps its commands, and loses their texts."""
    line = call.line.strip()
    if len(line) <= LONGEST_LINE and "\n" not in line:
        return line
    commands = [command for command in call.working or call.commands if not command.outer]
    return "; ".join(" ".join(map(_shortened, command.written)) for command in commands)


def _shortened(word: str) -> str:
    return '"…"' if "\n" in word or (" " in word and len(word) > 60) else word
