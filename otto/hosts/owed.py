"""What a context has yet to be given, and gets with the next answer that can carry it."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call
from otto.hosts.reach import is_reached, lobes_near

OWED_BOOT, OWED_REMINDER = "owed a boot", "owed a reminder"


def with_owed(call: Call, text: str) -> str:
    """Put before an answer whatever the context is owed: a reminder, its boot, a lobe's boot.

    Most calls are owed nothing. The imports inside functions keep those calls quick.
    """
    if call.moment in call.host.mute_moments:
        return text
    with suppress(OSError, OttoError):  # where no marker can be kept, nothing is owed
        if _take(call, OWED_REMINDER):
            from otto.hosts.requests import reminder

            text = _joined(reminder(call), text)
        if _take(call, OWED_BOOT):
            from otto.hosts.boots import context_boot

            text = _joined(context_boot(call, beside=text), text)
        text = _with_new_lobes(call, text)
    return text


def _with_new_lobes(call: Call, text: str) -> str:
    """Add the boot of each lobe that the call is the first to reach.

    Once the answer is half full, the rest wait for the next call that reaches them.
    """
    for lobe in lobes_near(call):
        occasion = f"lobe {lobe.prefix}"
        if len(text) > call.host.room / 2 or call.has_marker(occasion):
            continue
        if is_reached(call, lobe) and call.markers.first_time(call.context_key, occasion):
            from otto.hosts.boots import lobe_boot

            text = _joined(text, lobe_boot(call, lobe, beside=text))
    return text


def _take(call: Call, debt: str) -> bool:
    return call.has_marker(debt) and call.markers.take(call.context_key, debt)


def _joined(first: str, second: str) -> str:
    return "\n".join(filter(None, (first, second)))
