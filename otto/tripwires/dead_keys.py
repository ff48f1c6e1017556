"""The keys of a gotcha's rule that can have no effect, alone or as they are combined."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from otto.text.display import printable, quoted, shorten
from otto.text.fields import CONDITION_KEYS
from otto.text.globs import expand_braces
from otto.tripwires.effects import TEXT_WRITERS
from otto.tripwires.patterns import globs_of

# What git allows in no branch's name, a list's comma, and how a ref or a negation starts.
_NOT_IN_A_BRANCH = r"[\s~^:,\\]|\.\.|^(?:refs/|origin/|!|HEAD$)"
_DOCUMENT = r"\S+\.(?:md|txt|rst|json|toml|ya?ml)"
_COMMAND = r"([a-z][\w-]*) [^/]*"  # a glob that starts with a program's name, and is no path


def dead_keys(lists: Mapping[str, list[str]], always: bool) -> Iterator[tuple[str, str, str]]:
    """The key, a message and a cure for each such key. `lists` has the rule's lists, by key."""
    match = [plain for glob in lists["match"] for plain in expand_braces(glob)]
    if not match:
        for key in [key for key in CONDITION_KEYS if lists[key]] + ["always"] * always:
            cure = "add the globs of the commands or files that it is about"
            yield key, f"`{key}` does nothing without a `match`", cure
    for glob in lists["unless"]:
        if glob == "*" or (match and _covers(glob, match)):
            message = f"`{printable(glob)}` under `unless` lets everything through"
            yield "unless", message, "list only the exceptions"
    if not match:
        return
    for glob in lists["branch"]:
        if all(re.search(_NOT_IN_A_BRANCH, plain) for plain in expand_braces(glob)):
            yield (
                "branch",
                f"no local branch can fit {quoted(glob)}",
                "list each by its name alone, as `main`",
            )
    if lists["adds"] and not any(map(_may_write, match)):
        cure = "match the files that the text must not be added to, as `*.py`"
        yield "adds", "`match` fits only commands that add no text to a file", cure
    for key in ("needs", "then"):
        for glob in lists[key]:
            if problem := _unusable_command(glob, match):
                message, cure = problem
                yield key, f"{quoted(shorten(glob, 60))} under `{key}` {message}", cure


def _unusable_command(glob: str, match: list[str]) -> tuple[str, str] | None:
    """A message and a cure if a glob of `needs` or `then` is never met, or always. Else None."""
    choices = expand_braces(glob)
    if "{" in glob and choices == [re.sub(r"\{.*\}", "*", glob)]:
        return "has over 1,000 choices, so its braces fit any text", "write `*` for what may vary"
    if all(re.search(r" (?:&&|\|\|?) |; ", choice) for choice in choices):
        return "is more than one command", "give each as an item of its own, without any pipe"
    if all(re.fullmatch(_DOCUMENT, choice) for choice in choices):
        return "is a file that cannot be run", "name a command; an edit does not count"
    if _covers(glob, match):
        return "fits each matching call itself", "name only the other command"
    return None


def _covers(glob: str, match: list[str]) -> bool:
    """Whether a glob fits all that the globs in `match` do, as far as their text shows."""
    if "?" in glob or "[" in glob:
        return False  # it would take the other's `*` for one character
    return all(any(own.fits([other]) for own in globs_of([glob])) for other in match)


def _may_write(glob: str) -> bool:
    """Whether a glob may fit a file, or a command that writes a text to one."""
    command = re.fullmatch(_COMMAND, glob)
    if not command or command[1] in ("edit", *TEXT_WRITERS):
        return True
    return glob.startswith("git apply") or bool(re.search(r"\.\w+$|>", glob))
