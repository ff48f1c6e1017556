"""What a text states: its sentences and list items, each with its subject."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.logs import Log
from otto.text.blocks import LABEL, Block, blocks_of
from otto.text.dates import first_day_in
from otto.text.display import shorten
from otto.text.sentences import sentences_of
from otto.text.terms import content_terms
from otto.text.wording import plain

_LONGEST_ITEM = 300  # a longer one is split into its sentences
_LONGEST_TITLE = 60  # in a subject
_DATE_OR_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?: [A-Z]{2,4}$)?)[\s,—–-]*")
# The episodes that `otto log` writes. Their headings hold a time and the name of an agent.
_OUR_EPISODE = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{6}(?:-\d+)?\.md$")


class Statement(NamedTuple):
    """A whole sentence or list item, on one line, and where it stands."""

    text: str
    terms: tuple[str, ...]
    day: date
    path: str
    line: int
    titles: tuple[str, ...] = ()  # the headings and lead-ins above it, as they are written
    subject: str = ""  # what those add to its sense, such as `Kestrel service` or `Rejected`
    speaker: str = ""  # who said it, in minutes or an interview
    is_lesson: bool = False  # it stands under a heading such as Decisions

    @property
    def quote(self) -> str:
        """The statement as it can be read alone."""
        return ": ".join(filter(None, (self.subject, self.speaker, self.text)))

    @property
    def is_settled(self) -> bool:
        """Whether it reports what is so, and not what is planned, asked, tried or rejected."""
        return not (
            self.text.startswith(("[ ]", "~~"))
            or cues.QUESTION.search(self.text)
            or cues.UNSETTLED.search(self.text)
            or any(map(cues.UNDONE_TITLE.search, self.titles))
        )


def statements_of(log: Log, whole_items: bool = True) -> Iterator[Statement]:
    blocks = list(blocks_of(log.text))
    speakers = _speakers(blocks)
    is_ours = bool(_OUR_EPISODE.search(log.path))
    for line, text, is_item, titles in blocks:
        if is_ours:
            titles = tuple(title for title in titles if not re.match(r"## \d\d:\d\d", title))
        speaker, label = "", LABEL.match(text)
        if label and label[1] in speakers:
            speaker, text = label[1], text[label.end() :]
        is_whole = whole_items and is_item and not speaker and len(text) <= _LONGEST_ITEM
        is_lesson = any(map(cues.LESSON_TITLE.search, titles))
        if label and not speaker:
            titles = (*titles, label[1])  # it is the subject of the later sentences too
        for sentence in [text] if is_whole else sentences_of(text):
            if terms := content_terms(sentence):
                place = log.day, log.path, log.line + line
                subject = _subject(titles, terms)
                yield Statement(sentence, terms, *place, titles, subject, speaker, is_lesson)


def _subject(titles: tuple[str, ...], terms: tuple[str, ...]) -> str:
    """The outermost title and the two innermost, less those that the statement repeats."""
    topics = [topic for topic, own in map(_topic, titles) if topic and not own.issubset(terms)]
    return ": ".join(topics[:1] + topics[1:][-2:])


@lru_cache(maxsize=1000)
def _topic(title: str) -> tuple[str, frozenset[str]]:
    """What a title is about, and its terms. A date, a time or `Decisions` is about nothing."""
    if title.startswith("# ") and first_day_in(title):
        return "", frozenset()  # the title of a day's log
    undated = re.sub(r"\s*\(\)", "", _DATE_OR_TIME.sub("", plain(title)))
    topic = re.sub(r"^[^\w`\[(]+|[\s:：*—–-]+$", "", undated)
    rest = cues.PLAIN_TITLE.sub("", cues.LESSON_TITLE.sub("", topic))
    if not content_terms(rest) and not cues.is_negated(topic):
        return "", frozenset()
    return shorten(topic, _LONGEST_TITLE), frozenset(content_terms(topic) or [topic])


def _speakers(blocks: list[Block]) -> set[str]:
    """The labels that take turns. One such as `Decision:` is part of what it labels."""
    labels = Counter(found[1] for block in blocks if (found := LABEL.match(block.text)))
    least = max(3, len(blocks) / 6)
    frequent = {label for label, count in labels.items() if count >= least}
    names = {label for label in frequent if not cues.LESSON_TITLE.search(label)}
    return names if len(labels) > 1 else set()
