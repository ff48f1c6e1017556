"""The commands that merely read files, look around or print."""

from __future__ import annotations

from otto.shell.command import Command

_FILE_PRINTERS = frozenset(
    ("cat", "head", "tail", "less", "more", "bat", "sed", "nl", "get-content")
)
_READERS = _FILE_PRINTERS | frozenset(
    (# They search, filter or list.
     "egrep", "zgrep", "zcat", "awk", "jq", "yq", "sort", "uniq", "cut", "tr", "wc", "diff", "cmp",
     "comm", "xxd", "od", "strings", "base64", "column", "ls", "tree", "find", "fd", "stat", "file",
     "du", "select-object", "get-childitem",
     # They belong to the shell. A statement with no program is "".
     "", "cd", "pwd", "test", "[", "true", "read", "set", "export", "type", "command", "basename",
     "dirname", "date", "sleep", "exit",
     # They show a log, or a repository.
     "docker logs", "kubectl logs", "kubectl describe", "journalctl",
     "git diff", "git show", "git blame", "git status", "git ls-files", "git ls-tree",
     "git cat-file", "git rev-parse", "git rev-list", "git merge-base", "git reflog")
)  # fmt: skip
_VIEWS = ("view", "diff", "list", "show")  # as in `gh pr view` and `git stash show`
# Quotes mark what is only text. These commands need none, since no word of theirs is ever run.
_TALKERS = frozenset(
    ("ack", "ag", "echo", "grep", "man", "otto", "printf", "rg", "which", "git grep", "git log",
     "get-help", "select-string", "write-host", "write-output")
)  # fmt: skip


def only_reads(command: Command) -> bool:
    if command.program == "gh" or command.name == "git stash":
        return any(word in _VIEWS for word in command.arguments[:2])
    return command.is_among(_READERS) or only_talks(command)


def only_talks(command: Command) -> bool:
    """Whether all its arguments are text, even those that are not quoted."""
    return command.is_among(_TALKERS)


def markdown_read_by(commands: tuple[Command, ...]) -> list[str]:
    """The markdown files that commands print with `cat` and its like."""
    printers = [command for command in commands if command.is_among(_FILE_PRINTERS)]
    return [word for command in printers for word in command.arguments if word.endswith(".md")]
