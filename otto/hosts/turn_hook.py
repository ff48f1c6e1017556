"""Between turns: what a gotcha's `then` requires, how its stops ended, and what is unsaved.

Most turns need no answer. The imports inside functions keep those quick.
"""

from __future__ import annotations

import os
from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call, Continuation
from otto.hosts.live_transcript import last_offset_of
from otto.hosts.session_work import changing_work, forget_caller
from otto.tripwires.events import (
    ASKED,
    FIXED,
    SETTLED,
    TURN_ENDED,
    Event,
    marker_name,
    read_events,
    trace_file_name,
    trace_folder,
)
from otto.tripwires.work import REMINDER

_DUTY = "something that must follow your work has not run. Run it now, or say why not."


def at_turn_end(call: Call) -> str:
    """Give the agent one more turn if it left a `then` undone, or something unsaved.

    A turn that a hook has given is never followed by another.
    """
    forget_caller(call)
    if call.agent or call.payload.get("status", "completed") != "completed":  # only Cursor tells
        return ""
    may_ask, refusal_marker = False, ""
    with suppress(OSError, OttoError):  # where nothing can be recorded, nothing is asked
        events = _traced_events(call)
        if events:
            call.markers.record_time(call.trace_key, TURN_ENDED)
        refusal_marker = _new_refusal_marker(call)
        is_planning = call.payload.get("permission_mode") == "plan"  # and so may not write
        may_ask = not is_planning and (bool(refusal_marker) or _has_new_evidence(call, events))
    if not (may_ask or _has_open_work(call)) or call.is_duplicate:
        return ""
    with changing_work(call) as work:
        # Gemini leaves `stop_hook_active` false, so Otto keeps track as well.
        signs = (work.is_continued, *map(call.payload.get, ("stop_hook_active", "loop_count")))
        work.end_turn()
        if any(signs):
            return ""
        question = _question(call, refusal_marker) if may_ask else ""
        work.is_continued = bool(work.due() or question)
    text = "\n\n".join(filter(None, (duty_reminder(call) if work.due() else "", question)))
    return Continuation(text)


def _traced_events(call: Call) -> list[Event]:
    """The session's events. In a worktree, its requests are in another folder than the rest."""
    folders = {call.marker_folder, trace_folder(call.main.root, call.main.layout)}
    files = [f"{folder}/{trace_file_name(call.trace_key)}" for folder in folders]
    return [event for file in files for event in read_events(file)]


def _has_new_evidence(call: Call, events: list[Event]) -> bool:
    times = [event.time for event in events if event.kind in (ASKED, FIXED)]
    return bool(times) and max(times) > call.markers.last_time(call.trace_key, SETTLED)


def _new_refusal_marker(call: Call) -> str:
    """A marker's name for the transcript's last refusal. Empty if none, or already handled."""
    offset = last_offset_of(call.host.refusal_texts, call.payload)
    occasion = f"refusal at {offset}"
    file = f"{call.marker_folder}/{marker_name(call.trace_key, occasion)}"
    return "" if offset is None or os.path.lexists(file) else occasion


def _question(call: Call, refusal_marker: str) -> str:
    """The question on what is unsaved, unless the setting is off. It is asked only once."""
    from otto.graph.config import load_config

    if not load_config(call.main.root)[0].ask_at_turn_end:
        return ""
    from otto.hosts.question import question

    with suppress(OSError, OttoError):  # a reminder of `then` must still be given
        text = question(call, has_new_refusal=bool(refusal_marker))
        if refusal_marker:
            call.markers.first_time(call.trace_key, refusal_marker)
        call.markers.record_time(call.trace_key, SETTLED)
        return text
    return ""


def settle_turn(call: Call) -> bool:
    """At a prompt or a session's end, settle the last turn. True if it still lacks a reminder.

    The hook at its end may not have run: the user interrupted it, or that hook is not installed.
    """
    forget_caller(call)
    is_reminder_due = False
    if _has_open_work(call) and not call.agent and not call.is_duplicate:
        with suppress(OSError, OttoError), changing_work(call) as work:
            work.end_turn()
            is_reminder_due = bool(work.due())
            work.start_turn()
    return is_reminder_due


def duty_reminder(call: Call) -> str:
    """The text on each duty that is due, which the agent is not reminded of again. May be empty."""
    from otto.hosts.gotchas import remind  # slow to import, and most turns need no reminder

    with changing_work(call) as work:
        keys = work.remind()
    return remind(call, f"{REMINDER} {_DUTY}", keys)


def _has_open_work(call: Call) -> bool:
    return bool(call.work.duties or call.work.open_stops or call.work.is_continued)
