"""Proposing merges: grouping notes that are nearest neighbours by tf-idf over their whole texts."""

import heapq
import math
import re
import shlex
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import combinations, repeat
from operator import mul
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.sleep import proposals
from otto.sleep.proposals import CHANGE, DUPLICATE, Proposal, Quote, pair_id, propose, quote_of_node
from otto.sleep.similarity import TermIndex, Weights
from otto.sleep.statements import Statement, is_dated_record, is_living, statements_of_node
from otto.text.display import listed
from otto.text.fields import CONDITION_KEYS, DATE_KEYS, RULE_KEYS
from otto.text.frontmatter import body_of
from otto.text.terms import content_terms, term_counts

_MIN_SIMILARITY = 0.22
_MIN_WITHIN_SOURCE = 0.6  # for two sections of one imported file, whose author saw both
_MIN_TERMS = 3  # a note with fewer is a stub
_STUB_SAMPLE_CHARS = 1000  # of a body, which is enough to tell a stub
_LENGTH_SMOOTHING = 10  # terms added to a sentence's length, or a fragment would rank first
_MAX_GROUP = 4
# A note joins a group only if its similarity to every member is this share of that to the nearest.
_JOINING_SHARE = 0.5
_LOOKUP_TERMS = 30
_CANDIDATES = 12  # for each note
_MIN_DUPLICATE_TERMS = 5  # two stubs can be the same by chance
# The keys in which true duplicates may differ: a merge joins these, or they only record history.
_MERGEABLE_KEYS = (
    "trigger",
    "match",
    "fires_on",
    "symptom",
    "forward_links",
    "listed",
    "aliases",
    "imported_from",
    "import_id",
    *DATE_KEYS,
)


class _Note(NamedTuple):
    """A node and its tf-idf unit vector: a weight for each of its terms."""

    node: NodeInfo
    terms: tuple[str, ...]
    weights: "array[float]"

    def vector(self) -> dict[str, float]:
        return dict(zip(self.terms, self.weights, strict=True))

    def similarity(self, vector: dict[str, float]) -> float:
        """The cosine similarity to another note's `vector`."""
        return float(sum(map(mul, self.weights, map(vector.get, self.terms, repeat(0)))))


def merges(graph: Graph, settled_ids: Collection[str]) -> Iterator[Proposal]:
    """A proposal for each true duplicate, and then for each group of neighbours, nearest first."""
    notes, idf = _vectorize(graph)
    pairs = [
        (similarity, first, second)
        for similarity, first, second in _similar_pairs(notes, idf)
        if _is_candidate(first.node, second.node, similarity, settled_ids)
    ]
    pairs.sort(key=lambda pair: -round(pair[0], 4))
    paired: set[str] = set()
    for _, first, second in pairs:
        paths = {first.node.path, second.node.path}
        if paired.isdisjoint(paths) and _is_duplicate(graph, first.node, second.node):
            paired |= paths
            yield _duplicate_proposal(graph, first.node, second.node)
    remaining = [
        (similarity, first, second)
        for similarity, first, second in pairs
        if paired.isdisjoint([first.node.path, second.node.path])
    ]
    for group in _groups(remaining, settled_ids, limit=graph.config.dream_max_proposals + 1):
        yield _group_proposal(graph, group)


def _vectorize(graph: Graph) -> tuple[list[_Note], Weights]:
    """The vector of each living note and gotcha, and the idf. A weight is idf × √count."""
    raw_notes = []
    for node in graph.shelf:
        body = body_of(graph.text(node.path))
        if is_living(graph, node) and not _is_stub(node, body):
            counts = term_counts(f"{node.name}\n{node.description}\n{body}")
            root_counts = array("f", map(math.sqrt, counts.values()))
            raw_notes.append(_Note(node, tuple(counts), root_counts))
    idf = Weights(note.terms for note in raw_notes)
    notes = []
    for note in raw_notes:
        weights = list(map(mul, note.weights, map(idf.__getitem__, note.terms)))
        length = math.hypot(*weights)
        notes.append(note._replace(weights=array("f", [weight / length for weight in weights])))
    return notes, idf


def _is_stub(node: NodeInfo, body: str) -> bool:
    """Whether a note has almost nothing but its name and links, so any similarity is chance."""
    own_text = re.sub(r"\[\[.*?\]\]", "", f"{node.description} {body[:_STUB_SAMPLE_CHARS]}")
    return len(set(content_terms(own_text)).difference(content_terms(node.name))) < _MIN_TERMS


def _similar_pairs(notes: list[_Note], idf: Weights) -> Iterator[tuple[float, _Note, _Note]]:
    """Each similar pair, as (similarity, earlier, later).

    For speed, a note is compared only with the earlier ones that share most of its heaviest terms.
    """
    earlier: TermIndex[_Note] = TermIndex()
    for note in notes:
        vector = note.vector()
        shared = [term for term in note.terms if idf.counts[term] > 1]
        heaviest = heapq.nlargest(_LOOKUP_TERMS, shared, key=vector.__getitem__)
        for other in earlier.similar(heaviest, min_shared=1, limit=_CANDIDATES):
            if (similarity := other.similarity(vector)) >= _MIN_SIMILARITY:
                yield similarity, other, note
        earlier.add(note, heaviest)


def _is_candidate(
    first: NodeInfo, second: NodeInfo, similarity: float, settled_ids: Collection[str]
) -> bool:
    """Whether a pair was not yet applied or declined, and is not alike by design.

    Two dated notes, such as daily briefings, are alike by design. So are two sections of one
    imported file, unless they are very similar.
    """
    if pair_id(first, second) in settled_ids:
        return False
    source = first.text_of("imported_from")
    if source and source == second.text_of("imported_from") and similarity < _MIN_WITHIN_SOURCE:
        return False
    return not (is_dated_record(first) and is_dated_record(second))


