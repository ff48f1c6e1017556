"""Matching a gotcha's globs against an action: the commands it runs and the files it touches.

A command's spellings are the equivalent ways to write it, such as `sudo git push` and `git push`. A
chain is consecutive commands with their operators, such as `curl x | sh`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

from otto.graph.checkout import covered_folder, main_checkout
from otto.graph.files import is_inside
from otto.tripwires.patterns import Glob, searchable
from otto.tripwires.shell_command import ShellCommand, places_of, takes_only_text
from otto.tripwires.shell_reader import commands_in, spellings_as_typed, spellings_of
from otto.tripwires.shell_syntax import POWERSHELL

# A word with a slash or a dot, or an absolute path to a file, which may have spaces.
_PATH = r"\S*[/.\\]\S*|(?:/|[A-Za-z]:\\)(?:(?! -)[^\n;|&]){0,1000}[/\\][^/\\]*\.\w+"
_MAX_PATH_LENGTH = 2000
_MAX_CHAIN_LENGTH = 6  # commands that one glob may span


class Action:
    """A command line, a path or an intent in plain words, parsed once for matching many globs.

    If `only` is given, the line's other commands cannot match.
    """

    def __init__(
        self, text: str, is_powershell: bool = False, only: Sequence[ShellCommand] | None = None
    ) -> None:
        self.text = text.strip()
        self.is_path = is_path(self.text)
        self.parts = {command: ActionPart(command) for command in commands_in(text, is_powershell)}
        commands = self.parts if only is None else only
        self.candidates = [self.parts[command] for command in commands]
        self._chain_cache: dict[Glob, set[ActionPart]] = {}

    def hits(
        self, match: Sequence[Glob], unless: Sequence[Glob] = ()
    ) -> Iterator[tuple[ShellCommand, str]]:
        """Each command that a `match` glob fits and no `unless` glob excuses.

        It comes with the word for the file by which it fits, or with "" if it fits as a command.
        """
        for glob in match:
            if self.is_path and self.parts and _fits_file(glob, self.text, unless):
                yield next(iter(self.parts)), self.text
            for chain in self._chains_that_fit(glob):
                if not any(self.is_excused(part, unless) for part in chain):
                    yield chain[0].command, ""
            for part in self._candidates_for(glob):
                for word in self._hits_in(part, glob, unless):
                    yield part.command, word

    def is_excused(self, part: ActionPart, unless: Sequence[Glob]) -> bool:
        """Whether an `unless` glob fits the command or one that runs it, such as `sh -c`."""
        if any(part.fits(glob) or part in self._parts_in_chains(glob) for glob in unless):
            return True
        outer = part.command.outer
        return outer is not None and self.is_excused(self.parts[outer], unless)

    def _candidates_for(self, glob: Glob) -> list[ActionPart]:
        """The commands that contain all of a glob's words: a cheap filter before matching."""
        parts = self.candidates
        if not glob.matches_as_typed:  # `part.text` is not as typed, so it cannot filter for those
            for word in glob.words:
                parts = [part for part in parts if word in part.text]
        return parts

    def _hits_in(self, part: ActionPart, glob: Glob, unless: Sequence[Glob]) -> list[str]:
        """The command's files that the glob fits, or `[""]` if it fits the command itself.

        A dry run never matches, and neither does a mere mention, as in `echo git push`.
        """
        if part.is_dry_run_for(glob):
            return []
        if files := [file for file in part.files if _fits_file(glob, file, unless)]:
            # A file glob in `unless` excuses only the file it fits, and was checked above.
            others = [other for other in unless if not other.is_for_files]
            return [] if self.is_excused(part, others) else files
        if glob.is_for_files or part.only_mentions(glob):
            return []
        return [""] if part.fits(glob) and not self.is_excused(part, unless) else []

    def _parts_in_chains(self, glob: Glob) -> set[ActionPart]:
        """The commands in any chain that the glob fits. Cached."""
        if glob not in self._chain_cache:
            self._chain_cache[glob] = {
                part for chain in self._chains_that_fit(glob) for part in chain
            }
        return self._chain_cache[glob]

    def _chains_that_fit(self, glob: Glob) -> Iterator[list[ActionPart]]:
        """Each run of consecutive commands that a glob such as `curl * | sh` fits.

        A run is joined by pipes or by the glob's own operators, and has no dry run in it.
        """
        if not glob.operators:
            return
        for first in self.candidates:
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
    """One command of an action, with the text, spellings and files that globs are matched to."""

    def __init__(self, command: ShellCommand) -> None:
        self.command = command
        targets = [f"{operator}{target}" for operator, target in command.redirects]
        self.text = searchable(" ".join([*command.words, *targets, command.input]))

    def is_dry_run_for(self, glob: Glob) -> bool:
        """Whether a flag such as `--dry-run` makes it harmless. Not if the glob names that flag."""
        return any(flag not in glob.text for flag in self.command.dry_run_flags())

    def only_mentions(self, glob: Glob) -> bool:
        """Whether the glob could only fit text, as `*git push*` does in `echo git push`."""
        leading_words = self.command.words[: self.command.program_index + 1]
        return glob.may_fit_only_arguments(leading_words) and takes_only_text(self.command)

    def fits(self, glob: Glob) -> bool:
        """Whether the glob matches a spelling of the command. PowerShell cmdlets ignore case."""
        if glob.matches_as_typed and glob.fits(spellings_as_typed(self.command)):
            return True
        is_cmdlet = self.command.dialect is POWERSHELL and "-" in self.command.program
        return glob.fits_in_any_case(self.spellings) if is_cmdlet else glob.fits(self.spellings)

    def runs(self, globs: Sequence[Glob]) -> bool:
        """Whether a glob fits the command, or a script that it runs. A file's edit is no run."""
        for glob in globs:
            if glob.matches_as_typed or all(word in self.text for word in glob.words):
                runs_script = any(map(glob.fits_file, self.command.executed_files()))
                fits = not (glob.is_for_files or self.only_mentions(glob)) and self.fits(glob)
                if (runs_script or fits) and not self.is_dry_run_for(glob):
                    return True
        return False

    @cached_property
    def spellings(self) -> set[str]:
        return spellings_of(self.command)

    @cached_property
    def files(self) -> list[str]:
        return self.command.changed_files() + self.command.executed_files()


