"""From the words of a command line to a command and its options."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from otto import __version__
from otto.cli.command import Command
from otto.cli.table import COMMANDS, GROUPS
from otto.errors import OttoError
from otto.files import portable
from otto.layouts import LAYOUTS
from otto.text.display import quoted
from otto.text.nearest import nearest
from otto.text.secrets import mask

_OVERVIEW = """\
Otto keeps a language model's memory as a graph of markdown files.

usage: otto COMMAND [options]
{commands}
examples:
  otto init memory              start a graph
  otto boot memory > prompt.md  what the agent reads as it wakes
  otto wrap --gist "..."        at the end of a session
  otto validate memory --check  in CI

The graph is --dir DIR, else $OTTO_DIR, else the nearest one at . or ./memory, looking upward.
Exit 0: fine. 1: laws are broken, or a tripwire fired. 2: could not run.
`otto COMMAND --help` says more.
"""


class Help(Exception):
    """The user asked for this text, and for nothing to be done."""

    def __init__(self, text: str) -> None:
        self.text = text


class _Parser(argparse.ArgumentParser):
    takes_query = False

    def error(self, message: str) -> NoReturn:
        has_stray_word = message.startswith("unrecognized") and ": -" not in message
        advice = "put a text of several words in quotes, or " if has_stray_word else ""
        raise OttoError(mask(portable(message)), f"{advice}see `{self.prog} --help`")

    def _parse_optional(self, word: str) -> Any:
        """A query may start with a dash, as `--force` does, unless it is one of our flags."""
        is_flag = word.partition("=")[0] in self._option_string_actions
        return super()._parse_optional(word) if is_flag or not self.takes_query else None

    def print_help(self, file: Any = None) -> None:
        raise Help(self.format_help())


def parse(argv: list[str]) -> tuple[Command, str | None, str, dict[str, Any]]:
    """The command, its graph, its output format, and the options for its method."""
    command, rest = _command(argv)
    parser = parser_of(command)
    options = vars(parser.parse_intermixed_args(rest))
    if options.pop("version"):
        raise Help(f"otto {__version__}\n")
    folder, positional = options.pop("dir"), options.pop("DIR", None)
    if folder is not None and positional is not None and folder != positional:
        parser.error("two graphs are named")
    form, as_json = options.pop("format", None), options.pop("json")
    if as_json and form not in (None, "json"):
        parser.error(f"--json and --format {form} disagree")
    options = {key: value for key, value in options.items() if value is not None}
    folder = positional if folder is None else folder
    return command, folder, "json" if as_json else form or "text", options


def parser_of(command: Command) -> argparse.ArgumentParser:
    examples = "\n".join(f"  {line}" for line in command.examples).replace("%", "%%")
    parser = _Parser(
        prog=f"otto {command.name}",
        description=command.summary[0].upper() + command.summary[1:] + ".",
        epilog=f"examples:\n{examples}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=96),
        allow_abbrev=False,
    )
    parser.takes_query = any(name == "query" for name, _ in command.arguments)
    if command.takes_dir:
        parser.add_argument("DIR", nargs="?", help="the graph's folder")
    for name, details in command.arguments:
        parser.add_argument(name, **details)
    if len(command.views) > 1:
        parser.add_argument("--format", choices=["json", *command.views], help="text by default")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--dir", help="the graph's folder; else $OTTO_DIR, else the nearest graph")
    if command.name != "init":
        whose = "the source's" if command.name == "import" else "the folder's"
        parser.add_argument(
            "--layout", choices=list(LAYOUTS), help=f"{whose}, if not the one recognised"
        )
    parser.add_argument("--version", action="store_true", help=argparse.SUPPRESS)
    return parser


def _command(argv: list[str]) -> tuple[Command, list[str]]:
    word = argv[0] if argv else "--help"
    if word == "help" and len(argv) > 1:
        return _command([*argv[1:], "--help"])
    if word in ("-h", "--help", "help"):
        raise Help(_overview())
    if word in ("-V", "--version"):
        raise Help(f"otto {__version__}\n")
    if word in COMMANDS:
        return COMMANDS[word], argv[1:]
    if " ".join(argv[:2]) in COMMANDS:
        return COMMANDS[" ".join(argv[:2])], argv[2:]
    if family := {name: one for name, one in COMMANDS.items() if name.startswith(word + " ")}:
        if {"-h", "--help"} & set(argv):
            raise Help("\n".join(parser_of(one).format_help() for one in family.values()))
        actions = ", ".join(name.split()[1] for name in family)
        raise OttoError(f"`otto {word}` needs one of {actions}", f"see `otto {word} --help`")
    if word.startswith("-"):
        message = f"{quoted(word)} comes before any command"
        raise OttoError(message, "write `otto COMMAND [options]`")
    near = nearest(word, COMMANDS)
    cure = f"did you mean `otto {near}`?" if near else "see `otto --help`"
    raise OttoError(f"{quoted(portable(word))} is not a command", cure)


def _overview() -> str:
    lines = []
    for group, commands in GROUPS.items():
        lines += ["", f"{group}:", *(f"  {one.name:<15} {one.summary}" for one in commands)]
    return _OVERVIEW.format(commands="\n".join([*lines, ""]))
