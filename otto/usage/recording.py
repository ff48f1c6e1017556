"""Recording use: in the files that git tracks, or in a buffer in `.otto/` until the next wrap.

A worktree's reads are buffered in the main checkout, so that they outlast the worktree. A wrap in
the worktree flushes its own buffer, and one in the main checkout flushes them all.
"""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from otto.graph import disk
from otto.graph.checkout import main_checkout_graph
from otto.graph.files import portable
from otto.graph.graph import Graph, is_committable
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import names_in
from otto.graph.local import LOCAL, local_file
from otto.graph.lock import Busy, locked
from otto.graph.node import NodeInfo
from otto.text.dates import write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask
from otto.usage.records import (
    BLOCK_BYTES,
    Record,
    RecordFile,
    append_records,
    json_lines,
    open_records,
    records_in,
)

ACCESS_LOG = "access-log.jsonl"
RECALL = "recall"  # the `via` of a node that a hook gave to the model with a prompt
_LOCK_TIMEOUT = 5.0  # seconds
# The id is a buffered record's last key. The brace shows that the record was written to its end.
_RECORD_ID = rb'"otto_id": "([0-9a-f]+)"\}'


def agent_name() -> str:
    """The agent's name from OTTO_AGENT, with which log entries and reads are signed."""
    return shorten(one_line(mask(os.environ.get("OTTO_AGENT", ""))), 60)


def log_reads(
    graph: Graph, nodes: Iterable[NodeInfo], details: Record, buffered: bool = False
) -> None:
    """Record a read of each node, with those of these details that are not empty.

    If `buffered`, the records wait in `.otto/` for the next wrap.
    """
    given = {key: value for key, value in (details | {"agent": agent_name()}).items() if value}
    time = write_seconds(graph.now.timestamp())
    records = [{"node": graph.names.handle(node), "ts": time, **given} for node in nodes]
    if buffered:
        buffer_records(graph.root, ACCESS_LOG, records)
    else:
        write_records(graph, ACCESS_LOG, records)


def record_use(
    graphs: GraphSet, paths: Iterable[str], details: Record, buffered: bool = False
) -> None:
    """Count the nodes at these paths as read, each in its own lobe.

    Another tool's memory has no access log, so there the file's access time shows it.
    """
    for path in paths:
        node = graphs.nodes[path]
        _, owner = graphs.owner_of(path)
        if owner.layout.records_use and not owner.lacks_core:
            log_reads(owner, [node], details, buffered)
        else:
            owner.mark_read(node)


def path_of(graph: Graph, name: str) -> str | None:
    """The path of the node that a record means by a name, alias or path, unless it is gone."""
    if name in graph.names.paths:
        return graph.names.paths[name]
    root = portable(graph.root).replace("\\", "/")
    path = name.replace("\\", "/").removeprefix(root + "/")
    if path in graph.by_path:
        return path
    nodes = graph.names.find(name) or graph.names.find(path)
    return nodes[0].path if len(nodes) == 1 else None


def buffer_records(root: str, path: str, records: list[Record]) -> None:
    """Keep records in `.otto/` until `flush_buffered` adds them to the file at `path`.

    This never waits, since a hook calls it while the agent waits for an answer.
    """
    if records:
        # The id must be the last key, which is where `flush_buffered` looks for it.
        with_ids = [record | {"otto_id": os.urandom(6).hex()} for record in records]
        main_root, buffer_path = buffer_file(root, path)
        try:
            with buffer_lock(main_root, timeout=0):
                append_records(main_root, buffer_path, with_ids)
        except Busy:
            with disk.writing(buffer_path):
                spare = disk.confine(main_root, _spare_buffer(buffer_path))
                disk.create(spare, json_lines(with_ids).encode())


def write_records(graph: Graph, path: str, records: list[Record]) -> int:
    """Append records to the file at `path`, and return how many went there.

    Those that could reveal the name of a git-ignored node go to a private file in `.otto/` instead.
    """
    paths = {name: path_of(graph, name) for name in {str(record.get("node")) for record in records}}
    private_only = _private_names(graph, path, paths)
    main_root, private_path = private_file(graph.root, path)
    private = set(private_only)
    # The private file may have older records of a deleted node, so it gets a copy of the new ones.
    if os.path.exists(f"{main_root}/{private_path}"):
        private.update(name for name, node_path in paths.items() if not node_path)
    if private:
        with disk.writing(private_path):
            disk.make_folder(local_file(main_root, "private"), mode=0o700)
        private_records = [record for record in records if record.get("node") in private]
        append_records(main_root, private_path, private_records)
    shared = [record for record in records if record.get("node") not in private_only]
    append_records(graph.root, path, shared)
    return len(shared)


