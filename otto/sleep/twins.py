"""Proposing to merge two nodes that say nearly the same."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import is_dated_record, living_nodes
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, id_of, propose, quote_of_node
from otto.text.frontmatter import body_of
from otto.text.terms import content_terms
from otto.text.values import have_rival_values

# Shares of the terms that either body has.
_NEAR_DUPLICATE, _WORTH_ASKING = 0.75, 0.3
_LEAST_TERMS = 5  # two stubs are alike by chance
_RAREST = 20  # terms of a node, by which its twins are looked up
_MOST_JUDGED = 15
_BORROWED = re.compile(r"!\[\[.*?\]\]|\{\{.*?\}\}")  # embeds and placeholders stand for other text


class _Note(NamedTuple):
    node: Node
    order: tuple[str, ...]  # the terms of its body
    terms: frozenset[str]


def merges(graph: Graph, adviser: Adviser, settled: Collection[str]) -> Iterator[Proposal]:
    taken: set[str] = set()
    asked = 0
    for likeness, first, second in sorted(_pairs(graph), key=lambda pair: -pair[0]):
        paths = {first.node.path, second.node.path}
        id = id_of("merge", *sorted((first.node.name, second.node.name)))
        if id in settled or paths & taken:
            continue
        texts = [graph.text(note.node.path) for note in (first, second)]
        is_alike = likeness >= _NEAR_DUPLICATE and len(first.terms & second.terms) >= _LEAST_TERMS
        is_duplicate = is_alike and not _are_siblings(first, second, texts)
        verdict = None
        if adviser.can_chat and asked < _MOST_JUDGED:
            asked += 1
            verdict = adviser.are_twins(*texts)
        if verdict or (is_duplicate and verdict is None):
            taken |= paths
            is_certain = is_duplicate and not _may_differ(first, second)
            yield _proposal(graph, id, first.node, second.node, is_certain)


def _pairs(graph: Graph) -> Iterator[tuple[float, _Note, _Note]]:
    """The pairs of shelf nodes that are somewhat alike, each with the share of terms in common."""
    shelf = {node.path for node in graph.shelf}
    notes = []
    for node in living_nodes(graph):
        if node.path in shelf and not is_dated_record(node) and not _is_template(node):
            terms = content_terms(_BORROWED.sub("", body_of(graph.text(node.path))))
            notes.append(_Note(node, terms, frozenset(terms)))
    counts = Counter(term for note in notes for term in note.terms)
    lookup: Lookup[_Note] = Lookup()
    for note in notes:
        shared = [term for term in note.terms if counts[term] > 1]
        rarest = heapq.nsmallest(_RAREST, shared, key=lambda term: (counts[term], term))
        for near in lookup.near(rarest, least=3, most=4):
            likeness = len(note.terms & near.terms) / len(note.terms | near.terms)
            if likeness >= _WORTH_ASKING and not _are_linked(graph, note.node, near.node):
                yield likeness, near, note
        lookup.add(note, rarest)


def _is_template(node: Node) -> bool:
    return "template" in f"{node.path} {node.text_of('imported_from')}".lower()


def _are_linked(graph: Graph, first: Node, second: Node) -> bool:
    """Whether one links to the other, so that its author knew of both."""
    return second in graph.links.edges(first) or first in graph.links.edges(second)


def _are_siblings(first: _Note, second: _Note, texts: list[str]) -> bool:
    """Whether they tell of two things in the same words."""
    bodies = list(map(body_of, texts))
    if have_rival_values(*bodies) or cues.is_negated(bodies[0]) != cues.is_negated(bodies[1]):
        return True
    nodes = first.node, second.node
    places = [cues.environments(f"{node.name} {node.description}") for node in nodes]
    if places[0] != places[1]:
        return True
    # `import-cli` and `export-cli`: each is named for a word that only its own text has.
    own_words = first.terms - second.terms, second.terms - first.terms
    if all(
        own.intersection(content_terms(node.name))
        for own, node in zip(own_words, nodes, strict=True)
    ):
        return True
    # Dots in a name are a hierarchy, in which `tour.long.end` and `tour.short.end` are variants.
    levels = [node.name.split(".") for node in nodes]
    return len(levels[0]) == len(levels[1]) > 1


def _may_differ(first: _Note, second: _Note) -> bool:
    """Whether each has a word that the other lacks, or they have the same in another order."""
    if first.terms == second.terms and first.order != second.order:
        return True
    mine, theirs = (note.terms.union(content_terms(note.node.name)) for note in (first, second))
    return bool(mine - theirs and theirs - mine)


def _proposal(graph: Graph, id: str, first: Node, second: Node, is_certain: bool) -> Proposal:
    """The one that stays is the one with a tripwire, or else the larger."""
    kept, gone = sorted(
        (first, second), key=lambda node: (node.tier != "gotcha", not node.trigger, -node.size)
    )
    summary = f"{gone.name} says nearly what {kept.name} does; merge them as {kept.name}"
    evidence = [quote_of_node(kept), quote_of_node(gone)]
    if not graph.layout.is_ours:
        return propose(id, summary, evidence, advice=f"otto dream --decline {id}")
    advice = "" if is_certain else f"otto dream --apply {id} --text 'WHAT IT ADDS'"
    return propose(id, summary, evidence, (kept.path, gone.path), advice=advice)
