"""The lines of an import's report that say what a person or an agent still has to decide."""

from __future__ import annotations

from collections.abc import Iterator

from otto.edits.importing.earlier import EarlierImports
from otto.edits.importing.guards import bans_to_judge
from otto.edits.importing.piece import Piece
from otto.edits.importing.source import ImportSource
from otto.graph.graph import Graph
from otto.text.decoding import REPLACEMENT
from otto.text.display import listed, printable, quoted, shorten
from otto.text.faults import Fault

MAY_FORBID = "may forbid a command"
_MAX_SENTENCE_LENGTH = 300
_UNNAMED = "these were always loaded, and boot has no room to name them (raise noteListTokenCap)"
_UNDATED = "these may be state, but have no date (`otto mv NAME --tier state` if still true)"
_CROWDED_OUT = "these are about the user, but boot had no room (`otto mv NAME --tier core`)"
_SEEN_BEFORE = "an earlier import had files of the same path as these; merge any duplicates"
_DEAD_LINKS = "these have links that were dead or led out of the memory, and now give warnings"


def outdated_notices(earlier: EarlierImports, source: ImportSource) -> Iterator[str]:
    """A line for each node of an earlier import that has lines which the source has dropped."""
    for file in source.files:
        if not file.is_loaded or file.is_trimmed:
            continue
        path = printable(file.node.path)
        for node, lines in earlier.outdated(file):
            examples = listed([quoted(line) for line in lines], 3)
            cure = f"if that no longer applies, remove it with `otto edit {node.name} --replace`"
            yield f"{node.path} still has {examples}, which {path} lacks; {cure}"


def ban_notices(source: ImportSource) -> Iterator[str]:
    """A line for each sentence that seems to forbid a command, and that `--arm` leaves alone."""
    for path, ban in bans_to_judge(source):
        place = f"{path}:{ban.paragraph.line}"
        yield printable(f'{place} {MAY_FORBID}: "{shorten(ban.sentence, _MAX_SENTENCE_LENGTH)}"')


def source_fault_notices(source: Graph, new_pieces: list[Piece]) -> Iterator[str]:
    """A line for each file that could not be read, and each secret or conflict in the others."""
    nodes = {node.path: node for node in source.nodes if node.is_unreadable}
    nodes |= {piece.source.path: piece.source for piece in new_pieces}
    faults = [(path, fault) for path, node in nodes.items() for fault in node.faults]
    for path, fault in faults + source.faults:
        if notice := fault_notice(path, fault):
            yield notice


def fault_notice(path: str, fault: Fault) -> str:
    """What the import did about a fault in a source file. Empty if the fault does not matter."""
    if fault.law in ("unreadable", "symlink"):
        return f"{printable(path)} was not imported: {fault.message}"
    problem = f"{printable(path)}:{fault.line}: {fault.message}"
    if fault.law == "secret":
        return f"{problem}; it was masked, but is still in the source, so revoke it"
    if fault.law == "encoding":
        cure = f"{fault.cure}; then run `otto undo`, and import it again"
        return f"{problem}, and was copied as {REPLACEMENT}; {cure}"
    if fault.law == "conflict-marker":
        return f"{problem}; both sides were imported, so choose one"
    return ""


def advice(
    before: Graph, origins: dict[str, Piece], dead_link_paths: list[str], unnamed: list[Piece]
) -> Iterator[str]:
    """A line for each kind of doubt, which names the new nodes that it applies to.

    `origins` has the piece behind each new node, by the node's path. `unnamed` are those that
    boot's list of notes lacks.
    """
    pieces = list(origins.values())
    shelved = [piece for piece in pieces if piece.place.tier == "unfiled"]
    imported_paths = {node.text_of("imported_from") for node in before.nodes}
    doubts = {
        _UNNAMED: unnamed,
        _UNDATED: [piece for piece in shelved if piece.proposed_tier == "state" and not piece.day],
        _CROWDED_OUT: [
            piece for piece in shelved if piece.proposed_tier == "core" and not piece.was_loaded
        ],
        _SEEN_BEFORE: [
            piece
            for piece in pieces
            if not piece.is_original and piece.source.path in imported_paths
        ],
        _DEAD_LINKS: [origins[path] for path in dead_link_paths],
    }
    for message, doubtful in doubts.items():
        if names := list(dict.fromkeys(piece.place.name for piece in doubtful)):
            yield f"{message}: {listed(names)}"
