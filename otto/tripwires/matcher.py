"""Whether an action sets off a gotcha's tripwire.

A doubtful match stays silent, since a warning that cries wolf gets switched off.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from otto.catalog.node import Node
from otto.text.stems import stem
from otto.text.words import STOP_WORDS, is_unspaced, pairs_of, parts_of, words_of
from otto.tripwires.action import Action

# Words that any trigger could have, and words that mean one thing.
_FILLER = "going run use call execute invoke try start make new file command anything something"
_SYNONYMS = (
    "delete remove rm drop",
    "edit change modify write vi vim nvim nano sed",
    "production prod",
    "database db",
    "configuration config",
    "upgrade update bump",
    "rename mv",
)
_IDLE = frozenset(map(stem, _FILLER.split()))
_SAME = {stem(word): stem(group.split()[0]) for group in _SYNONYMS for word in group.split()}
# With one of these missing, the action is most likely the harmless kind.
_DECISIVE = frozenset(
    map(stem, ("production", "staging", "live", "main", "master", "force", "all"))
)
_NEGLIGIBLE = (STOP_WORDS | {"against", "onto", "via"}) - {"up", "off", "out", "all", "no", "not"}
# What follows one of these gives the circumstances, which no command shows.
_ASIDE = r"(?i)\b (?:while|because|so that|which|that|if|unless|by hand)\b|\("

Needs = list[set[str]]  # for each word of a trigger, the terms that will do for it


class TripwireMatcher:
    """Tries gotchas against one action."""

    def __init__(self, text: str) -> None:
        self._action = action = Action(text)
        self._paths = set(action.paths())
        self._deeds = [(_terms(deed[:2]), _terms(deed)) for deed in action.deeds()]

    def matches(self, gotcha: Node) -> bool:
        """Whether one of its globs fires."""
        return any(map(self._matches, gotcha.list_of("match")))

    def fires(self, gotcha: Node) -> bool:
        if self.matches(gotcha):
            return True
        globs = gotcha.list_of("match")
        clauses = list(_clauses(gotcha.trigger))
        if not self._action.is_path or self._action.text.startswith("./"):
            # Globs and a `with` both say that the trigger's author was being exact.
            is_exact = globs or re.search(r"(?i)\bwith(?:out)?\b", gotcha.trigger)
            return any(
                _is_clear(needs, *deed, spare=0 if is_exact else len(needs) // 4)
                for needs in clauses
                for deed in self._deeds
            )
        # A bare path is a file about to be edited. If the gotcha has globs, they have spoken.
        edit = _terms(["edit", self._action.text])
        about_edits = [needs for needs in clauses if len(needs) > 1 and "edit" in needs[0]]
        return not globs and any(_is_clear(needs, edit, edit) for needs in about_edits)

    def _matches(self, glob: str) -> bool:
        forms = {glob, glob.replace("**/", "")}
        if any(fnmatchcase(path, form) for form in forms for path in self._paths):
            return True
        names_files = re.fullmatch(r"\S*[/.]\S*[^\s*]", glob)
        return not names_files and any(
            fnmatchcase(text, glob) for text in self._action.spellings(glob)
        )


def _terms(texts: list[str]) -> set[str]:
    return {term for word in words_of(" ".join(texts)) for term in _terms_of_word(word)}


def _terms_of_word(word: str) -> list[str]:
    if is_unspaced(word):
        return pairs_of(word)
    stems = [stem(part) for part in parts_of(word) if part not in _NEGLIGIBLE]
    return [_SAME.get(one, one) for one in stems if one not in _IDLE]


def _clauses(trigger: str) -> Iterator[Needs]:
    """Each alternative of a trigger. An `or` parts phrases, or lets either of two words do."""
    for clause in re.split(r"(?i);|,? or (?:about |before |when |to )", trigger[:500]):
        clause = re.split(_ASIDE, clause)[0]
        needs: Needs = []
        phrases = re.split(r"(?i),? or |, ", clause) if " or " in clause.lower() else [clause]
        for phrase in phrases:
            terms = [term for word in words_of(phrase) for term in _terms_of_word(word)]
            if len(needs) > 1 and len(terms) > 1:
                yield needs
                needs = []
            elif needs and terms:
                needs[-1].add(terms.pop(0))
            needs += [{term} for term in terms]
        if needs:
            yield needs


def _is_clear(needs: Needs, leading: set[str], terms: set[str], spare: int = 0) -> bool:
    """Whether all the needs are met, but for `spare` that are neither the first nor decisive.

    One word alone is chance, unless the action opens with it.
    """
    unmet = [need for need in needs if not need & (terms if len(needs) > 1 else leading)]
    return (
        len(unmet) <= spare
        and needs[0] not in unmet
        and not any(need & _DECISIVE for need in unmet)
    )
