"""An action as a tripwire sees it: the commands that it runs, and the files that it touches."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from otto.graph.checkout import covered_folder, main_checkout
from otto.graph.files import is_inside
from otto.tripwires.patterns import Glob, searchable
from otto.tripwires.shell_command import ShellCommand, only_talks, places_of
from otto.tripwires.shell_reader import commands_in, spellings_as_typed, spellings_of
from otto.tripwires.shell_syntax import POWERSHELL

# A word with a slash or a dot, or an absolute path to a file, which may have spaces.
_PATH = r"\S*[/.\\]\S*|(?:/|[A-Za-z]:\\)(?:(?! -)[^\n;|&]){0,1000}[/\\][^/\\]*\.\w+"
_MAX_CHAIN_LENGTH = 6  # commands that one glob may span


class Action:
    """A command line, a path, or an intent in plain words. It is read once, for any globs.

    If `only` is given, no other command of the line can set off a glob.
    """

    def __init__(
        self, text: str, is_powershell: bool = False, only: Sequence[ShellCommand] | None = None
    ) -> None:
        self.text = text.strip()
        self.is_path = is_path(self.text)
        self.parts = {command: ActionPart(command) for command in commands_in(text, is_powershell)}
        self.suspects = [self.parts[command] for command in (self.parts if only is None else only)]
        self._chained: dict[Glob, set[ActionPart]] = {}

    def matches(self, match: Sequence[Glob], unless: Sequence[Glob] = ()) -> bool:
        """Whether a glob of `match` fits a file or a command that none of `unless` fits."""
        for glob in match:
            if self.is_path and _fits_file(glob, self.text, unless):
                return True
            for chain in self._chains_that_fit(glob):
                if not any(self.is_excused(part, unless) for part in chain):
                    return True
            if any(self._stops(glob, part, unless) for part in self._parts_near(glob)):
                return True
        return False

    def is_excused(self, part: ActionPart, unless: Sequence[Glob]) -> bool:
        """Whether one of these globs fits a command, or one that runs it, as `sh -c` does."""
        if any(part.fits(glob) or part in self._parts_in_chains(glob) for glob in unless):
            return True
        outer = part.command.outer
        return outer is not None and self.is_excused(self.parts[outer], unless)

    def _parts_near(self, glob: Glob) -> list[ActionPart]:
        """The commands that have all of a glob's words. Only those are worth spelling out."""
        parts = self.suspects
        if not glob.sees_text:
            for word in glob.words:
                parts = [part for part in parts if word in part.text]
        return parts

    def _stops(self, glob: Glob, part: ActionPart, unless: Sequence[Glob]) -> bool:
        if part.is_dry_run_for(glob):
            return False
        if any(_fits_file(glob, file, unless) for file in part.files):
            # A glob for files has been tried on each file, and excuses only that one.
            return not self.is_excused(part, [other for other in unless if not other.is_for_files])
        if glob.is_for_files or part.only_mentions(glob):
            return False
        return part.fits(glob) and not self.is_excused(part, unless)

    def _parts_in_chains(self, glob: Glob) -> set[ActionPart]:
        if glob not in self._chained:
            self._chained[glob] = {part for chain in self._chains_that_fit(glob) for part in chain}
        return self._chained[glob]

    def _chains_that_fit(self, glob: Glob) -> Iterator[list[ActionPart]]:
        """The commands in a row that a glob such as `curl * | sh` fits."""
        if not glob.operators:
            return
        for first in self.suspects:
            chain = [first]
            while len(chain) < _MAX_CHAIN_LENGTH:
                last = chain[-1].command
                if not last.next or _operator_after(last) not in ("|", *glob.operators):
                    break
                chain = [*chain, self.parts[last.next]]
                is_dry_run = any(part.is_dry_run_for(glob) for part in chain)
                if not is_dry_run and glob.fits_chain(_spellings_of_chain(chain)):
                    yield chain


class ActionPart:
    """One command of an action, with all that globs are tried on."""

    def __init__(self, command: ShellCommand) -> None:
        self.command = command
        targets = [f"{operator}{target}" for operator, target in command.redirects]
        self.text = searchable(" ".join([*command.words, *targets, command.input]))

    def is_dry_run_for(self, glob: Glob) -> bool:
        """Whether it has a flag such as `--dry-run`, which the glob does not ask about."""
        return any(flag not in glob.text for flag in self.command.dry_run_flags())

    def only_mentions(self, glob: Glob) -> bool:
        """Whether it is a command such as `echo`, and the glob one such as `*git push*`."""
        leading_words = self.command.words[: self.command.start + 1]
        return glob.may_fit_only_arguments(leading_words) and only_talks(self.command)

    def fits(self, glob: Glob) -> bool:
        if glob.sees_text and glob.fits(spellings_as_typed(self.command)):
            return True
        is_cmdlet = self.command.dialect is POWERSHELL and "-" in self.command.program
        return glob.fits_in_any_case(self.spellings) if is_cmdlet else glob.fits(self.spellings)

    @cached_property
    def spellings(self) -> set[str]:
        return spellings_of(self.command)

    @cached_property
    def files(self) -> list[str]:
        return self.command.changed_files() + self.command.executed_files()


def is_path(text: str) -> bool:
    return len(text) < 2000 and bool(re.fullmatch(_PATH, text))


def _fits_file(glob: Glob, file: str, unless: Sequence[Glob]) -> bool:
    return glob.fits_file(file) and not any(excuse.fits_file(file) for excuse in unless)


def _spellings_of_chain(chain: list[ActionPart]) -> list[str]:
    """Each spelling of the first command with each of the last. Those between are all spelled in
    full, or all in short.
    """
    first, *between, last = chain
    middles = set()
    for choose in (max, min):
        middle = f" {_operator_after(first.command)} "
        for part in between:
            middle += f"{choose(part.spellings, key=len)} {_operator_after(part.command)} "
        middles.add(middle)
    return ["".join(pieces) for pieces in product(first.spellings, middles, last.spellings)]


def _operator_after(command: ShellCommand) -> str:
    return ";" if command.operator == "\n" else command.operator


# The part of a project in which a lobe applies.


class Area:
    """The folders that a lobe of the graph at `memory` `covers`, in any worktree."""

    def __init__(self, memory: str, covers: list[str]) -> None:
        folders = (covered_folder(memory, cover) for cover in covers)
        self.folders = [main_checkout(folder) or folder for folder in folders if folder]

    def holds(self, path: str) -> bool:
        path = os.path.realpath(path)
        path = main_checkout(path) or path
        return any(is_inside(folder, path) for folder in self.folders)

    def commands_in(self, line: str, is_powershell: bool, cwd: str) -> list[ShellCommand]:
        """The commands of a line that run in the area, or name something in it."""
        places = places_of(commands_in(line, is_powershell), cwd)
        return [command for command, paths in places if any(map(self.holds, paths))]
