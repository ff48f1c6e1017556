"""The node that a file's bytes make in a layout, and the files that make none."""

from __future__ import annotations

import re

from otto.catalog.foreign import read_foreign
from otto.catalog.node import Node, unreadable_node
from otto.catalog.reading import read_node
from otto.layouts.layout import Layout
from otto.text.decoding import NotText
from otto.text.faults import UNCLOSED

# Lower down, `agents.md` or `claude.md` in small letters is more likely a note.
_PAPERWORK = r"""(?x)
    (?: (?:.*/)? (?i:readme|licen[sc]e|changelog|contributing)
      | (?:.*/)? (?:AGENTS|CLAUDE|GRAPH|_TRIPWIRES|_REVIEW)
      | (?i:agents|claude) )
    (?: \.local | [._-][a-z]{2} (?:[_-][A-Za-z]{2,4})? )? (?i:\.md)
"""


def node_of(layout: Layout, path: str, data: bytes) -> Node:
    """The node for a file. Bytes that are not text make a node that has only that fault."""
    try:
        if layout.is_ours:
            return read_node(path, layout.tier_of(path), data)
        return read_foreign(layout, path, data)
    except NotText as error:
        return unreadable_node(path, layout.tier_of(path), str(error))


def is_paperwork(node: Node) -> bool:
    """Whether a file is about the folder, as a README is, and has no `name` to make it a node."""
    if node.named or not re.fullmatch(_PAPERWORK, node.path):
        return False
    # Frontmatter that cannot be read may well carry a name.
    return not node.failed_on("name") and all(fault.kind != UNCLOSED for fault in node.faults)
