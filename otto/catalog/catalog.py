"""What a folder holds now: the cached nodes, checked against the files with one `stat` each."""

from __future__ import annotations

import os
import time
from collections.abc import Collection
from typing import NamedTuple

from otto import files
from otto.catalog.cache import cache_key, load_checked, save_checked
from otto.catalog.listing import Listing
from otto.catalog.load import is_paperwork, node_of
from otto.catalog.node import unreadable_node
from otto.catalog.stamps import cache_file, changed_at, is_settled, stamp_of
from otto.catalog.table import UNNAMED, NodeTable, key_group, tier_group
from otto.catalog.watch import forget_globs
from otto.errors import reason
from otto.layouts.layout import Layout
from otto.layouts.paths import GENERATED, SHELF
from otto.text.decoding import NotText
from otto.text.faults import Fault

# Up to this share of the files, reading them again costs less than writing the cache again.
_STALE_SHARE = 0.01
# System calls and parsing each run faster in a long stretch than when they alternate.
_BATCH = 250
_READ_AHEAD_BYTES = 100_000
_HISTORY = ("episode", "archive", "rollup")


class Catalog(NamedTuple):
    """`times` has each file's times of access and modification, from before Otto read it."""

    nodes: NodeTable
    times: dict[str, tuple[float, float]]
    attachments: list[str]  # the files that are not nodes
    lobes: list[str]
    skipped_folders: list[str]
    faults: list[tuple[str, Fault]]  # of folders and symlinks, by path

    def with_files(self, layout: Layout, planned: dict[str, bytes | None]) -> Catalog:
        """The catalog as it will be when these files have these bytes. None deletes."""
        nodes = self.nodes.copy()
        attachments = [path for path in self.attachments if path not in planned]
        for path, data in planned.items():
            if path in nodes:
                nodes.remove(path)
            if data is None:
                continue
            node = node_of(layout, path, data) if layout.is_memory(path) else None
            if node is None or (layout.is_ours and is_paperwork(node)):
                attachments.append(path)
            else:
                nodes.add(node, stamp=0)
        return self._replace(nodes=nodes, attachments=attachments)


def load_catalog(
    root: str,
    layout: Layout,
    excluded: tuple[str, ...],
    cached: bool = True,
    only: Collection[str] | None = None,
) -> Catalog:
    """List a folder, and read the files that are new or changed since the cache was written.

    With `only`, a cached episode, rollup or archived node is not checked unless its path is there.
    """
    listing = Listing(root, excluded, layout)
    file, key = cache_file(root, f"{layout.name}.nodes"), cache_key(root)
    data = load_checked(file, key) if cached else None
    scan = _Scan(root, layout, NodeTable.from_bytes(data) if data else NodeTable())
    del data  # it is a third of the memory that a large graph takes
    scan.update(listing.markdown, only)
    if cached and scan.has_stray_gotcha:
        forget_globs(root)
    if cached and (scan.has_stray_gotcha or scan.changes > len(scan.table) * _STALE_SHARE):
        save_checked(file, key, scan.table.to_bytes())
    attachments = listing.attachments
    if layout.is_ours:
        attachments += [*_remove_paperwork(scan.table), *GENERATED]
    return Catalog(
        nodes=scan.table,
        times=scan.times,
        attachments=attachments,
        lobes=listing.lobes,
        skipped_folders=listing.skipped_folders,
        faults=listing.faults,
    )


def _remove_paperwork(table: NodeTable) -> list[str]:
    """Take READMEs and their like out of the nodes, and return their paths."""
    paths = [node.path for node in table.nodes_at(table.group(UNNAMED)) if is_paperwork(node)]
    for path in paths:
        table.remove(path)
    return paths


class _Scan:
    """Brings a table of nodes up to date with the files."""

    def __init__(self, root: str, layout: Layout, table: NodeTable) -> None:
        self._root = root
        self._layout = layout
        self._started = time.time_ns()
        self.table = table
        self.times: dict[str, tuple[float, float]] = {}
        self.changes = 0  # that are worth caching
        # Whether one of them is a gotcha outside gotchas/, where the hooks do not look.
        self.has_stray_gotcha = False

    def update(self, paths: list[str], only: Collection[str] | None) -> None:
        for path in self.table.stamps.keys() - paths:
            self._remove(path)
        if not self.table:
            paths = sorted(paths)  # a table that starts in order is quick to sort ever after
        if only is not None:
            trusted = self._history().difference(only)
            paths = [path for path in paths if path not in trusted]
        for start in range(0, len(paths), _BATCH):
            changed = self._changed_among(paths[start : start + _BATCH])
            contents = [self._read_ahead(path, status) for path, status in changed.items()]
            for (path, status), data in zip(changed.items(), contents, strict=True):
                self._read(path, status, data)

    def _history(self) -> set[str]:
        """The paths of the cached nodes of the past, which no tripwire depends on."""
        paths: set[str] = set()
        for tier in _HISTORY:
            paths.update(self.table.group(tier_group(tier)))
        paths.difference_update(self.table.group(key_group("supersedes")))
        return {path for path in paths if self.table.stamps[path]}

    def _changed_among(self, paths: list[str]) -> dict[str, os.stat_result]:
        """The status of each file whose stamp is not the cached one."""
        changed = {}
        root, stamps, times = self._root, self.table.stamps, self.times
        for path in paths:
            try:
                status = os.stat(files.locate(root, path))
            except OSError as error:
                self._give_up(path, error)
                continue
            times[path] = status.st_atime, status.st_mtime
            if stamp_of(status) != stamps.get(path):
                changed[path] = status
        return changed

    def _read_ahead(self, path: str, status: os.stat_result) -> bytes:
        """A small file's bytes. Any other file, and any failure, is left to `_read`."""
        if status.st_size > _READ_AHEAD_BYTES:
            return b""
        try:
            return files.read_bytes(files.locate(self._root, path), status)
        except (OSError, NotText):
            return b""

    def _read(self, path: str, status: os.stat_result, data: bytes) -> None:
        """Put a file's node in the table. `data` is its bytes, or empty if it is unread."""
        stamp = stamp_of(status) if is_settled(changed_at(status), self._started) else 0
        try:
            data = data or files.read_bytes(files.locate(self._root, path), status)
            node = node_of(self._layout, path, data)
            if not files.NO_ATIME and node.tier in SHELF:
                stamp = self._hide_read(path, status, stamp)
        except (OSError, NotText) as error:
            self._give_up(path, error)
            return
        self.table.add(node, stamp)
        if stamp:
            self.changes += 1
        if node.tier == "gotcha" and not path.startswith("gotchas/"):
            self.has_stray_gotcha = True

    def _hide_read(self, path: str, status: os.stat_result, stamp: int) -> int:
        """Put a file's access time back. That changes its stamp, so return the one to cache."""
        file = files.locate(self._root, path)
        if files.restore_access_time(file, status) and stamp:
            return stamp_of(os.stat(file))
        return stamp

    def _give_up(self, path: str, error: Exception) -> None:
        """Record a file that cannot be read, or drop one that was removed since the listing."""
        if not isinstance(error, FileNotFoundError):
            node = unreadable_node(path, self._layout.tier_of(path), reason(error))
            self.table.add(node, stamp=0)
        elif path in self.table:
            self._remove(path)

    def _remove(self, path: str) -> None:
        self.table.remove(path)
        self.changes += 1
