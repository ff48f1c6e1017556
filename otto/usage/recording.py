"""Recording use. In a git checkout the records stay in `.otto/`, so that a read changes nothing.

A repository shares them by tracking the file of the same name, to which a wrap then copies them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import ExitStack

from otto.graph import disk
from otto.graph.checkout import checkout_root, main_checkout_graph
from otto.graph.files import portable, read_text_or_empty
from otto.graph.git import is_tracked
from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import names_in
from otto.graph.local import LOCAL, local_file
from otto.graph.node import NodeInfo
from otto.text.dates import write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask
from otto.usage.records import Record, RecordFile, append_records, open_records, records_in

ACCESS_LOG = "access-log.jsonl"
RECALL = "recall"  # the `via` of a node that a hook gave to the model with a prompt


def agent_name() -> str:
    """The agent's name from OTTO_AGENT, with which log entries and reads are signed."""
    return shorten(one_line(mask(os.environ.get("OTTO_AGENT", ""))), 60)


def log_reads(graph: Graph, nodes: Iterable[NodeInfo], details: Record) -> None:
    """Record a read of each node, with those of these details that are not empty."""
    given = {key: value for key, value in (details | {"agent": agent_name()}).items() if value}
    time = write_seconds(graph.now.timestamp())
    records = [{"node": graph.names.handle(node), "ts": time, **given} for node in nodes]
    add_records(graph.root, ACCESS_LOG, records)


def record_use(graphs: GraphSet, paths: Iterable[str], details: Record) -> None:
    """Count the nodes at these paths as read, each in its own lobe.

    Another tool's memory has no access log, so there the file's access time shows it.
    """
    for path in paths:
        node = graphs.nodes[path]
        _, owner = graphs.owner_of(path)
        if owner.layout.records_use and not owner.lacks_core:
            log_reads(owner, [node], details)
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


def add_records(root: str, name: str, records: list[Record]) -> None:
    """Append records to the graph's file `name`, or in a git checkout to this clone's own."""
    if not checkout_root(root):
        append_records(root, name, [*map(_without_session, records)])
    elif records:
        keeper = _keeper_of(root, name)
        with disk.writing(f"{LOCAL}/{name}"):
            local_file(keeper, name)  # hides the folder from git
        # The id makes a record count once, though it is also copied to the shared file.
        with_ids = [record | {"otto_id": os.urandom(6).hex()} for record in records]
        append_records(keeper, f"{LOCAL}/{name}", with_ids)


def record_files(root: str, name: str) -> list[tuple[str, str]]:
    """The files with the graph's records `name`, each as a root and a path. This clone's is last.

    Otto 0.1.0 gave each worktree a file of its own, with a prefix.
    """
    keeper = _keeper_of(root, name)
    older = [file for file in sorted(names_in(f"{keeper}/{LOCAL}")) if file.endswith(f"-{name}")]
    return [(root, name), *((keeper, f"{LOCAL}/{file}") for file in (*older, name))]


def _keeper_of(root: str, name: str) -> str:
    """The graph in whose `.otto/` the records are kept. A worktree's reads must outlast it.

    Sightings are about one copy's access times, so they stay with that copy.
    """
    return main_checkout_graph(root) if name == ACCESS_LOG else root


def share_records(graph: Graph, name: str) -> bool:
    """If git tracks the file `name`, copy this clone's new records to it. True if it changed."""
    if not (os.path.lexists(f"{graph.root}/{name}") and is_tracked(graph.root, name)):
        return False
    keeper = _keeper_of(graph.root, name)
    count = 0
    with disk.writing(name), ExitStack() as stack:
        own = open_records(keeper, f"{LOCAL}/{name}", stack)
        if own is None:
            return False
        offset = start = _shared_length(keeper, own)
        for block in own.blocks(offset):
            if not block.endswith(own.line_end):  # a hook is still writing this line
                break
            records = [record for line in own.lines_of(block) for record in records_in(line)[0]]
            records = _fit_to_share(graph, name, records)
            append_records(graph.root, name, records)
            count += len(records)
            offset += len(block)
        if offset > start:
            progress = f"{offset} {own.checksum(offset)}"
            disk.replace(local_file(keeper, f"{name}.shared"), progress.encode())
    return count > 0


def _shared_length(keeper: str, own: RecordFile) -> int:
    """How many bytes of this clone's file have been shared. 0 if it has been replaced since."""
    length, _, checksum = (read_text_or_empty(keeper, f"{own.path}.shared") or "").partition(" ")
    is_valid = length.isdecimal() and checksum == str(own.checksum(int(length)))
    return int(length) if is_valid else 0


def _fit_to_share(graph: Graph, name: str, records: list[Record]) -> list[Record]:
    """The records without their session ids, less those that could name a node that git ignores.

    A node that is gone may have been one, unless the shared file `name` has named it already.
    """
    paths = {node: path_of(graph, node) for node in {str(record.get("node")) for record in records}}
    unknown = {node for node, path in paths.items() if not path}
    with ExitStack() as stack:
        shared = open_records(graph.root, name, stack) if unknown else None
        for block in shared.blocks(0) if shared else ():
            unknown = {node for node in unknown if json.dumps(node).encode() not in block}
    private = unknown | {node for node, path in paths.items() if path in graph.ignored}
    return [_without_session(each) for each in records if str(each.get("node")) not in private]


def _without_session(record: Record) -> Record:
    return {key: value for key, value in record.items() if key != "session"}
