"""An action as a tripwire sees it: the commands it runs, the files it changes, what it does."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.errors import OttoError
from otto.tripwires.shell import LONGEST, Command, commands_in

# Commands that only speak of things: whatever is in their arguments is not being done.
_SPEAKERS = "ack, ag, echo, grep, man, otto, printf, rg, which, git grep, git log"
# Commands whose arguments name things that they leave alone, such as a file or a branch.
_LOOKERS = """
awk, bat, cat, cd, diff, fd, find, head, jq, less, ls, pytest, read, stat, tail, tree, view, wc,
gh issue, gh pr, git add, git blame, git branch, git checkout, git commit, git diff, git show,
git stash, git status, git switch, git tag,
kubectl describe, kubectl get, kubectl logs, docker logs
"""
_SPEAKING, _LOOKING = (
    {name.strip() for name in names.split(",")} for names in (_SPEAKERS, _LOOKERS)
)
_EDITORS = frozenset(
    ("edit", "write", "change", "modify", "update", "delete", "vi", "vim", "nvim", "nano", "code",
     "tee", "touch", "rm", "mv")
)  # fmt: skip
_REHEARSAL = r"(--help|--dry-run)(?:=(?!none$|false$).*)?"
_VALUED = ("-C", "-c", "-n", "--namespace", "--context", "--profile")
_PATH = r"\S*[/.\\]\S*|(?:/|[A-Za-z]:\\)(?:(?! -)[^\n;|&]){0,1000}[/\\][^/\\]*\.\w+"


class Action:
    """A command line, a path, or an intent in plain words."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise OttoError("the action is empty", "give a command, a path or an intent")
        if len(text) > LONGEST:
            raise OttoError(f"the action is over the limit of {LONGEST:,} characters", "shorten it")
        self.text = text.strip()
        self.is_path = _is_path(self.text)
        self.commands = list(commands_in(self.text))

    def spellings(self, glob: str) -> Iterator[str]:
        """Each command as this glob may have it: with and without quotes, wrappers and options."""
        for command in self.commands:
            if all(flag in glob for flag in _rehearsal_flags(command)):
                yield from _spellings(command, glob.lstrip("*").partition(" ")[0])
        if re.search(r"[|;&]", glob):  # a glob over a pipeline, such as `curl * | sh`
            yield " ".join(self.text.split())

    def paths(self) -> Iterator[str]:
        """The files that the action is, runs or changes, each also from every folder above it."""
        files = [self.text] if self.is_path else []
        for command in self.commands:
            files += [*_changed_files(command), *_scripts(command)]
        for parts in (file.replace("\\", "/").split("/")[-30:] for file in files):
            yield from ("/".join(parts[depth:]) for depth in range(len(parts)))

    def deeds(self) -> Iterator[list[str]]:
        """For each command, the words that say what it does, its program and subcommand first."""
        for command in self.commands:
            arguments = _after_options(command.arguments)
            if _rehearsal_flags(command):
                continue
            if name := _name_in(command, _SPEAKING | _LOOKING):
                flags = [word for word in arguments if re.fullmatch(r"--[\w-]+", word)]
                yield [*name.split(), *flags]
            else:
                telling = {*_changed_files(command), *_scripts(command)}
                words = [
                    word
                    for word in arguments
                    if word in telling or " " in word or not _is_path(word)
                ]
                yield [command.program, *words, *command.words[: command.start]]


def _is_path(text: str) -> bool:
    return len(text) < 2000 and bool(re.fullmatch(_PATH, text))


def _rehearsal_flags(command: Command) -> list[str]:
    return [flag[1] for word in command.arguments if (flag := re.fullmatch(_REHEARSAL, word))]


def _name_in(command: Command, names: set[str]) -> str:
    """The command's name if it is one of these, unless another program runs what it prints."""
    is_run = command.pipes_to not in ("", "tee", *_SPEAKING, *_LOOKING)
    if command.program in ("echo", "printf", "cat") and is_run:
        return ""
    if command.program == "sed" and not _changed_files(command):
        return "" if names is _LOOKING else "sed"
    with_subcommand = " ".join([command.program, *_after_options(command.arguments)[:1]])
    return next((name for name in (with_subcommand, command.program) if name in names), "")


def _after_options(arguments: list[str]) -> list[str]:
    """The arguments from the subcommand on, as `push` in `git -C api push`."""
    at = 0
    while at < len(arguments) and (
        arguments[at] in _VALUED or re.match(r"-[\w-]+=|--no-pager$", arguments[at])
    ):
        at += 2 if arguments[at] in _VALUED else 1
    return arguments[at:] or arguments


def _spellings(command: Command, globs_program: str) -> Iterator[str]:
    speaks = _name_in(command, _SPEAKING)
    if speaks and command.program != globs_program:
        return
    forms, start = [command.words, command.written], command.start
    if speaks or _name_in(command, _LOOKING) or command.program == "git":
        # A phrase in quotes is a message or a pattern.
        forms = [[word if " " not in word else '""' for word in command.words]]
    elif command.heredoc:
        forms.append([*command.words, *command.heredoc.split()])
    for words in forms:
        yield from (" ".join(words[at:]) for at in range(start + 1))
        yield " ".join([command.program, *words[start + 1 :]])
        yield " ".join([command.program, *_after_options(words[start + 1 :])])


def _changed_files(command: Command) -> list[str]:
    files, arguments, redirect = [], [], ""
    for word, written in zip(command.arguments, command.written[command.start + 1 :], strict=True):
        if re.fullmatch(r"[\d&]?[<>]+&?-?", written):
            redirect = written
            continue
        if not redirect:
            arguments.append(word)
        elif redirect.endswith(">"):
            files.append(word)
        redirect = ""
    program = arguments[0] if command.program == "git" and arguments else command.program.lower()
    if program in _EDITORS or (
        program == "sed" and any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in arguments)
    ):
        return files + arguments
    return files + arguments[-1:] if program == "cp" else files


def _scripts(command: Command) -> list[str]:
    """The file that a command runs, as its program or through an interpreter."""
    is_interpreter = re.fullmatch(r"(?:ba|z)?sh|source|\.|python[\d.]*|node|ruby", command.program)
    operands = [word for word in command.arguments if not word.startswith("-")]
    return [command.words[command.start], *(operands[:1] if is_interpreter else ())]
