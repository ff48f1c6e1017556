"""Tracking a session's shell calls from a failure to the commands that fixed it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from otto.tripwires.events import CHANGED, FAILED, FIXED, MAX_LINE_LENGTH, TRIED, Event
from otto.tripwires.failures import CHECK_FAILED, ShellCall, kind_of
from otto.tripwires.redaction import commands_in_masked, safe_call
from otto.tripwires.shell_command import ShellCommand, from_subcommand, only_reads, program_name

# Deciding which calls to record in the trace.

_MAX_PHRASE_LENGTH = 60
_SUBCOMMAND = r"[a-z][\w:-]*"


def event_for(call: ShellCall, since_failure: list[Event]) -> tuple[str, str, str] | None:
    """The (kind, subject, detail) of the event to record for a call, or None if there is none.

    `since_failure` is the session's unfixed failure and the events after it. A successful call is
    FIXED if it retries that failure, and TRIED if it may be a step towards the fix.
    """
    if call.has_failed:
        return FAILED, *safe_call(_shortened_line(call), call.output.cause)
    if not (since_failure and call.has_worked and call.may_bear_on(since_failure)):
        return None
    failure = since_failure[0]
    subject, _ = safe_call(_shortened_line(call))
    if pair := _find_retry(commands_in_masked(subject), failure):  # both are masked in the same way
        # A shortened line has lost its redirections, so look at the whole one if it fits too.
        _, retry = _find_retry(call.commands, failure) or pair
        return (FIXED, subject, "") if _shows_success(call, retry, failure) else None
    return (TRIED, subject, "") if call.is_try(since_failure) else None


def _shows_success(call: ShellCall, retry: ShellCommand, failure: Event) -> bool:
    """Whether a retry proves the fix: no dry run, no hidden errors, and the old error is gone."""
    hides_stderr = any(operator in ("2>", "&>") for operator, _ in retry.redirects)
    hides_exit_code = retry.next and retry.operator != "&&"
    if retry.dry_run_flags() or (hides_stderr and hides_exit_code):
        return False
    return not (failure.detail and failure.detail in call.own_output)


def _find_retry(
    commands: tuple[ShellCommand, ...], failure: Event
) -> tuple[ShellCommand, ShellCommand] | None:
    """The failure's command and the one of `commands` that retries it, or None if none does.

    Of several retries, the one that shares the most words with the failed command is chosen.
    """
    for failed in _failed_candidates(failure.subject, failure.detail):
        retries = [command for command in commands if _is_retry(command, failed, failure.detail)]
        if retries:
            return failed, max(retries, key=lambda retry: len({*retry.words} & {*failed.words}))
    return None


def non_operands(command: ShellCommand) -> list[str]:
    """The words, as typed, that say how a command runs, without its operands.

    `CI=1 npm run lint src --fix` gives `CI=1`, `npm`, `run`, `lint` and `--fix`.
    """
    flags = [word for word in command.typed_words[command.program_index :] if word.startswith("-")]
    return [*command.typed_words[: command.program_index + 1], *_subcommands(command), *flags]


def _is_named_in(word: str, cause: str) -> bool:
    """Whether an error message names a command's word. `invalid option -- P` names `-oP`."""
    if re.fullmatch(r"-\w+", word) and (letter := re.search(r"option -- '?(\w)\b", cause)):
        return letter[1] in word
    name = program_name(word.partition("=")[0])
    return name in re.findall(r"[\w.:+-]*\w", cause)


@lru_cache(maxsize=8)  # every call after a failure asks again
def _failed_candidates(line: str, cause: str) -> list[ShellCommand]:
    """The commands of a failed line that may have caused the error, the last first.

    These are the ones with the most words named in the error. If it names none, they are all the
    commands that do more than read, or else the line's first.
    """
    commands = [command for command in reversed(commands_in_masked(line)) if command.program]
    word_lists = map(non_operands, commands)
    scores = [sum(_is_named_in(word, cause) for word in words) for words in word_lists]
    if best := max(scores, default=0):
        return [command for command, score in zip(commands, scores, strict=True) if score == best]
    return [command for command in commands if not only_reads(command)] or commands[-1:]


def _is_retry(command: ShellCommand, failed: ShellCommand, cause: str) -> bool:
    """Whether a command repeats the failed one, perhaps correcting a name in the error `cause`.

    After `python: not found`, `python3 a.py` retries `python a.py`. After `Missing script: tests`,
    `npm run test` retries `npm run tests`.
    """
    if command.name.replace(" ", "-") == failed.program:  # `docker compose` for `docker-compose`
        return True
    if command.program != failed.program:
        # With no arguments to compare, the names must be alike, as `pip` and `pip3` are.
        is_comparable = failed.program in command.program or bool(failed.arguments)
        has_same_arguments = failed.arguments[:2] == command.arguments[:2]
        return is_comparable and has_same_arguments and _is_named_in(failed.program, cause)
    if command.executed_files()[1:] != failed.executed_files()[1:]:
        return False  # the same interpreter runs another script
    old = " ".join(_subcommands(failed))
    new = " ".join(_subcommands(command))
    is_prefix = bool(new) and (old.startswith(new) or new.startswith(old))
    last_old_word = old.rpartition(" ")[2]
    return old == new or (is_prefix and _is_named_in(last_old_word, cause))


