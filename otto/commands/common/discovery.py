"""Finding commands in a package: `otto NAME ...` is a `Command` at the top of its `NAME.py`."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

from otto.commands.common.command import GROUPS, Command, python_name


def commands_named(word: str, *packages: str) -> list[Command]:
    """The commands whose name starts with this word. Only their own module is imported."""
    name = python_name(word)
    if not name.isidentifier():
        return []
    for package in packages:
        if find_spec(f"{package}.{name}"):
            commands = _commands_in(f"{package}.{name}")
            return [command for command in commands if command.name.split()[0] == word]
    return []


def all_commands(*packages: str) -> list[Command]:
    """Every command of these packages, in the order of `otto --help`."""
    from pkgutil import iter_modules  # slow to import, and a single command does not need it

    commands = []
    for package in packages:
        for module in iter_modules(import_module(package).__path__):
            commands += _commands_in(f"{package}.{module.name}")
    groups = list(GROUPS)
    return sorted(commands, key=lambda command: (groups.index(command.group), command.order))


def _commands_in(module: str) -> list[Command]:
    return [value for value in vars(import_module(module)).values() if isinstance(value, Command)]
