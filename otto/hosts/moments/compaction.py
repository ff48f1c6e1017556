"""When a context is about to be emptied: forget what it was told, and owe it a boot."""

from __future__ import annotations

from otto.hosts.call import Call
from otto.hosts.owed import OWED_BOOT


def answer(call: Call) -> str:
    """Nothing, since no host takes context here. One that then starts afresh cancels the debt."""
    if call.host.is_compacting(call.payload):
        call.markers.forget(call.context_key)
        call.markers.first_time(call.context_key, OWED_BOOT)
    return ""
