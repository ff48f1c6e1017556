"""Before a tool call: stop it if a gotcha's `match` fits it.

Most calls fit none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os

from otto.catalog.watch import load_watch
from otto.hosts.call import Call
from otto.hosts.host import EDITOR, PATCHER, SHELL
from otto.tripwires.rules import edit_action, fired, nearby

TYPE_CHECKING = False
if TYPE_CHECKING:
    from otto.tripwires.rules import Rule


def answer(call: Call) -> str:
    """The reason to stop the call, or nothing to let it through."""
    root, layout = call.place
    texts = _action_texts(call)
    watch = load_watch(root, layout.name)
    # Without a watch file, any gotcha may stop the call.
    paths = _may_stop(call, texts, nearby(watch.rules, texts)) if watch else None
    if paths == []:
        return ""
    from otto.hosts.loading import whole_graph
    from otto.hosts.session import Session

    # A stop is rare and costs the agent a call, so check that no file supersedes its gotcha.
    graph = whole_graph(call)
    gotchas = [node for node in graph.active_gotchas if paths is None or node.path in paths]
    return Session(call, graph).reason_to_stop(texts, gotchas)


def _may_stop(call: Call, texts: list[str], rules: dict[str, Rule]) -> list[str]:
    """The paths of the rules that fire, leaving out those that have had their one stop."""
    if not rules:
        return []
    from otto.usage.events import context_key, marker_name, trace_folder

    folder = trace_folder(*call.place)
    context = context_key(call.session, call.agent)
    armed = {
        path: rule
        for path, rule in rules.items()
        if rule["always"] or not os.path.lexists(f"{folder}/{marker_name(context, path)}")
    }
    return fired(armed, texts, call.is_powershell)


def _action_texts(call: Call) -> list[str]:
    """What the tool is about to do, as `otto trip` would be told: a command, or `edit FILE`."""
    if call.tool_kind == SHELL:
        return [call.command]
    if call.tool_kind in (EDITOR, PATCHER):
        return [edit_action(os.path.join(call.cwd, file)) for file in call.files]
    return []
