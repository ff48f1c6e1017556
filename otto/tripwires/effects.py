"""What a call does to the checkouts, as far as its words show: edits, and switches of branch."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from otto.tripwires.checkouts import Checkouts
from otto.tripwires.shell_command import (
    PATCHERS,
    WRITERS,
    ShellCommand,
    folders_of,
    from_subcommand,
    resolve,
)
from otto.tripwires.shell_reader import ECHOES, printed_by
from otto.tripwires.tool_input import Edit, edits_in_patch

# The commands whose text an `adds` can be looked for in, besides an edit by a file tool.
TEXT_WRITERS = frozenset(("cat", "tee", *ECHOES, *WRITERS, *PATCHERS))
_REMOVERS = ("rm", "del", "remove-item")
_APPENDING = frozenset(("-a", "--append", "-append"))
_CREATING_FLAG = r"-[a-z]*[bBcC]|--(?:force-)?create|--orphan"
_UNCLEAR_FLAG = r"-d$|--detach|-[bBcC].|--\S*create="  # it detaches, or has the new name attached
# What a checkout may be given that is no local branch: `-`, `HEAD~2`, `origin/main`, `3fa9c1e`.
_NOT_A_BRANCH = r"-$|.*[$~^@*]|\w*HEAD$|(?:origin|upstream|refs|tags)/|[0-9a-f]{7,40}$"


class Effects:
    """The effects of a line's commands, or of the `edit` commands that stand for `tool_edits`."""

    def __init__(
        self,
        commands: tuple[ShellCommand, ...],
        cwd: str,
        checkouts: Checkouts,
        tool_edits: Sequence[Edit],
    ) -> None:
        self._commands = commands
        self._cwd = cwd
        self._checkouts = checkouts
        self._tool_edits = tool_edits
        self._edits: dict[ShellCommand, list[Edit]] = {}

    def edits_by(self, command: ShellCommand) -> list[Edit]:
        """A command's edits, with real paths, less those whose file is not known."""
        if command not in self._edits:
            self._edits[command] = self._find_edits(command)
        return self._edits[command]

    def _find_edits(self, command: ShellCommand) -> list[Edit]:
        if self._tool_edits:
            edits = [edit for edit in self._tool_edits if edit.file in command.arguments]
        else:
            edits = _edits_in(command)
        edits = [
            Edit(self.path_of(edit.file, command), edit.old, edit.new, edit.is_removal)
            for edit in edits
        ]
        return [edit for edit in edits if edit.file]

    def path_of(self, word: str, command: ShellCommand) -> str:
        """The real path of a file that a command names. Empty if it is not known."""
        if self._tool_edits:  # no shell reads the name, so a `$` is only a character
            return self._checkouts.real_path(os.path.join(self._cwd, word))
        return self._known_path(resolve(word, self.folders[command] or "$UNKNOWN"))

    @cached_property
    def folders(self) -> dict[ShellCommand, str]:
        """The real path of the folder that each command acts on, or "" if it is not known."""
        return {
            command: "" if command.acts_elsewhere() else self._known_path(command.folder_in(folder))
            for command, folder in folders_of(self._commands, self._cwd)
        }

    def _known_path(self, path: str) -> str:
        """The real path, or "" if it depends on a variable or on a command's output."""
        is_unknown = "$" in path.removeprefix(self._cwd) or "\0" in path
        return "" if is_unknown else self._checkouts.real_path(path)

    def files_edited(self, commands: Sequence[ShellCommand], project: str) -> dict[str, bool]:
        """Each file of a checkout that some commands edit, and whether they remove it."""
        edits = [edit for command in commands for edit in self.edits_by(command)]
        own = [edit for edit in edits if self._checkouts.project_at(edit.file) == project]
        return {edit.file: edit.is_removal for edit in own}

    def project_of_run(self, command: ShellCommand) -> str:
        """The checkout in which a need ran. In an unknown folder, it is taken to be the agent's."""
        folder = self.folders[command] or self._checkouts.real_path(self._cwd)
        return self._checkouts.project_at(folder)

    def acts_on_other_repository(self, command: ShellCommand) -> bool:
        """Whether a command is `git` or `gh`, and runs in a checkout that is not the project's.

        Other programs are left out, since a rule may ask to run one in a sibling repository.
        """
        folder = self.folders[command] if command.program in ("git", "gh") else ""
        top = folder and self._checkouts.top_of(folder)
        return bool(top) and not self._checkouts.project_at(top)

    def branch_at(self, command: ShellCommand, place: str, is_file: bool) -> str:
        """The branch of the checkout at `place` when a command starts. Empty if not known."""
        top = self._checkouts.top_of_file(place) if is_file else self._checkouts.top_of(place)
        if not top:
            return ""
        if top in (switched := self.switches(before=command)):
            return switched[top]
        if self._checkouts.has_run and top in self.switches():  # the disk shows a later branch
            return ""
        return self._checkouts.branch_of(top)

    def switches(self, before: ShellCommand | None = None) -> dict[str, str]:
        """The branch that the line switches each checkout to, or "" where that is not known."""
        end = self.positions[before] if before else len(self._commands)
        return {top: branch for index, top, branch in self._switches if index < end}

    @cached_property
    def positions(self) -> dict[ShellCommand, int]:
        return {command: index for index, command in enumerate(self._commands)}

    @cached_property
    def _switches(self) -> list[tuple[int, str, str]]:
        """The index, the checkout and the new branch of each command that switches."""
        switches = []
        for index, command in enumerate(self._commands):
            branch = _branch_after(command)
            if branch is None or not (folder := self.folders[command]):
                continue
            restores_file = command.name == "git checkout" and os.path.isfile(f"{folder}/{branch}")
            if not restores_file:
                switches.append((index, self._checkouts.top_of(folder), branch))
        return switches

    def added_worktrees(self) -> dict[str, str]:
        """The branch of each worktree of the project that the line adds, by its folder."""
        worktrees = {}
        for command in self._commands:
            added = _worktree_added(command)
            if added and self._checkouts.project_at(folder := self.folders[command]):
                worktrees[self._known_path(resolve(added[0], folder))] = added[1]
        return {folder: branch for folder, branch in worktrees.items() if folder}

    def tops_of(self, names: set[str]) -> set[str]:
        """The checkouts that the commands with these names, such as `git commit`, act on."""
        folders = [self.folders[command] for command in self._commands if command.name in names]
        return {self._checkouts.top_of(folder) for folder in folders}


