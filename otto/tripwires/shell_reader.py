"""Finding all the commands that a line runs, and the spellings that globs are matched to.

A spelling is one of the equivalent ways to write a command. A phrase is a quoted word with spaces.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from otto.tripwires.shell_command import (
    ShellCommand,
    from_subcommand,
    program_name,
    remote_words,
    takes_only_text,
)
from otto.tripwires.shell_syntax import POSIX, POWERSHELL, Dialect, ShellStatement, statements_in
from otto.tripwires.tool_input import MAX_COMMAND_LENGTH

ECHOES = ("echo", "printf", "write-output")
_MAX_NESTING = 4
# The commonest programs, which run no command that they are given. This only saves time.
_PLAIN_READERS = frozenset(("cat", "cd", "echo", "grep", "head", "ls", "nl", "rg", "sed", "tail"))
_CMDLET = r"[A-Z][a-z]+(?:[A-Z][a-z]+)?-[A-Z][A-Za-z]+"


@lru_cache(maxsize=32)  # several callers parse the same line
def commands_in(line: str, is_powershell: bool = False) -> tuple[ShellCommand, ...]:
    """Every command that a line runs, including nested ones such as those in `sh -c '...'`.

    The line is parsed as POSIX shell, unless it is known to be PowerShell or has a statement that
    only PowerShell could run: a cmdlet such as `Remove-Item`, or `$name = ...`.
    """
    line = line[:MAX_COMMAND_LENGTH]
    if not is_powershell:
        statements = statements_in(line, POSIX)
        if not any(map(_needs_powershell, statements)):
            return tuple(_commands_of(statements, POSIX, outer=None, depth=0))
    return tuple(_commands_of(statements_in(line, POWERSHELL), POWERSHELL, outer=None, depth=0))


def _needs_powershell(statement: ShellStatement) -> bool:
    if not statement.typed_words:
        return False
    first = statement.typed_words[0]
    if first.startswith("$"):  # `$a = 1`, `$a=1` or `$env:A`
        return statement.typed_words[1:2] == ["="] or bool(re.match(r"\$[\w:]+=|\$env:", first))
    return first[0].isupper() and bool(re.fullmatch(_CMDLET, first))


def _commands_of(
    statements: list[ShellStatement], dialect: Dialect, outer: ShellCommand | None, depth: int
) -> Iterator[ShellCommand]:
    """A command for each statement, each followed by the commands nested in it.

    `outer` is the command that runs these statements, if any. A command with no input of its own
    gets the literal text that is piped to it, or else the input that `outer` passes on.
    """
    commands: dict[ShellStatement, ShellCommand] = {}
    for statement in statements:
        command = commands[statement] = ShellCommand(statement, dialect, outer)
        if statement.previous:
            previous = commands[statement.previous]
            previous.next = command
            if previous.operator == "|":
                command.input = command.input or printed_by(previous)
        if outer and not command.input and _passes_input_on(outer):
            command.input = outer.input
        yield command
        if depth < _MAX_NESTING and command.program not in _PLAIN_READERS:
            for inner, inner_dialect in _statements_run_by(command):
                yield from _commands_of(inner, inner_dialect, command, depth + 1)


def printed_by(command: ShellCommand) -> str:
    """The text that a command prints, if it is a literal in the line, as with `echo`."""
    if command.program.lower() in ECHOES:
        return " ".join(word for word in command.arguments if word not in ("-e", "-n"))
    if command.is_string_value:
        return command.words[0]
    return command.input if command.program == "cat" else ""


# Nested scripts and commands, such as the one after `sh -c`.

_POSIX_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "fish"))
_POWERSHELLS = frozenset(("powershell", "pwsh", "invoke-expression", "iex"))
# Commands that run the word after one of these as a script.
_SCRIPT_OPTIONS = {
    "su": ("-c", "--command"),
    "vagrant ssh": ("-c", "--command"),
    "script": ("-c", "--command"),
    "nix-shell": ("--run", "--command"),
    "gcloud compute": ("--command",),
    "git rebase": ("-x", "--exec"),
}
# Commands that run each of their quoted phrases.
_PHRASE_RUNNERS = frozenset(
    ("trap", "parallel", "concurrently", "hyperfine", "heroku run", "adb shell", "tmux send-keys")
)
# Programs that run their quoted arguments and their input, though not as a shell does.
_DATABASE_CLIENTS = frozenset(
    ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "invoke-sqlcmd", "sqlplus", "cqlsh",
     "mongo", "mongosh", "redis-cli", "clickhouse-client", "snowsql", "bq query", "wrangler d1",
     "cockroach sql")
)  # fmt: skip
_SHELLS_AND_CLIENTS = _POSIX_SHELLS | _DATABASE_CLIENTS | _POWERSHELLS | {"ssh"}
_BEFORE_A_COMMAND = ("--", "-c", "-x", "--command")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def _passes_input_on(command: ShellCommand) -> bool:
    """Whether a command's input is data for the commands that it runs, and not their script."""
    return command.input not in ("", _posix_script(command)) and not command.is_among(_POWERSHELLS)


