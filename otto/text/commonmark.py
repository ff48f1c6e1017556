"""As much of CommonMark as decides where code and HTML comments lie.

As in the specification, lines are first sorted into blocks. Each block of text is then searched
for code spans.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator

from otto.text.patterns import lazy_pattern

Range = tuple[int, int]

# The kinds of block. NO_BLOCK is for a blank line, a rule or a heading's underline.
_NO_BLOCK = ""
_CODE = "code"
_HTML = "html"
_HEADING = "heading"
_PARAGRAPH = "paragraph"

_MAY_START_CONTAINER = frozenset(">-+*0123456789")
_MAY_START_BLOCK = _MAY_START_CONTAINER | frozenset(" \t`~#_=<")
_NESTING_LIMIT = 32
_QUOTE = 0  # in a stack of containers, where a list item is the width of its indentation
_QUOTE_MARK = lazy_pattern(r" {0,3}> ?")
_LIST_MARK = lazy_pattern(r"( {0,3}(?:[-+*]|([0-9]{1,9})[.)]))( +|$)")
_RULE = lazy_pattern(r" {0,3}(?:(?:\* *){3,}|(?:- *){3,}|(?:_ *){3,})$")
_UNDERLINE = lazy_pattern(r" {0,3}(?:=+|-+) *$")
_HEADING_MARK = lazy_pattern(r"#{1,6}(?: |$)")
_FENCE = lazy_pattern(r"`{3,}(?=[^`]*$)|~{3,}")
_ATTRIBUTE = r"""\s+[A-Za-z_:][\w.:-]*(?:\s*=\s*(?:[^\s"'=<>`]+|'[^']{0,2000}'|"[^"]{0,2000}"))?"""
_TAG = rf"<[A-Za-z][A-Za-z0-9-]*(?:{_ATTRIBUTE}){{0,32}}\s*/?>|</[A-Za-z][A-Za-z0-9-]*\s*>"
_AUTOLINK = r"<[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*>|<[^\s<>@]+@[A-Za-z0-9.-]+>"
_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|"
    "dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|"
    "header|hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|"
    "param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_BLANK_LINE = lazy_pattern(r"^ *$")
# The patterns that start and end each kind of HTML block. The last cannot interrupt a paragraph.
_HTML_BLOCKS = (
    (lazy_pattern(r"<!--"), lazy_pattern(r"-->")),
    (
        lazy_pattern(r"(?i)<(?:pre|script|style|textarea)(?:[ >]|$)"),
        lazy_pattern(r"(?i)</(?:pre|script|style|textarea)>"),
    ),
    (lazy_pattern(r"<\?"), lazy_pattern(r"\?>")),
    (lazy_pattern(r"<!\[CDATA\["), lazy_pattern(r"\]\]>")),
    (lazy_pattern(r"<![A-Za-z]"), lazy_pattern(r">")),
    (lazy_pattern(rf"(?i)</?(?:{_BLOCK_TAGS})(?:[ >]|/>|$)"), _BLANK_LINE),
    (lazy_pattern(rf"(?:{_TAG}) *$"), _BLANK_LINE),
)
_TAG_OR_AUTOLINK = lazy_pattern(f"{_TAG}|{_AUTOLINK}")
# An escape, a whole span in single backticks, any other run of backticks, or `<`.
_INLINE = lazy_pattern(r"\\[\\`<]|`(?:([^`]+`)(?!`)|`*)|<")
_BACKTICKS = lazy_pattern(r"``*")


def code_ranges(text: str) -> list[Range]:
    """The offsets of code blocks, code spans and HTML comments, in order."""
    ranges: list[Range] = []
    for block in _BlockReader().read(text):
        if block.kind == _CODE:
            ranges.append((block.start, block.end))
        elif block.kind == _HTML:
            ranges += _comments(text, block.start, block.end)
        else:
            source = text[block.start : block.end]
            if "`" in source or "<!--" in source:
                ranges += _spans_and_comments(text, block.start, block.end)
    return ranges


class _Block:
    """A run of lines of one kind. `end` moves on as lines are added."""

    def __init__(self, kind: str, start: int, end: int) -> None:
        self.kind = kind
        self.start = start
        self.end = end


class _BlockReader:
    """Sorts lines into blocks, following them in and out of containers: quotes and list items."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._containers: list[int] = []
        self._in_paragraph = False
        self._closer: re.Pattern[str] | None = None  # ends the fence or HTML block that is open
        self._after_bare_marker = False  # the last line was a list marker with nothing after it

    def read(self, text: str) -> list[_Block]:
        """The blocks of a text, in order."""
        start = 0
        for line in text.split("\n"):
            end = start + len(line)
            # Outside every container, fence and HTML block, most lines need no closer look.
            if self._containers or self._closer or (line and line[0] in _MAY_START_BLOCK):
                self._read_line(line.expandtabs(4) if "\t" in line else line, start, end)
            elif not line:
                self._in_paragraph = False
            elif self._in_paragraph:
                self._blocks[-1].end = end
            else:
                self._blocks.append(_Block(_PARAGRAPH, start, end))
                self._in_paragraph = True
            start = end + 1
        return self._blocks

    def _read_line(self, line: str, start: int, end: int) -> None:
        """Add the line at these offsets to the open block, or start a block with it."""
        depth = 0
        if self._containers:
            line, depth = self._strip_open_containers(line)
        all_continue = depth == len(self._containers)
        if self._closer and all_continue:
            self._blocks[-1].end = end
            if self._closer.search(line):
                self._closer = None
            return
        line, opened = _strip_new_containers(line, self._in_paragraph and all_continue)
        in_paragraph = self._in_paragraph and not opened
        kind, self._closer = _classify(line, in_paragraph, all_continue)
        self._after_bare_marker = bool(opened) and opened[-1] != _QUOTE and not line.strip(" ")
        self._in_paragraph = kind == _PARAGRAPH
        if in_paragraph and kind == _PARAGRAPH:  # it goes on even if the line leaves markers out
            self._blocks[-1].end = end
            return
        self._containers[depth:] = opened
        if kind != _NO_BLOCK:
            self._blocks.append(_Block(kind, start, end))

    def _strip_open_containers(self, line: str) -> tuple[str, int]:
        """The line without the markers of the containers that it continues, and their number."""
        for depth, width in enumerate(self._containers):
            if width == _QUOTE:
                mark = _QUOTE_MARK.match(line)
                if not mark:
                    return line, depth
                line = line[mark.end() :]
            elif line[:width].strip(" "):
                return line, depth
            else:
                line = line[width:]
        if self._after_bare_marker and not line.strip(" "):  # a blank line ends an empty item
            return "", len(self._containers) - 1
        return line, len(self._containers)


def _strip_new_containers(line: str, in_paragraph: bool) -> tuple[str, list[int]]:
    """The line without the quote and list markers that it opens, and those containers."""
    opened: list[int] = []
    while line.lstrip(" ")[:1] in _MAY_START_CONTAINER and len(opened) < _NESTING_LIMIT:
        if mark := _QUOTE_MARK.match(line):
            opened.append(_QUOTE)
            line = line[mark.end() :]
        elif width := _item_width(line, in_paragraph and not opened):
            opened.append(width)
            line = line[width:]
        else:
            break
    return line, opened


def _item_width(line: str, in_paragraph: bool) -> int:
    """The indentation of the list item that this line starts, or 0."""
    mark = _LIST_MARK.match(line)
    if not mark or _RULE.match(line):
        return 0
    marker, number, spaces = mark.groups()
    is_empty = mark.end() == len(line)
    if in_paragraph and (is_empty or int(number or 1) != 1):
        return 0  # such an item cannot interrupt a paragraph
    if is_empty or len(spaces) > 4:
        return len(marker) + 1
    return mark.end()


def _classify(
    line: str, in_paragraph: bool, may_underline: bool
) -> tuple[str, re.Pattern[str] | None]:
    """The kind of block that a line is part of, and the pattern that will end it, if one will.

    The line has lost its container markers. Only if it had them all may it underline a heading.
    """
    content = line.lstrip(" ")
    if not content:
        return _NO_BLOCK, None
    if len(line) - len(content) >= 4:
        return (_PARAGRAPH if in_paragraph else _CODE), None
    first_char = content[0]
    if first_char in "`~" and (fence := _FENCE.match(content)):
        return _CODE, re.compile(rf"^ {{0,3}}{first_char}{{{len(fence[0])},}} *$")
    if first_char == "#" and _HEADING_MARK.match(content):
        return _HEADING, None
    if first_char in "*-_" and _RULE.match(line):
        return _NO_BLOCK, None
    if first_char in "=-" and in_paragraph and may_underline and _UNDERLINE.match(line):
        return _NO_BLOCK, None
    if first_char == "<":
        for opener, closer in _HTML_BLOCKS[:-1] if in_paragraph else _HTML_BLOCKS:
            if opener.match(content):
                return _HTML, (None if closer.search(content) else closer)
    return _PARAGRAPH, None


def _comments(text: str, start: int, end: int) -> Iterator[Range]:
    """The comments in an HTML block. One that is never closed runs to the end of the block."""
    while (start := text.find("<!--", start, end)) >= 0:
        close = text.find("-->", start + 2, end)
        stop = end if close < 0 else close + 3
        yield start, stop
        start = stop


def _spans_and_comments(text: str, position: int, end: int) -> Iterator[Range]:
    """The code spans and HTML comments in a paragraph or a heading."""
    has_backtick = text.find("`", position, end) >= 0
    last_comment_end = text.rfind("-->", position, end)
    runs = None
    while match := _INLINE.search(text, position, end):
        start, position = match.span()
        if match[1]:
            yield start, position
        elif text[start] == "`":
            if runs is None:
                runs = _backtick_runs(text, position, end)
            length = position - start
            closers = runs.get(length, [])
            index = bisect_left(closers, position)
            if index < len(closers):
                position = closers[index] + length
                yield start, position
        elif text.startswith("<!--", start) and last_comment_end >= start + 2:
            position = text.index("-->", start + 2) + 3
            yield start, position
        elif has_backtick and (tag := _TAG_OR_AUTOLINK.match(text, start, end)):
            position = tag.end()  # a backtick inside a tag opens nothing


def _backtick_runs(text: str, start: int, end: int) -> dict[int, list[int]]:
    """The offsets of the runs of backticks, by length. A span starts and ends with equal runs."""
    runs: dict[int, list[int]] = {}
    for run in _BACKTICKS.finditer(text, start, end):
        runs.setdefault(len(run[0]), []).append(run.start())
    return runs
