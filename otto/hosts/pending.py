"""Text for the model that could not be given earlier, and goes with a later answer.

Most calls have none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call, is_reached, lobes_near

# The names of marker files are made from these.
PENDING_BOOT, PENDING_REMINDER = "owed a boot", "owed a reminder"
PENDING_NEWS, PENDING_DUTIES = "pending news", "pending duties"


def with_pending(call: Call, text: str) -> str:
    """`text` with any pending reminder, boot or lobe's boot, which it marks as given."""
    if call.event in call.host.events_without_context:
        return text
    with suppress(OSError, OttoError):  # where no marker can be kept, nothing is pending
        if _take_marker(call, PENDING_REMINDER):
            text = _joined(reminder(call), text)
        if _take_marker(call, PENDING_DUTIES):
            from otto.hosts.turn_hook import duty_reminder

            text = _joined(duty_reminder(call), text)
        if call.has_marker(PENDING_BOOT):
            with call.markers.locked(call.trace_key):
                text = with_boot(call, text)
        text = _with_new_lobes(call, text)
    return text


def with_boot(call: Call, text: str, is_first_try: bool = False) -> str:
    """`text` after as much of a pending boot as fits. The caller holds the session's lock.

    The first try at a start may take longer over the check against the code.
    """
    if not call.has_marker(PENDING_BOOT):
        return text
    from otto.checks.code_check import BOOT_TIMEOUT, CALL_TIMEOUT, TimedCheck
    from otto.hosts.boot_delivery import deliver_boot
    from otto.hosts.news import news_for_session

    if _take_marker(call, PENDING_NEWS):
        text = news_for_session(call) + text
    is_complete = True  # a graph that cannot boot is not tried again at every call
    try:
        code = TimedCheck(BOOT_TIMEOUT if is_first_try else CALL_TIMEOUT)
        boot, is_complete = deliver_boot(call, text, code)
    finally:
        if is_complete:
            call.markers.remove_marker(call.context_key, PENDING_BOOT)
    return _joined(boot, text.removeprefix("\n"))


def at_compaction(call: Call) -> str:
    """Before a context is compacted, clear its markers and mark its boot as pending.

    The answer is empty, as no host accepts context here. A following session start clears the
    pending boot.
    """
    if call.host.is_compacting(call.payload):
        call.markers.clear_markers(call.context_key)
        call.markers.first_time(call.context_key, PENDING_BOOT)
    return ""


def reminder(call: Call) -> str:
    """The text that tells the agent how to save what the user has asked it to remember."""
    from otto.hosts.saving import how_to_save

    opening = "The user has asked you to remember something. If it applies beyond this task,"
    return f"{opening} {how_to_save(call)}"


def _with_new_lobes(call: Call, text: str) -> str:
    """The answer `text` with the boot of each lobe that this context reaches for the first time.

    What does not fit comes with the next call that reaches that lobe.
    """
    for lobe in lobes_near(call):
        occasion = f"lobe {lobe.prefix}"
        if call.has_marker(occasion) or not is_reached(call, lobe):
            continue
        from otto.hosts.boot_delivery import deliver_lobe

        with call.markers.locked(call.trace_key):
            boot, is_complete = deliver_lobe(call, lobe, other_text=text)
        text = _joined(text, boot)
        if is_complete:
            call.markers.first_time(call.context_key, occasion)
    return text


def _take_marker(call: Call, marker: str) -> bool:
    """Remove a marker of this context, and return whether it was there."""
    return call.has_marker(marker) and call.markers.remove_marker(call.context_key, marker)


def _joined(first: str, second: str) -> str:
    return "\n".join(filter(None, (first, second)))
