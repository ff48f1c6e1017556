"""Choosing what of a source stays in boot.

If all that its host always loaded is within `coreTokenCap`, it all stays. Otherwise rules come
first and old state last, and what does not fit gets a pointer.
"""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from datetime import date

from otto.edits.importing.pieces import Piece, rule_density
from otto.edits.importing.placing import Namer, name_piece, set_tier
from otto.edits.importing.pointers import FIXED_TOKENS, Pointer, pointer_pieces, pointers_of
from otto.edits.importing.relinking import Relinker
from otto.edits.importing.scopes import RULE_FOLDERS
from otto.edits.importing.source import ImportSource
from otto.graph.graph import Graph
from otto.render.boot import join, required_parts
from otto.text.lines import size_of, tokens_of

# Of `coreTokenCap`, a large source leaves this much for Otto's own core and a first state.
_RESERVED_TOKENS = 900
_HEAD_TOKENS = 75  # the frame and the frontmatter of one node in boot
_SPARE_BYTES = 3000  # of `bootByteCap`, for pointers and for state that is yet to be written
_SHORT_OPENING = 1000  # bytes: so short a preamble says what the whole file is about
# The order of choice.
_OPENING, _TITLED_RULE, _RULE, _OTHER_TEXT, _USER_NOTE, _STATE = range(6)
# The text of rules leaves up to these shares of the room for pointers. Pointers to other rules get
# more, since each should be named in boot, while other notes can share one pointer to a list.
_RULE_POINTERS_SHARE, _OTHER_POINTERS_SHARE = 1 / 2, 1 / 6


def fits_whole(loaded_text: str, graph: Graph) -> bool:
    is_within_cap = tokens_of(loaded_text) <= graph.config.core_token_cap
    with_frontmatter = size_of(loaded_text) * 1.1
    return is_within_cap and with_frontmatter <= _free_bytes(graph)


def fill_boot(
    source: ImportSource, pieces: list[Piece], graph: Graph, namer: Namer, is_small: bool
) -> list[Piece]:
    """The pieces in their final tiers, with those that stay in boot joined, and the pointers."""
    new = [piece for piece in pieces if piece.is_new and not piece.is_original]
    certain = {piece for piece in new if is_small and piece.was_loaded}
    possible = [piece for piece in new if piece not in certain and _may_stay(piece, graph)]
    trial = Relinker(source.graph, pieces)
    tokens = {piece: _tokens(piece, trial) for piece in (*certain, *possible)}
    pointers = pointers_of(source, [piece for piece in pieces if piece not in certain], graph)

    room = _room(source, graph) - _cost(certain, tokens)
    chosen = _choose(sorted(possible, key=_rank), tokens, pointers, room)
    staying = {*certain, *chosen}
    for piece in new:
        if piece.tier in ("core", "state") and piece not in staying:
            set_tier(piece, "unfiled")

    room_for_pointers = room - _cost(chosen, tokens) - _HEAD_TOKENS
    if is_small:  # its text may fill the room, but its few pointers still have to be there
        room_for_pointers = _RESERVED_TOKENS
    needed = [pointer for pointer in pointers if pointer.piece not in staying]
    joined = {piece for piece in staying if _is_joined(piece, graph, is_small)}
    return [
        *_core_pieces([piece for piece in pieces if piece in joined], namer),
        *(piece for piece in pieces if piece not in joined),
        *pointer_pieces(needed, room_for_pointers, namer),
    ]


def _free_bytes(graph: Graph) -> int:
    return graph.config.boot_byte_cap - size_of(join(required_parts(graph))) - _SPARE_BYTES


