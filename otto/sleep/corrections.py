"""Pairing a node's sentence with a later one, in a log or a note, that is near but differs.

Whether that is a change, a plan or another subject is for the reader to say.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.sleep.notes import UNDATED, is_dated_record, is_under_date
from otto.sleep.proposals import CHANGE, Proposal, proposal_id, propose, quote_of
from otto.sleep.similarity import TermIndex, Weights, count_words, words_in
from otto.sleep.statements import Statement
from otto.text.links import opens_with_link
from otto.text.terms import content_terms
from otto.text.values import Value, has_value, values_in

# How near two sentences must be. It takes less if the later one has all that leads up to the value.
_MIN_SIMILARITY, _MIN_CANDIDATE = 0.6, 0.4
_MAX_ALIKE = 3  # more lines that differ only in their numbers are a field or a series of readings
_MAX_LENGTH = 600  # of a sentence
_LOOKUP_TERMS = 8
_LEADS_TO = r"(?:\bto|→|->|=>|[到为成至]) ?\W?"
_FROM_TO = re.compile(r"\bfrom `?([^\s`]+)`? to `?([^\s`]*\w)")


class _Difference(NamedTuple):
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
    by_noted: dict[Statement, list[_Difference]] = {}
    for difference in [*finder.with_boot(), *filter(None, map(finder.with_log, logged))]:
        by_noted.setdefault(difference.noted, []).append(difference)
    for differences in sorted(by_noted.values(), key=_highest_similarity, reverse=True):
        if not any(id in settled_ids for id in _ids(graph, differences[-1])):
            yield _proposal(graph, differences)


def _highest_similarity(differences: list[_Difference]) -> float:
    return max(difference.similarity for difference in differences)


class _Finder:
    """Finds the sentence about the present that is nearest to another, if the two differ."""

    def __init__(self, graph: Graph, noted: list[Statement], weights: Weights) -> None:
        self._graph = graph
        self._weights = weights
        self._index: TermIndex[Statement] = TermIndex()
        for statement in noted:
            self._index.add(statement, statement.terms)

    def with_log(self, logged: Statement) -> _Difference | None:
        nearest = None if logged.speaker else self._nearest(logged, self._index)
        if not nearest or logged.day < nearest.noted.day:
            return None
        differs = _has_new_value(nearest) or _moves_from_noted_word(nearest)
        return nearest if differs or _has_later_words(nearest) else None

    def with_boot(self) -> Iterator[_Difference]:
        """Where a note gives another value than the core or the state. `twins` compares notes."""
        loaded = {node.path for node in self._graph.always_loaded}
        in_boot: TermIndex[Statement] = TermIndex()
        for statement in self._index.items:
            if statement.path in loaded:
                in_boot.add(statement, statement.terms)
        for statement in self._index.items:
            nearest = None if statement.path in loaded else self._nearest(statement, in_boot)
            if nearest and _has_new_value(nearest) and _values(nearest.noted) - _values(statement):
                yield nearest

    def _nearest(self, later: Statement, index: TermIndex[Statement]) -> _Difference | None:
        """The nearest sentence in the index. Numbers count only if both sentences have them."""
        if len(later.text) > _MAX_LENGTH:
            return None
        best = None
        for noted in index.similar(self._weights.rarest(later.terms, _LOOKUP_TERMS), limit=4):
            shared = set(noted.terms).intersection(later.terms)
            sides = [shared.union(words_in(side.terms)) for side in (noted, later)]
            similarity = self._weights.similarity(*sides)
            if similarity >= _MIN_CANDIDATE and (not best or similarity > best.similarity):
                best = _Difference(noted, later, similarity)
        return best


def _about_the_present(
    graph: Graph, noted: list[Statement], logged: list[Statement]
) -> Iterator[Statement]:
    """The noted sentences, less dated ones, an index's entries, and a series: `Run 1`, `Run 2`."""
    dated = {path for path in {one.path for one in noted} if is_dated_record(graph.by_path[path])}
    places: dict[tuple[str, ...], list[Statement]] = {words_in(one.terms): [] for one in noted}
    for statement in chain(noted, logged):
        places.get(words_in(statement.terms), []).append(statement)
    for statement in noted:
        alike = places[words_in(statement.terms)]
        if len(alike) > _MAX_ALIKE or statement.path in dated or is_under_date(statement):
            continue
        section = statement.path, statement.titles
        texts = {one.text for one in alike if (one.path, one.titles) == section}
        text = statement.text
        if len(texts) < 2 and len(text) <= _MAX_LENGTH and not opens_with_link(text):
            yield statement


