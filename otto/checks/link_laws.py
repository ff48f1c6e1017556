"""Laws on names, and on the links between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from otto.checks.law import LawContext
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.graph.node import NodeInfo, stem_of
from otto.graph.outside_links import is_missing_note, linked_name, resolves
from otto.text.display import printable, quoted
from otto.text.links import split_target
from otto.text.names import Speller, fold
from otto.text.problems import Problem

# Past this many dead targets the cause is no typo, and each guess costs time.
_MAX_SUGGESTIONS = 100
_MIN_TYPO_SIMILARITY = 0.75
_MIN_TYPO_LENGTH = 3


def duplicate_name(context: LawContext) -> Iterator[Problem]:
    """No two nodes of a graph share a name or an alias.

    A link to that name would reach only one of them.
    """
    claims = _contested_names(context.graph)
    checked_paths = context.paths
    for name, nodes in claims.items():
        # All but the owner are reported. The owner is a node that is not being checked, if there is
        # one, and otherwise one that has this as its name and not as an alias.
        owner, *others = sorted(
            nodes, key=lambda node: (node.path in checked_paths, node.name != name)
        )
        for node in others:
            if node.path in checked_paths:
                key = "name" if node.name == name else "aliases"
                message = f"{printable(owner.path)} also has the name {quoted(name)}"
                cure = f"change the {key} of one, or merge the two"
                yield context.at_key(node, key, message, cure)


def _contested_names(graph: Graph) -> dict[str, list[NodeInfo]]:
    """Each name or alias that several nodes have, with those nodes.

    In another tool's layout, nodes may share an alias.
    """
    claims: dict[str, list[NodeInfo]] = {}
    for node in graph.by_path.nodes_at(_may_share_a_name(graph)):
        claimed = [node.name] if node.named else []  # `named`: by its frontmatter
        if graph.layout.is_strict:
            claimed += node.list_of("aliases")
        for name in dict.fromkeys(claimed):
            claims.setdefault(name, []).append(node)
    return {name: nodes for name, nodes in claims.items() if len(nodes) > 1}


def _may_share_a_name(graph: Graph) -> set[str]:
    """The paths of the nodes whose name or alias may clash, so that the rest need not be loaded."""
    path_by_name = graph.names.paths  # has only one of the nodes that share a name
    suspects = {node.path for node in graph.names.aliased}
    if len(path_by_name) < len(graph.by_path):  # add the nodes that it left out
        suspects.update(graph.by_path.names.keys() - path_by_name.values())
    for node in graph.by_path.nodes_at(suspects):
        names = (node.name, *node.list_of("aliases"))
        suspects.update(path_by_name[name] for name in names if name in path_by_name)
    return suspects


def dangling_link(context: LawContext) -> Iterator[Problem]:
    """Every wikilink leads to a node or a file, and in a ledger to a block.

    The next session will follow a dead link, find nothing, and guess. This is only a warning in
    the archive and the ledger, which are not rewritten, in a node with `forward_links: true`,
    with `allowForwardLinks`, and for a link to a node that git ignores, which other clones lack.
    The archived copy of an imported file is not checked, since it must stay as it was.
    """
    graph = context.graph
    advice: dict[str, tuple[str, str]] = {}  # the message and the cure, by target
    guesser = TargetGuesser(graph)
    for node, target, line in context.inexact_links:
        if node.is_imported_original:
            continue
        if target in context.dead_targets or not resolves(graph, target, node):
            if target not in advice:
                name = linked_name(target)
                near = guesser.guess(name) if len(advice) < _MAX_SUGGESTIONS else None
                cure = f"did you mean [[{near}]]?" if near else "create it, or drop the link"
                advice[target] = dead_link_message(name), cure
            message, cure = advice[target]
            yield Problem(node.path, line, message, cure, is_warning=_may_dangle(context, node))
        elif graph.tier("ledger") and (message := _missing_block(context, target, node)):
            cure = "`otto ledger show` lists its blocks"
            yield Problem(node.path, line, message, cure, is_warning=_may_dangle(context, node))
    if not graph.layout.is_strict:
        yield from _dead_file_links(context)
    elif context.is_whole_graph:
        yield from _links_to_ignored(graph)


def dead_link_message(name: str) -> str:
    return f"no node is named {quoted(name)}"


def _links_to_ignored(graph: Graph) -> Iterator[Problem]:
    """The wikilinks from a shared node to one that git ignores, which are dead in every clone."""
    ignored = graph.ignored & graph.by_path.keys()
    if len(ignored) in (0, len(graph.by_path)):  # no node is ignored, or no node is shared
        return
    for source in graph.links.possible_sources({graph.by_path.names[path] for path in ignored}):
        if source.path in ignored:
            continue
        for target, line in zip(source.links, source.link_lines, strict=True):
            found = graph.names.find(target, source.path)
            if found and found[0].path in ignored:
                message = f"git ignores {quoted(found[0].path)}, so this link is dead in a clone"
                yield Problem(source.path, line, message, "drop the link", is_warning=True)


def _may_dangle(context: LawContext, node: NodeInfo) -> bool:
    """Whether a dead link in this node is only a warning."""
    is_allowed = context.config.allow_forward_links or node.is_true("forward_links")
    return is_allowed or node.tier in ("archive", "ledger")


def _missing_block(context: LawContext, target: str, source: NodeInfo) -> str:
    """The message for a link to a block that a sealed ledger lacks, or "" for any other link."""
    name, block_name = split_target(target)
    if not block_name or "^" in target:  # `a^b` points to a paragraph, and not to a heading
        return ""
    found = context.graph.names.find(name, source.path)
    if not found:
        return ""
    ledger_node = found[0]
    is_sealed = any(block.seal for block in context.ledger.files.get(ledger_node.path, ()))
    if is_sealed and not context.ledger.block(ledger_node.path, block_name):
        return f"{ledger_node.name} has no block named {quoted(block_name)}"
    return ""


def _dead_file_links(context: LawContext) -> Iterator[Problem]:
    """Markdown links to notes that are not there. Logs are left out, since they quote chat."""
    graph = context.graph
    for node in context.nodes:
        if node.tier == "episode":
            continue
        for path, line in node.file_links:
            if not graph.links.linked_file(path, node) and is_missing_note(graph, path, node):
                message = f"there is no file {quoted(path)}"
                yield Problem(node.path, line, message, "correct the link, or drop it")


def ambiguous_link(context: LawContext) -> Iterator[Problem]:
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
            yield Problem(node.path, line, f"{quoted(target)} fits both {paths}", cure)


class TargetGuesser:
    """Guesses the node that a dead link meant. An agent acts on a guess, so none is doubtful."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._speller = Speller(graph.node_names())

    def guess(self, name: str) -> str | None:
        """What to write in place of a dead link's name, or None unless one node plainly fits.

        Tries that name in any folder, then with a first word before it, then as a typo.
        """
        key = key_of(name)
        in_other_folder = [node.path for node in self._graph.names.sharing_key(name)]
        for paths in (in_other_folder, self._paths_by_tail.get(key, [])):
            if paths:
                return self._link_to(paths[0]) if len(paths) == 1 else None
        near = self._speller.nearest(name)
        return near if near and _is_typo(fold(name), fold(near)) else None

    def _link_to(self, path: str) -> str:
        """A link to the node at `path`: its name, or its path if the name fits other nodes too.

        In another tool's layout the name is that of the file, since that is what the tool follows.
        """
        node = self._graph.by_path[path]
        own_name = node.name if self._graph.layout.is_strict else stem_of(path)
        return own_name if self._graph.names.find(own_name) == [node] else path.removesuffix(".md")

    @cached_property
    def _paths_by_tail(self) -> dict[str, list[str]]:
        """Paths by the file's name less its first word, which often says what kind of note it is.

        `feedback_flat_fare.md` is under `flat-fare`. One word alone would fit too much.
        """
        table: dict[str, list[str]] = {}
        for path in self._graph.by_path:
            _, _, tail = key_of(path).partition("-")
            if "-" in tail:
                table.setdefault(tail, []).append(path)
        return table


def _is_typo(written: str, name: str) -> bool:
    """Whether one name could be a typo for the other.

    Only the words that differ are compared, so `plan-b` is no typo for `plan-a`.
    """
    if re.findall(r"\d", written) != re.findall(r"\d", name):
        return False  # another day, or another issue
    written_words, name_words = re.split(r"[-.]", written), re.split(r"[-.]", name)
    wrong = "".join(word for word in written_words if word not in name_words)
    right = "".join(word for word in name_words if word not in written_words)
    if sorted(wrong) == sorted(right):  # the same letters in another order
        return True
    if min(len(wrong), len(right)) < _MIN_TYPO_LENGTH or abs(len(wrong) - len(right)) > 1:
        return False
    from difflib import SequenceMatcher  # slow to import, and needed only after a mistake

    return SequenceMatcher(a=wrong, b=right).ratio() >= _MIN_TYPO_SIMILARITY
