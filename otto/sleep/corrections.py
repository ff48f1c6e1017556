"""Pairing a node's sentence with a later one, in a log or a note, that is near but differs.

Whether that is a change, a plan or another subject is for the reader to say.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.sleep.proposals import CHANGE, Proposal, proposal_id, propose, quote_of
from otto.sleep.similarity import TermIndex, Weights, count_words, words_in
from otto.sleep.statements import UNDATED, Statement, is_dated_record, is_living, is_under_date
from otto.text.links import opens_with_link
from otto.text.terms import Value, content_terms, has_value, values_in

_MIN_CANDIDATE = 0.4  # below this similarity, two sentences are not compared at all
_MIN_SIMILARITY = 0.6  # from this one on, similarity alone shows that they have one subject
_MAX_ALIKE = 3  # a line that comes with more sets of numbers is a count, such as `201 tests pass`
_MAX_LENGTH = 600  # of a sentence
_LOOKUP_TERMS = 8
_LEADS_TO = r"(?:\bto|→|->|=>|[到为成至]) ?\W?"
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
    """A proposal for each noted sentence that later ones differ from, the nearest first."""
    finder = _Finder(graph, list(_about_the_present(graph, noted, logged)), weights)
    by_noted: dict[Statement, list[_Pair]] = {}
    for pair in filter(None, map(finder.nearest_to_log, logged)):
        was_answered = proposal_id("correction", pair.noted.path, pair.later.text) in settled_ids
        if was_answered or _agrees(pair):  # the earlier logs no longer matter
            by_noted.pop(pair.noted, None)
        elif _has_new_value(pair) or _moves_from_noted_word(pair) or _has_later_words(pair):
            by_noted.setdefault(pair.noted, []).append(pair)
    found = [*by_noted.values(), *([pair] for pair in finder.with_boot())]
    for pairs in sorted(found, key=_highest_similarity, reverse=True):
        if not any(id in settled_ids for id in _ids(graph, pairs[-1])):
            yield _proposal(graph, pairs)


def _highest_similarity(pairs: list[_Pair]) -> float:
    return max(pair.similarity for pair in pairs)


class _Finder:
    """Finds the sentence about the present that is nearest to another."""

    def __init__(self, graph: Graph, noted: list[Statement], weights: Weights) -> None:
        self._graph = graph
        self._weights = weights
        self._index: TermIndex[Statement] = TermIndex()
        for statement in noted:
            self._index.add(statement, statement.terms)

    def nearest_to_log(self, logged: Statement) -> _Pair | None:
        nearest = None if logged.speaker else self._nearest(logged, self._index)
        return nearest if nearest and logged.day >= nearest.noted.day else None

    def with_boot(self) -> Iterator[_Pair]:
        """Where a note gives another value than the core or the state. `twins` compares notes."""
        loaded = {node.path for node in self._graph.always_loaded}
        in_boot: TermIndex[Statement] = TermIndex()
        for statement in self._index.items:
            if statement.path in loaded and len(_values(statement)) == 1:
                in_boot.add(statement, statement.terms)
        for statement in self._index.items:
            nearest = None if statement.path in loaded else self._nearest(statement, in_boot)
            if nearest and _has_new_value(nearest) and _values(nearest.noted) - _values(statement):
                yield nearest

    def _nearest(self, later: Statement, index: TermIndex[Statement]) -> _Pair | None:
        """The nearest sentence in the index. Numbers count only if both sentences have them."""
        if len(later.text) > _MAX_LENGTH:
            return None
        best = None
        for noted in index.similar(self._weights.rarest(later.terms, _LOOKUP_TERMS), limit=4):
            shared = set(noted.terms).intersection(later.terms)
            sides = [shared.union(words_in(side.terms)) for side in (noted, later)]
            similarity = self._weights.similarity(*sides)
            if similarity >= _MIN_CANDIDATE and (not best or similarity > best.similarity):
                best = _Pair(noted, later, similarity)
        return best


def _about_the_present(
    graph: Graph, noted: list[Statement], logged: list[Statement]
) -> Iterator[Statement]:
    """The noted sentences, less dated ones, an index's entries, and a series: `Run 1`, `Run 2`."""
    dated = {path for path in {one.path for one in noted} if is_dated_record(graph.by_path[path])}
    # By the words of a noted sentence: each set of numbers that goes with them, and where.
    variants: dict[tuple[str, ...], dict[tuple[str, ...], Statement]]
    variants = {words_in(statement.terms): {} for statement in noted}
    for statement in chain(noted, logged):
        variants.get(words_in(statement.terms), {}).setdefault(statement.terms, statement)
    for statement in noted:
        alike = variants[words_in(statement.terms)].values()
        if len(alike) > _MAX_ALIKE or statement.path in dated or is_under_date(statement):
            continue
        section = statement.path, statement.titles
        in_section = [one for one in alike if (one.path, one.titles) == section]
        text = statement.text
        if len(in_section) < 2 and len(text) <= _MAX_LENGTH and not opens_with_link(text):
            yield statement


def _values(statement: Statement) -> set[Value]:
    """A sentence's numbers, times, paths and so on. A date mostly says when it was written."""
    return {value for value in values_in(statement.text) if value.kind != "date"}


def _has_new_value(pair: _Pair) -> bool:
    """Whether the later sentence gives the noted one's subject a new value, of a kind that it has.

    It does not if it moves to a noted value, as `from 5 to 10` does for `The pool has 10`.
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


def _agrees(pair: _Pair) -> bool:
    """Whether the later sentence confirms the noted values, or moves back to one of them."""
    values = _values(pair.noted)
    is_same = values and values == _values(pair.later) and pair.similarity >= _MIN_SIMILARITY
    return bool(is_same) or _moves_to(pair.later, values)


def _moves_to(statement: Statement, values: set[Value]) -> bool:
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
    """Whether a log is near a sentence with no value, has new words, and is later by their dates.

    An undated note is left alone, since it was often written from that very log.
    """
    noted, later, similarity = pair
    if not UNDATED < noted.day < later.day or similarity < _MIN_SIMILARITY or _values(noted):
        return False
    return not set(words_in(later.terms)).issubset(content_terms(noted.quote))


def _ids(graph: Graph, pair: _Pair) -> Iterator[str]:
    """The id of a pair, then the others that a dream log may have for it.

    Those are from before its node moved, and from format 1, where an id also hashes the noted
    sentence and the new value: a name or a value in the later sentence, or all of it.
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
