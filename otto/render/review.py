"""_REVIEW.md: the nodes that have been silent longest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

from otto.graph.files import read_generated
from otto.graph.layouts import REVIEW, SHELF
from otto.graph.model import Graph
from otto.graph.node import Node
from otto.graph.text import printable, tokens_of
from otto.render.index import tripwire
from otto.store.generated import SIGNATURE

_HEADER = (
    f"# {REVIEW} — {SIGNATURE}. Answer each with `otto review NAME keep|demote|stand-down`, "
    "`otto edit` or `otto rm`."
)
# The second form of entry is that of other Ottos.
_ENTRY = r"(?m)^- .*?(?:\[\[([^\[\]\n]+)\]\]|\*\*([^*\n]+)\*\*).*"


def rent_of(node: Node) -> int:
    """The tokens that a node's tripwire adds to every boot."""
    return tokens_of(tripwire(node) + "\n") if node.trigger else 0


def review_entry(node: Node, since: float) -> str:
    rent = f"; its tripwire costs ≈{rent_of(node)} tokens a boot" if node.trigger else ""
    return printable(
        f"- [[{node.name}]] ({node.path}) — silent since {date.fromtimestamp(since)}{rent}"
    )


def review_lines(entries: list[str], waiting: int) -> Iterator[str]:
    yield from (_HEADER, "", *entries)
    if waiting:
        yield from ("", f"{waiting} more {'waits' if waiting == 1 else 'wait'}.")
    elif not entries:
        yield "Nothing is due."


def open_reviews(graph: Graph) -> tuple[list[str], int]:
    """The entries of the stored queue that still want an answer, and how many more wait."""
    if not graph.layout.is_ours:
        return [], 0
    text = read_generated(graph.root, REVIEW) or ""
    entries: dict[str, str] = {}
    for entry in re.finditer(_ENTRY, text):
        found = graph.names.find(entry[1] or entry[2])
        if found and found[0].tier in SHELF and not _answered(graph, found[0], entry[0]):
            entries.setdefault(found[0].path, entry[0])
    waiting = re.search(r"(?m)^(\d{1,9}) more waits?\.$", text)
    shown = list(entries.values())[: graph.config.review_queue_max]
    return shown, len(entries) - len(shown) + (int(waiting[1]) if waiting else 0)


def is_queued(graph: Graph, node: Node) -> bool:
    return any(f"[[{node.name}]]" in entry for entry in open_reviews(graph)[0])


def _answered(graph: Graph, node: Node, entry: str) -> bool:
    reviewed, since = node.reviewed(graph.now), re.search(r"silent since (\S{10})", entry)
    return bool(reviewed and since and reviewed.date().isoformat() > since[1])
