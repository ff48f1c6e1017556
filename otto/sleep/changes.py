"""Comparing a statement in a node (`noted`) with a statement in a log (`logged`).

A change is certain only if the log swaps one value for another of the same kind, and says no more
than the node does about whose value it is. Anything less is at most a suspicion.
"""

import re
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.statements import Statement
from otto.text.terms import containment, content_terms
from otto.text.values import has_value, unit_of, value_pattern, values_in

_ARROW = r"[-=]>|→"
# An arrow, or any verb in the past tense that leads to a number: `Scaled the workers to 6`.
_MOVED_TO = re.compile(rf"{_ARROW}|\wed\b.{{0,80}} to \W?\d|从.{{1,30}}[到为成至]")
_TO_NUMBER = r"(?:→|>| to) ?\W?\d"
_NAME = r"`[^`]+`|[A-Z][\w-]*(?:\.\w+)*"
_FROM_NAME_TO_NAME = re.compile(rf"\bfrom (?P<old>{_NAME}) to (?P<new>{_NAME})(?! [A-Z\d])")
# `from yarn to pnpm`, `from port 80 to port 81` or `from 14 days to 30`.
_FROM_WORD_TO_WORD = re.compile(
    r"\bfrom (?:\w+ (?=\d))?`?(?P<old>[^\s`]+)`?(?: \w+)? to (?:\w+ (?=\d))?`?(?P<new>[^\s`]*\w)"
)
_GIVEN_UP = re.compile(r"(?i)\b(?:instead of|no longer|replaced)\b|不再")
_REASON = re.compile(r"(?i),? (?:because|since|after|so|due to) |，?因为")
_CLAUSE_BREAK = r"; | and "
# Words that tell no subject or attribute from another.
_FILLER = frozenset(content_terms("use run listen live currently today yesterday"))
_GENERIC_NOUNS = frozenset(content_terms("service server app version"))
_CHINESE_PARTICLES = re.compile("[已从的了把将是为在]")


class Change(NamedTuple):
    """A value in a node and the one that replaces it. Both are empty if none can be named."""

    old: str
    new: str
    is_certain: bool = False

    def applied_to(self, text: str) -> str:
        """The text with the new value in place of the old. Empty if the values are unknown."""
        if not self.old:
            return ""
        return value_pattern(self.old).sub(lambda _: self.new, text)


SUSPECTED = Change(old="", new="")


def reports_change(logged: Statement) -> bool:
    """Whether a statement says that something has changed. Plans and reversals do not count."""
    has_cue = cues.CHANGE.search(logged.text) or _MOVED_TO.search(logged.text)
    return bool(has_cue) and logged.is_settled and not cues.UNDOING.search(logged.text)


def change_of(noted: Statement, logged: Statement, node_name: str = "") -> Change | None:
    """What a log changes in a statement of the named node, if anything.

    `The pool has 10 connections` and `Raised the pool from 10 to 25` give a certain change from
    `10` to `25`. With `for the load test` after it, the same change is not certain.
    """
    comparison = _Comparison(noted, logged, node_name)
    if not comparison.is_same_environment() or not reports_change(logged):
        return None
    swap = _find_swap(noted.text, comparison.claim)
    if swap and comparison.is_same_subject(swap):
        if comparison.says_more_of_old_value(swap):
            return SUSPECTED
        return swap._replace(is_certain=comparison.is_certain(swap))
    if comparison.moves_from_noted_word() or _may_conflict(noted.text, logged):
        return SUSPECTED
    return None


def takes_back(logged: Statement, sentence: str) -> bool:
    """Whether a statement undoes something, and has at most one key term that a sentence lacks.

    `Reverted the pool` takes back a change to `The pool has 10 connections`.
    """
    if not cues.UNDOING.search(logged.text) or not logged.is_settled:
        return False
    extra_terms = _key_terms(cues.UNDOING.sub(" ", logged.text)) - _key_terms(sentence)
    return len(extra_terms) <= 1


def casts_doubt(logged: Statement, sentence: str) -> bool:
    """Whether a statement undoes anything, or gives a sentence's subject another value."""
    contradicts = cues.UNDOING.search(logged.text) or _gives_other_value(logged, sentence)
    return bool(contradicts) and logged.is_settled


