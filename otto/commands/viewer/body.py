"""A node's text as a JSON tree for the page's script, with every link resolved."""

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

_Tree = str | list[Any]  # a text, or `[tag, properties, *children]`

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_WEB_ADDRESS = re.compile(r"(?i)https?://[^/\s]|mailto:\S")
_BLOCK_ID = re.compile(r"\^([\w-]{1,80})\Z")  # the `^id` that may end a paragraph
# What Dendron adds to `#setup`, as in `#setup,1:#usage`: lines to skip, and where to stop.
_DENDRON_RANGE = re.compile(r",\d+(?::#.*)?$|:#.*")


class _Destination(NamedTuple):
    """Where a link leads. `anchor` identifies a heading or a block of the node, or is empty."""

    path: str
    anchor: str


class NodeLinks:
    """Resolves the links of the node at `path`, which may be in a lobe."""

    def __init__(self, graphs: GraphSet, path: str) -> None:
        self._graphs = graphs
        self._path = path
        self._node = graphs.nodes[path]
        self._prefix, self._owner = graphs.owner_of(path)
        self._validated_targets = set(self._node.links)

    def target_and_label(self, inside: str) -> tuple[str, str]:
        """Split the text between a wikilink's brackets into its target and the label to show."""
        first, _, second = inside.replace("\\|", "|").partition("|")
        first, second = first.strip(), second.strip()
        if self._owner.layout.is_strict:  # Otto's own layout, where it is always `[[target|label]]`
            return first, second or first
        in_dendron = is_dendron_note(self._node.fields)
        target = foreign_target(first, second, in_dendron)
        if is_label_first(second, in_dendron):
            return target, first
        return target, second or first

    def resolve_wikilink(self, target: str) -> _Destination | None:
        """The node and anchor that a target such as `deploy#Steps` leads to, or None."""
        name, fragment = split_target(target.partition("|")[0])
        fragment = _DENDRON_RANGE.sub("", fragment)  # `setup,1:#usage` becomes `setup`
        anchor = _anchor_of(re.split("[#^]", fragment)[-1])  # the last of `#Setup#Linux`
        if not name:  # `[[#Steps]]` is within this node
            return _Destination(self._path, anchor)
        if found := self._owner.names.find(target, self._node.path):
            is_in_name = found[0].name == target  # as in `[[C# tips]]`
            return _Destination(self._prefix + found[0].path, "" if is_in_name else anchor)
        if self._graphs.main.lobe_paths and resolves(self._owner, target, self._node):
            path = self._find_in_lobes(target)
            return _Destination(path, anchor) if path else None
        return None

    def is_dead(self, target: str) -> bool:
        """Whether `validate` checks this wikilink, and finds that it leads nowhere."""
        return target in self._validated_targets and not resolves(self._owner, target, self._node)

    def resolve_address(self, address: str) -> _Destination | None:
        """Where a markdown link leads, if that is to a node."""
        file, _, fragment = map(unquote, address.partition("#"))
        anchor = _anchor_of(fragment)
        if not file:
            return _Destination(self._path, anchor)
        if not file.lower().endswith(".md") or ":" in file:  # a `:` marks a URL or a drive
            return None
        if linked := self._owner.links.linked_file(file, self._node):
            return _Destination(self._prefix + linked.path, anchor)
        path = beside(self._path, file)
        return _Destination(path, anchor) if path in self._graphs.nodes else None

    def _find_in_lobes(self, target: str) -> str | None:
        """The path of a node in any lobe that the target names, as is or relative to this node."""
        for prefix, lobe in self._graphs.by_prefix.items():
            for candidate in (target, beside(self._path, target)):
                if found := lobe.names.find(candidate.removeprefix(prefix)):
                    return prefix + found[0].path
        return None


class Body:
    """`json` has the blocks of a text, and `linked` the paths of the nodes that they link to."""

    def __init__(self, text: str, links: NodeLinks | None = None) -> None:
        """Parse the text. With no `links` to resolve them, nothing in it links to a node."""
        self._links = links
        self._heading_counts: Counter[str] = Counter()
        self.linked: list[str] = []
        text = "\n".join(map(printable_line, text.split("\n")))
        start = body_offset(text)
        blocks = parse_markdown(text[start:], line_at(text, start))
        self.frontmatter = text[:start].rstrip("\n")
        self.json = json.dumps(self._trees(blocks), ensure_ascii=False, separators=(",", ":"))

    def _trees(self, contents: list[Content]) -> list[_Tree]:
        return [item if isinstance(item, str) else self._tree(item) for item in contents]

    def _tree(self, element: Element) -> _Tree:
        if element.tag == "wikilink":
            return self._wikilink(element)
        if element.tag in ("link", "image"):
            return self._link(element)
        anchor = self._anchor(element)
        properties = {"line": element.line, "value": element.value, "anchor": anchor}
        given = {name: value for name, value in properties.items() if value}
        return [element.tag, given, *self._trees(element.children)]

    def _wikilink(self, element: Element) -> _Tree:
        """A link to the node. If there is none, its `[[source]]`, tagged `dead` if it is broken."""
        source = plain_text(element.children)
        if not self._links:
            return source
        target, label = self._links.target_and_label(element.value)
        if destination := self._links.resolve_wikilink(target):
            return self._node_link(destination, [label])
        return ["dead", {}, source] if self._links.is_dead(target) else source

    def _link(self, element: Element) -> _Tree:
        """A link or image, tagged `web`, `node` or (not clickable) `elsewhere`. No image loads."""
        address = element.value
        label = self._trees(element.children if plain_text(element.children) else [address])
        if element.tag == "image":
            label = [["image", {}, *label]]
        if _WEB_ADDRESS.match(address):
            return ["web", {"value": address}, *label]
        if self._links and (destination := self._links.resolve_address(address)):
            return self._node_link(destination, label)
        return ["elsewhere", {"value": address}, *label]

    def _node_link(self, destination: _Destination, label: list[_Tree]) -> _Tree:
        self.linked.append(destination.path)
        return [
            "node",
            {"value": printable(destination.path), "anchor": destination.anchor},
            *label,
        ]

    def _anchor(self, element: Element) -> str:
        """A block's anchor, if any: from a heading's title, or from a paragraph's `^id`.

        A second heading `Setup` gets `setup1`, which is what GitHub's `#setup-1` normalises to.
        """
        if element.tag in _HEADINGS:
            anchor = _anchor_of(plain_text(element.children))
            earlier = self._heading_counts[anchor]
            self._heading_counts[anchor] += 1
            return f"{anchor}{earlier or ''}"
        last = element.children[-1] if element.tag == "p" and element.children else None
        if isinstance(last, str) and "^" in last and (block_id := _BLOCK_ID.search(last)):
            return _anchor_of(block_id[1])
        return ""


def _anchor_of(title: str) -> str:
    """A heading's normalised anchor: `What's new` and `whats-new` both give `whatsnew`."""
    return slug(title, max_bytes=2000).replace("-", "")
