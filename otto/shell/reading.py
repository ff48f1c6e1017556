"""The commands that merely read files or look around."""

from __future__ import annotations

from otto.shell.command import Command

_PRINTERS = frozenset(("cat", "head", "tail", "less", "bat", "sed", "nl", "get-content"))
_READERS = _PRINTERS | frozenset(
    (# They search, filter or list.
     "grep", "egrep", "rg", "ag", "ack", "awk", "jq", "yq", "sort", "uniq", "cut", "tr", "wc",
     "diff", "cmp", "comm", "xxd", "od", "strings", "base64", "column", "ls", "tree", "find", "fd",
     "stat", "file", "du", "man", "otto", "select-string", "select-object", "get-childitem",
     # They belong to the shell, or only print. A statement with no program is "".
     "", "cd", "pwd", "echo", "printf", "test", "[", "true", "read", "set", "export", "which",
     "type", "command", "basename", "dirname", "date", "sleep", "exit", "write-host",
     # They show a repository.
     "git diff", "git show", "git log", "git grep", "git blame", "git status", "git ls-files",
     "git ls-tree", "git cat-file", "git rev-parse", "git rev-list", "git merge-base", "git reflog")
)  # fmt: skip
_GITHUB_VIEWS = ("view", "diff", "list")


def only_reads(command: Command) -> bool:
    if command.program == "gh":
        return any(word in _GITHUB_VIEWS for word in command.arguments[:2])
    return command.is_among(_READERS)


def markdown_read_by(commands: tuple[Command, ...]) -> list[str]:
    """The markdown files that commands print with `cat` and its like."""
    printers = [command for command in commands if command.is_among(_PRINTERS)]
    return [word for command in printers for word in command.arguments if word.endswith(".md")]
