"""What a context has yet to be given, and gets with the next answer that can carry it."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.hosts.call import Call
from otto.hosts.reach import is_reached, lobes_near

OWED_BOOT, OWED_REMINDER = "owed a boot", "owed a reminder"


def with_owed(call: Call, text: str) -> str:
    """An answer, after the boot and the reminder that are owed, and the boots of the lobes that
    the call is the first to reach. Most calls are owed nothing, and import no more.
    """
    if call.moment in call.host.mute_moments:
        return text
    with suppress(OSError, OttoError):  # where no trace can be kept, nothing is owed
        if _take(call, OWED_REMINDER):
            from otto.hosts.requests import reminder

            text = _joined(reminder(call), text)
        for lobe in reversed(lobes_near(call)):
            occasion = f"lobe {lobe.prefix}"
            is_new = not call.has_marker(occasion) and is_reached(call, lobe)
            if is_new and call.traces.first_time(call.context_key, occasion):
                from otto.hosts.boots import lobe_boot

                text = _joined(lobe_boot(call, lobe, beside=text), text)
        if _take(call, OWED_BOOT):
            from otto.hosts.boots import context_boot

            text = _joined(context_boot(call, beside=text), text)
    return text


def _take(call: Call, debt: str) -> bool:
    return call.has_marker(debt) and call.traces.take(call.context_key, debt)


def _joined(first: str, second: str) -> str:
    return f"{first}\n{second}" if second else first
