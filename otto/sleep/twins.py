"""Proposing to merge two nodes that say nearly the same."""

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
from otto.sleep.proposals import Proposal, proposal_id, propose, quote_of_node
from otto.sleep.term_index import TermIndex
from otto.text.frontmatter import body_of
from otto.text.terms import content_terms, jaccard
from otto.text.values import have_rival_values

# The Jaccard similarity of two bodies at which they are duplicates, or worth showing to a model.
_DUPLICATE_SIMILARITY = 0.75
_CANDIDATE_SIMILARITY = 0.3
_MIN_SHARED_TERMS = 5  # two stubs can be alike by chance
_INDEXED_TERMS = 20  # a node's twins are looked up by this many of its rarest terms
_MAX_MODEL_QUESTIONS = 15
_EMBED_OR_PLACEHOLDER = re.compile(r"!\[\[.*?\]\]|\{\{.*?\}\}")


class _Note(NamedTuple):
    """A node and the content terms of its body."""

    node: Node
    terms: frozenset[str]
    terms_in_order: tuple[str, ...]


class _Pair(NamedTuple):
    first: _Note
    second: _Note
    similarity: float


def merges(graph: Graph, adviser: Adviser, settled_ids: Collection[str]) -> Iterator[Proposal]:
    """A proposal for each pair of twins, the most alike first. No node is in two of them."""
    paired_paths: set[str] = set()
    questions = 0
    for pair in sorted(_similar_pairs(graph), key=lambda pair: pair.similarity, reverse=True):
        first, second = pair.first.node, pair.second.node
        id = proposal_id("merge", *sorted([first.name, second.name]))
        if id in settled_ids or first.path in paired_paths or second.path in paired_paths:
            continue
        if _guard_differently(first, second):
            continue
        is_duplicate = _is_duplicate(graph, pair)
        should_merge = is_duplicate
        if adviser.can_chat and questions < _MAX_MODEL_QUESTIONS:
            questions += 1
            texts = graph.text(first.path), graph.text(second.path)
            should_merge = adviser.are_twins(*texts, default=is_duplicate)
        if should_merge:
            paired_paths.update([first.path, second.path])
            is_certain = is_duplicate and not _may_differ(pair.first, pair.second)
            yield _proposal(graph, id, [first, second], is_certain)


def _similar_pairs(graph: Graph) -> Iterator[_Pair]:
    """The pairs of shelf nodes that are somewhat alike, and not linked to each other."""
    notes = list(_mergeable_notes(graph))
    note_counts = Counter(term for note in notes for term in note.terms)
    earlier_notes: TermIndex[_Note] = TermIndex()
    for note in notes:
        shared = [term for term in note.terms if note_counts[term] > 1]
        rarest = heapq.nsmallest(_INDEXED_TERMS, shared, key=lambda term: (note_counts[term], term))
        for earlier in earlier_notes.similar(rarest, min_shared=3, limit=4):
            similarity = jaccard(note.terms, earlier.terms)
            if similarity >= _CANDIDATE_SIMILARITY and not _are_linked(graph, note, earlier):
                yield _Pair(earlier, note, similarity)
        earlier_notes.add(note, rarest)


def _mergeable_notes(graph: Graph) -> Iterator[_Note]:
    """The shelf's nodes, but for dated records and templates, which are alike by design."""
    shelf_paths = {node.path for node in graph.shelf}
    for node in living_nodes(graph):
        if node.path in shelf_paths and not is_dated_record(node) and not _is_template(node):
            own_text = _EMBED_OR_PLACEHOLDER.sub("", body_of(graph.text(node.path)))
            terms = content_terms(own_text)
            yield _Note(node, frozenset(terms), terms)


def _is_template(node: Node) -> bool:
    return "template" in f"{node.path} {node.text_of('imported_from')}".lower()


def _are_linked(graph: Graph, first: _Note, second: _Note) -> bool:
    """Whether either links to the other, which shows that its author knew of both."""
    edges = graph.links.edges
    return second.node in edges(first.node) or first.node in edges(second.node)


def _guard_differently(first: Node, second: Node) -> bool:
    """Whether one gotcha's `unless` or `always` would, after a merge, act on the other's globs."""
    if not first.list_of("match") or not second.list_of("match"):
        return False
    has_same_exceptions = set(first.list_of("unless")) == set(second.list_of("unless"))
    return first.is_always != second.is_always or not has_same_exceptions


def _is_duplicate(graph: Graph, pair: _Pair) -> bool:
    """Whether two notes have nearly the same terms, and are about the same thing."""
    first, second, similarity = pair
    if similarity < _DUPLICATE_SIMILARITY or len(first.terms & second.terms) < _MIN_SHARED_TERMS:
        return False
    first_body = body_of(graph.text(first.node.path))
    second_body = body_of(graph.text(second.node.path))
    if have_rival_values(first_body, second_body):
        return False
    if cues.is_negated(first_body) != cues.is_negated(second_body):
        return False
    return not _are_named_as_variants(first, second)


def _are_named_as_variants(first: _Note, second: _Note) -> bool:
    """Whether the names or descriptions of two similar notes say that they are two things."""
    if _environments(first.node) != _environments(second.node):
        return True
    # `import-cli` and `export-cli`: each is named for a word that only its own text has.
    only_in_first = first.terms - second.terms
    only_in_second = second.terms - first.terms
    if only_in_first & _name_terms(first) and only_in_second & _name_terms(second):
        return True
    # Dots in a name are a hierarchy, in which `tour.long.end` and `tour.short.end` are variants.
    depth = first.node.name.count(".")
    return depth > 0 and depth == second.node.name.count(".")


def _environments(node: Node) -> set[str]:
    return cues.environments(f"{node.name} {node.description}")


def _name_terms(note: _Note) -> set[str]:
    return set(content_terms(note.node.name))


def _may_differ(first: _Note, second: _Note) -> bool:
    """Whether each note has a term that the other lacks, or both have the same in another order."""
    if first.terms == second.terms and first.terms_in_order != second.terms_in_order:
        return True
    first_terms = first.terms | _name_terms(first)
    second_terms = second.terms | _name_terms(second)
    return bool(first_terms - second_terms and second_terms - first_terms)


def _proposal(graph: Graph, id: str, twins: list[Node], is_certain: bool) -> Proposal:
    """A merge into the twin that is a gotcha, or else has a trigger, or else is the larger."""
    kept, merged = sorted(
        twins, key=lambda node: (node.tier != "gotcha", not node.trigger, -node.size)
    )
    summary = f"{merged.name} says nearly what {kept.name} does; merge them as {kept.name}"
    evidence = [quote_of_node(kept), quote_of_node(merged)]
    if not graph.layout.is_ours:
        return propose(id, summary, evidence, advice=f"otto dream --decline {id}")
    advice = "" if is_certain else f"otto dream --apply {id} --text 'WHAT IT ADDS'"
    return propose(id, summary, evidence, paths=[kept.path, merged.path], advice=advice)
