"""Where the links in a node lead, within the page."""

from __future__ import annotations

import re
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.graph.reach import resolves
from otto.text.dialects import foreign_target, is_dendron_note, is_label_first
from otto.text.display import printable
from otto.text.links import beside, split_target, unquote
from otto.text.sections import slug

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

    def __init__(self, graph: Graph, path: str) -> None:
        self._graph = graph
        self._path = path
        self._node = graph.nodes_with_lobes[path]
        self._prefix, self._home = graph.home_of(path)
        self._checked = set(self._node.links)

    def target_and_label(self, inside: str) -> tuple[str, str]:
        """For what is between double brackets: the target, and the text to show for it."""
        first, _, second = inside.replace("\\|", "|").partition("|")
        first, second = first.strip(), second.strip()
        if self._home.layout.is_ours:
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
        if found := self._home.names.find(target, self._node.path):
            is_in_name = found[0].name == target  # as in `[[C# tips]]`
            return Destination(self._prefix + found[0].path, "" if is_in_name else anchor)
        if self._graph.lobe_paths and resolves(self._home, target, self._node):
            path = self._find_in_lobes(target)
            return Destination(path, anchor) if path else None
        return None

    def is_dead(self, target: str) -> bool:
        """Whether `validate` checks this wikilink, and finds that it leads nowhere."""
        return target in self._checked and not resolves(self._home, target, self._node)

    def follow_address(self, address: str) -> Destination | None:
        """Where a markdown link leads, if that is to a node."""
        file, _, part = map(unquote, address.partition("#"))
        anchor = anchor_of(part)
        if not file:
            return Destination(self._path, anchor)
        if not file.lower().endswith(".md") or ":" in file:
            return None
        if linked := self._home.links.linked_file(file, self._node):
            return Destination(self._prefix + linked.path, anchor)
        path = beside(self._path, file)
        return Destination(path, anchor) if path in self._graph.nodes_with_lobes else None

    def _find_in_lobes(self, target: str) -> str | None:
        """The path of the node, in any lobe, that a wikilink means."""
        for prefix, lobe in self._graph.with_lobes():
            for spelling in (target, beside(self._path, target)):
                if found := lobe.names.find(spelling.removeprefix(prefix)):
                    return prefix + found[0].path
        return None
