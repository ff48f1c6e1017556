"""Text for the model that could not be given earlier, and goes with a later answer.

Most calls have none. The imports inside functions keep those calls quick.
"""

from __future__ import annotations

from contextlib import suppress

from otto.errors import OttoError
from otto.graph import files
from otto.graph.discovery import find_memory
from otto.hosts.call import Call, is_reached, lobes_near

# The names of marker files are made from these.
PENDING_BOOT, PENDING_REMINDER = "owed a boot", "owed a reminder"


def with_pending(call: Call, text: str) -> str:
    """`text` with any pending reminder, boot or lobe's boot, which it marks as given."""
    if call.event in call.host.events_without_context:
        return text
    with suppress(OSError, OttoError):  # where no marker can be kept, nothing is pending
        if _take_marker(call, PENDING_REMINDER):
            text = _joined(reminder(call), text)
        if _take_marker(call, PENDING_BOOT):
            from otto.hosts.start_hook import context_boot

            text = _joined(context_boot(call, other_text=text), text)
        text = _with_new_lobes(call, text)
    return text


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
    if find_memory(call.cwd, None) != main.folder:  # a bare `otto` would not find this graph
        text += f" Run the command with --dir {files.portable(main.root)}."
    if len(call.scopes) > 1:  # there is a personal graph too
        text += " Add `--personal` if it is about the user, and holds in every project."
    return text + "\n"


def _with_new_lobes(call: Call, text: str) -> str:
    """The answer `text` with the boot of each lobe that this context reaches for the first time.

    Once the answer is at half the host's size limit, the other lobes wait for a later call.
    """
    for lobe in lobes_near(call):
        occasion = f"lobe {lobe.prefix}"
        if len(text) > call.host.size_limit / 2 or call.has_marker(occasion):
            continue
        if is_reached(call, lobe) and call.markers.first_time(call.context_key, occasion):
            from otto.hosts.start_hook import lobe_boot

            text = _joined(text, lobe_boot(call, lobe, other_text=text))
    return text


def _take_marker(call: Call, marker: str) -> bool:
    """Remove a marker of this context, and return whether it was there."""
    return call.has_marker(marker) and call.markers.remove_marker(call.context_key, marker)


def _joined(first: str, second: str) -> str:
    return "\n".join(filter(None, (first, second)))
