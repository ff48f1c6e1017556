"""A node's text as the page's script takes it: a tree in JSON, with every link followed."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from otto.markup.document import parse_markdown
from otto.markup.element import Content, Element, plain_text
from otto.text.display import printable_line
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.viewer.links import Destination, NodeLinks, anchor_of

Tree = str | list[Any]  # a text, or `[tag, properties, *children]`

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_WEB_ADDRESS = re.compile(r"(?i)https?://[^/\s]|mailto:\S")
_BLOCK_ID = re.compile(r"\^([\w-]{1,80})\Z")


class Body:
    """`json` has the blocks of a text, and `linked` the paths of the nodes that they link to."""

    def __init__(self, text: str, links: NodeLinks | None = None) -> None:
        self._links = links
        self._heading_counts: Counter[str] = Counter()
        self.linked: list[str] = []
        text = "\n".join(map(printable_line, text.split("\n")))
        start = body_offset(text)
        blocks = parse_markdown(text[start:], line_at(text, start))
        self.frontmatter = text[:start].rstrip("\n")
        self.json = json.dumps(self._trees(blocks), ensure_ascii=False, separators=(",", ":"))

    def _trees(self, contents: list[Content]) -> list[Tree]:
        return [item if isinstance(item, str) else self._tree(item) for item in contents]

    def _tree(self, element: Element) -> Tree:
        if element.tag == "wikilink":
            return self._wikilink(element)
        if element.tag in ("link", "image"):
            return self._link(element)
        anchor = self._anchor(element)
        properties = {"line": element.line, "value": element.value, "anchor": anchor}
        given = {name: value for name, value in properties.items() if value}
        return [element.tag, given, *self._trees(element.children)]

    def _wikilink(self, element: Element) -> Tree:
        """One that leads to no node keeps its brackets, whether it is dead or leaves the page."""
        source = plain_text(element.children)
        if not self._links:
            return source
        target, label = self._links.target_and_label(element.value)
        if destination := self._links.follow_wikilink(target):
            return self._node_link(destination, [label])
        return ["dead", {}, source] if self._links.is_dead(target) else source

    def _link(self, element: Element) -> Tree:
        """Only a node or a web address can be clicked. An image is never loaded."""
        address = element.value
        label = self._trees(element.children if plain_text(element.children) else [address])
        if element.tag == "image":
            label = [["image", {}, *label]]
        if _WEB_ADDRESS.match(address):
            return ["web", {"value": address}, *label]
        if self._links and (destination := self._links.follow_address(address)):
            return self._node_link(destination, label)
        return ["elsewhere", {"value": address}, *label]

    def _node_link(self, destination: Destination, label: list[Tree]) -> Tree:
        self.linked.append(destination.path)
        return ["node", {"value": destination.shown_path, "anchor": destination.anchor}, *label]

    def _anchor(self, element: Element) -> str:
        """What a link may call this block: a heading by its title, and a paragraph by its `^id`.

        As on GitHub, the second heading `Setup` is `setup-1`.
        """
        if element.tag in _HEADINGS:
            anchor = anchor_of(plain_text(element.children))
            earlier = self._heading_counts[anchor]
            self._heading_counts[anchor] += 1
            return f"{anchor}{earlier or ''}"
        last = element.children[-1] if element.tag == "p" and element.children else None
        if isinstance(last, str) and "^" in last and (block_id := _BLOCK_ID.search(last)):
            return anchor_of(block_id[1])
        return ""
