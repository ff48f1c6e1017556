"""Running the steps of an import, and reporting on them."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.draft import Draft
from otto.edits.importing.booting import fill_boot
from otto.edits.importing.cutting import pieces_of
from otto.edits.importing.earlier import EarlierImports
from otto.edits.importing.files import LeftBehind
from otto.edits.importing.guards import Offer, bans_in, offer_guards
from otto.edits.importing.judgment import (
    advice,
    ban_notices,
    fault_notice,
    outdated_notices,
    source_fault_notices,
)
from otto.edits.importing.piece import Piece, with_headings_once
from otto.edits.importing.placing import Namer, place_pieces
from otto.edits.importing.relinking import ATTACHMENTS, Relinker
from otto.edits.importing.rendering import Renderer
from otto.edits.importing.source import ImportSource, left_behind
from otto.edits.importing.trimming import KeptFile, trimming_advice
from otto.edits.keys import set_key
from otto.errors import reason
from otto.files import locate, read_unnoticed
from otto.graph.graph import Graph
from otto.laws.law import LawContext
from otto.laws.names import dangling_link
from otto.layouts.paths import CORE
from otto.render.note_list import note_list, notes_to_list
from otto.render.starter import starter_core
from otto.text.decoding import NotText
from otto.text.display import printable
from otto.text.lines import tokens_of
from otto.text.secrets import mask, secret_faults
from otto.text.sections import sections_of


class Placed(NamedTuple):
    """A new node, and the file of the source that it came from."""

    source: str
    path: str
    tier: str


class ImportedSection(NamedTuple):
    """A heading of the source, the size of its own text, and the node that has it.

    The text before a file's first heading has no `title`, and a `level` of 0.
    """

    source: str
    title: str
    level: int
    tokens: int
    name: str
    tier: str


class Unloaded(NamedTuple):
    """Text that the source loaded at every start, and the note that now has it.

    `has_rules` says that one of its sentences seems to forbid a command.
    """

    source: str
    title: str
    name: str
    tokens: int
    has_rules: bool = False


class Report(NamedTuple):
    """What an import did. `judgment` has a line for each thing that is left to decide."""

    placed: list[Placed]
    judgment: list[str]
    unloaded: list[Unloaded]
    left_behind: list[LeftBehind]
    offers: list[Offer]
    sections: list[ImportedSection]
    to_trim: list[str]
    to_keep: list[KeptFile]


def plan_import(draft: Draft, source: ImportSource, keep: Sequence[str], arm: bool) -> Report:
    """Add the source's nodes and attachments to the draft. With `arm`, also guard its bans.

    `keep` has the headings of the sections that are to stay in the core, if the user chose any.
    """
    _ensure_core(draft)
    before = draft.after()
    namer = Namer(before)
    earlier = EarlierImports(before)

    cut_pieces = list(pieces_of(source, keep, before.config.node_byte_cap))
    earlier.recognise(source.files, cut_pieces)
    place_pieces(cut_pieces, namer)
    pieces = fill_boot(source, cut_pieces, before, namer)

    new_pieces = [piece for piece in pieces if piece.place.is_new]
    relinker = Relinker(source.graph, pieces)
    origins = _create_nodes(draft, new_pieces, Renderer(before.config, namer), relinker)
    attachment_notices = _copy_attachments(draft, source.graph, relinker.attached)
    dead_link_paths = _allow_dead_links(draft, list(origins))
    offers = offer_guards(draft, source, arm)

    after = draft.after()
    nodes = [after.by_path[path] for path in origins]
    imported_paths = {piece.source.path for piece in pieces} | source.paths
    imported_paths.update(node.text_of("imported_from") for node in before.nodes)
    imported_paths.update(relinker.attached)
    imported_paths.update(path.removeprefix(f"{ATTACHMENTS}/") for path in after.attachments)
    unnamed = _not_named_in_boot(after, cut_pieces)
    # With `--keep`, the user has chosen which sections need not load.
    must_load = [one for one in cut_pieces if one.was_loaded and not (keep and one.is_section)]
    is_boot_complete = not unnamed and all(piece.place.tier == "core" for piece in must_load)
    to_trim, to_keep = trimming_advice(source, after, is_boot_complete)
    return Report(
        placed=[Placed(origins[node.path].source.path, node.path, node.tier) for node in nodes],
        judgment=[
            *outdated_notices(earlier, source),
            *source_fault_notices(source.graph, new_pieces),
            *attachment_notices,
            *advice(before, origins, dead_link_paths, unnamed),
            *ban_notices(source),
        ],
        unloaded=_unloaded(nodes, origins),
        left_behind=left_behind(source, imported_paths),
        offers=offers,
        sections=list(_sections(source, cut_pieces)),
        to_trim=to_trim,
        to_keep=to_keep,
    )


def _ensure_core(draft: Draft) -> None:
    if not draft.graph.tier("core"):
        name = Namer(draft.graph).claim("core")
        draft.create(CORE, starter_core(name).encode())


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


def _copy_attachments(draft: Draft, source: Graph, new_paths: dict[str, str]) -> list[str]:
    """Copy each file to its new path, with secrets masked. Returns the lines for the report."""
    notices = []
    for old_path, new_path in new_paths.items():
        if os.path.lexists(locate(draft.graph.root, new_path)):
            continue
        try:
            text = read_unnoticed(locate(source.root, old_path)).decode(errors="surrogateescape")
            notices += [fault_notice(old_path, fault) for fault in secret_faults(text)]
            draft.create(new_path, mask(text).encode(errors="surrogateescape"))
        except (OSError, NotText) as error:
            notices.append(f"{printable(old_path)} was not copied, as {reason(error)}")
    return notices


def _allow_dead_links(draft: Draft, paths: list[str]) -> list[str]:
    """Give `forward_links` to each of these nodes that has a dead link, and return their paths."""
    graph = draft.after()
    breaches = dangling_link(LawContext(graph, [graph.by_path[path] for path in paths]))
    dead_link_paths = list(dict.fromkeys(breach.path for breach in breaches if not breach.lenient))
    for path in dead_link_paths:
        document = draft.open(path)
        set_key(document, "forward_links", "true")
        draft.put(path, document.data)
    return dead_link_paths


def _not_named_in_boot(graph: Graph, pieces: list[Piece]) -> list[Piece]:
    """The pieces that were always loaded, and are now notes for which boot's list has no room."""
    notes = notes_to_list(graph)
    moved = [piece for piece in pieces if piece.was_loaded and piece.place.path in notes]
    if not moved:
        return []
    named = set(re.split(r"\n(?:- )?|, |: ", note_list(graph, graph.config.note_list_token_cap)))
    return [piece for piece in moved if piece.place.name not in named]


