"""The ways in which one command can be written out, with the parts that are only text left empty.

`sudo /bin/git -C api commit -m "Drop it"` is also `git -C api commit -m ""` and `git commit -m ""`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.shell.command import Command
from otto.shell.wrappers import from_subcommand, program_name

# Programs that run their quoted arguments and their input, though not as a shell does.
DATABASE_CLIENTS = frozenset(
    ("psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd", "invoke-sqlcmd", "sqlplus", "cqlsh",
     "mongo", "mongosh", "redis-cli", "clickhouse-client", "snowsql", "bq query", "wrangler d1",
     "cockroach sql")
)  # fmt: skip
# The interpreters, by what starts a comment in their language.
_COMMENT_MARKS = {
    **dict.fromkeys(("python", "py", "ruby", "perl"), "#"),
    **dict.fromkeys(("node", "bun", "php"), "//"),
}
_CODE_OPTIONS = ("-c", "-e", "-r", "--eval")
# In a program, a comment is text. So is a string, unless it is handed to a call that runs it.
_TEXT_IN_CODE = r"""(?sx)
    (?P<call> (?: system | exec\w* | run | [pP]open | call | check_\w+ | query | spawn\w* | text )
              \(\s*f? )?
    (?<!\\)
    (?: \"\"\".*?\"\"\" | '''.*?''' | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' | `[^`]*`
      | (?<!\S) COMMENT [^\n]* )
"""
_PATH_START = r"(?:[~.]{0,2}|\$\{?\w+\}?|\$\(\)|[A-Za-z]:)[/\\]"
_NAME_OF_VALUE = r"[\w-]+="
_SPACE = re.compile(r"\s")


def spellings_of(command: Command) -> set[str]:
    """The command from each of its wrappers on, with and without its redirections."""
    if command.is_value:
        return {'""'}
    code = code_run_by(command)
    paths = [file for file in command.changed_files() if "/" in file or "\\" in file]
    whole = {*code, *paths}
    words = [word if word in whole else without_text(word) for word in command.words]
    spellings = {" ".join(form) for form in _forms(words, command.layers)}
    endings = _endings(command)
    spellings |= {f"{spelling} {ending}".strip() for spelling in spellings for ending in endings}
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


def _endings(command: Command) -> set[str]:
    """Its redirections, as `2>log` and as `2> log`, and its `&`."""
    endings = set()
    for gap in ("", " "):
        words = [f"{operator}{gap}{target}".strip() for operator, target in command.redirects]
        if command.operator == "&":
            words.append("&")
        endings.add(" ".join(words))
    return endings - {""}


def _forms(words: list[str], layers: list[int]) -> Iterator[list[str]]:
    """The words from each layer on: as they are, with a bare program, and from a subcommand."""
    for start in layers:
        program, *arguments = words[start:]
        yield [program, *arguments]
        if "=" not in program:
            yield [program_name(program), *arguments]
            yield [program_name(program), *from_subcommand(program_name(program), arguments)]


def code_run_by(command: Command) -> dict[str, str]:
    """The arguments and input that a program runs, each with what of it is not only text."""
    if command.is_among(DATABASE_CLIENTS):
        sources = [*filter(_SPACE.search, command.arguments), command.input]
        return {source: " ".join(source.split()) for source in sources if source}
    if comment := _COMMENT_MARKS.get(command.program.rstrip("0123456789.")):
        return {source: _without_strings(source, comment) for source in _program_given_to(command)}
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


def _without_strings(code: str, comment_mark: str) -> str:
    pattern = _TEXT_IN_CODE.replace("COMMENT", re.escape(comment_mark))
    running = re.sub(pattern, lambda text: text[0] if text["call"] else '""', code)
    return " ".join(running.split())
