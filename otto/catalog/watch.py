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
from otto.files import locate, portable, relative
from otto.layouts.paths import CONFIG

TYPE_CHECKING = False  # the hook before each tool call cannot afford to import `Node`
if TYPE_CHECKING:
    from otto.catalog.node import Node

# Wildcards, and the places where a command may be spelled otherwise than it was typed.
_GLOB_BREAK = r"\[.*\]|[*?\s/]"


def nearby_globs(root: str, layout: str, actions: list[str]) -> dict[str, list[str]] | None:
    """The globs whose every word is somewhere in the actions, by the path of their gotcha.

    No other glob can match. None if the globs were never noted, or a source has changed since.
    """
    data = load_checked(_watch_file(root), _watch_key(root, layout))
    if data is None:
        return None
    stamps, globs = marshal.loads(data)
    for file, stamp in stamps.items():
        status = _status_of(file)
        if (status and stamp_of(status)) != stamp:
            return None
    text = _without_quotes(" ".join(actions))
    nearby: dict[str, list[str]] = {}
    for (path, glob), words in globs.items():
        if all(word in text for word in words):
            nearby.setdefault(path, []).append(glob)
    return nearby


def note_globs(root: str, layout: str, gotchas: list[Node], loaded_ns: int) -> None:
    """Write the watch file. `loaded_ns` is the time just before the gotchas were read.

    Superseded gotchas belong among them, since nothing watches the nodes that supersede them.
    """
    stamps = {}
    # A folder's stamp changes when an entry is added to it.
    for path in {CONFIG, *paths_in_gotchas(root), *(gotcha.path for gotcha in gotchas)}:
        file = locate(root, path)
        status = _status_of(file)
        if status and not is_settled(changed_at(status), loaded_ns):
            forget_globs(root)  # it may have changed since it was read, or yet change unseen
            return
        stamps[file] = status and stamp_of(status)
    globs = {
        (gotcha.path, glob): re.split(_GLOB_BREAK, _without_quotes(glob))
        for gotcha in gotchas
        for glob in gotcha.list_of("match")
    }
    data = marshal.dumps((stamps, globs))
    save_checked(_watch_file(root), _watch_key(root, layout), data)


def forget_globs(root: str) -> None:
    """Make the next hook read the gotchas again, as when one is found outside gotchas/."""
    with suppress(OSError):
        os.unlink(_watch_file(root))


def paths_in_gotchas(root: str) -> list[str]:
    """The path of gotchas/, and of each file and folder in it that is not hidden."""
    paths = ["gotchas"]
    for folder, subfolders, names in os.walk(locate(root, "gotchas")):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        prefix = relative(folder, root)
        entries = subfolders + [name for name in names if not name.startswith(".")]
        paths += [f"{prefix}/{portable(name)}" for name in entries]
    return paths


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