def _room(source: ImportSource, graph: Graph) -> int:
    """The tokens that this import may add to boot, where the same source may have some already."""
    paths = source.paths
    earlier = [node for node in graph.always_loaded if node.text_of("imported_from") in paths]
    cap = graph.config.core_token_cap
    by_tokens = max(cap - _RESERVED_TOKENS, cap // 2) - sum(node.tokens for node in earlier)
    by_bytes = _free_bytes(graph) // 12  # a token is 4 characters, of up to 3 bytes each
    return min(by_tokens, by_bytes)


def _may_stay(piece: Piece, graph: Graph) -> bool:
    """Whether it may be in boot if there is room. A note on the user or fresh state may join it."""
    if piece.tier == "state":
        return 0 <= _age(piece, graph) <= graph.config.state_stale_days
    if piece.is_index or piece.tier == "episode":
        return False
    return piece.was_loaded or piece.tier == "core"


def _age(piece: Piece, graph: Graph) -> int:
    """In days. It is negative if the piece has no date, or one that is yet to come."""
    return (graph.now.date() - piece.day).days if piece.day else -1


def _rank(piece: Piece) -> tuple[int, float]:
    if piece.tier == "state":
        return _STATE, -(piece.day or date.min).toordinal()
    if not piece.was_loaded:
        return _USER_NOTE, 0
    if not piece.title and size_of(piece.text) <= _SHORT_OPENING:
        return _OPENING, 0
    if piece.is_rule:
        has_rule_title = piece.tier in ("core", "gotcha")
        return _TITLED_RULE if has_rule_title else _RULE, -rule_density(piece.text)
    return _OTHER_TEXT, 0


def _choose(
    ranked: list[Piece], tokens: dict[Piece, int], pointers: list[Pointer], room: int
) -> list[Piece]:
    """Take each piece that leaves room for the pointers to what is not taken."""
    if pointers:
        room -= _HEAD_TOKENS + FIXED_TOKENS
    # These are keyed by whether the pointers lead to rules.
    most = {True: room * _RULE_POINTERS_SHARE, False: room * _OTHER_POINTERS_SHARE}
    needed = {True: 0, False: 0}
    for pointer in pointers:
        needed[pointer.piece.is_rule] += pointer.tokens
    pointer_tokens = {pointer.piece: pointer.tokens for pointer in pointers}
    chosen: list[Piece] = []
    nodes: set[str] = set()
    for piece in ranked:
        still_needed = dict(needed)
        still_needed[piece.is_rule] -= pointer_tokens.get(piece, 0)
        reserve: float = sum(still_needed.values())
        if _rank(piece)[0] <= _RULE:
            reserve = sum(min(still_needed[key], most[key]) for key in most)
        cost = tokens[piece]
        if _node_of(piece) not in nodes:
            cost += _HEAD_TOKENS
        if cost + reserve <= room:
            chosen.append(piece)
            nodes.add(_node_of(piece))
            room, needed = room - cost, still_needed
    return chosen


def _tokens(piece: Piece, relinker: Relinker) -> int:
    return tokens_of("".join([*piece.headings_above, relinker.relinked(piece)]))


def _cost(pieces: Collection[Piece], tokens: dict[Piece, int]) -> int:
    return sum(tokens[piece] for piece in pieces) + _HEAD_TOKENS * len(set(map(_node_of, pieces)))


def _node_of(piece: Piece) -> str:
    """A key for the node in boot that would hold the piece."""
    return piece.id if piece.tier == "state" else _group_of(piece)


def _group_of(piece: Piece) -> str:
    """Its file or its rule folder, each of which makes one core node to save on frontmatter."""
    folders = (folder.path for folder in RULE_FOLDERS)
    return next(filter(piece.source.path.startswith, folders), piece.source.path)


def _is_joined(piece: Piece, graph: Graph, is_small: bool) -> bool:
    """Whether it goes into a core node. Dated state keeps its own, unless a small file has it."""
    is_dated_state = piece.tier == "state" and _age(piece, graph) >= 0
    is_section_of_small_file = is_small and bool(piece.title)
    return piece.was_loaded and (is_section_of_small_file or not is_dated_state)


def _core_pieces(pieces: list[Piece], namer: Namer) -> Iterator[Piece]:
    groups: dict[str, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(_group_of(piece), []).append(piece)
    for place, group in groups.items():
        first = group[0]
        has_several_files = any(piece.source.path != first.source.path for piece in group)
        title = f"{posixpath.dirname(place)} rules" if has_several_files else ""
        text = _joined_text(group, has_several_files)
        whole = Piece(first.source, text, "core", title, definitions=first.definitions)
        whole.was_loaded = True
        if whole.is_blank:
            continue  # the archived original keeps its title and its includes
        if first.title or title:
            name_piece(whole, namer)
        else:
            whole.name, whole.stem = first.name, first.stem
            set_tier(whole, "core")
        yield whole


def _joined_text(group: list[Piece], names_files: bool) -> str:
    """A subsection brings the headings above it, or it would seem to be under another."""
    parts: list[str] = []
    path = ""
    open_headings: tuple[str, ...] = ()
    for piece in group:
        if names_files and piece.source.path != path:
            path, open_headings = piece.source.path, ()
            parts.append(f"\n# {posixpath.basename(path)}\n")
        for depth, heading in enumerate(piece.headings_above):
            if open_headings[: depth + 1] != piece.headings_above[: depth + 1]:
                parts.append(heading)
        parts.append(piece.text)
        open_headings = piece.open_headings
    return "".join(parts)
