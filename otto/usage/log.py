"""access-log.jsonl: the reads that a harness, or Otto, saw happen."""

import os
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.text.dates import DAY, parse_seconds, write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask
from otto.usage.records import Record, Records, append_records, hold_records

ACCESS_LOG = "access-log.jsonl"
RECALL = "recall"  # the `via` of a node that a hook gave to the model with a prompt

_seconds_of = lru_cache(maxsize=1024)(parse_seconds)  # many records share one second


class Read(NamedTuple):
    """One use of a node. `time` is in seconds since 1970."""

    time: float
    path: str
    credit: bool = False
    misled: bool = False
    session: str = ""
    via: str = ""


def read_log(graph: Graph) -> tuple[list[Read], list[str]]:
    """The logged reads of nodes that still exist, oldest first, and notices of damage."""
    records = Records(graph, ACCESS_LOG)
    reads = []
    latest = graph.now.timestamp() + DAY
    for place, record in records:
        try:
            name, time = node_and_time(record)
            credit, misled = _flag(record, "credit"), _flag(record, "misled")
        except ValueError as error:
            records.reject(place, str(error))
            continue
        if time > latest:
            records.reject(place, '"ts" is in the future')
        elif path := records.path_of(name):
            session, via = str(record.get("session") or ""), str(record.get("via") or "")
            reads.append(Read(time, path, credit, misled, session, via))
    reads.sort(key=attrgetter("time"))
    return reads, records.notices


def agent_name() -> str:
    """Who signs log entries and reads."""
    return shorten(one_line(mask(os.environ.get("OTTO_AGENT", ""))), 60)


def log_reads(graph: Graph, nodes: Iterable[Node], details: Record, held: bool = False) -> None:
    """Record a read of each node, with those of these details that are not empty.

    If `held`, the records wait in `.otto/` for the next wrap.
    """
    given = {key: value for key, value in (details | {"agent": agent_name()}).items() if value}
    time = write_seconds(graph.now.timestamp())
    records = [{"node": graph.names.handle(node), "ts": time, **given} for node in nodes]
    write = hold_records if held else append_records
    write(graph.root, ACCESS_LOG, records)


def record_use(graph: Graph, paths: Iterable[str], details: Record, held: bool = False) -> None:
    """Count the nodes at these paths as read, each in its own lobe.

    Another tool's memory has no access log, so there the file's access time shows it.
    """
    for path in paths:
        node = graph.nodes_with_lobes[path]
        _, home = graph.home_of(path)
        if home.layout.is_ours and not home.lacks_core:
            log_reads(home, [node], details, held)
        else:
            home.mark_read(node)


def node_and_time(record: Record) -> tuple[str, float]:
    """A record's node and its time in seconds. ValueError says what is wrong with them."""
    name, written = record.get("node"), record.get("ts")
    if not isinstance(name, str) or not isinstance(written, str):
        raise ValueError('"node" and "ts" must both be strings')
    try:
        time = _seconds_of(written)
    except ValueError as error:
        raise ValueError(f'"ts" {error}') from None
    if time < DAY:
        raise ValueError('"ts" is a clock\'s zero')
    return name, time


def _flag(record: Record, key: str) -> bool:
    """A record's true or false, which may be left out. Any other value is a ValueError."""
    value = record.get(key)
    if value not in (True, False, None):
        raise ValueError(f'"{key}" must be true or false')
    return bool(value)