def _statements_run_by(command: ShellCommand) -> Iterator[tuple[list[ShellStatement], Dialect]]:
    """The statements that a command is known to run, and the dialect that they are in."""
    if command.program == "find":
        yield list(_find_actions(command)), command.dialect
    elif command.is_among(_POWERSHELLS):
        yield statements_in(_powershell_script(command), POWERSHELL), POWERSHELL
    elif script := _posix_script(command):
        yield statements_in(script, POSIX), POSIX
    elif command.program not in _SHELLS_AND_CLIENTS:
        yield list(_runner_among_arguments(command)), command.dialect


def _posix_script(command: ShellCommand) -> str:
    """The script that a command passes to a POSIX shell or to cmd, or ""."""
    program = command.program
    arguments = command.arguments
    if program in _POSIX_SHELLS:
        return _script_of_shell(command)
    if program == "eval":
        return " ".join(arguments)
    if command.is_among(_PHRASE_RUNNERS):
        return "\n".join(word for word in arguments if " " in word)
    if program == "ssh":
        return " ".join(remote_words(arguments)) or command.input
    if program == "cmd":
        return _text_after(r"(?i)/+[ck]", arguments)  # `/c` or `/k`
    if program == "git" and "foreach" in arguments and command.name == "git submodule":
        return _text_after("foreach|--recursive", arguments)
    last_wrapper = command.words[command.layer_starts[-2]] if command.program_index else ""
    if last_wrapper in ("watch", "flock"):  # these may take their command as one quoted phrase
        return command.words[-1] if not arguments and " " in command.words[-1] else ""
    options = _SCRIPT_OPTIONS.get(program) or _SCRIPT_OPTIONS.get(command.name, ())
    return "\n".join(word for option, word in pairwise(arguments) if option in options)


def _script_of_shell(command: ShellCommand) -> str:
    """What `sh` runs: the word after `-c`, or its input unless it is given a file."""
    has_script_option = False
    previous = ""
    for word in command.arguments:
        if word == "-n":  # which only checks the syntax
            return ""
        if word == "-s":  # which reads the script from the input
            break
        is_option_value = re.fullmatch(r"-[a-z]*[oO]", previous)  # as in `-o pipefail`
        if re.fullmatch(r"-[a-z]*c[a-z]*", word):  # `-c`, or a group such as `-lc`
            has_script_option = True
        elif not word.startswith(("-", "+")) and not is_option_value:
            return word if has_script_option else ""
        previous = word
    return command.input


def _powershell_script(command: ShellCommand) -> str:
    """What `pwsh` or `Invoke-Expression` runs: its `-Command`, its arguments or its input."""
    arguments = command.arguments
    if script := _text_after(r"(?i)-c(?:ommand)?", arguments):
        return command.input if script == "-" else script
    if arguments and not arguments[0].startswith("-"):
        return " ".join(arguments)
    return command.input


def _text_after(option: str, arguments: list[str]) -> str:
    """The arguments after the first run of words that match the regex `option`, joined."""
    for index, word in enumerate(arguments[:-1]):
        if re.fullmatch(option, word) and not re.fullmatch(option, arguments[index + 1]):
            return " ".join(arguments[index + 1 :])
    return ""


def _runner_among_arguments(command: ShellCommand) -> Iterator[ShellStatement]:
    """The shell or database client that an unknown wrapper runs, as in `mytool sh -c 'make all'`.

    It must be given a script, as a phrase or as input. The `bash` of `--shell bash` is not run.
    """
    has_phrase = command.input or " " in "".join(command.words)
    if not (command.program and has_phrase) or takes_only_text(command):
        return
    for index in range(command.program_index + 1, len(command.words)):
        name = program_name(command.words[index])
        if name not in _SHELLS_AND_CLIENTS:
            continue
        previous = command.words[index - 1]
        is_option_value = previous.startswith("-") and previous not in _BEFORE_A_COMMAND
        has_script = command.input or any(" " in word for word in command.words[index:])
        if has_script and not is_option_value:
            statement = ShellStatement()
            statement.words = command.words[index:]
            statement.typed_words = command.typed_words[index:]
            statement.input = command.input
            yield statement
            return


def _find_actions(command: ShellCommand) -> Iterator[ShellStatement]:
    """What `find` runs: the words from each `-exec` to its `;` or `+`."""
    statement = None
    for word, written in zip(command.words, command.typed_words, strict=True):
        if statement is None:
            statement = ShellStatement() if word in _FIND_ACTIONS else None
        elif word in (";", "+"):
            yield statement
            statement = None
        else:
            statement.words.append(word)
            statement.typed_words.append(written)
    if statement:
        yield statement


# The spellings of a command.

