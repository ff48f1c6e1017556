"""Choosing what of a source stays in boot.

If all that its host always loaded is within `coreTokenCap`, the source is small and it all stays.
Otherwise rules come first and old state last, and what does not fit gets a pointer.
"""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from datetime import date

from otto.catalog.rule_files import RULE_FOLDERS
from otto.edits.importing.piece import Piece, Role
from otto.edits.importing.placing import Namer, in_tier, name_piece
from otto.edits.importing.pointers import FIXED_TOKENS, Pointer, pointer_pieces, pointers_of
from otto.edits.importing.relinking import Relinker
from otto.edits.importing.rules import rule_density
from otto.edits.importing.source import ImportSource
from otto.graph.graph import Graph
from otto.render.boot import join, required_parts
from otto.text.lines import size_of, tokens_of

# Of `coreTokenCap`, a large source leaves this much for Otto's own core and a first state.
_RESERVED_TOKENS = 900
_HEAD_TOKENS = 75  # the frame and the frontmatter of one node in boot
_SPARE_BYTES = 3000  # of `bootByteCap`, for pointers and for state that is yet to be written
_MAX_BYTES_PER_TOKEN = 12  # four marks such as —, of three bytes each
_MAX_OPENING_BYTES = 1000  # so short a preamble says what the whole file is about
# The kinds of piece, in the order in which they are offered room in boot.
_OPENING, _TITLED_RULE, _RULE, _OTHER_TEXT, _USER_NOTE, _STATE = range(6)
# The text of rules leaves up to these shares of the room for pointers. Pointers to other rules get
# more, since each should be named in boot, while other notes can share one pointer to a list.
_RULE_POINTERS_SHARE = 1 / 2
_OTHER_POINTERS_SHARE = 1 / 6


def fits_whole(loaded_text: str, graph: Graph) -> bool:
    """Whether all the text that a host always loaded can stay in this graph's boot."""
    is_within_cap = tokens_of(loaded_text) <= graph.config.core_token_cap
    size_with_frontmatter = size_of(loaded_text) * 1.1
    return is_within_cap and size_with_frontmatter <= _free_bytes(graph)


def fill_boot(
    source: ImportSource, pieces: list[Piece], graph: Graph, namer: Namer, is_small: bool
) -> list[Piece]:
    """The pieces in their final tiers, with those that stay in boot joined, and the pointers."""
    new = [piece for piece in pieces if piece.place.is_new and piece.is_content]
    certain = {piece for piece in new if is_small and piece.was_loaded}
    candidates = [piece for piece in new if piece not in certain and _may_stay(piece, graph)]
    relinker = Relinker(source.graph, pieces)
    tokens = {piece: _tokens_in_boot(piece, relinker) for piece in (*certain, *candidates)}
    pointers = pointers_of(source, [piece for piece in pieces if piece not in certain], graph)

    room = _free_tokens(source, graph) - _total_tokens(certain, tokens)
    chosen = _choose(sorted(candidates, key=_rank), tokens, pointers, room)
    staying = {*certain, *chosen}
    for piece in new:
        if piece.proposed_tier in ("core", "state") and piece not in staying:
            piece.place = in_tier(piece.place, "unfiled")

    if is_small:  # its text may fill the room, but its few pointers still have to be there
        room_for_pointers = _RESERVED_TOKENS
    else:
        room_for_pointers = room - _total_tokens(chosen, tokens) - _HEAD_TOKENS
    needed_pointers = [pointer for pointer in pointers if pointer.piece not in staying]
    joined = {piece for piece in staying if _joins_core(piece, graph, is_small)}
    return [
        *_core_pieces([piece for piece in pieces if piece in joined], namer),
        *(piece for piece in pieces if piece not in joined),
        *pointer_pieces(needed_pointers, room_for_pointers, namer),
    ]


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


def _may_stay(piece: Piece, graph: Graph) -> bool:
    """Whether it belongs in boot if there is room: loaded text, a note on the user, fresh state."""
    if piece.proposed_tier == "state":
        age = _age_in_days(piece, graph)
        return age is not None and age <= graph.config.state_stale_days
    if piece.role is Role.INDEX or piece.proposed_tier == "episode":
        return False
    return piece.was_loaded or piece.proposed_tier == "core"


def _age_in_days(piece: Piece, graph: Graph) -> int | None:
    """None if the piece has no date, or one that is yet to come."""
    today = graph.now.date()
    if piece.day is None or piece.day > today:
        return None
    return (today - piece.day).days


def _kind_of(piece: Piece) -> int:
    """The piece's kind, from `_OPENING` to `_STATE`."""
    if piece.proposed_tier == "state":
        return _STATE
    if not piece.was_loaded:
        return _USER_NOTE
    if not piece.title and size_of(piece.text) <= _MAX_OPENING_BYTES:
        return _OPENING
    if not piece.is_rule:
        return _OTHER_TEXT
    return _TITLED_RULE if piece.proposed_tier in ("core", "gotcha") else _RULE


