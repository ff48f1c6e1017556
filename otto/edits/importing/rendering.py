"""The files that a piece becomes. No line of its text is lost."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from otto.edits.document import ended
from otto.edits.importing.pieces import Piece
from otto.edits.importing.placing import Namer
from otto.edits.importing.splitting import split_body
from otto.edits.wording import describe, within
from otto.graph.config import Config
from otto.graph.entries import read_entries
from otto.graph.fields import DATE_KEYS, LIST_KEYS, Value, write_entry, write_frontmatter
from otto.graph.frontmatter import locate_block
from otto.graph.layouts import OTTO
from otto.graph.markdown import prose
from otto.graph.node import read_node
from otto.graph.sections import sections_of
from otto.graph.text import lines_of, one_line, size_of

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
_SLACK = 200  # bytes, for the link to the next part and for `forward_links`


class Renderer:
    def __init__(self, config: Config, namer: Namer) -> None:
        self._config, self._namer = config, namer

    def files(self, piece: Piece, text: str) -> Iterator[tuple[str, str]]:
        """The path and text of each. The first keeps the name, and each leads to the next."""
        head, body = self._head_and_body(piece, text)
        room = self._config.node_byte_cap - max(size_of(head), 600) - _SLACK
        bodies = [body] if piece.tier == "archive" else split_body(body, max(room, 500))
        if size_of(bodies[0]) > room and piece.tier != "archive":
            bodies.insert(0, "")  # what cannot be cut goes to the archive, but the name stays
        names = [
            piece.name,
            *(self._namer.claim(f"{piece.stem}-part-{n}") for n in range(2, len(bodies) + 1)),
        ]
        for place, (name, part) in enumerate(zip(names, bodies, strict=True)):
            onward = f"\nContinued in [[{names[place + 1]}]].\n" if place + 1 < len(names) else ""
            path = piece.path
            if place:
                about = f"Part {place + 1} of {piece.name}: {_summary(part, 200)}"
                description = within(about.rstrip(": "), self._config.desc_byte_cap)
                head = write_frontmatter({"name": name, "description": description})
                folder = "notes" if piece.tier == "gotcha" else piece.path.partition("/")[0]
                path = f"{'archive' if size_of(part) > room else folder}/{name}.md"
            yield path, head + _disarmed(ended(part)) + onward

    def loadable(self, piece: Piece, text: str) -> str | None:
        """The piece as one file, if it may be loaded at every boot without breaking a law."""
        head, body = self._head_and_body(piece, text)
        file, config = head + ended(body), self._config
        node = read_node(piece.path, piece.tier, file.encode())
        cap = min(config.node_byte_cap - 600, config.core_byte_cap) - _SLACK
        fits = (
            node.size <= cap
            and lines_of(file) < config.core_line_cap
            and node.tokens < config.core_token_cap - 9
        )
        has_conflict = any(fault[0] == "conflict-marker" for fault in node.faults)
        return file if fits and not has_conflict else None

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
        given = "" if piece.title else source.description
        title = "" if piece.title else source.text_of("title")
        return given or _summary(body, self._config.desc_byte_cap, title) or piece.name

    def _fields(self, piece: Piece, description: str) -> dict[str, Value]:
        fields: dict[str, Value] = {"name": piece.name, "description": description}
        if piece.tier != OTTO.tier_of(piece.path):
            fields["tier"] = piece.tier
        if piece.is_original:
            fields["copy"] = "true"
        if piece.tier == "state":
            fields["updated"] = str(piece.day)
        return fields | {"imported_from": one_line(piece.source.path), "import_id": piece.id}

    def _is_sound(self, piece: Piece, head: str) -> bool:
        """Whether the old keys, even those that `metadata` supplies, leave the node as planned."""
        node = read_node(piece.path, OTTO.tier_of(piece.path), head.encode())
        bad_dates = [key for key in DATE_KEYS if node.fields.get(key) and not node.time_of(key)]
        has_lists = any(node.fields.get(key) for key in LIST_KEYS if key != "match")
        is_small = node.size <= self._config.node_byte_cap // 4
        return is_small and node.tier == piece.tier and not (node.faults or bad_dates or has_lists)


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


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{ended(text)}{fence}\n"


def _disarmed(body: str) -> str:
    """The text with a space before each conflict marker, so that it is kept but breaks no law."""
    starts = [found.start() for found in re.finditer(r"(?m)^(?:<{7}|>{7})(?: |$)", prose(body))]
    return " ".join(body[start:end] for start, end in pairwise([0, *starts, len(body)]))
