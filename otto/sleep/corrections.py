"""Proposing corrections: pairing a claim with a later sentence that is similar but differs.

A claim is a sentence of a living node. The reader decides whether the difference is a change, a
plan or another subject.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.sleep.proposals import CHANGE, Proposal, proposal_id, propose, quote_of
from otto.sleep.similarity import TermIndex, Weights, count_words, without_numbers
from otto.sleep.statements import UNDATED, Statement, is_dated_record, is_living
from otto.text.dates import first_day_in
from otto.text.links import opens_with_link
from otto.text.terms import Value, content_terms, has_value, values_in

_MIN_CANDIDATE_SIMILARITY = 0.4  # below this, two sentences are not compared at all
_MIN_SIMILARITY = 0.6  # from here on, similarity alone shows that they have the same subject
_MAX_VARIANTS = 3  # a line seen with more sets of numbers is a count, such as `201 tests pass`
_MAX_LENGTH = 600  # of a sentence
_LOOKUP_TERMS = 8
_LEADS_TO = r"(?:\bto|→|->|=>|[到为成至]) ?\W?"  # what comes before a new value: `to 10`, `→ 10`
_FROM_TO = re.compile(r"\bfrom `?([^\s`]+)`? to `?([^\s`]*\w)")


class _Pair(NamedTuple):
    """A claim, and a similar sentence of a log or of another node."""

    claim: Statement
    later: Statement
    similarity: float


def corrections(
    graph: Graph,
    claims: list[Statement],
    logged: list[Statement],
    weights: Weights,
    settled_ids: Collection[str],
) -> Iterator[Proposal]:
    """A proposal for each claim that later sentences differ from, the most similar first.

    `logged` are the statements of the logs, oldest first. `settled_ids` were applied or declined.
    """
    current = list(_correctable_claims(graph, claims, logged))
    index = _index_of(current)
    pairs_by_claim: dict[Statement, list[_Pair]] = {}
    for statement in logged:
        is_conversation = bool(statement.speaker)
        pair = None if is_conversation else _nearest(statement, index, weights)
        if not pair or statement.day < pair.claim.day:
            continue
        was_answered = proposal_id("correction", pair.claim.path, pair.later.text) in settled_ids
        if was_answered or _confirms(pair):  # the earlier logs no longer matter
            pairs_by_claim.pop(pair.claim, None)
        elif _has_new_value(pair) or _replaces_a_word(pair) or _has_new_words(pair):
            pairs_by_claim.setdefault(pair.claim, []).append(pair)
    found = list(pairs_by_claim.values())
    found += [[pair] for pair in _boot_conflicts(graph, current, weights)]
    found.sort(key=lambda pairs: max(pair.similarity for pair in pairs), reverse=True)
    for pairs in found:
        if not any(id in settled_ids for id in _possible_ids(graph, pairs[-1])):
            yield _proposal(graph, pairs)


def _boot_conflicts(graph: Graph, claims: list[Statement], weights: Weights) -> Iterator[_Pair]:
    """The pairs in which a note gives a different value from the core or the state.

    Only a claim in boot with a single value is compared. The note's sentence is the pair's `later`,
    whatever its date. Notes are compared with each other in `duplicates`.
    """
    loaded = {node.path for node in graph.always_loaded}
    in_boot = _index_of([one for one in claims if one.path in loaded and len(_values(one)) == 1])
    for statement in claims:
        pair = None if statement.path in loaded else _nearest(statement, in_boot, weights)
        if pair and _has_new_value(pair) and _values(pair.claim) - _values(statement):
            yield pair


def _index_of(statements: list[Statement]) -> TermIndex[Statement]:
    index: TermIndex[Statement] = TermIndex()
    for statement in statements:
        index.add(statement, statement.terms)
    return index


def _nearest(later: Statement, index: TermIndex[Statement], weights: Weights) -> _Pair | None:
    """Pair a sentence with the most similar claim. None if it is too long, or no claim is close.

    Numbers that differ do not lower the similarity, since they may be the very change to find.
    """
    if len(later.text) > _MAX_LENGTH:
        return None
    best = None
    for claim in index.similar(weights.rarest(later.terms, _LOOKUP_TERMS), limit=4):
        shared = set(claim.terms).intersection(later.terms)
        sides = [shared.union(without_numbers(side.terms)) for side in (claim, later)]
        similarity = weights.similarity(*sides)
        if similarity >= _MIN_CANDIDATE_SIMILARITY and (not best or similarity > best.similarity):
            best = _Pair(claim, later, similarity)
    return best


def _correctable_claims(
    graph: Graph, claims: list[Statement], logged: list[Statement]
) -> Iterator[Statement]:
    """The claims that describe the present, and so can become outdated.

    A claim's variants differ from it only in their numbers. Many variants mark a running count
    (`201 tests pass`), and two in one section a series (`Run 1`, `Run 2`). Both are left out,
    as are claims in a dated note or section, very long ones, and index entries (a link first).
    """
    dated = {path for path in {one.path for one in claims} if is_dated_record(graph.by_path[path])}
    variants_by_words: dict[tuple[str, ...], dict[tuple[str, ...], Statement]]
    variants_by_words = {without_numbers(claim.terms): {} for claim in claims}
    for one in chain(claims, logged):
        variants_by_words.get(without_numbers(one.terms), {}).setdefault(one.terms, one)
    for claim in claims:
        variants = variants_by_words[without_numbers(claim.terms)].values()
        is_dated = claim.path in dated or any(map(first_day_in, claim.titles))
        if is_dated or len(variants) > _MAX_VARIANTS:
            continue
        section = claim.path, claim.titles
        is_series = sum((one.path, one.titles) == section for one in variants) > 1
        if not is_series and len(claim.text) <= _MAX_LENGTH and not opens_with_link(claim.text):
            yield claim


def _values(statement: Statement) -> set[Value]:
    """A sentence's numbers, times, paths and so on. A date mostly says when it was written."""
    return {value for value in values_in(statement.text) if value.kind != "date"}


