"""What a text states: its sentences and list items, without code or pasted metadata."""

from __future__ import annotations

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from otto.graph.markdown import BLANK, prose
from otto.graph.text import one_line
from otto.recall.stems import stem
from otto.recall.words import STOP_WORDS, pieces_of, words_of
from otto.sleep.cues import DISOWNING, LESSON_TITLE
from otto.sleep.logs import Log

_LONGEST_ITEM = 300  # a longer one is split into its sentences
_LONGEST_LINE = 20_000  # a longer one is a dump
_WRAPPED = 60  # a line this long may have been wrapped
_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)]) +(?:\[[xX]\] +)?|(?<=>))")
_LABEL = re.compile(r"(?:\*\*)?([^\W\d][\w .-]{0,24}?)(?:\*\*)?(?:: |：|:\*\* ) *")
_ROLES = ("user", "assistant", "human")
_METADATA = re.compile(
    r"""(?ix)
      \W{0,4} (?: session[ _-]?(?:key|id) | (?:message|chat|sender|conversation)[ _-]?id
        | timestamp | source(?=\W+\S+$) | reason(?=\W+(?:daily|idle)$) | channel(?=\W+\S+$)
        | (?:model|sender|tokens)(?=\*\*:\W+\S+$) ) \W{0,3} :
    | (?:\w+:\ )? [\w ]{0,40} \(untrusted | system:\ \[ | [{}\]] | "[\w-]+": | <{7} | >{7}
    | </?[a-z][^>]*>$ | (?:\w+:\ )? a\ new\ session\ was\ started | (?:\w+:\ )? current\ time:
    | (?:\w+:\ )? "? (?: read\ heartbeat\.md | pre-compaction\ memory\ flush )  # OpenClaw's prompts
    """
)
_STAMPS = re.compile(
    r"\[\[ ?reply_to[^\]]{0,80}\]\] ?|\[message_id:[^\]]{0,80}\]"
    r"|\[[^\[\]]{0,60}\d{4}-\d\d-\d\d \d\d:\d\d[^\[\]]{0,20}\] "
)
_SENTENCE_END = re.compile(
    r"""(?x)
      (?<![\s.]\w) (?<!\b(?:Dr|Mr|Ms|St|vs|No)) (?<!\b(?:Mrs|etc)) [.!?]+ ["'”’)*]* \ (?![a-z])
    | [。！？]+ [”」）]?
    """
)


class Statement(NamedTuple):
    """A whole sentence or list item, on one line, and where it stands."""

    text: str
    speaker: str  # who said it, in a transcript
    terms: tuple[str, ...]
    is_lesson: bool  # it stands under a heading such as Decisions
    day: date
    path: str
    line: int
    lead: str = ""  # a heading or lead-in that changes its sense, such as `Rejected ideas`

    @property
    def quote(self) -> str:
        return ": ".join(filter(None, (self.speaker, self.lead, self.text)))


class _Block(NamedTuple):
    line: int
    text: str
    is_item: bool
    is_lesson: bool
    lead: str


class _Setting:
    """The heading and the lead-in that the current line stands under."""

    def __init__(self, heading: str = "") -> None:
        self._heading, self._lead_in = heading, ""
        self._depth = 0  # the least indent of an item under the lead-in

    def block(self, number: int, words: str, indent: int, is_item: bool) -> _Block:
        if not is_item or indent < self._depth:
            self._lead_in = ""
        titles = [self._lead_in, self._heading]
        is_lesson = any(map(LESSON_TITLE.search, titles))
        lead = next(filter(DISOWNING.search, titles), "") if is_item else ""
        if words.endswith((":", "：")) and not self._lead_in:
            self._lead_in, self._depth = words, indent + is_item
        return _Block(number, words, is_item, is_lesson, _clean(lead.strip("#*:： ")))


