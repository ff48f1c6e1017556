"""Cutting a source into pieces, each with the tier that its type, date or heading suggests."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from datetime import date

from otto.edits.wording import plain
from otto.graph.dates import clock, first_day_in
from otto.graph.files import read_generated
from otto.graph.frontmatter import body_of
from otto.graph.layouts import DREAMS, FRACTAL, MEMORY, OPENCLAW
from otto.graph.model import Graph
from otto.graph.node import Node, bare_node, stem_of
from otto.graph.secrets import mask, secret_faults
from otto.graph.sections import Section, sections_of, slug
from otto.graph.text import size_of

_TYPES = {"user": "core", "feedback": "gotcha", "project": "state"}
_HEADINGS = {
    "gotcha": r"gotchas?|pitfalls?|traps?|lessons?|mistakes|troubleshooting"
    r"|known (?:issues|bugs)|教训|踩坑",
    "state": r"current|now|status|in progress|active|to-?do|next steps|当前",
    "core": r"identity|who i am|about (?:me|you|the user)|preferences|rules|principles|always"
    r"|身份|偏好|规则",
}
# A section of a monolith that is larger than this, and has subsections, is several subjects.
_ONE_SUBJECT = 6000


class Piece:
    """What will be one node, or several if it is long. `source` is the file that it is from."""

    def __init__(
        self, source: Node, text: str, tier: str, title: str = "", day: date | None = None
    ) -> None:
        self.source, self.text, self.tier, self.title, self.day = source, text, tier, title, day
        identity = ascii((source.path, tier == "archive", text))
        self.id = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self.is_original = False  # a whole file, kept as it was
        self.name = self.stem = self.path = ""
        self.is_new = True

    def with_definitions(self, whole: str) -> Piece:
        """Add the link and footnote definitions that it uses from elsewhere in its file."""
        found = re.findall(r"(?m)^((\[[^\]\n]+\]): .*)", whole) if "[" in self.text else ()
        if lines := [line for line, label in found if label in self.text and line not in self.text]:
            self.text = "\n".join([self.text.rstrip("\n"), "", *lines, ""])
        return self


def pieces_of(source: Graph, is_one_file: bool) -> Iterator[Piece]:
    for node in source.nodes:
        if node.is_unreadable:
            continue
        raw = mask(source.raw_text(node))
        keeps_placeholders = source.layout is FRACTAL and not node.path.endswith(".html")
        text = raw if keeps_placeholders else mask(source.text(node))
        is_monolith = is_one_file or (node.path == MEMORY and node.tier == "core")
        parts = list(_monolith(node, text)) if is_monolith and node.tier != "episode" else []
        yield from parts or [Piece(node, text, _tier_of(node), day=node.day)]
        if parts or text != raw:
            yield _original(node, raw)
    if source.layout is OPENCLAW:
        yield from _dreams(source)


def _dreams(source: Graph) -> Iterator[Piece]:
    """What OpenClaw's own dreaming wrote is no node there, but is kept."""
    for path in sorted(source.attachments):
        is_dream = path.startswith(DREAMS) and path.endswith(".md")
        if is_dream and (text := read_generated(source.root, path)):
            yield _original(bare_node(path, "archive", secret_faults(text)), mask(text))


def _original(node: Node, text: str) -> Piece:
    piece = Piece(node, text, "archive", title=f"{stem_of(node.path)} original")
    piece.is_original = True
    return piece


def _tier_of(node: Node) -> str:
    if node.tier != "unfiled":
        return "archive" if node.tier == "ledger" else node.tier
    kind = node.text_of("type") or re.split("[_-]", stem_of(node.path))[0]
    return _TYPES.get(kind.lower(), "unfiled") if node.named else "unfiled"


def _monolith(node: Node, text: str) -> Iterator[Piece]:
    """A piece for what precedes the subjects, and one for each. Nothing if there is only one."""
    lines = [line for line in body_of(text).split("\n") if line.strip() and line[0] != "#"]
    sections = sections_of(text)
    while len(top := _outermost(sections)) == 1 and len(sections) > 1:
        sections = sections[1:]  # a title over all the rest
    entries = [line for line in lines if len(line) < 400 and re.match(r"[\W\d]{0,8}\[", line)]
    is_index = 2 * min(len(entries), len(node.links) + len(node.file_links)) > len(lines)
    if len(top) < 2 or (is_index and node.tier == "core"):
        return
    yield Piece(node, text[: top[0].start], "core" if node.tier == "core" else "unfiled")
    for section in top:
        for piece in _subjects(node, text, section, sections, "unfiled", ""):
            yield piece.with_definitions(text)


def _subjects(
    node: Node, text: str, section: Section, sections: list[Section], tier: str, parent: str
) -> Iterator[Piece]:
    title = plain(section.title)
    day = first_day_in(title)
    tier = "gotcha" if tier == "gotcha" else _heading_tier(title, day) or tier
    inner = _outermost([one for one in sections if section.start < one.start < section.end])
    is_several = tier == "gotcha" or any(
        _heading_tier(one.title, first_day_in(one.title)) == "episode" for one in inner
    )
    if not (is_several or size_of(text[section.start : section.end]) > _ONE_SUBJECT):
        inner = []
    own = text[section.start : inner[0].start if inner else section.end]
    stated = re.search(r"(?im)^\W*(?:last )?(?:updated|as of)\W+(.*)", own)
    day = day or (stated and first_day_in(stated[1])) or (node.day if tier == "state" else None)
    passed_on = tier if tier in ("gotcha", "episode") else "unfiled"
    below = [
        piece for one in inner for piece in _subjects(node, text, one, sections, passed_on, title)
    ]
    if below and not text[section.content : inner[0].start].strip():  # a heading alone is no node
        first = below.pop(0)
        yield Piece(node, own + first.text, first.tier, first.title, first.day)
    else:
        # A short heading, such as Status, says nothing without the one above it.
        is_vague = parent and not day and len(title.split()) < 3 and tier != "gotcha"
        own_title = title if slug(title) else "section"
        yield Piece(node, own, tier, f"{parent} {title}" if is_vague else own_title, day)
    yield from below


def _heading_tier(title: str, day: date | None) -> str:
    for tier, words in _HEADINGS.items():
        # In a long heading, such a word is more likely part of its subject.
        if len(title.split()) <= 6 and re.search(rf"(?ai)(?<!\w)(?:{words})(?!\w)", title):
            return tier
    is_no_event = re.search(r"(?i)updated|as of|since|until|due", title)
    return "episode" if day and day <= clock().date() and not is_no_event else ""


def _outermost(sections: list[Section]) -> list[Section]:
    outer: list[Section] = []
    for section in sections:
        if not outer or section.start >= outer[-1].end:
            outer.append(section)
    return outer