def _has_new_value(pair: _Pair) -> bool:
    """Whether the later sentence gives the same subject a different value of the same kind.

    For `The pool has 10`, it is true of `The pool has 25`, but not of `from 5 to 10`. If it has
    more new values than the claim has values, or the claim is a table row, it must say `to 25`.
    """
    claim, later, _ = pair
    old_values, later_values = _values(claim), _values(later)
    kinds = {value.kind for value in old_values}
    new_values = {value for value in later_values - old_values if value.kind in kinds}
    if not new_values or _changes_to(later, old_values):
        return False
    says_changed_to = _changes_to(later, new_values)
    is_list = len(new_values) > len(old_values) or claim.text.startswith("|")
    return (says_changed_to or not is_list) and _has_same_subject(pair, says_changed_to)


def _has_same_subject(pair: _Pair, says_changed_to: bool) -> bool:
    """Whether two sentences with values are about one thing.

    One shared word is enough for `from 10 to 25`, if the claim has the 10. Otherwise the later one
    must repeat the words before the claim's first value, or be very similar as a whole. Similarity
    is enough only if the claim has one value, or the later one `says_changed_to` a new value.
    """
    claim, later, similarity = pair
    old_values = _values(claim)
    value_terms = content_terms(" ".join(value.text for value in old_values))
    shared_words = count_words(set(claim.terms).intersection(later.terms).difference(value_terms))
    if says_changed_to and old_values & _values(later):
        return shared_words >= 1
    opening = claim.text[: min(claim.text.find(old.text) for old in old_values)]
    opening_words = [word for word in opening.split() if content_terms(word)]
    if len(opening_words) >= 2 and set(later.terms).issuperset(content_terms(opening)):
        return True
    is_similar = shared_words >= 2 and similarity >= _MIN_SIMILARITY
    return is_similar and (says_changed_to or len(old_values) == 1)


def _confirms(pair: _Pair) -> bool:
    """Whether the later sentence repeats the claim's values, or changes back to one of them."""
    values = _values(pair.claim)
    is_same = values and values == _values(pair.later) and pair.similarity >= _MIN_SIMILARITY
    return bool(is_same) or _changes_to(pair.later, values)


def _changes_to(statement: Statement, values: set[Value]) -> bool:
    """Whether a sentence has `to X` or `→ X` for one of these values."""
    patterns = (rf"{_LEADS_TO}{re.escape(value.text)}(?!\w)" for value in values)
    return any(re.search(pattern, statement.text) for pattern in patterns)


def _replaces_a_word(pair: _Pair) -> bool:
    """Whether the later sentence has `from yarn to pnpm`, and the claim has only `yarn`."""
    claim, later, _ = pair
    move = _FROM_TO.search(later.text)
    if not move or len(set(claim.terms).intersection(later.terms)) < 2:
        return False
    return has_value(claim.text, move[1]) and not has_value(claim.text, move[2])


def _has_new_words(pair: _Pair) -> bool:
    """Whether a log rewords an older claim that has no values: `runs on Heroku`, `runs on Fly`.

    An undated claim is skipped, since it was often written from that same log.
    """
    claim, later, similarity = pair
    if not UNDATED < claim.day < later.day or similarity < _MIN_SIMILARITY or _values(claim):
        return False
    return not set(without_numbers(later.terms)).issubset(content_terms(claim.quote))


def _possible_ids(graph: Graph, pair: _Pair) -> Iterator[str]:
    """The id of a pair's proposal, then every other id under which it may have been answered.

    An id hashes the node's path, so the paths from before a rename are tried too. Older dream logs
    hashed the claim and one part of the later sentence, so each part that it could be is tried.
    """
    claim, later, _ = pair
    node = graph.by_path[claim.path]
    words_and_code = re.findall(r"`[^`]+`|\w[\w-]*(?:\.\w+)*", later.text)
    parts = [later.text, *words_and_code, *(value.text for value in values_in(later.text))]
    for path in (node.path, *node.list_of("aliases")):
        yield proposal_id("correction", path, later.text)
        yield from (proposal_id("correction", path, claim.text, part) for part in parts)


def _proposal(graph: Graph, pairs: list[_Pair]) -> Proposal:
    """A correction, whose evidence is the claim and then the later sentences in order."""
    claim = pairs[0].claim
    node = graph.by_path[claim.path]
    id = next(_possible_ids(graph, pairs[-1]))
    passages = dict.fromkeys(quote_of(graph, pair.later) for pair in pairs)
    evidence = [quote_of(graph, claim)._replace(text=claim.text), *passages]
    summary = f"Another passage is close to this one of {node.name}, and differs"
    if node.tier == "core":  # which a dream never edits
        paths, commands = [], {CHANGE: _how_to_reword(graph, claim)}
    else:
        paths, commands = [node.path], {CHANGE: f"otto dream --apply {id} --text 'NEW WORDS'"}
    if is_living(graph, graph.by_path[pairs[-1].later.path]):  # a note, which may be the wrong one
        commands["change the other"] = _how_to_reword(graph, pairs[-1].later)
    return propose(id, summary, evidence, commands, paths=paths)


def _how_to_reword(graph: Graph, statement: Statement) -> str:
    if not graph.layout.is_editable:
        return f"reword it in {statement.path}"
    name = graph.by_path[statement.path].name
    return shlex.join(["otto", "edit", name, "--replace", statement.text, "NEW WORDS"])
