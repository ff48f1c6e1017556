"""Whether an action sets off a gotcha's tripwire, by its globs or by the words of its trigger.

A doubtful match stays silent, since a warning that cries wolf gets switched off.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.catalog.node import Node
from otto.text.stems import stem
from otto.text.terms import content_words
from otto.text.words import STOP_WORDS, parts_of
from otto.tripwires.action import Action

_STOP_WORDS = (STOP_WORDS | {"against", "onto", "via"}) - {"up", "off", "out", "all", "no", "not"}
# Words that any trigger could have.
_FILLER = "going run use call execute invoke try start make new file command anything something"
_FILLER_STEMS = frozenset(map(stem, _FILLER.split()))
# Each word of a group counts as the group's first.
_SYNONYM_GROUPS = (
    "delete remove rm drop",
    "edit change modify write vi vim nvim nano sed",
    "production prod",
    "database db",
    "configuration config",
    "upgrade update bump",
    "rename mv",
)
_SYNONYMS = {
    stem(word): stem(group.split()[0]) for group in _SYNONYM_GROUPS for word in group.split()
}
# If a trigger has one of these and the action does not, the action is most likely harmless.
_DECISIVE = frozenset(
    map(stem, ("production", "staging", "live", "main", "master", "force", "all"))
)
_CLAUSE_BREAK = r"(?i);|,? or (?:about |before |when |to )"
# What follows one of these gives the circumstances, which no command shows.
_ASIDE = r"(?i)\b (?:while|because|so that|which|that|if|unless|by hand)\b|\("
_LONGEST_TRIGGER = 500

# One way to set off a trigger: for each of its words, the terms that will do for that word.
Clause = list[set[str]]


class TripwireMatcher:
    """Tries gotchas against one action."""

    def __init__(self, text: str) -> None:
        self._action = Action(text)
        # For each command: the terms of its program and subcommand, and all its terms.
        self._commands = [
            (set(_terms(" ".join(words[:2]))), set(_terms(" ".join(words))))
            for words in self._action.words_by_command()
        ]

    def fires(self, gotcha: Node) -> bool:
        """Whether one of the gotcha's globs fits the action, or its trigger describes it."""
        globs = gotcha.list_of("match")
        if any(map(self._action.matches, globs)):
            return True
        if self._action.is_path and not self._action.text.startswith("./"):
            # When a gotcha has globs, only they decide whether a path fires it.
            return not globs and self._describes_edit(gotcha.trigger)
        # Globs and a `with` both say that the trigger's author was being exact.
        is_exact = bool(globs or re.search(r"(?i)\bwith(?:out)?\b", gotcha.trigger))
        return self._describes_command(gotcha.trigger, is_exact)

    def _describes_command(self, trigger: str, is_exact: bool) -> bool:
        """Whether a command has a clause's words: all if `is_exact`, else three in four."""
        for clause in _clauses(trigger):
            most_missing = 0 if is_exact else len(clause) // 4
            for leading_terms, all_terms in self._commands:
                # One word alone is chance, unless the command opens with it.
                terms = all_terms if len(clause) > 1 else leading_terms
                if _is_met(clause, terms, most_missing):
                    return True
        return False

    def _describes_edit(self, trigger: str) -> bool:
        """Whether a trigger is about editing the file whose path is the action."""
        terms = set(_terms(f"edit {self._action.text}"))
        return any(
            len(clause) > 1 and "edit" in clause[0] and _is_met(clause, terms, most_missing=0)
            for clause in _clauses(trigger)
        )


def _terms(text: str) -> list[str]:
    """The stems of a text's words, without filler, and with one stem for each group of synonyms."""
    stems = map(stem, content_words(text, _STOP_WORDS, split=parts_of))
    return [_SYNONYMS.get(term, term) for term in stems if term not in _FILLER_STEMS]


def _clauses(trigger: str) -> Iterator[Clause]:
    """Each alternative that a trigger gives, without its asides."""
    for text in re.split(_CLAUSE_BREAK, trigger[:_LONGEST_TRIGGER]):
        yield from _split_at_or(re.split(_ASIDE, text)[0])


def _split_at_or(text: str) -> Iterator[Clause]:
    """The clauses of a text, in which an `or` joins either two phrases or two words.

    "push tags or delete branches" is two clauses. "push or pull tags" is one, in which either
    verb will do.
    """
    phrases = re.split(r"(?i),? or |, ", text) if " or " in text.lower() else [text]
    clause: Clause = []
    for phrase in phrases:
        terms = _terms(phrase)
        if len(clause) > 1 and len(terms) > 1:
            yield clause
            clause = []
        elif clause and terms:
            clause[-1].add(terms.pop(0))
        clause += [{term} for term in terms]
    if clause:
        yield clause


def _is_met(clause: Clause, terms: set[str], most_missing: int) -> bool:
    """Whether the terms have a clause's words. Its first and its decisive ones must be there."""
    missing = [choices for choices in clause if not choices & terms]
    if len(missing) > most_missing or clause[0] in missing:
        return False
    return not any(choices & _DECISIVE for choices in missing)