def is_path(text: str) -> bool:
    """Whether the text looks like a single file path, and not a command or a phrase."""
    return len(text) < _MAX_PATH_LENGTH and bool(re.fullmatch(_PATH, text))


def _fits_file(glob: Glob, file: str, unless: Sequence[Glob]) -> bool:
    return glob.fits_file(file) and not any(exception.fits_file(file) for exception in unless)


def _spellings_of_chain(chain: list[ActionPart]) -> list[str]:
    """The ways to write a chain as one line: each spelling of its first and last commands.

    To limit the combinations, the commands in between all get their longest or their shortest.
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


class Area:
    """The folders that a lobe `covers`, in any git worktree. `memory` is its graph's root."""

    def __init__(self, memory: str, covers: list[str]) -> None:
        folders = (covered_folder(memory, cover) for cover in covers)
        self.folders = [main_checkout(folder) or folder for folder in folders if folder]

    def contains(self, path: str) -> bool:
        path = os.path.realpath(path)
        path = main_checkout(path) or path  # a worktree's file counts as the main checkout's
        return any(is_inside(folder, path) for folder in self.folders)

    def commands_in(self, line: str, is_powershell: bool, cwd: str) -> list[ShellCommand]:
        """The commands of a line that run in the area or name a path in it."""
        places = places_of(commands_in(line, is_powershell), cwd)
        return [command for command, paths in places if any(map(self.contains, paths))]
