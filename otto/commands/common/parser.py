"""Parsing a command line with argparse, and all the help texts."""

import argparse
import re
from itertools import islice
from typing import Any, NoReturn

from otto import __version__
from otto.commands import COMMAND_NAMES, GROUPS
from otto.commands.common.command import QUERY, Command, Help, arguments_of, load_command
from otto.errors import OttoError
from otto.graph.files import portable
from otto.text.display import quoted
from otto.text.names import nearest
from otto.text.secrets import mask

_FLAG_PATTERN = r"(?s)--?[A-Za-z][\w-]*(?:=.*)?"
_HELP_FLAGS = ("-h", "--help")
_VERSION_LINE = f"otto {__version__}\n"
_EVERYDAY = ("install", "init", "import", "new", "search", "validate", "status")
_OVERVIEW = """\
Otto keeps an agent's memory as a folder of linked markdown files.
The folder is called a graph, and each file in it a node.

usage: otto COMMAND [options]

{commands}
examples:
  otto install                              start a memory, and connect your agents
  otto search "connection refused"          look something up in it
  otto validate . --layout instructions     only check CLAUDE.md or AGENTS.md, with no memory

Otto uses the folder in --dir, else in $OTTO_DIR, else . or ./memory, here or in a folder above.
Exit 0: fine. 1: a check failed, or `otto trip` found a warning. 2: could not run.
`otto COMMAND --help` explains a command. `otto help --all` gives a line on each.
"""


class _Parser(argparse.ArgumentParser):
    """A parser that raises where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        raise OttoError(mask(portable(message)), f"see `{self.prog} --help`")

    def print_help(self, file: Any = None) -> None:
        raise Help(self.format_help())


def parse_fully(argv: list[str]) -> tuple[Command, dict[str, Any]]:
    """The command, and the value of each of its arguments by keyword. May raise `Help`."""
    command, words = _find_command(argv)
    values = _parse_words(_parser_of(command), command, words)
    if values["version"]:
        raise Help(_VERSION_LINE)
    return command, values


def _parser_of(command: Command) -> _Parser:
    """The argparse parser for one command. An argument with no help text is hidden."""
    examples = "\n".join(f"  {line}" for line in command.examples)
    examples = examples.replace("%", "%%")  # argparse treats its help as a format string
    summary = command.summary[0].upper() + command.summary[1:]
    parser = _Parser(
        prog=f"otto {command.name}",
        description=f"{summary}.\n\n{command.details}".rstrip(),
        epilog=f"examples:\n{examples}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=96),
        allow_abbrev=False,
    )
    for item in arguments_of(command):
        details: dict[str, Any] = item.details | {"help": item.details["help"] or argparse.SUPPRESS}
        parser.add_argument(item.name, **details)
    return parser


def _parse_words(parser: _Parser, command: Command, words: list[str]) -> dict[str, Any]:
    """The value of every argument, by keyword. Flags and positional words may be in any order."""
    after_double_dash = words[words.index("--") + 1 :] if "--" in words else []
    if any(item.name == QUERY.name for item in command.arguments):  # it may look like a flag
        values, extra = parser.parse_known_args(_flags_first(command, words))
    elif any(word.startswith("-") for word in after_double_dash):
        # The intermixed parser drops `--`, and then takes what follows for flags.
        values, extra = parser.parse_known_args(_join_dashed_values(command, words))
    else:
        values, extra = parser.parse_known_intermixed_args(_join_dashed_values(command, words))
    if extra:
        cure = f"see `{parser.prog} --help`"
        if not extra[0].startswith("-"):
            cure = f"put a text of several words in quotes, or {cure}"
        raise OttoError(mask(portable(f"unrecognized arguments: {' '.join(extra)}")), cure)
    return vars(values)


def _join_dashed_values(command: Command, words: list[str]) -> list[str]:
    """Join a value that starts with a dash to its flag, or argparse would take it for a flag.

    `--body ---` becomes `--body=---`. A word that looks like a flag stays one, mistyped or not.
    """
    flags = [item for item in arguments_of(command) if item.is_flag]
    with_value = {flag.name for flag in flags if not flag.is_switch and "nargs" not in flag.details}
    joined: list[str] = []
    for index, word in enumerate(words):
        if word == "--":
            return joined + words[index:]
        is_dashed_value = word.startswith("-") and not re.fullmatch(_FLAG_PATTERN, word)
        if is_dashed_value and joined and joined[-1] in with_value:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _flags_first(command: Command, words: list[str]) -> list[str]:
    """Put the command's own flags first, and all other words after `--`, as positionals.

    This lets a query start with a dash: `--force --limit 3` becomes `--limit=3 -- --force`.
    A flag takes one value at most. A `--` in `words` makes only the next word a positional.
    """
    flags = [item for item in arguments_of(command) if item.is_flag]
    known = {*_HELP_FLAGS, *(flag.name for flag in flags)}
    with_value = {flag.name for flag in flags if not flag.is_switch}
    options: list[str] = []
    positionals: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            positionals += islice(remaining, 1)
        elif word.partition("=")[0] in known:
            options.append(word)
        elif options and options[-1] in with_value:
            options[-1] += f"={word}"
        else:
            positionals.append(word)
    return [*options, "--", *positionals] if positionals else options


def _find_command(argv: list[str]) -> tuple[Command, list[str]]:
    """The command that the first word or two name, and the remaining words.

    Raises `Help` if the words ask for the overview or the version instead.
    """
    word = argv[0] if argv else "--help"
    if word in ("help", *_HELP_FLAGS) and argv[1:] == ["--all"]:
        raise Help(_OVERVIEW.format(commands=_full_listing()))
    if word == "help" and len(argv) > 1:
        return _find_command([*argv[1:], "--help"])
    if word in ("help", *_HELP_FLAGS):
        raise Help(_OVERVIEW.format(commands=_short_listing()))
    if word in ("-V", "--version"):
        raise Help(_VERSION_LINE)
    if word.startswith("-"):
        message = f"{quoted(word)} comes before any command"
        raise OttoError(message, "write `otto COMMAND [options]`")
    for length in (1, 2):
        if (name := " ".join(argv[:length])) in COMMAND_NAMES:
            return load_command(name), argv[length:]
    subcommands = [name for name in COMMAND_NAMES if name.startswith(f"{word} ")]
    if not subcommands:
        near = nearest(word, COMMAND_NAMES)
        cure = f"did you mean `otto {near}`?" if near else "see `otto --help`"
        raise OttoError(f"{quoted(portable(word))} is not a command", cure)
    if any(flag in argv for flag in _HELP_FLAGS):
        raise Help("\n".join(_parser_of(load_command(name)).format_help() for name in subcommands))
    actions = ", ".join(name.split()[1] for name in subcommands)
    raise OttoError(f"`otto {word}` needs one of {actions}", f"see `otto {word} --help`")


def _short_listing() -> str:
    """The everyday commands with their summaries, then only the names of the others."""
    listing = "everyday commands:\n"
    for name in _EVERYDAY:
        listing += f"  {name:<9} {load_command(name).summary}\n"
    listing += "\nother commands:\n"
    for heading, names in GROUPS.items():
        # `ledger add` and `ledger show` are listed once, as `ledger`.
        others = dict.fromkeys(name.split()[0] for name in names if name not in _EVERYDAY)
        listing += f"  {heading + ':':<18} {', '.join(others)}\n"
    return listing


def _full_listing() -> str:
    sections = []
    for heading, names in GROUPS.items():
        lines = [f"  {name:<15} {load_command(name).summary}\n" for name in names]
        sections.append(f"{heading}:\n{''.join(lines)}")
    return "\n".join(sections)
