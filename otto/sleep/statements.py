"""What a text states: its sentences and list items, each with its subject."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from otto.sleep import cues
from otto.sleep.logs import Log
from otto.sleep.similarity import words_in
from otto.text.blocks import LABEL, Block, blocks_of
from otto.text.dates import first_day_in
from otto.text.display import shorten
from otto.text.sentences import sentences_of
from otto.text.terms import content_terms
from otto.text.wording import plain

_MAX_ITEM_LENGTH = 300  # a longer list item is split into its sentences
_MAX_TOPIC_LENGTH = 60
_DATE_OR_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?: [A-Z]{2,4}$)?)[\s,—–-]*")
# The files that `otto log` writes, and their headings, which hold a time and the name of an agent.
_OTTO_EPISODE = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{6}(?:-\d+)?\.md$")
_OTTO_HEADING = re.compile(r"## \d\d:\d\d")


class Statement(NamedTuple):
    """A whole sentence or list item, on one line, and where it stands."""

    text: str
    terms: tuple[str, ...]  # the content terms of `text`
    day: date
    path: str
    line: int
    titles: tuple[str, ...] = ()  # the headings and lead-ins above it, as they are written
    topics: tuple[
        str, ...
    ] = ()  # what the titles add to its sense, such as `Kestrel` or `Rejected`
    speaker: str = ""  # who said it, in minutes or an interview
    is_filed_as_lesson: bool = False  # as it is under a heading such as `Decisions`

    @property
    def quote(self) -> str:
        """The statement as it can be read alone: `Kestrel service: Ana: The port is 80.`"""
        return ": ".join(filter(None, (*self.topics, self.speaker, self.text)))

    @property
    def has_lesson_label(self) -> bool:
        """Whether its author called it a decision or a lesson, by a heading or with `Lesson:`."""
        return self.is_filed_as_lesson or bool(cues.LESSON_LABEL.search(self.text))

    @property
    def is_lesson(self) -> bool:
        """Whether it is labelled as a decision or a lesson, or is worded like one."""
        if cues.QUESTION.search(self.text):
            return False
        return self.has_lesson_label or bool(cues.LESSON.search(self.text))


def statements_of(log: Log, *, split_items: bool = False) -> Iterator[Statement]:
    """A log's sentences. A short list item is one statement, unless `split_items` is set."""
    blocks = list(blocks_of(log.text))
    speakers = _speakers(blocks)
    is_otto_episode = _OTTO_EPISODE.search(log.path)
    for block in blocks:
        if is_otto_episode:
            titles = tuple(title for title in block.titles if not _OTTO_HEADING.match(title))
            block = block._replace(titles=titles)
        yield from _statements_of_block(log, block, speakers, split_items)


def _statements_of_block(
    log: Log, block: Block, speakers: set[str], split_items: bool
) -> Iterator[Statement]:
    text = block.text
    titles = block.titles
    speaker = ""
    label = LABEL.match(text)
    if label and label[1] in speakers:
        speaker = label[1]
        text = text[label.end() :]
    elif label:
        titles += (label[1],)  # in `Kestrel: It is up. It is fast.`, both are about Kestrel
    is_short_item = block.is_item and not speaker and len(text) <= _MAX_ITEM_LENGTH
    sentences = [text] if is_short_item and not split_items else sentences_of(text)
    is_filed_as_lesson = any(map(cues.LESSON_TITLE.search, block.titles))
    for sentence in sentences:
        terms = content_terms(sentence)
        if terms:
            yield Statement(
                text=sentence,
                terms=terms,
                day=log.day,
                path=log.path,
                line=log.line + block.line,
                titles=titles,
                topics=_topics(titles, terms),
                speaker=speaker,
                is_filed_as_lesson=is_filed_as_lesson,
            )


def _topics(titles: tuple[str, ...], statement_terms: tuple[str, ...]) -> tuple[str, ...]:
    """The topics of the titles above a statement, less those that the statement repeats.

    Of more than three, the outermost and the two innermost are kept.
    """
    topics = []
    for title in titles:
        topic, topic_terms = _topic(title)
        if topic and not topic_terms.issubset(statement_terms):
            topics.append(topic)
    if len(topics) > 3:
        topics = [topics[0], *topics[-2:]]
    return tuple(topics)


@lru_cache(maxsize=1000)
def _topic(title: str) -> tuple[str, frozenset[str]]:
    """What a title is about, and the terms of that: `## 09:30 - Kestrel` is about `Kestrel`.

    The topic is empty for the title of a day's log, and for one such as `Notes` or `Decisions`.
    """
    if title.startswith("# ") and first_day_in(title):
        return "", frozenset()
    undated = re.sub(r"\s*\(\)", "", _DATE_OR_TIME.sub("", plain(title)))
    topic = re.sub(r"^[^\w`\[(]+|[\s:：*—–-]+$", "", undated)
    specific_words = cues.GENERIC_TITLE.sub("", cues.LESSON_TITLE.sub("", topic))
    if not content_terms(specific_words) and not cues.is_negated(topic):
        return "", frozenset()
    # `Do not` has no content terms. It stands for itself, so that no statement seems to repeat it.
    terms = content_terms(topic) or (topic,)
    return shorten(topic, _MAX_TOPIC_LENGTH), frozenset(terms)


def _speakers(blocks: list[Block]) -> set[str]:
    """The names in a conversation: labels such as `Ana:` that open many of the blocks.

    A text with only one label is no conversation, and a label such as `Decision:` is no name.
    """
    labels = Counter(label[1] for block in blocks if (label := LABEL.match(block.text)))
    if len(labels) < 2:
        return set()
    min_turns = max(3, len(blocks) / 6)
    frequent = [label for label, count in labels.items() if count >= min_turns]
    return {label for label in frequent if not cues.LESSON_TITLE.search(label)}


def template_of(statement: Statement) -> int:
    """A hash that is the same for two statements that differ only in their numbers."""
    return hash(words_in(statement.terms))


def days_per_template(statements: list[Statement]) -> Counter[int]:
    """By `template_of`, the number of days on which such a statement is made."""
    template_days = {(template_of(statement), statement.day) for statement in statements}
    return Counter(template for template, _ in template_days)
