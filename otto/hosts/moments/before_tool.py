"""Before a tool call: stop it if a gotcha's `match` fits it.

Most calls fit none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

from otto.hosts.call import Call
from otto.hosts.owed import with_owed
from otto.hosts.reach import commands_for, files_for, scopes_near
from otto.hosts.scope import Scope
from otto.shell.arguments import LONGEST
from otto.tripwires.rules import edit_action, fired, nearby
from otto.wiring.host import EDITOR, SHELL

_TOO_LONG = f"Otto checked only the first {LONGEST:,} characters of this command for gotchas."


def answer(call: Call) -> str:
    """The reason to stop the call. Failing that, any context that is owed."""
    if call.tool_kind not in (SHELL, EDITOR):
        return ""
    firing = {scope: paths for scope in scopes_near(call) if (paths := _may_stop(call, scope))}
    if firing:
        from otto.hosts.session import stop

        if reason := stop(call, firing):
            return reason
    return with_owed(call, _TOO_LONG if len(call.command) > LONGEST else "")


def _may_stop(call: Call, scope: Scope) -> list[str]:
    """The paths of a graph's rules that fire, leaving out those that have had their one stop."""
    # What the tool is about to do, as `otto trip` would be told: a command, or `edit FILE`.
    texts = [call.command] if call.command else [*map(edit_action, files_for(call, scope))]
    armed = {
        path: rule
        for path, rule in nearby(scope.watch.rules, texts).items()
        if rule["always"] or not call.has_marker(scope.prefix + path)
    }
    if not armed:
        return []
    return fired(armed, texts, call.is_powershell, commands_for(call, scope))
