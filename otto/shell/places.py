"""Where the commands of a line do their work."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from otto.shell.command import Command
from otto.shell.looking import only_talks

_MOVES = frozenset(("cd", "pushd", "popd", "set-location", "push-location", "pop-location"))
_MOST_WORDS = 50  # of a command, that are tried as paths


def places_of(commands: tuple[Command, ...], cwd: str) -> Iterator[tuple[Command, list[str]]]:
    """Each command, with the folder that it runs in and the files and folders that it names.

    From /w, the `make` of `cd api && make -C ../web` has /w/api and /w/api/../web.
    """
    # A script that a command is handed, as by `sh -c`, has a working folder of its own.
    visited: dict[Command | None, list[str]] = {None: [cwd]}
    for command in commands:
        folders = visited[command.outer]
        if command.is_among(_MOVES):
            folders.append(_destination(command, folders))
        visited[command] = [folders[-1]]
        named = [] if command.is_among(_MOVES) else _paths_named(command, folders[-1])
        yield command, [folders[-1], *named]


def _destination(command: Command, folders: list[str]) -> str:
    """Where a `cd` leads, after these working folders."""
    if command.program.lower().startswith("pop") or command.arguments == ["-"]:
        return folders[-2:][0]
    operands = [word for word in command.arguments if not word.startswith("-")]
    return _path_of(operands[0] if operands else "~", folders[-1])


def _paths_named(command: Command, folder: str) -> list[str]:
    """The files that a command changes or runs, and the paths that its other words may be."""
    words = [word.rpartition("=")[2] for word in command.words[:_MOST_WORDS]]
    del words[command.start : command.start + 1]
    if only_talks(command):  # `api` in `grep api` is a pattern, though a folder may be so named
        words = [word for word in words if _has_slash(word)]
    words = [word for word in words if not re.search(r"\s", word) or _exists(word, folder)]
    words += [*command.changed_files(), *filter(_has_slash, command.executed_files())]
    return [_path_of(word, folder) for word in words if word and "\0" not in word]


def _exists(word: str, folder: str) -> bool:
    return os.path.lexists(_path_of(word, folder))


def _has_slash(word: str) -> bool:
    return "/" in word or "\\" in word


def _path_of(word: str, folder: str) -> str:
    return os.path.join(folder, os.path.expanduser(word.replace("\\", "/")))
