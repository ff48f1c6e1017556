"""From a folder to its nodes, reading only the files that changed."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from operator import attrgetter

from otto import files
from otto.catalog.cache import NodeCache
from otto.catalog.node import Node, read_node, unreadable_node
from otto.catalog.stamps import changed_at, is_settled, stamp_of
from otto.errors import reason
from otto.files import locate, read_bytes
from otto.layouts.layout import Layout
from otto.layouts.paths import SHELF
from otto.text.decoding import NotText
from otto.text.faults import UNCLOSED

# Files about the folder, which are nodes only if they carry a name.
# Lower down, `agents.md` or `claude.md` in small letters is more likely a note.
_PAPERWORK = r"""(?x)
    (?: (?:.*/)? (?i:readme|licen[sc]e|changelog|contributing)
      | (?:.*/)? (?:AGENTS|CLAUDE|GRAPH|_TRIPWIRES|_REVIEW)
      | (?i:agents|claude) )
    (?: \.local | [._-][a-z]{2} (?:[_-][A-Za-z]{2,4})? )? (?i:\.md)
"""
# Reading a few files again costs less than writing the whole cache again.
_STALE_SHARE = 0.01
# System calls and parsing each run faster in a long stretch than when they alternate.
_BATCH = 250

Times = tuple[float, float]  # of access and of modification


def load_nodes(
    root: str, layout: Layout, paths: list[str], cached: bool
) -> tuple[list[Node], dict[str, Times]]:
    """A node for each path, and the times that its file had before Otto looked."""
    cache = NodeCache(root, layout.name, cached)
    nodes: list[Node] = []
    times: dict[str, Times] = {}
    fresh = 0
    for start in range(0, len(paths), _BATCH):
        started, changed = time.time_ns(), []
        for path in paths[start : start + _BATCH]:
            file = locate(root, path)
            try:
                seen = os.stat(file)
            except FileNotFoundError:
                continue  # removed since the listing
            except OSError as error:
                nodes.append(unreadable_node(path, layout.tier_of(path), reason(error)))
                continue
            times[path] = seen.st_atime, seen.st_mtime
            node = cache.nodes.pop(path, None)
            if node and node.stamp == stamp_of(seen):
                nodes.append(node)
            else:
                changed.append((path, file, seen))
        read = list(_read(changed, layout, started))
        fresh += sum([node.stamp != 0 for node in read])
        nodes += read
    nodes.sort(key=attrgetter("path"))
    if cached and fresh + len(cache.nodes) > len(nodes) * _STALE_SHARE:
        cache.save([node for node in nodes if node.stamp])
    return nodes, times


def _read(
    changed: list[tuple[str, str, os.stat_result]], layout: Layout, started: int
) -> Iterator[Node]:
    contents = [_read_ahead(file, seen) for _, file, seen in changed]
    for (path, file, seen), data in zip(changed, contents, strict=True):
        tier = layout.tier_of(path)
        stamp = stamp_of(seen) if is_settled(changed_at(seen), started) else 0
        try:
            node = _node(layout, path, tier, data or read_bytes(file, seen), stamp)
            if not files.NO_ATIME and node.tier in SHELF and files.restore_access_time(file, seen):
                # That changed the stamp. Without the new one, the file would never be cached.
                node = node._replace(stamp=stamp and stamp_of(os.stat(file)))
            yield node
        except FileNotFoundError:
            continue
        except (OSError, NotText) as error:
            yield unreadable_node(path, tier, reason(error))


def _node(layout: Layout, path: str, tier: str, data: bytes, stamp: int) -> Node:
    if layout.is_ours:
        return read_node(path, tier, data, stamp)
    from otto.catalog.foreign import read_foreign

    return read_foreign(layout, path, data, stamp)


def _read_ahead(file: str, seen: os.stat_result) -> bytes:
    """A small file's bytes. Any other file, and any failure, is left for its own turn."""
    try:
        return read_bytes(file, seen) if seen.st_size < 100_000 else b""
    except (OSError, NotText):
        return b""


def planned_node(path: str, layout: Layout, data: bytes) -> Node | None:
    """The node that a file will be once it is written, if it will be one."""
    if not layout.is_memory(path):
        return None
    try:
        node = _node(layout, path, layout.tier_of(path), data, 0)
    except NotText as error:
        node = unreadable_node(path, layout.tier_of(path), str(error))
    return None if layout.is_ours and is_paperwork(node) else node


def is_paperwork(node: Node) -> bool:
    if node.named or not re.fullmatch(_PAPERWORK, node.path):
        return False
    # Frontmatter that cannot be read may well carry a name.
    return not node.failed_on("name") and all(fault.kind != UNCLOSED for fault in node.faults)
