"""Laws on names, and on the links between them."""

from __future__ import annotations

from collections.abc import Iterator

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.graph.guesses import TargetGuesser
from otto.graph.reach import is_missing_note, linked_name, resolves
from otto.laws.law import Breach, LawContext
from otto.text.display import printable, quoted
from otto.text.links import split_target

# Past this many dead targets the cause is no slip of the hand, and each guess costs time.
_MOST_SUGGESTIONS = 100


def duplicate_name(context: LawContext) -> Iterator[Breach]:
    """No two nodes of a graph share a name or an alias.

    A link to that name would reach only one of them.
    """
    claims = _contested_names(context.graph)
    in_question = context.paths
    for name, nodes in claims.items():
        # The name stays with a node that is not in question, or else with one that bears it.
        owner, *rivals = sorted(
            nodes, key=lambda node: (node.path in in_question, node.name != name)
        )
        for node in rivals:
            if node.path in in_question:
                key = "name" if node.name == name else "aliases"
                message = f"{printable(owner.path)} also has the name {quoted(name)}"
                cure = f"change the {key} of one, or merge the two"
                yield context.at_key(node, key, message, cure)


def _contested_names(graph: Graph) -> dict[str, list[Node]]:
    """Each name or alias that several nodes claim, with those nodes. Other tools share aliases."""
    first_paths = graph.names.paths
    suspects = {node.path for node in graph.names.aliased}
    if len(first_paths) < len(graph.by_path):
        suspects.update(graph.by_path.names.keys() - first_paths.values())
    for node in graph.by_path.nodes_at(suspects):
        names = (node.name, *node.list_of("aliases"))
        suspects.update(first_paths[name] for name in names if name in first_paths)
    claims: dict[str, list[Node]] = {}
    for node in graph.by_path.nodes_at(suspects):
        claimed = [node.name] if node.named else []
        if graph.layout.is_ours:
            claimed += node.list_of("aliases")
        for name in dict.fromkeys(claimed):
            claims.setdefault(name, []).append(node)
    return {name: nodes for name, nodes in claims.items() if len(nodes) > 1}


def dangling_link(context: LawContext) -> Iterator[Breach]:
    """Every wikilink leads to a node or a file, and in a ledger to a block.

    The next session will follow a dead link, find nothing, and guess. This is only a warning in
    the archive and the ledger, which are not rewritten, in a node with `forward_links: true`,
    with `allowForwardLinks`, and for a link to a node that git ignores, which other clones lack.
    The archived copy of an imported file is not checked, since it must stay as it was.
    """
    graph = context.graph
    complaints: dict[str, tuple[str, str]] = {}  # the message and the cure, by target
    guesser = TargetGuesser(graph)
    for node, target, line in context.inexact_links:
        if node.is_imported_original:
            continue
        if target in context.dead_targets or not resolves(graph, target, node):
            if target not in complaints:
                name = linked_name(target)
                near = guesser.guess(name) if len(complaints) < _MOST_SUGGESTIONS else None
                cure = f"did you mean [[{near}]]?" if near else "create it, or drop the link"
                complaints[target] = f"no node is named {quoted(name)}", cure
            message, cure = complaints[target]
            yield Breach(node.path, line, message, cure, _may_dangle(context, node))
        elif graph.tier("ledger") and (message := _missing_block(context, target, node)):
            cure = "`otto ledger show` lists its blocks"
            yield Breach(node.path, line, message, cure, _may_dangle(context, node))
    if not graph.layout.is_ours:
        yield from _dead_file_links(context)
    elif context.is_whole_graph:
        yield from _links_to_ignored(graph)


def _links_to_ignored(graph: Graph) -> Iterator[Breach]:
    """The wikilinks from a shared node to one that git ignores, which are dead in every clone."""
    ignored = graph.ignored & graph.by_path.keys()
    if len(ignored) in (0, len(graph.by_path)):
        return
    for source in graph.links.possible_sources({graph.by_path.names[path] for path in ignored}):
        if source.path in ignored:
            continue
        for target, line in zip(source.links, source.link_lines, strict=True):
            found = graph.names.find(target, source.path)
            if found and found[0].path in ignored:
                message = f"git ignores {quoted(found[0].path)}, so this link is dead in a clone"
                yield Breach(source.path, line, message, "drop the link", lenient=True)


def _may_dangle(context: LawContext, node: Node) -> bool:
    """Whether a dead link in this node is only a warning."""
    is_allowed = context.config.allow_forward_links or node.is_true("forward_links")
    return is_allowed or node.tier in ("archive", "ledger")


def _missing_block(context: LawContext, target: str, source: Node) -> str:
    """The message for a link to a block that a sealed ledger lacks. Nothing for any other link."""
    name, block_name = split_target(target)
    if not block_name or "^" in target:
        return ""
    found = context.graph.names.find(name, source.path)
    if not found:
        return ""
    ledger_node = found[0]
    is_sealed = any(block.seal for block in context.ledger.files.get(ledger_node.path, ()))
    if is_sealed and not context.ledger.block(ledger_node.path, block_name):
        return f"{ledger_node.name} has no block named {quoted(block_name)}"
    return ""


def _dead_file_links(context: LawContext) -> Iterator[Breach]:
    """Markdown links to notes that are not there. Logs are left out, since they quote chat."""
    graph = context.graph
    for node in context.nodes:
        if node.tier == "episode":
            continue
        for path, line in node.file_links:
            if not graph.links.linked_file(path, node) and is_missing_note(graph, path, node):
                message = f"there is no file {quoted(path)}"
                yield Breach(node.path, line, message, "correct the link, or drop it")


def ambiguous_link(context: LawContext) -> Iterator[Breach]:
    """No wikilink fits two nodes equally well.

    Otto follows the first by path, which may not be the one that was meant.
    """
    for node, target, line in context.inexact_links:
        if target in context.dead_targets:
            continue
        found = context.graph.names.find(target, node.path)
        if len(found) > 1:
            paths = " and ".join(printable(near.path) for near in found[:2])
            cure = f"use a name, such as [[{found[0].name}]], or a whole path"
            yield Breach(node.path, line, f"{quoted(target)} fits both {paths}", cure)
