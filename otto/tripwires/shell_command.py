"""One shell command: its program, its working folder, and the files that it touches."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from otto.text.globs import expand_braces
from otto.tripwires.shell_syntax import POWERSHELL, Dialect, ShellStatement
from otto.tripwires.tool_input import edits_in_patch

# Programs, and verbs of an intent, that change the files in their arguments.
_EDITORS = frozenset(
    ("edit", "write", "change", "modify", "update", "delete", "vi", "vim", "nvim", "nano", "code",
     "tee", "touch", "rm", "mv", "truncate", "del", "remove-item", "move-item", "rename-item")
)  # fmt: skip
# Cmdlets whose arguments are a file, and the text to write there.
WRITERS = ("new-item", "set-content", "add-content", "clear-content", "out-file")
PATCHERS = frozenset(("apply_patch", "patch", "git apply"))  # a here-document may give their patch
# Matches `--dry-run` and `--dry-run=client`, but not `--dry-run=none`.
_DRY_RUN_FLAG = r"(--help|--dry-run|(?i:-WhatIf))(?:=(?!none$|false$).*)?"
_IN_PLACE = r"-[A-Za-z]*i|--in-place"  # the flag with which `sed` or `perl` edits its files
_INTERPRETER = r"(?:ba|z)?sh|source|\.|python[\d.]*|node|ruby|pwsh|powershell"


class ShellCommand:
    """A statement, split into its wrappers, program and arguments.

    In `sudo git 'push' | tee log`, the first command has the `program` `git`, the `arguments`
    `["push"]` and the `operator` `|`. `program_index` is the program's place in `words`, and
    `layer_starts` has the index of each wrapper or assignment, and then `program_index`.
    """

    def __init__(
        self, statement: ShellStatement, dialect: Dialect, outer: ShellCommand | None
    ) -> None:
        self.words = statement.words or [""]
        self.typed_words = statement.typed_words or [""]
        self.redirects = statement.redirects
        self.input = statement.input  # a here-document, or what `echo` or `cat` pipes in
        self.operator = statement.operator
        self.subshells = () if dialect is POWERSHELL else statement.subshells
        self.dialect = dialect
        self.outer = outer  # the command that runs it, as `sh -c` does
        self.next: ShellCommand | None = None  # the one after its operator
        self.layer_starts = _layer_starts(self.words)
        self.program_index = self.layer_starts[-1]
        first = self.words[self.program_index]
        # PowerShell takes a quoted word for a value, unless it follows the operator `&`.
        is_quoted = self.typed_words[self.program_index].startswith(("'", '"', "@"))
        is_called = "&" in self.words[: self.program_index]
        self.is_string_value = dialect is POWERSHELL and is_quoted and not is_called
        has_program = _is_program(first) and not self.is_string_value
        self.program = program_name(first) if has_program else ""
        self.arguments = self.words[self.program_index + 1 :]
        # The program with what may be its subcommand: `git log`, for `git -C api log -3`.
        self.name = " ".join([self.program, *from_subcommand(self.program, self.arguments)[:1]])

    def is_among(self, names: frozenset[str]) -> bool:
        """Whether `names` has its program (`ls`), or its program and subcommand (`git log`)."""
        return self.program.lower() in names or self.name in names

    def dry_run_flags(self) -> list[str]:
        """Its flags that keep it from doing its work, such as `--help` and `--dry-run`."""
        flags = (re.fullmatch(_DRY_RUN_FLAG, word) for word in self.arguments if word[:1] == "-")
        return [flag[1] for flag in flags if flag]

    def changed_files(self) -> list[str]:
        """The words that may name a file that the command writes, moves or deletes."""
        outputs = [target for operator, target in self.redirects if target and ">" in operator]
        program = self.program.lower()
        arguments = self.arguments
        if program == "git" and arguments:
            program, *arguments = from_subcommand(program, arguments)  # as in `git rm`
        operands = [word for word in arguments if not word.startswith("-")]
        if program in _EDITORS:
            return outputs + operands
        if program in ("sed", "perl") and any(re.match(_IN_PLACE, arg) for arg in self.arguments):
            script_count = max(1, arguments.count("-e"))  # they come before the files
            return outputs + [*filter(None, operands)][script_count:]
        if program in WRITERS:  # a later operand with spaces is the text to write
            return outputs + [word for word in operands if word == operands[0] or " " not in word]
        if program in ("cp", "copy-item"):
            return outputs + operands[-1:]
        if self.is_among(PATCHERS):
            return outputs + [edit.file for edit in edits_in_patch(self.input)]
        return outputs

    def executed_files(self) -> list[str]:
        """The files that the command runs: its program, and an interpreter's script."""
        if not self.program:
            return []
        files = [self.words[self.program_index]]
        has_inline_code = "-c" in self.arguments or "-e" in self.arguments
        if re.fullmatch(_INTERPRETER, self.program) and not has_inline_code:
            files += [word for word in self.arguments if not word.startswith("-")][:1]
        return files

    def folder_in(self, folder: str) -> str:
        """The folder that it acts on when it starts in `folder`, after an option such as `-C`."""
        if self.program in WITH_SUBCOMMANDS:
            count = len(self.arguments) - len(from_subcommand(self.program, self.arguments))
            options = [piece for word in self.arguments[:count] for piece in word.split("=", 1)]
            for option, value in pairwise(options):
                folder = resolve(value, folder) if option in _FOLDER_FLAGS else folder
        return folder

    def acts_elsewhere(self) -> bool:
        """Whether it runs on another machine, or in a place that its folder does not tell."""
        if any(word.startswith(("--git-dir", "GIT_DIR=")) for word in self.words):
            return True
        if any(word.startswith(("-C", "--chdir")) for word in self.words[: self.program_index]):
            return True  # as in `env -C DIR git commit`
        outer = self.outer
        return outer is not None and ("ssh" in outer.name.split() or outer.acts_elsewhere())


