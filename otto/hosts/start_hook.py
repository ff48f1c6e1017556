"""The hook at the start of a session or a subagent, which gives the boot text."""

from __future__ import annotations

from otto.checks.code_check import BOOT_TIMEOUT, TimedCheck
from otto.errors import OttoError
from otto.hosts.boot_delivery import GIVEN, boot_without_markers
from otto.hosts.call import Call
from otto.hosts.known import START
from otto.hosts.pending import PENDING_BOOT, PENDING_NEWS, with_boot
from otto.hosts.touched_files import refresh_caches


def at_start(call: Call) -> str:
    """The boot for a new session or subagent, or what has changed for a resumed one.

    Of several hooks for one start, the first marks the boot as pending. Each gives what it can.
    """
    try:
        with call.markers.locked(call.trace_key):
            if not call.is_duplicate:
                _mark_pending(call)
                if not call.is_subagent:
                    refresh_caches(call)
            elif not call.host.joins_context:
                return ""
            if call.event in call.host.events_without_context:
                return ""
            return with_boot(call, "", is_first_try=not call.is_duplicate)
    except (OSError, OttoError):  # an agent gets its boot even where no marker can be kept
        return boot_without_markers(call, TimedCheck(BOOT_TIMEOUT))


def _mark_pending(call: Call) -> None:
    if call.payload.get("source") in ("compact", "clear"):  # the agent has lost what it was shown
        call.markers.clear_markers(call.context_key)
    elif not call.is_resumed:
        call.markers.remove_marker(call.context_key, GIVEN)
    call.markers.first_time(call.context_key, PENDING_BOOT)
    if call.event == START and not call.agent:
        call.markers.first_time(call.context_key, PENDING_NEWS)
