"""Loading a graph for a hook. This is slow to import, so `Scope` does so only when it must."""

from otto.graph.cache import save_sentinels, trusted_fingerprint
from otto.graph.files import locate
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, Layout
from otto.graph.supersession import chain_after
from otto.text.dates import clock
from otto.tripwires.rules import RuleCache, load_rule_cache, rules_of, save_rule_cache

_SENTINEL_NODES = 300


def load_with_rule_cache(root: str, layout: Layout) -> tuple[Graph, RuleCache]:
    """The whole graph and its rule cache, which is rebuilt and saved if it is outdated."""
    graph = Graph(root, clock(), layout)
    _save_sentinels(graph)
    gotchas = [gotcha.path for gotcha in graph.active_gotchas]
    lobes = {prefix: lobe.covers for prefix, lobe in graph.with_lobes() if prefix}
    rule_cache = load_rule_cache(root, layout.name)
    if rule_cache and (rule_cache.gotchas, rule_cache.lobes) == (gotchas, lobes):
        return graph, rule_cache
    from otto.tripwires.symptoms import SymptomFinder  # slow to import, and seldom needed

    rule_cache = RuleCache(
        gotchas, rules_of(graph.active_gotchas), SymptomFinder.of(graph).needles, lobes
    )
    # The cache also depends on the lobes' cores, and on any other node that supersedes a gotcha.
    sources = graph.paths_in("gotcha") + [prefix + CORE for prefix in lobes]
    for gotcha in graph.tier("gotcha"):
        successor = graph.successors.get(gotcha.path)
        if successor and successor.direct.tier != "gotcha":
            sources += [node.path for node in chain_after(gotcha.path, graph.successors)]
    save_rule_cache(root, layout.name, rule_cache, sources, graph.loaded_ns)
    return graph, rule_cache


def _save_sentinels(graph: Graph) -> None:
    """Save fingerprints of the graph's folders and latest nodes, to detect a change cheaply.

    A new or replaced file changes its folder, and a file that is edited in place has most likely
    been edited before. While these are unchanged, a hook need not load the whole graph.
    """
    by_age = sorted(graph.times, key=lambda path: graph.times[path][1])  # by modification time
    files = [locate(graph.root, path) for path in (*graph.folders, *by_age[-_SENTINEL_NODES:])]
    save_sentinels(graph.root, {file: trusted_fingerprint(file, graph.loaded_ns) for file in files})


def load_core_and(root: str, layout: Layout, paths: list[str]) -> Graph:
    return Graph(root, clock(), layout, only=[CORE, *paths])
