"""The calls that a user refused. No host tells a hook of them, so they come from the transcript."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cache

from otto.tripwires.fixes import non_operands
from otto.tripwires.shell_command import ShellCommand, only_reads
from otto.tripwires.shell_reader import commands_in
from otto.tripwires.transcript_formats import Entry, Step

_QUESTION = r"\?(?!\w)|？"  # not the `?` in a URL


def standing_refusals(entries: Iterable[Entry]) -> list[tuple[Step, str]]:
    """Each refused call whose commands or files no allowed call has, with a text that names those.

    Most refusals only steer the work: the user has a question, or wants an edit done differently or
    a push made later. Another edit of that file, or run of that command, shows that. A refused edit
    counts only if the agent went on to edit another file.
    """
    steps = [step for step in entries if isinstance(step, Step) and not step.is_read]
    standing = []
    for index, step in enumerate(steps):
        if step.refusal is None or re.search(_QUESTION, step.refusal):
            continue
        named = {word.strip(".,;:!`'\"") for word in step.refusal.split()}
        allowed = [_targets(other, named) for other in steps if other.refusal is None]
        targets = _targets(step, named).difference(*allowed)
        is_redirected = any(later.edits and later.refusal is None for later in steps[index:])
        if targets and (step.command or is_redirected):
            standing.append((step, "; ".join(sorted(targets))))
    return standing


def _targets(step: Step, named: set[str]) -> set[str]:
    """The files that a call edits, or its commands that do more than read.

    A command keeps only the operands that the user has `named`. After "never push to main",
    `git push origin main` gives `git push main`, which `git push origin fix` does not.
    """
    if not step.command:
        return {os.path.join(step.cwd, edit.file) for edit in step.edits}
    targets = set()
    for command in _commands_of(step.command, step.is_powershell):
        words = non_operands(command) + [word for word in command.arguments if word in named]
        targets.add(" ".join(dict.fromkeys(words)))
    return targets


@cache  # each refusal is compared with every call
def _commands_of(line: str, is_powershell: bool) -> list[ShellCommand]:
    return [command for command in commands_in(line, is_powershell) if not only_reads(command)]
