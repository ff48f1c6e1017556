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

_LIKENESS_OF_A_SLIP = 0.75
_SHORTEST_MISSPELT = 3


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
        """A link to the node at `path`: its name, or its path if the name fits other nodes too.

        In another tool's layout the name is that of the file, since that is what the tool follows.
        """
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
    """Whether one name could be a slip of the hand for the other.

    Only the words that differ are compared, so `plan-b` is no slip for `plan-a`.
    """
    if re.findall(r"\d", written) != re.findall(r"\d", name):
        return False  # another day, or another issue
    written_words, name_words = re.split(r"[-.]", written), re.split(r"[-.]", name)
    wrong = "".join(word for word in written_words if word not in name_words)
    right = "".join(word for word in name_words if word not in written_words)
    if sorted(wrong) == sorted(right):
        return True
    if min(len(wrong), len(right)) < _SHORTEST_MISSPELT or abs(len(wrong) - len(right)) > 1:
        return False
    from difflib import SequenceMatcher  # slow to import, and needed only after a mistake

    return SequenceMatcher(a=wrong, b=right).ratio() >= _LIKENESS_OF_A_SLIP
