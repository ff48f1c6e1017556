"""The command line of a hook: writing one that every shell reads alike, and parsing it again."""

import os
import re
import shlex
import shutil
import sys
from typing import NamedTuple

from otto.graph.discovery import find_memory, personal_folder
from otto.hosts.known import HOSTS

_PACKAGE_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_NEEDS_NO_QUOTES = r"[\w+=:./-]+"
# One shell word in which nothing expands, made of bare, single-quoted and double-quoted parts.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"[^"$`\\]*")+"""
_HOST = "|".join(map(re.escape, HOSTS))
# Before a local hook of Claude Code, this saves starting Python where the shared hooks run too.
UNLESS_SHARED = 'grep -qs "otto hook" "$CLAUDE_PROJECT_DIR/.claude/settings.json" || '
# A line as `install` writes it, with no shell syntax but that, and that of `Host.fail_open`.
_OUR_LINE = (
    rf"\(?(?:{re.escape(UNLESS_SHARED)})?(?P<program>{_WORD}(?: {_WORD})?) hook (?:{_HOST})"
    rf"(?P<flags>(?: --(?:recall|local|personal|subfolder)| --(?:dir|layout|room|part) {_WORD})*)"
    r"(?: ; exit 0| \|\| cd \.\))?"
)


class HookLine(NamedTuple):
    """The words that run Otto, and the flags of `otto hook`."""

    program: list[str]
    flags: list[str]

    @property
    def has_machine_path(self) -> bool:
        return any(map(os.path.isabs, self.program + self.flags))

    def value_of(self, flag: str) -> str | None:
        return self.flags[self.flags.index(flag) + 1] if flag in self.flags else None

    def graph_from(self, project: str) -> str | None:
        """The real path of the graph that this hook uses when run in `project`, or None."""
        if named := self.value_of("--dir"):
            folder: str | None = os.path.join(project, named)
        elif "--personal" in self.flags:
            folder = personal_folder()
        else:
            folder = find_memory(project, None)
        return os.path.realpath(folder) if folder else None


def format_line(words: list[str]) -> str:
    """A program and its arguments as one line.

    PowerShell takes a line that opens with a quote for a string, and prints it. So the program's
    quotes open after its first slash, as in `C:/"My Tools/otto.exe"`.
    """
    program, *arguments = words
    if "/" in program:
        top, rest = program.split("/", 1)
        program = f"{top}/{_quoted(rest)}"
    return " ".join([program, *map(_quoted, arguments)])


def parse_line(line: str) -> HookLine | None:
    """The parts of a line, or None unless it is exactly of a form that `install` writes."""
    match = re.fullmatch(_OUR_LINE, line)
    if not match or not is_otto(program := shlex.split(match["program"])):
        return None
    return HookLine(program, shlex.split(match["flags"]))


def is_otto(program: list[str]) -> bool:
    """Whether these words are the `otto` script, or a Python and Otto's package folder."""
    first, *rest = program
    if re.search(r"(?i)(?:^|[/\\])otto(?:\.exe)?$", first):
        return not rest
    is_python = os.path.basename(first).lower().startswith("py")
    return is_python and len(rest) == 1 and rest[0].endswith("/otto")


def _quoted(word: str) -> str:
    """The word, quoted if need be. Double quotes are preferred, since cmd has no others."""
    if re.fullmatch(_NEEDS_NO_QUOTES, word):
        return word
    if re.search(r'["$`\\%!“”„]', word):  # special between double quotes in some shell
        return "'" + word.replace("'", "'\"'\"'") + "'"
    return f'"{word}"'


def own_program() -> list[str]:
    """The words that run this copy of Otto, whatever is on the PATH."""
    script = shutil.which("otto", path=os.path.dirname(sys.executable))
    words = [script] if script else [sys.executable, _PACKAGE_FOLDER]
    return [word.replace(os.sep, "/") for word in words]


def is_always_on_path() -> bool:
    """Whether `otto` is found with no virtual environment active, as after `pipx install`."""
    folders = [
        folder
        for folder in os.get_exec_path()
        if not os.path.isfile(os.path.join(folder, os.pardir, "pyvenv.cfg"))
    ]
    return shutil.which("otto", path=os.pathsep.join(folders)) is not None