def statements_of(log: Log, whole_items: bool = True) -> Iterator[Statement]:
    blocks = [block for outer in _blocks(log.text) for block in _unquoted(outer)]
    speakers = _speakers(blocks)
    for line, text, is_item, is_lesson, lead in blocks:
        label = _LABEL.match(text)
        speaker = label[1] if label and label[1] in speakers else ""
        text = text[label.end() :] if label and speaker else text
        is_whole = whole_items and is_item and not speaker and len(text) <= _LONGEST_ITEM
        for said in [text] if is_whole else sentences_of(text):
            if terms := terms_of(said):
                place = log.day, log.path, log.line + line
                yield Statement(said, speaker, terms, is_lesson, *place, lead)


def sentences_of(text: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(prose(text) if "`" in text else text):
        if text.count("[", start, end.end()) <= text.count("]", start, end.end()):
            yield text[start : end.end()].strip()
            start = end.end()
    yield text[start:].strip()


def terms_of(text: str) -> tuple[str, ...]:
    """The stems of the telling words, in order, each once."""
    return tuple(dict.fromkeys([term for word in words_of(text) for term in _terms_of_word(word)]))


@lru_cache(maxsize=100_000)
def _terms_of_word(word: str) -> list[str]:
    return [sys.intern(stem(piece)) for piece in pieces_of(word) if piece not in STOP_WORDS]


def _blocks(text: str) -> Iterator[_Block]:
    """Each paragraph and list item, with its wrapped lines joined."""
    block: _Block | None = None
    setting, last = _Setting(), ""
    for number, line in enumerate(_prose_lines(text)):
        marker = _MARKER.match(line)
        words = line[marker.end() if marker else 0 :].strip()
        is_heading = bool(re.match(r"#{1,6} |\*\*[^*]+\*\*:?$", words))
        if is_heading or _METADATA.match(words):
            setting = _Setting(words) if is_heading else setting
            words = ""
        if block and words and not (marker and marker[0].strip("> ")) and _goes_on(last, line):
            block = block._replace(text=f"{block.text} {words}")
        else:
            yield from [block] if block else ()
            indent = len(line) - len(line.lstrip())
            block = setting.block(number, words, indent, bool(marker)) if words else None
        last = line
    yield from [block] if block else ()


def _prose_lines(text: str) -> Iterator[str]:
    """The lines, of which those in code blocks and comments are empty."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)  # the colours of pasted output
    # An old transcript opens a fence in the middle of a line.
    text = re.sub(r"(?m)^(?:user|assistant): (?=```)", "", text)
    text = re.sub(r"<!--.{0,500}?-->", "", text) if "<!--" in text else text
    for line, shown in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        has_words = BLANK not in shown or re.search(r"\w\w|[^\0-\x7f]", shown)
        yield line if has_words and len(line) <= _LONGEST_LINE else ""


def _goes_on(last: str, line: str) -> bool:
    """Logs often give each line a thought of its own, with no stop and no blank line after it."""
    words = line.lstrip("> \t")
    if _LABEL.match(words) or words.startswith("|") or last.startswith("|"):
        return False
    is_unfinished = len(last) >= _WRAPPED and re.search(
        r"(?:,|\b(?:the|an?|of|to|in|on|and))$", last
    )
    return words[0].islower() or line[0] in " \t" or bool(is_unfinished)


def _unquoted(block: _Block) -> Iterator[_Block]:
    """The block on one line. A message that is a JSON string gives the blocks of its text."""
    label = _LABEL.match(block.text)
    if label and label[1] in _ROLES and block.text.startswith('"', label.end()):
        with suppress(ValueError):
            for inner in _blocks(json.loads(block.text[label.end() :])):
                yield block._replace(text=f"{label[1]}: {_clean(inner.text)}")
            return
    yield block._replace(text=_clean(block.text))


def _clean(text: str) -> str:
    return one_line(_STAMPS.sub("", text) if "[" in text else text)


def _speakers(blocks: list[_Block]) -> set[str]:
    """The labels that take turns. One such as `Decision:` is part of what it labels."""
    labels = Counter(found[1] for block in blocks if (found := _LABEL.match(block.text)))
    return {
        label
        for label, count in labels.items()
        if label.lower() in _ROLES
        or (count >= max(3, len(blocks) / 6) and len(labels) > 1 and not LESSON_TITLE.search(label))
    }
