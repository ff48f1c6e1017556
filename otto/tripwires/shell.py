"""The single commands in a shell line. Nothing is run or expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator

_TOKEN = r"""(?xs)
    (?P<comment> \#[^\n]* )
  | (?P<heredoc> <<-?[ ]* \\? (?P<quote>['"]?) (?P<delimiter>\w[\w-]*) (?P=quote) )
  | (?P<redirect> \d?(?:>>?|<<<|<)&?-? | &>>? )
  | (?P<operator> && | \|\| | \$\( | [;|&()`\n] )
  | (?P<word> (?: '[^']*' | "(?:[^"\\]|\\.)*" | \\. | \$(?!\() | [^\s;|&()<>`\\$] )+ )
"""
# A backslash before a letter is left alone: it is more likely in a Windows path than an escape.
_QUOTED = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(\W)"""
# Words, and pairs of words, that only lead up to the program.
_WRAPPERS = frozenset(
    ("sudo", "doas", "env", "time", "timeout", "nohup", "nice", "exec", "command", "xargs", "watch",
     "if", "then", "elif", "else", "while", "until", "do", "!", "{", "npx", "bunx", "uvx")
)  # fmt: skip
_RUNNERS = frozenset(
    (("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec"),
     ("python", "-m"), ("python3", "-m"))
)  # fmt: skip
_WRAPPER_OPTION = r"-|\d+[smh]?$"  # as in `timeout -v 30s`
_WRAPPER_OPTIONS_WITH_VALUE = ("-u", "-g", "-n", "-I")
_SHELLS = ("sh", "bash", "zsh", "dash", "eval", "ssh")
LONGEST = 100_000  # characters of a line that are looked at
_MOST_NESTING = 3
_MOST_LEADING_WORDS = 30


class Command:
    """One command. In `sudo git 'push' | tee log`, the first has the `program` `git`, the
    `arguments` `["push"]`, and `pipes_to` `tee`.
    """

    def __init__(self, written: list[str], operator: str) -> None:
        self.written = written  # the words as they were typed
        self.words = [_unquote(word) for word in written]
        self.start = _index_of_program(self.words)
        self.program = self.words[self.start].rpartition("/")[2]
        self.arguments = self.words[self.start + 1 :]
        self.operator = operator  # the one that ends the command, such as `&&`
        self.pipes_to = ""
        self.heredoc = ""


def commands_in(line: str, depth: int = 0) -> Iterator[Command]:
    """Every command of a line, also those in `$(...)` and those handed to another shell."""
    for command in _split(line[:LONGEST].replace("\\\n", " ") + "\n"):
        yield command
        if depth < _MOST_NESTING:
            for script in _nested_scripts(command):
                yield from commands_in(script, depth + 1)


def _split(script: str) -> list[Command]:
    """The commands of a script that ends in a newline, without those nested in their words."""
    commands: list[Command] = []
    words: list[str] = []
    delimiters: dict[int, str] = {}  # of this line's here-documents, by their command's index
    pattern = re.compile(_TOKEN)
    position = 0
    while token := pattern.search(script, position):
        position = token.end()
        if token["heredoc"]:
            delimiters[len(commands)] = token["delimiter"]
        elif token["word"] or token["redirect"]:
            words.append(token[0])
        elif token["operator"] and words:
            command = Command(words, token["operator"])
            if commands and commands[-1].operator == "|":
                commands[-1].pipes_to = command.program
            commands.append(command)
            words = []
        if token["operator"] == "\n":
            for index, delimiter in delimiters.items():
                heredoc, position = _read_heredoc(script, position, delimiter)
                if index < len(commands):
                    commands[index].heredoc = heredoc
            delimiters.clear()
    return commands


def _read_heredoc(script: str, start: int, delimiter: str) -> tuple[str, int]:
    """The text of the here-document that begins at `start`, and the position after its end."""
    end = re.compile(rf"(?m)^[ \t]*{delimiter}$").search(script, start)
    if not end:
        return script[start:], len(script)
    return script[start : end.start()], end.end()


def _index_of_program(words: list[str]) -> int:
    """Where the program is, after any wrappers and variables: 3 in `A=1 uv run pytest`."""
    last = len(words) - 1
    index = 0
    while index < min(last, _MOST_LEADING_WORDS):
        word = words[index]
        follows_wrapper = index > 0
        if tuple(words[index : index + 2]) in _RUNNERS:
            index += 2
        elif word in _WRAPPERS or re.match(r"\w+=", word):
            index += 1
        elif follows_wrapper and re.match(_WRAPPER_OPTION, word):
            index += 2 if word in _WRAPPER_OPTIONS_WITH_VALUE else 1
        else:
            break
    return min(index, last)


def _unquote(word: str) -> str:
    """A word without its quotes and escapes."""
    if not any(mark in word for mark in "'\"\\"):
        return word
    return re.sub(_QUOTED, lambda quoted: "".join(quoted.groups("")), word)


def _nested_scripts(command: Command) -> Iterator[str]:
    """The scripts that a command hands to a shell, and those in a quoted `$(...)`."""
    leading = command.words[command.start : command.start + 6]
    if any(word.rpartition("/")[2] in _SHELLS for word in leading):
        yield from (word for word in command.arguments if " " in word)
        yield command.heredoc
    for word in command.written:
        if word[0] != "'" and "$(" in word and "<<" not in word:
            yield from re.findall(r"\$\(([^()]*)\)", word)
