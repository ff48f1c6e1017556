"""Reading the addresses of markdown links: inline, by reference, and bare."""

from __future__ import annotations

import re
from html import unescape
from html.entities import html5

Definitions = dict[str, str]  # each address, by the `key_of` its label

ESCAPE = r"\\[!-/:-@\[-`{-~]"
ENTITY = r"&(?:\#[0-9]{1,7}|\#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"
_ESCAPE_OR_ENTITY = re.compile(f"{ESCAPE}|{ENTITY}")

# Every repeat is bounded, so that a text full of unclosed links is still read in linear time.
_CHAR = r"(?:[^\s()\\]|\\.)"
_PARENTHESES = rf"\((?:{_CHAR}|\({_CHAR}{{0,200}}\)){{0,200}}\)"
_ADDRESS = rf"<(?:[^<>\n\\]|\\.){{0,2000}}>|(?!<)(?:{_CHAR}|{_PARENTHESES}){{1,2000}}"
_TITLE = r""""(?:[^"\\]|\\.){0,1000}"|'(?:[^'\\]|\\.){0,1000}'|\((?:[^()\\]|\\.){0,1000}\)"""
_LABEL = r"\[((?:[^\[\]\\]|\\.){0,999})\]"
_INLINE = re.compile(rf"\(\s{{0,80}}(?:({_ADDRESS})(?:\s{{1,80}}(?:{_TITLE}))?\s{{0,80}})?\)")
_REFERENCE = re.compile(_LABEL)
_DEFINITION = re.compile(rf"{_LABEL}:\s*({_ADDRESS})(?:\s+(?:{_TITLE}))?[ \t]*(?:\n|\Z)")


def decoded(text: str) -> str:
    r"""The text with its backslash escapes and entities undone: `\*&amp;` gives `*&`."""
    return _ESCAPE_OR_ENTITY.sub(_decode, text)


def _decode(match: re.Match[str]) -> str:
    if match[0].startswith("\\"):
        return match[0][1]
    name = match[0][1:]
    char = unescape(match[0]) if name.startswith("#") else html5.get(name, "")
    # An entity for a character that cannot be seen stays as it is written.
    return char if char and (char.isprintable() or char == "\xa0") else match[0]


def key_of(label: str) -> str:
    """What all the spellings of a reference's label share."""
    return " ".join(label.split()).casefold()


def read_definitions(paragraph: str, definitions: Definitions) -> int:
    """Add each `[label]: address` that opens a paragraph. Returns the offset after the last."""
    position = 0
    while match := _DEFINITION.match(paragraph, position):
        if not match[1].strip() or match[1].startswith("^"):  # `[^1]: …` is a footnote
            break
        definitions.setdefault(key_of(match[1]), _unwrapped(match[2]))
        position = match.end()
    return position


def address_after(
    text: str, start: int, end: int, definitions: Definitions
) -> tuple[str, int] | None:
    """If the `[…]` at `text[start:end]` is a link's text: its address, and where the link ends."""
    if inline := _INLINE.match(text, end):
        return _unwrapped(inline[1] or ""), inline.end()
    label = _REFERENCE.fullmatch(text, start, end)
    if reference := _REFERENCE.match(text, end):
        end = reference.end()
        if reference[1]:
            label = reference
    if label and key_of(label[1]) in definitions:
        return definitions[key_of(label[1])], end
    return None


def _unwrapped(address: str) -> str:
    return decoded(address[1:-1] if address.startswith("<") else address)


def trimmed_url(url: str) -> str:
    """A bare URL without the punctuation of the sentence around it.

    >>> trimmed_url("https://example.org/a_(b)).")
    'https://example.org/a_(b)'
    """
    unopened = url.count(")") - url.count("(")
    end = len(url)
    while url[end - 1] in "?!.,:;*_~'" or (url[end - 1] == ")" and unopened > 0):
        end -= 1
        unopened -= url[end] == ")"
    return url[:end]
