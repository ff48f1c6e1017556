"""The keys of a gotcha's rule that can have no effect, alone or as they are combined."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from otto.graph.node import NodeInfo
from otto.text.display import quoted
from otto.text.fields import CONDITION_KEYS, RULE_KEYS
from otto.text.globs import expand_braces
from otto.tripwires.effects import TEXT_WRITERS
from otto.tripwires.patterns import globs_of

# What git allows in no branch's name, and what only a ref or another kind of pattern starts with.
_NOT_IN_A_BRANCH = r"[\s~^:\\]|\.\.|^(?:refs/|origin/|!|HEAD$)"
_COMMAND = r"([a-z][\w-]*) [^/]*"  # a glob that starts with a program's name, and is no path


def dead_keys(lists: Mapping[str, list[str]], always: bool) -> Iterator[tuple[str, str, str]]:
    """The key, a message and a cure for each such key. `lists` has the rule's lists, by key."""
    match = [plain for glob in lists["match"] for plain in expand_braces(glob)]
    if not match:
        for key in [key for key in CONDITION_KEYS if lists[key]] + ["always"] * always:
            cure = "add the globs of the commands or files that it is about"
            yield key, f"`{key}` does nothing without a `match`", cure
    if "*" in lists["unless"]:
        yield "unless", "`*` under `unless` lets everything through", "list only the exceptions"
    if not match:
        return
    for glob in lists["branch"]:
        if all(re.search(_NOT_IN_A_BRANCH, plain) for plain in expand_braces(glob)):
            yield (
                "branch",
                f"no local branch can fit {quoted(glob)}",
                "give its name alone, as `main`",
            )
    if lists["adds"] and not any(map(_may_write, match)):
        cure = "match the files that the text must not be added to, as `*.py`"
        yield "adds", "`match` fits only commands that add no text to a file", cure
    for key in ("needs", "then"):
        for glob in lists[key]:
            if "{" in glob and expand_braces(glob) == [re.sub(r"\{.*\}", "*", glob)]:
                message = f"a glob under `{key}` has over 1,000 choices, so its braces fit any text"
                yield key, message, "write `*` for the flags that may vary"
            elif all(any(own.fits([plain]) for own in globs_of([glob])) for plain in match):
                message = f"{quoted(glob)} under `{key}` fits each matching call itself"
                yield key, message, "name only the other command"


def dead_keys_of(gotcha: NodeInfo) -> Iterator[tuple[str, str, str]]:
    return dead_keys({key: gotcha.list_of(key) for key in RULE_KEYS}, gotcha.is_always)


def _may_write(glob: str) -> bool:
    """Whether a glob may fit a file, or a command that writes a text to one."""
    command = re.fullmatch(_COMMAND, glob)
    if not command or command[1] in ("edit", *TEXT_WRITERS):
        return True
    return glob.startswith("git apply") or bool(re.search(r"\.\w+$|>", glob))
