"""Whether an action sets off a gotcha's tripwire.

A doubtful match stays silent, since a warning that cries wolf gets switched off.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from otto.graph.node import Node
from otto.recall.action import Action
from otto.recall.stems import stem
from otto.recall.words import STOP_WORDS, is_unspaced, pairs_of, parts_of, words_of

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
_NEGLIGIBLE = (STOP_WORDS | {"against", "onto", "via"}) - {"up", "off", "out", "all", "no", "not"}
# What follows one of these gives the circumstances, which no command shows.
_ASIDE = r"(?i)\b (?:while|because|so that|which|that|if|unless|by hand)\b|\("

Needs = list[set[str]]  # for each word of a trigger, the terms that will do for it


class Tripper:
    """Tries gotchas against one action."""

    def __init__(self, text: str) -> None:
        self._action = action = Action(text)
        self._paths = set(action.paths())
        self._deeds = [(_terms(deed[:2]), _terms(deed)) for deed in action.deeds()]

    def fires(self, gotcha: Node) -> bool:
        globs = gotcha.list_of("match")
        if any(map(self._matches, globs)):
            return True
        clauses = list(_clauses(gotcha.trigger))
        if not self._action.is_path or self._action.text.startswith("./"):
            return any(_is_clear(needs, *deed) for needs in clauses for deed in self._deeds)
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
    """Each alternative of a trigger. Within one, `a or b` is a need that either meets."""
    for clause in re.split(r"(?i);|,? or (?:about |before |when |to )", trigger[:500]):
        needs: Needs = []
        is_alternative = False
        for word in words_of(re.split(_ASIDE, clause)[0]):
            for term in _terms_of_word(word):
                if is_alternative and needs:
                    needs[-1].add(term)
                else:
                    needs.append({term})
                is_alternative = False
            is_alternative = is_alternative or word.lower() == "or"
        if needs:
            yield needs


def _is_clear(needs: Needs, leading: set[str], terms: set[str]) -> bool:
    """A trigger needs all its words but one in four, and always the first.

    One word alone is chance, unless the action opens with it.
    """
    met = [bool(need & (terms if len(needs) > 1 else leading)) for need in needs]
    return met[0] and met.count(False) <= len(needs) // 4
