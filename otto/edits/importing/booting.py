"""Choosing what of a source stays in boot.

If all that its host always loaded is within `coreTokenCap`, it all stays. Otherwise each section
that fits does, in the author's order, and boot's list of notes names the rest. `--keep` overrides
both.
"""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator

from otto.catalog.rule_files import RULE_FOLDERS
from otto.edits.importing.piece import Heading, Piece, with_headings_once
from otto.edits.importing.placing import Namer, in_tier, name_piece
from otto.edits.importing.relinking import Relinker
from otto.edits.importing.rendering import description_of
from otto.edits.importing.source import ImportSource, loaded_text
from otto.errors import OttoError
from otto.graph.graph import Graph
from otto.layouts.paths import RECORD
from otto.render.boot import join, required_parts
from otto.render.note_list import notes_to_list, whole_list
from otto.text.display import quoted
from otto.text.lines import size_of, tokens_of

# Of `coreTokenCap`, a large source leaves this much for Otto's own core and a first state.
_RESERVED_TOKENS = 900
_HEAD_TOKENS = 75  # the frame and the frontmatter of one node in boot
_SPARE_BYTES = 3000  # of `bootByteCap`, for state that is yet to be written
_MAX_BYTES_PER_TOKEN = 12  # four marks such as —, of three bytes each


def fill_boot(source: ImportSource, pieces: list[Piece], graph: Graph, namer: Namer) -> list[Piece]:
    """The pieces in their final tiers, with the sections that stay in boot joined."""
    new = [piece for piece in pieces if piece.place.is_new and not piece.is_original]
    certain = _certain_to_stay(source, pieces, new, graph)
    candidates = [piece for piece in new if piece not in certain and _may_stay(piece, graph)]
    if any(piece.is_chosen for piece in pieces):
        candidates = [piece for piece in candidates if not piece.is_section]
    candidates.sort(key=lambda piece: (piece.proposed_tier == "state", not piece.was_loaded))

    relinker = Relinker(source.graph, pieces)
    tokens = {piece: tokens_of(relinker.relinked(piece)) for piece in (*certain, *candidates)}
    room = _free_tokens(source, graph) - sum(tokens[piece] for piece in certain)
    room -= _HEAD_TOKENS * len({_target_node(piece) for piece in certain})
    others = [piece for piece in new if piece not in certain]
    list_tokens = _list_tokens(others, graph)
    chosen = _first_that_fit(candidates, tokens, room - list_tokens)
    # With fewer notes to name, the list may gain their descriptions, and so grow.
    if _list_tokens([piece for piece in others if piece not in chosen], graph) > list_tokens:
        chosen = _first_that_fit(candidates, tokens, room - graph.config.note_list_token_cap)

    staying = certain | chosen
    for piece in new:
        if piece.proposed_tier in ("core", "state") and piece not in staying:
            piece.place = in_tier(piece.place, "unfiled")
    joined = {piece for piece in staying if _joins_core(piece)}
    return [
        *_core_pieces([piece for piece in pieces if piece in joined], namer),
        *(piece for piece in pieces if piece not in joined),
    ]


def _certain_to_stay(
    source: ImportSource, pieces: list[Piece], new: list[Piece], graph: Graph
) -> set[Piece]:
    """What `--keep` chose, and the openings if they fit. Without it, all loaded text or none."""
    chosen = [piece for piece in pieces if piece.is_chosen]
    if not chosen:
        fits = _fits_whole(loaded_text(source), graph)
        return {piece for piece in new if fits and piece.was_loaded}
    text = "".join(piece.text for piece in chosen)
    if not _fits_whole(text, graph):
        cap = f"coreTokenCap is {graph.config.core_token_cap:,}"
        message = f"boot has no room for the {tokens_of(text):,} tokens that --keep chose ({cap})"
        raise OttoError(message, "keep fewer sections; --dry-run without --keep gives their sizes")
    for piece in chosen:
        if not piece.place.is_new and piece.place.tier != "core":
            cure = "`otto undo` that import, or load its note with `otto mv NAME --tier core`"
            raise OttoError(f"an earlier import left {quoted(piece.title)} out of boot", cure)
    openings = [piece for piece in pieces if piece.was_loaded and not piece.is_section]
    if _fits_whole("".join(piece.text for piece in {*chosen, *openings}), graph):
        chosen += openings  # they have no heading to be chosen by
    return set(new).intersection(chosen)


