"""Whether a line of a log changes a value that a node states. A doubtful one does not.

The line has to be about the same thing, and to give another value of the same look, to name the
old value as given up, or to say the same again with another ending.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.statements import terms_of
from otto.sleep.values import exactly, starts_elsewhere, swap_of

_AUXILIARY = "is|are|has|have|can|cannot|must|now|only"
# What ends a subject: a common verb, or a word in -s that is not the plural before a verb.
_VERB = re.compile(
    rf""" (?:{_AUXILIARY}|run|use|listen|live|take|keep|get|expire|go|need|allow|last|sit)\b"""
    rf"""|(?<!The) [a-z]+[^su\W]s (?=(?:the|an?|at|on|in|to|for|its|every|\d+)\b)"""
    rf"""|(?<!The) (?:run|use|need|allow|prefer|read|support|target|require|accept|store)s\b"""
    r"|: | = |[是在为]|使用"
)
_DUTY = re.compile(r"(\w+)( now)? ((?:own|review|maintain|lead|approve|handle|manage)s .+)")
_FILLER = frozenset(terms_of("today use run get go make version currently every per morning"))
_PARTICLES = re.compile("[已从的了把将是为在]")
_SHORT_VALUE = re.compile(r"(?i)\b(?:is now|to) \S+(?: \S+)?(?:[,;]|\.?$)")
_WORD = r"[^\s,;()，。]*[^\s,;()，。.]"
_FROM_TO = re.compile(
    rf"(?i)(?:\bfrom |从 ?)({_WORD}(?: {_WORD}){{0,3}}?)(?: to | ?[改换调迁升降]\S?[为成到至] ?)"
    rf"({_WORD}(?: (?-i:[A-Z]\w+))*)"
    r"(?=$|[,;.，。]| (?:\(|(?:because|after|as|so|today|this|and)\b))"
)


class Change(NamedTuple):
    """The belief as it would now read. If `new` is empty, the log's own words stand for it.

    Those are not `is_whole` if the belief says more, which they would wipe out.
    """

    old: str
    new: str
    text: str
    is_whole: bool = True


def is_settled(said: str) -> bool:
    """Whether it reports what is so, and not what is planned, asked, tried or taken back."""
    return not (said.startswith("[ ]") or cues.QUESTION.search(said) or cues.UNSETTLED.search(said))


def change_of(held: str, topic: tuple[str, ...], said: str) -> Change | None:
    """How `said` changes `held`, which stands in a node whose head has the terms `topic`."""
    if not is_settled(said) or starts_elsewhere(held, said):
        return None
    mine, theirs = (set(terms_of(" ".join(cues.qualifiers(text)))) for text in (held, said))
    if not mine <= theirs <= mine | set(topic):
        return None
    pair = _Pair(held, topic, said)
    return pair.by_value() or pair.by_leaving() or pair.by_ending() or _handed_over(held, said)


def _handed_over(held: str, said: str) -> Change | None:
    """`Ana now reviews all migrations`."""
    old, new = _DUTY.match(held), _DUTY.match(said)
    is_same_duty = old and new and new[2] and terms_of(old[3]) == terms_of(new[3])
    return replacing(held, old[1], new[1]) if old and new and is_same_duty else None


def replacing(held: str, old: str, new: str) -> Change | None:
    pattern = exactly(old)
    if len(pattern.findall(held)) != 1 or exactly(new).search(held):
        return None
    return Change(old, new, pattern.sub(lambda _: new, held))


def takes_back(said: str, change: Change) -> bool:
    """Whether a later line undoes a change, or gives the old value again."""
    for clause in re.split(r"[;；。]|\. ", said):
        gives_old = change.new and exactly(change.old).search(clause) and change.new not in said
        is_about_it = len(set(terms_of(clause)).intersection(terms_of(change.text))) > 1
        if is_about_it and (gives_old or cues.UNDOING.search(clause)):
            return True
    return False


class _Pair:
    def __init__(self, held: str, topic: tuple[str, ...], said: str) -> None:
        self._held, self._said = held, said
        self._mine, self._theirs = _telling(held), _telling(said)
        self._known = {*self._mine, *topic}
        verb = _VERB.search(held)
        self._subject = _telling(held[: verb.start()]) if verb else []
        self._has_cue = bool(cues.CHANGE.search(said) or re.search("[-=]>|→", said))

    def by_value(self) -> Change | None:
        """`Bumped the pool to 20`, or with no such word, much the same sentence."""
        if not (swap := swap_of(self._held, self._said)):
            return None
        old, new = swap
        names_old = bool(exactly(old).search(self._said))
        lead = re.split(rf"{exactly(old).pattern}|{re.escape(new)}", self._said)[0]
        rest = [term for term in self._mine if term not in terms_of(old)]
        share = 0.3 if names_old and self._has_cue else 0.5 if self._has_cue else 0.8
        is_named = self._has_cue and len(self._subject) > 1 and self._covers(self._subject, 1)
        # `Postgres 15` names its own subject, whatever sentence it stands in.
        kind = re.search(rf"\b([A-Z]\w+) {re.escape(old)}", self._held)
        if kind and names_old and self._has_cue and _telling(lead) == _telling(kind[1]):
            return replacing(self._held, old, new)
        is_about_it = is_named or self._covers(rest, share)
        if is_about_it and self._is_same_subject(lead, spare=self._has_cue):
            return replacing(self._held, old, new)
        return None

    def by_leaving(self) -> Change | None:
        """`Switched the site from Hugo to Zola`, or `The site is on Zola; Hugo is gone`."""
        value = set(self._mine) - set(self._subject)
        is_about_it = self._covers(self._subject, 0.6) or self._covers(self._mine, 0.7)
        if (
            not (is_about_it and (self._subject or self._held.startswith("We ")))
            or self._is_narrowed()
        ):
            return None
        for found in cues.LEAVING.finditer(self._said) if self._has_cue else ():
            left = _telling(self._said[found.end() :])[:1]
            lead = "" if found[0] == "replaces" else self._said[: found.start()]
            if value.intersection(left) and self._is_same_subject(lead, spare=True):
                named = _FROM_TO.search(self._said)
                exact = named and replacing(self._held, named[1], named[2])
                return exact or self._in_its_words()
        for clause in re.split(r"[,;，；。]|\. | and ", self._said):
            terms = set(_telling(cues.ENDED.sub(" ", clause)))
            if cues.ENDED.search(clause) and terms & value and len(terms - self._known) <= 1:
                return self._in_its_words()
        return None

    def by_ending(self) -> Change | None:
        """`The indexer is now owned by Discovery`."""
        kept = [term in self._theirs for term in self._mine]
        ending = kept[::-1].index(True) if any(kept) else len(kept)
        stem = self._mine[: len(kept) - ending]
        # It shares the verb, or else a subject so long that it names the property too.
        is_same_aspect = len(stem) > len(self._subject) > 0 or (
            len(self._subject) > 2 and " is " in self._held and _SHORT_VALUE.search(self._said)
        )
        is_new = 0 < ending <= 3 and set(self._theirs) - self._known
        is_same = is_same_aspect and self._covers(stem, 1) and not self._is_narrowed()
        return self._in_its_words() if self._has_cue and is_new and is_same else None

    def _in_its_words(self) -> Change:
        lost = set(self._mine) - set(self._theirs)
        return Change("", "", self._said, len(lost) <= 2 and "[" not in self._held)

    def _covers(self, terms: list[str], share: float) -> bool:
        shared = sum(term in self._theirs for term in terms)
        return shared >= max(min(2, len(terms)), share * len(terms), 1)

    def _is_same_subject(self, lead: str, spare: bool) -> bool:
        """No word of the subject has been traded for another, and few have been added to it."""
        lost = set(self._subject) - set(self._theirs)
        added = set(_telling(re.split(r"[:,;，；]", lead)[-1])) - self._known
        if lost and (added or len(lost) == len(self._subject)):
            return False
        return len(added) <= spare and not self._is_narrowed()

    def _is_narrowed(self) -> bool:
        """`The staff search indexer` is not `the search indexer`."""
        first = next((term for term in self._subject or self._mine if term in self._theirs), "")
        words = re.findall(r"[\w'’-]+|[^\w\s]", self._said.lower().replace("no longer", "not"))
        for before, word in pairwise(words):
            if terms_of(word)[:1] == (first,):
                is_verb = before == words[0] and before.endswith("ed")
                return not is_verb and bool(set(_telling(before)) - self._known)
        return False


def _telling(text: str) -> list[str]:
    return [
        term
        for term in terms_of(_PARTICLES.sub(" ", cues.CHANGE.sub(" ", text)))
        if term not in _FILLER
    ]
