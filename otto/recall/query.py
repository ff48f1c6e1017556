"""A query: always plain text, never syntax."""

from __future__ import annotations

import re
from datetime import date

from otto.errors import OttoError
from otto.text.dates import periods_in
from otto.text.words import STOP_WORDS, pieces_of, plain, respelled_for_search, words_of

_LONGEST = 10_000
# What happened on a day is often written down in the days after it.
FADE_DAYS = 10


class Query:
    """The parts of a query that search looks for.

    `words` are its distinct terms in order, without stop words unless it has nothing else.
    `phrase` is all of it, in lower case and without the quotes around it.
    `periods` are the first and last day of each day or month that it names.
    """

    def __init__(self, text: str) -> None:
        if len(text) > _LONGEST:
            raise OttoError(f"the query is over the limit of {_LONGEST:,} characters", "shorten it")
        if not text.strip():
            raise OttoError("the query is empty", "give a symptom, a question or an error's text")
        self.text = text
        words = words_of(respelled_for_search(text))
        terms = [piece for word in words for piece in pieces_of(word)]
        content_terms = [term for term in terms if term not in STOP_WORDS]
        self.words = list(dict.fromkeys(content_terms or terms))
        self.phrase = " ".join(plain(text).split()).strip("\"'`?") or text.strip()
        self.periods = periods_in(self.phrase)

    @property
    def is_literal(self) -> bool:
        """Whether it is short and has marks that the index leaves out, as `2.31` and `.env` do."""
        return self.phrase.count(" ") < 3 and bool(re.search(r"[^\w\s']", self.phrase))

    def nearness(self, day: date | None) -> float:
        """1 for a day in a period that the query names, fading to 0 over the ten days after it."""
        if day is None:
            return 0
        days_late = [max(0, (day - last).days) for first, last in self.periods if day >= first]
        return max(0, 1 - min(days_late, default=FADE_DAYS) / FADE_DAYS)
