"""The watch file: the active gotchas and their globs, so that most tool calls need no graph.

It stands while the stamps of its sources do: the settings, all that is in gotchas/, and the nodes
known elsewhere that are gotchas or supersede one. So checking it costs the same however long the
history is.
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


class Watch:
    """`gotchas` has, by the path of each active gotcha, the words of each of its `match` globs."""

    def __init__(self, gotchas: dict[str, dict[str, list[str]]]) -> None:
        self.gotchas = gotchas

    def nearby_globs(self, actions: list[str]) -> dict[str, list[str]]:
        """The globs whose every word is somewhere in the actions, by the path of their gotcha.

        No other glob can match.
        """
        text = _without_quotes(" ".join(actions))
        nearby: dict[str, list[str]] = {}
        for path, globs in self.gotchas.items():
            for glob, words in globs.items():
                if all(word in text for word in words):
                    nearby.setdefault(path, []).append(glob)
        return nearby


def load_watch(root: str, layout: str) -> Watch | None:
    """The watch file. None if it was never saved, or one of its sources has changed since."""
    data = load_checked(_watch_file(root), _watch_key(root, layout))
    if data is None:
        return None
    stamps, gotchas = marshal.loads(data)
    for file, stamp in stamps.items():
        status = _status_of(file)
        if (status and stamp_of(status)) != stamp:
            return None
    return Watch(gotchas)


def save_watch(
    root: str, layout: str, gotchas: list[Node], sources: list[str], loaded_ns: int
) -> None:
    """Write the watch file for the active `gotchas`.

    `sources` are the paths of the nodes that decided which those are, and `loaded_ns` is the time
    just before they were read.
    """
    stamps = {}
    # A folder's stamp changes when an entry is added to it.
    for path in {CONFIG, *_paths_in_gotchas(root), *sources}:
        file = locate(root, path)
        status = _status_of(file)
        if status and not is_settled(changed_at(status), loaded_ns):
            forget_watch(root)  # it may have changed since it was read, or yet change unseen
            return
        stamps[file] = status and stamp_of(status)
    words = {gotcha.path: _words_by_glob(gotcha) for gotcha in gotchas}
    save_checked(_watch_file(root), _watch_key(root, layout), marshal.dumps((stamps, words)))


def is_unwatched(node: Node) -> bool:
    """Whether a new or changed node bears on the gotchas from where the watch does not look."""
    bears_on_gotchas = node.tier == "gotcha" or "supersedes" in node.fields
    return bears_on_gotchas and not node.path.startswith("gotchas/")


def forget_watch(root: str) -> None:
    """Make the next hook read the whole graph again."""
    with suppress(OSError):
        os.unlink(_watch_file(root))


def _words_by_glob(gotcha: Node) -> dict[str, list[str]]:
    return {glob: re.split(_GLOB_BREAK, _without_quotes(glob)) for glob in gotcha.list_of("match")}


def _paths_in_gotchas(root: str) -> list[str]:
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