# The interpreters, by what starts a comment in their language.
_COMMENT_MARKS = {
    **dict.fromkeys(("python", "py", "ruby", "perl"), "#"),
    **dict.fromkeys(("node", "bun", "php"), "//"),
}
_CODE_OPTIONS = ("-c", "-e", "-r", "--eval")
# A comment or a string literal. `call` is set if the string is passed to a function that runs it.
_TEXT_IN_CODE = r"""(?sx)
    (?P<call> (?: system | exec\w* | run | [pP]open | call | check_\w+ | query | spawn\w* | text )
              \(\s*f? )?
    (?<!\\)
    (?: \"\"\".*?\"\"\" | '''.*?''' | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `[^`]*`
      | (?<!\S) COMMENT [^\n]* )
"""
# How an absolute or explicitly relative path starts: `/`, `~/`, `../`, `$HOME/` or `C:\`.
_PATH_START = r"(?:[~.]{0,2}|\$\{?\w+\}?|\$\(\)|[A-Za-z]:)[/\\]"
_NAME_BEFORE_VALUE = r"[\w-]+="
_SPACE = re.compile(r"\s")


def spellings_of(command: ShellCommand) -> set[str]:
    """The equivalent ways to write a command, with quoted phrases emptied.

    They start at each wrapper, and come with and without redirections. Those of `sudo /bin/git -C
    api commit -m "Drop it"` include `git -C api commit -m ""` and `git commit -m ""`.

    The paths of changed files are not emptied. SQL and inline scripts are given on one line, and
    are appended if they came as input.
    """
    if command.is_string_value:
        return {'""'}
    code = code_run_by(command)
    paths = [file for file in command.changed_files() if "/" in file or "\\" in file]
    verbatim = {*code, *paths}
    words = [word if word in verbatim else emptied_if_phrase(word) for word in command.words]
    spellings = {" ".join(form) for form in _forms(words, command.layer_starts)}
    suffixes = _redirect_suffixes(command)
    spellings |= {f"{spelling} {suffix}".strip() for spelling in spellings for suffix in suffixes}
    for source, one_line in code.items():
        spellings = {spelling.replace(source, one_line) for spelling in spellings}
        if source == command.input:
            spellings |= {f"{spelling} {one_line}" for spelling in spellings}
    return spellings


def spellings_as_typed(command: ShellCommand) -> set[str]:
    """Like `spellings_of`, but with quoted text intact and without redirections."""
    return {" ".join(form) for form in _forms(command.typed_words, command.layer_starts)}


def emptied_if_phrase(word: str) -> str:
    """The word, or `""` for a phrase. `-m=a b` gives `-m=""`, but the path `/a b` gives `/a_b`."""
    if not _SPACE.search(word):
        return word
    if "\n" not in word and re.match(_PATH_START, word):
        return _SPACE.sub("_", word)
    name = re.match(_NAME_BEFORE_VALUE, word)
    return f'{name[0]}""' if name else '""'


def _redirect_suffixes(command: ShellCommand) -> set[str]:
    """A command's redirections and trailing `&`, written both as `2>log` and as `2> log`."""
    suffixes = set()
    for gap in ("", " "):
        words = [f"{operator}{gap}{target}".strip() for operator, target in command.redirects]
        if command.operator == "&":
            words.append("&")
        suffixes.add(" ".join(words))
    return suffixes - {""}


def _forms(words: list[str], layers: list[int]) -> Iterator[list[str]]:
    """The words from each layer on, in up to three forms.

    For example: `/bin/git -C api push`, `git -C api push` and `git push`.
    """
    for start in layers:
        program, *arguments = words[start:]
        yield [program, *arguments]
        if "=" not in program:
            yield [program_name(program), *arguments]
            yield [program_name(program), *from_subcommand(program_name(program), arguments)]


def code_run_by(command: ShellCommand) -> dict[str, str]:
    """Maps each SQL text or inline script that a command runs to a one-line form for matching.

    A script loses its comments and strings: `python -c "print('hi')"` maps to `print("")`.
    """
    if command.is_among(_DATABASE_CLIENTS):
        sources = [*filter(_SPACE.search, command.arguments), command.input]
        return {source: " ".join(source.split()) for source in sources if source}
    if comment := _COMMENT_MARKS.get(command.program.rstrip("0123456789.")):
        return {source: _without_strings(source, comment) for source in _inline_code(command)}
    return {}


def _inline_code(interpreter: ShellCommand) -> list[str]:
    """The code after `-c` or `-e`, or else the input. Empty if a script file is given."""
    arguments = interpreter.arguments
    for index, word in enumerate(arguments):
        if word in _CODE_OPTIONS:
            return [code for code in arguments[index + 1 : index + 2] if code]
        if word == "-":  # which reads the code from the input
            break
        if not word.startswith("-"):
            return []
    return [interpreter.input] if interpreter.input else []


def _without_strings(code: str, comment_mark: str) -> str:
    """The code on one line, with `""` for each comment and each string that no call runs."""
    pattern = _TEXT_IN_CODE.replace("COMMENT", re.escape(comment_mark))
    stripped = re.sub(pattern, lambda text: text[0] if text["call"] else '""', code)
    return " ".join(stripped.split())
