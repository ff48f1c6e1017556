"""What a reader must be told beside a node's text: that it is superseded, or was corrected."""

from __future__ import annotations

from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, Ledger


def warnings_for(graph: Graph, path: str, heading: str = "") -> list[str]:
    """The warnings for the node at `path`, or for its section under `heading`."""
    warnings = []
    if successor := graph.superseded_by(path):
        warnings.append(f"this is superseded by [[{successor}]]: read that instead")
    return warnings + _corrections(graph, path, heading)


def _corrections(graph: Graph, path: str, heading: str) -> list[str]:
    """A warning for each corrected claim that the node cites or holds."""
    node = graph.nodes_with_lobes[path]
    _, home = graph.home_of(path)
    if ERRATA not in home.by_path:
        return []
    ledger = Ledger(home)
    erratum_of = {link: erratum for link, _, erratum in ledger.outdated_citations(node)}
    for block in ledger.files.get(node.path, ()):
        is_shown = not heading or ledger.block(node.path, heading) == block
        if is_shown and (errata := ledger.corrections(node.path, block)):
            erratum_of[ledger.link_to(node.path, block)] = errata[-1]
    return [
        f"[[{link}]] has been corrected: read [[{ledger.link_to(ERRATA, erratum)}]]"
        for link, erratum in erratum_of.items()
    ]
