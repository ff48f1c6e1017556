"""Guessing the node that a dead link was meant for.

Whoever reads a guess is likely to act on it, so it is better to give none than a doubtful one.
"""

from __future__ import annotations

import re
from functools import cached_property

from otto.catalog.node import stem_of
from otto.graph.graph import Graph
from otto.graph.names import key_of
from otto.text.names import fold
from otto.text.nearest import Speller

_LIKENESS_OF_A_SLIP = 0.8


class TargetGuesser:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._speller = Speller(graph.node_names())

    def guess(self, name: str) -> str | None:
        """What to write in place of a name that leads nowhere, if anything plainly fits."""
        key = key_of(name)
        in_other_folder = [node.path for node in self._graph.names.sharing_key(name)]
        for paths in (in_other_folder, self._paths_by_tail.get(key, [])):
            if paths:
                return self._spelling(paths[0]) if len(paths) == 1 else None
        near = self._speller.nearest(name)
        return near if near and _is_slip(fold(name), fold(near)) else None

    def _spelling(self, path: str) -> str:
        """The shortest link that leads to a node alone: its file's name, or else its path."""
        node = self._graph.by_path[path]
        own_name = node.name if self._graph.layout.is_ours else stem_of(path)
        return own_name if self._graph.names.find(own_name) == [node] else path.removesuffix(".md")

    @cached_property
    def _paths_by_tail(self) -> dict[str, list[str]]:
        """Paths by the file's name less its first word, which often says what kind of note it is.

        `feedback_flat_fare.md` is under `flat-fare`. One word alone would fit too much.
        """
        table: dict[str, list[str]] = {}
        for path in self._graph.by_path:
            _, _, tail = key_of(path).partition("-")
            if "-" in tail:
                table.setdefault(tail, []).append(path)
        return table


def _is_slip(written: str, name: str) -> bool:
    """Whether one name could be a slip of the hand for the other."""
    from difflib import SequenceMatcher  # slow to import, and needed only after a mistake

    if re.findall(r"\d", written) != re.findall(r"\d", name):
        return False  # another day, or another issue
    # The levels that two dotted names share, as in `docs.api.read` and `docs.api.zip`, say nothing.
    while "." in written and written.partition(".")[0] == name.partition(".")[0]:
        written, name = written.partition(".")[2], name.partition(".")[2]
    return SequenceMatcher(a=written, b=name).ratio() >= _LIKENESS_OF_A_SLIP
