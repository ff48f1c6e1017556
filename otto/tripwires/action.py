"""An action as a tripwire sees it: the commands that it runs, and the files that it touches."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from otto.shell.command import Command
from otto.shell.dialects import POWERSHELL
from otto.shell.looking import only_talks
from otto.shell.reader import commands_in
from otto.shell.spelling import spellings_as_typed, spellings_of
from otto.tripwires.patterns import Glob, searchable

# A word with a slash or a dot, or an absolute path to a file, which may have spaces.
_PATH = r"\S*[/.\\]\S*|(?:/|[A-Za-z]:\\)(?:(?! -)[^\n;|&]){0,1000}[/\\][^/\\]*\.\w+"
_LONGEST_CHAIN = 6  # commands that one glob may span


class Action:
    """A command line, a path, or an intent in plain words. It is read once, for any globs."""

    def __init__(self, text: str, is_powershell: bool = False) -> None:
        self.text = text.strip()
        self.is_path = is_path(self.text)
        self.parts = [Part(command) for command in commands_in(text, is_powershell)]

    def matches(self, match: Sequence[Glob], unless: Sequence[Glob] = ()) -> bool:
        """Whether a glob of `match` fits a file or a command that none of `unless` fits."""
        for glob in match:
            if self.is_path and _fits_file(glob, self.text, unless):
                return True
            if glob.operators and self._fits_chain(glob, unless):
                return True
            word = "" if glob.sees_text else glob.words[0]
            for part in self.parts:
                if word in part.text and part.is_stopped_by(glob, unless):
                    return True
        return False

    def _fits_chain(self, glob: Glob, unless: Sequence[Glob]) -> bool:
        """Whether a glob such as `curl * | sh` fits some commands in a row."""
        parts = {part.command: part for part in self.parts}
        for first in self.parts:
            if not first.may_run(glob):
                continue
            for chain in _chains_from(first, parts, glob.operators | {"|"}):
                spellings = _spellings_of_chain(chain)
                if glob.fits_chain(spellings) and not any(
                    excuse.fits_chain(spellings) or first.fits(excuse) for excuse in unless
                ):
                    return True
        return False


class Part:
    """One command of an action, with all that globs are tried on."""

    def __init__(self, command: Command) -> None:
        self.command = command
        targets = [f"{operator}{target}" for operator, target in command.redirects]
        self.text = searchable(" ".join([*command.words, *targets, command.input]))

    def is_stopped_by(self, glob: Glob, unless: Sequence[Glob]) -> bool:
        if not glob.sees_text and not all(word in self.text for word in glob.words):
            return False
        if any(_fits_file(glob, file, unless) for file in self._files):
            # A glob for files has been tried on each file, and excuses only that one.
            return not self.is_excused([excuse for excuse in unless if not excuse.is_for_files])
        fits = not glob.is_for_files and self.may_run(glob) and self.fits(glob)
        return fits and not self.is_excused(unless)

    def is_excused(self, unless: Sequence[Glob]) -> bool:
        """Whether one of these globs fits the command, or one that runs it, as `sh -c` does."""
        if any(map(self.fits, unless)):
            return True
        outer = self.command.outer
        return bool(unless and outer and Part(outer).is_excused(unless))

    def may_run(self, glob: Glob) -> bool:
        """False for a dry run, unless the glob has its flag. False too for a command such as
        `echo`, if the glob could fit its arguments alone, as `*git push*` does.
        """
        command = self.command
        if only_talks(command) and glob.may_fit_only_arguments(command.words[: command.start + 1]):
            return False
        return all(flag in glob.text for flag in command.dry_run_flags())

    def fits(self, glob: Glob) -> bool:
        if glob.sees_text and glob.fits(spellings_as_typed(self.command)):
            return True
        is_cmdlet = self.command.dialect is POWERSHELL and "-" in self.command.program
        return glob.fits_in_any_case(self.spellings) if is_cmdlet else glob.fits(self.spellings)

    @cached_property
    def spellings(self) -> set[str]:
        return spellings_of(self.command)

    @cached_property
    def _files(self) -> list[str]:
        return self.command.changed_files() + self.command.executed_files()


def is_path(text: str) -> bool:
    return len(text) < 2000 and bool(re.fullmatch(_PATH, text))


def _fits_file(glob: Glob, file: str, unless: Sequence[Glob]) -> bool:
    return glob.fits_file(file) and not any(excuse.fits_file(file) for excuse in unless)


def _chains_from(
    first: Part, parts: dict[Command, Part], operators: set[str]
) -> Iterator[list[Part]]:
    """The runs of two commands or more that start at one, and are joined by these operators."""
    chain = [first]
    while len(chain) < _LONGEST_CHAIN:
        last = chain[-1].command
        if not last.next or _operator_after(last) not in operators:
            return
        chain = [*chain, parts[last.next]]
        yield chain


def _spellings_of_chain(chain: list[Part]) -> list[str]:
    """Each spelling of the first command, with each of the last, and the longest of any between."""
    first, *between, last = chain
    middle = f" {_operator_after(first.command)} "
    for part in between:
        middle += f"{max(part.spellings, key=len)} {_operator_after(part.command)} "
    return [start + middle + end for start in first.spellings for end in last.spellings]


def _operator_after(command: Command) -> str:
    return ";" if command.operator == "\n" else command.operator
