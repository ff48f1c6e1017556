"""Parsing the inside of a paragraph, a heading or a cell: code, links, emphasis and line ends."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from html import unescape
from html.entities import html5
from itertools import groupby
from typing import NamedTuple

from otto.text.commonmark import AUTOLINK, TAG, spans_and_comments
from otto.text.lines import LineCounter
from otto.text.links import labelled_spans
from otto.text.markdown import blanked

Definitions = dict[str, str]  # the address of each `[label]: address`, by normalised label

_ESCAPE = r"\\[!-/:-@\[-`{-~]"  # a backslash before ASCII punctuation
_ENTITY = r"&(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_ESCAPE_OR_ENTITY = re.compile(f"{_ESCAPE}|{_ENTITY}")


class Element(NamedTuple):
    """A block or a run of text. Where HTML has a tag for it, that is its `tag`.

    `line` is where a block starts, or the line that follows a line end. `value` depends on the tag:

    - `link` and `image`: the address; `wikilink`: all that is between the brackets
    - `ol`: the first number; `pre`: the language; `th` and `td`: the alignment
    - `checkbox`: `x` if it is ticked

    A line end is a `br` if it is shown as one, and a `wrap` if it is shown as a space. `html`,
    `comment` and `definition` hold their source as text.
    """

    tag: str
    children: list[Content]
    line: int = 0
    value: str = ""


Content = Element | str


def parse_inline(text: str, line: int, definitions: Definitions) -> list[Content]:
    """The inline elements and plain text of a text that starts at `line` of its file."""
    return _InlineReader(text, line, definitions).read()


def plain_text(contents: Iterable[Content]) -> str:
    return "".join(
        content if isinstance(content, str) else plain_text(content.children)
        for content in contents
    )


# Link addresses: inline, by reference, and bare.

# Every repeat is bounded, so that a text full of unclosed links is still read in linear time.
_CHAR = r"(?:[^\s()\\]|\\.)"
_PARENTHESES = rf"\((?:{_CHAR}|\({_CHAR}{{0,200}}\)){{0,200}}\)"
_ADDRESS = rf"<(?:[^<>\n\\]|\\.){{0,2000}}>|(?!<)(?:{_CHAR}|{_PARENTHESES}){{1,2000}}"
_TITLE = r""""(?:[^"\\]|\\.){0,1000}"|'(?:[^'\\]|\\.){0,1000}'|\((?:[^()\\]|\\.){0,1000}\)"""
_REFERENCE_LABEL = r"\[((?:[^\[\]\\]|\\.){0,999})\]"
# What may follow a link's `[text]`: `(address "title")`, or `[label]`.
_INLINE = re.compile(rf"\(\s{{0,80}}(?:({_ADDRESS})(?:\s{{1,80}}(?:{_TITLE}))?\s{{0,80}})?\)")
_REFERENCE = re.compile(_REFERENCE_LABEL)
_DEFINITION = re.compile(rf"{_REFERENCE_LABEL}:\s*({_ADDRESS})(?:\s+(?:{_TITLE}))?[ \t]*(?:\n|\Z)")


def _unescaped(text: str) -> str:
    r"""The text with its backslash escapes and entities undone: `\*&amp;` gives `*&`."""
    return _ESCAPE_OR_ENTITY.sub(_decode, text)


def _decode(escape_or_entity: re.Match[str]) -> str:
    r"""The character for `\*`, `&#42;` or `&ast;`. An unknown or invisible entity stays as is."""
    source = escape_or_entity[0]
    if source.startswith("\\"):
        return source[1]
    char = unescape(source) if source.startswith("&#") else html5.get(source.removeprefix("&"), "")
    return char if char and (char.isprintable() or char == "\N{NO-BREAK SPACE}") else source


def _label_key(label: str) -> str:
    return " ".join(label.split()).casefold()


def read_definitions(paragraph: str, definitions: Definitions) -> int:
    """Add each `[label]: address` that opens a paragraph. Returns the offset after the last."""
    position = 0
    while match := _DEFINITION.match(paragraph, position):
        label, address = match.groups()
        if not label.strip() or label.startswith("^"):  # `[^1]: …` is a footnote
            break
        definitions.setdefault(_label_key(label), _bare_address(address))
        position = match.end()
    return position


def _address_after(
    text: str, start: int, end: int, definitions: Definitions
) -> tuple[str, int] | None:
    """If the `[…]` at `text[start:end]` is a link's text: its address, and where the link ends."""
    if inline := _INLINE.match(text, end):  # `[text](address "title")`
        return _bare_address(inline[1] or ""), inline.end()
    # `[text][label]` names its label. In `[text][]` and `[text]`, the text is the label.
    label = _REFERENCE.fullmatch(text, start, end)
    if reference := _REFERENCE.match(text, end):
        end = reference.end()
        if reference[1]:
            label = reference
    if label and _label_key(label[1]) in definitions:
        return definitions[_label_key(label[1])], end
    return None


