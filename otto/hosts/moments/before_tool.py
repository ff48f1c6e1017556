"""Before a tool call: stop it once if a gotcha's `match` fits it.

Most calls fit none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os

from otto.catalog.watch import nearby_globs
from otto.hosts.call import Call
from otto.hosts.host import EDITOR, PATCHER, SHELL


def answer(call: Call) -> str:
    """The reason to stop the call, or nothing to let it through."""
    root, layout = call.place
    texts = _action_texts(call)
    globs = nearby_globs(root, layout.name, texts)
    if globs == []:
        return ""
    from otto.tripwires.action import Action
    from otto.tripwires.shell import LONGEST

    actions = [Action(text[:LONGEST]) for text in texts if text.strip()]
    if globs and not any(action.matches(glob) for action in actions for glob in globs):
        return ""
    from otto.hosts.session import Session

    session = Session(call)
    if globs is None:
        session.note_globs()
    return session.reason_to_stop(actions)


def _action_texts(call: Call) -> list[str]:
    """What the tool is about to do, as `otto trip` would be told: a command, or `edit FILE`."""
    if call.tool_kind == SHELL:
        return [call.command]
    if call.tool_kind in (EDITOR, PATCHER):
        import shlex

        return [f"edit {shlex.quote(os.path.join(call.cwd, file))}" for file in call.files]
    return []
