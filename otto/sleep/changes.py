"""Comparing what a node states with a line of a log.

A change is certain only if the line swaps one value for another of the same kind, and says no
more than the node does about whose value it is. Anything less is at most a suspicion.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.statements import Statement
from otto.text.terms import content_terms
from otto.text.values import exactly, unit_of, values_in

_ARROW = re.compile(r"[-=]>|→")
# An arrow, or any verb in the past tense that leads to a number: `Scaled the workers to 6`.
_MOVED_TO = re.compile(rf"{_ARROW.pattern}|\wed\b.{{0,80}} to \W?\d|从.{{1,30}}[到为成至]")
_NAME = r"`[^`]+`|[A-Z][\w-]*(?:\.\w+)*"
_NAME_CHANGE = re.compile(rf"\bfrom ({_NAME}) to ({_NAME})(?! [A-Z\d])")
_MOVE = re.compile(r"\bfrom (?:\w+ (?=\d))?`?([^\s`]+)`?(?: \w+)? to (?:\w+ (?=\d))?`?([^\s`]*\w)")
_GIVEN_UP = re.compile(r"(?i)\b(?:instead of|no longer|replaced)\b|不再")
_REASON = re.compile(r"(?i),? (?:because|since|after|so|due to) |，?因为")
# Words that tell no subject or attribute from another.
_VERBS = frozenset(content_terms("use run listen live currently today yesterday"))
_NOUNS = frozenset(content_terms("service server app version"))
_PARTICLES = re.compile("[已从的了把将是为在]")


class Change(NamedTuple):
    """A value of the node's and the one that replaces it. Both are empty if none can be named."""

    old: str
    new: str
    is_certain: bool = False

    def made_in(self, text: str) -> str:
        return exactly(self.old).sub(lambda _: self.new, text) if self.old else ""


SUSPECTED = Change("", "")


def reports_change(logged: Statement) -> bool:
    has_cue = cues.CHANGE.search(logged.text) or _MOVED_TO.search(logged.text)
    return bool(has_cue) and logged.is_settled and not cues.UNDOING.search(logged.text)


def change_of(noted: Statement, node_name: str, logged: Statement) -> Change | None:
    """What `logged` changes in `noted`, which stands in the node of that name."""
    claim = _REASON.split(logged.text)[0]
    places, own_places = map(cues.environments, (f"{logged.subject} {claim}", noted.quote))
    is_same_place = own_places <= places <= own_places | cues.environments(node_name)
    if not is_same_place or not reports_change(logged):
        return None
    context = _content(f"{node_name} {noted.subject}")
    swap = _swap(noted.text, claim)
    if swap and _has_same_subject(noted, context, logged, swap):
        if _says_more_of_value(noted.text, claim, swap):
            return SUSPECTED
        return swap._replace(is_certain=_is_certain(noted, context, logged, claim, swap))
    is_suspect = _leaves_value(noted.text, context, logged) or _may_conflict(noted.text, logged)
    return SUSPECTED if is_suspect else None


def takes_back(logged: Statement, sentence: str) -> bool:
    """Whether a line undoes something, and names little else than the sentence does."""
    other_words = _content(cues.UNDOING.sub(" ", logged.text)) - _content(sentence)
    return bool(cues.UNDOING.search(logged.text)) and len(other_words) <= 1 and logged.is_settled


def casts_doubt(logged: Statement, sentence: str) -> bool:
    """Whether a line undoes anything, or gives the sentence's subject another value."""
    mine = values_in(sentence)
    kinds = {value.kind for value in mine}
    has_other = any(value.kind in kinds and value not in mine for value in values_in(logged.text))
    is_rival = has_other and len(_content(logged.quote) & _content(sentence)) > 1
    return bool(is_rival or cues.UNDOING.search(logged.text)) and logged.is_settled


def _swap(noted: str, logged: str) -> Change | None:
    """The one value that the log has in place of one of the node's."""
    mine, theirs = values_in(noted), values_in(logged)
    fresh = [value for value in theirs if value not in mine]
    if len(fresh) == 1:
        new = fresh[0]
        rivals = [value for value in mine if value.kind == new.kind]
        swaps = [Change(old.text, new.text) for old in rivals]
        named = [swap for swap in swaps if _names_old(logged, swap)]
        swaps = named or [Change(old.text, new.text) for old in rivals if old not in theirs]
    elif names := _NAME_CHANGE.search(logged):
        swaps = [Change(names[1], names[2])]
    else:
        return None
    if len(swaps) != 1:
        return None
    swap = swaps[0]
    units = {unit_of(swap.old, noted), unit_of(swap.new, logged)} - {""}
    is_once = len(exactly(swap.old).findall(noted)) == 1 and not exactly(swap.new).search(noted)
    return swap if is_once and len(units) < 2 else None


