"""A text's paragraphs and list items, without code, chat, credentials or pasted metadata."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.display import one_line
from otto.text.markdown import BLANK, prose
from otto.text.secrets import find_possible_secrets
from otto.text.sections import Breadcrumbs, heading_level

# A label that opens a line, such as `Ana:` or `**Port:**`.
LABEL = re.compile(r"(?:\*\*)?([^\W\d][\w .-]{0,24}?)(?:\*\*)?(?:: |：|:\*\* ) *")
_MAX_LINE_LENGTH = 20_000  # a longer line is pasted data
_MAX_PARENT_LENGTH = 60  # a longer list item is a statement, and not the subject of those under it
_MIN_WRAPPED_LENGTH = 60  # a shorter line was not wrapped
_PARAGRAPH_DEPTH = -1  # above any list item, whose depth is its indent
_BOLD_LEVEL = 7  # a line that is all in bold serves as the lowest heading
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*[:：]?$")
# What opens a list item or a quoted line.
_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)]) +(?:\[[xX]\] +)?|(?<=>))")
_CHAT_TURN = re.compile(r"(?i)\W{0,6}(user|assistant|human)\**:")
_TRANSCRIPT_HEADING = re.compile(r"(?m)^#+ (?:Session:|Conversation Summary)")
# What hosts paste into a log: session fields, JSON, conflict markers and lone tags.
_METADATA = re.compile(
    r"""(?ix)
      \W{0,4} (?: session[ _-]?(?:key|id) | (?:message|chat|sender|conversation)[ _-]?id
        | timestamp | source(?=\W+\S+$) | reason(?=\W+(?:daily|idle)$) | channel(?=\W+\S+$)
        | (?:model|sender|tokens)(?=\*\*:\W+\S+$) ) \W{0,3} :
    | [\w ]{0,40} \(untrusted | system:\ \[ | [{}\]] | "[\w-]+": | <{7} | >{7} | </?[a-z][^>]*>$
    """
)


class Block(NamedTuple):
    """A paragraph or a list item, joined into one line."""

    line: int  # where it starts, counted from 0
    text: str
    is_item: bool
    titles: tuple[str, ...]  # the headings, lead-in and list items above it, outermost first


def blocks_of(text: str) -> Iterator[Block]:
    r"""The paragraphs and list items of a text that are fit to be quoted.

    >>> list(blocks_of("## Deploy\n- Run the tests,\n  then tag"))
    [Block(line=1, text='Run the tests, then tag', is_item=True, titles=('## Deploy',))]
    """
    for block in _parse_blocks(_prose_lines(_before_transcript(text))):
        if not _CHAT_TURN.match(block.text) and not _may_hold_credential(block.text):
            yield block._replace(text=one_line(block.text))


def _may_hold_credential(text: str) -> bool:
    """Looser than the `secret` law, since a false alarm here only leaves a line unquoted."""
    for start, end, _ in find_possible_secrets(text):
        is_assigned = text[:start].rstrip("*` ").endswith((":", "=", "："))
        if end - start >= (6 if is_assigned else 24):
            return True
    return False


def _before_transcript(text: str) -> str:
    """The text up to the first turn of a saved conversation.

    A turn can hold headings and lists of its own, so nothing after that is known to be a note.
    """
    heading = _TRANSCRIPT_HEADING.search(text)
    if not heading:
        return text
    first_turn = re.compile(r"(?m)^(?:user|assistant):").search(text, heading.end())
    return text[: first_turn.start()] if first_turn else text


def _prose_lines(text: str) -> Iterator[str]:
    """A text's lines, with an empty one in place of each line of code, comment or pasted data."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", text)  # the colours of pasted output
    text = re.sub(r"<!--.{0,500}?-->", "", text)
    for line, without_code in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        is_only_code = BLANK in without_code and not re.search(r"\w\w|[^\0-\x7f]", without_code)
        if is_only_code or len(line) > _MAX_LINE_LENGTH:
            yield ""
        else:
            yield line


def _parse_blocks(lines: Iterator[str]) -> list[Block]:
    """Each paragraph and list item, with its wrapped lines joined."""
    blocks: list[Block] = []
    headings: Breadcrumbs[str] = Breadcrumbs()
    parents: Breadcrumbs[str] = Breadcrumbs()  # a lead-in and list items
    previous = ""  # the line above, if a block may go on from it
    for number, line in enumerate(lines):
        text, is_item = _without_marker(line)
        if not text or _METADATA.match(text):
            previous = ""
            continue
        level = 0 if is_item else _title_level(text)
        if level:
            headings.open(level, text)
            parents.close(_PARAGRAPH_DEPTH)
            previous = ""
            continue
        if previous and not is_item and _is_continuation(previous, line):
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {text}")
        else:
            depth = len(line) - len(line.lstrip()) if is_item else _PARAGRAPH_DEPTH
            parents.close(depth)
            blocks.append(Block(number, text, is_item, titles=headings.path + parents.path))
            if _can_be_parent(text, is_item):
                parents.open(depth, text)
        previous = line
    return blocks


def _without_marker(line: str) -> tuple[str, bool]:
    """A line's text after its `>` marks and its bullet or number, and whether it is a list item."""
    marker = _MARKER.match(line)
    if not marker:
        return line.strip(), False
    return line[marker.end() :].strip(), bool(marker[0].strip("> \t"))


def _title_level(text: str) -> int:
    """The level of a heading or of a line in bold. Any other line gives 0."""
    return _BOLD_LEVEL if _BOLD_LINE.match(text) else heading_level(text)


def _can_be_parent(text: str, is_item: bool) -> bool:
    """Whether a block is the subject of the items under it: a lead-in, or a short list item."""
    is_lead_in = text.rstrip("*").endswith((":", "："))
    return is_lead_in or (is_item and len(text) <= _MAX_PARENT_LENGTH)


def _is_continuation(previous: str, line: str) -> bool:
    """Whether a line goes on from the one before. In logs, each line is often a new thought."""
    text = line.lstrip("> \t")
    if LABEL.match(text) or text.startswith("|") or previous.startswith("|"):
        return False
    if text[0].islower() or line[0] in " \t":
        return True
    ends_mid_sentence = re.search(r"(?:,|\b(?:the|an?|of|to|in|on|and))$", previous[-8:])
    return len(previous) >= _MIN_WRAPPED_LENGTH and bool(ends_mid_sentence)
