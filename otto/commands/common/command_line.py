"""Running a command line: parsing its words, and printing its result or its error."""

from __future__ import annotations

import argparse
import os
import re
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from otto import __version__
from otto.commands import COMMAND_NAMES, GROUPS
from otto.commands.common.command import QUERY, Argument, Command, argument, load_command, switch
from otto.commands.common.memory import Memory
from otto.errors import OttoError, reason
from otto.graph.discovery import personal_folder
from otto.graph.files import portable
from otto.text import terminal
from otto.text.display import quoted
from otto.text.names import nearest
from otto.text.secrets import mask

# From the words of a command line to a command and its options.

_FLAG = r"(?s)--?[A-Za-z][\w-]*(?:=.*)?"
_HELP_FLAGS = ("-h", "--help")
_VERSION_LINE = f"otto {__version__}\n"
_EVERYDAY = ("init", "import", "install", "new", "search", "validate", "status")
_OVERVIEW = """\
Otto keeps an agent's memory as a folder of linked markdown files.
The folder is called a graph, and each file in it a node.

usage: otto COMMAND [options]

{commands}
examples:
  otto init                                 start a memory in ./memory
  otto import CLAUDE.md --arm               copy in the instructions that you have
  otto install claude-code                  give it to your agent in every session
  otto validate . --layout instructions     only check CLAUDE.md or AGENTS.md, with no memory

Otto uses the folder in --dir, else in $OTTO_DIR, else . or ./memory, here or in a folder above.
Exit 0: fine. 1: a check failed, or `otto trip` found a warning. 2: could not run.
`otto COMMAND --help` explains a command. `otto help --all` gives a line on each.
"""


class CommandLine(NamedTuple):
    """A parsed command line. `settings` are for `Memory(...)`, and `options` for the command."""

    command: Command
    folder: str | None
    is_personal: bool
    format: str
    settings: dict[str, Any]
    options: dict[str, Any]


class Help(Exception):
    """The user asked for this text, and for nothing to be done."""

    def __init__(self, text: str) -> None:
        self.text = text


class _Parser(argparse.ArgumentParser):
    """A parser that raises where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        raise OttoError(mask(portable(message)), f"see `{self.prog} --help`")

    def print_help(self, file: Any = None) -> None:
        raise Help(self.format_help())


def every_command() -> list[Command]:
    """All the commands, in the order of `otto --help`. This imports nearly all of Otto."""
    return [load_command(name) for name in COMMAND_NAMES]


def parse(argv: list[str]) -> CommandLine:
    command, words = _find_command(argv)
    parser = _parser_of(command)
    values = _parse_words(parser, command, words)
    if values["version"]:
        raise Help(_VERSION_LINE)
    given = [item for item in (*command.arguments, command.layout) if item]
    given = [item for item in given if values[item.keyword] is not None]
    return CommandLine(
        command,
        folder=_chosen_folder(parser, values),
        is_personal=values["personal"],
        format=_chosen_format(parser, values),
        settings={item.keyword: values[item.keyword] for item in given if item.to_memory},
        options={item.keyword: values[item.keyword] for item in given if item.to_command},
    )


def arguments_of(command: Command) -> list[Argument]:
    """A command's own arguments with those that all commands take, in the order of its help."""
    arguments = []
    if command.takes_dir:
        arguments.append(
            argument("DIR", "the memory's folder; the same as --dir", nargs="?", type=str)
        )
    arguments += command.arguments
    if len(command.formats) > 1:
        formats = ["json", *command.formats]
        arguments.append(
            argument(
                "--format", "how to print the result; text by default", choices=formats, type=str
            )
        )
    arguments.append(switch("--json", "print the result as JSON"))
    dir_help = "the memory's folder; by default $OTTO_DIR, else the nearest memory"
    arguments.append(argument("--dir", dir_help, type=str))
    if command.layout:
        arguments.append(command.layout)
    arguments.append(switch("--version", argparse.SUPPRESS))
    arguments.append(switch("--personal", "use your personal memory, which all projects share"))
    return arguments


def _parser_of(command: Command) -> _Parser:
    examples = "\n".join(f"  {line}" for line in command.examples).replace("%", "%%")
    summary = command.summary[0].upper() + command.summary[1:]
    parser = _Parser(
        prog=f"otto {command.name}",
        description=f"{summary}.\n\n{command.details}".rstrip(),
        epilog=f"examples:\n{examples}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=96),
        allow_abbrev=False,
    )
    for item in arguments_of(command):
        parser.add_argument(item.name, **item.details)
    return parser


def _parse_words(parser: _Parser, command: Command, words: list[str]) -> dict[str, Any]:
    """The value of every argument, by keyword. Flags and positional words may be in any order."""
    if QUERY in command.arguments:
        values, extra = parser.parse_known_args(_flags_first(command, words))
    elif "--" in words and any(word.startswith("-") for word in words[words.index("--") + 1 :]):
        # The intermixed parser drops `--`, and then takes what follows for flags.
        values, extra = parser.parse_known_args(_with_dashed_values(command, words))
    else:
        values, extra = parser.parse_known_intermixed_args(_with_dashed_values(command, words))
    if extra:
        cure = f"see `{parser.prog} --help`"
        if not extra[0].startswith("-"):
            cure = f"put a text of several words in quotes, or {cure}"
        raise OttoError(mask(portable(f"unrecognized arguments: {' '.join(extra)}")), cure)
    return vars(values)


