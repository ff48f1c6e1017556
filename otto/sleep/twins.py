"""Proposing to merge two nodes that are about one thing."""

from __future__ import annotations

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher

from otto.graph.frontmatter import body_of
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.sleep import cues
from otto.sleep.adviser import Adviser
from otto.sleep.beliefs import Beliefs
from otto.sleep.lookup import Lookup
from otto.sleep.proposals import Proposal, id_of, propose, quote_of_node
from otto.sleep.statements import terms_of

_ALIKE = 0.2  # as a cosine
_WORTH_ASKING = 0.15
_TELLING = 20  # the rarest terms of a node, by which its twins are looked up
_MOST_JUDGED = 15
_LEAST_COPIED = 6  # terms: a stub is within many a node
_LITERAL = re.compile(
    r"(?a)`[^`\n]{4,80}`|--\w[\w-]*|\b\w{1,40}(?:[_/.]\w{2,40}){1,9}|\b\w{1,40}(?:-\w{1,40}){2,9}"
)
# Words of a name that say what kind of note it is, and not what it is about.
_GENERIC = frozenset(
    terms_of(
        "note notes tip tips gotcha issue problem howto guide setup config detail info rule policy "
        "convention preference fix workaround step process usage fact overview copy old new"
    )
)


def merges(
    graph: Graph, beliefs: Beliefs, adviser: Adviser, settled: Collection[str]
) -> Iterator[Proposal]:
    taken: set[str] = set()
    pairs = sorted(_pairs(graph, beliefs), key=lambda pair: (-pair[0], pair[1].path, pair[2].path))
    asked = 0
    for likeness, one, other in pairs:
        id = id_of("merge", *sorted((one.name, other.name)))
        if id in settled or {one.path, other.path} & taken:
            continue
        verdict = None
        if adviser.can_chat and (asked := asked + 1) <= _MOST_JUDGED:
            verdict = adviser.are_twins(*(graph.shown_text(node.path) for node in (one, other)))
        if verdict or (
            verdict is None and likeness >= _ALIKE and _agree(graph, beliefs, one, other)
        ):
            taken |= {one.path, other.path}
            yield _proposal(graph, id, one, other)


def _pairs(graph: Graph, beliefs: Beliefs) -> Iterator[tuple[float, Node, Node]]:
    shelf = [node for node in graph.shelf if node.path in beliefs.terms]
    counts = Counter(term for node in shelf for term in beliefs.terms[node.path])
    weights = {term: math.log(2 + len(shelf) / count) ** 2 for term, count in counts.items()}
    sizes = {one.path: sum(map(weights.__getitem__, beliefs.terms[one.path])) for one in shelf}
    shareable = {term for term, count in counts.items() if count > 1}
    lookup: Lookup[Node] = Lookup()
    for node in shelf:
        rarest = heapq.nsmallest(
            _TELLING, beliefs.terms[node.path] & shareable, key=lambda term: (counts[term], term)
        )
        for near in lookup.near(rarest, least=3, most=4):
            shared = beliefs.terms[node.path] & beliefs.terms[near.path]
            size = math.sqrt(sizes[node.path] * sizes[near.path])
            likeness = round(math.fsum(map(weights.__getitem__, shared)) / size, 6)
            fits = near.size + node.size <= graph.config.node_byte_cap
            if likeness >= _WORTH_ASKING and fits and not _are_linked(graph, node, near):
                yield likeness, near, node
        lookup.add(node, rarest)


def _are_linked(graph: Graph, one: Node, other: Node) -> bool:
    """Whoever linked two nodes knew of both, and kept them apart."""
    return other in graph.web.edges(one) or one in graph.web.edges(other)


def _agree(graph: Graph, beliefs: Beliefs, one: Node, other: Node) -> bool:
    """Whether they share a subject, and are not siblings: two things told in the same words."""
    if cues.are_set_apart(*(f"{node.name} {node.description}" for node in (one, other))):
        return False
    texts = [_text(graph, node) for node in (one, other)]
    mine, theirs = (set(terms_of(text)) for text in texts)
    if mine <= theirs or theirs <= mine:
        return min(len(mine), len(theirs)) >= _LEAST_COPIED
    if _are_parallel(one.description, other.description) or _are_parallel(*texts):
        return False
    names = [terms_of(node.name) for node in (one, other)]
    is_named = any(
        _is_named_in(set(name) - _GENERIC, twin, beliefs)
        for name, twin in zip(names, (other, one), strict=True)
    )
    literals = [set(_LITERAL.findall(text)) for text in texts]
    has_same_prefix = len(names[0]) > 2 and names[0][:2] == names[1][:2]
    return bool(
        is_named
        or has_same_prefix
        or 2 * len(literals[0] & literals[1]) > len(literals[0] ^ literals[1])
    )


def _is_named_in(name: set[str], twin: Node, beliefs: Beliefs) -> bool:
    """Any long text holds a name of one word by chance, so that has to be in the twin's name."""
    return bool(name) and name <= (
        beliefs.terms[twin.path] if len(name) > 1 else set(terms_of(twin.name))
    )


def _text(graph: Graph, node: Node) -> str:
    text = graph.shown_text(node.path)
    return f"{node.description}\n{body_of(text)}"


def _are_parallel(*texts: str) -> bool:
    """Whether they have mostly the same words in the same order, with one traded for another."""
    mine, theirs = (text.lower().split()[:200] for text in texts)
    matcher = SequenceMatcher(None, mine, theirs, autojunk=False)
    return matcher.ratio() >= 0.5 and any(step[0] == "replace" for step in matcher.get_opcodes())


def _proposal(graph: Graph, id: str, *twins: Node) -> Proposal:
    """The one that stays is the one with a tripwire, or else the larger."""
    kept, gone = sorted(twins, key=lambda one: (one.tier != "gotcha", not one.trigger, -one.size))
    summary = f"{gone.name} and {kept.name} are about one thing; merge them as {kept.name}"
    is_ours = graph.layout.is_ours
    paths = (kept.path, gone.path) if is_ours else ()
    evidence = [quote_of_node(kept), quote_of_node(gone)]
    return propose(id, summary, evidence, paths, is_advice=not is_ours)