def _groups(
    pairs: list[tuple[float, _Note, _Note]], settled_ids: Collection[str], limit: int
) -> list[list[_Note]]:
    """The first `limit` groups. Each pair, nearest first, extends a group or starts one."""
    groups: list[list[_Note]] = []
    seen_pair_ids = set(settled_ids)  # no two notes are shown together twice
    for similarity, first, second in pairs:
        if pair_id(first.node, second.node) in seen_pair_ids:
            continue
        options = [(group, second) for group in groups if first in group]
        options += [(group, first) for group in groups if second in group]
        for group, newcomer in options:
            if _may_join(newcomer, group, _JOINING_SHARE * similarity, seen_pair_ids):
                break
        else:  # neither note can join a group that has the other
            if len(groups) == limit:
                break
            group, newcomer = [first], second
            groups.append(group)
        seen_pair_ids.update(pair_id(member.node, newcomer.node) for member in group)
        group.append(newcomer)
    return groups


def _may_join(
    note: _Note, group: list[_Note], min_similarity: float, seen_pair_ids: Collection[str]
) -> bool:
    vector = note.vector()
    return len(group) < _MAX_GROUP and all(
        member.similarity(vector) >= min_similarity
        and pair_id(member.node, note.node) not in seen_pair_ids
        for member in group
    )


def _is_duplicate(graph: Graph, first: NodeInfo, second: NodeInfo) -> bool:
    """Whether two notes have the same body and keys, so that a merge needs no judgement.

    If their descriptions differ and each adds words of its own, such as `staging` and `production`,
    they are two things with one text.
    """
    if not graph.layout.is_editable or not _can_merge([first, second]):
        return False
    keys = {*first.fields, *second.fields}.difference(_MERGEABLE_KEYS)
    if any(first.fields.get(key) != second.fields.get(key) for key in keys):
        return False
    body, other_body = (body_of(graph.text(node.path)).strip() for node in (first, second))
    if body != other_body:
        return False
    terms = set(content_terms(body))
    if len(terms) < _MIN_DUPLICATE_TERMS:
        return False
    extra, other_extra = (
        set(content_terms(f"{node.name} {node.description}")) - terms for node in (first, second)
    )
    return first.description == second.description or extra <= other_extra or other_extra <= extra


def _can_merge(nodes: list[NodeInfo]) -> bool:
    """Whether the nodes with a tripwire all have the same `unless`, `always` and conditions.

    Otherwise, after a merge, one gotcha's conditions would apply to another's `match`.
    """
    conditions = set()
    for node in nodes:
        if any(key in node.fields for key in (*RULE_KEYS, "always")):
            lists = [frozenset(node.list_of(key)) for key in ("unless", *CONDITION_KEYS)]
            conditions.add((node.is_always, *lists))
    return len(conditions) < 2


def _keep_priority(node: NodeInfo) -> tuple[bool, bool, int]:
    """A merge keeps the note that sorts first: a gotcha, one with a trigger, or the largest."""
    return node.tier != "gotcha", not node.trigger, -node.size


def _duplicate_proposal(graph: Graph, first: NodeInfo, second: NodeInfo) -> Proposal:
    kept, duplicate = sorted([first, second], key=_keep_priority)
    summary = f"{duplicate.name} has the same text as {kept.name}; merge them as {kept.name}"
    evidence = [quote_of_node(graph, kept), quote_of_node(graph, duplicate)]
    paths = [kept.path, duplicate.path]
    return proposals.propose_exact(pair_id(kept, duplicate), summary, evidence, paths)


def _group_proposal(graph: Graph, group: list[_Note]) -> Proposal:
    """Advice that a group's notes may repeat or contradict each other, with commands for both.

    Its id is that of the group's nearest pair, which comes first. A merge keeps `nodes[0]`.
    """
    id = pair_id(group[0].node, group[1].node)
    group = sorted(group, key=lambda note: _keep_priority(note.node))
    nodes = [note.node for note in group]
    names = listed([node.name for node in nodes])
    summary = f"These are close, and may repeat or contradict each other: {names}"
    evidence = _closest_passages(graph, group)
    if not graph.layout.is_editable:
        commands = {DUPLICATE: "merge the files", CHANGE: "reword the older"}
        return propose(id, summary, evidence, commands)
    older = min(nodes, key=lambda node: graph.day_of(node.path))
    commands = {CHANGE: f"otto edit {shlex.quote(older.name)} --replace 'OLD WORDS' 'NEW WORDS'"}
    if not _can_merge(nodes):
        return propose(id, summary, evidence, commands)
    merge = f"otto dream --apply {id} --text {shlex.quote(f'WHAT {nodes[0].name} LACKS')}"
    paths = [node.path for node in nodes]
    return propose(id, summary, evidence, {DUPLICATE: merge, **commands}, paths=paths)


def _closest_passages(graph: Graph, group: list[_Note]) -> list[Quote]:
    """For each note, the sentence that contributes most to its similarity with the others."""
    common: dict[str, float] = defaultdict(float)
    for first, second in combinations([note.vector() for note in group], 2):
        for term in first.keys() & second.keys():
            common[term] += first[term] * second[term]

    def score(statement: Statement) -> float:
        weight = sum(common[term] for term in statement.terms)
        return weight / math.sqrt(len(statement.terms) + _LENGTH_SMOOTHING)

    quotes = []
    for note in group:
        statements = statements_of_node(note.node, graph.text(note.node.path))
        if statements:
            quotes.append(proposals.quote_of(graph, max(statements, key=score)))
        else:
            quotes.append(quote_of_node(graph, note.node))
    return quotes