def _names_old(logged: str, swap: Change) -> bool:
    """Whether it says `from OLD to NEW`, `OLD → NEW`, or `NEW instead of OLD`."""
    old, new = (exactly(value).pattern for value in (swap.old, swap.new))
    gap = r"[^,;.，。]{0,20}?"
    forms = (
        rf"(?:\bfrom |从){gap}{old}{gap}(?: to |[到为成至]){gap}{new}",
        rf"{old}{gap}(?:{_ARROW.pattern}){gap}{new}",
        rf"{new}{gap},? \(?(?:instead of|was) {gap}{old}",
    )
    return any(re.search(form, logged) for form in forms)


def _has_same_subject(noted: Statement, context: set[str], logged: Statement, swap: Change) -> bool:
    """Whether the log has every word that leads up to the node's value."""
    before, after = exactly(swap.old).split(noted.text)
    before = re.split(r"; | and ", before)[-1]
    subject, logged_terms = _content(before) - _NOUNS, _content(logged.quote)
    if not subject:
        subject = _content(after) - _NOUNS  # as in `10 workers serve the queue`
    if len(subject) < 2 and not _names_old(logged.text, swap):
        subject |= _content(after)  # one shared word is too little to go by
    is_bare = len(subject) < 2 and (noted.subject or re.search("[:：=]", before))
    if is_bare and not (context - subject - _NOUNS) & logged_terms:
        return False  # `Port: 8080` is about whatever its heading or its node is
    return bool(subject) and subject <= logged_terms


def _says_more_of_value(noted: str, logged: str, swap: Change) -> bool:
    """Whether words that the log lacks follow the value, as in `Node 18 breaks the build`.

    Those may hold for the old value alone. But `from 10 to 25` may leave out the unit of `has 10
    connections`.
    """
    before, after = exactly(swap.old).split(noted)
    is_unit = len(after.split()) == 1 and not _content("".join(before.split()[-1:]))
    if is_unit and _names_old(logged, swap):
        return False
    return not _content(re.split(r"; | and ", after)[0]) <= _content(logged)


def _is_certain(
    noted: Statement, context: set[str], logged: Statement, claim: str, swap: Change
) -> bool:
    """Whether the log has no word that could make it another subject or attribute.

    `claim` is the log's line without the reason that it gives.
    """
    if cues.is_negated(f"{noted.text} {logged.text}"):
        return False
    logged_terms = _content(re.sub(r"(?i)\(was .*?\)", "", claim))
    heading = _content(logged.subject)
    if not heading & (context - _NOUNS):  # it may name another subject than the node's
        logged_terms |= heading
    return logged_terms <= _content(noted.text) | context | _content(swap.new)


def _leaves_value(noted: str, context: set[str], logged: Statement) -> bool:
    """Whether the log names the note's subject, and moves `from` something that the note has."""
    move = _MOVE.search(logged.text)
    if not move or not exactly(move[1]).search(noted) or exactly(move[2]).search(noted):
        return False
    own = [term for term in content_terms(noted) if term not in _VERBS | _NOUNS]
    subject = {*own[:1], *context} - _NOUNS - set(content_terms(move[1]))
    return bool(subject & _content(logged.quote))


def _may_conflict(noted: str, logged: Statement) -> bool:
    """Whether the log has the node's subject and half its words, and differs in the rest.

    The subject is taken to be the first two words that are not values or stop words.
    """
    mine, theirs = values_in(noted), values_in(logged.text)
    ignored = _VERBS | _NOUNS | set(content_terms(" ".join(value.text for value in mine)))
    own = [term for term in content_terms(_PARTICLES.sub(" ", noted)) if term not in ignored]
    logged_terms = _content(logged.text)
    shared = logged_terms.intersection(own)
    if len(shared) < max(2, len(own) / 2) or not shared.issuperset(own[:2]):
        return False
    if not (cues.CHANGE.search(logged.quote) or re.search(r"(?:→|>| to) ?\W?\d", logged.text)):
        return False  # an arrow alone may only join the steps of a process
    if mine:
        last_of_kind = {value.kind: value for value in theirs}
        return any(last_of_kind.get(value.kind, value) not in mine for value in mine)
    has_other_ending = len(shared) > 2 and own[-1] not in shared and logged_terms != shared
    return has_other_ending or bool(_GIVEN_UP.search(logged.text))


def _content(text: str) -> set[str]:
    """The terms of a text, without those that only say that something is so or has changed."""
    return set(content_terms(_PARTICLES.sub(" ", cues.CHANGE.sub(" ", text)))) - _VERBS