class Guards:
    """Which of a line's commands run only if an earlier one has succeeded.

    In `lint && add | cat && commit; push`, `lint` guards `add`, `cat` and `commit`.
    """

    def __init__(self, commands: tuple[ShellCommand, ...]) -> None:
        settings = " ".join(" ".join(each.arguments) for each in commands if each.program == "set")
        self._passing_on = ["&&"]  # the operators after which a failure is not lost
        self._passing_on += ["|"] if "pipefail" in settings else []
        self._passing_on += [";", "\n"] if re.search(r"-[a-z]*e|errexit", settings) else []
        # These may not run at all, or have their exit code turned round.
        self.optional = {each.next for each in commands if each.operator == "||"}
        self.optional |= {each for each in commands if each.words[0] == "!"}
        self._last: dict[ShellCommand, ShellCommand] = {}  # where each one's chain ends
        for command in reversed(commands):
            goes_on = command.operator in (*self._passing_on, "|")
            self._last[command] = self._last[command.next] if command.next and goes_on else command

    def guards(self, command: ShellCommand, later: ShellCommand) -> bool:
        """Whether `later` runs only if `command` has succeeded. A command guards itself."""
        if command in self.optional or (command.next and command.operator not in self._passing_on):
            return False
        last = self._last[command]
        runner: ShellCommand | None = later
        while runner:
            if self._last[runner] is last:
                return True
            runner = runner.outer
        # It may decide the exit code of a script, as in `sh -c`.
        return bool(command.outer and not last.next and self.guards(command.outer, later))


def is_checked(command: ShellCommand) -> bool:
    """Whether the line may act on a command's exit code by other means than `&&` after it.

    So it does in `if lint; then`, `lint || exit 1`, `{ lint; } &&`, `lint && (a; b)` and `$?`.
    """
    after = command.next
    if command.words[0] == "if" or not after:
        return command.words[0] == "if"
    if command.operator == "||":
        return after.words[0] in ("exit", "return", "{")
    if command.operator == "&&":
        return len(after.subshells) > len(command.subshells) or after.words[0] == "{"
    tests_exit_code = after.program not in ("echo", "printf") and "$?" in "".join(after.words)
    return after.words[0] == "}" or tests_exit_code


# Finding the program after wrappers and assignments such as `A=1`, `sudo -u app` and `uv run`.

_MAX_LAYERS = 30
_WINDOWS_SUFFIXES = (".exe", ".cmd", ".bat")
_KEYWORDS = frozenset(("if", "then", "elif", "else", "while", "until", "do", "!", "{", "&"))
# A statement that opens with one of these runs no program.
_NOT_PROGRAMS = _KEYWORDS | {"for", "foreach", "select", "fi", "done", "esac", "}"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]]*\])?\+?=")