def _gives_other_value(logged: Statement, sentence: str) -> bool:
    """Whether a statement shares two key terms with a sentence, and differs in a value."""
    values = values_in(sentence)
    kinds = {value.kind for value in values}
    if not any(value.kind in kinds and value not in values for value in values_in(logged.text)):
        return False
    return len(_key_terms(logged.quote) & _key_terms(sentence)) >= 2


class _Comparison:
    """The questions that decide whether a statement in a log changes one in a node."""

    def __init__(self, noted: Statement, logged: Statement, node_name: str) -> None:
        self._noted = noted
        self._logged = logged
        self._node_name = node_name
        self.claim = _REASON.split(logged.text)[0]  # the log's text, up to any `because`

    def _context_terms(self) -> set[str]:
        """The key terms of the node's name, and of the titles above the noted statement."""
        return _key_terms(f"{self._node_name} {self._noted.subject}")

    def is_same_environment(self) -> bool:
        """Whether both name the same environments, such as staging. The node's name may add one."""
        logged = cues.environments(f"{self._logged.subject} {self.claim}")
        noted = cues.environments(self._noted.quote)
        return noted <= logged <= noted | cues.environments(self._node_name)

    def is_same_subject(self, swap: Change) -> bool:
        """Whether the log has every key term of the clause that leads up to the old value."""
        before, after = value_pattern(swap.old).split(self._noted.text)
        clause = re.split(_CLAUSE_BREAK, before)[-1]
        subject = _key_terms(clause) - _GENERIC_NOUNS
        if not subject:
            subject = _key_terms(after) - _GENERIC_NOUNS  # as in `10 workers serve the queue`
        if len(subject) < 2 and not _names_both_values(self._logged.text, swap):
            subject |= _key_terms(after)  # one shared word is too little to go by
        logged_terms = _key_terms(self._logged.quote)
        if len(subject) < 2 and (self._noted.subject or re.search("[:：=]", clause)):
            # `Port: 8080` is about whatever its heading or its node is, so the log must name that.
            owner = self._context_terms() - subject - _GENERIC_NOUNS
            if owner.isdisjoint(logged_terms):
                return False
        return bool(subject) and subject <= logged_terms

    def says_more_of_old_value(self, swap: Change) -> bool:
        """Whether words that the log lacks follow the old value, as in `Node 18 breaks the build`.

        Such words may be true of the old value alone. A unit is an exception: `from 10 to 25` may
        leave out the last word of `has 10 connections`.
        """
        before, after = value_pattern(swap.old).split(self._noted.text)
        words_before = before.split()
        follows_key_term = bool(words_before and _key_terms(words_before[-1]))
        is_unit = len(after.split()) == 1 and not follows_key_term
        if is_unit and _names_both_values(self.claim, swap):
            return False
        rest_of_clause = re.split(_CLAUSE_BREAK, after)[0]
        return not _key_terms(rest_of_clause).issubset(_key_terms(self.claim))

    def is_certain(self, swap: Change) -> bool:
        """Whether the log has no word that could make it about another subject or attribute."""
        if cues.is_negated(f"{self._noted.text} {self._logged.text}"):
            return False
        context = self._context_terms()
        logged_terms = _key_terms(re.sub(r"(?i)\(was .*?\)", "", self.claim))
        heading_terms = _key_terms(self._logged.subject)
        if heading_terms.isdisjoint(context - _GENERIC_NOUNS):
            logged_terms |= heading_terms  # the log's heading may name another subject
        return logged_terms <= _key_terms(self._noted.text) | context | _key_terms(swap.new)

    def moves_from_noted_word(self) -> bool:
        """Whether the log names the node's subject, and moves `from` a word that the node has.

        An example is `Switched the shop from yarn to pnpm`, beside `The shop uses yarn`.
        """
        noted_text = self._noted.text
        move = _FROM_WORD_TO_WORD.search(self._logged.text)
        if not move or not has_value(noted_text, move["old"]) or has_value(noted_text, move["new"]):
            return False
        subject = self._context_terms() - _GENERIC_NOUNS
        terms = [term for term in content_terms(noted_text) if term not in _FILLER | _GENERIC_NOUNS]
        if terms:
            subject.add(terms[0])
        subject.difference_update(content_terms(move["old"]))
        return not subject.isdisjoint(_key_terms(self._logged.quote))


