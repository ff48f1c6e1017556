"""A text's paragraphs and sentences, and a description drawn from them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.text.display import one_line
from otto.text.lines import ended
from otto.text.markdown import BLANK, prose
from otto.text.regex import lazy_pattern
from otto.text.secrets import find_possible_secrets, mask
from otto.text.sections import Breadcrumbs, heading_level

_SENTENCE_END = lazy_pattern(r"""(?x)
      (?<![\s.]\w)                                        # not after an initial, `e.g` or `i.e`
      (?<!\b(?:Dr|Mr|Ms|St|vs|No)) (?<!\b(?:Mrs|etc)) (?<!\bProf)  # nor after an abbreviation
      [.!?]+ ["'”’)*]* [ ] (?![a-z])
    | [。！？]+ [”」）]?
""")


def sentences_of(line: str) -> list[str]:
    """The sentences of a line, each with its punctuation. Join wrapped lines first.

    >>> sentences_of("Asked Dr. Okafor about the pool. She agreed.")
    ['Asked Dr. Okafor about the pool.', 'She agreed.']
    >>> sentences_of("Run `make a. B` first! See [Part 12. Setup](setup.md).")
    ['Run `make a. B` first!', 'See [Part 12. Setup](setup.md).']
    """
    sentences = []
    start = 0
    for end in sentence_ends(line):
        sentences.append(line[start:end].strip())
        start = end
    return [sentence for sentence in sentences if sentence]


def sentence_ends(line: str) -> Iterator[int]:
    """The offset after each sentence and the space that follows it. The last is the line's length.

    No sentence ends at an abbreviation, in code, in square brackets or before a lower-case word.

    >>> list(sentence_ends("It broke. We fixed it."))
    [10, 22]
    """
    start = 0
    without_code = prose(line) if "`" in line else line
    for match in _SENTENCE_END.finditer(without_code):
        end = match.end()
        is_in_brackets = line.count("[", start, end) > line.count("]", start, end)
        if not is_in_brackets:
            yield end
            start = end
    if start < len(line):
        yield len(line)


# Extracting paragraphs and list items, without code, chat, credentials or pasted metadata.

# A label that opens a line, such as `Ana:` or `**Port:**`.
LABEL = lazy_pattern(r"(?:\*\*)?([^\W\d][\w .-]{0,24}?)(?:\*\*)?(?:: |：|:\*\* ) *")
_MAX_LINE_LENGTH = 20_000  # a longer line is pasted data
_MAX_PARENT_LENGTH = 60  # a longer list item is a statement, and not the subject of those under it
_MIN_WRAPPED_LENGTH = 60  # a shorter line was not wrapped
_MIN_SECRET_LENGTH = 24
_MIN_ASSIGNED_SECRET_LENGTH = 6  # after `:` or `=`
_PARAGRAPH_DEPTH = -1  # above any list item, whose depth is its indent
_BOLD_LEVEL = 7  # a line that is all in bold serves as the lowest heading
_BOLD_LINE = lazy_pattern(r"\*\*[^*]+\*\*[:：]?$")
# What opens a list item or a quoted line.
_MARKER = lazy_pattern(r"[ \t>]*(?:(?:[-*+•]|\d{1,3}[.)]) +(?:\[[xX]\] +)?|(?<=>))")
_CHAT_TURN = lazy_pattern(r"(?i)\W{0,6}(user|assistant|human)\**:")
_TRANSCRIPT_HEADING = lazy_pattern(r"(?m)^#+ (?:Session:|Conversation Summary)")
# What hosts paste into a log: session fields, JSON, conflict markers and lone tags.
_PASTED_METADATA = lazy_pattern(
    r"""(?ix)
      \W{0,4} (?: session[ _-]?(?:key|id) | (?:message|chat|sender|conversation)[ _-]?id
        | timestamp | source(?=\W+\S+$) | reason(?=\W+(?:daily|idle)$) | channel(?=\W+\S+$)
        | (?:model|sender|tokens)(?=\*\*:\W+\S+$) ) \W{0,3} :
    | [\w ]{0,40} \(untrusted | system:\ \[ | [{}\]] | "[\w-]+": | <{7} | >{7} | </?[a-z][^>]*>$
    """
)


class TextBlock(NamedTuple):
    """A paragraph or a list item, joined into one line."""

    line: int  # where it starts, counted from 0
    text: str
    is_item: bool
    titles: tuple[str, ...]  # the headings, lead-in and list items above it, outermost first


def blocks_of(text: str) -> Iterator[TextBlock]:
    r"""The paragraphs and list items of a text that are safe and useful to quote.

    >>> list(blocks_of("## Deploy\n- Run the tests,\n  then tag"))
    [TextBlock(line=1, text='Run the tests, then tag', is_item=True, titles=('## Deploy',))]
    """
    for block in _parse_blocks(_prose_lines(_before_transcript(text))):
        if not _CHAT_TURN.match(block.text) and not _may_hold_credential(block.text):
            yield block._replace(text=one_line(block.text))


def _may_hold_credential(text: str) -> bool:
    """Whether a text may contain a credential.

    This flags more than the `secret` law does, since a false alarm only leaves a line unquoted.
    """
    for start, end, _ in find_possible_secrets(text):
        is_assigned = text[:start].rstrip("*` ").endswith((":", "=", "："))
        if end - start >= (_MIN_ASSIGNED_SECRET_LENGTH if is_assigned else _MIN_SECRET_LENGTH):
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
        # Two letters in a row, or any character that is not ASCII, count as prose.
        is_only_code = BLANK in without_code and not re.search(r"\w\w|[^\0-\x7f]", without_code)
        yield "" if is_only_code or len(line) > _MAX_LINE_LENGTH else line


def _parse_blocks(lines: Iterator[str]) -> list[TextBlock]:
    """Each paragraph and list item, with its wrapped lines joined."""
    blocks: list[TextBlock] = []
    headings: Breadcrumbs[str] = Breadcrumbs()
    parents: Breadcrumbs[str] = Breadcrumbs()  # a lead-in such as `Steps:`, and outer list items
    previous = ""  # the line above, if the next line may continue its block
    for number, line in enumerate(lines):
        text, is_item = _without_marker(line)
        if not text or _PASTED_METADATA.match(text):
            previous = ""
            continue
        level = 0 if is_item else _title_level(text)
        if level:
            headings.open(level, text)
            parents.close(_PARAGRAPH_DEPTH)  # a heading ends every lead-in and list
            previous = ""
            continue
        if previous and not is_item and _is_continuation(previous, line):
            blocks[-1] = blocks[-1]._replace(text=f"{blocks[-1].text} {text}")
        else:
            depth = len(line) - len(line.lstrip()) if is_item else _PARAGRAPH_DEPTH
            parents.close(depth)
            blocks.append(TextBlock(number, text, is_item, titles=headings.path + parents.path))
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
    """Whether a line is a wrapped continuation of `previous`. In logs, many lines stand alone."""
    text = line.lstrip("> \t")
    is_in_table = text.startswith("|") or previous.startswith("|")
    if LABEL.match(text) or is_in_table:  # a label is such as `Port:`
        return False
    if text[0].islower() or line[0] in " \t":
        return True
    ends_mid_sentence = re.search(r"(?:,|\b(?:the|an?|of|to|in|on|and))$", previous[-8:])
    return len(previous) >= _MIN_WRAPPED_LENGTH and bool(ends_mid_sentence)


# Deriving a description from a text's own words.

_MAX_DESCRIPTION_BYTES = 200
_MAX_SCANNED_LENGTH = 5000
# Each pattern with its replacement: a wikilink, a markdown link, and the other marks.
_MARKUP = (
    (r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"^(?:[#>]+ *|[-*+] +(?:\[.\] +)?|\d+[.)] +)+|\*\*|<!--.*?-->|\[\[|\]\]", ""),
)
_ENDS_AFTER_WORD = r"(?:\w\w[.!?] |[。！？][”」）]?)$"
# A full stop that may be an abbreviation's: `Prof. Li`, `approx. 30`, or `cf. Li` with no vowel.
_MAY_ABBREVIATE = r"(?:\b[A-Z][a-z]{1,4}\. [^\W\d][^\d]|\. \d.|(?<!\S)[b-df-hj-np-tv-xz]+\. ..)$"


def describe(body: str, cap: int) -> str:
    """A text's opening heading, or else its first sentence, in at most `cap` bytes.

    >>> describe("Asked **Dr. Okafor** about the [[pool]]. She agreed.", 200)
    'Asked Dr. Okafor about the pool.'
    """
    lines = _opening_lines(mask(body)[:_MAX_SCANNED_LENGTH])
    description = strip_markup(" ".join(lines))
    if lines and not lines[0].startswith("#"):
        description = _first_sentence(description)
    return truncate_bytes(description, min(cap, _MAX_DESCRIPTION_BYTES))


def _opening_lines(body: str) -> list[str]:
    """The lines of the first heading, paragraph or list item that has words outside code."""
    lines: list[str] = []
    for line, without_code in zip(body.split("\n"), prose(body).split("\n"), strict=True):
        has_words = re.search(r"\w", without_code.replace(BLANK, ""))
        if lines:
            is_continuation = has_words and line[0].isalnum() and not lines[0].startswith("#")
            if not is_continuation:
                break
        if has_words:
            lines.append(line.strip())
    return lines


def _first_sentence(line: str) -> str:
    """A line up to the first sentence end that directly follows a word.

    A sentence that ends in code, a bracket, a quotation mark or what may be an abbreviation is kept
    together with the next, since a description that is too long does less harm than a fragment.
    """
    for end in sentence_ends(line):
        is_after_word = re.search(_ENDS_AFTER_WORD, line[max(0, end - 4) : end])
        if is_after_word and not re.search(_MAY_ABBREVIATE, line[: end + 2]):
            return line[:end].rstrip()
    return line


def strip_markup(line: str) -> str:
    """A line of markdown as plain text, without link syntax and formatting.

    >>> strip_markup("- **See** [[deploy|the steps]]")
    'See the steps'
    """
    for pattern, replacement in _MARKUP:
        line = re.sub(pattern, replacement, line)
    return one_line(line)


def fenced(text: str, language: str) -> str:
    """The text as a code block, whose fence is longer than any run of backticks in it."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{ended(text)}{fence}\n"


def truncate_bytes(text: str, max_bytes: int) -> str:
    """The text in at most `max_bytes`. A cut adds `…`, after a word unless that would lose half.

    >>> truncate_bytes("Deploy on Fridays only", 18)
    'Deploy on…'
    """
    if len(text.encode()) <= max_bytes:
        return text
    limit = max(0, max_bytes - len("…".encode()))
    cut = text.encode()[:limit].decode(errors="ignore")
    if " " in cut[len(cut) // 2 :]:
        cut = cut.rpartition(" ")[0]
    return cut + "…"
