"""What a folder holds now: the cached nodes, checked against the files with one `stat` each."""

import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from otto.errors import reason
from otto.graph import files
from otto.graph.cache import (
    FINGERPRINT_FIELDS,
    cache_file,
    cache_key,
    changed_at,
    clear_outer_rule_caches,
    clear_rule_cache,
    fingerprint_of,
    is_past_clock_tick,
    load_checked,
    save_checked,
)
from otto.graph.layouts import CORE, GENERATED, SHELF, Layout
from otto.graph.listing import Listing, is_listed, status_of
from otto.graph.node import NodeInfo, unreadable_node
from otto.graph.parsing import is_readme_like, node_of
from otto.graph.table import UNNAMED, NodeTable
from otto.text.decoding import NotText
from otto.text.problems import Problem

# Up to this share of the files, reading them again costs less than writing the cache again.
_STALE_SHARE = 0.01
# Files are read this many at a time, since alternating system calls and parsing is slower.
_BATCH = 250
_READ_AHEAD_BYTES = 100_000


class Catalog(NamedTuple):
    """`times` has each file's times of access and modification, from before Otto read it."""

    nodes: NodeTable
    times: dict[str, tuple[float, float]]
    attachments: list[str]  # the files that are not nodes
    lobes: list[str]
    skipped_folders: list[str]
    problems: list[tuple[str, Problem]]  # of folders and symlinks, by path
    folders: tuple[str, ...] = ()  # each with a final slash, but for the root
    temporaries: tuple[str, ...] = ()  # the files that a write had not yet put in place

    def with_files(self, layout: Layout, planned: dict[str, bytes | None]) -> "Catalog":
        """The catalog as it will be when these files have these bytes. None deletes."""
        nodes = self.nodes.copy()
        attachments = list(self.attachments)
        if not layout.is_project:
            attachments = [path for path in attachments if path not in planned]
        for path, data in planned.items():
            if path in nodes:
                nodes.remove(path)
            if data is None:
                continue
            node = node_of(layout, path, data) if layout.is_memory(path) else None
            if node is None or (layout.has_generated_files and is_readme_like(node)):
                attachments.append(path)
            else:
                nodes.add(node, fingerprint=0)
        return self._replace(nodes=nodes, attachments=attachments)


def load_catalog(
    root: str, layout: Layout, excluded: tuple[str, ...], cached: bool = True
) -> Catalog:
    """List a folder, and read the files that are new or changed since the cache was written."""
    if layout.is_project:
        return _load_instructions(root, layout, excluded)
    listing = Listing(root, excluded, layout)
    file, key = cache_file(root, f"{layout.name}.nodes"), cache_key(root)
    data = load_checked(file, key) if cached else None
    scan = _Scan(root, layout, NodeTable.from_bytes(data) if data else NodeTable())
    del data  # it is a third of the memory that a large graph takes
    scan.update(listing)
    if cached and scan.outdates_rule_cache:
        clear_rule_cache(root)
    if cached and scan.has_new_covers:
        clear_outer_rule_caches(root)
    # Save after clearing a rule cache too, or the same change would clear it at every load.
    is_stale = scan.changes > len(scan.table) * _STALE_SHARE
    if cached and (scan.outdates_rule_cache or scan.has_new_covers or is_stale):
        save_checked(file, key, scan.table.to_bytes())
    attachments = listing.attachments
    if layout.has_generated_files:
        attachments += [*_remove_readme_like(scan.table), *GENERATED]
    return Catalog(
        nodes=scan.table,
        times=scan.times,
        attachments=attachments,
        lobes=sorted(listing.lobes),
        skipped_folders=listing.skipped_folders,
        problems=listing.problems,
        folders=tuple(listing.folders),
        temporaries=tuple(listing.temporaries),
    )


def load_files(
    root: str, layout: Layout, excluded: tuple[str, ...], paths: Iterable[str]
) -> Catalog:
    """A catalog of these files alone, read afresh. One that is no node is left out."""
    scan = _Scan(root, layout, NodeTable())
    for path in paths:
        if is_listed(root, excluded, layout, path):
            scan.add(path)
    if layout.has_generated_files:
        _remove_readme_like(scan.table)
    return Catalog(
        scan.table, scan.times, attachments=[], lobes=[], skipped_folders=[], problems=[]
    )