def _values(statement: Statement) -> set[Value]:
    """A sentence's numbers, times, paths and so on. A date mostly says when it was written."""
    return {value for value in values_in(statement.text) if value.kind != "date"}


def _has_new_value(difference: _Difference) -> bool:
    """Whether the later sentence gives the noted one's subject a new value, of a kind that it has.

    It does not if it moves to a noted value, as `from 5 to 10` does for `The pool has 10`.
    """
    noted, later, similarity = difference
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
    return has_subject or (shared_words >= 2 and similarity >= _MIN_SIMILARITY)


def _moves_to(statement: Statement, values: set[Value]) -> bool:
    patterns = (rf"{_LEADS_TO}{re.escape(value.text)}(?!\w)" for value in values)
    return any(re.search(pattern, statement.text) for pattern in patterns)


def _moves_from_noted_word(difference: _Difference) -> bool:
    """Whether the later sentence has `from yarn to pnpm`, and the noted one only `yarn`."""
    noted, later, _ = difference
    move = _FROM_TO.search(later.text)
    if not move or len(set(noted.terms).intersection(later.terms)) < 2:
        return False
    return has_value(noted.text, move[1]) and not has_value(noted.text, move[2])


def _has_later_words(difference: _Difference) -> bool:
    """Whether a log is near a sentence with no value, has new words, and is later by their dates.

    An undated note is left alone, since it was often written from that very log.
    """
    noted, later, similarity = difference
    if not UNDATED < noted.day < later.day or similarity < _MIN_SIMILARITY or _values(noted):
        return False
    return not set(words_in(later.terms)).issubset(content_terms(noted.quote))


def _ids(graph: Graph, difference: _Difference) -> Iterator[str]:
    """The id of a difference, then the others that a dream log may have for it.

    Those are from before its node moved, and from format 1, where an id also hashes the noted
    sentence and the new value: a name or a value in the later sentence, or all of it.
    """
    noted, later, _ = difference
    node = graph.by_path[noted.path]
    names = re.findall(r"`[^`]+`|\w[\w-]*(?:\.\w+)*", later.text)
    values = [later.text, *names, *(value.text for value in values_in(later.text))]
    for path in (node.path, *node.list_of("aliases")):
        yield proposal_id("correction", path, later.text)
        yield from (proposal_id("correction", path, noted.text, value) for value in values)


def _proposal(graph: Graph, differences: list[_Difference]) -> Proposal:
    """A correction, whose evidence is the noted sentence and then the later ones in order."""
    noted = differences[0].noted
    node = graph.by_path[noted.path]
    id = next(_ids(graph, differences[-1]))
    passages = dict.fromkeys(quote_of(graph, difference.later) for difference in differences)
    evidence = [quote_of(graph, noted)._replace(text=noted.text), *passages]
    summary = f"A later passage is close to this one of {node.name}, and differs"
    if node.tier != "core":
        change = f"otto dream --apply {id} --text 'NEW WORDS'"
        return propose(id, summary, evidence, {CHANGE: change}, paths=[node.path])
    change = shlex.join(["otto", "edit", node.name, "--replace", noted.text, "NEW WORDS"])
    if not graph.layout.is_ours:
        change = f"reword it in {node.path}"
    return propose(id, summary, evidence, {CHANGE: change})  # a dream never edits the core
