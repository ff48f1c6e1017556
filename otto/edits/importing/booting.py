"""Choosing what of a source stays in boot.

If all that its host always loaded is within `coreTokenCap`, it all stays. Otherwise rules come
first and old state last, and what does not fit gets a pointer.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import date

from otto.edits.importing.pieces import Piece, rule_density
from otto.edits.importing.placing import Namer, name_piece, set_tier
from otto.edits.importing.pointers import FIXED_TOKENS, Pointer, pointer_pieces, pointers_of
from otto.edits.importing.relinking import Relinker
from otto.edits.importing.source import ImportSource
from otto.graph.model import Graph
from otto.graph.text import size_of, tokens_of
from otto.render.boot import join, required_parts

# Of `coreTokenCap`, a large source leaves this much for Otto's own core and a first state.
_RESERVED_TOKENS = 900
_HEAD_TOKENS = 75  # the frame and the frontmatter of one node in boot
_SHORT_OPENING = 1000  # bytes: so short a preamble says what the whole file is about
_OPENING, _RULE, _OTHER_TEXT, _USER_NOTE, _STATE = range(5)  # the order of choice


def fill_boot(
    source: ImportSource, pieces: list[Piece], graph: Graph, namer: Namer, is_small: bool
) -> list[Piece]:
    """The pieces in their final tiers, with those that stay in boot joined, and the pointers."""
    new = [piece for piece in pieces if piece.is_new and not piece.is_original]
    certain = {piece for piece in new if is_small and piece.was_loaded}
    possible = [one for one in new if one not in certain and _may_stay(one, graph)]
    trial = Relinker(source.graph, pieces)
    tokens = {piece: _tokens(piece, trial) for piece in (*certain, *possible)}
    pointers = [
        one for one in pointers_of(source, pieces, graph, is_small) if one.piece not in certain
    ]
    room = _room(source, graph) - _cost(certain, tokens)
    chosen = _choose(sorted(possible, key=_rank), tokens, pointers, room)
    staying = {*certain, *chosen}
    for piece in new:
        if piece.tier in ("core", "state") and piece not in staying:
            set_tier(piece, "unfiled")
    # A small source has only the pointers that its host loaded too, so they get room in any case.
    room = _RESERVED_TOKENS if is_small else room - _cost(chosen, tokens) - _HEAD_TOKENS
    lists = pointer_pieces([one for one in pointers if one.piece not in staying], room, namer)
    joined = {piece for piece in staying if _is_joined(piece, graph, is_small)}
    cores = _join_by_file([piece for piece in pieces if piece in joined], namer)
    return [*cores, *(piece for piece in pieces if piece not in joined), *lists]


def fits_whole(loaded_text: str, source: ImportSource, graph: Graph) -> bool:
    free_bytes = _free_bytes(source, graph)
    is_within_cap = tokens_of(loaded_text) <= graph.config.core_token_cap
    return is_within_cap and size_of(loaded_text) * 1.1 <= free_bytes  # a tenth for frontmatter


def _free_bytes(source: ImportSource, graph: Graph) -> int:
    """What `bootByteCap` leaves for this source, counting what it has in boot already."""
    paths = {file.node.path for file in source.files}
    own = sum(node.size for node in graph.always_loaded if node.text_of("imported_from") in paths)
    return graph.config.boot_byte_cap - size_of(join(required_parts(graph))) + own


def _room(source: ImportSource, graph: Graph) -> int:
    """The tokens that this import may add to boot."""
    paths = {file.node.path for file in source.files}
    earlier = [node for node in graph.always_loaded if node.text_of("imported_from") in paths]
    cap = graph.config.core_token_cap
    room = max(cap - _RESERVED_TOKENS, cap // 2)
    # A token is four characters, and a character up to three bytes.
    return min(room, _free_bytes(source, graph) // 12) - sum(node.tokens for node in earlier)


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
        return _RULE, -rule_density(piece.text) - has_rule_title
    return _OTHER_TEXT, 0


def _choose(
    ranked: list[Piece], tokens: dict[Piece, int], pointers: list[Pointer], room: int
) -> list[Piece]:
    """Take each piece that leaves room for the pointers to what is not taken.

    A rule leaves room only for the pointers to other rules, and for a few of the rest.
    """
    to_rules = {one.piece: one.tokens for one in pointers if one.piece.is_rule}
    to_others = {one.piece: one.tokens for one in pointers if not one.piece.is_rule}
    for_rules, for_others = sum(to_rules.values()), sum(to_others.values())
    room -= (_HEAD_TOKENS + FIXED_TOKENS) * bool(pointers)
    most_for_rules, most_for_others = room // 2, room // 6
    kept: list[Piece] = []
    files: set[str] = set()  # those that have a core node
    for piece in ranked:
        has_own_head = piece.tier == "state" or piece.source.path not in files
        cost = tokens[piece] + _HEAD_TOKENS * has_own_head
        rules, others = for_rules - to_rules.get(piece, 0), for_others - to_others.get(piece, 0)
        reserve = rules + others
        if _rank(piece)[0] <= _RULE:
            reserve = min(rules, most_for_rules) + min(others, most_for_others)
        if cost + reserve <= room:
            kept.append(piece)
            if piece.tier != "state":
                files.add(piece.source.path)
            room, for_rules, for_others = room - cost, rules, others
    return kept


def _tokens(piece: Piece, relinker: Relinker) -> int:
    return tokens_of("".join([*piece.headings_above, relinker.relinked(piece)]))


def _cost(kept: Collection[Piece], tokens: dict[Piece, int]) -> int:
    nodes = {piece if piece.tier == "state" else piece.source.path for piece in kept}
    return sum(tokens[piece] for piece in kept) + _HEAD_TOKENS * len(nodes)


def _is_joined(piece: Piece, graph: Graph, is_small: bool) -> bool:
    """Whether it goes into the core node of its file. Dated state keeps a node of its own."""
    if piece.tier == "state" and _age(piece, graph) >= 0 and not (is_small and piece.title):
        return False
    return piece.was_loaded


def _join_by_file(pieces: list[Piece], namer: Namer) -> Iterator[Piece]:
    """One core node for each file, since every node in boot costs its frontmatter."""
    by_file: dict[str, list[Piece]] = {}
    for piece in pieces:
        by_file.setdefault(piece.source.path, []).append(piece)
    for group in by_file.values():
        first = group[0]
        whole = Piece(first.source, _joined_text(group), "core", definitions=first.definitions)
        if whole.is_blank:
            continue  # the archived original keeps its titles and includes
        whole.was_loaded = True
        if first.title:
            name_piece(whole, namer)
        else:
            whole.name, whole.stem = first.name, first.stem
            set_tier(whole, "core")
        yield whole


def _joined_text(group: list[Piece]) -> str:
    """A subsection brings the headings above it, or it would seem to be under another."""
    parts: list[str] = []
    open_headings: tuple[str, ...] = ()
    for piece in group:
        for depth, heading in enumerate(piece.headings_above):
            if open_headings[: depth + 1] != piece.headings_above[: depth + 1]:
                parts.append(heading)
        parts.append(piece.text)
        open_headings = piece.open_headings
    return "".join(parts)
