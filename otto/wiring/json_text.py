"""Changing the value of a JSON text, and keeping its comments and the layout of what stays."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = r'(?s)"(?:[^"\\]|\\.)*"|(//[^\n]*|/\*.*?\*/)'
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object, or an element of a list, which has no key."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """The text with spaces in place of each comment, so that everything keeps its position."""

    def blanked(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0]

    return re.sub(_STRING_OR_COMMENT, blanked, text)


def with_value(text: str, value: Any) -> str:
    """A valid JSON text, with LF line ends, changed so that it holds this value."""
    editor = _Editor(text)
    start = editor.skip(0)
    old, end = _DECODER.raw_decode(editor.plain, start)
    root = _Item(None, old, start, start, end)
    return text[:start] + editor.text_for(root, value, "\n") + text[end:]


class _Editor:
    """A `margin` is the line end and the indentation before an item."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.plain = without_comments(text)
        indent = re.search(r'\n([ \t]+)"', text)
        self._indent = indent[1] if indent else "  "

    def skip(self, position: int) -> int:
        """The position of the next key, value or bracket."""
        while self.plain[position] in " \t\r\n,:":
            position += 1
        return position

    def text_for(self, item: _Item, new: Any, margin: str) -> str:
        """The text of an item's value once that is `new`."""
        old_text = self._text[item.value_start : item.end]
        if item.value == new:
            return old_text
        if isinstance(new, dict | list) and type(new) is type(item.value):
            return old_text[0] + self._content(item, new, margin) + old_text[-1]
        comments = self._comments(item.value_start, item.end)
        return margin.join([*comments, self._dump(new, margin)])

    def _content(self, container: _Item, new: dict[str, Any] | list[Any], margin: str) -> str:
        """What is between a container's brackets: the items that stay, then those that are new."""
        inner = margin + self._indent
        wanted: list[tuple[str | None, Any]] = [(None, value) for value in new]
        if isinstance(new, dict):
            wanted = list(new.items())
        pieces = []
        left_over = ""  # the comments of the items that go
        position = container.value_start + 1
        for item in self._items(container):
            gap = self._gap(position, item.start)
            position = item.end
            if isinstance(new, dict):
                stays = item.key in new
                value = new.get(item.key or "")
            else:
                stays = wanted[:1] == [(None, item.value)]
                value = item.value
            if stays:
                wanted.remove((item.key, value))
                lead = _after(left_over, gap, inner) + self._text[item.start : item.value_start]
                pieces.append(lead + self.text_for(item, value, inner))
                left_over = ""
            else:
                before = _after(left_over, gap, inner).rstrip()
                left_over = inner.join([before, *self._comments(item.start, item.end)])
        tail = _after(left_over, self._gap(position, container.end - 1), margin)
        for key, value in wanted:
            label = "" if key is None else f"{self._dump(key, inner)}: "
            pieces.append(tail.rstrip() + inner + label + self._dump(value, inner))
            tail = margin
        return ",".join(pieces) + tail

    def _items(self, container: _Item) -> Iterator[_Item]:
        start = self.skip(container.value_start + 1)
        while start < container.end - 1:
            key, value_start = None, start
            if isinstance(container.value, dict):
                key, key_end = _DECODER.raw_decode(self.plain, start)
                value_start = self.skip(key_end)
            value, end = _DECODER.raw_decode(self.plain, value_start)
            yield _Item(key, value, start, value_start, end)
            start = self.skip(end)

    def _gap(self, start: int, end: int) -> str:
        """The space and the comments between two items, without their comma."""
        comma = self.plain.find(",", start, end)
        if comma < 0:
            return self._text[start:end]
        return self._text[start:comma] + self._text[comma + 1 : end]

    def _comments(self, start: int, end: int) -> list[str]:
        return [*filter(None, re.findall(_STRING_OR_COMMENT, self._text[start:end]))]

    def _dump(self, value: Any, margin: str) -> str:
        return json.dumps(value, indent=self._indent, ensure_ascii=False).replace("\n", margin)


def _after(comments: str, gap: str, margin: str) -> str:
    """A gap after some comments, of which the last may run to the end of its line."""
    if comments and not gap.startswith("\n"):
        return comments + margin + gap.lstrip()
    return comments + gap
