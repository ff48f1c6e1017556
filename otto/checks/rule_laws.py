"""Laws on the keys that make a rule: `trigger`, `match`, `supersedes`, `covers` and their like."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from otto.checks.law import LawContext
from otto.errors import OttoError
from otto.graph.checkout import ask_git, checkout_root, covered_folder
from otto.graph.graph import Graph
from otto.graph.layouts import CORE, HISTORY_TIERS
from otto.graph.node import NodeInfo
from otto.graph.supersession import SUPERSEDES, superseded_names
from otto.graph.table import key_group, tier_group
from otto.text.display import listed, quoted
from otto.text.fields import CONDITION_KEYS, RULE_KEYS
from otto.text.names import did_you_mean
from otto.text.problems import Problem

# The message and the cure for a failed example under each key.
_EXAMPLE_FAILURES = {
    "fires_on": ("the gotcha does not fire on", "add a `match` glob that covers it"),
    "quiet_on": ("the gotcha fires on", "narrow its `match` or its trigger, or add an `unless`"),
}
_AS_LIST = "write a list, as in `{}: [a, b]`"


def trigger_missing(context: LawContext) -> Iterator[Problem]:
    """Every gotcha has a `trigger`, a `match` or a `symptom`, or says `trigger: none`.

    With none of these, nothing brings the gotcha to the agent when it is needed.
    """
    group = context.graph.by_path.group
    with_key = [group(key_group(key)) for key in ("trigger", "match", "symptom")]
    for node in context.nodes_at(set(group(tier_group("gotcha"))).difference(*with_key)):
        is_active = node.path not in context.graph.successors
        if is_active and node.named and not node.has_unparsed("trigger"):
            cure = 'name the action to warn of, or none: `otto edit NAME --set "trigger=..."`'
            yield Problem(node.path, 1, "this gotcha has no trigger", cure)


def trigger_example(context: LawContext) -> Iterator[Problem]:
    """A gotcha fires on each of its `fires_on` examples, and on none of its `quiet_on` ones.

    A tripwire is code, and one that is not tested fails when it is needed. The examples of a gotcha
    are not tried after `otto review NAME stand-down`.
    """
    for key in _EXAMPLE_FAILURES:
        for node in context.with_key(key):
            is_stood_down = "former_trigger" in node.fields and not node.trigger
            if node.tier == "gotcha" and not is_stood_down:
                yield from _failed_examples(context, node, key)


def _failed_examples(context: LawContext, gotcha: NodeInfo, key: str) -> Iterator[Problem]:
    """A problem for each `fires_on` example that does not fire, or `quiet_on` one that does."""
    from otto.tripwires.matcher import TripwireMatcher  # it takes a tenth of a small graph's run

    message, cure = _EXAMPLE_FAILURES[key]
    should_fire = key == "fires_on"
    if should_fire and gotcha.list_of("adds"):
        cure = "an example for `adds` must write the text to a matching file: `echo TEXT >> FILE`"
    for example in gotcha.list_of(key):
        if example.strip() and TripwireMatcher(example).fires(gotcha) != should_fire:
            yield context.at_key(gotcha, key, f"{message} {quoted(example)}", cure)


def dead_rule(context: LawContext) -> Iterator[Problem]:
    """Every key of a tripwire, and every `supersedes` and `covers`, can have its effect.

    Its author believes that it works. A `match` is read only in a gotcha, and `always`, `branch`,
    `needs`, `then` and `adds` only beside a `match` that they can apply to. A bare `*` under
    `unless` lets everything through. `supersedes` must name one other node of the same graph, and
    form no cycle. A lobe's `covers` must name folders that exist.
    """
    for node in context.with_key("match"):
        if node.tier not in ("gotcha", *HISTORY_TIERS):  # an archived gotcha keeps its keys
            cure = "run `otto mv NAME --tier gotcha`, or remove the key"
            yield context.at_key(node, "match", "`match` fires only in a gotcha", cure)
    yield from _dead_tripwire_keys(context)
    for node in context.with_key(SUPERSEDES):
        for message, cure in _failed_supersessions(context.graph, node):
            yield context.at_key(node, SUPERSEDES, message, cure)
    for node in context.with_key("covers"):
        if node.path != CORE:
            continue
        for cover in _missing_folders(context.graph):
            cure = "name each folder from the project's root, with no wildcard"
            cure = _AS_LIST.format("covers") if "," in cover else cure
            message = f"`covers` has {quoted(cover)}, which is not a folder"
            yield context.at_key(node, "covers", message, cure)


def _dead_tripwire_keys(context: LawContext) -> Iterator[Problem]:
    keys = ("always", "unless", *CONDITION_KEYS)
    nodes = {node.path: node for key in keys for node in context.with_key(key)}
    gotchas = [node for node in nodes.values() if node.tier == "gotcha"]
    if not gotchas:
        return
    from otto.tripwires.dead_keys import dead_keys  # slow to import

    for gotcha in gotchas:
        lists = {key: gotcha.list_of(key) for key in RULE_KEYS}
        for key, message, cure in dead_keys(lists, gotcha.is_always):
            yield context.at_key(gotcha, key, message, cure)


def _failed_supersessions(graph: Graph, node: NodeInfo) -> Iterator[tuple[str, str]]:
    """The message and the cure for each name in a node's `supersedes` that has no effect."""
    if isinstance(node.fields[SUPERSEDES], dict):
        yield "`supersedes` must be a list of names", _AS_LIST.format(SUPERSEDES)
    for name in superseded_names(node.fields[SUPERSEDES]):
        found = graph.names.find(name, node.path)
        if not found:
            others = (other for other in graph.node_names() if other != node.name)
            cure = did_you_mean(name, others, "correct the name, or remove it")
            cure = _AS_LIST.format(SUPERSEDES) if "," in name else cure
            yield f"no node of this graph is named {quoted(name)}, so nothing is superseded", cure
        elif len(found) > 1:
            paths = listed([other.path for other in found], 3)
            yield f"{quoted(name)} fits {paths}, so nothing is superseded", "give its whole path"
        elif found[0].path not in graph.successors:  # only a cycle keeps it from being superseded
            message = f"superseding {quoted(name)} forms a cycle, so it has no effect"
            yield message, "keep `supersedes` only in the newer node"


def _missing_folders(graph: Graph) -> list[str]:
    """The folders in a lobe's `covers` that do not exist. Empty if the graph is not a lobe."""
    # A symlinked graph's real path is outside its project, so also try from the working folder.
    places = (graph.root, os.path.abspath("memory"))
    missing = [
        cover
        for cover in graph.covers
        if not any(covered_folder(place, cover) for place in places)
        and not _is_outside_sparse_checkout(graph.root, cover)
    ]
    if not missing:
        return []
    is_lobe = graph.nested_graphs[0] is not graph  # the first is the outermost graph
    return missing if is_lobe else []


def _is_outside_sparse_checkout(root: str, cover: str) -> bool:
    """Whether git tracks the folder `cover`, and a sparse checkout leaves it out."""
    if top := checkout_root(root):
        with suppress(OttoError):
            listing = ask_git(top, "ls-files", "-t", "--", f":(literal){cover.strip('/')}")
            return listing.startswith("S ")  # git's tag for skip-worktree
    return False
