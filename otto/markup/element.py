"""The tree that markdown is parsed into."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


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


def plain_text(contents: Iterable[Content]) -> str:
    """The text without its formatting."""
    return "".join(
        content if isinstance(content, str) else plain_text(content.children)
        for content in contents
    )
