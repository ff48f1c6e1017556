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
    may_ask, refusal = False, ""
    with suppress(OSError, OttoError):  # where nothing can be recorded, nothing is asked
        has_news = _end_traced_turn(call)
        refusal = _new_refusal(call)
        is_planning = call.payload.get("permission_mode") == "plan"  # and so may not write
        may_ask = bool(has_news or refusal) and not is_planning
    if not (may_ask or _has_open_work(call)) or call.is_duplicate:
        return ""
    with changing_work(call) as work:
        # Gemini leaves `stop_hook_active` false, so Otto keeps track as well.
        signs = (work.is_continued, *map(call.payload.get, ("stop_hook_active", "loop_count")))
        work.end_turn()
        if any(signs):
            return ""
        question = _question(call, refusal) if may_ask else ""
        work.is_continued = bool(work.due() or question)
    text = "\n\n".join(filter(None, (duty_reminder(call) if work.due() else "", question)))
    return Continuation(text)


def _end_traced_turn(call: Call) -> bool:
    """Record the turn's end. True if the trace has a new request to remember, or a new fix."""
    folders = {call.marker_folder, trace_folder(call.main.root, call.main.layout)}
    files = [f"{folder}/{trace_file_name(call.trace_key)}" for folder in folders]
    events = [event for file in files for event in read_events(file)]
    if not events:
        return False
    call.markers.record_time(call.trace_key, TURN_ENDED)
    since = call.markers.last_time(call.trace_key, SETTLED)
    return any(event.kind in (ASKED, FIXED) and event.time > since for event in events)


def _new_refusal(call: Call) -> str:
    """If the transcript may show a refusal that has not been looked at, a marker's occasion."""
    offset = last_offset_of(call.host.refusal_texts, call.payload)
    occasion = f"refusal at {offset}"
    file = f"{call.marker_folder}/{marker_name(call.trace_key, occasion)}"
    return "" if offset is None or os.path.lexists(file) else occasion


def _question(call: Call, refusal: str) -> str:
    """The question on what is unsaved, unless the setting is off. It is asked only once."""
    from otto.graph.config import load_config

    if not load_config(call.main.root)[0].ask_at_turn_end:
        return ""
    from otto.hosts.question import question

    text = question(call, has_new_refusal=bool(refusal))
    if refusal:
        call.markers.first_time(call.trace_key, refusal)
    call.markers.record_time(call.trace_key, SETTLED)
    return text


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
