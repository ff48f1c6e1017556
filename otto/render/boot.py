"""The parts of the text that `boot` gives for a system prompt."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from otto.catalog.host_limits import loaded_by_host
from otto.catalog.node import Node, stem_of
from otto.graph.graph import Graph
from otto.graph.ledger import ERRATA, Ledger
from otto.graph.supersession import superseded_mark
from otto.layouts.paths import CORE, REVIEW, TRIPWIRES
from otto.layouts.periods import periods_of
from otto.render.index import tripwire_lines
from otto.render.note_list import note_list
from otto.render.review import open_reviews, review_lines
from otto.text.dates import day_in
from otto.text.display import listed, printable, shorten
from otto.text.secrets import mask

HOT, LOBES, NOTES = "HOT NODES", "LOBES", "NOTES"
_LONGEST_LOBE_DESCRIPTION = 160
_MOST_REVIEWS = 3  # the whole queue is in _REVIEW.md
# Anything that starts a line and looks like the frame around a file.
_SEPARATOR = (
    r"(?<![^\n\v\f\x1c-\x1e\x85\u2028\u2029])([^\w\n\\=]{0,20})(?=={3,99}[^\n=][^\n]{0,1000}?={3})"
)


class Part(NamedTuple):
    """One file of the payload, in its frame."""

    path: str
    text: str


def frame(path: str, text: str) -> Part:
    """A file's text under a line that names it. A line of the text that looks alike is escaped."""
    if "===" in text:
        text = re.sub(_SEPARATOR, lambda lead: lead[0] + "\\", text)
    return Part(path, f"\n===== {printable(path)} =====\n\n{mask(text)}\n")


def unframed(part: Part) -> str:
    """A part's text, without the line that names it."""
    return part.text.partition(" =====\n\n")[2]


def under(prefix: str, part: Part) -> Part:
    """A part with this prefix to its path, in its frame too."""
    return Part(prefix + part.path, part.text.replace("===== ", f"===== {printable(prefix)}", 1))


def frame_lines(path: str, lines: Iterable[str]) -> Part:
    return frame(path, "\n".join([*lines, ""]))


def join(parts: Iterable[Part]) -> str:
    return "".join([part.text for part in parts])


def required_parts(graph: Graph) -> list[Part]:
    """What every boot holds, and `bootByteCap` bounds."""
    if not graph.layout.is_ours:
        return [
            frame(node.path, loaded_by_host(graph.layout, graph.unmasked_text(node)))
            for node in graph.always_loaded
        ]
    nodes = [_node_part(graph, node) for node in graph.always_loaded]
    return [*nodes, frame_lines(TRIPWIRES, tripwire_lines(graph)), *_errata(graph)]


def _errata(graph: Graph) -> list[Part]:
    """A part with the corrections that the core and state have not yet taken in, if any."""
    blocks = [block._replace(seal=None).written() for block in Ledger(graph).errata_tail()]
    heading = "These corrections override every other file.\n"
    return [frame(ERRATA, "\n".join([heading, *blocks]))] if blocks else []


def note_parts(graph: Graph, share: float = 1) -> list[Part]:
    """A part that lists the notes within this share of `noteListTokenCap`, if there are any."""
    text = note_list(graph, int(graph.config.note_list_token_cap * share))
    return [frame(NOTES, text)] if text else []


def lobe_parts(graph: Graph) -> list[Part]:
    """A part with a line for each lobe, if there are any."""
    lines = [_lobe_line(prefix, lobe) for prefix, lobe in graph.with_lobes() if prefix]
    heading = "Each of these has a memory of its own. Read its core before you work on its subject."
    return [frame_lines(LOBES, [heading, *lines])] if lines else []


def _lobe_line(prefix: str, lobe: Graph) -> str:
    """As in `- api/_CORE.md, for services/api — The booking service`."""
    line = f"- {prefix}{CORE}"
    if lobe.covers:
        line += f", for {listed(lobe.covers)}"
    if (core := lobe.by_path.get(CORE)) and core.description:
        line += f" — {shorten(core.description, _LONGEST_LOBE_DESCRIPTION)}"
    return printable(line)


def optional_parts(graph: Graph, hottest: list[Node], past: list[Node]) -> list[Part]:
    """The notes, the review queue, the recent past and the hot nodes, most important first."""
    entries, waiting = open_reviews(graph)
    shown = entries[:_MOST_REVIEWS]
    waiting += len(entries) - len(shown)
    parts = note_parts(graph)
    if shown:
        parts.append(frame_lines(REVIEW, review_lines(shown, waiting)))
    parts += [_node_part(graph, node) for node in past]
    pointers = [_pointer(graph, node) for node in hottest]
    return [*parts, frame_lines(HOT, pointers)] if pointers else parts


def _pointer(graph: Graph, node: Node) -> str:
    """One line that names a node and says what it is about."""
    mark = superseded_mark(graph.superseded_by(node.path))
    return printable(f"- [[{node.name}]] ({node.path}) — {node.description}{mark}")


def _node_part(graph: Graph, node: Node) -> Part:
    """A node's whole text in its frame, after a warning if it is superseded."""
    text = graph.text(node.path)
    if successor := graph.superseded_by(node.path):
        text = f"WARNING: this is superseded by [[{successor}]].\n{text}"
    return frame(node.path, text)


def recent_past(graph: Graph) -> list[Node]:
    """Today's logs, then the rollups of this week and of this month."""
    today = graph.now.date()
    paths = [period.path(graph.layout) for period in periods_of(today)[:2]]
    logs = [log for log in graph.tier("episode") if (day_in(stem_of(log.path)) or log.day) == today]
    return logs + [graph.by_path[path] for path in paths if path in graph.by_path]