def _subcommands(command: ShellCommand) -> list[str]:
    """The words that choose what a program does: `run` and `lint` in `npm run lint -- --fix`."""
    if only_reads(command) and command.program not in ("git", "gh"):
        return []  # the first argument of `cat` or `grep` is no subcommand
    words = from_subcommand(command.program, command.arguments)
    count = 2 if command.program == "gh" or words[:1] in (["run"], ["compose"]) else 1
    return [*takewhile(lambda word: re.fullmatch(_SUBCOMMAND, word), words[:count])]


def _shortened_line(call: ShellCall) -> str:
    """The call's command line, cut down if it is long or has several lines.

    Then read-only commands are dropped if there are others, and long quoted words become `…`.
    """
    line = call.line.strip()
    if len(line) <= MAX_LINE_LENGTH and "\n" not in line:
        return line
    commands = [command for command in call.non_readers or call.commands if not command.outer]
    return "; ".join(" ".join(map(_shortened_word, command.typed_words)) for command in commands)


def _shortened_word(word: str) -> str:
    return '"…"' if "\n" in word or (" " in word and len(word) > _MAX_PHRASE_LENGTH) else word


# Extracting fixes from a trace.

_MAX_PREPARATIONS = 2  # commands that a fix may run before the retry
_FORMATTER = r"fmt\b|\b(?:format|fix|write)\b"
# Errors that no note would prevent: a mistyped path, a merge conflict, a branch that has moved on.
_ROUTINE_ERROR = r"""(?ix)
    ^(?!.*socket).*no[ ]such[ ]file | is[ ]a[ ]directory | no[ ]matches[ ]found:[ ][^-] | pathspec
  | ambiguous[ ]argument | syntax[ ]?error | parse[ ]error | ^conflict | could[ ]not[ ]apply
  | \[rejected\] | no[ ]upstream | (?:unstaged|local|no)[ ]changes | nothing[ ]to[ ]commit
"""


class Fix(NamedTuple):
    """A failure's error line, the command that failed, and the command line that worked."""

    cause: str
    command: str
    fix: str


def fixes_in(events: list[Event]) -> dict[float, Fix]:
    """The fixes in a session's events that are worth keeping, by the time at which each worked."""
    fixes = {}
    start = None  # the index of the unfixed failure
    for index, event in enumerate(events):
        if event.kind == FAILED:
            start = index
        elif event.kind == FIXED and start is not None:
            if fix := fix_of(events[start : index + 1]):
                fixes[event.time] = fix
            start = None
    return fixes


def fix_of(events: list[Event]) -> Fix | None:
    """The fix shown by the events from a FAILED to its FIXED, or None if not worth keeping.

    It is not worth keeping if the error is routine or was in the project's code, if it is unclear
    what helped, or if the fix bypasses a safeguard.
    """
    cause = events[0].detail
    if not may_have_fix(cause):
        return None
    pair = _find_retry(commands_in_masked(events[-1].subject), events[0])
    if not pair:
        return None
    failed, retry = pair
    between = _commands_before(retry, events)
    fix = _fix_commands(failed, retry, between, events)
    if not fix or any(map(bypasses_safeguard, [*between, retry])):
        return None
    return Fix(cause, _as_typed(failed), " && ".join(map(_as_typed, fix)))


def is_slip(fix: Fix) -> bool:
    """Whether a failure looks like a one-off, which is worth a note only if it recurs.

    It does if the error names one of the command's flags, as `invalid option -- P` does, or if its
    line is not recognised as an error at all.
    """
    words = [word for command in commands_in_masked(fix.command) for word in command.typed_words]
    flags = [word for word in words if word.startswith("-")]
    return not kind_of(fix.cause) or any(_is_named_in(flag, fix.cause) for flag in flags)


def may_have_fix(cause: str) -> bool:
    """Whether a failure's cause is known, and is neither routine nor in the project's code."""
    return bool(cause) and kind_of(cause) != CHECK_FAILED and not re.search(_ROUTINE_ERROR, cause)


