"""What a shell command does to a checkout, as far as its words show: edits, and branch switches."""

from __future__ import annotations

import re
from itertools import pairwise

from otto.tripwires.shell_command import PATCHERS, WRITERS, ShellCommand, from_subcommand
from otto.tripwires.shell_reader import ECHOES, printed_by
from otto.tripwires.tool_input import Edit, edits_in_patch

# The commands whose text an `adds` can be looked for in, besides an edit by a file tool.
TEXT_WRITERS = frozenset(("cat", "tee", *ECHOES, *WRITERS, *PATCHERS))
_APPENDING = frozenset(("-a", "--append", "-append"))
_CREATING_FLAG = r"-[a-z]*[bBcC]|--(?:force-)?create|--orphan"
# What a checkout may be given that is no local branch: `-`, `HEAD~2`, `origin/main`, `3fa9c1e`.
_NOT_A_BRANCH = r"-$|.*[$~^@*]|\w*HEAD$|(?:origin|upstream|refs|tags)/|[0-9a-f]{7,40}$"


def edits_by(command: ShellCommand) -> list[Edit]:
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
    return [Edit(file) for file in files]


def branch_after(command: ShellCommand) -> str | None:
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


def worktree_added(command: ShellCommand) -> tuple[str, str] | None:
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
    """`branch_after` for `git checkout` and `git switch`. The first may only restore files."""
    if {"--detach", "-d"} & {*flags}:
        return ""
    if operands and any(re.fullmatch(_CREATING_FLAG, flag) for flag in flags):
        return "" if "$" in operands[0] else operands[0]
    if len(operands) != 1 or operands == ["."] or {"--", "--ours", "--theirs", "-p"} & {*flags}:
        return None
    if {"-t", "--track"} & {*flags}:
        return _branch_name(operands[0].partition("/")[2])
    return _branch_name(operands[0])


def _branch_name(word: str) -> str:
    return "" if re.match(_NOT_A_BRANCH, word) else word