def _unloaded(nodes: list[Node], origins: dict[str, Piece]) -> list[Unloaded]:
    """The new nodes whose text the host always loaded, and that are not in boot."""
    unloaded = []
    for node in nodes:
        piece = origins[node.path]
        if piece.was_loaded and node.tier not in ("core", "state"):
            source, has_ban = piece.source.path, any(bans_in(piece.text))
            unloaded.append(Unloaded(source, piece.title, node.name, node.tokens, has_ban))
    return unloaded


def _sections(source: ImportSource, pieces: list[Piece]) -> Iterator[ImportedSection]:
    """Every section of each file that is cut at its headings, in the author's order."""
    monoliths = {file.node.path for file in source.files if file.is_monolith}
    cut = [piece for piece in pieces if piece.source.path in monoliths and not piece.is_original]
    for piece, text in with_headings_once(cut):
        path = piece.source.path
        name, tier = piece.place.name, piece.place.tier
        sections = sections_of(text)
        opening = text[: sections[0].start] if sections else text
        if opening.strip() and not (piece.title and sections):  # else it is only a repeated tag
            yield ImportedSection(path, "", 0, tokens_of(opening), name, tier)
        for section in sections:
            tokens = tokens_of(text[section.start : section.own_end])
            yield ImportedSection(path, section.title, section.level, tokens, name, tier)
