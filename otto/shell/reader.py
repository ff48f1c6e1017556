"""The commands that a line runs, with those that it hands to another program as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from otto.shell.arguments import LONGEST
from otto.shell.command import Command
from otto.shell.dialects import POSIX, POWERSHELL, Dialect
from otto.shell.scripts import passes_input_on, run_by
from otto.shell.syntax import Statement, statements_in

ECHOES = ("echo", "printf", "write-output")
_MOST_NESTING = 4
_CMDLET = r"[A-Z][a-z]+(?:[A-Z][a-z]+)?-[A-Z][A-Za-z]+"


@lru_cache(maxsize=32)  # several steps ask about one line
def commands_in(line: str, is_powershell: bool = False) -> tuple[Command, ...]:
    """Every command that a line runs.

    The line is for a POSIX shell, unless it is known to be PowerShell or has a statement that only
    PowerShell could run: a cmdlet such as `Remove-Item`, or `$name = ...`.
    """
    line = line[:LONGEST]
    if not is_powershell:
        statements = statements_in(line, POSIX)
        if not any(map(_needs_powershell, statements)):
            return tuple(_commands_of(statements, POSIX, outer=None, depth=0))
    return tuple(_commands_of(statements_in(line, POWERSHELL), POWERSHELL, outer=None, depth=0))


def _needs_powershell(statement: Statement) -> bool:
    if not statement.written:
        return False
    first = statement.written[0]
    if first.startswith("$"):
        return statement.written[1:2] == ["="] or bool(re.match(r"\$[\w:]+=|\$env:", first))
    return first[0].isupper() and bool(re.fullmatch(_CMDLET, first))


def _commands_of(
    statements: list[Statement], dialect: Dialect, outer: Command | None, depth: int
) -> Iterator[Command]:
    """A command for each statement, and after each the commands that it runs."""
    commands: dict[Statement, Command] = {}
    for statement in statements:
        command = commands[statement] = Command(statement, dialect, outer)
        if statement.previous:
            previous = commands[statement.previous]
            previous.next = command
            if previous.operator == "|":
                command.input = command.input or _printed_by(previous)
        if outer and not command.input and passes_input_on(outer):
            command.input = outer.input
        yield command
        if depth < _MOST_NESTING:
            for inner, inner_dialect in run_by(command):
                yield from _commands_of(inner, inner_dialect, command, depth + 1)


def _printed_by(command: Command) -> str:
    """The text that a command prints, if the line itself holds it."""
    if command.program.lower() in ECHOES:
        return " ".join(word for word in command.arguments if word not in ("-e", "-n"))
    if command.is_value:
        return command.words[0]
    return command.input if command.program == "cat" else ""
