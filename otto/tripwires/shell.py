"""The single commands in a shell line. Nothing is run or expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = r"""(?xs)
    (?P<comment> \#[^\n]* )
  | (?P<heredoc> <<-?[ ]* \\? (?P<mark>['"]?) (?P<end>\w[\w-]*) (?P=mark) )
  | (?P<redirect> \d?(?:>>?|<<<|<)&?-? | &>>? )
  | (?P<gap> && | \|\| | \$\( | [;|&()`\n] )
  | (?P<word> (?: '[^']*' | "(?:[^"\\]|\\.)*" | \\. | \$(?!\() | [^\s;|&()<>`\\$] )+ )
"""
# Words that only lead up to the command, and the options of theirs that take a value.
_WRAPPERS = frozenset(
    ("sudo", "doas", "env", "time", "timeout", "nohup", "nice", "exec", "command", "xargs", "watch",
     "if", "then", "elif", "else", "while", "until", "do", "!", "{", "npx", "bunx", "uvx")
)  # fmt: skip
_RUNNERS = frozenset(
    (("uv", "run"), ("poetry", "run"), ("pipenv", "run"), ("bundle", "exec"), ("pnpm", "exec"),
     ("python", "-m"), ("python3", "-m"))
)  # fmt: skip
_VALUED = ("-u", "-g", "-n", "-I")
_OPTION = r"-|\d+[smh]?$"  # of a wrapper, as in `timeout -v 30s`
_SHELLS = ("sh", "bash", "zsh", "dash", "eval", "ssh")
LONGEST = 100_000  # characters of a line that are looked at
_DEEPEST = 3
_MOST_LEADING = 30


class Command(NamedTuple):
    """One command. `words` have no quotes; `written` are the same as they were typed."""

    words: list[str]
    written: list[str]
    start: int  # of the program, after any `sudo` and `NAME=value`
    pipes_to: str  # the program that reads its output, if one does
    heredoc: str

    @property
    def program(self) -> str:
        return self.words[self.start].rpartition("/")[2]

    @property
    def arguments(self) -> list[str]:
        return self.words[self.start + 1 :]


def commands_in(line: str, depth: int = 0) -> Iterator[Command]:
    """Every command, also those in `$(...)` and those handed to another shell."""
    split = _split(line[:LONGEST].replace("\\\n", " "))
    plain = [_command(written, heredoc) for written, _, heredoc in split]
    for place, command in enumerate(plain):
        is_piped = split[place][1] == "|" and place + 1 < len(plain)
        yield command._replace(pipes_to=plain[place + 1].program if is_piped else "")
        for script in _scripts(command) if depth < _DEEPEST else ():
            yield from commands_in(script, depth + 1)


def _split(line: str) -> list[tuple[list[str], str, str]]:
    """Each command's words, the operator after it, and its here-document."""
    commands: list[tuple[list[str], str, str]] = []
    words: list[str] = []
    awaited: dict[int, str] = {}  # by command, the word that will end its here-document
    pattern, line, at = re.compile(_TOKEN), line + "\n", 0
    while token := pattern.search(line, at):
        at = token.end()
        if token["heredoc"]:
            awaited[len(commands)] = token["end"]
        elif token["word"] or token["redirect"]:
            words.append(token[0])
        elif token["gap"] and words:
            commands.append((words, token[0], ""))
            words = []
        while token["gap"] == "\n" and awaited:
            place = min(awaited)
            end = re.compile(rf"(?m)^[ \t]*{awaited.pop(place)}$|\Z").search(line, at)
            if end and place < len(commands):
                commands[place] = (*commands[place][:2], line[at : end.start()])
            at = end.end() if end else at
    return commands


def _command(written: list[str], heredoc: str) -> Command:
    words, start = list(map(_unquoted, written)), 0
    while start < min(len(words) - 1, _MOST_LEADING):
        word = words[start]
        if tuple(words[start : start + 2]) in _RUNNERS or (start and word in _VALUED):
            start += 2
        elif word in _WRAPPERS or re.match(r"\w+=", word) or (start and re.match(_OPTION, word)):
            start += 1
        else:
            break
    return Command(words, written, min(start, len(words) - 1), "", heredoc)


def _unquoted(word: str) -> str:
    # A backslash before a letter is more likely in a Windows path than an escape.
    pieces = r"""(?s)'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(\W)"""
    return re.sub(pieces, lambda found: "".join(found.groups("")), word)


def _scripts(command: Command) -> Iterator[str]:
    leading = command.words[command.start : command.start + 6]
    if any(word.rpartition("/")[2] in _SHELLS for word in leading):
        yield from (word for word in command.arguments if " " in word)
        yield command.heredoc
    for word in command.written:
        if word[0] != "'" and "$(" in word and "<<" not in word:
            yield from re.findall(r"\$\(([^()]*)\)", word)
