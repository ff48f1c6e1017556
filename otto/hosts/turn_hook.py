"""Between turns: reminding the agent of what a gotcha's `then` requires, and settling its stops."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call, Continuation
from otto.hosts.session_work import changing_work
from otto.tripwires.work import REMINDER


def at_turn_end(call: Call) -> str:
    """Give the agent one more turn if it left a `then` undone, unless a hook gave it this one."""
    is_interrupted = call.payload.get("status", "completed") != "completed"  # only Cursor tells
    if is_interrupted or not _has_open_work(call):
        return ""
    with changing_work(call) as work:
        # Gemini leaves `stop_hook_active` false, so Otto keeps track as well.
        signs = (work.is_continued, *map(call.payload.get, ("stop_hook_active", "loop_count")))
        work.end_turn()
        work.is_continued = bool(work.due()) and not any(signs)
    return Continuation(duty_reminder(call)) if work.is_continued else ""


def settle_turn(call: Call) -> bool:
    """At a prompt or a session's end, settle the last turn. True if it still lacks a reminder.

    The hook at its end may not have run: the user interrupted it, or that hook is not installed.
    """
    is_reminder_due = False
    if _has_open_work(call):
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
    return remind(call, f"{REMINDER} Run it now, or say why not.", keys)


def _has_open_work(call: Call) -> bool:
    """Whether the main agent's turn has anything to settle, which no other hook has seen to."""
    is_open = bool(call.work.duties or call.work.open_stops or call.work.is_continued)
    return is_open and not call.agent and not call.is_duplicate
