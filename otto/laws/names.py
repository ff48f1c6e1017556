"""Laws on names, and on the links between them."""

from __future__ import annotations

from collections.abc import Iterator

from otto.graph.links import split_target
from otto.graph.nearest import Speller
from otto.graph.text import printable, quoted
from otto.laws.law import Breach, Case

# Past this many dead targets the cause is no slip of the hand, and each guess costs time.
_MOST_SUGGESTIONS = 100


def duplicate_name(case: Case) -> Iterator[Breach]:
    """No two nodes of a graph share a name or an alias.

    A link to that name would reach only one of them.
    """
    names = case.graph.names
    if len(names.exact) == len(case.graph.nodes) and not names.aliased:
        return
    owners = dict(names.exact)
    for node in names.aliased:
        for alias in node.list_of("aliases"):
            owners.setdefault(alias, node)
    for node in case.nodes:
        if node.named and owners[node.name].path != node.path:
            message = f"{printable(owners[node.name].path)} is also named {quoted(node.name)}"
            yield case.at_key(node, "name", message, "rename one, or merge the two")
        for alias in node.list_of("aliases") if "aliases" in node.fields else ():
            if owners[alias].path != node.path:
                message = f"{printable(owners[alias].path)} also goes by {quoted(alias)}"
                yield case.at_key(node, "aliases", message, "remove one of the aliases")


def dangling_link(case: Case) -> Iterator[Breach]:
    """Every wikilink leads to a node or a file.

    The next session will follow a dead link, find nothing, and guess. This is only a warning in
    the archive, and with `allowForwardLinks`.
    """
    graph, targets = case.graph, case.inexact_targets
    wordings: dict[str, tuple[str, str]] = {}
    speller = Speller(graph.names.exact)
    for node, target, line in case.links_to(targets):
        if targets[target] or not graph.resolves(target, node):
            if target not in wordings:
                name = split_target(target)[0]
                near = speller.nearest(name) if len(wordings) < _MOST_SUGGESTIONS else None
                cure = f"did you mean [[{near}]]?" if near else "create it, or drop the link"
                wordings[target] = f"no node is named {quoted(name)}", cure
            lenient = case.config.allow_forward_links or node.tier == "archive"
            yield Breach(node.path, line, *wordings[target], lenient)


def ambiguous_link(case: Case) -> Iterator[Breach]:
    """No wikilink fits two nodes equally well.

    Otto follows the first by path, which may not be the one that was meant.
    """
    targets = {target for target, dead in case.inexact_targets.items() if not dead}
    for node, target, line in case.links_to(targets):
        if len(found := case.graph.names.find(target, node.path)) > 1:
            paths = " and ".join(printable(near.path) for near in found[:2])
            cure = f"use a name, such as [[{found[0].name}]], or a whole path"
            yield Breach(node.path, line, f"{quoted(target)} fits both {paths}", cure)
