"""Rendering a piece as the files of one or more nodes, with no line of its text lost."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import pairwise

from otto.edits.importing.cutting import split_body, tagged_blocks
from otto.edits.importing.pieces import Piece, Place
from otto.edits.importing.placing import Namer
from otto.edits.naming import FOLDERS
from otto.graph.config import Config
from otto.graph.layouts import OTTO, SHELF
from otto.graph.node import stem_of
from otto.graph.parsing import CONFLICT_MARKER, read_node
from otto.text.display import one_line
from otto.text.fields import DATE_KEYS, LIST_KEYS, Value, write_entry, write_frontmatter
from otto.text.frontmatter import body_of, locate_block
from otto.text.lines import ended, size_of, weight_of
from otto.text.markdown import prose
from otto.text.sections import sections_of
from otto.text.sentences import fenced, strip_markup, truncate_bytes
from otto.text.yaml import read_entries

# Keys that mean something to Otto, and may have meant something else where they came from.
_RESERVED_KEYS = (
    "name",
    "description",
    "tier",
    "aliases",
    "import_id",
    "imported_from",
    "forward_links",
    "copy",
    "listed",
)
# An upper bound on the frontmatter of each part after the first.
_PART_HEAD_BYTES = 606
_PART_HEAD_LINES = 6
# The space reserved in each part for its `Continued in` line and a `forward_links` key.
_SLACK_BYTES = 205
_SLACK_LINES = 5
_MIN_PART_BYTES = 500
_MAX_DESCRIPTION_BYTES = 300  # of one that is made of headings


def render(piece: Piece, text: str, config: Config, namer: Namer) -> Iterator[tuple[str, str]]:
    """The path and text of each node that the piece becomes, given its relinked `text`.

    A piece over its tier's cap is split into parts. The first has the piece's name, and each links
    to the next. A part that is still too large, such as one long code block, goes to the archive.
    """
    place = piece.place
    head, body = _head_and_body(piece, text, config)
    if place.tier == "archive":  # which has no cap
        yield place.path, _node_text(head, body, place.tier, next_name=None)
        return
    cap = _SizeCap(config, place.tier)
    limit = cap.body_limit(head)
    parts = split_body(body, max(limit, _MIN_PART_BYTES), cap.weigh)
    if cap.weigh(parts[0]) > limit:  # it will be archived, so an empty part takes the piece's name
        parts.insert(0, "")
    names = {1: place.name}
    for number in range(2, len(parts) + 1):
        names[number] = namer.claim(f"{place.stem}-part-{number}")

    yield place.path, _node_text(head, parts[0], place.tier, next_name=names.get(2))
    for number, part in enumerate(parts[1:], start=2):
        tier = place.tier
        if cap.weigh(part) > limit:
            tier = "archive"
        elif tier == "gotcha":
            tier = "unfiled"  # only the first part needs a trigger
        head = _part_head(piece, tier, names[number], number, part, config)
        path = f"{FOLDERS[tier]}/{names[number]}.md"
        yield path, _node_text(head, part, tier, next_name=names.get(number + 1))


class _SizeCap:
    """The size limit of a node in one tier, with its several caps expressed as one weight.

    A text's weight is its bytes. The core also caps lines and tokens, so there the weight is the
    largest share of any cap, scaled to bytes: half of the line cap weighs half of the byte cap.
    """

    def __init__(self, config: Config, tier: str) -> None:
        self._config = config
        self._is_core = tier == "core"
        self._bytes = config.core_byte_cap if self._is_core else config.node_byte_cap

    def body_limit(self, head: str) -> int:
        """The cap, less the heaviest frontmatter of any part and room for lines added later.

        `head` is the first part's frontmatter. That of the other parts is estimated.
        """
        part_head = self._weight(_PART_HEAD_BYTES, _PART_HEAD_BYTES, _PART_HEAD_LINES)
        slack = self._weight(_SLACK_BYTES, _SLACK_BYTES, _SLACK_LINES)
        return self._bytes - max(self.weigh(head), part_head) - slack

    def weigh(self, text: str) -> int:
        return self._weight(size_of(text), weight_of(text), text.count("\n"))

    def _weight(self, size: int, quarter_tokens: int, lines: int) -> int:
        if not self._is_core:
            return size
        share_of_lines = lines / max(1, self._config.core_line_cap)
        share_of_tokens = quarter_tokens / max(1, 4 * self._config.core_token_cap)
        return max(size, math.ceil(self._bytes * max(share_of_lines, share_of_tokens)))


def _part_head(piece: Piece, tier: str, name: str, number: int, part: str, config: Config) -> str:
    """The frontmatter for the second or a later part of a piece that was split."""
    description = _outline([f"Part {number} of {piece.place.name}"], _topics(part))
    fields: dict[str, Value] = {
        "name": name,
        "description": truncate_bytes(description, config.desc_byte_cap),
        **_tier_fields(piece, tier),
        "imported_from": one_line(piece.source.path),
    }
    return write_frontmatter(fields)


def _head_and_body(piece: Piece, text: str, config: Config) -> tuple[str, str]:
    """The new frontmatter and the body. What the frontmatter cannot hold goes in the body."""
    old_head, body = "", text
    if not piece.title:  # an untitled piece starts its file, so it has the file's frontmatter
        old_head, body = _split_frontmatter(text)
    if piece.is_source_copy and piece.source.path.endswith(".html"):
        body = fenced(body, "html")
    full_description = description_of(piece)
    description = truncate_bytes(full_description, config.desc_byte_cap)
    is_from_source = full_description == piece.source.description
    if is_from_source and description != full_description and full_description not in body:
        # The author's description was truncated, so keep all of it in the body.
        body = f"\n{full_description}\n\n" + body.lstrip("\n")
    fields = _fields(piece, description)
    head = _merged_frontmatter(fields, old_head)
    if not _is_usable_head(head, piece.place, config):
        if piece.place.tier == "gotcha":  # it needs a trigger, and the source's keys are dropped
            fields["trigger"] = "none"
        head = write_frontmatter(fields)
    return head, _with_dropped_keys(body, old_head, head)


def _with_dropped_keys(body: str, old_head: str, new_head: str) -> str:
    """The body, after a code block of any lines of the old frontmatter that the new one lacks."""
    kept = set(new_head.split("\n"))
    if dropped := [line for line in old_head.split("\n") if line.strip() and line not in kept]:
        code_block = fenced("\n".join(dropped), "yaml")
        return f"\nIts frontmatter also had:\n\n{code_block}\n" + body.lstrip("\n")
    return body


def _is_usable_head(head: str, place: Place, config: Config) -> bool:
    """Whether frontmatter that includes the source's own keys is safe to give the new node.

    It must be valid and small, leave the tier as it is, and have no list key but `match`, since
    another tool may mean something else by one. It is parsed as a node, since keys under `metadata`
    take effect too.
    """
    node = read_node(place.path, OTTO.tier_of(place.path), head.encode())
    if node.problems or node.tier != place.tier or node.size > config.node_byte_cap // 4:
        return False
    has_bad_date = any(node.fields.get(key) and not node.time_of(key) for key in DATE_KEYS)
    has_list_key = any(node.fields.get(key) for key in LIST_KEYS if key != "match")
    return not has_bad_date and not has_list_key


def _node_text(head: str, body: str, tier: str, next_name: str | None) -> str:
    text = head + _indent_conflict_markers(ended(body), tier)
    if next_name:
        text += f"\nContinued in [[{next_name}]].\n"
    return text


def _fields(piece: Piece, description: str) -> dict[str, Value]:
    """The keys that Otto gives the first node of a piece."""
    fields: dict[str, Value] = {"name": piece.place.name, "description": description}
    fields |= _tier_fields(piece, piece.place.tier)
    if piece.is_source_copy:
        fields["copy"] = "true"  # its text repeats that of other nodes
    if piece.place.tier == "gotcha" and not piece.source.text_of("trigger"):
        fields["trigger"] = "none"  # the source gave none, so boot lists it among the notes
    if piece.globs:  # the paths that its host loaded it for; `!` marks an exception
        fields["paths"] = [*piece.globs]
    return fields | {"imported_from": one_line(piece.source.path), "import_id": piece.id}


def _tier_fields(piece: Piece, tier: str) -> dict[str, Value]:
    """The frontmatter keys that a node made from this piece needs in this tier."""
    if tier == "core":
        return {"tier": "core"}
    if tier == "state":
        return {"updated": str(piece.day)}
    if tier == "episode" and piece.title and piece.day:  # cut from under a dated heading
        return {"date": str(piece.day)}
    if tier in SHELF and (piece.was_always_loaded or piece.was_listed_by_host):
        # The agent saw it in every session, so give it priority in boot's list of notes.
        return {"listed": "true"}
    return {}


def _split_frontmatter(text: str) -> tuple[str, str]:
    """The frontmatter without its `---` lines, and the body. A block with no `key:` is body."""
    if block := locate_block(text):
        start, end, body_start = block
        if re.search(r"(?m)^[\w-]+:", text[start:end]):
            return text[start:end], text[body_start:]
    return "", text


def _merged_frontmatter(fields: dict[str, Value], old_head: str) -> str:
    """Frontmatter with these fields, then the source's other keys.

    The source's keys, and any field that it had with the same value, keep their lines as written.
    """
    old_lines = old_head.split("\n")
    old_entries, _ = read_entries(old_head, 0, len(old_head))
    lines_by_key = {key: write_entry(key, value) for key, value in fields.items()}
    for key, entry in old_entries.items():
        if entry.loose or entry.value is None:  # not valid YAML as it is written
            continue
        is_from_source = key not in fields and key not in _RESERVED_KEYS
        if is_from_source or fields.get(key) == entry.value:
            lines_by_key[key] = "\n".join(old_lines[entry.first - 1 : entry.last])
    return "\n".join(["---", *lines_by_key.values(), "---", ""])


def description_of(piece: Piece) -> str:
    """The description for a piece's node: its file's own, or else an outline of its headings.

    An archived copy, and always-loaded text that stays in the core, only name their source.
    """
    source = piece.source
    if piece.is_source_copy:
        return one_line(f"The whole of {source.path}, as it was imported")
    if source.description and not piece.title:
        return source.description
    if piece.was_always_loaded and piece.place.tier == "core":
        # An outline of text that is in boot would cost tokens at every start.
        return one_line(f"Always loaded, from {source.path}")
    topics = _topics(piece.text)
    title = piece.title or source.text_of("title")
    if not title and body_of(piece.text).lstrip().startswith("# ") and topics:
        title = topics[0]  # the text's opening `# Title`
    if piece.globs:
        topics.insert(0, f"for {', '.join(piece.globs)}")
    titles = [*(above.title for above in piece.headings_above), title or stem_of(source.path)]
    return _outline(titles, [topic for topic in topics if topic != title])


def _topics(text: str) -> list[str]:
    """The headings in a text, and the condition of each block such as `<important if="…">`."""
    topics = [strip_markup(section.title) for section in sections_of(text)]
    for block in tagged_blocks(text):
        topics += re.findall(r'\b(?:if|when)="([^"]+)"', block.tag)
    return [topic for topic in dict.fromkeys(topics) if topic]


def _outline(path: list[str], topics: list[str]) -> str:
    """A description such as `Development > Tests: Unit tests; Fixtures`: the path, then topics."""
    halves = [" > ".join(path), "; ".join(topics)]
    outline = ": ".join(half for half in halves if half)
    return truncate_bytes(one_line(outline), _MAX_DESCRIPTION_BYTES)


def _indent_conflict_markers(body: str, tier: str) -> str:
    """Put a space before each conflict marker, so that it is kept but breaks no law."""
    # `validate` allows conflict markers inside code, except in the core and in state.
    searched = body if tier in ("core", "state") else prose(body)
    starts = [marker.start() for marker in re.finditer(CONFLICT_MARKER, searched)]
    cut_before_markers = [body[start:end] for start, end in pairwise([0, *starts, len(body)])]
    return " ".join(cut_before_markers)
