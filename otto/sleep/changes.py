"""Comparing what a node states with a line of a log.

A change is certain only if the line swaps one value for another of the same kind, and says no
more than the node does about whose value it is. Anything less is at most a suspicion.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.statements import Statement, terms_of
from otto.sleep.values import Value, exactly, values_in

_ARROW = re.compile(r"[-=]>|→")
# An arrow, or any verb in the past tense that leads to a number: `Scaled the workers to 6`.
_MOVED_TO = re.compile(rf"{_ARROW.pattern}|\wed\b.{{0,80}} to \W?\d|从.{{1,30}}[到为成至]")
_NAME = r"`[^`]+`|[A-Z][\w-]*(?:\.\w+)*"
_NAME_CHANGE = re.compile(rf"\bfrom ({_NAME}) to ({_NAME})(?! [A-Z\d])")
# What has been given up follows one of these.
_GIVEN_UP = re.compile(r"(?i)(?:\b(?:instead of|no longer|replaced|from|off) |不再)([^,;.，。]+)")
_REASON = re.compile(r"(?i),? (?:because|since|after|so|due to) |，?因为")
# Words that tell no subject or attribute from another.
_VERBS = frozenset(terms_of("use run listen live currently today yesterday"))
_NOUNS = frozenset(terms_of("service server app version"))
_PARTICLES = re.compile("[已从的了把将是为在]")


class Change(NamedTuple):
    """A value of the node's and the one that replaces it. Both are empty if none can be named."""

    old: str = ""
    new: str = ""
    is_certain: bool = False

    def made_in(self, text: str) -> str:
        return exactly(self.old).sub(lambda _: self.new, text) if self.old else ""


def reports_change(logged: Statement) -> bool:
    has_cue = cues.CHANGE.search(logged.text) or _MOVED_TO.search(logged.text)
    return bool(has_cue) and logged.is_settled


def change_of(noted: Statement, node_name: str, logged: Statement) -> Change | None:
    """What `logged` changes in `noted`, which stands in the node of that name."""
    places, own_places = cues.environments(logged.quote), cues.environments(noted.quote)
    is_same_place = own_places <= places <= own_places | cues.environments(node_name)
    if not is_same_place or not reports_change(logged) or cues.UNDOING.search(logged.text):
        return None
    context = _content(f"{node_name} {noted.subject}")
    swap = _swap(noted.text, logged.text)
    if swap and _has_same_subject(noted, context, logged, swap):
        return swap._replace(is_certain=_is_certain(noted, context, logged, swap))
    return Change() if _may_conflict(noted, logged) else None


def takes_back(logged: Statement, noted: Statement, change: Change) -> bool:
    """Whether a later line about the same thing undoes the change, or gives the old value."""
    for clause in re.split(r"[;；。]|\. ", logged.text):
        is_about_it = len(_content(f"{logged.subject} {clause}") & _content(noted.text)) > 1
        gives_old = change.old and exactly(change.old).search(clause) and change.new not in clause
        if is_about_it and (gives_old or cues.UNDOING.search(clause)):
            return logged.is_settled
    return False


def _swap(noted: str, logged: str) -> Change | None:
    """The one value that the log has in place of one of the node's."""
    mine, theirs = values_in(noted), values_in(_REASON.split(logged)[0])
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
    if len(swaps) == 1 and len(exactly(swaps[0].old).findall(noted)) == 1:
        return None if exactly(swaps[0].new).search(noted) else swaps[0]
    return None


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


def _is_certain(noted: Statement, context: set[str], logged: Statement, swap: Change) -> bool:
    """Whether neither line has a word that could make it another subject or attribute."""
    if cues.is_negated(f"{noted.text} {logged.text}"):
        return False
    claim = _REASON.split(logged.text)[0]
    after_old = _content(exactly(swap.old).split(noted.text)[1])
    known = _content(noted.text) | context | _content(swap.new)
    if _names_old(logged.text, swap):
        claim = re.sub(r"(?i)\(was .*?\)", "", claim)
        return _content(claim) <= known
    # With no old value to go by, both lines have to match in full, headings included.
    logged_terms = _content(f"{logged.subject} {claim}")
    return logged_terms <= known and after_old <= logged_terms


def _may_conflict(noted: Statement, logged: Statement) -> bool:
    """Whether the log has the node's subject and half its words, and differs in the rest.

    The subject is taken to be the first two words that are not values or stop words.
    """
    mine = values_in(noted.text)
    ignored = _VERBS | _NOUNS | set(terms_of(" ".join(value.text for value in mine)))
    own = [term for term in terms_of(_PARTICLES.sub(" ", noted.text)) if term not in ignored]
    logged_terms = _content(logged.text)
    shared = logged_terms.intersection(own)
    if len(shared) < max(2, len(own) / 2) or not shared.issuperset(own[:2]):
        return False
    if mine:
        return any(_has_rival(noted.text, value, logged.text) for value in mine)
    given_up = {term for phrase in _GIVEN_UP.findall(logged.text) for term in terms_of(phrase)[:2]}
    has_other_ending = len(shared) > 2 and own[-1] not in shared and logged_terms != shared
    is_replaced = has_other_ending or bool(given_up.intersection(own[1:]))
    return is_replaced and bool(cues.CHANGE.search(logged.text))


def _has_rival(noted: str, value: Value, logged: str) -> bool:
    """Whether the log has another value of this kind in its place.

    A bare number could count anything, so it has to stand by the same word, or follow `to`.
    """
    theirs = values_in(logged)
    rivals = [other for other in theirs if other.kind == value.kind]
    if value in theirs or not value.text.isdigit():
        return bool(rivals) and value not in theirs
    neighbours = _neighbours(noted, value)
    is_named = bool(neighbours & _content(logged))
    return any(
        neighbours & _neighbours(logged, rival) or (is_named and f" to {rival.text}" in logged)
        for rival in rivals
    )


def _neighbours(text: str, value: Value) -> set[str]:
    before, _, after = text.partition(value.text)
    return {*terms_of(before)[-1:], *terms_of(after)[:1]}


def _content(text: str) -> set[str]:
    """The terms of a text, without those that only say that something is so or has changed."""
    return set(terms_of(_PARTICLES.sub(" ", cues.CHANGE.sub(" ", text)))) - _VERBS
