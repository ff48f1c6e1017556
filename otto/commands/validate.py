"""`otto validate`: regenerate the index and tripwires, and enforce the laws."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from otto.commands.boot import payload_of
from otto.errors import OttoError
from otto.graph.findings import ERROR, Finding
from otto.graph.graph import Graph
from otto.laws import LAWS, USUAL, judge
from otto.laws.law import LawContext
from otto.render.boot import join, required_parts
from otto.render.index import generated_files
from otto.store.generated import Publisher
from otto.store.local import JOURNAL, PENDING
from otto.store.lock import unfinished
from otto.text.display import listed
from otto.text.lines import size_of, tokens_of

_PATIENCE = 5.0
_OF_THE_RECORD = ["episode-rewritten", "ledger-altered"]


class Cost(NamedTuple):
    bytes: int
    tokens: int


class Validation(NamedTuple):
    """The verdict on a graph and its lobes.

    `written` lists the files that changed. `base_boot` is the cost of boot at `base`, and `diff`
    what a dry run of `fix` would do.
    """

    ok: bool
    layout: str
    nodes: int
    boot: Cost
    base_boot: Cost | None
    findings: list[Finding]
    written: list[str]
    dry_run: bool
    diff: str
    notices: list[str]


def validate(
    root: str,
    load: Callable[[], Graph],
    *,
    write: bool = True,
    check: bool = False,
    strict: bool = False,
    base: str | None = None,
    dry_run: bool = False,
) -> Validation:
    publisher = Publisher(root, "make the folder writable, or use --check, which writes nothing")
    graph = _regenerated(root, load, publisher) if write and not (check or dry_run) else load()
    with ExitStack() as stack:
        before = None
        if base is not None:
            from otto.graph.history import graph_at

            before = stack.enter_context(graph_at(graph, base))
        findings = all_findings(graph, list(LAWS) if check else USUAL, before)
        boot = cost_of(graph)
        base_boot = _cost_at_base(graph, before, boot) if before else None
    return Validation(
        ok=not findings if strict else all(finding.level != ERROR for finding in findings),
        layout=graph.layout.name,
        nodes=sum(len(lobe.nodes) for _, lobe in graph.with_lobes()),
        boot=boot,
        base_boot=base_boot,
        findings=findings,
        written=publisher.written,
        dry_run=dry_run,
        diff="",
        notices=publisher.notices + unfinished(root) + _unread_links(graph),
    )


def _unread_links(graph: Graph) -> list[str]:
    """Another tool may follow a symlink, so there it is no fault; but Otto has not looked."""
    paths = [path for path, fault in graph.faults if fault.law == "symlink"]
    if graph.layout.is_ours or not paths:
        return []
    return [f"these symlinks were not followed: {listed(paths)}"]


def cost_of(graph: Graph) -> Cost:
    text = "" if graph.lacks_core else payload_of(graph).text
    return Cost(size_of(text), tokens_of(text))


def _cost_at_base(graph: Graph, base: Graph, now: Cost) -> Cost:
    """Only what every boot loads is compared: a copy of the base lacks its surroundings."""
    texts = [join(required_parts(one)) if one.tier("core") else "" for one in (base, graph)]
    if not texts[0]:
        return Cost(0, 0)
    size, tokens = (measure(texts[0]) - measure(texts[1]) for measure in (size_of, tokens_of))
    return Cost(now.bytes + size, now.tokens + tokens)


def _regenerated(root: str, load: Callable[[], Graph], publisher: Publisher) -> Graph:
    """The graph, with its generated files written. With no core, nothing is."""
    with ExitStack() as stack:
        if os.path.isdir(f"{root}/{JOURNAL}") and not _shut_out_writers(root, stack, publisher):
            return load()
        graph = load()
        for prefix, lobe in graph.with_lobes() if graph.tier("core") else ():
            for path, lines in generated_files(lobe).items() if lobe.tier("core") else ():
                publisher.publish(prefix + path, lines)
        return graph


def _shut_out_writers(root: str, stack: ExitStack, publisher: Publisher) -> bool:
    """Take the lock, so that an old index never lands on a newer one. Says whether to write."""
    from otto.store.lock import Busy, locked

    try:
        stack.enter_context(locked(root, _PATIENCE))
        if os.path.lexists(f"{root}/{PENDING}"):
            from otto.store.transaction import recover

            publisher.notices += recover(root)
    except Busy:
        publisher.notices.append("another process is writing, and will refresh the index itself")
        return False
    except OttoError as error:
        publisher.notices += [str(error)] if unfinished(root) else []
    return True


def all_findings(graph: Graph, laws: list[str], base: Graph | None = None) -> list[Finding]:
    """The findings of the graph, then those of each lobe."""
    bases = dict(base.with_lobes()) if base else {}
    lobes = dict(graph.with_lobes())
    findings = []
    for prefix in {**lobes, **bases}:
        # A lobe that is gone is judged as an empty one, so that its episodes are missed.
        lobe = lobes.get(prefix) or bases[prefix].with_files(dict.fromkeys(bases[prefix].by_path))
        context = LawContext(lobe, base=bases.get(prefix))
        found = judge(context, laws if prefix in lobes else _OF_THE_RECORD)
        findings += [one._replace(path=prefix + one.path) for one in found] if prefix else found
    return findings
