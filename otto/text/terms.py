"""The words and values that carry a text's meaning, and how far two texts overlap."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from otto.text.dates import MONTHS
from otto.text.stems import stem
from otto.text.words import STOP_WORDS, is_unspaced, pairs_of, pieces_of, words_of


def content_terms(text: str) -> tuple[str, ...]:
    """The stems of a text's content words, in order, each once. Use these to compare two texts.

    Ids of dream proposals are hashes of these terms, and users have stored those ids.

    >>> content_terms("The containers were terminated, and the container restarted")
    ('contain', 'termin', 'restart')
    >>> content_terms("max_retries is 5")
    ('maxretri', 'max', 'retri', '5')
    """
    return tuple(dict.fromkeys([term for word in words_of(text) for term in _terms_of_word(word)]))


def term_counts(text: str) -> Counter[str]:
    """How often a text has each of its `content_terms`."""
    return Counter([term for word in words_of(text) for term in _terms_of_word(word)])


@lru_cache(maxsize=100_000)
def _terms_of_word(word: str) -> list[str]:
    # Interned, since a dream holds the terms of every line of every log.
    return [sys.intern(stem(piece)) for piece in pieces_of(word) if piece not in STOP_WORDS]


def content_words(
    text: str, stop_words: Container[str], split: Callable[[str], list[str]]
) -> list[str]:
    """The pieces that `split` makes of a text's words, in order, without the stop words.

    Nothing is stemmed or deduplicated. A script without spaces gives pairs of characters.

    >>> content_words("The max_retries", {"the"}, split=lambda word: word.lower().split("_"))
    ['max', 'retries']
    """
    pieces: list[str] = []
    for word in words_of(text):
        pieces += pairs_of(word) if is_unspaced(word) else split(word)
    return [piece for piece in pieces if piece not in stop_words]


def word_weight(term: str) -> float:
    """How many words a term counts as: 0.4 for a pair of characters, as in Chinese, else 1."""
    return 0.4 if is_unspaced(term) else 1


def containment(part: Collection[str], whole: Container[str]) -> float:
    """The fraction of the terms of `part` that `whole` has, from 0 to 1. An empty part gives 1.

    >>> containment({"a", "b"}, {"b", "c", "d"})
    0.5
    """
    if not part:
        return 1.0
    return sum(term in whole for term in part) / len(part)


def is_subsequence(part: Iterable[str], whole: Iterable[str]) -> bool:
    """Whether `whole` has all the items of `part` in the same order, with or without gaps.

    >>> is_subsequence(["a", "c"], ["a", "b", "c"]), is_subsequence(["c", "a"], ["a", "b", "c"])
    (True, False)
    """
    remaining = iter(whole)  # each `in` consumes it up to the match
    return all(item in remaining for item in part)


# The values in a sentence: numbers, versions, times, days, paths and addresses.

_MONTH = f"(?:{'|'.join(MONTHS)})"
_KINDS = {
    "date": rf"\d{{4}}-\d\d-\d\d|\d\d? {_MONTH}|{_MONTH} \d\d?",
    "time": r"\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m",
    "day": r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?",
    "url": r"https?://[^\s<>`)]*[\w/]",
    "ip": r"\d{1,3}(?:\.\d{1,3}){3}",
    "host": r"[a-z0-9-]+(?:\.[a-z0-9-]+){1,5}\.[a-z]{2,8}",
    "path": r"~?/[\w./-]*\w",
    "number": r"[v$€£]?\d+(?:[.,]\d+)*(?:%|[a-z]{1,3})?",
}
_VALUE = re.compile(
    r"(?ai)(?<![\w./-])(?:"
    + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())
    + r")(?![\w-])"
)


class Value(NamedTuple):
    """A value as it is written, and what kind of value it is.

    A number's `kind` includes its sign or unit, so that `30s` and `$30` are of different kinds.
    """

    text: str
    kind: str


def values_in(text: str) -> list[Value]:
    """The values in a text, in order, each once.

    >>> [value.text for value in values_in("Backups of /srv/db run at 02:00 and take 30s")]
    ['/srv/db', '02:00', '30s']
    """
    values = []
    for match in _VALUE.finditer(text):
        kind = str(match.lastgroup)
        if kind == "number":
            kind += re.sub(r"[\d.,]+", " ", match[0]).lower()  # `30s` is of the kind `number s`
        values.append(Value(match[0], kind))
    return list(dict.fromkeys(values))


def has_value(text: str, value: str) -> bool:
    """Whether a text has this value, and not just as a part of a longer one.

    >>> has_value("It is on port 80.", "80"), has_value("Ports 8080 and 1.80", "80")
    (True, False)
    """
    word = "[A-Za-z0-9_]"
    joiner = "[.:,/-]"
    pattern = f"(?<!{word})(?<!{word}{joiner}){re.escape(value)}(?!{joiner}?{word})"
    return bool(re.search(pattern, text))
