"""Keeping a session's `Work` up to date, call by call.

Most calls change nothing in it. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

import os
import time
from contextlib import contextmanager, suppress

from otto.errors import OttoError
from otto.graph.discovery import agent_folders
from otto.hosts.call import Call, commands_for, edits_for, is_reached
from otto.tripwires.events import CALLER, caller_in
from otto.tripwires.rules import RuleIndex
from otto.tripwires.tool_input import edit_action
from otto.tripwires.work import key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from otto.hosts.scope import Scope
    from otto.tripwires.conditions import ToolCall
    from otto.tripwires.result import Result
    from otto.tripwires.work import Work


def record_work(call: Call, result: Result) -> None:
    """After a call: record its edits, the needs that it met, and what it made due or discharged."""
    # Every lobe counts, since its needs may run outside the folders that it covers.
    rules = {
        key_of(scope.prefix + path): rule
        for scope in call.scopes_and_lobes
        for path, rule in scope.rule_cache.rules.items()
        if rule["needs"] or rule["then"]
    }
    near = RuleIndex(rules).near(call.action, call.edits)
    demanding = {key: rule for key, rule in near.rules.items() if rule["then"]}
    if not (demanding or (rules and near.may_change(call.work))):
        return
    with suppress(OSError, OttoError), changing_work(call) as work:
        parsed(call, call.main, has_run=True).record(work, near, result, time.time())
        for key, rule in demanding.items():
            found = call.gotcha_with_key(key)
            if found and is_reached(call, found[0]):
                parsed(call, found[0], has_run=True).add_duty(work, key, rule, result)


def parsed(call: Call, scope: Scope, has_run: bool = False) -> ToolCall:
    """The part of a call that a graph applies to, ready for its rules to be tested."""
    from otto.tripwires.checkouts import DiskCheckouts
    from otto.tripwires.conditions import ToolCall

    project = agent_folders(os.path.abspath(str(call.payload.get("cwd") or ".")))[-1]
    edits = edits_for(call, scope)
    return ToolCall(
        call.command or edit_action([edit.file for edit in edits]),
        call.cwd,
        DiskCheckouts(project, call.main.root, has_run),
        is_powershell=bool(call.command) and call.is_powershell,
        edits=edits,
        only=commands_for(call, scope),
    )


def name_caller(call: Call) -> None:
    """Before a call of Otto that has no session id: leave the session's key for it to find."""
    with suppress(OSError, OttoError):
        call.markers.set_caller(call.trace_key)


def forget_caller(call: Call) -> None:
    """Take back `name_caller`, so that a person's next command is not taken for this session's."""
    if caller_in(call.marker_folder) == call.trace_key:
        with suppress(OSError):
            os.unlink(f"{call.marker_folder}/{CALLER}")


@contextmanager
def changing_work(call: Call) -> Iterator[Work]:
    """The session's work, locked and then saved. The stops that were settled go to the log."""
    with call.markers.locked(call.trace_key):
        vars(call).pop("work", None)  # another hook may have changed it since it was read
        work = call.work
        before = work.to_json()
        yield work
        if (after := work.to_json()) != before:
            call.markers.save_work(call.trace_key, after)
    if work.outcomes:
        from otto.hosts.outcomes import log_outcomes

        log_outcomes(call, work.outcomes)