def _rank(piece: Piece) -> tuple[int, float]:
    """A sort key: by kind, and within a kind the densest rules and the newest state first."""
    kind = _kind_of(piece)
    if kind == _STATE:
        return kind, -(piece.day or date.min).toordinal()
    if kind in (_TITLED_RULE, _RULE):
        return kind, -rule_density(piece.text)
    return kind, 0


class _PointerReserve:
    """The room to keep for pointers, which shrinks as the pieces that they lead to are chosen."""

    def __init__(self, pointers: list[Pointer], room: int) -> None:
        self._tokens = {pointer.piece: pointer.tokens for pointer in pointers}
        self._for_rules = sum(tokens for piece, tokens in self._tokens.items() if piece.is_rule)
        self._for_others = sum(self._tokens.values()) - self._for_rules
        self._max_for_rules = room * _RULE_POINTERS_SHARE
        self._max_for_others = room * _OTHER_POINTERS_SHARE

    def needed_beside(self, piece: Piece) -> float:
        """The tokens to keep free if this piece stays. An opening or a rule leaves only a share."""
        for_rules, for_others = self._without(piece)
        if _kind_of(piece) in (_OPENING, _TITLED_RULE, _RULE):
            return min(for_rules, self._max_for_rules) + min(for_others, self._max_for_others)
        return for_rules + for_others

    def release(self, piece: Piece) -> None:
        """Stop keeping room for the pointer to this piece."""
        self._for_rules, self._for_others = self._without(piece)

    def _without(self, piece: Piece) -> tuple[int, int]:
        """The tokens of the pointers to rules and to other notes, less the one to this piece."""
        tokens = self._tokens.get(piece, 0)
        if piece.is_rule:
            return self._for_rules - tokens, self._for_others
        return self._for_rules, self._for_others - tokens


def _choose(
    ranked: list[Piece], tokens: dict[Piece, int], pointers: list[Pointer], room: int
) -> list[Piece]:
    """Take, in order, each piece that fits and leaves room for the pointers to the others."""
    if pointers:
        room -= _HEAD_TOKENS + FIXED_TOKENS
    reserve = _PointerReserve(pointers, room)
    chosen: list[Piece] = []
    target_nodes: set[str] = set()
    for piece in ranked:
        cost = tokens[piece]
        if _target_node(piece) not in target_nodes:
            cost += _HEAD_TOKENS
        if cost + reserve.needed_beside(piece) <= room:
            chosen.append(piece)
            target_nodes.add(_target_node(piece))
            reserve.release(piece)
            room -= cost
    return chosen


def _tokens_in_boot(piece: Piece, relinker: Relinker) -> int:
    """What the piece would cost in boot, with the headings above it and its links respelled."""
    return tokens_of("".join([*piece.headings_above, relinker.relinked(piece)]))


def _total_tokens(pieces: Collection[Piece], tokens: dict[Piece, int]) -> int:
    """What these pieces cost in boot, with the frontmatter of the nodes that hold them."""
    node_count = len({_target_node(piece) for piece in pieces})
    return sum(tokens[piece] for piece in pieces) + _HEAD_TOKENS * node_count


def _target_node(piece: Piece) -> str:
    """An id for the node that a piece would go into, so that its frontmatter is counted once.

    A piece of state gets a node of its own. Other pieces share one with the rest of their group.
    """
    if piece.proposed_tier == "state":
        return piece.id
    return _group_path(piece)


def _group_path(piece: Piece) -> str:
    """The piece's rule folder, or else its file. Each makes one core node, to save frontmatter."""
    for folder in RULE_FOLDERS:
        if piece.source.path.startswith(folder.path):
            return folder.path
    return piece.source.path


def _joins_core(piece: Piece, graph: Graph, is_small: bool) -> bool:
    """Whether a piece that stays in boot goes into a shared core node, and not one of its own."""
    if not piece.was_loaded:
        return False
    if is_small and piece.title:  # the sections of a small file stay together
        return True
    is_dated_state = piece.proposed_tier == "state" and _age_in_days(piece, graph) is not None
    return not is_dated_state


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
        if core.is_blank:
            continue  # the archived original keeps its title and its includes
        if first.title or has_several_files:
            name_piece(core, namer)
        else:  # the first piece has claimed the file's own name
            core.place = in_tier(first.place, "core")
        yield core


def _joined_text(group: list[Piece], with_file_names: bool) -> str:
    """The pieces as one text. Each brings those of the headings above it that are not open yet."""
    parts: list[str] = []
    current_path = ""
    open_headings: tuple[str, ...] = ()
    for piece in group:
        if with_file_names and piece.source.path != current_path:
            current_path = piece.source.path
            open_headings = ()
            parts.append(f"\n# {posixpath.basename(current_path)}\n")
        for depth, heading in enumerate(piece.headings_above, 1):
            if open_headings[:depth] != piece.headings_above[:depth]:
                parts.append(heading)
        parts.append(piece.text)
        open_headings = piece.open_headings
    return "".join(parts)
