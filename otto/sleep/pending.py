"""The proposals of this clone's last dream, with the files that they were drawn from."""

import json
from typing import NamedTuple

from otto.files import read_generated
from otto.graph.graph import Graph
from otto.sleep.hashing import hash_of
from otto.sleep.proposals import Proposal, Quote
from otto.store import disk
from otto.store.local import LOCAL, local_file
from otto.text.terms import content_terms

_FILE = "dream.json"


class Pending(NamedTuple):
    """A dream's proposals, and by path the hash of each file that they change or quote."""

    proposals: list[Proposal]
    hashes: dict[str, str]

    def changed(self, graph: Graph, proposal: Proposal) -> list[str]:
        """The paths of a proposal's files that have changed since the dream.

        A file that is only quoted, such as today's log, may change if it keeps the quote's words.
        """
        paths = [path for path in proposal.paths if self._is_edited(graph, path)]
        for quote in proposal.evidence:
            if quote.path in proposal.paths:
                continue
            if self._is_edited(graph, quote.path) and not _still_has_words(graph, quote):
                paths.append(quote.path)
        return paths

    def _is_edited(self, graph: Graph, path: str) -> bool:
        return _file_hash(graph, path) != self.hashes.get(path)


def pending_of(graph: Graph, proposals: list[Proposal]) -> Pending:
    """These proposals, with the hashes that their files have now."""
    paths = {path for proposal in proposals for path in proposal.paths + proposal.sources}
    return Pending(proposals, {path: _file_hash(graph, path) for path in sorted(paths)})


def load_pending(root: str) -> Pending | None:
    """This clone's last dream, or None if it has none. A damaged file gives no proposals."""
    text = read_generated(root, f"{LOCAL}/{_FILE}")
    if text is None:
        return None
    try:
        rows, hashes = json.loads(text)
        if any(len(row) != len(Proposal._fields) for row in rows):
            return None  # from an older Otto, whose guesses must not be applied
        return Pending([_with_quotes(Proposal(*row)) for row in rows], dict(hashes))
    except (ValueError, TypeError, RecursionError):
        return Pending([], {})


def _with_quotes(proposal: Proposal) -> Proposal:
    """A proposal from JSON, with each piece of its evidence turned from a list into a Quote."""
    return proposal._replace(evidence=[Quote(*row) for row in proposal.evidence])


def save_pending(root: str, pending: Pending) -> None:
    with disk.writing(f"{LOCAL}/{_FILE}"):
        disk.replace(local_file(root, _FILE), json.dumps(pending).encode())


def _file_hash(graph: Graph, path: str) -> str:
    """The hash of a node's text. Empty if there is no such node."""
    node = graph.by_path.get(path)
    return hash_of(graph.raw_text(node)) if node else ""


def _still_has_words(graph: Graph, quote: Quote) -> bool:
    """Whether the file that was quoted still has all of the quote's content terms."""
    text = graph.text(quote.path) if quote.path in graph.by_path else ""
    return set(content_terms(text)).issuperset(content_terms(quote.text))
