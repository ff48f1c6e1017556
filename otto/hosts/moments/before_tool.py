"""Before a tool call: stop it once if a gotcha's `match` fits it.

Most calls fit none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os

from otto.catalog.watch import load_watch
from otto.hosts.call import Call
from otto.hosts.host import EDITOR, PATCHER, SHELL


def answer(call: Call) -> str:
    """The reason to stop the call, or nothing to let it through."""
    root, layout = call.place
    texts = _action_texts(call)
    watch = load_watch(root, layout.name)
    if watch and not _may_stop(call, texts, watch.nearby_globs(texts)):
        return ""
    from otto.hosts.loading import whole_graph
    from otto.hosts.session import Session

    # A stop is rare and costs the agent a call, so it is checked against every file.
    return Session(call, whole_graph(call)).reason_to_stop(texts)


def _may_stop(call: Call, texts: list[str], globs_by_gotcha: dict[str, list[str]]) -> bool:
    """Whether one of these gotchas matches an action, and has not yet stopped this session."""
    if not globs_by_gotcha:
        return False
    from otto.usage.events import marker_name, session_key, trace_folder

    folder = trace_folder(*call.place)
    globs = []
    for path, its_globs in globs_by_gotcha.items():
        if not os.path.lexists(f"{folder}/{marker_name(session_key(call.session), path)}"):
            globs += its_globs
    if not globs:
        return False
    from otto.tripwires.action import actions_of

    return any(action.matches(glob) for action in actions_of(texts) for glob in globs)


def _action_texts(call: Call) -> list[str]:
    """What the tool is about to do, as `otto trip` would be told: a command, or `edit FILE`."""
    if call.tool_kind == SHELL:
        return [call.command]
    if call.tool_kind in (EDITOR, PATCHER):
        import shlex

        return [f"edit {shlex.quote(os.path.join(call.cwd, file))}" for file in call.files]
    return []
