"""The watch file: what sets off the active gotchas, so that most tool calls need no graph.

It stands while the stamps of its sources do: the settings, all that is in gotchas/, the cores of
the lobes, and the nodes known elsewhere that are gotchas or supersede one. So checking it costs the
same however long the history is.
"""

from __future__ import annotations

import marshal
import os
from contextlib import suppress

from otto.catalog.cache import cache_key, load_checked, save_checked
from otto.catalog.stamps import cache_file, changed_at, is_settled, stamp_of
from otto.files import locate, portable, relative, upward
from otto.layouts.paths import CONFIG

TYPE_CHECKING = False  # the hook before each tool call cannot afford to import `Node`
if TYPE_CHECKING:
    from typing import Any

    from otto.catalog.node import Node


class Watch:
    """The paths of the active `gotchas`, their `rules` as `tripwires.rules_of` gives them, and the
    `needles` of their `SymptomFinder`. `lobes` has what each lobe `covers`, by its prefix.
    """

    def __init__(
        self,
        gotchas: list[str],
        rules: dict[str, Any],
        needles: list[list[str]],
        lobes: dict[str, list[str]],
    ) -> None:
        self.lobes = lobes
        self.gotchas = gotchas
        self.rules = rules
        self.needles = needles


def load_watch(root: str, layout: str) -> Watch | None:
    """The watch file. None if it was never saved, or one of its sources has changed since."""
    data = load_checked(_watch_file(root), _watch_key(root, layout))
    if data is None:
        return None
    stamps, fields = marshal.loads(data)
    for file, stamp in stamps.items():
        status = _status_of(file)
        if (status and stamp_of(status)) != stamp:
            return None
    return Watch(**fields)


def save_watch(root: str, layout: str, watch: Watch, sources: list[str], loaded_ns: int) -> None:
    """Write the watch file.

    `sources` are the paths of the nodes that it was made from, and `loaded_ns` is the time just
    before they were read.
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
    save_checked(_watch_file(root), _watch_key(root, layout), marshal.dumps((stamps, vars(watch))))


def is_unwatched(node: Node) -> bool:
    """Whether a new or changed node bears on the gotchas from where the watch does not look."""
    bears_on_gotchas = node.tier == "gotcha" or "supersedes" in node.fields
    return bears_on_gotchas and not node.path.startswith("gotchas/")


def forget_outer_watches(lobe: str) -> None:
    """Make the hooks look again for the lobes of whatever graph holds this one."""
    for folder in upward(lobe)[1:]:
        forget_watch(folder)


def forget_watch(root: str) -> None:
    """Make the next hook read the whole graph again."""
    with suppress(OSError):
        os.unlink(_watch_file(root))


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


def _watch_file(root: str) -> str:
    return cache_file(root, "watch")


def _watch_key(root: str, layout: str) -> str:
    return f"{cache_key(root, 'tripwires', 'failures')} {layout}\n"