def _edits_in(command: ShellCommand) -> list[Edit]:
    """The edits that a command makes. A log of a program's output, as in `make >log`, is none."""
    if command.is_among(PATCHERS):
        return edits_in_patch(command.input)
    program = command.program.lower()
    outputs = {file: operator for operator, file in command.redirects if file and ">" in operator}
    files = [file for file in command.changed_files() if file not in outputs]
    if program == "tee" and not command.input:
        return []
    if program == "tee" or program in WRITERS:
        appends = program == "add-content" or _APPENDING & {*map(str.lower, command.arguments)}
        text = command.input or " ".join(command.arguments[1:])
        return [Edit(file, "" if appends else None, text) for file in files]
    if program == "cat" or program in ECHOES:
        return [
            Edit(file, "" if ">>" in operator else None, printed_by(command))
            for file, operator in outputs.items()
            if not operator.startswith("2")
        ]
    if command.name in ("git restore", "git checkout"):
        files = _restored_files(command)
    return [Edit(file, is_removal=program in _REMOVERS) for file in files]


def _restored_files(command: ShellCommand) -> list[str]:
    """The files that `git restore FILE` or `git checkout -- FILE` takes back."""
    verb, *arguments = from_subcommand("git", command.arguments)
    if "--" in arguments:
        files = arguments[arguments.index("--") + 1 :]
    else:
        files = [word for word in arguments if verb == "restore" and not word.startswith("-")]
    return [] if {"--staged", "-S"} & {*arguments} else files


def _branch_after(command: ShellCommand) -> str | None:
    """The branch that a command switches to: "" if that is not known, and None if it stays."""
    if command.name == "gh pr":
        return "" if "checkout" in command.arguments else None
    if command.program != "git" or not command.arguments or command.dry_run_flags():
        return None
    verb, *arguments = from_subcommand("git", command.arguments)
    flags = [word for word in arguments if word.startswith("-") and word != "-"]
    operands = [word for word in arguments if word not in flags]
    if verb in ("checkout", "switch"):
        return _branch_checked_out(flags, operands)
    if verb == "branch" and {"-m", "-M", "--move"} & {*flags}:
        return _branch_name(operands[0]) if len(operands) == 1 else ""
    leaves_branch = verb in ("init", "bisect") or (verb == "rebase" and len(operands) > 1)
    return "" if leaves_branch else None


def _worktree_added(command: ShellCommand) -> tuple[str, str] | None:
    """The folder and the branch of the worktree that a command adds. An unknown branch is ""."""
    arguments = from_subcommand("git", command.arguments)
    if command.program != "git" or arguments[:2] != ["worktree", "add"]:
        return None
    pairs = list(pairwise(arguments[1:]))
    created = [word for flag, word in pairs if flag in ("-b", "-B")]
    operands = [word for flag, word in pairs if word[:1] != "-" and flag not in ("-b", "-B")]
    if not operands:
        return None
    branches = [] if "--detach" in arguments else created or operands[1:]
    return operands[0], _branch_name(branches[0]) if branches else ""


def _branch_checked_out(flags: list[str], operands: list[str]) -> str | None:
    """`_branch_after` for `git checkout` and `git switch`. The first may only restore files."""
    if any(re.match(_UNCLEAR_FLAG, flag) for flag in flags):
        return ""
    if operands and any(re.fullmatch(_CREATING_FLAG, flag) for flag in flags):
        return "" if "$" in operands[0] else operands[0]
    if (
        len(operands) != 1
        or operands[0].endswith((".", "/"))
        or {"--", "--ours", "--theirs", "-p"} & {*flags}
    ):
        return None
    if {"-t", "--track"} & {*flags}:
        return _branch_name(operands[0].partition("/")[2])
    return _branch_name(operands[0])


def _branch_name(word: str) -> str:
    return "" if re.match(_NOT_A_BRANCH, word) else word
