"""A node's text as the page's script takes it: a tree in JSON, with every link followed."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from otto.commands.viewer.blocks import parse_markdown
from otto.commands.viewer.inline import Content, Element, plain_text
from otto.graph.graph_set import GraphSet
from otto.graph.outside_links import resolves
from otto.text.display import printable, printable_line
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.links import (
    beside,
    foreign_target,
    is_dendron_note,
    is_label_first,
    split_target,
    unquote,
)
from otto.text.sections import slug

# Where the links in a node lead, within the page.

# What Dendron adds to `#setup`, as in `#setup,1:#usage`: lines to skip, and where to stop.
_DENDRON_RANGE = re.compile(r",\d+(?::#.*)?$|:#.*")


class Destination(NamedTuple):
    """A node's path, and the `anchor_of` one of its headings or blocks, or nothing."""

    path: str
    anchor: str

    @property
    def shown_path(self) -> str:
        return printable(self.path)


def anchor_of(title: str) -> str:
    """What every spelling of a heading shares: `What's new` and `whats-new` give `whatsnew`."""
    return slug(title, max_bytes=2000).replace("-", "")


class NodeLinks:
    """Follows the links of the node at `path`, which may be in a lobe."""

    def __init__(self, graphs: GraphSet, path: str) -> None:
        self._graphs = graphs
        self._path = path
        self._node = graphs.nodes[path]
        self._prefix, self._owner = graphs.owner_of(path)
        self._checked = set(self._node.links)

    def target_and_label(self, inside: str) -> tuple[str, str]:
        """For what is between double brackets: the target, and the text to show for it."""
        first, _, second = inside.replace("\\|", "|").partition("|")
        first, second = first.strip(), second.strip()
        if self._owner.layout.is_strict:
            return first, second or first
        in_dendron = is_dendron_note(self._node.fields)
        target = foreign_target(first, second, in_dendron)
        if is_label_first(second, in_dendron):
            return target, first
        return target, second or first

    def follow_wikilink(self, target: str) -> Destination | None:
        name, part = split_target(target.partition("|")[0])
        part = _DENDRON_RANGE.sub("", part)
        anchor = anchor_of(re.split("[#^]", part)[-1])  # the last of `#Setup#Linux`
        if not name:
            return Destination(self._path, anchor)
        if found := self._owner.names.find(target, self._node.path):
            is_in_name = found[0].name == target  # as in `[[C# tips]]`
            return Destination(self._prefix + found[0].path, "" if is_in_name else anchor)
        if self._graphs.main.lobe_paths and resolves(self._owner, target, self._node):
            path = self._find_in_lobes(target)
            return Destination(path, anchor) if path else None
        return None

    def is_dead(self, target: str) -> bool:
        """Whether `validate` checks this wikilink, and finds that it leads nowhere."""
        return target in self._checked and not resolves(self._owner, target, self._node)

    def follow_address(self, address: str) -> Destination | None:
        """Where a markdown link leads, if that is to a node."""
        file, _, part = map(unquote, address.partition("#"))
        anchor = anchor_of(part)
        if not file:
            return Destination(self._path, anchor)
        if not file.lower().endswith(".md") or ":" in file:
            return None
        if linked := self._owner.links.linked_file(file, self._node):
            return Destination(self._prefix + linked.path, anchor)
        path = beside(self._path, file)
        return Destination(path, anchor) if path in self._graphs.nodes else None

    def _find_in_lobes(self, target: str) -> str | None:
        """The path of the node, in any lobe, that a wikilink means."""
        for prefix, lobe in self._graphs.by_prefix.items():
            for spelling in (target, beside(self._path, target)):
                if found := lobe.names.find(spelling.removeprefix(prefix)):
                    return prefix + found[0].path
        return None


# A node's text as the page's script takes it: a tree in JSON, with every link followed.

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