def _fits_whole(text: str, graph: Graph) -> bool:
    is_within_cap = tokens_of(text) <= graph.config.core_token_cap
    size_with_frontmatter = size_of(text) * 1.1
    return is_within_cap and size_with_frontmatter <= _free_bytes(graph)


def _free_bytes(graph: Graph) -> int:
    """The bytes that an import may add to boot."""
    return graph.config.boot_byte_cap - size_of(join(required_parts(graph))) - _SPARE_BYTES


def _free_tokens(source: ImportSource, graph: Graph) -> int:
    """The tokens that this source may add to boot, less those that it has there already."""
    paths = source.paths
    earlier = [node for node in graph.always_loaded if node.text_of("imported_from") in paths]
    cap = graph.config.core_token_cap
    allowance = max(cap - _RESERVED_TOKENS, cap // 2) - sum(node.tokens for node in earlier)
    return min(allowance, _free_bytes(graph) // _MAX_BYTES_PER_TOKEN)


def _list_tokens(pieces: Collection[Piece], graph: Graph) -> int:
    """What boot's list of notes would cost if these pieces became notes."""
    cap = graph.config.note_list_token_cap
    notes = graph.by_path.nodes_at(notes_to_list(graph))
    entries = [(note.name, note.description) for note in notes]
    for piece in pieces:
        if piece.proposed_tier not in RECORD:
            entries.append((piece.place.name, description_of(piece)))
    return tokens_of(whole_list(entries, cap)) or cap


def _may_stay(piece: Piece, graph: Graph) -> bool:
    """Whether it belongs in boot if there is room: loaded text, a note on the user, fresh state."""
    if piece.proposed_tier == "state":
        age = (graph.now.date() - piece.day).days if piece.day else -1
        return 0 <= age <= graph.config.state_stale_days
    return piece.was_loaded or piece.proposed_tier == "core"


def _first_that_fit(candidates: list[Piece], tokens: dict[Piece, int], room: int) -> set[Piece]:
    """Take, in order, each piece that fits, but no subsection without its section's own text."""
    chosen = set()
    target_nodes: set[str] = set()
    refused: set[tuple[str, Heading | None]] = set()
    for piece in candidates:
        path = piece.source.path
        cost = tokens[piece] + (0 if _target_node(piece) in target_nodes else _HEAD_TOKENS)
        if cost <= room and refused.isdisjoint((path, above) for above in piece.headings_above):
            chosen.add(piece)
            target_nodes.add(_target_node(piece))
            room -= cost
        else:
            refused.add((path, piece.heading))
    return chosen


def _target_node(piece: Piece) -> str:
    """An id for the node that a piece would go into, so that its frontmatter is counted once."""
    return _group_path(piece) if _joins_core(piece) else piece.id


def _group_path(piece: Piece) -> str:
    """The piece's rule folder, or else its file. Each makes one core node, to save frontmatter."""
    for folder in RULE_FOLDERS:
        if piece.source.path.startswith(folder.path):
            return folder.path
    return piece.source.path


def _joins_core(piece: Piece) -> bool:
    """Whether a piece that stays in boot goes into a shared core node, and not one of its own."""
    is_dated_state = piece.proposed_tier == "state" and piece.day is not None
    return (piece.was_loaded or piece.is_chosen) and not is_dated_state


def _core_pieces(pieces: list[Piece], namer: Namer) -> Iterator[Piece]:
    """One core piece for each file or rule folder that these pieces are from."""
    groups: dict[str, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(_group_path(piece), []).append(piece)
    for path, group in groups.items():
        first = group[0]
        has_several_files = any(piece.source.path != first.source.path for piece in group)
        core = Piece(
            first.source,
            _joined_text(group, with_file_names=has_several_files),
            "core",
            title=f"{posixpath.dirname(path)} rules" if has_several_files else "",
            was_loaded=True,
            definitions=first.definitions,
        )
        if first.title or has_several_files:
            name_piece(core, namer)
        else:  # the first piece has claimed the file's own name
            core.place = in_tier(first.place, "core")
        for piece in group:
            piece.place = core.place
        if not core.is_blank:  # the archived original keeps its includes
            yield core


def _joined_text(group: list[Piece], with_file_names: bool) -> str:
    """The pieces as one text, in which a heading over several of them stands once."""
    parts: list[str] = []
    current_path = ""
    for piece, text in with_headings_once(group):
        if with_file_names and piece.source.path != current_path:
            current_path = piece.source.path
            parts.append(f"\n# {posixpath.basename(current_path)}\n")
        parts.append(text)
    return "".join(parts)
