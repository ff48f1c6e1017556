"""Putting an import together, and saying what in it needs judgment."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.draft import Draft
from otto.edits.importing.booting import fill_boot, fits_whole
from otto.edits.importing.earlier import EarlierImports
from otto.edits.importing.files import LeftBehind
from otto.edits.importing.guards import Offer, offer_guards
from otto.edits.importing.pieces import Piece, loaded_text, pieces_of
from otto.edits.importing.placing import Namer, place
from otto.edits.importing.relinking import ATTACHMENTS, Relinker
from otto.edits.importing.rendering import Renderer
from otto.edits.importing.source import ImportSource, left_behind
from otto.edits.keys import set_key
from otto.errors import reason
from otto.files import locate, read_unnoticed
from otto.graph.graph import Graph
from otto.laws.law import LawContext
from otto.laws.names import dangling_link
from otto.layouts.paths import CORE, RECORD
from otto.render.starter import starter_core
from otto.text.decoding import NotText
from otto.text.display import listed, printable, quoted
from otto.text.faults import Fault
from otto.text.secrets import mask, secret_faults

_ADVICE = {
    "untriggered": "these gotchas need a trigger (`otto edit NAME --set trigger=...`)",
    "undated": "these may be state, but have no date (`otto mv NAME --tier state` if still true)",
    "crowded": "these are about the user, but boot had no room (`otto mv NAME --tier core`)",
    "changed": "an earlier import had files of the same path as these; merge any that are one",
    "dead": "these keep, as warnings, links that were dead or led out of the memory",
}


class Placed(NamedTuple):
    """A new node, and the file of the source that it came from."""

    source: str
    path: str
    tier: str


class Unloaded(NamedTuple):
    """Text that the source loaded at every start, and the node that boot now points to for it."""

    source: str
    title: str
    name: str
    tokens: int


class Report(NamedTuple):
    placed: list[Placed]
    judgment: list[str]
    unloaded: list[Unloaded]
    left_behind: list[LeftBehind]
    offers: list[Offer]


def plan_import(draft: Draft, source: ImportSource, arm: bool) -> Report:
    """Fill the draft, and report on it."""
    graph = _with_core(draft)
    namer, is_small = Namer(graph), fits_whole(loaded_text(source), graph)
    earlier, pieces = EarlierImports(graph), list(pieces_of(source, is_small))
    place(pieces, graph, namer)
    pieces = _without_known_text(source, pieces, earlier)
    pieces = fill_boot(source, pieces, graph, namer, is_small)
    relinker, new = Relinker(source.graph, pieces), [piece for piece in pieces if piece.is_new]
    origins = _create_nodes(draft, new, Renderer(graph.config, namer), relinker)
    of_attachments = list(_copy_attachments(draft, source.graph, relinker.attached))
    after = draft.after()
    dead = _allow_dead_links(draft, LawContext(after, [after.by_path[path] for path in origins]))
    offers = offer_guards(draft, source, _living_nodes_from(source, after), arm)
    after = draft.after()
    nodes = [after.by_path[path] for path in origins]
    doubts = [*_shelved(new), *(("dead", origins[path]) for path in dead)]
    doubts += [("changed", piece) for piece in _seen_before(graph, new)]
    doubts += [("untriggered", origins[node.path]) for node in nodes if _lacks_trigger(node)]
    taken = {piece.source.path for piece in pieces} | source.paths
    taken |= {path.removeprefix(f"{ATTACHMENTS}/") for path in after.attachments}
    taken |= relinker.attached.keys()
    return Report(
        [Placed(origins[node.path].source.path, node.path, node.tier) for node in nodes],
        [
            *_outdated(earlier, source),
            *_of_files(source.graph, new),
            *of_attachments,
            *_advice(doubts),
        ],
        list(_unloaded(nodes, origins)),
        left_behind(source, taken),
        offers,
    )


def _without_known_text(
    source: ImportSource, pieces: list[Piece], earlier: EarlierImports
) -> list[Piece]:
    """Leave out what is in boot already. A piece that is a node of its own stays, for links."""
    loaded: dict[str, list[Piece]] = {}
    for piece in pieces:
        if piece.is_new and piece.was_loaded:
            loaded.setdefault(piece.source.path, []).append(piece)
    known: set[Piece] = set()
    for file in source.files:
        if own := loaded.get(file.node.path):
            known |= set(own).difference(earlier.news(file, own))
    return [piece for piece in pieces if piece not in known]


def _outdated(earlier: EarlierImports, source: ImportSource) -> Iterator[str]:
    for file in [file for file in source.files if file.is_loaded]:
        for node, lines in earlier.outdated(file):
            some = listed([quoted(line) for line in lines], 3)
            cure = f"if that is over, take it out with `otto edit {node.name} --replace`"
            yield f"{node.path} still has {some}, which {printable(file.node.path)} lacks; {cure}"


def _living_nodes_from(source: ImportSource, graph: Graph) -> list[Node]:
    """The living nodes from these files. Earlier imports count, so `--arm` can be added later."""
    paths = source.paths
    living = [node for node in graph.nodes if node.tier not in RECORD]
    return [node for node in living if node.text_of("imported_from") in paths]


def _unloaded(nodes: list[Node], origins: dict[str, Piece]) -> Iterator[Unloaded]:
    for node in nodes:
        piece = origins[node.path]
        if piece.was_loaded and node.tier not in ("core", "state"):
            yield Unloaded(piece.source.path, piece.title, node.name, node.tokens)


def _shelved(pieces: list[Piece]) -> Iterator[tuple[str, Piece]]:
    """The notes whose type asks for a place in boot, and that did not get one."""
    for piece in pieces:
        if piece.tier == "unfiled" and piece.kind == "state" and not piece.day:
            yield "undated", piece
        elif piece.tier == "unfiled" and piece.kind == "core" and not piece.was_loaded:
            yield "crowded", piece


def _with_core(draft: Draft) -> Graph:
    """The graph, started if it has not been."""
    if not draft.graph.tier("core"):
        draft.create(CORE, starter_core(Namer(draft.graph).claim("core")).encode())
    return draft.after()


def _create_nodes(
    draft: Draft, pieces: list[Piece], renderer: Renderer, relinker: Relinker
) -> dict[str, Piece]:
    """Add the files of each piece. Returns, by path, the piece that each came from."""
    origins = {}
    for piece in pieces:
        for path, text in renderer.files(piece, relinker.relinked(piece)):
            draft.create(path, text.encode(errors="replace"))
            origins[path] = piece
    return origins


def _allow_dead_links(draft: Draft, case: LawContext) -> list[str]:
    """Give `forward_links` to the nodes that have a dead link, and return their paths."""
    paths = list(dict.fromkeys(one.path for one in dangling_link(case) if not one.lenient))
    for path in paths:
        document = draft.open(path)
        set_key(document, "forward_links", "true")
        draft.put(path, document.data)
    return paths


def _seen_before(graph: Graph, pieces: list[Piece]) -> list[Piece]:
    paths = {node.text_of("imported_from") for node in graph.nodes}
    own = [piece for piece in pieces if not (piece.is_original or piece.is_generated)]
    return [piece for piece in own if piece.source.path in paths]


def _lacks_trigger(node: Node) -> bool:
    return node.tier == "gotcha" and not node.text_of("trigger")


def _copy_attachments(draft: Draft, source: Graph, attached: dict[str, str]) -> Iterator[str]:
    for old, new in attached.items():
        try:
            if not os.path.lexists(locate(draft.graph.root, new)):
                data = read_unnoticed(locate(source.root, old))
                text = data.decode(errors="surrogateescape")
                yield from _of_faults((old, fault) for fault in secret_faults(text))
                draft.create(new, mask(text).encode(errors="surrogateescape"))
        except (OSError, NotText) as error:
            yield f"{printable(old)} was not copied, as {reason(error)}"


def _of_files(source: Graph, new: list[Piece]) -> Iterator[str]:
    unread = [node for node in source.nodes if node.is_unreadable]
    nodes = {node.path: node for node in (*unread, *(piece.source for piece in new))}
    faults = [(path, fault) for path, node in nodes.items() for fault in node.faults]
    return _of_faults(faults + source.faults)


def _of_faults(faults: Iterable[tuple[str, Fault]]) -> Iterator[str]:
    for path, (law, line, message, *_) in faults:
        place = f"{printable(path)}:{line}"
        if law in ("unreadable", "symlink"):
            yield f"{printable(path)} was not imported: {message}"
        elif law == "secret":
            yield f"{place}: {message}; it was masked, but is still in the source, so revoke it"
        elif law == "conflict-marker":
            yield f"{place}: {message}; both sides were imported, so choose one"


def _advice(doubts: list[tuple[str, Piece]]) -> Iterator[str]:
    for kind, advice in _ADVICE.items():
        if names := list(dict.fromkeys(piece.name for doubt, piece in doubts if doubt == kind)):
            yield f"{advice}: {listed(names)}"
