"""Laws on names, and on the links between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from otto.catalog.node import Node
from otto.laws.hosts import dead_file_links
from otto.laws.law import Breach, LawContext
from otto.text.display import printable, quoted
from otto.text.links import split_target
from otto.text.nearest import Speller

# Past this many dead targets the cause is no slip of the hand, and each guess costs time.
_MOST_SUGGESTIONS = 100


def duplicate_name(context: LawContext) -> Iterator[Breach]:
    """No two nodes of a graph share a name or an alias.

    A link to that name would reach only one of them.
    """
    names = context.graph.names
    if len(names.exact) == len(context.graph.nodes) and not names.aliased:
        return
    claims: dict[str, list[Node]] = {}
    for node in context.graph.nodes:
        for name in _claimed(node, context.graph.layout.is_ours):
            claims.setdefault(name, []).append(node)
    in_question = {node.path for node in context.nodes}
    for name, nodes in claims.items():
        if len(nodes) > 1:
            # The name stays with a node that is not in question, or else with one that bears it.
            owner, *others = sorted(
                nodes, key=lambda one: (one.path in in_question, one.name != name)
            )
            for node in (one for one in others if one.path in in_question):
                key = "name" if node.name == name else "aliases"
                message = f"{printable(owner.path)} also goes by {quoted(name)}"
                yield context.at_key(
                    node, key, message, f"change the {key} of one, or merge the two"
                )


def _claimed(node: Node, with_aliases: bool) -> Iterable[str]:
    own = [node.name] if node.named else []
    return dict.fromkeys(own + node.list_of("aliases")) if with_aliases else own


def dangling_link(context: LawContext) -> Iterator[Breach]:
    """Every wikilink leads to a node or a file, and in a ledger to a block.

    The next session will follow a dead link, find nothing, and guess. This is only a warning in
    the archive and the ledger, which are not rewritten, in a node with `forward_links: true`,
    and with `allowForwardLinks`.
    """
    graph, targets = context.graph, context.inexact_targets
    wordings: dict[str, tuple[str, str]] = {}
    speller = Speller(node.name for node in graph.nodes)
    for node, target, line in context.links_to(targets):
        if targets[target] or not graph.links.resolves(target, node):
            if target not in wordings:
                name = split_target(target.partition("|")[0])[0]
                near = speller.nearest(name) if len(wordings) < _MOST_SUGGESTIONS else None
                cure = f"did you mean [[{near}]]?" if near else "create it, or drop the link"
                wordings[target] = f"no node is named {quoted(name)}", cure
            yield Breach(node.path, line, *wordings[target], _may_dangle(context, node))
        elif graph.tier("ledger") and (message := _missing_block(context, target, node)):
            cure = "`otto ledger show` lists its blocks"
            yield Breach(node.path, line, message, cure, _may_dangle(context, node))
    if not graph.layout.is_ours:
        yield from dead_file_links(context)


def _may_dangle(context: LawContext, node: Node) -> bool:
    is_allowed = context.config.allow_forward_links or node.fields.get("forward_links") == "true"
    return is_allowed or node.tier in ("archive", "ledger")


def _missing_block(context: LawContext, target: str, source: Node) -> str:
    """What is wrong with a link that cites a block which a sealed ledger does not have."""
    name, block = split_target(target)
    for node in (
        context.graph.names.find(name, source.path)[:1] if block and "^" not in target else ()
    ):
        is_sealed = any(one.seal for one in context.ledger.files.get(node.path, ()))
        if is_sealed and not context.ledger.block(node.path, block):
            return f"{node.name} has no block named {quoted(block)}"
    return ""


def ambiguous_link(context: LawContext) -> Iterator[Breach]:
    """No wikilink fits two nodes equally well.

    Otto follows the first by path, which may not be the one that was meant.
    """
    targets = {target for target, dead in context.inexact_targets.items() if not dead}
    for node, target, line in context.links_to(targets):
        if len(found := context.graph.names.find(target, node.path)) > 1:
            paths = " and ".join(printable(near.path) for near in found[:2])
            cure = f"use a name, such as [[{found[0].name}]], or a whole path"
            yield Breach(node.path, line, f"{quoted(target)} fits both {paths}", cure)
