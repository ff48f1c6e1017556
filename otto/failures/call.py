"""A shell call that has run, and whether it failed. The hook and `replay` both judge it here."""

from __future__ import annotations

import re
from functools import cached_property

from otto.failures.output import Output
from otto.failures.result import FAILED, UNFINISHED, UNKNOWN, Result
from otto.shell.command import Command
from otto.shell.looking import only_reads
from otto.shell.reader import commands_in
from otto.shell.syntax import SUBSTITUTION

_SHELL_NAMES = ("sh", "bash", "zsh", "dash", "(eval)")
# A complaint that opens with the name of its program, and those that do not.
_COMPLAINT = re.compile(r"\n(?P<line>(?:/[a-z/]*/)?(?P<name>[a-z(][a-z)]*|[A-Z]\w+-\w+) ?:.*)")
_BARE_COMPLAINTS = ("fatal: ", "error: ", "usage: git ", "unknown flag: ")


class ShellCall:
    def __init__(self, line: str, result: Result, is_powershell: bool = False) -> None:
        self.line = line
        self.result = result
        self.commands = commands_in(line, is_powershell)
        self.working = [command for command in self.commands if not only_reads(command)]

    @cached_property
    def own_output(self) -> str:
        """The output, but of a call that merely reads files only its programs' own complaints.

        What such a call prints is the files' text, which may hold any error.
        """
        if self.working:
            return self.result.output
        output = self.result.output
        own = [found["line"] for found in _COMPLAINT.finditer(f"\n{output}") if self._is_own(found)]
        opening = [line for line in output.split("\n", 3)[:3] if line.startswith(_BARE_COMPLAINTS)]
        return "\n".join(own + list(filter(self._is_own_opening, opening)))

    @cached_property
    def output(self) -> Output:
        return Output(self.own_output)

    @cached_property
    def has_failed(self) -> bool:
        """Whether its exit code or, where that may be hidden, its output shows a failure."""
        status = self.result.status
        if status == FAILED:
            return bool(self.working or self.own_output)  # `grep` fails merely by finding nothing
        is_code_hidden = status == UNKNOWN or any(map(_hides_exit_code, self.commands))
        if not (is_code_hidden and self.own_output and self.result.may_be_failure(self.line)):
            return False
        if self.own_output.startswith("usage: "):
            return not any(map(_asks_for_help, self.commands))
        return self.output.shows_failure()

    @property
    def has_worked(self) -> bool:
        """Whether it ran to its end without a failure."""
        went_to_background = any(command.operator == "&" for command in self.working)
        return self.result.status != UNFINISHED and not went_to_background and not self.has_failed

    def _is_own(self, complaint: re.Match[str]) -> bool:
        """Whether a complaint is from one of the programs, or from the shell about their words."""
        if complaint["name"] in _SHELL_NAMES:
            words = [word for command in self.commands for word in command.words if len(word) > 1]
            return any(word in complaint["line"] for word in words)
        return any(command.program == complaint["name"] for command in self.commands)

    def _is_own_opening(self, line: str) -> bool:
        """Whether an error that opens the output is the call's, and not the start of a file."""
        if self.result.status == FAILED or "\nusage: " in self.result.output[:500]:
            return True
        for command in self.commands:
            names_flag = any(f"'{word}'" in line for word in command.arguments if word[:1] == "-")
            is_gits = command.program in ("git", "gh") and not line.startswith("error: ")
            if names_flag or is_gits:
                return True
        return False


def _hides_exit_code(command: Command) -> bool:
    """Whether the line goes on if the command fails, as after `|`, `;` and `||`.

    So it does if a command fails in one of its words.
    """
    has_substitution = any(SUBSTITUTION in word for word in command.words)
    return has_substitution or (command.next is not None and command.operator != "&&")


def _asks_for_help(command: Command) -> bool:
    return "--help" in command.arguments or command.arguments[-1:] in (["-h"], ["help"])
