"""As much of the graph as a hook needs."""

from __future__ import annotations

import time

from otto.catalog.watch import Watch, load_watch, save_watch
from otto.graph.graph import Graph
from otto.hosts.call import Call
from otto.layouts.paths import CORE
from otto.text.dates import clock
from otto.tripwires.rules import rules_of


def whole_graph(call: Call) -> Graph:
    """The graph as a command would load it. This renews the watch file if it is outdated."""
    root, layout = call.place
    loaded_ns = time.time_ns()
    graph = Graph(root, clock(), layout)
    watch = load_watch(root, layout.name)
    if not watch or watch.gotchas != [gotcha.path for gotcha in graph.active_gotchas]:
        _renew_watch(graph, loaded_ns)
    return graph


def _renew_watch(graph: Graph, loaded_ns: int) -> None:
    from otto.failures.symptoms import SymptomFinder  # slow to import, and seldom needed

    sources = graph.paths_in("gotcha")
    for gotcha in graph.tier("gotcha"):
        sources += [node.path for node in graph.successors.get(gotcha.path, ())]
    gotchas = graph.active_gotchas
    paths = [gotcha.path for gotcha in gotchas]
    watch = Watch(paths, rules_of(gotchas), SymptomFinder.of(graph).needles)
    save_watch(graph.root, graph.layout.name, watch, sources, loaded_ns)


def gotchas_only(call: Call) -> Graph:
    """A graph that has the active gotchas, and perhaps nothing else but the core."""
    root, layout = call.place
    watch = load_watch(root, layout.name)
    return files_only(call, watch.gotchas) if watch else whole_graph(call)


def files_only(call: Call, paths: list[str]) -> Graph:
    """A graph of the core and the nodes at these paths, which costs the same at any size."""
    root, layout = call.place
    return Graph(root, clock(), layout, only=[CORE, *paths])