def _bare_address(address: str) -> str:
    """A link's address without its angle brackets and escapes."""
    return _unescaped(address[1:-1] if address.startswith("<") else address)


def _trimmed_url(url: str) -> str:
    """A bare URL without the punctuation of the sentence around it.

    >>> _trimmed_url("https://example.org/a_(b)).")
    'https://example.org/a_(b)'
    """
    unopened = url.count(")") - url.count("(")
    end = len(url)
    while url[end - 1] in "?!.,:;*_~'" or (url[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= url[end] == ")"
    return url[:end]


# Emphasis: pairing the delimiter runs of `*`, `_` and `~`, by CommonMark's rules.

# Together these bound the depth of the tree, and the work for each run.
_MAX_RUN_LENGTH = 8
_MAX_OPEN = 16


@dataclass
class _Run:
    """A run of one mark. `unused` falls as its marks are paired with those of other runs."""

    mark: str
    length: int
    can_open: bool
    can_close: bool
    unused: int


_Token = Content | _Run


def _run_at(text: str, start: int, end: int) -> _Run | str:
    """The run of marks at `text[start:end]`, or just that text if it cannot make emphasis."""
    mark, length = text[start], end - start
    if length > _MAX_RUN_LENGTH or (mark == "~" and length != 2):  # only `~~` strikes through
        return text[start:end]
    before = text[start - 1] if start else " "
    after = text[end] if end < len(text) else " "
    can_open = _is_flanking(after, other_side=before)
    can_close = _is_flanking(before, other_side=after)
    if mark == "_" and can_open and can_close:  # as in snake_case, which is not emphasis
        can_open, can_close = _is_punctuation(before), _is_punctuation(after)
    return _Run(mark, length, can_open, can_close, unused=length)


def _is_flanking(char: str, other_side: str) -> bool:
    """CommonMark's flanking rule: whether a run between two characters attaches to `char`.

    It attaches to a letter, and never to a space. It attaches to punctuation only if no letter is
    on its other side, so the `*` opens emphasis in ` *(a)` but not in `x*(a)`.
    """
    if char.isspace():
        return False
    if unicodedata.east_asian_width(other_side) == "W":  # Chinese has no spaces around `**注意：**`
        return True
    return not _is_punctuation(char) or other_side.isspace() or _is_punctuation(other_side)


def _is_punctuation(char: str) -> bool:
    return unicodedata.category(char)[0] in "PS"  # Unicode's Punctuation and Symbol categories


def _with_emphasis(tokens: Iterable[_Token]) -> list[Content]:
    """The tokens with each pair of runs made into an element. Marks left over become text."""
    output: list[_Token] = []
    openers: list[tuple[int, _Run]] = []  # each with its index in `output`
    for token in tokens:
        if isinstance(token, _Run):
            if token.can_close:
                _close(token, output, openers)
            if token.can_open and token.unused:
                openers.append((len(output), token))
                del openers[:-_MAX_OPEN]  # keep only the latest
        output.append(token)
    return _as_content(output)


def _close(closer: _Run, output: list[_Token], openers: list[tuple[int, _Run]]) -> None:
    """Pair a run with the nearest openers that fit, and make an element of the output between.

    Each opener comes with its index in `output`. Both lists are changed in place.
    """
    for index in reversed(range(len(openers))):
        position, opener = openers[index]
        while closer.unused and opener.unused and _can_pair(opener, closer):
            count = min(2, opener.unused, closer.unused)  # two marks for `strong`, one for `em`
            opener.unused -= count
            closer.unused -= count
            children = _as_content(output[position + 1 :])
            output[position + 1 :] = [Element(_tag_of(closer.mark, count), children)]
            # Openers inside the new element can no longer pair, nor can this one if it is used up.
            del openers[index + 1 if opener.unused else index :]


def _can_pair(opener: _Run, closer: _Run) -> bool:
    """Whether two runs pair, by CommonMark's rule of three.

    If either run could both open and close, their lengths must not add up to a multiple of 3,
    unless both are. So in `*a**b**c*`, the first `*` does not pair with `**`.
    """
    if opener.mark != closer.mark:
        return False
    is_ambiguous = opener.can_close or closer.can_open
    if is_ambiguous and (opener.length + closer.length) % 3 == 0:
        return opener.length % 3 == 0
    return True


def _tag_of(mark: str, count: int) -> str:
    if mark == "~":
        return "del"
    return "strong" if count == 2 else "em"


def _as_content(tokens: list[_Token]) -> list[Content]:
    """The tokens with unused marks as text, and with neighbouring texts joined."""
    parts = (token.mark * token.unused if isinstance(token, _Run) else token for token in tokens)
    contents: list[Content] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        if not is_text:
            contents += group
        elif text := "".join(map(str, group)):
            contents.append(text)
    return contents


# Tokenizing.

# CommonMark would take marks out of `src/*/a/*.py`, `__init__.py` and `C:\me\.config`.
_IN_A_PATH = r"(?<=/)\*\*?(?=/|\.\w)|__[a-z]{1,30}__(?=\.\w|\()|(?<=\w)\\(?=\.\w)"
# Anything that may be markup. The lookahead lets the search pass quickly over plain words.
_MARK = re.compile(
    r"(?=[\\&\n*_~`<!\[\]h])"
    rf"(?:{_IN_A_PATH}"
    rf"|(?P<escape>{_ESCAPE}|{_ENTITY})"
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
_MIN_WRAPPED_LENGTH = 40  # a lower minimum, if the next line starts in lower case
# `**Why:**` or `Why: `. A line that starts with one never continues the line above.
_FIELD_LABEL = re.compile(r"\*\*[^*\n]{1,40}(?::\*\*|\*\*:)|\w{1,20}: ")
_MAX_OPEN_BRACKETS = 16


class _Bracket(NamedTuple):
    """A `[` or `![` that may start a link."""

    token_index: int
    offset: int  # of the `[` in the text
    is_image: bool


def opaque_spans(text: str) -> dict[int, int]:
    """The spans that hold no markup (code, comments, wikilinks), as start to end offset, in order.

    They do not nest, so code in a wikilink's label is not listed.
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
    """Splits a text into tokens. Each method that adds one returns the offset to continue from."""

    def __init__(self, text: str, line: int, definitions: Definitions) -> None:
        self._text = text
        self._first_line = line
        self._lines = LineCounter(text)
        self._definitions = definitions
        self._opaque_spans = opaque_spans(text)
        self._tokens: list[_Token] = []
        self._brackets: list[_Bracket] = []

    def read(self) -> list[Content]:
        position = 0
        while mark := _MARK.search(self._text, position):
            self._tokens.append(self._text[position : mark.start()])
            position = self._add_mark(mark)
        self._tokens.append(self._text[position:])
        return _with_emphasis(self._tokens)

    def _add_mark(self, mark: re.Match[str]) -> int:
        start, end = mark.span()
        if start in self._opaque_spans:
            return self._add_opaque_span(start)
        match mark.lastgroup:
            case "escape":
                self._tokens.append(_unescaped(mark[0]))
            case "line_end":
                self._tokens.append(self._line_end(start, end))
            case "run":
                self._tokens.append(_run_at(self._text, start, end))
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
                url = _trimmed_url(mark[0])
                self._tokens.append(Element("link", [url], value=url))
                return start + len(url)
            case _:
                self._tokens.append(mark[0])
        return end

    def _add_opaque_span(self, start: int) -> int:
        end = self._opaque_spans[start]
        source = self._text[start:end]
        if source.startswith("`"):
            self._tokens.append(Element("code", [_code_in(source)]))
        elif source.startswith("<"):
            self._tokens.append(Element("comment", [source]))
        else:
            self._tokens.append(Element("wikilink", [source], value=source[2:-2]))
        return end

    def _line_end(self, start: int, end: int) -> Element:
        """A `wrap` (shown as a space) if the line looks wrapped to fit a width, and else a `br`."""
        line_start = self._text.rfind("\n", 0, start) + 1
        above = self._text[line_start : end - 1]  # the line that ends here, without its newline
        is_forced = above.endswith(("  ", "\\"))  # markdown's two ways to force a break
        is_mid_sentence = self._text[end : end + 1].islower() and len(above) >= _MIN_WRAPPED_LENGTH
        looks_wrapped = is_mid_sentence or len(above) in _WRAPPED_LENGTHS
        is_wrapped = looks_wrapped and not is_forced and not _FIELD_LABEL.match(self._text, end)
        line = self._first_line + self._lines.line_at(end) - 1
        return Element("wrap" if is_wrapped else "br", [" "], line)

    def _open_bracket(self, mark: re.Match[str]) -> int:
        """At a `[` or `![`: remember it, since a later `]` may make it a link or an image."""
        offset = mark.end() - 1  # of the `[`
        if offset in self._opaque_spans:  # `![[note]]` is a wikilink, and no image
            self._tokens.append("!")
            return offset
        self._brackets.append(_Bracket(len(self._tokens), offset, is_image=mark[0] == "!["))
        del self._brackets[:-_MAX_OPEN_BRACKETS]
        self._tokens.append(mark[0])
        return mark.end()

    def _close_bracket(self, end: int) -> int:
        """At a `]`: if an address follows, turn the tokens since its `[` into a link or image."""
        found = None
        if self._brackets:
            bracket = self._brackets.pop()
            found = _address_after(self._text, bracket.offset, end, self._definitions)
        if not found:
            self._tokens.append("]")
            return end
        address, end = found
        children = _with_emphasis(self._tokens[bracket.token_index + 1 :])
        if bracket.is_image:
            element = Element("image", [plain_text(children)], value=address)
        else:
            element = Element("link", _without_links(children), value=address)
            # Links cannot nest, so of the outer brackets only those of images stay open.
            self._brackets = [outer for outer in self._brackets if outer.is_image]
        self._tokens[bracket.token_index :] = [element]
        return end


def _without_links(contents: list[Content]) -> list[Content]:
    """A link's contents, with any URL or wikilink inside them turned into plain text."""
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
