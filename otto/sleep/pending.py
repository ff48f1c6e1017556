"""The proposals of this clone's last dream, with the files that they were drawn from."""

from __future__ import annotations

import json
from typing import NamedTuple

from otto.files import read_generated
from otto.graph.graph import Graph
from otto.sleep.logs import hash_of
from otto.sleep.proposals import Proposal, Quote
from otto.store import disk
from otto.store.local import LOCAL, local_file
from otto.text.terms import content_terms

_FILE = "dream.json"


class Pending(NamedTuple):
    proposals: list[Proposal]
    hashes: dict[str, str]  # by path

    def changed(self, graph: Graph, proposal: Proposal) -> list[str]:
        """The files that are not as the dream saw them. A log may grow, if it keeps the quote."""
        edited = [path for path in proposal.paths if _hash(graph, path) != self.hashes.get(path)]
        return edited + [
            quote.path
            for quote in proposal.evidence
            if quote.path not in proposal.paths
            and _hash(graph, quote.path) != self.hashes.get(quote.path)
            and not _still_says(graph, quote)
        ]


def pending_of(graph: Graph, proposals: list[Proposal]) -> Pending:
    paths = {path for one in proposals for path in (*one.paths, *one.sources)}
    return Pending(proposals, {path: _hash(graph, path) for path in sorted(paths)})


def load_pending(root: str) -> Pending | None:
    """None if this clone has not dreamt. What cannot be read has no proposal to apply.

    A proposal with no `command` was made by rules that applied guesses, so it is dreamt again.
    """
    text = read_generated(root, f"{LOCAL}/{_FILE}")
    try:
        rows, hashes = json.loads(text or "")
        proposals = [Proposal(*row) for row in rows]
        if not all(one.command for one in proposals):
            return None
        quoted = [one._replace(evidence=[Quote(*row) for row in one.evidence]) for one in proposals]
        return Pending(quoted, dict(hashes))
    except (ValueError, TypeError, RecursionError):
        return None if text is None else Pending([], {})


def save_pending(root: str, pending: Pending) -> None:
    with disk.writing(f"{LOCAL}/{_FILE}"):
        disk.replace(local_file(root, _FILE), json.dumps(pending).encode())


def _hash(graph: Graph, path: str) -> str:
    return hash_of(graph.raw_text(graph.by_path[path])) if path in graph.by_path else ""


def _still_says(graph: Graph, quote: Quote) -> bool:
    words = set(content_terms(graph.text(quote.path))) if quote.path in graph.by_path else set()
    return words.issuperset(content_terms(quote.text))
