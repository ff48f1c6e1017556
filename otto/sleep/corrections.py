"""Proposing corrections: pairing a node's sentence with a later one that is similar but differs.

The reader decides whether the difference is a change, a plan or another subject.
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
    """A node's sentence, and one in a log or in another node that is nearest to it."""

    noted: Statement
    later: Statement
    similarity: float


def corrections(
    graph: Graph,
    noted: list[Statement],
    logged: list[Statement],
    weights: Weights,
    settled_ids: Collection[str],
) -> Iterator[Proposal]:
    """A proposal for each node's sentence that later ones differ from, the most similar first.

    `noted` are the statements of the living nodes, and `logged` those of the logs, oldest first.
    """
    current = list(_current_statements(graph, noted, logged))
    index = _index_of(current)
    by_noted: dict[Statement, list[_Pair]] = {}
    for statement in logged:
        pair = None if statement.speaker else _nearest(statement, index, weights)
        if not pair or statement.day < pair.noted.day:
            continue
        was_answered = proposal_id("correction", pair.noted.path, pair.later.text) in settled_ids
        if was_answered or _confirms(pair):  # the earlier logs no longer matter
            by_noted.pop(pair.noted, None)
        elif _has_new_value(pair) or _moves_from_noted_word(pair) or _has_later_words(pair):
            by_noted.setdefault(pair.noted, []).append(pair)
    found = list(by_noted.values())
    found += [[pair] for pair in _conflicts_with_boot(graph, current, weights)]
    found.sort(key=lambda pairs: max(pair.similarity for pair in pairs), reverse=True)
    for pairs in found:
        if not any(id in settled_ids for id in _ids(graph, pairs[-1])):
            yield _proposal(graph, pairs)


def _conflicts_with_boot(graph: Graph, noted: list[Statement], weights: Weights) -> Iterator[_Pair]:
    """The pairs in which a note gives a different value from the core or the state.

    Notes are compared with each other in `duplicates`.
    """
    loaded = {node.path for node in graph.always_loaded}
    in_boot = _index_of([one for one in noted if one.path in loaded and len(_values(one)) == 1])
    for statement in noted:
        pair = None if statement.path in loaded else _nearest(statement, in_boot, weights)
        if pair and _has_new_value(pair) and _values(pair.noted) - _values(statement):
            yield pair


def _index_of(statements: list[Statement]) -> TermIndex[Statement]:
    index: TermIndex[Statement] = TermIndex()
    for statement in statements:
        index.add(statement, statement.terms)
    return index


def _nearest(later: Statement, index: TermIndex[Statement], weights: Weights) -> _Pair | None:
    """Pair a sentence with the most similar one in the index. Only shared numbers count."""
    if len(later.text) > _MAX_LENGTH:
        return None
    best = None
    for noted in index.similar(weights.rarest(later.terms, _LOOKUP_TERMS), limit=4):
        shared = set(noted.terms).intersection(later.terms)
        sides = [shared.union(without_numbers(side.terms)) for side in (noted, later)]
        similarity = weights.similarity(*sides)
        if similarity >= _MIN_CANDIDATE_SIMILARITY and (not best or similarity > best.similarity):
            best = _Pair(noted, later, similarity)
    return best


def _current_statements(
    graph: Graph, noted: list[Statement], logged: list[Statement]
) -> Iterator[Statement]:
    """The nodes' sentences that describe the present, and so can become outdated.

    Dated sentences, entries of an index, counts and series (`Run 1`, `Run 2`) are left out.
    """
    dated = {path for path in {one.path for one in noted} if is_dated_record(graph.by_path[path])}
    # For the words of each noted sentence: the first statement with each set of numbers.
    variants: dict[tuple[str, ...], dict[tuple[str, ...], Statement]]
    variants = {without_numbers(statement.terms): {} for statement in noted}
    for statement in chain(noted, logged):
        variants.get(without_numbers(statement.terms), {}).setdefault(statement.terms, statement)
    for statement in noted:
        same_words = variants[without_numbers(statement.terms)].values()
        is_dated = statement.path in dated or any(map(first_day_in, statement.titles))
        if len(same_words) > _MAX_VARIANTS or is_dated:
            continue
        section = statement.path, statement.titles
        in_section = [one for one in same_words if (one.path, one.titles) == section]
        text = statement.text
        if len(in_section) < 2 and len(text) <= _MAX_LENGTH and not opens_with_link(text):
            yield statement


def _values(statement: Statement) -> set[Value]:
    """A sentence's numbers, times, paths and so on. A date mostly says when it was written."""
    return {value for value in values_in(statement.text) if value.kind != "date"}