def _load_instructions(root: str, layout: Layout, excluded: tuple[str, ...]) -> Catalog:
    """A catalog of a project's instructions. Its attachments are the paths that hosts look at."""
    from otto.graph.instructions import find_instructions  # slow to import, and only this needs it

    paths, entries = find_instructions(root, excluded)
    scan = _Scan(root, layout, NodeTable())
    for path in paths:
        scan.add(path)
    return Catalog(scan.table, scan.times, entries, lobes=[], skipped_folders=[], problems=[])


def _remove_readme_like(table: NodeTable) -> list[str]:
    """Take READMEs and their like out of the nodes, and return their paths."""
    paths = [node.path for node in table.nodes_at(table.group(UNNAMED)) if is_readme_like(node)]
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
        self.outdates_rule_cache = False
        self.has_new_covers = False

    def update(self, listing: Listing) -> None:
        """Read the listed files that are new or have changed, and drop those that are gone."""
        fingerprints, times = self.table.fingerprints, self.times
        changed: dict[str, os.stat_result] = {}
        failed = set()
        for path, entry in listing.memory_files():
            try:
                status = status_of(entry)
            except OSError as error:
                self._give_up(path, error)
                failed.add(path)
                continue
            times[path] = status.st_atime, status.st_mtime
            if hash(FINGERPRINT_FIELDS(status)) != fingerprints.get(path):  # `fingerprint_of`
                changed[path] = status
                if len(changed) == _BATCH:
                    self._read_all(changed)
                    changed = {}
        self._read_all(changed)
        if len(fingerprints) > len(times):  # otherwise every node was just checked
            for path in fingerprints.keys() - times.keys() - failed:
                self._remove(path)

    def add(self, path: str) -> None:
        """Read one file, even if it has not changed."""
        try:
            status = os.stat(files.locate(self._root, path))
        except OSError as error:
            self._give_up(path, error)
            return
        self.times[path] = status.st_atime, status.st_mtime
        self._read_all({path: status})

    def _read_all(self, changed: dict[str, os.stat_result]) -> None:
        contents = [self._read_ahead(path, status) for path, status in changed.items()]
        for (path, status), data in zip(changed.items(), contents, strict=True):
            self._read(path, status, data)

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
        fingerprint = (
            fingerprint_of(status) if is_past_clock_tick(changed_at(status), self._started) else 0
        )
        try:
            data = data or files.read_bytes(files.locate(self._root, path), status)
            node = node_of(self._layout, path, data)
            if not files.NO_ATIME and node.tier in SHELF:
                fingerprint = self._hide_read(path, status, fingerprint)
        except (OSError, NotText) as error:
            self._give_up(path, error)
            return
        self.table.add(node, fingerprint)
        if fingerprint:
            self.changes += 1
        if affects_gotchas_from_outside(node):
            self.outdates_rule_cache = True
        if path == CORE and "covers" in node.fields:
            self.has_new_covers = True

    def _hide_read(self, path: str, status: os.stat_result, fingerprint: int) -> int:
        """Put a file's access time back. That changes its fingerprint, so return the new one."""
        file = files.locate(self._root, path)
        if files.restore_access_time(file, status) and fingerprint:
            return fingerprint_of(os.stat(file))
        return fingerprint

    def _give_up(self, path: str, error: Exception) -> None:
        """Record a file that cannot be read, or drop one that was removed since the listing."""
        if isinstance(error, FileNotFoundError):
            self.times.pop(path, None)
            if path in self.table:
                self._remove(path)
        else:
            node = unreadable_node(path, self._layout.tier_of(path), reason(error))
            self.table.add(node, fingerprint=0)

    def _remove(self, path: str) -> None:
        self.table.remove(path)
        self.changes += 1


def affects_gotchas_from_outside(node: NodeInfo) -> bool:
    """Whether a node is a gotcha, or may supersede one, outside `gotchas/`.

    The hooks look for changes only inside that folder, so their rule cache must be cleared.
    """
    affects_gotchas = node.tier == "gotcha" or "supersedes" in node.fields
    return affects_gotchas and not node.path.startswith("gotchas/")
