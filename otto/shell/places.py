"""Where the commands of a line do their work."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import pairwise

from otto.shell.command import Command

_MOVES = frozenset(("cd", "pushd", "popd", "set-location", "push-location", "pop-location"))
_PATH_TAKERS = frozenset(("ls", "tree", "find", "du", "get-childitem", "pytest"))
_FOLDER_FLAGS = ("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "-chdir")
_MOST_WORDS = 50  # of a command, that are tried as paths


def places_of(commands: tuple[Command, ...], cwd: str) -> Iterator[tuple[Command, list[str]]]:
    """Each command, with the folder that it runs in and the files and folders that it names.

    From /w, the `make` of `cd api && make -C ../web` has /w/api and /w/api/../web.
    """
    # A subshell has a working folder of its own, and so does a script such as that of `sh -c`.
    # Each list has the folders that one of them has been in, the present one last.
    visited: dict[tuple[Command | None, tuple[int, ...]], list[str]] = {(None, ()): [cwd]}
    for command in commands:
        folders = visited[command.outer, ()]
        for depth in range(1, len(command.subshells) + 1):
            folders = visited.setdefault((command.outer, command.subshells[:depth]), folders[-2:])
        if command.is_among(_MOVES):
            folders.append(_destination(command, folders))
        visited[command, ()] = [folders[-1]]
        named = [] if command.is_among(_MOVES) else _paths_named(command, folders[-1])
        yield command, [folders[-1], *named]


def _destination(command: Command, folders: list[str]) -> str:
    """Where a `cd` leads, after these working folders."""
    if command.program.lower().startswith("pop") or command.arguments == ["-"]:
        return folders[-2] if len(folders) > 1 else folders[0]
    operands = [word for word in command.arguments if not word.startswith("-")]
    return _path_of(operands[0] if operands else "~", folders[-1])


def _paths_named(command: Command, folder: str) -> list[str]:
    """The files that a command changes or runs, and its other words that are plainly paths.

    A bare word mostly is not: the `test` of `npm test` does not mean a folder of that name.
    """
    paths = [*command.changed_files(), *filter(_has_slash, command.executed_files())]
    words = [piece for word in command.words[:_MOST_WORDS] for piece in word.split("=", 1)]
    takes_only_paths = command.is_among(_PATH_TAKERS)
    for before, word in pairwise(words):
        is_text = " " in word and not os.path.lexists(_path_of(word, folder))
        if not is_text and (takes_only_paths or before in _FOLDER_FLAGS or _has_slash(word)):
            paths.append(word)
    return [_path_of(path, folder) for path in paths if path and "\0" not in path]


def _has_slash(word: str) -> bool:
    return "/" in word or "\\" in word


def _path_of(word: str, folder: str) -> str:
    path = os.path.expandvars(word.replace("\\", "/"))
    return os.path.join(folder, os.path.expanduser(path))