def _find_swap(noted_text: str, logged_text: str) -> Change | None:
    """The one value that a log has in place of one of a node's. None if that is ambiguous."""
    swaps = _possible_swaps(noted_text, logged_text)
    if len(swaps) != 1:
        return None
    swap = swaps[0]
    if len(value_pattern(swap.old).findall(noted_text)) != 1 or has_value(noted_text, swap.new):
        return None
    old_unit = unit_of(swap.old, noted_text)
    new_unit = unit_of(swap.new, logged_text)
    if old_unit and new_unit and old_unit != new_unit:
        return None
    return swap


def _possible_swaps(noted_text: str, logged_text: str) -> list[Change]:
    """The noted values that a log's one new value may replace, or else a change of name."""
    noted_values = values_in(noted_text)
    logged_values = values_in(logged_text)
    new_values = [value for value in logged_values if value not in noted_values]
    if len(new_values) != 1:
        names = _FROM_NAME_TO_NAME.search(logged_text)
        return [Change(names["old"], names["new"])] if names else []
    new = new_values[0]
    same_kind = [value for value in noted_values if value.kind == new.kind]
    swaps = [Change(old.text, new.text) for old in same_kind]
    explicit = [swap for swap in swaps if _names_both_values(logged_text, swap)]
    if explicit:
        return explicit
    # A value that the log repeats has not been replaced.
    return [Change(old.text, new.text) for old in same_kind if old not in logged_values]


def _names_both_values(text: str, swap: Change) -> bool:
    """Whether a text says `from OLD to NEW`, `OLD → NEW`, or `NEW instead of OLD`."""
    old = value_pattern(swap.old).pattern
    new = value_pattern(swap.new).pattern
    gap = r"[^,;.，。]{0,20}?"
    forms = (
        rf"(?:\bfrom |从){gap}{old}{gap}(?: to |[到为成至]){gap}{new}",
        rf"{old}{gap}(?:{_ARROW}){gap}{new}",
        rf"{new}{gap},? \(?(?:instead of|was) {gap}{old}",
    )
    return any(re.search(form, text) for form in forms)


def _may_conflict(noted_text: str, logged: Statement) -> bool:
    """Whether a log has a noted sentence's subject and half its terms, and differs in the rest.

    The subject is taken to be the sentence's first two terms that are not values or filler.
    """
    noted_values = values_in(noted_text)
    value_terms = content_terms(" ".join(value.text for value in noted_values))
    ignored = _FILLER.union(_GENERIC_NOUNS, value_terms)
    all_terms = content_terms(_CHINESE_PARTICLES.sub(" ", noted_text))
    noted_terms = [term for term in all_terms if term not in ignored]
    logged_terms = _key_terms(logged.text)
    has_subject = len(noted_terms) >= 2 and logged_terms.issuperset(noted_terms[:2])
    if not has_subject or containment(noted_terms, logged_terms) < 0.5:
        return False
    if not (cues.CHANGE.search(logged.quote) or re.search(_TO_NUMBER, logged.text)):
        return False  # an arrow alone may only join the steps of a process
    if noted_values:
        # In `from 10 to 25`, it is the last number that holds now.
        last_of_kind = {value.kind: value for value in values_in(logged.text)}
        noted_kinds = {value.kind for value in noted_values}
        return any(
            value.kind in noted_kinds and value not in noted_values
            for value in last_of_kind.values()
        )
    shared = logged_terms.intersection(noted_terms)
    ends_differently = len(shared) > 2 and noted_terms[-1] not in shared and logged_terms != shared
    return ends_differently or bool(_GIVEN_UP.search(logged.text))


def _key_terms(text: str) -> set[str]:
    """A text's content terms, less those that only say that something is so or has changed."""
    text = _CHINESE_PARTICLES.sub(" ", cues.CHANGE.sub(" ", text))
    return set(content_terms(text)) - _FILLER