class _Wrapper:
    """The arguments that a wrapper such as `sudo` takes before the program that it runs.

    `with_value` lists the options that take a value. Where most do, `without_value` lists the
    others instead. `operands` counts its positional arguments, such as the seconds of `timeout`.
    With a word from `disabled_by`, as in `command -v`, it runs nothing.
    """

    def __init__(
        self,
        with_value: str = "",
        operands: int = 0,
        disabled_by: str = "",
        without_value: str = "",
    ) -> None:
        self.operands = operands
        self.disabled_by = disabled_by.split()
        self._with_value = with_value.split()
        self._without_value = without_value.split()

    def takes_value(self, option: str) -> bool:
        if "=" in option or option == "--":
            return False
        if not option.startswith("--"):
            if not option[1:].isalpha():
                return False  # the value is attached, as in `-n5`
            option = f"-{option[-1]}"  # of `-iu`, the last letter decides
        if self._without_value:
            return option not in self._without_value
        return option in self._with_value


_UV = _Wrapper(
    "--with --with-requirements --from --python -p --project --directory --package --extra --group"
    " --env-file --index"
)
_CONTAINER = _Wrapper(
    operands=1,
    without_value="-d -i -t -T -P -q --rm --detach --interactive --tty --init --privileged"
    " --read-only --no-deps --build --service-ports --remove-orphans",
)
_ANY_EXEC = _Wrapper("-p --package")
_SSH = _Wrapper("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w", operands=1)
# By name, or by name and subcommand.
_WRAPPERS = {
    **dict.fromkeys(("nohup", "exec", "builtin", "setsid", "stdbuf", "caffeinate"), _Wrapper()),
    **dict.fromkeys(("corepack", "cross-env", "xcrun", "xvfb-run", "rtk", "rtk proxy"), _Wrapper()),
    **dict.fromkeys(
        ("sudo", "doas"), _Wrapper("-u -g -D --user --group --chdir", disabled_by="-l")
    ),
    **dict.fromkeys(("timeout", "gtimeout"), _Wrapper("-s -k --signal --kill-after", operands=1)),
    **dict.fromkeys(("npx", "bunx", "bun x", "pnpm dlx", "yarn dlx"), _Wrapper("-p --package")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run"), _Wrapper()),
    "coverage run": _Wrapper("--source"),
    "aws-vault exec": _Wrapper("-d --duration", operands=1),
    **dict.fromkeys(("uv run", "uvx"), _UV),
    **dict.fromkeys(("docker exec", "docker run", "podman exec", "podman run"), _CONTAINER),
    **dict.fromkeys(("docker-compose exec", "docker-compose run"), _CONTAINER),
    **dict.fromkeys(("bundle exec", "npm exec", "pnpm exec", "yarn exec"), _ANY_EXEC),
    "command": _Wrapper(disabled_by="-v -V"),
    "env": _Wrapper("-u -C --unset --chdir"),
    "time": _Wrapper("-f -o --format --output"),
    "nice": _Wrapper("-n --adjustment"),
    "watch": _Wrapper("-n --interval"),
    "xargs": _Wrapper(
        "-I -n -P -L -d -a -s --max-args --max-procs --delimiter --arg-file --max-chars"
    ),
    "sshpass": _Wrapper("-p -f"),
    "flock": _Wrapper("-w --timeout --wait", operands=1),
    "wsl": _Wrapper("-d -u --cd --distribution --user"),
    "dotenv": _Wrapper("-e -f"),
    "conda run": _Wrapper("-n -p --name --prefix"),
    "direnv exec": _Wrapper(operands=1),
    "git bisect": _Wrapper(operands=1, disabled_by="start good bad old new skip reset log"),
}
# For most tools, `TOOL run ... -- WORDS` runs the words. These pass them to a project's script.
_SCRIPT_RUNNERS = frozenset(("npm", "pnpm", "yarn", "bun", "deno", "cargo", "go", "dotnet", "mise"))
# Programs in which any option may come before the subcommand.
WITH_SUBCOMMANDS = frozenset(
    ("git", "gh", "npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "cargo", "go", "mise", "make",
     "docker", "docker-compose", "podman", "kubectl", "helm", "terraform", "aws")
)  # fmt: skip
# Options before a subcommand that take the next word: in any program, and in those above.
_GLOBAL_OPTIONS = ("-C", "-c", "-n", "--namespace", "--context", "--profile")
_MORE_GLOBAL_OPTIONS = frozenset(
    ("--git-dir", "--work-tree", "-R", "--repo", "--prefix", "-F", "--filter", "-w", "--workspace",
     "--cwd", "--dir", "--directory", "--project", "-f", "--file", "-p", "--project-name", "-H",
     "--env-file", "--kubeconfig", "--kube-context", "--region")
)  # fmt: skip


def program_name(word: str) -> str:
    """The name of the program that a word runs: `git` for `/usr/bin/git` and `C:\\bin\\Git.exe`."""
    if word.isalnum():  # the usual case
        return word
    name = word.rpartition("/")[2].rpartition("\\")[2]
    return name[:-4].lower() if name.lower().endswith(_WINDOWS_SUFFIXES) else name


def _is_program(word: str) -> bool:
    """Whether a command's first word is a program, and not a keyword, phrase or assignment."""
    is_phrase = " " in program_name(word) and not word.startswith(("./", "/"))
    return word not in _NOT_PROGRAMS and not is_phrase and not is_assignment(word)


def is_assignment(word: str) -> bool:
    return "=" in word and bool(_ASSIGNMENT.match(word))


def _layer_starts(words: list[str]) -> list[int]:
    """The index at which each assignment or wrapper starts, and lastly the program's index.

    `A=1 uv run pytest -q` gives `[0, 1, 3]`.
    """
    starts = [0]
    while len(starts) <= _MAX_LAYERS and len(words) - starts[-1] > 1:
        length = _length_of_wrapper(words[starts[-1] :])
        if not length or starts[-1] + length >= len(words):
            break
        starts.append(starts[-1] + length)
    return starts


def from_subcommand(program: str, arguments: list[str]) -> list[str]:
    """The arguments without the options before a subcommand: `push` for `-C api push`."""
    has_subcommands = program in WITH_SUBCOMMANDS
    index = 0
    while index < len(arguments):
        word = arguments[index]
        if word in _GLOBAL_OPTIONS or (has_subcommands and word in _MORE_GLOBAL_OPTIONS):
            index += 2
        elif word.startswith(("-", "+")) and (has_subcommands or "=" in word):
            index += 1
        elif word == "compose" and program in ("docker", "podman"):  # with options of its own
            return [word, *from_subcommand("docker-compose", arguments[index + 1 :])]
        else:
            return arguments[index:]
    return arguments


def remote_words(ssh_arguments: list[str]) -> list[str]:
    """The command that `ssh` is to run: what comes after its options and its host."""
    return ssh_arguments[_skip_arguments(ssh_arguments, 0, _SSH) :]


def _length_of_wrapper(words: list[str]) -> int:
    """How many of two or more `words` only lead up to another program, or 0 if none do.

    `sudo -u app make` gives 3, `python -m pytest` gives 2, and `make test` gives 0.
    """
    if words[0] in _KEYWORDS or is_assignment(words[0]):
        return 1
    if words[0] == "function":  # and the function's name
        return 2
    name = program_name(words[0])
    if name in _FILE_PRINTERS or name in _SEARCHERS:
        return 0
    if name.rstrip("0123456789.") in ("python", "py") and "-m" in words:
        index = words.index("-m")
        return index + 1 if all(word.startswith("-") for word in words[1:index]) else 0
    arguments = from_subcommand(name, words[1:])
    if name in ("docker", "podman") and arguments[0] in ("compose", "container"):
        arguments = arguments[1:] or arguments  # `docker compose exec` is read as `docker exec`
    subcommand = arguments[0]
    after_subcommand = len(words) - len(arguments) + 1
    if wrapper := _WRAPPERS.get(f"{name} {subcommand}"):
        return _skip_arguments(words, after_subcommand, wrapper)
    if name in _WRAPPERS:
        return _skip_arguments(words, 1, _WRAPPERS[name])
    # An unlisted tool is taken for a wrapper in `TOOL run ... -- PROGRAM` and `TOOL exec PROGRAM`.
    runs_any_program = subcommand in ("exec", "x") or (
        subcommand == "run" and name not in _SCRIPT_RUNNERS
    )
    if runs_any_program and "--" in arguments:
        return words.index("--") + 1
    return _skip_arguments(words, after_subcommand, _ANY_EXEC) if subcommand == "exec" else 0


def _skip_arguments(words: list[str], index: int, wrapper: _Wrapper) -> int:
    """The index of the first word after a wrapper's own arguments, which start at `index`.

    Returns 0 if an argument makes the wrapper run nothing.
    """
    operands = wrapper.operands
    while index < len(words):
        word = words[index]
        if word in wrapper.disabled_by:
            return 0
        if word.startswith("-"):
            index += 2 if wrapper.takes_value(word) else 1
        elif operands:
            operands -= 1
            index += 1
        else:
            break
    return index


# Read-only commands.

_FILE_PRINTERS = frozenset(
    ("cat", "head", "tail", "less", "more", "bat", "sed", "nl", "get-content")
)
_FILE_VIEWERS = frozenset(
    ("awk", "jq", "yq", "diff", "tac", "gc", "type", "git diff", "git show", "git blame")
)
_SUMMARY_FLAG = r"--(?:\w*stat|name-|summary|brief)"  # of a diff that only lists files
# An option of `grep` or `rg` whose value is the next word.
_SEARCH_OPTION = r"""(?x) -[a-zA-Z]*[ABCefgmtT]
  | --(?: i?glob | type(?:-not)? | include | exclude(?:-dir)?
        | color | regexp | max-\w+ | \S*context )
"""
_SEARCHERS = frozenset(("grep", "egrep", "rg", "ag", "ack", "git grep"))
_READERS = _FILE_PRINTERS | frozenset(
    (# They search, filter or list.
     "egrep", "zgrep", "zcat", "awk", "jq", "yq", "sort", "uniq", "cut", "tr", "wc", "diff", "cmp",
     "comm", "xxd", "od", "strings", "base64", "column", "ls", "tree", "find", "fd", "stat", "file",
     "du", "select-object", "get-childitem",
     # Shell builtins and the like. "" is a statement with no program.
     "", "cd", "pwd", "test", "[", "true", "read", "set", "export", "type", "command", "basename",
     "dirname", "date", "sleep", "exit",
     # They show a log, or a repository.
     "docker logs", "kubectl logs", "kubectl describe", "journalctl",
     "git diff", "git show", "git blame", "git status", "git ls-files", "git ls-tree",
     "git cat-file", "git rev-parse", "git rev-list", "git merge-base", "git reflog")
)  # fmt: skip
_VIEWS = ("view", "diff", "list", "show")  # as in `gh pr view` and `git stash show`
# Commands that never run their arguments, so that even unquoted ones are only text.
_TEXT_ONLY = frozenset(
    ("ack", "ag", "echo", "grep", "man", "otto", "printf", "rg", "which", "git grep", "git log",
     "get-help", "select-string", "write-host", "write-output")
)  # fmt: skip


def only_reads(command: ShellCommand) -> bool:
    """Whether a command only prints, searches or moves about. Its redirections are ignored."""
    if command.program == "gh" or command.name == "git stash":
        return any(word in _VIEWS for word in command.arguments[:2])
    return command.is_among(_READERS) or takes_only_text(command)


def takes_only_text(command: ShellCommand) -> bool:
    """Whether all of a command's arguments are only text, as with `echo` and `grep`."""
    return command.is_among(_TEXT_ONLY)


def markdown_read_by(commands: tuple[ShellCommand, ...]) -> list[str]:
    """The markdown files that commands print with `cat` and its like."""
    printers = [command for command in commands if command.is_among(_FILE_PRINTERS)]
    return [word for command in printers for word in command.arguments if word.endswith(".md")]


def _files_shown_by(command: ShellCommand) -> list[str]:
    """The words that may name a file whose text a command shows. A search counts in one file."""
    files = [target for operator, target in command.redirects if operator == "<"]
    arguments, folder = command.arguments, ""
    if command.program == "git":
        folder = arguments[1] if arguments[:1] == ["-C"] and arguments[1:] else ""
        arguments = from_subcommand("git", arguments)[1:]
    if command.is_among(_SEARCHERS):
        files += _searched_paths(arguments)
        if len(files) > 1:
            return []
    elif not command.is_among(_FILE_PRINTERS | _FILE_VIEWERS):
        return []
    elif not any(re.match(_SUMMARY_FLAG, word) for word in arguments):
        files += [word for word in arguments if not word.startswith("-")]
    if command.name == "git show":
        files = [word.rpartition(":")[2] for word in files]  # as in `main:src/a.py`
    files = [name for word in files[:_MAX_WORDS] for name in expand_braces(word)]
    return [os.path.join(folder, word) for word in files[:_MAX_WORDS] if "\0" not in word]


def _searched_paths(arguments: list[str]) -> list[str]:
    """Where `grep` or `rg` looks: `src` for `-t py -n round src`, and for `-e round src`."""
    operands = []
    for previous, word in pairwise(["", *arguments]):
        if not word.startswith("-") and not re.fullmatch(_SEARCH_OPTION, previous):
            operands.append(word)
    has_pattern_option = any(re.match(r"-[a-zA-Z]*[ef]$|--regexp", word) for word in arguments)
    return operands if has_pattern_option else operands[1:]


# Tracking the working folder through a line.

_CD_COMMANDS = frozenset(("cd", "pushd", "popd", "set-location", "push-location", "pop-location"))
_PATH_TAKERS = frozenset(("ls", "tree", "find", "du", "get-childitem", "pytest"))
_FOLDER_FLAGS = ("-C", "--cwd", "--dir", "--directory", "--prefix", "--project", "-chdir")
_MAX_WORDS = 50  # per command, that are considered as paths
_NOT_A_FILE = r"^[\d-]*$|[*\0]"  # the `1` of `2>&1`, or a glob


def folders_of(commands: tuple[ShellCommand, ...], cwd: str) -> Iterator[tuple[ShellCommand, str]]:
    """Each command, with its working folder. That of a `cd` is the one that it leads to."""
    # A subshell has a working folder of its own, and so does a script such as that of `sh -c`.
    # `histories` maps each (outer command, subshells) to its folder history, the current one last.
    histories: dict[tuple[ShellCommand | None, tuple[int, ...]], list[str]] = {(None, ()): [cwd]}
    for command in commands:
        folders = histories[command.outer, ()]
        for depth in range(1, len(command.subshells) + 1):
            inherited = folders[-2:]  # the current folder, and the one that `cd -` returns to
            folders = histories.setdefault((command.outer, command.subshells[:depth]), inherited)
        if command.is_among(_CD_COMMANDS):
            folders.append(_destination(command, folders))
        histories[command, ()] = [folders[-1]]  # where any script that it runs starts
        yield command, folders[-1]


def places_of(
    commands: tuple[ShellCommand, ...], cwd: str
) -> Iterator[tuple[ShellCommand, list[str]]]:
    """Each command, with a list of its working folder and then the paths that it names.

    From /w, the `make` of `cd api && make -C ../web` gets /w/api and /w/api/../web.
    """
    for command, folder in folders_of(commands, cwd):
        named = [] if command.is_among(_CD_COMMANDS) else _paths_named(command, folder)
        yield command, [folder, *named]


def files_touched_by(commands: tuple[ShellCommand, ...], cwd: str) -> list[str]:
    """The paths of the files that commands show or change. One that they show must exist."""
    touched: list[str] = []
    for command, folder in folders_of(commands, cwd):
        shown = [resolve(word, folder) for word in _files_shown_by(command)]
        touched += filter(os.path.isfile, shown)
        changed = [word for word in command.changed_files() if not re.search(_NOT_A_FILE, word)]
        touched += [resolve(word, folder) for word in changed[:_MAX_WORDS]]
    return list(dict.fromkeys(touched))


def _destination(command: ShellCommand, folders: list[str]) -> str:
    """The folder that a `cd` or `popd` leads to. `folders` is the history, the current last."""
    if command.program.lower().startswith("pop") or command.arguments == ["-"]:
        return folders[-2] if len(folders) > 1 else folders[0]
    operands = [word for word in command.arguments if not word.startswith("-")]
    return resolve(operands[0] if operands else "~", folders[-1])


def _paths_named(command: ShellCommand, folder: str) -> list[str]:
    """The files that a command changes or runs, and its other words that are clearly paths.

    Most bare words are not paths: the `test` of `npm test` does not mean a folder of that name.
    """
    paths = [*command.changed_files(), *filter(_has_slash, command.executed_files())]
    words = [piece for word in command.words[:_MAX_WORDS] for piece in word.split("=", 1)]
    takes_only_paths = command.is_among(_PATH_TAKERS)
    for before, word in pairwise(words):
        is_text = " " in word and not os.path.lexists(resolve(word, folder))
        if not is_text and (takes_only_paths or before in _FOLDER_FLAGS or _has_slash(word)):
            paths.append(word)
    return [resolve(path, folder) for path in paths if path and "\0" not in path]


def _has_slash(word: str) -> bool:
    return "/" in word or "\\" in word


def resolve(word: str, folder: str) -> str:
    """The path that a word names in a folder. A variable that is not set stays as it is."""
    path = os.path.expandvars(word.replace("\\", "/"))
    return os.path.join(folder, os.path.expanduser(path))
