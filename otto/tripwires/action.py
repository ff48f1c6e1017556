"""An action as a tripwire sees it: the commands it runs, the files it changes, what it does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from otto.errors import OttoError
from otto.tripwires.shell import LONGEST, Command, commands_in

# Commands whose arguments are only text: what they mention is not being done.
_TEXT_COMMANDS = frozenset(
    ("ack", "ag", "echo", "grep", "man", "otto", "printf", "rg", "which", "git grep", "git log")
)
# Commands whose arguments name things that they leave alone, such as a file or a branch.
_NAMING_COMMANDS = frozenset(
    ("awk", "bat", "cat", "cd", "diff", "fd", "find", "head", "jq", "less", "ls", "pytest", "read",
     "stat", "tail", "tree", "view", "wc", "gh issue", "gh pr",
     "git add", "git blame", "git branch", "git checkout", "git commit", "git diff", "git show",
     "git stash", "git status", "git switch", "git tag",
     "kubectl describe", "kubectl get", "kubectl logs", "docker logs")
)  # fmt: skip
_PASSIVE_COMMANDS = _TEXT_COMMANDS | _NAMING_COMMANDS
# Programs, and verbs of an intent, that change the files in their arguments.
_EDITORS = frozenset(
    ("edit", "write", "change", "modify", "update", "delete", "vi", "vim", "nvim", "nano", "code",
     "tee", "touch", "rm", "mv")
)  # fmt: skip
_INTERPRETER = r"(?:ba|z)?sh|source|\.|python[\d.]*|node|ruby"
_DRY_RUN_FLAG = r"(--help|--dry-run)(?:=(?!none$|false$).*)?"
_GLOBAL_OPTIONS_WITH_VALUE = ("-C", "-c", "-n", "--namespace", "--context", "--profile")
_REDIRECT = r"[\d&]?[<>]+&?-?"
# A word with a slash or a dot, or an absolute path to a file, which may have spaces.
_PATH = r"\S*[/.\\]\S*|(?:/|[A-Za-z]:\\)(?:(?! -)[^\n;|&]){0,1000}[/\\][^/\\]*\.\w+"
# A glob such as `migrations/*.py`, which is tried on paths and never on commands.
_FILE_GLOB = r"\S*[/.]\S*[^\s*]"
_MOST_PATH_PARTS = 30


class Action:
    """A command line, a path, or an intent in plain words."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise OttoError("the action is empty", "give a command, a path or an intent")
        if len(text) > LONGEST:
            raise OttoError(f"the action is over the limit of {LONGEST:,} characters", "shorten it")
        self.text = text.strip()
        self.is_path = _is_path(self.text)
        self.commands = list(commands_in(self.text))

    def matches(self, glob: str) -> bool:
        """Whether a `match` glob fits one of the action's files, or one of its commands."""
        for form in {glob, glob.replace("**/", "")}:
            if any(fnmatchcase(path, form) for path in self._paths):
                return True
        if re.fullmatch(_FILE_GLOB, glob):
            return False
        return any(fnmatchcase(spelling, glob) for spelling in self._spellings_for(glob))

    def words_by_command(self) -> Iterator[list[str]]:
        """For each command but a dry run, the words that say what it does."""
        for command in self.commands:
            if not _dry_run_flags(command):
                yield _meaningful_words(command)

    @cached_property
    def _paths(self) -> set[str]:
        """The files that the action is, runs or changes: `a/b/c` as that, `b/c` and `c`."""
        files = [self.text] if self.is_path else []
        for command in self.commands:
            files += _changed_files(command) + _executed_files(command)
        paths: set[str] = set()
        for file in files:
            parts = file.replace("\\", "/").split("/")[-_MOST_PATH_PARTS:]
            paths.update("/".join(parts[depth:]) for depth in range(len(parts)))
        return paths

    def _spellings_for(self, glob: str) -> Iterator[str]:
        """The texts on which to try a glob. A dry run counts only if the glob has its flag."""
        program_in_glob = glob.lstrip("*").partition(" ")[0]
        for command in self.commands:
            if command.program != program_in_glob and _name_among(command, _TEXT_COMMANDS):
                continue
            if all(flag in glob for flag in _dry_run_flags(command)):
                yield from _spellings(command)
        if any(operator in glob for operator in "|;&"):  # as in `curl * | sh`
            yield " ".join(self.text.split())


