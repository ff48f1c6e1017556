"""Comparing always-loaded text with what earlier imports brought.

Sections that stay in boot are joined into one node, so they cannot be told by their `import_id`.
They are compared with the archived originals instead, a paragraph or a list item at a time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.edits.importing.source import ImportSource
from otto.graph.frontmatter import body_of
from otto.graph.markdown import prose_of_mdx
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.text import one_line

# Where a heading, a list item or a paragraph starts, or a heading ends. Code is blanked out.
_BOUNDARY = re.compile(r"(?m)^(?=#{1,6} |[-*+] |\d+[.)] )|(?<=\n\n)(?=[^\s\0])|^#{1,6} .*\n")


class _Item(NamedTuple):
    """A paragraph or a list item. It means something else under another heading or lead-in."""

    heading: str
    lead_in: str
    text: str

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(map(one_line, self))


class EarlierImports:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._in_boot = [node for node in graph.always_loaded if "imported_from" in node.fields]
        # If the owner has removed all that was imported into boot, an import brings it again.
        originals = [node for node in graph.tier("archive") if self._in_boot and _is_original(node)]
        self._items: dict[str, list[_Item]] = {}  # by source path
        for node in originals:
            items = self._items.setdefault(node.text_of("imported_from"), [])
            items += _items_of(body_of(graph.text(node)))
        self._keys = {item.key for items in self._items.values() for item in items}

    def new_part(self, text: str) -> str:
        """The items that no earlier import had, each under its heading and its lead-in."""
        items = list(_items_of(body_of(text))) if self._keys else []
        new = [item for item in items if item.key not in self._keys]
        if len(new) == len(items):
            return text
        parts, heading, lead_in = [], "", ""
        for item in new:
            if item.heading != heading:
                parts.append(f"\n{item.heading}")
            if (item.heading, item.lead_in) != (heading, lead_in):
                parts.append(item.lead_in)
            parts.append(item.text)
            heading, lead_in = item.heading, item.lead_in
        return "".join(parts)

    def outdated(self, source: ImportSource) -> Iterator[tuple[Node, str]]:
        """What boot still says, though the source has dropped it from a section that it keeps."""
        texts = [(node, one_line(self._graph.text(node))) for node in self._in_boot]
        for file in source.files:
            if not (file.is_loaded and file.node.path in self._items):
                continue
            present = {item.key for item in _items_of(body_of(file.text))}
            headings = {key[0] for key in present}
            for key in dict.fromkeys(item.key for item in self._items[file.node.path]):
                heading, _, words = key
                if words and heading in headings and key not in present:
                    yield from ((node, words) for node, text in texts if words in text)


def _is_original(node: Node) -> bool:
    return node.is_copy and "imported_from" in node.fields


def _items_of(text: str) -> Iterator[_Item]:
    """A heading is also an item with no text, so that one with nothing under it is compared."""
    cuts = [found.end() for found in _BOUNDARY.finditer(prose_of_mdx(text))]
    heading = lead_in = ""
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        part = text[start:end]
        if re.match(r"#{1,6} ", part):
            heading, lead_in = part, ""
            yield _Item(heading, "", "")
        elif part.rstrip("*\n ").endswith(":") and not re.match(r"[-*+] ", part):
            lead_in = part
            yield _Item(heading, lead_in, "")
        elif part.strip():
            if not re.match(r"[-*+] |\d+[.)] ", part):
                lead_in = ""
            yield _Item(heading, lead_in, part)
