"""One command of a line, and the files that it runs or changes."""

from __future__ import annotations

import re

from otto.shell.arguments import files_in_patch
from otto.shell.dialects import POWERSHELL, Dialect
from otto.shell.syntax import Statement
from otto.shell.wrappers import from_subcommand, is_program, layers_of, program_name

# Programs, and verbs of an intent, that change the files in their arguments.
_EDITORS = frozenset(
    ("edit", "write", "change", "modify", "update", "delete", "vi", "vim", "nvim", "nano", "code",
     "tee", "touch", "rm", "mv", "truncate", "del", "remove-item", "move-item", "rename-item")
)  # fmt: skip
# Cmdlets whose arguments are a file, and the text to write there.
_WRITERS = ("new-item", "set-content", "add-content", "clear-content", "out-file")
_DRY_RUN_FLAG = r"(--help|--dry-run|(?i:-WhatIf))(?:=(?!none$|false$).*)?"
_SCRIPT_RUNNER = r"(?:ba|z)?sh|source|\.|python[\d.]*|node|ruby|pwsh|powershell"


class Command:
    """In `sudo git 'push' | tee log`, the first has the `program` `git`, the `arguments`
    `["push"]` and the `operator` `|`.
    """

    def __init__(self, statement: Statement, dialect: Dialect, outer: Command | None) -> None:
        self.words = statement.words or [""]
        self.written = statement.written or [""]
        self.redirects = statement.redirects
        self.input = statement.input  # also what `echo` or `cat` pipes to it
        self.operator = statement.operator
        self.subshells = () if dialect is POWERSHELL else statement.subshells
        self.dialect = dialect
        self.outer = outer  # the command that runs it, as `sh -c` does
        self.next: Command | None = None  # the one after its operator
        self.layers = layers_of(self.words)
        self.start = self.layers[-1]
        first = self.words[self.start]
        # PowerShell takes a quoted word for a value, unless it follows the operator `&`.
        is_quoted = self.written[self.start].startswith(("'", '"', "@"))
        self.is_value = dialect is POWERSHELL and is_quoted and "&" not in self.words[: self.start]
        self.program = program_name(first) if is_program(first) and not self.is_value else ""
        self.arguments = self.words[self.start + 1 :]
        # The program with what may be its subcommand: `git log`, for `git -C api log -3`.
        self.name = " ".join([self.program, *from_subcommand(self.program, self.arguments)[:1]])

    def is_among(self, names: frozenset[str]) -> bool:
        """Whether its program is one of these, alone as `ls` or with a subcommand as `git log`."""
        return self.program.lower() in names or self.name in names

    def dry_run_flags(self) -> list[str]:
        """Its flags that keep it from doing its work, such as `--help` and `--dry-run`."""
        flags = (re.fullmatch(_DRY_RUN_FLAG, word) for word in self.arguments if word[:1] == "-")
        return [flag[1] for flag in flags if flag]

    def changed_files(self) -> list[str]:
        """Its words that may name a file that it writes, moves or deletes."""
        outputs = [target for operator, target in self.redirects if target and ">" in operator]
        program = self.program.lower()
        arguments = self.arguments
        if program == "git" and arguments:
            program, *arguments = from_subcommand(program, arguments)  # as in `git rm`
        operands = [word for word in arguments if not word.startswith("-")]
        if program in _EDITORS:
            return outputs + operands
        if program in ("sed", "perl") and self._edits_in_place():
            return outputs + [*filter(None, operands)][1:]  # the first is the script
        if program in _WRITERS:
            return outputs + [word for word in operands if word == operands[0] or " " not in word]
        if program in ("cp", "copy-item"):
            return outputs + operands[-1:]
        return outputs + files_in_patch(self.input) if program == "apply_patch" else outputs

    def executed_files(self) -> list[str]:
        """The files that it runs: its program, and the script if that is an interpreter."""
        if not self.program:
            return []
        files = [self.words[self.start]]
        if re.fullmatch(_SCRIPT_RUNNER, self.program) and not {"-c", "-e"} & {*self.arguments}:
            files += [word for word in self.arguments if not word.startswith("-")][:1]
        return files

    def _edits_in_place(self) -> bool:
        return any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in self.arguments)