def _fix_commands(
    failed: ShellCommand, retry: ShellCommand, between: list[ShellCommand], events: list[Event]
) -> list[ShellCommand]:
    """The commands that explain why the retry worked, or [] if that is unclear.

    `between` ran after the failure and before the retry. If `npm test` fails, `npm ci` runs and
    `npm test` then works, the fix is `npm ci` and `npm test`.
    """
    old_words = non_operands(failed)
    new_words = non_operands(retry)
    dropped = [word for word in old_words if word not in new_words]
    if any(_is_named_in(word, events[0].detail) for word in dropped):
        return [retry]  # it drops the flag or name that the error complained of
    has_edits = any(event.kind == CHANGED for event in events) or any(map(_edits_files, between))
    has_same_operands = set(failed.typed_words) - set(dropped) <= set(retry.typed_words)
    has_masked_operand = "…" in failed.typed_words[failed.program_index :]  # it cannot be compared
    if has_edits or has_masked_operand or not has_same_operands:
        return []  # an edit or another operand may be what helped
    preparations = [command for command in between if _is_preparation(command)]
    if len(preparations) > _MAX_PREPARATIONS:
        return []  # too much was tried to tell what helped
    if any(map(_is_destructive, preparations)):
        return []
    if any(command.operator == "|" and command.next in preparations for command in between):
        return []  # it would not work without what is piped to it
    if preparations or set(old_words) != set(new_words):
        return [*preparations, retry]
    return []  # nothing changed, so the failure was transient


def _commands_before(retry: ShellCommand, events: list[Event]) -> list[ShellCommand]:
    """The top-level commands between the failure and the retry, less those in the failed line."""
    failure, *later = events
    known = {_as_typed(command) for command in commands_in_masked(failure.subject)}
    lines = [event.subject for event in later if event.kind in (TRIED, FIXED)]
    commands = [command for line in lines for command in commands_in_masked(line)]
    top_level = [command for command in commands if not command.outer]
    before = takewhile(lambda command: command.typed_words != retry.typed_words, top_level)
    return [command for command in before if _as_typed(command) not in known]


def _is_preparation(command: ShellCommand) -> bool:
    """Whether a command may have set something up for the retry, as `npm install` does."""
    if command.program == "cd":  # counts only if it enters a subfolder for the next command
        return command.operator == "&&" and not re.match(r"[/~.$]", "".join(command.arguments))
    return command.program == "export" or not only_reads(command)


def _edits_files(command: ShellCommand) -> bool:
    """Whether a command changes files, as `sed -i` and a formatter do."""
    if re.search(_FORMATTER, " ".join([command.program, *command.arguments[:2]])):
        return True
    return any(file != "/dev/null" for file in command.changed_files())


def _as_typed(command: ShellCommand) -> str:
    return " ".join(command.typed_words)


# Commands that are never proposed as a fix: they turn a safeguard off, or destroy something.
# They are recognised by keyword, so the lists cannot be complete.

# In a flag, a variable or a setting, these words suggest that a check is being bypassed.
_BYPASS_WORDS = r"""(?ix)
    (?<![a-z]) (?: skip | ignore | allow | break | admin | legacy | hard | ssl | tls | strict )
  | force | verif | insecure | unsafe | bypass | disable | dangerous | unauthorized | trusted-host
  | hook | husky | gpg | no[-_] (?: check | sandbox | sign | frozen | audit | lock )
  | approve | accept | privileged | ^- .* =false$ | =off$
"""
# Programs, subcommands and tasks that lose data or cannot be undone.
_DESTRUCTIVE = r"""(?ix) (?<![a-z]) (?:
    rm\w{0,3} | remove | delete | del | uninstall | drop\w* | destroy | wipe | purge | prune
  | truncate | reset | down | p?kill\w* | unlock | mv | commit | push | publish | upload | deploy
) (?![a-z])"""
_HARMLESS_IN_GIT = ("fetch", "submodule", "lfs", "config", "remote", "add", "init", "pull")
# By program or subcommand, the short flags that bypass a check: `git add -f`, `curl -k`.
_SHORT_FLAGS = {"git": "f", "git commit": "n", "git branch": "D", "npm": "f", "curl": "k"}


def bypasses_safeguard(command: ShellCommand) -> bool:
    """Whether a command has `--force`, `--no-verify`, `HUSKY=0`, `sudo` or the like."""
    words = command.words
    settings = [word for word in words if word.startswith("-") or "=" in word]
    if "config" in command.arguments:
        settings += command.arguments
    if any(re.search(_BYPASS_WORDS, word) for word in settings):
        return True
    letters = _SHORT_FLAGS.get(command.program, "") + _SHORT_FLAGS.get(command.name, "")
    if letters and any(re.fullmatch(rf"-[a-zA-Z]*[{letters}][a-zA-Z]*", word) for word in words):
        return True
    is_forced_refspec = command.name == "git push" and any(word[:1] == "+" for word in words)
    changes_rights = command.program == "chmod" and "+x" not in words
    return is_forced_refspec or changes_rights or "sudo" in words[: command.program_index]


def _is_destructive(command: ShellCommand) -> bool:
    """Whether a command deletes, stops, publishes or rewrites something, as `dropdb` does."""
    if command.program == "git" and command.name.removeprefix("git ") not in _HARMLESS_IN_GIT:
        return True
    return any(re.search(_DESTRUCTIVE, word) for word in [command.program, *command.arguments[:3]])
