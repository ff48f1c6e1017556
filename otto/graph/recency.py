"""Ordering many nodes by date. That asks git and builds every node, so the order is cached."""

from __future__ import annotations

import marshal
import time
from collections.abc import Collection

from otto.catalog.cache import cache_key, load_checked, save_checked
from otto.catalog.stamps import cache_file
from otto.graph.graph import Graph
from otto.layouts.project import checkout_root


def most_recent_first(graph: Graph, paths: Collection[str]) -> list[str]:
    """The paths by `Graph.day_of`, and within a day by path."""
    ordered = sorted(paths)
    stamps = tuple([graph.by_path.stamps[path] for path in ordered])
    is_cacheable = graph.is_cached and all(stamps)
    if not is_cacheable:
        return sorted(ordered, key=graph.day_of, reverse=True)
    # Valid until one of the files, HEAD or the time zone changes.
    fingerprint = (hash(stamps), _head(graph.root), time.tzname, time.timezone)
    file, key = cache_file(graph.root, "order.dates"), cache_key(graph.root, "graph")
    if data := load_checked(file, key + ascii(fingerprint)):
        return [ordered[index] for index in marshal.loads(data)]
    days = [graph.day_of(path) for path in ordered]
    indexes = sorted(range(len(ordered)), key=days.__getitem__, reverse=True)
    save_checked(file, key + ascii(fingerprint), marshal.dumps(indexes))
    return [ordered[index] for index in indexes]


def _head(root: str) -> object:
    if not checkout_root(root):
        return None
    from otto.graph.commit_dates import history_of  # `subprocess` is slow to import

    return history_of(root)
