"""Converting an HTML page to markdown text."""

from __future__ import annotations

import re
from html import unescape
from html.parser import HTMLParser

_BLOCK_MARKS = {"p": "", "li": "- "} | {f"h{level}": "#" * level + " " for level in range(1, 7)}
_HIDDEN_TAGS = ("script", "style")
_INLINE_TAGS = (
    "a", "b", "i", "em", "strong", "span", "code", "kbd", "mark", "sub", "sup", "u", "s",
)  # fmt: skip
# A `<` that starts neither a comment nor a whole tag, as in `a <b and c`. Given one, HTMLParser
# may swallow the rest of the page, take quadratic time or raise AssertionError.
_STRAY_BRACKET = r"""(?x)
    < (?! !-- | [/!]? [A-Za-z] [^<>=]*
                (?: = (?: \s*"[^<"]*" | \s*'[^<']*' | (?!\s*["']) ) [^<>=]* )* > )
"""


def text_of_html(page: str) -> str:
    """The words of a page, with headings and list items marked as in markdown.

    Words stay on the line that they were on. Lines are added only where one holds several
    blocks: `<h1>A</h1><p>b</p>` gives two.
    """
    parser = _TextParser()
    # Entities are hidden from the parser, or `&#10;` would come back as a line end.
    parser.feed(re.sub(_STRAY_BRACKET, "&lt;", page.replace("&", "&amp;")) + "\n")
    line_count = page.count("\n") + 1
    parser.move_to_line(line_count + 1)  # past a comment or script that is never closed
    lines = "".join(parser.parts).removesuffix("\n").split("\n")
    return "\n".join(" ".join(_unescaped(line).split()) for line in lines)


def _unescaped(line: str) -> str:
    try:
        return unescape(line)
    except ValueError:  # `&#` and more digits than `int` will read
        return line


class _TextParser(HTMLParser):
    """Gathers a page's visible text in `parts`."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._line = 1  # the line of the page that `parts` has reached
        self._is_hidden = False  # inside a script or a style
        self._block_just_ended = False  # on this line, with no text after it

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.move_to_line(self.getpos()[0] + (self.get_starttag_text() or "").count("\n"))
        if tag in _HIDDEN_TAGS:
            self._is_hidden = True
        elif tag in _BLOCK_MARKS:
            self.parts.append("\n" if self._block_just_ended else " ")
            self.parts.append(_BLOCK_MARKS[tag])
            self._block_just_ended = False
        elif tag not in _INLINE_TAGS:
            self.parts.append(" ")

    def handle_endtag(self, tag: str) -> None:
        self.move_to_line(self.getpos()[0])
        if tag in _HIDDEN_TAGS:
            self._is_hidden = False
        elif tag not in _INLINE_TAGS:
            self.parts.append(" ")
        if tag in _BLOCK_MARKS:
            self._block_just_ended = True

    def handle_data(self, data: str) -> None:
        if self._is_hidden:
            return
        self.move_to_line(self.getpos()[0])
        self.parts.append(data)
        self._line += data.count("\n")
        if data.strip(" \t"):
            self._block_just_ended = False

    def move_to_line(self, line: int) -> None:
        """Add the line ends that were inside tags, comments and scripts, up to this line."""
        if line > self._line:
            self.parts.append("\n" * (line - self._line))
            self._line = line
            self._block_just_ended = False