def _with_dashed_values(command: Command, words: list[str]) -> list[str]:
    """Join a value that starts with a dash to its flag, or argparse would take it for a flag.

    `--body ---` becomes `--body=---`. A word that looks like a flag stays one, mistyped or not.
    """
    _, with_value = _flag_names(command)
    with_value -= {item.name for item in arguments_of(command) if "nargs" in item.details}
    joined: list[str] = []
    for index, word in enumerate(words):
        if word == "--":
            return joined + words[index:]
        is_dashed_value = word.startswith("-") and not re.fullmatch(_FLAG, word)
        if is_dashed_value and joined and joined[-1] in with_value:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _flag_names(command: Command) -> tuple[set[str], set[str]]:
    """The names of all of a command's flags, and of those that take a value."""
    flags = [item for item in arguments_of(command) if item.is_flag]
    with_value = {flag.name for flag in flags if flag.details.get("action") != "store_true"}
    return {*_HELP_FLAGS, *(flag.name for flag in flags)}, with_value


def _flags_first(command: Command, words: list[str]) -> list[str]:
    """Reorder the words so that argparse takes none for a flag but the command's own.

    `--force --limit 3` becomes `--limit=3 -- --force`. A flag may take one value at most.
    The word after a `--` is never a flag.
    """
    known, with_value = _flag_names(command)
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


def _chosen_folder(parser: _Parser, values: dict[str, Any]) -> str | None:
    folders = {values["dir"], values.get("DIR")} - {None}
    if len(folders) + values["personal"] > 1:
        parser.error("two graphs are named, but only one of DIR, --dir and --personal may be given")
    return folders.pop() if folders else None


def _chosen_format(parser: _Parser, values: dict[str, Any]) -> str:
    chosen = values.get("format")
    if not values["json"]:
        return chosen or "text"
    if chosen not in (None, "json"):
        parser.error(f"--json and --format {chosen} disagree")
    return "json"


def _find_command(argv: list[str]) -> tuple[Command, list[str]]:
    """The command that the first word or two name, and the words after them."""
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
        raise _unknown_command(word)
    if any(flag in argv for flag in _HELP_FLAGS):
        raise Help("\n".join(_parser_of(load_command(name)).format_help() for name in subcommands))
    actions = ", ".join(name.split()[1] for name in subcommands)
    raise OttoError(f"`otto {word}` needs one of {actions}", f"see `otto {word} --help`")


def _unknown_command(word: str) -> OttoError:
    near = nearest(word, COMMAND_NAMES)
    cure = f"did you mean `otto {near}`?" if near else "see `otto --help`"
    return OttoError(f"{quoted(portable(word))} is not a command", cure)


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
    """Every command with its summary, by group."""
    sections = []
    for heading, names in GROUPS.items():
        lines = [f"  {name:<15} {load_command(name).summary}\n" for name in names]
        sections.append(f"{heading}:\n{''.join(lines)}")
    return "\n".join(sections)


# A command's result as JSON.

# `json` is five times slower when it indents, and nobody reads a longer result by eye.
_MAX_ITEMS_TO_INDENT = 1000


def json_of(fields: dict[str, Any]) -> str:
    """The fields as a JSON object: indented, or on one line if its lists are very long."""
    import json  # slow to import, and most runs print text

    items = sum(len(value) for value in fields.values() if isinstance(value, list))
    indent = 2 if items <= _MAX_ITEMS_TO_INDENT else None
    plain = {key: _without_records(value) for key, value in fields.items()}
    return json.dumps(plain, ensure_ascii=False, indent=indent)


def _without_records(value: Any) -> Any:
    """The value with a dict in place of each named tuple, which `json` would write as a list."""
    if isinstance(value, list):
        return [_without_records(item) for item in value]
    if not hasattr(value, "_asdict"):
        return value
    fields = value._asdict()
    for key, field in fields.items():
        if isinstance(field, (list, tuple)):
            fields[key] = _without_records(field)
    return fields


# Running a command line: its result is printed, and any failure becomes one message.

FINE, FOUND, FAILED, INTERRUPTED = 0, 1, 2, 130
_STARTING_COMMANDS = ("init", "import")


def dispatch(argv: list[str]) -> int:
    """Run the command that the words name, and return the exit code."""
    try:
        return _run(argv)
    except OttoError as error:
        failure = error
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        failure = OttoError(place + reason(error), "fix that, then try again")
    except KeyboardInterrupt:
        return INTERRUPTED
    _report(failure, as_json="--json" in argv)
    return FAILED


def _run(argv: list[str]) -> int:
    try:
        call = parse(argv)
    except Help as request:
        terminal.emit([request.text])
        return FINE
    folder = _folder_of(call)
    memory = Memory(
        folder, progress=terminal.ProgressReporter(), with_personal=True, **call.settings
    )
    result = call.command.run(memory, **call.options)
    if result is None:
        return FINE
    terminal.notify(result.notices)
    if call.format == "json":
        terminal.emit(_as_json(result._asdict()))
    else:
        terminal.emit(call.command.formats[call.format](result, memory))
    return FOUND if call.command.fails(result) else FINE


def _folder_of(call: CommandLine) -> str | None:
    """The graph's folder, or None if it is to be looked for."""
    if not call.is_personal:
        return call.command.find_folder(call.folder) if call.command.find_folder else call.folder
    folder = personal_folder()
    if not folder:
        raise OttoError("OTTO_PERSONAL is empty, which turns your own graph off", "unset it")
    if not os.path.isdir(folder) and call.command.name not in _STARTING_COMMANDS:
        raise OttoError("you have no personal graph", "start one with `otto init --personal`")
    return folder


def _report(error: OttoError, as_json: bool) -> None:
    if as_json:
        try:
            terminal.write(sys.stdout, _as_json({"error": error.message, "cure": error.cure}))
            return
        except OSError:
            pass  # stderr may still be open
    terminal.notify([str(error)])


def _as_json(fields: dict[str, Any]) -> Iterable[str]:
    return [json_of(fields), "\n"]
