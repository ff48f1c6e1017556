"""Adding to access-log.jsonl: the reads that a harness, or Otto, saw happen."""

import os
from collections.abc import Iterable

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.text.dates import write_seconds
from otto.text.display import one_line, shorten
from otto.text.secrets import mask
from otto.usage.jsonl import Record
from otto.usage.records import hold_records

ACCESS_LOG = "access-log.jsonl"
RECALL = "recall"  # the `via` of a node that a hook gave to the model with a prompt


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
    if held:
        hold_records(graph.root, ACCESS_LOG, records)
    else:
        from otto.usage.sharing import share_records  # slow to import, and no hook needs it

        share_records(graph, ACCESS_LOG, records)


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
