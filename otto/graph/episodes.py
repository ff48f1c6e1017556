"""Whether a new version of a record still says all that the old one said."""

from __future__ import annotations

import re

from otto.graph.graph import Graph
from otto.graph.node import NodeInfo
from otto.text.decoding import REPLACEMENT
from otto.text.frontmatter import body_of, body_offset
from otto.text.lines import line_at
from otto.text.secrets import MASK, mask

_GAP = "\0"  # replaces each _FIXABLE part; decoded text never has it
# What an edit of a record may change: a link's target, a secret, a word with an invalid byte, and a
# merge conflict with both its sides.
_FIXABLE = (
    rf"\[\[[^\[\]|\n]+(?:\]\]|\|)|\]\([^()\n]*\)|{re.escape(MASK)}"
    rf"|(?<!\w)\w*{REPLACEMENT}[\w{REPLACEMENT}]*"
    r"|(?m:^<{7}(?: .*)?\n(?:(?!<{7}).*\n)*?>{7}.*|^(?:<{7}|={7}|>{7})(?: .*)?$)"
)


def is_episode(graph: Graph, node: NodeInfo) -> bool:
    """Whether the node is an episode, or was one until `mv` retired it to the archive."""
    if node.tier == "archive":  # `mv` keeps the old path as an alias
        return any(graph.layout.tier_of(alias) == "episode" for alias in node.list_of("aliases"))
    return node.tier == "episode"


def first_loss(old: str, new: str) -> tuple[int, str] | None:
    """The number and text of the first line of the old body that the new body lacks, or None.

    The old words must all be in the new body, in order, except for the `_FIXABLE` parts: link
    targets, secrets, garbled words and merge conflicts. Text may be added between lines.
    """
    if old == new:
        return None
    old = mask(old)
    body_start = body_offset(old)
    # Each fixable part becomes a gap. Its line ends stay, so that the line numbers do.
    required = re.sub(_FIXABLE, lambda part: _GAP + "\n" * part[0].count("\n"), old[body_start:])
    new_words = _normalized(mask(body_of(new)))
    position = 0
    for number, line in enumerate(required.split("\n"), line_at(old, body_start)):
        for piece in map(_normalized, line.split(_GAP)):
            if piece.isspace():
                continue
            position = new_words.find(piece, position)
            if position < 0:
                return number, old.split("\n")[number - 1].strip()
            position += len(piece) - 1  # its last space is the next piece's first
    return None


def _normalized(text: str) -> str:
    """Words and punctuation, evenly spaced, without brackets: `see [[a]].` gives ` see a . `."""
    words = re.findall(r"\w+|[^\w\s\[\]`]", text)
    return f" {' '.join(words)} "
