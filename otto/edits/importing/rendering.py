"""The files that a piece becomes. No line of its text is lost."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from otto.catalog.reading import read_node
from otto.edits.importing.pieces import Piece
from otto.edits.importing.placing import Namer
from otto.edits.importing.splitting import split_body
from otto.edits.naming import FOLDERS
from otto.graph.config import Config
from otto.layouts.native import OTTO
from otto.text.display import one_line
from otto.text.entries import read_entries
from otto.text.fields import DATE_KEYS, LIST_KEYS, Value, write_entry, write_frontmatter
from otto.text.frontmatter import locate_block
from otto.text.lines import ended, size_of
from otto.text.markdown import prose
from otto.text.sections import sections_of
from otto.text.wording import describe, fenced, within

# Keys that mean something to Otto, and may have meant something else where they came from.
_OURS = (
    "name",
    "description",
    "tier",
    "aliases",
    "import_id",
    "imported_from",
    "forward_links",
    "copy",
)
# Texts as large as what may be added: a later part's frontmatter; a link and `forward_links`.
_LARGEST_PART_HEAD = "x" * 600 + "\n" * 6
_SLACK = "x" * 200 + "\n" * 5


class Renderer:
    def __init__(self, config: Config, namer: Namer) -> None:
        self._config, self._namer = config, namer

    def files(self, piece: Piece, text: str) -> Iterator[tuple[str, str]]:
        """The path and text of each. The first keeps the name, and each leads to the next."""
        head, body = self._head_and_body(piece, text)
        cap, weigh = self._config.node_byte_cap, size_of
        if piece.tier == "core":
            cap, weigh = self._config.core_byte_cap, self._core_weight
        room = cap - max(weigh(head), weigh(_LARGEST_PART_HEAD)) - weigh(_SLACK)
        bodies = [body] if piece.tier == "archive" else split_body(body, max(room, 500), weigh)
        if weigh(bodies[0]) > room and piece.tier != "archive":
            bodies.insert(0, "")  # what cannot be cut goes to the archive, but the name stays
        names = [
            piece.name,
            *(self._namer.claim(f"{piece.stem}-part-{n}") for n in range(2, len(bodies) + 1)),
        ]
        for place, (name, part) in enumerate(zip(names, bodies, strict=True)):
            onward = f"\nContinued in [[{names[place + 1]}]].\n" if place + 1 < len(names) else ""
            path, tier = piece.path, piece.tier
            if place:
                tier = "archive" if weigh(part) > room else tier.replace("gotcha", "unfiled")
                path = f"{FOLDERS[tier]}/{name}.md"
                head = self._part_head(piece, tier, name, f"Part {place + 1} of {piece.name}", part)
            yield path, head + _disarmed(ended(part), tier) + onward

    def _core_weight(self, text: str) -> int:
        """Its size in bytes, or what its lines or its tokens come to if they are nearer a cap."""
        config = self._config
        by_lines = text.count("\n") / max(1, config.core_line_cap)
        by_tokens = len(text) / max(1, 4 * config.core_token_cap)
        return max(size_of(text), math.ceil(config.core_byte_cap * max(by_lines, by_tokens)))

    def _part_head(self, piece: Piece, tier: str, name: str, label: str, part: str) -> str:
        about = f"{label}: {_summary(part, 200)}".rstrip(": ")
        description = within(about, self._config.desc_byte_cap)
        fields: dict[str, Value] = {"name": name, "description": description}
        fields |= _tier_fields(piece, tier)
        return write_frontmatter(fields | {"imported_from": one_line(piece.source.path)})

    def _head_and_body(self, piece: Piece, text: str) -> tuple[str, str]:
        block = None if piece.title else _block(text)
        body = text[block[2] :] if block else text
        if piece.is_original and piece.source.path.endswith(".html"):
            body = fenced(body, "html")
        whole = self._description(piece, body)
        fields = self._fields(piece, within(whole, self._config.desc_byte_cap))
        if fields["description"] != whole and whole not in body:
            body = f"\n{whole}\n\n" + body.lstrip("\n")
        old = text[block[0] : block[1]] if block else ""
        head = _merged(fields, old)
        if not self._is_sound(piece, head):
            head = write_frontmatter(fields)
        kept = set(head.split("\n"))
        if lost := [line for line in old.split("\n") if line.strip() and line not in kept]:
            example = fenced("\n".join(lost), "yaml")
            body = f"\nIts frontmatter also had:\n\n{example}\n" + body.lstrip("\n")
        return head, body

    def _description(self, piece: Piece, body: str) -> str:
        source = piece.source
        if piece.is_original:
            return one_line(f"The whole of {source.path}, as it was imported")
        if piece.is_generated:
            return "Pointers to imported notes, with when to read each"
        given = "" if piece.title else source.description
        if piece.was_loaded and piece.tier == "core":  # a summary would be paid for at every boot
            return given or one_line(f"Always loaded, from {source.path}")
        title = "" if piece.title else source.text_of("title")
        return given or _summary(body, self._config.desc_byte_cap, title) or piece.name

    def _fields(self, piece: Piece, description: str) -> dict[str, Value]:
        fields: dict[str, Value] = {"name": piece.name, "description": description}
        fields |= _tier_fields(piece, piece.tier)
        if piece.is_original:
            fields["copy"] = "true"
        if piece.globs:
            fields |= {"trigger": "none", "match": [*piece.globs]}
        return fields | {"imported_from": one_line(piece.source.path), "import_id": piece.id}

    def _is_sound(self, piece: Piece, head: str) -> bool:
        """Whether the old keys, even those that `metadata` supplies, leave the node as planned."""
        node = read_node(piece.path, OTTO.tier_of(piece.path), head.encode())
        bad_dates = [key for key in DATE_KEYS if node.fields.get(key) and not node.time_of(key)]
        has_lists = any(node.fields.get(key) for key in LIST_KEYS if key != "match")
        is_small = node.size <= self._config.node_byte_cap // 4
        return is_small and node.tier == piece.tier and not (node.faults or bad_dates or has_lists)


def _tier_fields(piece: Piece, tier: str) -> dict[str, Value]:
    if tier == "core":
        return {"tier": "core"}
    if tier == "state":
        return {"updated": str(piece.day)}
    is_dated_section = tier == "episode" and piece.title and piece.day
    return {"date": str(piece.day)} if is_dated_section else {}


def _block(text: str) -> tuple[int, int, int] | None:
    """The frontmatter, unless it is only text between two rules."""
    block = locate_block(text)
    return block if block and re.search(r"(?m)^[\w-]+:", text[block[0] : block[1]]) else None


def _merged(fields: dict[str, Value], old: str) -> str:
    """Frontmatter with these fields, in the old lines where they say the same, and the old keys."""
    lines = old.split("\n")
    read = read_entries(old, 0, len(old))[0]
    entries = {key: entry for key, entry in read.items() if not entry.loose}
    written = {key: write_entry(key, value) for key, value in fields.items()}
    for key, entry in entries.items():
        is_free = key not in fields and key not in _OURS and entry.value is not None
        if is_free or fields.get(key, ()) == entry.value:
            written[key] = "\n".join(lines[entry.first - 1 : entry.last])
    return "\n".join(["---", *written.values(), "---", ""])


def _summary(body: str, cap: int, title: str = "") -> str:
    """A title or opening heading, and then the first sentence."""
    first = next(iter(sections_of(body[:5000])), None)
    if first and not body[: first.start].strip():
        title, body = title or describe(body, cap), body[first.content :]
    return within(": ".join(filter(None, (title, describe(body, cap)))), min(cap, 200))


def _disarmed(body: str, tier: str) -> str:
    """The text with a space before each conflict marker, so that it is kept but breaks no law."""
    words = body if tier in ("core", "state") else prose(body)
    starts = [found.start() for found in re.finditer(r"(?m)^(?:<{7}|>{7})(?: |$)", words)]
    return " ".join(body[start:end] for start, end in pairwise([0, *starts, len(body)]))
