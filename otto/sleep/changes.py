"""Whether a line of a log changes a value that a node states. A doubtful one does not.

The line has to be about the same thing, and to give another value of the same look, to name the
old value as given up, or to say the same again with another ending.
"""

from __future__ import annotations

import re
from itertools import islice, pairwise
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.statements import terms_of
from otto.sleep.values import exactly, starts_elsewhere, swap_of

_AUXILIARY = "is|are|has|have|can|cannot|must|now|only"
_COMMON_VERB = "run|use|listen|live|take|keep|get|expire|go|need|allow|last|sit|come|require"
_OBJECT = r"the|an?|at|on|in|to|for|its|every|with|out|\d+"
# What ends a subject: a common verb, or a word in -s that is not the plural before a verb.
_VERB = re.compile(
    rf""" (?:{_AUXILIARY}|{_COMMON_VERB})\b"""
    rf"""|(?<!The) [a-z]+[^su\W]s (?=(?:{_OBJECT})\b)"""
    rf"""|(?<!The) (?:run|use|need|allow|prefer|read|support|target|require|accept|store)s\b"""
    r"|: | = |[是在为]|使用"
)
_DUTY = re.compile(r"(\w+)( now)? ((?:own|review|maintain|lead|approve|handle|manage)s .+)")
_FILLER = frozenset(terms_of("today use run get go make version currently every per morning"))
_GENERAL = frozenset(terms_of("user service app job repo team server"))
_NAME = re.compile(r"`[^`]+`|(?<= )[A-Z][\w.-]*\w(?: [A-Z]\w+)*|[~#\w.-]*[_/#][\w./-]*\w")
_CODE = re.compile(r"[_/]|[a-z] [a-z]")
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


