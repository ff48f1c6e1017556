"""The scripts and commands that a program is known to run, such as the one after `sh -c`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from otto.shell.command import Command
from otto.shell.dialects import POSIX, POWERSHELL, Dialect
from otto.shell.looking import only_talks
from otto.shell.spelling import DATABASE_CLIENTS
from otto.shell.syntax import Statement, statements_in
from otto.shell.wrappers import program_name, remote_words

_POSIX_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))
_POWERSHELLS = frozenset(("powershell", "pwsh", "invoke-expression", "iex"))
# Commands that run the word after one of these as a script.
_SCRIPT_OPTIONS = {
    "su": ("-c", "--command"),
    "vagrant ssh": ("-c", "--command"),
    "script": ("-c", "--command"),
    "nix-shell": ("--run", "--command"),
    "gcloud compute": ("--command",),
    "git rebase": ("-x", "--exec"),
}
# Commands that run each of their quoted phrases.
_PHRASE_RUNNERS = frozenset(
    ("trap", "parallel", "concurrently", "hyperfine", "heroku run", "adb shell", "tmux send-keys")
)
_RUNNERS = _POSIX_SHELLS | DATABASE_CLIENTS | _POWERSHELLS | {"ssh"}
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def passes_input_on(command: Command) -> bool:
    """Whether the commands that it runs get its input, which is so unless that is their script."""
    return command.input not in ("", _posix_script(command)) and not command.is_among(_POWERSHELLS)


def run_by(command: Command) -> Iterator[tuple[list[Statement], Dialect]]:
    """The statements that a command is known to run, and the dialect that they are in."""
    if command.program == "find":
        yield list(_find_actions(command)), command.dialect
    elif command.is_among(_POWERSHELLS):
        yield statements_in(_powershell_script(command), POWERSHELL), POWERSHELL
    elif script := _posix_script(command):
        yield statements_in(script, POSIX), POSIX
    elif command.program not in _RUNNERS:
        yield list(_runner_among_arguments(command)), command.dialect


def _posix_script(command: Command) -> str:
    """The script that a command hands to a POSIX shell or to cmd, or nothing."""
    program = command.program
    arguments = command.arguments
    if program in _POSIX_SHELLS:
        return _script_of_shell(command)
    if program == "eval":
        return " ".join(arguments)
    if command.is_among(_PHRASE_RUNNERS):
        return "\n".join(word for word in arguments if " " in word)
    if program == "ssh":
        return " ".join(remote_words(arguments)) or command.input
    if program == "cmd":
        return _text_after(r"(?i)/+[ck]", arguments)
    if program == "git" and "foreach" in arguments and command.name == "git submodule":
        return _text_after("foreach|--recursive", arguments)
    if command.start and command.words[command.layers[-2]] in ("watch", "flock"):
        # These wrappers take their command in quotes too.
        return command.words[-1] if not arguments and " " in command.words[-1] else ""
    options = _SCRIPT_OPTIONS.get(program) or _SCRIPT_OPTIONS.get(command.name, ())
    return "\n".join(word for option, word in pairwise(arguments) if option in options)


def _script_of_shell(command: Command) -> str:
    """What `sh` runs: the word after `-c`, or its input unless it is given a file."""
    has_script_option = False
    previous = ""
    for word in command.arguments:
        if word == "-n":  # which only checks the syntax
            return ""
        if word == "-s":
            break
        if re.fullmatch(r"-[a-z]*c[a-z]*", word):
            has_script_option = True
        elif not word.startswith(("-", "+")) and not re.fullmatch(r"-[a-z]*[oO]", previous):
            return word if has_script_option else ""
        previous = word
    return command.input


def _powershell_script(command: Command) -> str:
    """What `pwsh` or `Invoke-Expression` runs."""
    arguments = command.arguments
    if script := _text_after(r"(?i)-c(?:ommand)?", arguments):
        return command.input if script == "-" else script
    if arguments and not arguments[0].startswith("-"):
        return " ".join(arguments)
    return command.input


def _text_after(option: str, arguments: list[str]) -> str:
    """The words after the first run of those that fit a pattern, joined."""
    for index, word in enumerate(arguments[:-1]):
        if re.fullmatch(option, word) and not re.fullmatch(option, arguments[index + 1]):
            return " ".join(arguments[index + 1 :])
    return ""


def _runner_among_arguments(command: Command) -> Iterator[Statement]:
    """The `sh -c '...'` or `psql <<END` at the end of a wrapper that is not known as one."""
    if not command.program or only_talks(command):
        return
    for index in range(command.start + 1, len(command.words)):
        name = program_name(command.words[index])
        if name not in _RUNNERS:
            continue
        previous = command.words[index - 1]
        is_value = previous.startswith("-") and previous not in ("--", "-c", "-x", "--command")
        has_text = command.input or any(" " in word for word in command.words[index:])
        if has_text and not is_value:
            statement = Statement()
            statement.words = command.words[index:]
            statement.written = command.written[index:]
            statement.input = command.input
            yield statement
            return


def _find_actions(command: Command) -> Iterator[Statement]:
    """What `find` runs: the words from each `-exec` to its `;` or `+`."""
    statement = None
    for word, written in zip(command.words, command.written, strict=True):
        if statement is None:
            statement = Statement() if word in _FIND_ACTIONS else None
        elif word in (";", "+"):
            yield statement
            statement = None
        else:
            statement.words.append(word)
            statement.written.append(written)
    if statement:
        yield statement