def actions_of(texts: list[str]) -> list[Action]:
    """The actions in what a host sent. Blank texts are left out, and overlong ones are cut."""
    return [Action(text[:LONGEST]) for text in texts if text.strip()]


def _is_path(text: str) -> bool:
    return len(text) < 2000 and bool(re.fullmatch(_PATH, text))


def _dry_run_flags(command: Command) -> list[str]:
    """The flags that keep a command from doing its work: `--help` and `--dry-run`."""
    matches = (re.fullmatch(_DRY_RUN_FLAG, word) for word in command.arguments)
    return [match[1] for match in matches if match]


def _meaningful_words(command: Command) -> list[str]:
    """The words that say what a command does, its program and subcommand first.

    `git commit --amend -m "Drop it"` gives `git`, `commit` and `--amend`.
    """
    arguments = _skip_global_options(command.arguments)
    if name := _name_among(command, _PASSIVE_COMMANDS):
        long_flags = [word for word in arguments if re.fullmatch(r"--[\w-]+", word)]
        return [*name.split(), *long_flags]
    targets = {*_changed_files(command), *_executed_files(command)}
    words = [word for word in arguments if word in targets or " " in word or not _is_path(word)]
    wrappers = command.words[: command.start]
    return [command.program, *words, *wrappers]


def _name_among(command: Command, names: frozenset[str]) -> str:
    """The command's name, such as `git log`, if it is among these passive commands; else "".

    `sed` is passive unless it changes a file. `echo` is not if its output is run, as in
    `echo "DROP TABLE x" | psql`.
    """
    if command.program == "sed" and not _changed_files(command):
        return "sed"
    is_output_run = command.pipes_to not in ("", "tee", *_PASSIVE_COMMANDS)
    if command.program in ("echo", "printf", "cat") and is_output_run:
        return ""
    arguments = _skip_global_options(command.arguments)
    with_subcommand = " ".join([command.program, *arguments[:1]])
    if with_subcommand in names:
        return with_subcommand
    return command.program if command.program in names else ""


def _skip_global_options(arguments: list[str]) -> list[str]:
    """The arguments from the subcommand on, as `push` in `git -C api push`; all if it has none."""
    index = 0
    while index < len(arguments):
        if arguments[index] in _GLOBAL_OPTIONS_WITH_VALUE:
            index += 2
        elif re.match(r"-[\w-]+=|--no-pager$", arguments[index]):
            index += 1
        else:
            return arguments[index:]
    return arguments


def _spellings(command: Command) -> Iterator[str]:
    """A command with and without its quotes, wrappers, program's folder and global options."""
    if command.program == "git" or _name_among(command, _PASSIVE_COMMANDS):
        # A phrase in quotes is a message or a pattern, so it is left empty.
        forms = [['""' if " " in word else word for word in command.words]]
    else:
        forms = [command.words, command.written]
        if command.heredoc:
            forms.append([*command.words, *command.heredoc.split()])
    for words in forms:
        for first in range(command.start + 1):
            yield " ".join(words[first:])
        arguments = words[command.start + 1 :]
        yield " ".join([command.program, *arguments])
        yield " ".join([command.program, *_skip_global_options(arguments)])


def _changed_files(command: Command) -> list[str]:
    """The words of a command that may name a file that it writes, moves or deletes."""
    arguments, outputs = _split_redirects(command)
    program = command.program.lower()
    if command.program == "git" and arguments:
        program = arguments[0]  # as in `git rm`
    if program in _EDITORS:
        return outputs + arguments
    if program == "sed" and any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in arguments):
        return outputs + arguments
    if program == "cp":
        return outputs + arguments[-1:]
    return outputs


def _split_redirects(command: Command) -> tuple[list[str], list[str]]:
    """A command's arguments without its redirections, and the files that those write to."""
    arguments, outputs = [], []
    redirect = ""
    for word, written in zip(command.arguments, command.written[command.start + 1 :], strict=True):
        if re.fullmatch(_REDIRECT, written):
            redirect = written
            continue
        if not redirect:
            arguments.append(word)
        elif redirect.endswith(">"):
            outputs.append(word)
        redirect = ""
    return arguments, outputs


def _executed_files(command: Command) -> list[str]:
    """The files that a command runs: its program, and the script if that is an interpreter."""
    program_file = command.words[command.start]
    operands = [word for word in command.arguments if not word.startswith("-")]
    if operands and re.fullmatch(_INTERPRETER, command.program):
        return [program_file, operands[0]]
    return [program_file]
