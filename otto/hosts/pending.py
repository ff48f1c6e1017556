"""What a context has yet to be given, and gets with the next answer that can carry it."""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.graph import files
from otto.graph.discovery import find_memory
from otto.hosts.call import Call, is_reached, lobes_near

PENDING_BOOT, PENDING_REMINDER = "owed a boot", "owed a reminder"


def with_pending(call: Call, text: str) -> str:
    """Put before an answer whatever the context is owed: a reminder, its boot, a lobe's boot.

    Most calls are owed nothing. The imports inside functions keep those calls quick.
    """
    if call.event in call.host.events_without_context:
        return text
    with suppress(OSError, OttoError):  # where no marker can be kept, nothing is owed
        if _take(call, PENDING_REMINDER):
            text = _joined(reminder(call), text)
        if _take(call, PENDING_BOOT):
            from otto.hosts.start_hook import context_boot

            text = _joined(context_boot(call, beside=text), text)
        text = _with_new_lobes(call, text)
    return text


def _with_new_lobes(call: Call, text: str) -> str:
    """Add the boot of each lobe that the call is the first to reach.

    Once the answer is half full, the rest wait for the next call that reaches them.
    """
    for lobe in lobes_near(call):
        occasion = f"lobe {lobe.prefix}"
        if len(text) > call.host.size_limit / 2 or call.has_marker(occasion):
            continue
        if is_reached(call, lobe) and call.markers.first_time(call.context_key, occasion):
            from otto.hosts.start_hook import lobe_boot

            text = _joined(text, lobe_boot(call, lobe, beside=text))
    return text


def _take(call: Call, marker: str) -> bool:
    return call.has_marker(marker) and call.markers.remove_marker(call.context_key, marker)


def _joined(first: str, second: str) -> str:
    return "\n".join(filter(None, (first, second)))


# When a context is about to be emptied: forget what it was told, and owe it a boot.


def at_compaction(call: Call) -> str:
    """Nothing, since no host takes context here. One that then starts afresh cancels the debt."""
    if call.host.is_compacting(call.payload):
        call.markers.clear_markers(call.context_key)
        call.markers.first_time(call.context_key, PENDING_BOOT)
    return ""


def reminder(call: Call) -> str:
    """What the agent is told after such a request."""
    main = call.main
    text = "The user has asked you to remember something. If it applies beyond this task, save it"
    if not main.layout.is_editable:
        return f"{text} in {files.portable(main.root)}\n"
    text += (
        ": a standing rule with `otto edit _CORE.md --append`, a mistake with `otto new gotcha`,"
        " anything else with `otto new note`."
    )
    if main.is_personal:
        return f"{text} This project has no memory, so add `--personal`.\n"
    if find_memory(call.cwd, None) != main.folder:
        text += f" Run the command with --dir {files.portable(main.root)}."
    if len(call.scopes) > 1:
        text += " Add `--personal` if it is about the user, and holds in every project."
    return text + "\n"
