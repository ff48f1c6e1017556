"""The inside of a paragraph, a heading or a cell: code, links, emphasis and line ends."""

from __future__ import annotations

import re
from typing import NamedTuple

from otto.markup.addresses import ENTITY, ESCAPE, Definitions, address_after, decoded, trimmed_url
from otto.markup.element import Content, Element, plain_text
from otto.markup.emphasis import Token, run_at, with_emphasis
from otto.text.block_lines import TAG
from otto.text.commonmark import AUTOLINK, spans_and_comments
from otto.text.lines import LineCounter
from otto.text.links import labelled_spans
from otto.text.markdown import blanked

# CommonMark would take marks out of `src/*/a/*.py`, `__init__.py` and `C:\me\.config`.
_IN_A_PATH = r"(?<=/)\*\*?(?=/|\.\w)|__[a-z]{1,30}__(?=\.\w|\()|(?<=\w)\\(?=\.\w)"
# All that may be more than text. The lookahead lets the search pass quickly over plain words.
_MARK = re.compile(
    r"(?=[\\&\n*_~`<!\[\]h])"
    rf"(?:{_IN_A_PATH}"
    rf"|(?P<escape>{ESCAPE}|{ENTITY})"
    r"|(?P<line_end>\\?\n)"
    r"|(?P<run>\*+|_+|~+)"
    r"|(?P<opening>!?\[)"
    r"|(?P<closing>\])"
    rf"|(?P<autolink>{AUTOLINK})"
    rf"|(?P<html>{TAG})"
    r"|(?P<url>\bhttps?://[\w-][^\s<>\"`\[\]\u3000-\u303f\uff00-\uff65]*)"
    r"|`|<)"
)
# The lengths of a line that was wrapped by hand. A shorter or a longer one was ended on purpose.
_WRAPPED_LENGTHS = range(60, 121)
_SHORTEST_BEFORE_LOWER_CASE = 40  # where the next line's first letter also says that it goes on
_LABEL = re.compile(r"\*\*[^*\n]{1,40}(?::\*\*|\*\*:)|\w{1,20}: ")
_MOST_OPEN_BRACKETS = 16


class _Bracket(NamedTuple):
    """A `[` or `![` that may start a link: its place among the tokens, and that of the `[`."""

    place: int
    offset: int
    is_image: bool


def parse_inline(text: str, line: int, definitions: Definitions) -> list[Content]:
    """The contents of a text that starts on this line of its file."""
    return _InlineReader(text, line, definitions).read()


def whole_spans(text: str) -> dict[int, int]:
    """The end of each code span, comment and wikilink, by its start, in order.

    They hold no markup, so code in a wikilink's label is not listed.
    """
    code = list(spans_and_comments(text, 0, len(text)))
    links = labelled_spans(blanked(text, code)) if "[[" in text else ()
    with_brackets = [(link.start - len("[["), link.end + len("]]")) for link in links]
    spans = {}
    position = 0
    for start, end in sorted(code + with_brackets):
        if start >= position:
            spans[start] = position = end
    return spans


class _InlineReader:
    """Each method that adds a token returns the offset at which to read on."""

    def __init__(self, text: str, line: int, definitions: Definitions) -> None:
        self._text = text
        self._first_line = line
        self._lines = LineCounter(text)
        self._definitions = definitions
        self._whole_spans = whole_spans(text)
        self._tokens: list[Token] = []
        self._brackets: list[_Bracket] = []

    def read(self) -> list[Content]:
        position = 0
        while mark := _MARK.search(self._text, position):
            self._tokens.append(self._text[position : mark.start()])
            position = self._add_mark(mark)
        self._tokens.append(self._text[position:])
        return with_emphasis(self._tokens)

    def _add_mark(self, mark: re.Match[str]) -> int:
        start, end = mark.span()
        if start in self._whole_spans:
            return self._add_whole_span(start)
        match mark.lastgroup:
            case "escape":
                self._tokens.append(decoded(mark[0]))
            case "line_end":
                self._tokens.append(self._line_end(start, end))
            case "run":
                self._tokens.append(run_at(self._text, start, end))
            case "opening":
                return self._open_bracket(mark)
            case "closing":
                return self._close_bracket(end)
            case "autolink":
                address = mark[0][1:-1]
                scheme = "" if ":" in address else "mailto:"
                self._tokens.append(Element("link", [address], value=scheme + address))
            case "html":
                self._tokens.append(Element("html", [mark[0]]))
            case "url":
                return self._add_url(mark)
            case _:
                self._tokens.append(mark[0])
        return end

    def _add_whole_span(self, start: int) -> int:
        end = self._whole_spans[start]
        source = self._text[start:end]
        if source.startswith("`"):
            self._tokens.append(Element("code", [_code_in(source)]))
        elif source.startswith("<"):
            self._tokens.append(Element("comment", [source]))
        else:
            self._tokens.append(Element("wikilink", [source], value=source[2:-2]))
        return end

    def _line_end(self, start: int, end: int) -> Element:
        """Notes often have a thought on each line, so only a line that was wrapped is joined."""
        before = self._text[self._text.rfind("\n", 0, start) + 1 : end - 1]
        is_forced = before.endswith(("  ", "\\"))
        goes_on = self._text[end : end + 1].islower() and len(before) >= _SHORTEST_BEFORE_LOWER_CASE
        looks_wrapped = goes_on or len(before) in _WRAPPED_LENGTHS
        is_wrapped = looks_wrapped and not is_forced and not _LABEL.match(self._text, end)
        line = self._first_line + self._lines.line_at(end) - 1
        return Element("wrap" if is_wrapped else "br", [" "], line)

    def _open_bracket(self, mark: re.Match[str]) -> int:
        offset = mark.end() - 1
        if offset in self._whole_spans:  # `![[note]]` is a wikilink, and no image
            self._tokens.append("!")
            return offset
        self._brackets.append(_Bracket(len(self._tokens), offset, is_image=mark[0] == "!["))
        del self._brackets[:-_MOST_OPEN_BRACKETS]
        self._tokens.append(mark[0])
        return mark.end()

    def _close_bracket(self, end: int) -> int:
        found = None
        if self._brackets:
            bracket = self._brackets.pop()
            found = address_after(self._text, bracket.offset, end, self._definitions)
        if not found:
            self._tokens.append("]")
            return end
        address, end = found
        children = with_emphasis(self._tokens[bracket.place + 1 :])
        if bracket.is_image:
            element = Element("image", [plain_text(children)], value=address)
        else:
            element = Element("link", _without_links(children), value=address)
            self._brackets = [outer for outer in self._brackets if outer.is_image]  # none may nest
        self._tokens[bracket.place :] = [element]
        return end

    def _add_url(self, mark: re.Match[str]) -> int:
        url = trimmed_url(mark[0])
        self._tokens.append(Element("link", [url], value=url))
        return mark.start() + len(url)


def _without_links(contents: list[Content]) -> list[Content]:
    """The text of a link, in which a URL or a wikilink is only text."""
    kept: list[Content] = []
    for content in contents:
        if isinstance(content, str):
            kept.append(content)
        elif content.tag in ("link", "wikilink"):
            kept += content.children
        else:
            kept.append(content._replace(children=_without_links(content.children)))
    return kept


def _code_in(span: str) -> str:
    """A code span without its backticks, and without the one space that may pad each end."""
    code = span.strip("`").replace("\n", " ")
    is_padded = code.startswith(" ") and code.endswith(" ") and code.strip(" ")
    return code[1:-1] if is_padded else code
