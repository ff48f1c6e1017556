"""Running the steps of an import, and reporting on them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from otto.checks.law import LawContext
from otto.checks.link_laws import dangling_link
from otto.edits.document import set_key
from otto.edits.draft import Draft
from otto.edits.importing.bans import Offer, bans_in, conditional_bans, offer_globs
from otto.edits.importing.booting import KeptFile, fill_boot, trimming_advice
from otto.edits.importing.cutting import pieces_of
from otto.edits.importing.earlier import EarlierImports
from otto.edits.importing.pieces import LeftBehind, Piece, with_headings_once
from otto.edits.importing.placing import ATTACHMENTS, Namer, Relinker, name_piece
from otto.edits.importing.rendering import render
from otto.edits.importing.source import ImportSource, left_behind
from otto.errors import reason
from otto.graph.boot_parts import note_list, notes_to_list
from otto.graph.files import locate, read_keeping_atime
from otto.graph.graph import Graph
from otto.graph.layouts import CORE
from otto.graph.node import NodeInfo
from otto.graph.starter import starter_core
from otto.text.decoding import REPLACEMENT, NotText
from otto.text.display import listed, printable, quoted, shorten
from otto.text.lines import tokens_of
from otto.text.problems import Problem
from otto.text.secrets import mask, secret_problems
from otto.text.sections import sections_of

MAY_FORBID = "may forbid a command"
_MAX_SENTENCE_LENGTH = 300
_UNLISTED = "these were always loaded, and boot has no room to name them (raise noteListTokenCap)"
_UNDATED = "these may be state, but have no date (`otto mv NAME --tier state` if still true)"
_CROWDED_OUT = "these are about the user, but boot had no room (`otto mv NAME --tier core`)"
_SEEN_BEFORE = "an earlier import had files of the same path as these; merge any duplicates"
_DEAD_LINKS = "these have links that were dead or led out of the memory, and now give warnings"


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
    has_rules: bool


class Report(NamedTuple):
    """The fields of the public `Imported` that come from planning."""

    placed: list[Placed]
    judgment: list[str]
    unloaded: list[Unloaded]
    left_behind: list[LeftBehind]
    offers: list[Offer]
    sections: list[ImportedSection]
    to_trim: list[str]
    to_keep: list[KeptFile]


def plan_import(draft: Draft, source: ImportSource, keep: Sequence[str], arm: bool) -> Report:
    """Add the source's nodes and attachments to the draft. `arm` gives its bans a `match`.

    `keep` has the headings of the sections that are to stay in the core, if the user chose any.
    """
    if not draft.graph.tier("core"):
        draft.create(CORE, starter_core(Namer(draft.graph).claim("core")).encode())
    before = draft.after()
    namer = Namer(before)
    earlier = EarlierImports(before)

    cut_pieces = list(pieces_of(source, keep, before.config.node_byte_cap))
    earlier.place_known_pieces(source.files, cut_pieces)
    # Whole files are named before sections, so that they keep the names that links use.
    for piece in sorted(cut_pieces, key=lambda piece: bool(piece.title)):
        if piece.place.is_new:
            name_piece(piece, namer)
    pieces = fill_boot(source, cut_pieces, before, namer)

    new_pieces = [piece for piece in pieces if piece.place.is_new]
    relinker = Relinker(source.graph, pieces)
    origins = _create_nodes(draft, new_pieces, namer, relinker)
    attachment_notices = _copy_attachments(draft, source.graph, relinker.attached)
    dead_link_paths = _allow_dead_links(draft, list(origins))
    offers = offer_globs(draft, source, arm)

    after = draft.after()
    nodes = [after.by_path[path] for path in origins]
    # The source's files that this import or an earlier one brought, as nodes or as attachments.
    imported_paths = {piece.source.path for piece in pieces} | source.paths
    imported_paths.update(node.text_of("imported_from") for node in before.nodes)
    imported_paths.update(relinker.attached)
    imported_paths.update(path.removeprefix(f"{ATTACHMENTS}/") for path in after.attachments)
    unlisted = _unlisted_pieces(after, cut_pieces)
    is_boot_complete = not unlisted and _is_all_in_core(cut_pieces, keep)
    to_trim, to_keep = trimming_advice(source, after, is_boot_complete)
    return Report(
        placed=[Placed(origins[node.path].source.path, node.path, node.tier) for node in nodes],
        judgment=[
            *_outdated_notices(earlier, source),
            *_source_problem_notices(source.graph, new_pieces),
            *attachment_notices,
            *_new_node_notices(before, origins, dead_link_paths, unlisted),
            *_ban_notices(source),
        ],
        unloaded=_unloaded(nodes, origins),
        left_behind=left_behind(source, imported_paths),
        offers=offers,
        sections=list(_sections(source, cut_pieces)),
        to_trim=to_trim,
        to_keep=to_keep,
    )


def _is_all_in_core(pieces: list[Piece], keep: Sequence[str]) -> bool:
    """Whether the core has all that the host always loaded, but for sections that `keep` omits."""
    must_load = [piece for piece in pieces if piece.was_always_loaded]
    if keep:  # the user has chosen which sections need not load
        must_load = [piece for piece in must_load if not piece.is_section]
    return all(piece.place.tier == "core" for piece in must_load)


def _create_nodes(
    draft: Draft, pieces: list[Piece], namer: Namer, relinker: Relinker
) -> dict[str, Piece]:
    """Add the files of each piece. Returns, by path, the piece that each came from."""
    origins = {}
    for piece in pieces:
        for path, text in render(piece, relinker.relinked(piece), draft.graph.config, namer):
            draft.create(path, text.encode(errors="replace"))
            origins[path] = piece
    return origins


def _copy_attachments(draft: Draft, source: Graph, new_paths: dict[str, str]) -> list[str]:
    """Copy each file to its new path if that is free, masking secrets. Returns report lines."""
    notices = []
    for old_path, new_path in new_paths.items():
        if os.path.lexists(locate(draft.graph.root, new_path)):
            continue
        try:
            data = read_keeping_atime(locate(source.root, old_path))
            text = data.decode(errors="surrogateescape")
            notices += [_problem_notice(old_path, problem) for problem in secret_problems(text)]
            draft.create(new_path, mask(text).encode(errors="surrogateescape"))
        except (OSError, NotText) as error:
            notices.append(f"{printable(old_path)} was not copied, as {reason(error)}")
    return notices


def _allow_dead_links(draft: Draft, paths: list[str]) -> list[str]:
    """Set `forward_links` on each of these nodes that has a dead link, and return their paths.

    That key makes a dead link a warning, so that the source's dead links do not fail `validate`.
    """
    graph = draft.after()
    problems = dangling_link(LawContext(graph, paths))
    with_errors = {problem.path for problem in problems if not problem.is_warning}
    dead_link_paths = [path for path in paths if path in with_errors]
    for path in dead_link_paths:
        document = draft.open(path)
        set_key(document, "forward_links", "true")
        draft.put(path, document.data)
    return dead_link_paths


def _unlisted_pieces(graph: Graph, pieces: list[Piece]) -> list[Piece]:
    """The always-loaded pieces that became notes, and do not fit in boot's list of notes."""
    notes = notes_to_list(graph)
    moved = [piece for piece in pieces if piece.was_always_loaded and piece.place.path in notes]
    if not moved:
        return []
    # The list is either `- name: description` lines, or names between commas.
    named = set(re.split(r"\n(?:- )?|, |: ", note_list(graph, graph.config.note_list_token_cap)))
    return [piece for piece in moved if piece.place.name not in named]


