"""`otto wrap`: the end of a session. The episode goes first, since all else can be done later."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from otto.commands.librarian import librarian
from otto.commands.validate import Cost, validate
from otto.commands.write import Load, Written
from otto.edits.episodes import RETRY_WINDOW
from otto.errors import OttoError
from otto.graph.findings import Finding
from otto.graph.graph import Graph
from otto.usage.log import ACCESS_LOG, log_reads, read_log
from otto.usage.traces import Traces


class Wrapped(NamedTuple):
    """The files written, the verdict of `validate`, and the librarian's."""

    ok: bool
    layout: str
    nodes: int
    boot: Cost
    findings: list[Finding]
    due: list[str]
    hot: list[str]
    rent: list[str]
    broken_promises: list[str]
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def wrap(
    root: str,
    load: Load,
    logged: Written | None,
    credit: Sequence[str],
    misled: Sequence[str],
    dry_run: bool,
) -> Wrapped:
    written, notices = (list(logged.written), list(logged.notices)) if logged else ([], [])
    graph = load()
    latest_first = reversed(graph.tier("episode"))
    if not logged and all(node.day != graph.now.date() for node in latest_first):
        notices.append("today has no episode; say what happened with --gist or `otto log`")
    if not dry_run:
        with suppress(OSError, OttoError):  # at worst, a trace is offered needlessly
            Traces(graph.root, graph.layout).note_wrap()
    is_retry = bool(logged and not logged.written)
    for flag, names in (("credit", credit), ("misled", misled)):
        if _record(graph, flag, names, is_retry, dry_run, notices) and ACCESS_LOG not in written:
            written.append(ACCESS_LOG)
    verdict = validate(root, load, dry_run=dry_run)
    shelf = librarian(load(), write=not dry_run)
    return Wrapped(
        *(verdict.ok, verdict.layout, verdict.nodes, verdict.boot, verdict.findings),
        *(shelf.due, shelf.hot, shelf.rent, shelf.broken_promises),
        written=written + verdict.written,
        dry_run=dry_run,
        diff=logged.diff if logged else "",
        notices=list(dict.fromkeys(notices + verdict.notices + shelf.notices)),
    )


def _record(
    graph: Graph, flag: str, names: Sequence[str], is_retry: bool, dry_run: bool, notices: list[str]
) -> bool:
    """Log a credit or a `misled` for each node. A mistyped name does not stop the wrap."""
    nodes = {}
    for name in names:
        try:
            node = graph.node(name)
            nodes[node.path] = node
        except OttoError as error:
            notices.append(f"one --{flag} was not recorded: {error}")
    since = (graph.now - RETRY_WINDOW).timestamp()
    for read in read_log(graph)[0] if is_retry else ():
        if read.time >= since and getattr(read, flag):
            nodes.pop(read.path, None)
    if not dry_run:
        log_reads(graph, nodes.values(), {flag: True, "via": "wrap"})
    return bool(nodes)
