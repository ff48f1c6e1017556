"""Caching what is derived from a whole graph: the index's checksum, findings, the boot text."""

import marshal
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from otto.graph.cache import cache_file, cache_key, load_checked, save_checked, trusted_fingerprint
from otto.graph.checkout import covered_folder, state_files
from otto.graph.files import locate, upward
from otto.graph.graph import Graph
from otto.graph.layouts import CONFIG, REVIEW
from otto.graph.listing import has_core
from otto.graph.local import PENDING
from otto.graph.table import combined_fingerprint

T = TypeVar("T")
Inputs = list[object]  # plain values that a result depends on; None stands for one that is unknown


def cached_result(graph: Graph, name: str, inputs: Sequence[object], compute: Callable[[], T]) -> T:
    """The result of `compute`, which is cached under `name` until one of the `inputs` changes.

    The result must be made of plain values. If an input is None, nothing is cached.
    """
    if not graph.is_cached or None in inputs:
        return compute()
    file = cache_file(graph.root, f"{name}.result")
    key = cache_key(graph.root) + ascii(inputs)
    if data := load_checked(file, key):
        result: T = marshal.loads(data)
        return result
    result = compute()
    if not any(lobe.git_has_failed for _, lobe in graph.with_lobes()):
        save_checked(file, key, marshal.dumps(result))  # type: ignore[arg-type]
    return result


def cached_suspects(graph: Graph, name: str, find: Callable[[], Iterable[str]]) -> set[str]:
    """The paths of the nodes that a law must check: those that `find` gives, and edited ones.

    `find` may depend on names and links. Its answer is cached until the table's `version` changes,
    which is safe because every node edited since then is added.
    """
    table = graph.by_path
    inputs = [table.version, graph.attachments]
    return table.edited | cached_result(graph, name, inputs, lambda: {*find(), *table.edited})


def node_inputs(graph: Graph) -> Inputs:
    """A fingerprint of the nodes of a graph, and one for each of its lobes."""
    inputs: Inputs = []
    for prefix, lobe in graph.with_lobes():
        inputs += [prefix, combined_fingerprint(lobe.by_path.fingerprints)]
    return inputs


def date_inputs(graph: Graph) -> Inputs:
    """What a node's date depends on besides its file: the time zone, and git's state."""
    fingerprints = [trusted_fingerprint(file, graph.loaded_ns) for file in state_files(graph.root)]
    return [time.tzname, time.timezone, *fingerprints]


def all_inputs(graph: Graph, other_files: Sequence[str] = ()) -> Inputs:
    """The cache inputs for all that the laws and boot read, except the code and git's ignores.

    A law or a part of boot that reads anything new must add it here. `other_files` are further
    paths to watch in the graph and in each lobe. `[None]` turns caching off: the laws may look
    outside the graph's folder, as from a lobe to its parent, or a write is pending.
    """
    is_lobe = any(map(has_core, upward(graph.root)[1:]))
    if is_lobe or graph.lacks_core or not graph.layout.is_strict:
        return [None]
    files = []
    inputs = [*node_inputs(graph), str(graph.now.date())]
    for _, lobe in graph.with_lobes():
        if lobe.config.external_link_dirs or os.path.lexists(f"{lobe.root}/{PENDING}"):
            return [None]
        heads = [path for path in lobe.attachments if path.endswith(".head")]  # of the ledgers
        files += [locate(lobe.root, path) for path in (CONFIG, REVIEW, *heads, *other_files)]
        inputs += [lobe.config, lobe.attachments, lobe.problems, *date_inputs(lobe)]
        inputs += [covered_folder(lobe.root, cover) for cover in lobe.covers]
    inputs += [trusted_fingerprint(file, graph.loaded_ns) for file in files]
    return [*inputs, cache_key(graph.root, "checks", "tripwires", "recall")]