def _unloaded(nodes: list[NodeInfo], origins: dict[str, Piece]) -> list[Unloaded]:
    """The new nodes whose text the host always loaded, and that are not in boot."""
    unloaded = []
    for node in nodes:
        piece = origins[node.path]
        if piece.was_always_loaded and node.tier not in ("core", "state"):
            source, has_ban = piece.source.path, any(bans_in(piece.text))
            unloaded.append(Unloaded(source, piece.title, node.name, node.tokens, has_ban))
    return unloaded


def _sections(source: ImportSource, pieces: list[Piece]) -> Iterator[ImportedSection]:
    """Every section of each file that is cut at its headings, in the author's order.

    The text before a file's first heading counts as a section, with no title and level 0.
    """
    monoliths = {file.node.path for file in source.files if file.is_monolith}
    cut = [piece for piece in pieces if piece.source.path in monoliths and not piece.is_source_copy]
    for piece, text in with_headings_once(cut):
        path = piece.source.path
        name, tier = piece.place.name, piece.place.tier
        sections = sections_of(text)
        opening = text[: sections[0].start] if sections else text
        # Before a section's heading there can only be a tag that the cut reopened.
        is_reopened_tag = piece.title and sections
        if opening.strip() and not is_reopened_tag:
            yield ImportedSection(path, "", 0, tokens_of(opening), name, tier)
        for section in sections:
            tokens = tokens_of(text[section.start : section.own_end])
            yield ImportedSection(path, section.title, section.level, tokens, name, tier)