def _private_names(graph: Graph, path: str, paths: dict[str, str | None]) -> set[str]:
    """The node names that must not be written to the file at `path`, since git would commit them.

    `paths` maps each name to its node's path, or None if the node is gone. A name is private if git
    ignores its node, or may have: that is, if the node is gone and the file has never named it.
    """
    ignored = {name for name, node in paths.items() if node and node in graph.ignored}
    gone = {name for name, node in paths.items() if not node}
    if not (ignored or gone) or not is_committable(graph.root, path):
        return set()
    with disk.writing(path), ExitStack() as stack:
        file = open_records(graph.root, path, stack) if gone else None
        for block in file.blocks(0) if file else ():
            gone = {name for name in gone if json.dumps(name).encode() not in block}
    return ignored | gone


def flush_buffered(graph: Graph, path: str) -> bool:
    """Move the buffered records into the file at `path`. Returns whether that file changed.

    After a crash a record may be in both places. It is not added again if it is near the file's
    end, and its `otto_id` makes it count once in any case.
    """
    root = graph.root
    main_root, buffer_paths = buffer_files(root, path)
    if not buffer_paths:
        return False
    count = 0
    with buffer_lock(main_root):
        flushed_ids = _latest_ids(root, path)
        for buffer_path in buffer_files(root, path)[1]:
            with disk.writing(buffer_path), ExitStack() as stack:
                if buffered := open_records(main_root, buffer_path, stack):
                    count += _append_new(graph, path, buffered, flushed_ids)
            disk.discard(disk.confine(main_root, buffer_path))
    return count > 0


def _latest_ids(root: str, path: str) -> set[str]:
    """The ids of the records in the last block of a file.

    They are picked out of the bytes, since parsing thousands of records would slow every wrap.
    """
    with disk.writing(path), ExitStack() as stack:
        file = open_records(root, path, stack)
        if file is None:
            return set()
        size = file.stream.seek(0, os.SEEK_END)
        file.stream.seek(max(0, size - BLOCK_BYTES))
        # Without its zero bytes, an id in a UTF-16 file reads as it does in UTF-8.
        end = file.stream.read().replace(b"\0", b"")
    return {record_id.decode() for record_id in re.findall(_RECORD_ID, end)}


def _append_new(graph: Graph, path: str, buffered: RecordFile, flushed_ids: set[str]) -> int:
    """Append a buffer's records to the file at `path`, except `flushed_ids`. Returns how many."""
    count = 0
    for block in buffered.blocks(0):
        records = [record for line in buffered.lines_of(block) for record in records_in(line)[0]]
        records = [record for record in records if str(record.get("otto_id")) not in flushed_ids]
        count += write_records(graph, path, records)
    return count


def buffer_file(root: str, name: str) -> tuple[str, str]:
    """Where the graph at `root` buffers records for its file `name`: a graph's root, and a path."""
    # Sightings are about one copy's access times, so they stay with that copy.
    main_root = main_checkout_graph(root) if name == ACCESS_LOG else root
    if main_root == root:
        return root, f"{LOCAL}/{name}"
    return main_root, f"{LOCAL}/{zlib.crc32(os.fsencode(root)):08x}-{name}"


def buffer_files(root: str, name: str) -> tuple[str, list[str]]:
    """The buffers for the file `name` that a wrap at `root` flushes: a graph's root, and paths."""
    main_root, own = buffer_file(root, name)
    paths = [f"{LOCAL}/{other}" for other in sorted(names_in(f"{main_root}/{LOCAL}"))]
    ending = own.removeprefix(f"{LOCAL}/")
    return main_root, [path for path in paths if path.endswith(ending)]


def private_file(root: str, name: str) -> tuple[str, str]:
    """Where records for the file `name` go if git must not see them: a graph's root, and a path."""
    main_root, _ = buffer_file(root, name)
    return main_root, f"{LOCAL}/private/{name}"


def _spare_buffer(buffered: str) -> str:
    """A unique path to use while a buffer is locked. `buffer_files` will find it."""
    return buffered.replace("/", f"/{os.urandom(6).hex()}-")


def buffer_lock(main_root: str, timeout: float = _LOCK_TIMEOUT) -> AbstractContextManager[None]:
    """The lock on the buffers. It is not the graph's write lock, which may be held for long."""
    return locked(main_root, timeout, "held-lock")
