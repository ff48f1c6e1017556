"""A text's paragraphs and list items, without code, chat, credentials or pasted metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.display import one_line
from otto.text.markdown import BLANK, prose

# A label that opens a line, such as `Ana:` or `**Port:**`.
LABEL = re.compile(r"(?:\*\*)?([^\W\d][\w .-]{0,24}?)(?:\*\*)?(?:: |：|:\*\* ) *")
_LONGEST_LINE = 20_000  # a longer one is a dump
_LONGEST_PARENT = 60  # a longer list item is a statement, and not the subject of those under it
_WRAPPED = 60  # a line this long may have been wrapped
_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)]) +(?:\[[xX]\] +)?|(?<=>))")
_HEADING = re.compile(r"(#{1,6}) |\*\*[^*]+\*\*[:：]?$")
_BOLD_LEVEL = 7  # a line in bold serves as the lowest heading
_CHAT_TURN = re.compile(r"(?i)\W{0,6}(user|assistant|human)\**:")
# The `secret` law has to be sure. Here a guess is enough, since a line is only left unquoted.
_CREDENTIAL = re.compile(
    r"(?i:password|passwd|secret|token|api[ _-]?key|密码|密碼)[*` ]{0,4}[:=：][*` ]{0,4}[!-~]{6}"
    r"|(?<![\w-])(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Z]{2})(?=[\w-]{0,60}[a-z])[A-Za-z0-9]{24}"
)
_TRANSCRIPT = re.compile(r"(?m)^#+ (?:Session:|Conversation Summary)")
_METADATA = re.compile(
    r"""(?ix)
      \W{0,4} (?: session[ _-]?(?:key|id) | (?:message|chat|sender|conversation)[ _-]?id
        | timestamp | source(?=\W+\S+$) | reason(?=\W+(?:daily|idle)$) | channel(?=\W+\S+$)
        | (?:model|sender|tokens)(?=\*\*:\W+\S+$) ) \W{0,3} :
    | [\w ]{0,40} \(untrusted | system:\ \[ | [{}\]] | "[\w-]+": | <{7} | >{7} | </?[a-z][^>]*>$
    """
)


class Block(NamedTuple):
    """A paragraph or a list item on one line. `line` counts from 0.

    `titles` are what it stands under, outermost first: headings, a lead-in, parent items.
    """

    line: int
    text: str
    is_item: bool
    titles: tuple[str, ...]


class _Outline:
    """The headings, the lead-in and the list items that the current line stands under."""

    def __init__(self) -> None:
        self._headings: list[tuple[int, str]] = []  # each with its level
        self._parents: list[tuple[int, str]] = []  # each with its indent; a lead-in has -1

    def add_heading(self, level: int, text: str) -> None:
        self._headings = [heading for heading in self._headings if heading[0] < level]
        self._headings.append((level, text))
        self._parents = []

    def add_block(self, number: int, text: str, indent: int, is_item: bool) -> Block:
        depth = indent if is_item else -1
        self._parents = [parent for parent in self._parents if parent[0] < depth]
        titles = tuple(title for _, title in (*self._headings, *self._parents))
        if text.rstrip("*").endswith((":", "：")) or (is_item and len(text) <= _LONGEST_PARENT):
            self._parents.append((depth, text))
        return Block(number, text, is_item, titles)


def blocks_of(text: str) -> Iterator[Block]:
    for block in _joined(_prose_lines(_before_transcript(text))):
        if not _CHAT_TURN.match(block.text) and not _CREDENTIAL.search(block.text):
            yield block._replace(text=one_line(block.text))


def _before_transcript(text: str) -> str:
    """The text up to the first turn of a saved conversation.

    A turn can hold headings and lists of its own, so nothing after that is known to be a note.
    """
    if heading := _TRANSCRIPT.search(text):
        first_turn = re.compile(r"(?m)^(?:user|assistant):").search(text, heading.end())
        if first_turn:
            return text[: first_turn.start()]
    return text


def _prose_lines(text: str) -> Iterator[str]:
    """The lines, of which those in code blocks and comments are empty."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)  # the colours of pasted output
    text = re.sub(r"<!--.{0,500}?-->", "", text)
    for line, shown in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        has_words = BLANK not in shown or re.search(r"\w\w|[^\0-\x7f]", shown)
        yield line if has_words and len(line) <= _LONGEST_LINE else ""


def _joined(lines: Iterator[str]) -> list[Block]:
    """Each paragraph and list item, with its wrapped lines joined."""
    blocks: list[Block] = []
    outline, previous = _Outline(), ""
    for number, line in enumerate(lines):
        marker = _MARKER.match(line)
        words = line[marker.end() if marker else 0 :].strip()
        is_item = bool(marker and marker[0].strip("> \t"))
        if not words or _METADATA.match(words):
            line = ""
        elif not is_item and (heading := _HEADING.match(words)):
            outline.add_heading(len(heading[1]) if heading[1] else _BOLD_LEVEL, words)
            line = ""
        elif previous and not is_item and _continues(previous, line):
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {words}")
        else:
            indent = len(line) - len(line.lstrip())
            blocks.append(outline.add_block(number, words, indent, is_item))
        previous = line
    return blocks


def _continues(previous: str, line: str) -> bool:
    """Whether a line goes on from the one before. In logs, each line is often a new thought."""
    words = line.lstrip("> \t")
    if LABEL.match(words) or words.startswith("|") or previous.startswith("|"):
        return False
    ends_open = re.search(r"(?:,|\b(?:the|an?|of|to|in|on|and))$", previous[-8:])
    is_wrapped = len(previous) >= _WRAPPED and bool(ends_open)
    return words[0].islower() or line[0] in " \t" or is_wrapped
