"""The calls that a user refused. No host tells a hook of them, so they come from the transcript."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from otto.tripwires.failures import shell_call_of
from otto.tripwires.fixes import non_operands
from otto.tripwires.transcript_formats import Entry, Step


def standing_refusals(entries: Iterable[Entry]) -> list[tuple[Step, str]]:
    """Each refused call that does what no other call of the session was let do, and what that is.

    Most refusals only steer the work: the user has a question, or wants an edit done differently or
    a push made later. Another edit of that file, or run of that command, shows that. A refused edit
    counts only if the agent went on to edit another file.
    """
    steps = [step for step in entries if isinstance(step, Step) and not step.is_read]
    if all(step.refusal is None for step in steps):
        return []
    allowed = {target for step in steps if step.refusal is None for target in _targets(step)}
    standing = []
    for index, step in enumerate(steps):
        if step.refusal is None or re.search("[?？]", step.refusal):
            continue
        is_redirected = any(later.edits and later.refusal is None for later in steps[index:])
        targets = _targets(step) - allowed
        if targets and (step.command or is_redirected):
            standing.append((step, "; ".join(sorted(targets))))
    return standing


def _targets(step: Step) -> set[str]:
    """The files that a call edits, or its commands that do more than read, without operands."""
    if not step.command:
        return {os.path.join(step.cwd, edit.file) for edit in step.edits}
    call = shell_call_of(step.command, step.result, step.is_powershell)
    return {" ".join(non_operands(command)) for command in call.non_readers}