def _has_new_value(pair: _Pair) -> bool:
    """Whether the later sentence gives the same subject a different value of the same kind.

    For `The pool has 10`, it is true of `The pool has 25`, but not of `from 5 to 10`.
    """
    noted, later, similarity = pair
    old_values, later_values = _values(noted), _values(later)
    kinds = {value.kind for value in old_values}
    new_values = {value for value in later_values - old_values if value.kind in kinds}
    if not new_values or _moves_to(later, old_values):
        return False
    is_move = _moves_to(later, new_values)
    is_list = len(new_values) > len(old_values) or noted.text.startswith("|")
    if is_list and not is_move:
        return False
    in_values = content_terms(" ".join(value.text for value in old_values))
    shared_words = count_words(set(noted.terms).intersection(later.terms).difference(in_values))
    if is_move and old_values & later_values:
        return shared_words >= 1
    opening = noted.text[: min(noted.text.find(old.text) for old in old_values)]
    subject = [word for word in opening.split() if content_terms(word)]
    has_subject = len(subject) >= 2 and set(later.terms).issuperset(content_terms(opening))
    is_near = shared_words >= 2 and similarity >= _MIN_SIMILARITY
    return has_subject or (is_near and (is_move or len(old_values) == 1))


def _confirms(pair: _Pair) -> bool:
    """Whether the later sentence confirms the noted values, or moves back to one of them."""
    values = _values(pair.noted)
    is_same = values and values == _values(pair.later) and pair.similarity >= _MIN_SIMILARITY
    return bool(is_same) or _moves_to(pair.later, values)


def _moves_to(statement: Statement, values: set[Value]) -> bool:
    """Whether a sentence has `to X` or `→ X` for one of these values."""
    patterns = (rf"{_LEADS_TO}{re.escape(value.text)}(?!\w)" for value in values)
    return any(re.search(pattern, statement.text) for pattern in patterns)


def _moves_from_noted_word(pair: _Pair) -> bool:
    """Whether the later sentence has `from yarn to pnpm`, and the noted one only `yarn`."""
    noted, later, _ = pair
    move = _FROM_TO.search(later.text)
    if not move or len(set(noted.terms).intersection(later.terms)) < 2:
        return False
    return has_value(noted.text, move[1]) and not has_value(noted.text, move[2])


def _has_later_words(pair: _Pair) -> bool:
    """Whether a later log has new words for a similar, dated sentence that has no values.

    An undated note is skipped, since it was often written from that same log.
    """
    noted, later, similarity = pair
    if not UNDATED < noted.day < later.day or similarity < _MIN_SIMILARITY or _values(noted):
        return False
    return not set(without_numbers(later.terms)).issubset(content_terms(noted.quote))


def _ids(graph: Graph, pair: _Pair) -> Iterator[str]:
    """The id of a pair, then the other ids under which a dream log may have recorded it.

    The others use the node's earlier paths, or format 1. There an id also hashes the noted sentence
    and the new value: a name or a value in the later sentence, or the whole sentence.
    """
    noted, later, _ = pair
    node = graph.by_path[noted.path]
    names = re.findall(r"`[^`]+`|\w[\w-]*(?:\.\w+)*", later.text)
    values = [later.text, *names, *(value.text for value in values_in(later.text))]
    for path in (node.path, *node.list_of("aliases")):
        yield proposal_id("correction", path, later.text)
        yield from (proposal_id("correction", path, noted.text, value) for value in values)


def _proposal(graph: Graph, pairs: list[_Pair]) -> Proposal:
    """A correction, whose evidence is the noted sentence and then the later ones in order."""
    noted = pairs[0].noted
    node = graph.by_path[noted.path]
    id = next(_ids(graph, pairs[-1]))
    passages = dict.fromkeys(quote_of(graph, pair.later) for pair in pairs)
    evidence = [quote_of(graph, noted)._replace(text=noted.text), *passages]
    summary = f"Another passage is close to this one of {node.name}, and differs"
    if node.tier == "core":  # which a dream never edits
        paths, commands = [], {CHANGE: _how_to_reword(graph, noted)}
    else:
        paths, commands = [node.path], {CHANGE: f"otto dream --apply {id} --text 'NEW WORDS'"}
    if is_living(graph, graph.by_path[pairs[-1].later.path]):
        commands["change the other"] = _how_to_reword(graph, pairs[-1].later)
    return propose(id, summary, evidence, commands, paths=paths)


def _how_to_reword(graph: Graph, statement: Statement) -> str:
    if not graph.layout.is_editable:
        return f"reword it in {statement.path}"
    name = graph.by_path[statement.path].name
    return shlex.join(["otto", "edit", name, "--replace", statement.text, "NEW WORDS"])
