"""Warnings shown with a node or a result: that it is superseded, corrected or unreadable."""

from otto.graph.graph import Graph
from otto.graph.graph_set import GraphSet
from otto.graph.layouts import ERRATA
from otto.graph.ledger import Ledger
from otto.text.display import listed


def warnings_for(graphs: GraphSet, path: str, heading: str = "") -> list[str]:
    """The warnings for the node at `path`, or for its section under `heading`."""
    warnings = []
    if successor := graphs.superseded_by(path):
        warnings.append(f"this is superseded by [[{successor}]]: read that instead")
    return warnings + _corrections(graphs, path, heading)


def _corrections(graphs: GraphSet, path: str, heading: str) -> list[str]:
    """A warning for each corrected claim that the node cites or holds."""
    node = graphs.nodes[path]
    _, owner = graphs.owner_of(path)
    if ERRATA not in owner.by_path:
        return []
    ledger = Ledger(owner)
    erratum_of = {link: erratum for link, _, erratum in ledger.outdated_citations(node)}
    for block in ledger.files.get(node.path, ()):
        is_shown = not heading or ledger.block(node.path, heading) == block
        if is_shown and (errata := ledger.corrections(node.path, block)):
            erratum_of[ledger.link_to(node.path, block)] = errata[-1]
    return [
        f"[[{link}]] has been corrected: read [[{ledger.link_to(ERRATA, erratum)}]]"
        for link, erratum in erratum_of.items()
    ]


def unsearched_notices(graphs: GraphSet) -> list[str]:
    """A notice if there is nothing to search, or if some files could not be read."""
    if not graphs.nodes:
        return ["there is no markdown in this folder"]
    paths = []
    for prefix, graph in graphs.by_prefix.items():
        paths += [prefix + node.path for node in graph.with_problems if node.is_unreadable]
    paths += [path for path, problem in graphs.main.problems if problem.law == "unreadable"]
    if not paths:
        return []
    return [f"could not read {listed(paths, 3)}, so only the name is searched"]


def symlink_notices(graph: Graph) -> list[str]:
    """A notice of the symlinks in another tool's memory, where they break no law."""
    paths = [path for path, problem in graph.problems if problem.law == "symlink"]
    if graph.layout.is_strict or not paths:
        return []
    return [f"these symlinks were not followed: {listed(paths)}"]
