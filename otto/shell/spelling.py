"""The ways in which one command can be written out, with the parts that are only text left empty.

`sudo /bin/git -C api commit -m "Drop it"` is also `git -C api commit -m ""` and `git commit -m ""`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.shell.command import Command
from otto.shell.wrappers import from_subcommand, program_name

# Programs that run their quoted arguments and their input, though not as a shell does.
_DATABASE_CLIENTS = frozenset(
    ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "invoke-sqlcmd", "sqlplus", "cqlsh",
     "mongo", "mongosh", "redis-cli", "clickhouse-client", "snowsql", "bq query", "wrangler d1")
)  # fmt: skip
_INTERPRETERS = frozenset(("python", "py", "node", "ruby", "perl", "php"))
_CODE_OPTIONS = ("-c", "-e", "-r", "--eval")
# In a program, a comment is text. So is a string, unless it is handed to a call that runs it.
_TEXT_IN_CODE = r"""(?sx)
    (?P<call> (?: system | exec\w* | run | [pP]open | call | check_\w+ | query | spawn\w* )
              \(\s*f? )?
    (?: \"\"\".*?\"\"\" | '''.*?''' | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `[^`]*`
      | (?<!\S) (?:\#|//) [^\n]* )
"""
_PATH_START = r"(?:[~.]{0,2}|\$\{?\w+\}?|\$\(\)|[A-Za-z]:)[/\\]"
_NAME_OF_VALUE = r"[\w-]+="
_SPACE = re.compile(r"\s")


def spellings_of(command: Command) -> set[str]:
    """The command from each of its wrappers on, with and without its redirections."""
    code = code_run_by(command)
    words = [word if word in code else without_text(word) for word in command.words]
    spellings = {" ".join(form) for form in _forms(words, command.layers)}
    endings = [" ".join(filter(None, redirect)) for redirect in command.redirects]
    if command.operator == "&":
        endings.append("&")
    if endings:
        spellings |= {" ".join([spelling, *endings]).strip() for spelling in spellings}
    for source, running in code.items():
        spellings = {spelling.replace(source, running) for spelling in spellings}
        if source == command.input:
            spellings |= {f"{spelling} {running}" for spelling in spellings}
    return spellings


def spellings_as_typed(command: Command) -> set[str]:
    """The command from each of its wrappers on, with its quotes and all that is in them."""
    return {" ".join(form) for form in _forms(command.written, command.layers)}


def without_text(word: str) -> str:
    """A word, or `""` if it is a phrase. A path stays, with `_` for each of its spaces."""
    if not _SPACE.search(word):
        return word
    if "\n" not in word and re.match(_PATH_START, word):
        return _SPACE.sub("_", word)
    name = re.match(_NAME_OF_VALUE, word)
    return f'{name[0]}""' if name else '""'


def _forms(words: list[str], layers: list[int]) -> Iterator[list[str]]:
    """The words from each layer on: as they are, with a bare program, and from a subcommand."""
    for start in layers:
        program, *arguments = words[start:]
        yield [program, *arguments]
        if "=" not in program:
            yield [program_name(program), *arguments]
            yield [program_name(program), *from_subcommand(arguments)]


def code_run_by(command: Command) -> dict[str, str]:
    """The arguments and input that a program runs, each with what of it is not only text."""
    if command.is_among(_DATABASE_CLIENTS):
        sources = [word for word in [*command.arguments, command.input] if _SPACE.search(word)]
        return {source: " ".join(source.split()) for source in sources}
    if command.program.rstrip("0123456789.") in _INTERPRETERS:
        return {source: _without_strings(source) for source in _program_given_to(command)}
    return {}


def _program_given_to(interpreter: Command) -> list[str]:
    """The code after `-c` or `-e`, or else the input, unless a file is named to be run."""
    arguments = interpreter.arguments
    for index, word in enumerate(arguments):
        if word in _CODE_OPTIONS:
            return [code for code in arguments[index + 1 : index + 2] if code]
        if word == "-":
            break
        if not word.startswith("-"):
            return []
    return [interpreter.input] if interpreter.input else []


def _without_strings(code: str) -> str:
    running = re.sub(_TEXT_IN_CODE, lambda text: text[0] if text["call"] else '""', code)
    return " ".join(running.split())
