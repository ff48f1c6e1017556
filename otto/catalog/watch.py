"""The watch file: the gotchas' `match` globs, so that most tool calls need no graph.

It stands while the stamps of its sources do: the settings, all that is in gotchas/, and the
gotchas known elsewhere. So checking it costs the same however long the history is.
"""

from __future__ import annotations

import marshal
import os
import re
from contextlib import suppress

from otto.catalog.cache import cache_key, load_checked, save_checked
from otto.catalog.stamps import cache_file, changed_at, is_settled, stamp_of
from otto.files import locate
from otto.layouts.paths import CONFIG

TYPE_CHECKING = False  # the hook before each tool call cannot afford to import `Node`
if TYPE_CHECKING:
    from otto.catalog.node import Node

# Wildcards, and the places where a command may be spelled otherwise than it was typed.
_GLOB_BREAK = r"\[.*\]|[*?\s/]"


def nearby_globs(root: str, layout: str, actions: list[str]) -> list[str] | None:
    """The globs whose every word is somewhere in the actions. No other glob can match one.

    None if the globs are not known, because they were never noted or a source has changed.
    """
    data = load_checked(_watch_file(root), _watch_key(root, layout))
    if data is None:
        return None
    stamps, words_by_glob = marshal.loads(data)
    for file, stamp in stamps.items():
        status = _status_of(file)
        if (status and stamp_of(status)) != stamp:
            return None
    text = _without_quotes(" ".join(actions))
    return [glob for glob, words in words_by_glob.items() if all(word in text for word in words)]


def note_globs(root: str, layout: str, gotchas: list[Node], loaded_ns: int) -> None:
    """Write the watch file. `loaded_ns` is the time just before the gotchas were read.

    Superseded gotchas belong among them, since nothing watches the nodes that supersede them.
    """
    stamps = {}
    for file in _sources(root, gotchas):
        status = _status_of(file)
        if status and not is_settled(changed_at(status), loaded_ns):
            forget_globs(root)  # it may have changed since it was read, or yet change unseen
            return
        stamps[file] = status and stamp_of(status)
    words_by_glob = {
        glob: re.split(_GLOB_BREAK, _without_quotes(glob))
        for gotcha in gotchas
        for glob in gotcha.list_of("match")
    }
    data = marshal.dumps((stamps, words_by_glob))
    save_checked(_watch_file(root), _watch_key(root, layout), data)


def forget_globs(root: str) -> None:
    """Make the next hook read the gotchas again, as when one is found outside gotchas/."""
    with suppress(OSError):
        os.unlink(_watch_file(root))


def _sources(root: str, gotchas: list[Node]) -> set[str]:
    """The files and folders whose change can add a glob. A folder changes with its entries."""
    top = locate(root, "gotchas")
    sources = {locate(root, CONFIG), top, *(locate(root, gotcha.path) for gotcha in gotchas)}
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        visible = [name for name in names if not name.startswith(".")]
        sources.update(f"{folder}/{name}" for name in subfolders + visible)
    return sources


def _status_of(file: str) -> os.stat_result | None:
    try:
        return os.stat(file)
    except OSError:
        return None


def _without_quotes(text: str) -> str:
    """The text without what a shell would take out of the middle of a word."""
    return text.replace("\\", "").replace('"', "").replace("'", "")


def _watch_file(root: str) -> str:
    return cache_file(root, "watch")


def _watch_key(root: str, layout: str) -> str:
    return f"{cache_key(root)} {layout}\n"
