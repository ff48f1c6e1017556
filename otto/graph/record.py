"""Whether a new version of a record still says all that the old one said."""

from __future__ import annotations

import re

from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.text.frontmatter import body_of, body_offset
from otto.text.lines import line_at
from otto.text.secrets import MASK, mask

# What may be mended: a link's target, a secret, and a conflict with both its sides.
_MENDABLE = (
    rf"\[\[[^\[\]|\n]+(?:\]\]|\|)|\]\([^()\n]*\)|{re.escape(MASK)}"
    r"|(?m:^<{7}(?: .*)?\n(?:(?!<{7}).*\n)*?>{7}.*|^(?:<{7}|={7}|>{7})(?: .*)?$)"
)


def is_episode(graph: Graph, node: Node) -> bool:
    """Whether the node is an episode, or was one until `mv` retired it to the archive."""
    former = map(graph.layout.tier_of, node.list_of("aliases")) if node.tier == "archive" else ()
    return node.tier == "episode" or "episode" in former


def first_loss(old: str, new: str) -> tuple[int, str] | None:
    """The number and text of the first line of the old body that the new body has lost."""
    if old == new:
        return None
    old = mask(old)
    start = body_offset(old)
    kept = re.sub(_MENDABLE, lambda found: "\0" + "\n" * found[0].count("\n"), old[start:])
    haystack, at = _words(mask(body_of(new))), 0
    for number, line in enumerate(kept.split("\n"), line_at(old, start)):
        for piece in map(_words, line.split("\0")):
            if piece.strip() and (at := haystack.find(piece, at)) < 0:
                return number, old.split("\n")[number - 1].strip()
            at += len(piece) - 1 if piece.strip() else 0
    return None


def _words(text: str) -> str:
    """The words and marks, spaced evenly, so that wrapping a line or linking a word loses none."""
    words = re.findall(r"\w+|[^\w\s\[\]`]", text)
    return f" {' '.join(words)} "
