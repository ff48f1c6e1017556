"""_REVIEW.md: the nodes that have been silent longest."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date

from otto.catalog.node import Node
from otto.files import read_generated
from otto.graph.graph import Graph
from otto.layouts.paths import REVIEW, SHELF
from otto.render.index import tripwire
from otto.store.generated import SIGNATURE
from otto.text.display import printable
from otto.text.lines import tokens_of

_HEADER = (
    f"# {REVIEW} — {SIGNATURE}. Answer each with `otto review NAME keep|demote|stand-down`, "
    "`otto edit` or `otto rm`."
)
# Other implementations of Otto write the name in bold.
_ENTRY = r"(?m)^- .*?(?:\[\[(?P<link>[^\[\]\n]+)\]\]|\*\*(?P<bold>[^*\n]+)\*\*).*"


def rent_of(graph: Graph, node: Node) -> int:
    """The tokens that a node's tripwire adds to every boot."""
    if not node.trigger or node.path in graph.successors:
        return 0
    return tokens_of(tripwire(node) + "\n")


def review_entry(graph: Graph, node: Node, since: float) -> str:
    """The queue's line for a node that has been silent since this time."""
    tokens = rent_of(graph, node)
    rent = f"; its tripwire costs ≈{tokens} tokens a boot" if tokens else ""
    return printable(
        f"- [[{node.name}]] ({node.path}) — silent since {date.fromtimestamp(since)}{rent}"
    )


def review_lines(entries: list[str], waiting: int) -> Iterator[str]:
    """The lines of _REVIEW.md. `waiting` is the number of due nodes that have no entry."""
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
        found = graph.names.find(entry["link"] or entry["bold"])
        if found and _awaits_answer(graph, found[0], entry[0]):
            entries.setdefault(found[0].path, entry[0])
    waiting = re.search(r"(?m)^(\d{1,9}) more waits?\.$", text)
    shown = list(entries.values())[: graph.config.review_queue_max]
    return shown, len(entries) - len(shown) + (int(waiting[1]) if waiting else 0)


def is_queued(graph: Graph, node: Node) -> bool:
    """Whether the stored queue has an entry for the node that still wants an answer."""
    return any(f"[[{node.name}]]" in entry for entry in open_reviews(graph)[0])


def _awaits_answer(graph: Graph, node: Node, entry: str) -> bool:
    """Whether a queued node is still on the shelf, and was not reviewed after it fell silent."""
    if node.tier not in SHELF or graph.is_guard(node):
        return False
    reviewed = node.reviewed(graph.now)
    since = re.search(r"silent since (\S{10})", entry)
    return not (reviewed and since and reviewed.date().isoformat() > since[1])
