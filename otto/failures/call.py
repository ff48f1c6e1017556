"""A shell call that has run, and whether it failed. The hook and `replay` both judge it here."""

from __future__ import annotations

import re
from functools import cached_property

from otto.failures.output import Output
from otto.failures.result import FAILED, UNFINISHED, UNKNOWN, Result
from otto.shell.command import Command
from otto.shell.reader import commands_in
from otto.shell.reading import only_reads

_SHELL_NAMES = ("sh", "bash", "zsh", "dash", "(eval)")
_COMPLAINT = re.compile(r"\n(?P<line>(?:/[a-z/]*/)?(?P<name>[a-z(][a-z)]*):.*)")
_GIT_COMPLAINTS = ("fatal: ", "error: ", "usage: git ", "unknown flag: ")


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
        programs = {command.program for command in self.commands if command.program}
        own = []
        for complaint in _COMPLAINT.finditer(f"\n{self.result.output}"):
            if complaint["name"] in programs or complaint["name"] in _SHELL_NAMES:
                own.append(complaint["line"])
        if "git" in programs or "gh" in programs:
            opening = self.result.output.split("\n", 3)[:3]
            own += [line for line in opening if line.startswith(_GIT_COMPLAINTS)]
        return "\n".join(own)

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


def _hides_exit_code(command: Command) -> bool:
    """Whether the line goes on if the command fails, as after `|`, `;` and `||`."""
    return command.next is not None and command.operator != "&&"


def _asks_for_help(command: Command) -> bool:
    return "--help" in command.arguments or command.arguments[-1:] in (["-h"], ["help"])
