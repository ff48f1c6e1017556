"""What a folder holds now: the cached nodes, checked against the files with one `stat` each."""

import os
import time
from collections.abc import Iterable
from itertools import compress
from operator import attrgetter, ne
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
from otto.graph.node import NodeInfo, is_readme_like, unreadable_node
from otto.graph.table import UNNAMED, NodeTable
from otto.text.decoding import NotText
from otto.text.problems import Problem

# Up to this share of the files, reading them again costs less than writing the cache again.
_STALE_SHARE = 0.01
_READ_AHEAD_BYTES = 100_000
_TIMES = attrgetter("st_atime", "st_mtime")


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
        """The catalog as it will be once the `planned` bytes are written, by path. None deletes."""
        nodes = self.nodes.copy()
        attachments = list(self.attachments)
        if not layout.is_project:  # a project's attachments are the files that hosts open, and stay
            attachments = [path for path in attachments if path not in planned]
        for path, data in planned.items():
            if data is not None:
                node = _parse(layout, path, data) if layout.is_memory(path) else None
                if node and not (layout.has_generated_files and is_readme_like(node)):
                    nodes.add(node, fingerprint=0)
                    continue
                attachments.append(path)
            if path in nodes:
                nodes.remove(path)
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
    if cached and scan.has_new_covers:  # a changed core has `covers`, which outer graphs cache
        clear_outer_rule_caches(root)
    # Save after clearing a rule cache too, or the same change would clear it at every load.
    has_new_structure = scan.table.version is None  # as when a node was added, removed or renamed
    is_stale = has_new_structure or scan.changes > len(scan.table) * _STALE_SHARE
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
    """A catalog of a project's instruction files.

    Its `attachments` are the paths that hosts open, such as CLAUDE.md, with no symlink followed.
    """
    from otto.graph.instructions import find_instructions  # slow to import, and only this needs it

    paths, opened_by_hosts = find_instructions(root, excluded)
    scan = _Scan(root, layout, NodeTable())
    for path in paths:
        scan.add(path)
    return Catalog(
        scan.table, scan.times, opened_by_hosts, lobes=[], skipped_folders=[], problems=[]
    )


def _parse(layout: Layout, path: str, data: bytes) -> NodeInfo:
    from otto.graph.parsing import node_of  # slow to import, and not needed if nothing changed

    return node_of(layout, path, data)


def _remove_readme_like(table: NodeTable) -> list[str]:
    """Take READMEs and their like out of the nodes, and return their paths."""
    paths = [node.path for node in table.nodes_at(table.group(UNNAMED)) if is_readme_like(node)]
    version = table.version  # `remove` resets it, yet every load of it removes the same files
    for path in paths:
        table.remove(path)
    table.version = version
    return paths


class _Scan:
    """Brings a table of nodes up to date with the files."""

    def __init__(self, root: str, layout: Layout, table: NodeTable) -> None:
        self._root = root
        self._layout = layout
        self._started = time.time_ns()
        self._unreadable: set[str] = set()
        self.table = table
        self.times: dict[str, tuple[float, float]] = {}
        self.changes = 0  # the files that were read or removed, less those too new to cache
        self.outdates_rule_cache = False
        self.has_new_covers = False

    def update(self, listing: Listing) -> None:
        """Read the listed files that are new or have changed, and drop those that are gone."""
        fingerprints = self.table.fingerprints
        for entries in listing.memory_files():
            statuses = self._statuses(entries)
            # These lines run for every file of the graph, so their loops are left to builtins.
            self.times.update(zip(statuses, map(_TIMES, statuses.values()), strict=True))
            current = map(hash, map(FINGERPRINT_FIELDS, statuses.values()))  # `fingerprint_of`
            changed = compress(statuses, map(ne, current, map(fingerprints.get, statuses)))
            self._read_all({path: statuses[path] for path in changed})
        if len(fingerprints) > len(self.times):  # otherwise every node was just checked
            for path in fingerprints.keys() - self.times.keys() - self._unreadable:
                self._remove(path)

    def _statuses(self, entries: dict[str, os.DirEntry[str]]) -> dict[str, os.stat_result]:
        """The status of each file, by path. A file whose status cannot be read is left out."""
        statuses = {}
        for path, entry in entries.items():
            try:
                statuses[path] = status_of(entry)
            except OSError as error:
                self._record_failure(path, error)
        return statuses

    def add(self, path: str) -> None:
        """Read one file, even if it has not changed."""
        try:
            status = os.stat(files.locate(self._root, path))
        except OSError as error:
            self._record_failure(path, error)
            return
        self.times[path] = status.st_atime, status.st_mtime
        self._read_all({path: status})

    def _read_all(self, changed: dict[str, os.stat_result]) -> None:
        """Read these files, and then parse them. That is quicker than doing both by turns."""
        contents = [self._read_ahead(path, status) for path, status in changed.items()]
        for (path, status), data in zip(changed.items(), contents, strict=True):
            self._read(path, status, data)

    def _read_ahead(self, path: str, status: os.stat_result) -> bytes:
        """A small file's bytes. Empty for a large or unreadable one, which is left to `_read`."""
        if status.st_size > _READ_AHEAD_BYTES:
            return b""
        try:
            return files.read_bytes(files.locate(self._root, path), status)
        except (OSError, NotText):
            return b""

    def _read(self, path: str, status: os.stat_result, data: bytes) -> None:
        """Put a file's node in the table, and note which caches that outdates.

        `data` is the file's bytes, or empty if they are still to be read.
        """
        is_cacheable = is_past_clock_tick(changed_at(status), self._started)
        fingerprint = fingerprint_of(status) if is_cacheable else 0
        try:
            data = data or files.read_bytes(files.locate(self._root, path), status)
            node = _parse(self._layout, path, data)
            if not files.NO_ATIME and node.tier in SHELF:  # this read must not count as a use
                fingerprint = self._restore_access_time(path, status, fingerprint)
        except (OSError, NotText) as error:
            self._record_failure(path, error)
            return
        self.table.add(node, fingerprint)
        if fingerprint:
            self.changes += 1
        if affects_gotchas_from_outside(node):
            self.outdates_rule_cache = True
        if path == CORE and "covers" in node.fields:
            self.has_new_covers = True

    def _restore_access_time(self, path: str, status: os.stat_result, fingerprint: int) -> int:
        """Put a file's access time back. That changes its fingerprint, so return the new one."""
        file = files.locate(self._root, path)
        if files.restore_access_time(file, status) and fingerprint:  # 0, for unknown, stays 0
            return fingerprint_of(os.stat(file))
        return fingerprint

    def _record_failure(self, path: str, error: Exception) -> None:
        """Record a file that cannot be read, or drop one that was removed since the listing."""
        if isinstance(error, FileNotFoundError):
            self.times.pop(path, None)
            if path in self.table:
                self._remove(path)
        else:
            node = unreadable_node(path, self._layout.tier_of(path), reason(error))
            self.table.add(node, fingerprint=0)
            self._unreadable.add(path)

    def _remove(self, path: str) -> None:
        self.table.remove(path)
        self.changes += 1


def affects_gotchas_from_outside(node: NodeInfo) -> bool:
    """Whether a node is a gotcha, or may supersede one, outside `gotchas/`.

    The hooks look for changes only inside that folder, so their rule cache must be cleared.
    """
    affects_gotchas = node.tier == "gotcha" or "supersedes" in node.fields
    return affects_gotchas and not node.path.startswith("gotchas/")