# The lines of the report's `judgment`.


def _outdated_notices(earlier: EarlierImports, source: ImportSource) -> Iterator[str]:
    """A line for each node of an earlier import that has lines which the source has since lost."""
    for file in source.files:
        if not file.is_loaded or file.is_trimmed:  # only always-loaded files that were not emptied
            continue
        path = printable(file.node.path)
        for node, lines in earlier.nodes_with_deleted_lines(file):
            examples = listed([quoted(line) for line in lines], 3)
            cure = f"if that no longer applies, remove it with `otto edit {node.name} --replace`"
            yield f"{node.path} still has {examples}, which {path} lacks; {cure}"


def _ban_notices(source: ImportSource) -> Iterator[str]:
    """A line for each sentence that seems to forbid a command, and that `--arm` leaves alone."""
    for path, ban in conditional_bans(source):
        place = f"{path}:{ban.paragraph.line}"
        yield printable(f'{place} {MAY_FORBID}: "{shorten(ban.sentence, _MAX_SENTENCE_LENGTH)}"')


def _source_problem_notices(source: Graph, new_pieces: list[Piece]) -> Iterator[str]:
    """A line for each file that could not be read, and each secret or conflict in the others."""
    nodes = {node.path: node for node in source.nodes if node.is_unreadable}
    nodes |= {piece.source.path: piece.source for piece in new_pieces}
    problems = [(path, problem) for path, node in nodes.items() for problem in node.problems]
    for path, problem in problems + source.problems:
        if notice := _problem_notice(path, problem):
            yield notice


def _problem_notice(path: str, problem: Problem) -> str:
    """The report's line on a problem in a source file. Empty if the problem does not matter."""
    if problem.law in ("unreadable", "symlink"):
        return f"{printable(path)} was not imported: {problem.message}"
    place = f"{printable(path)}:{problem.line}: {problem.message}"
    if problem.law == "secret":
        return f"{place}; it was masked, but is still in the source, so revoke it"
    if problem.law == "encoding":
        cure = f"{problem.cure}; then run `otto undo`, and import it again"
        return f"{place}, and was copied as {REPLACEMENT}; {cure}"
    if problem.law == "conflict-marker":
        return f"{place}; both sides were imported, so choose one"
    return ""


def _new_node_notices(
    before: Graph, origins: dict[str, Piece], dead_link_paths: list[str], unlisted: list[Piece]
) -> Iterator[str]:
    """A line for each reason to review some new nodes, with their names.

    `origins` has the piece behind each new node, by the node's path. `unlisted` are the pieces that
    boot's list of notes leaves out.
    """
    pieces = list(origins.values())
    notes = [piece for piece in pieces if piece.place.tier == "unfiled"]
    imported_paths = {node.text_of("imported_from") for node in before.nodes}
    pieces_by_message = {
        _UNLISTED: unlisted,
        _UNDATED: [piece for piece in notes if piece.proposed_tier == "state" and not piece.day],
        _CROWDED_OUT: [
            piece
            for piece in notes
            if piece.proposed_tier == "core" and not piece.was_always_loaded
        ],
        _SEEN_BEFORE: [
            piece
            for piece in pieces
            if not piece.is_source_copy and piece.source.path in imported_paths
        ],
        _DEAD_LINKS: [origins[path] for path in dead_link_paths],
    }
    for message, affected in pieces_by_message.items():
        if names := list(dict.fromkeys(piece.place.name for piece in affected)):
            yield f"{message}: {listed(names)}"
