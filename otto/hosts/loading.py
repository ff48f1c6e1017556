"""Loading a graph for a hook. This is slow to import, so `Scope` does so only when it must."""

from __future__ import annotations

import time

from otto.catalog.watch import Watch, load_watch, save_watch
from otto.graph.graph import Graph
from otto.graph.supersession import chain_after
from otto.layouts.layout import Layout
from otto.layouts.paths import CORE
from otto.text.dates import clock
from otto.tripwires.rules import rules_of


def load_and_watch(root: str, layout: Layout) -> tuple[Graph, Watch]:
    """The whole graph and its watch. This renews the watch file if it is outdated."""
    loaded_ns = time.time_ns()
    graph = Graph(root, clock(), layout)
    gotchas = [gotcha.path for gotcha in graph.active_gotchas]
    lobes = {prefix: lobe.covers for prefix, lobe in graph.with_lobes() if prefix}
    watch = load_watch(root, layout.name)
    if watch and (watch.gotchas, watch.lobes) == (gotchas, lobes):
        return graph, watch
    from otto.failures.symptoms import SymptomFinder  # slow to import, and seldom needed

    watch = Watch(gotchas, rules_of(graph.active_gotchas), SymptomFinder.of(graph).needles, lobes)
    sources = graph.paths_in("gotcha") + [prefix + CORE for prefix in lobes]
    for gotcha in graph.tier("gotcha"):
        successor = graph.successors.get(gotcha.path)
        if successor and successor.direct.tier != "gotcha":
            sources += [node.path for node in chain_after(gotcha.path, graph.successors)]
    save_watch(root, layout.name, watch, sources, loaded_ns)
    return graph, watch


def load_only(root: str, layout: Layout, paths: list[str]) -> Graph:
    return Graph(root, clock(), layout, only=[CORE, *paths])