def _clauses(text: str) -> list[str]:
    return re.split(r"[,;.] |[，；。]| (?=because |since |so )", text)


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
    def __init__(self, held: str, topic: tuple[str, ...], whole: str) -> None:
        said = ", ".join(one for one in _clauses(whole) if not cues.HEDGE.search(one))
        self._held, self._said, self._whole = held, said, whole
        self._mine, self._theirs = _telling(held), _telling(whole)
        self._known = {*self._mine, *topic}
        verb = _VERB.search(held)
        self._verb_at = verb.start() if verb else 0
        self._subject = _telling(held[: self._verb_at])
        self._has_cue = bool(cues.CHANGE.search(said) or re.search("[-=]>|→", said))

    def by_value(self) -> Change | None:
        """`Bumped the pool to 20`, or with no such word, much the same sentence."""
        if not (swap := swap_of(self._held, self._said)) or self._is_another():
            return None
        old, new = swap
        rest = [term for term in self._mine if term not in terms_of(old)]
        if self._has_cue:
            is_about_it = self._names_subject() or self._covers(rest, 0.5) or self._names_kind(old)
        else:
            is_about_it = self._covers(rest, 0.8) and "/" not in old
        if old.isdigit() and re.search(rf"{old} [a-z]", self._held):  # it has its unit already
            new = re.sub(r"(?<=\d)[a-z]+$", "", new)
        if is_about_it and old.endswith("s") != new.endswith("s"):
            return self._in_its_words()
        return replacing(self._held, old, new) if is_about_it else None

    def by_leaving(self) -> Change | None:
        """`Switched the site from Hugo to Zola`, or `The site is on Zola; Hugo is gone`."""
        given_up = [name for name in self._names() if self._is_given_up(name)]
        # A path or a command needs no subject, unless something was only taken from it.
        is_code = " from " not in self._said and any(map(_CODE.search, given_up))
        others = [term for term in self._mine if term not in terms_of(" ".join(given_up))]
        is_about_it = is_code or self._names_subject() or self._covers(others, 0.5)
        if not given_up or not is_about_it or self._is_another():
            return None
        named = _FROM_TO.search(self._said)
        return (named and replacing(self._held, named[1], named[2])) or self._in_its_words()

    def _names(self) -> list[str]:
        """What the belief says of its subject: its code and proper names, or else its last word."""
        predicate = self._held[self._verb_at :]
        names = [name.strip("`") for name in _NAME.findall(predicate)]
        return names or re.findall(r"([\w-]+)\W*$", predicate)

    def _is_given_up(self, name: str) -> bool:
        for found in re.finditer(rf"(?i)(?<!\w)`?{re.escape(name)}(?![a-z])\S*", self._said):
            before = re.sub(r"(?: the| our| old)* ?$", "", self._said[: found.start()])
            cue = {one.end(): one[0] for one in cues.DROPPED.finditer(before)}.get(len(before), "")
            after = re.match(r"(?: \w+){0,3},?", self._said[found.end() :])
            is_dropped = self._has_left(before) if cue.endswith(("from", "off", "than")) else cue
            if is_dropped or (after and found[0][-1] != "," and cues.ENDED.search(after[0])):
                return True
        return False

    def _has_left(self, before: str) -> bool:
        """Whether it is the subject that was moved `from` something, and not some other thing."""
        moved = re.split(r"[,:] ", before)[-1].split()
        return self._has_cue and not any(map(self._is_strange, moved))

    def _names_subject(self) -> bool:
        subject = [term for term in self._subject if term not in _GENERAL] or self._subject
        return 3 * len(set(subject).intersection(self._theirs)) >= len(subject) > 0

    def _names_kind(self, old: str) -> bool:
        """`Postgres 15` names its own subject, whatever sentence it stands in."""
        kind = re.search(rf"\b([A-Z]\w+) {re.escape(old)}", self._held)
        lead = self._said.partition(old)[0]
        return kind is not None and _telling(lead) == _telling(kind[1])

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
        is_same = is_same_aspect and self._covers(stem, 1) and not self._is_another()
        return self._in_its_words() if self._has_cue and is_new and is_same else None

    def _in_its_words(self) -> Change:
        lost = set(self._mine) - set(self._theirs)
        return Change("", "", self._whole, len(lost) <= 2 and "[" not in self._held)

    def _covers(self, terms: list[str], share: float) -> bool:
        shared = sum(term in self._theirs for term in terms)
        return shared >= max(min(2, len(terms)), share * len(terms), 1)

    def _is_another(self) -> bool:
        """Whether the line lacks a name in the subject, or has another word next to one of its."""
        names = re.findall(r"(?<= )[A-Z]\w+", self._held[: self._verb_at or None])
        lacks_name = not set(_telling(" ".join(names))) <= set(self._theirs)
        first = next((term for term in self._subject or self._mine if term in self._theirs), "")
        cut_off = {one for one, after in pairwise(self._subject) if after not in self._theirs}
        bare = {after for one, after in pairwise(self._subject) if one not in self._theirs}
        words = re.findall(r"[\w'’-]+|[^\w\s]", self._whole.lower().replace("no longer", "not"))
        neighbours = [
            # `The staff search indexer` is not `the search indexer`.
            *islice((one for one, after in pairwise(words) if terms_of(after)[:1] == (first,)), 1),
            # `The docs repo` is not `the mobile repo`, nor `the docs site` `the docs repo`.
            *(one for one, after in pairwise(words) if bare.intersection(terms_of(after)[:1])),
            *(after for one, after in pairwise(words) if cut_off.intersection(terms_of(one)[-1:])),
        ]
        return lacks_name or any(map(self._is_strange, neighbours))

    def _is_strange(self, word: str) -> bool:
        """Whether it is no verb, and neither a word of the belief's nor short for one."""
        return not word.endswith(("ed", "ing")) and any(
            not any(known.startswith(term) for known in self._known) for term in _telling(word)
        )


def _telling(text: str) -> list[str]:
    return [
        term
        for term in terms_of(_PARTICLES.sub(" ", cues.CHANGE.sub(" ", text)))
        if term not in _FILLER
    ]
