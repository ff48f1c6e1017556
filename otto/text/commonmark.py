"""As much of CommonMark as decides where code and HTML comments lie."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator

Range = tuple[int, int]

_NESTING_LIMIT = 32
_QUOTE = 0  # in the stack of containers, where a list item is the width of its indentation
_QUOTE_MARK = re.compile(r" {0,3}> ?")
_LIST_MARK = re.compile(r"( {0,3}(?:[-+*]|([0-9]{1,9})[.)]))( +|$)")
_RULE = re.compile(r" {0,3}(?:(?:\* *){3,}|(?:- *){3,}|(?:_ *){3,})$")
_UNDERLINE = re.compile(r" {0,3}(?:=+|-+) *$")
_HEADING = re.compile(r" {0,3}#{1,6}(?: |$)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_ATTRIBUTE = r"""\s+[A-Za-z_:][\w.:-]*(?:\s*=\s*(?:[^\s"'=<>`]+|'[^']{0,2000}'|"[^"]{0,2000}"))?"""
_TAG = rf"<[A-Za-z][A-Za-z0-9-]*(?:{_ATTRIBUTE}){{0,32}}\s*/?>|</[A-Za-z][A-Za-z0-9-]*\s*>"
_AUTOLINK = r"<[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*>|<[^\s<>@]+@[A-Za-z0-9.-]+>"
_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|"
    "dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|"
    "header|hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|"
    "param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_EMPTY = r"^ *$"
# How each kind of HTML block starts and ends. The last cannot interrupt a paragraph.
_HTML_BLOCKS = (
    (r"<!--", r"-->"),
    (r"(?i)<(?:pre|script|style|textarea)(?:[ >]|$)", r"(?i)</(?:pre|script|style|textarea)>"),
    (r"<\?", r"\?>"),
    (r"<!\[CDATA\[", r"\]\]>"),
    (r"<![A-Za-z]", r">"),
    (rf"(?i)</?(?:{_BLOCK_TAGS})(?:[ >]|/>|$)", _EMPTY),
    (rf"(?:{_TAG}) *$", _EMPTY),
)
_INLINE = re.compile(r"\\[\\`<]|`+|<")
_TICKS = re.compile(r"`+")


def code_ranges(text: str) -> Iterator[Range]:
    """The offsets of code blocks, code spans and HTML comments, in order."""
    blocks = _Blocks()
    at = 0
    for line in text.split("\n"):
        blocks.feed(line.expandtabs(4), at, at + len(line))
        at += len(line) + 1
    for kind, start, end in blocks.found:
        if kind == "code":
            yield start, end
        elif kind == "html":
            yield from _comments(text, start, end)
        else:
            yield from _inline_code(text, start, end)


class _Blocks:
    """Sorts lines into code, HTML and text, following them in and out of quotes and lists."""

    def __init__(self) -> None:
        self.found: list[tuple[str, int, int]] = []
        self.containers: list[int] = []
        self.open = ""  # the kind of block that the next line may continue
        self.closer = ""  # the pattern that ends the open fence or HTML block
        self.bare_item = False  # the last line was a list marker with nothing after it

    def feed(self, line: str, start: int, end: int) -> None:
        rest, depth = self._enter(line)
        inside = depth == len(self.containers)
        if inside and self.open in ("code", "html"):
            self._extend(end)
            if re.search(self.closer, rest):
                self.open = ""
            return
        rest, opened = self._open_containers(rest, inside and self.open == "text")
        in_paragraph = self.open == "text" and not opened
        kind, self.closer = _leaf(rest, in_paragraph, inside)
        self.bare_item = bool(opened) and opened[-1] != _QUOTE and not rest.strip(" ")
        if in_paragraph and kind == "text":  # even a line that leaves its markers out
            self._extend(end)
            return
        self.containers[depth:] = opened
        self.open = kind if self.closer or kind == "text" else ""
        if kind:
            self.found.append((kind, start, end))

    def _extend(self, end: int) -> None:
        self.found[-1] = (*self.found[-1][:2], end)

    def _enter(self, line: str) -> tuple[str, int]:
        """Take off the markers of the open containers. The rest, and how many go on."""
        for depth, width in enumerate(self.containers):
            if width == _QUOTE:
                mark = _QUOTE_MARK.match(line)
                if not mark:
                    return line, depth
                line = line[mark.end() :]
            elif line[:width].strip(" "):
                return line, depth
            elif self.bare_item and depth == len(self.containers) - 1 and not line.strip(" "):
                return "", depth
            else:
                line = line[width:]
        return line, len(self.containers)

    def _open_containers(self, line: str, in_paragraph: bool) -> tuple[str, list[int]]:
        opened: list[int] = []
        while len(opened) < _NESTING_LIMIT:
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
    empty = mark.end() == len(line)
    if in_paragraph and (empty or int(mark[2] or 1) != 1):
        return 0
    return len(mark[1]) + 1 if empty or len(mark[3]) > 4 else mark.end()


def _leaf(line: str, in_paragraph: bool, inside: bool) -> tuple[str, str]:
    """The kind of block that a line starts, and the pattern that will end it, if one will."""
    content = line.lstrip(" ")
    if not content:
        return "", ""
    if line.startswith("    "):
        return "text" if in_paragraph else "code", ""
    if fence := _FENCE.match(line):
        return "code", rf"^ {{0,3}}{fence[1][0]}{{{len(fence[1])},}} *$"
    if _HEADING.match(line):
        return "heading", ""
    if _RULE.match(line) or (in_paragraph and inside and _UNDERLINE.match(line)):
        return "", ""
    if content[0] == "<":
        for opener, closer in _HTML_BLOCKS[:-1] if in_paragraph else _HTML_BLOCKS:
            if re.match(opener, content):
                return "html", "" if re.search(closer, content) else closer
    return "text", ""


def _comments(text: str, start: int, end: int) -> Iterator[Range]:
    while (start := text.find("<!--", start, end)) >= 0:
        close = text.find("-->", start + 2, end)
        stop = end if close < 0 else close + 3
        yield start, stop
        start = stop


def _inline_code(text: str, at: int, end: int) -> Iterator[Range]:
    runs: dict[int, deque[int]] = defaultdict(deque)  # by length, so that no search repeats
    for run in _TICKS.finditer(text, at, end):
        runs[len(run[0])].append(run.start())
    last_comment_end = text.rfind("-->", at, end)
    while found := _INLINE.search(text, at, end):
        start, at = found.span()
        if found[0][0] == "`":
            closers = runs[len(found[0])]
            while closers and closers[0] < at:
                closers.popleft()
            if closers:
                at = closers[0] + len(found[0])
                yield start, at
        elif text.startswith("<!--", start) and last_comment_end >= start + 2:
            at = text.index("-->", start + 2) + 3
            yield start, at
        elif runs and (tag := re.compile(f"{_TAG}|{_AUTOLINK}").match(text, start, end)):
            at = tag.end()  # a backtick inside a tag opens nothing
