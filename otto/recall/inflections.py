"""Finding the inflected forms of a word, in any language that is written with spaces.

Two words count as forms of each other if they share a core that is at least half of each, and
differ only by a few letters before and after it: `пароль` and `пароля`, or `مكتبة` and `المكتبة`.
Some unrelated words fit too, so these forms count for less where a memory has the word itself.
"""

from otto.recall.index import Index
from otto.text.words import is_unspaced

_MAX_PREFIX_LENGTH = 3
_MAX_ENDING_LENGTH = 4
_MIN_CORE_SHARE = 0.5  # of each word, that the core must be
_LONG_CORE = 5
_MAX_WORD_LENGTH = 40
_MAX_INFLECTIONS = 30
_SCRIPT_SIZE = 0x100  # the code points of one script mostly lie within one such block


class Inflections:
    """Finds inflected forms among the terms of an index."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._terms_by_script: dict[int, list[str]] = {}

    def of(self, word: str) -> list[str]:
        """All the inflected forms of a word. The first call for a script lists every term in it."""
        cores = _cores(word, _MAX_PREFIX_LENGTH)
        if not cores:
            return []
        script = ord(word[0]) // _SCRIPT_SIZE
        if script not in self._terms_by_script:
            first = max(script * _SCRIPT_SIZE, ord("a"))  # in ASCII, skip digits and marks
            self._terms_by_script[script] = self._index.between(
                chr(first), chr((script + 1) * _SCRIPT_SIZE)
            )
        terms = self._terms_by_script[script]
        # A term that contains any core contains one of the shortest, so only those are looked for.
        shortest = [core for core in cores if core[1:] not in cores and core[:-1] not in cores]
        candidates = {term for core in shortest for term in terms if core in term}
        return _inflections_among(candidates, word, cores, _MAX_PREFIX_LENGTH)

    def by_ending(self, word: str) -> list[str]:
        """The inflected forms that start as the word does, which are quick to find."""
        cores = _cores(word, max_prefix=0)
        if not cores:
            return []
        candidates = set(self._index.starting(min(cores, key=len)))
        return _inflections_among(candidates, word, cores, max_prefix=0)


def _inflections_among(terms: set[str], word: str, cores: set[str], max_prefix: int) -> list[str]:
    """The terms that have one of the word's cores, the closest first."""
    longest = len(word) + max_prefix + _MAX_ENDING_LENGTH
    near = [term for term in terms if term != word and len(term) <= longest]
    unshared = {}  # by term, how many letters of the two words are not in their core
    for term in near:
        shared = [
            core for core in cores & _cores(term, max_prefix) if _shows_relation(core, word, term)
        ]
        if shared:
            unshared[term] = len(word) + len(term) - 2 * max(map(len, shared))
    return sorted(unshared, key=lambda term: (unshared[term], term))[:_MAX_INFLECTIONS]


def _shows_relation(core: str, word: str, term: str) -> bool:
    """Whether a core that two words share is a sign that they are related.

    A long core always is. A short one must start both words, or one of them if it is not ASCII:
    `port` relates `porta` to `porte`, but not to `export`.
    """
    if len(core) >= _LONG_CORE:
        return True
    starts = [word.startswith(core), term.startswith(core)]
    return all(starts) if core.isascii() else any(starts)


def _cores(word: str, max_prefix: int) -> set[str]:
    """What may be left of a word without its affixes. Nothing for a number or an identifier."""
    if len(word) > _MAX_WORD_LENGTH or is_unspaced(word) or any(map(str.isdigit, word)):
        return set()
    # Other scripts than Latin leave out vowels, or have more letters, so three say enough there.
    shortest = max(4 if word.isascii() else 3, _MIN_CORE_SHARE * len(word))
    return {
        word[prefix : len(word) - ending]
        for prefix in range(max_prefix + 1)
        for ending in range(_MAX_ENDING_LENGTH + 1)
        if len(word) - prefix - ending >= shortest
    }
