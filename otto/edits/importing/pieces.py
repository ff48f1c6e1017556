"""Cutting a source into pieces, each with the tier that its type, date or heading suggests."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from datetime import date
from itertools import dropwhile

from otto.catalog.foreign import loaded_by_host
from otto.catalog.node import Node, bare_node, stem_of
from otto.edits.importing.files import SourceFile
from otto.edits.importing.source import ImportSource
from otto.edits.importing.splitting import split_body
from otto.files import read_generated
from otto.graph.graph import Graph
from otto.text.dates import clock, first_day_in
from otto.text.frontmatter import body_of
from otto.text.lines import size_of, tokens_of
from otto.text.markdown import prose
from otto.text.secrets import mask, secret_faults
from otto.text.sections import Section, sections_of, slug
from otto.text.wording import plain

INDEX_ENTRY = re.compile(r"[\W\d]{0,8}\[(?:\[|.*\]\((?!\w+:))")
_TYPES = {"user": "core", "feedback": "gotcha", "project": "state"}
_HEADINGS = {
    "gotcha": r"gotchas?|pitfalls?|traps?|lessons?|mistakes|troubleshooting"
    r"|known (?:issues|bugs)|教训|踩坑",
    "state": r"current|now|status|in progress|active|to-?do|next steps|当前",
    "core": r"identity|who i am|about (?:me|you|the user)|preferences|rules?|principles|always"
    r"|never|important|required|mandatory|conventions|guidelines|身份|偏好|规则",
}
# These words only order what stays in boot. A rule that has none of them still gets a pointer.
_RULE_WORD = re.compile(
    r"(?i:\b(?:never|always|must|do not|don['’]t|forbidden|mandatory)\b)"
    r"|\b(?:Avoid|Prefer|Only|ONLY|NOT|IMPORTANT|CRITICAL|REQUIRED)\b|必须|禁止|不要|⚠|❌"
)
_RULE_DENSITY = 0.25  # lines with such a word in 100 tokens
# A section of a monolith that is larger than this is several subjects, if it has subsections.
_ONE_SUBJECT = 6000
_RULES_PART = 2000  # bytes: a long list of rules is cut, so that its start can stay in boot


class Piece:
    """What will be one node, or several if it is long. `source` is the file that it is from."""

    def __init__(
        self,
        source: Node,
        text: str,
        tier: str,
        title: str = "",
        day: date | None = None,
        definitions: dict[str, str] | None = None,
    ) -> None:
        self.source, self.text, self.title, self.day = source, text, title, day
        self.kind = self.tier = tier  # `kind` stays as it was proposed, and `tier` may change
        self.definitions = definitions or {}  # the link definitions of its file, by their labels
        identity = ascii((source.path, tier == "archive", text))
        self.id = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self.headings_above: tuple[str, ...] = ()  # outermost first
        self.open_headings: tuple[str, ...] = ()  # the headings above it, and then its own
        self.globs: tuple[str, ...] = ()
        self.was_loaded = False  # its host loaded it at every start
        self.is_index = False  # it is mostly a list of links to notes
        self.is_original = False  # a whole file, kept as it was
        self.is_generated = False  # Otto wrote it, and its links are already right
        self.is_new = True
        self.name = self.stem = self.path = ""

    @property
    def is_rule(self) -> bool:
        if self.kind in ("core", "gotcha") and (self.title or not self.was_loaded):
            return True
        return self.was_loaded and not self.is_index and rule_density(self.text) >= _RULE_DENSITY

    @property
    def is_blank(self) -> bool:
        """Whether it has only includes, and a title that is no rule."""
        rest = re.sub(r"(?m)^@\S+[ \t]*$", "", self.text).strip()
        return not rest or (bool(re.fullmatch("# .*", rest)) and not _RULE_WORD.search(rest))

    @property
    def text_with_definitions(self) -> str:
        """Its text, and the link and footnote definitions that it uses from elsewhere."""
        labels = dict.fromkeys(re.findall(r"\[[^\[\]\n]+\]", self.text) if self.definitions else ())
        used = [self.definitions[label] for label in labels if label in self.definitions]
        if lines := [line for line in used if line not in self.text]:
            return "\n".join([self.text.rstrip("\n"), "", *lines, ""])
        return self.text


def rule_density(text: str) -> float:
    """How many of its lines sound like rules, in each 100 tokens."""
    rules = sum(bool(_RULE_WORD.search(line)) for line in prose(text).split("\n"))
    return 100 * rules / max(1, tokens_of(text))


def first_rule(text: str) -> str:
    for line, shown in zip(text.split("\n"), prose(text).split("\n"), strict=True):
        if _RULE_WORD.search(shown) and not re.match(r"#|.*:\W*$", line):  # no heading or lead-in
            sentences = re.split(r"(?<=\w\w[.!]) ", plain(line.strip()))
            from_rule = dropwhile(lambda sentence: not _RULE_WORD.search(sentence), sentences)
            return " ".join(from_rule)
    return ""


def loaded_text(source: ImportSource) -> str:
    """What the source's host loaded at every start."""
    texts = [file.text for file in source.files if file.is_loaded]
    return "".join(loaded_by_host(source.graph.layout, text) for text in texts)


def pieces_of(source: ImportSource, is_small: bool) -> Iterator[Piece]:
    """`is_small` says that all which was always loaded will stay in boot."""
    for file in source.files:
        pieces = list(_pieces_of_file(file, source.graph, is_small))
        yield from pieces
        if len(pieces) > 1 or file.text != file.raw or (file.is_loaded and file.is_monolith):
            yield _original(file.node, file.raw)
    if source.graph.layout.host_dreams:
        yield from _dreams(source.graph)


def _pieces_of_file(file: SourceFile, source: Graph, is_small: bool) -> Iterator[Piece]:
    node, text = file.node, file.text
    if file.is_loaded and is_small:
        text = file.text[: len(loaded_by_host(source.layout, file.text))]
    is_index = file.is_loaded and file.is_monolith and _is_index(node, text)
    pieces = list(_monolith(node, text)) if file.is_monolith and not is_index else []
    if not pieces:
        tier = "gotcha" if file.globs else _tier_of(node)
        pieces = [Piece(node, text, tier, day=node.day)]
        pieces[0].is_index, pieces[0].globs = is_index, file.globs
    if is_index and not is_small and (remarks := _without_entries(text)):
        pieces.append(Piece(node, remarks, "core", f"{stem_of(node.path)} remarks"))
    for piece in pieces:
        piece.was_loaded = file.is_loaded
        is_long = file.is_monolith and not is_small and size_of(piece.text) > _ONE_SUBJECT
        yield from _in_parts(piece) if is_long and piece.was_loaded and piece.is_rule else [piece]
    if rest := file.text[len(text) :]:  # past the point where its host cut it off
        yield Piece(node, rest, "unfiled", f"{stem_of(node.path)} continued")


def _is_index(node: Node, text: str) -> bool:
    lines = [line for line in body_of(text).split("\n") if line.strip() and line[0] != "#"]
    entries = sum(bool(INDEX_ENTRY.match(line)) for line in lines)
    return 2 * min(entries, len(node.links) + len(node.file_links)) > len(lines)


def _without_entries(index: str) -> str:
    """What an index says in its own words, each under the heading that it had."""
    kept: list[str] = []
    heading, in_entry = "", False
    for line in body_of(index).splitlines(keepends=True):
        in_entry = bool(INDEX_ENTRY.match(line)) or (in_entry and line[0] in " \t")
        if re.match(r"#{1,6} ", line):
            heading = f"\n{line}"
        elif line.strip() and not in_entry:
            kept.append(heading + line)
            heading = ""
    return "".join(kept).lstrip("\n")


def _in_parts(whole: Piece) -> Iterator[Piece]:
    texts = split_body(whole.text, _RULES_PART)
    is_only_headings = all(line.startswith("#") for line in texts[0].split("\n") if line)
    if is_only_headings:  # a heading stays with its text
        texts[:2] = ["".join(texts[:2])]
    for number, text in enumerate(texts, 1):
        title = whole.title or stem_of(whole.source.path)
        title = f"{title} part {number}" if number > 1 else whole.title
        part = Piece(whole.source, text, whole.tier, title, whole.day, whole.definitions)
        part.was_loaded, part.open_headings = True, whole.open_headings
        part.headings_above = whole.open_headings if number > 1 else whole.headings_above
        yield part


def _dreams(source: Graph) -> Iterator[Piece]:
    """What OpenClaw's own dreaming wrote is no node there, but is kept."""
    for path in sorted(source.attachments):
        is_dream = path.startswith(source.layout.host_dreams) and path.endswith(".md")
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
    sections = sections_of(text)
    while len(top := _outermost(sections)) == 1 and len(sections) > 1:
        sections = sections[1:]  # a title over all the rest
    if len(top) < 2:
        return
    definitions = {label: line for line, label in re.findall(r"(?m)^((\[[^\]\n]+\]): .*)", text)}
    opening = Piece(node, text[: top[0].start], "core" if node.tier == "core" else "unfiled")
    subjects = [piece for section in top for piece in _subjects(opening, text, section, sections)]
    for piece in [opening, *subjects] if opening.text.strip() else subjects:
        piece.definitions = definitions
        yield piece


def _subjects(parent: Piece, text: str, section: Section, sections: list[Section]) -> list[Piece]:
    """The piece of a section, and those of its subsections if they are subjects of their own."""
    node, title = parent.source, plain(section.title)
    tier, day = _tier_and_day(parent, title)
    inner = _outermost([other for other in sections if section.start < other.start < section.end])
    if not _is_several(text, section, inner, tier):
        inner = []
    own = text[section.start : inner[0].start if inner else section.end]
    stated = re.search(r"(?im)^\W*(?:last )?(?:updated|as of)\W+(.*)", own)
    day = day or (stated and first_day_in(stated[1])) or (node.day if tier == "state" else None)
    # A short heading, such as Status, says nothing without the one above it.
    is_vague = not first_day_in(title) and len(title.split()) < 3 and tier != "gotcha"
    if is_vague and parent.open_headings:
        above = plain(parent.open_headings[-1].partition("\n")[0])
        title = f"{_without_remark(above)} {title}"
    piece = Piece(node, own, tier, title if slug(title) else "section", day)
    piece.headings_above = parent.open_headings
    piece.open_headings = (*parent.open_headings, text[section.start : section.content] + "\n\n")
    below = [found for child in inner for found in _subjects(piece, text, child, sections)]
    if not below or text[section.content : inner[0].start].strip():
        return [piece, *below]
    first = below[0]  # a heading alone is no node, so it joins its first subsection
    merged = Piece(node, own + first.text, first.tier, first.title, first.day)
    merged.headings_above, merged.open_headings = piece.headings_above, first.open_headings
    return [merged, *below[1:]]


def _is_several(text: str, section: Section, inner: list[Section], tier: str) -> bool:
    """Whether its subsections are lessons, dated entries, or too much for one subject."""
    size = size_of(text[section.start : section.end])
    titles = [plain(child.title) for child in inner]
    if tier == "gotcha" or size > _ONE_SUBJECT or any(map(_is_dated_entry, titles)):
        return True
    # Rules under a heading of their own can stay in boot without the rest.
    return size > _RULES_PART and any(_heading_tier(title) == "core" for title in titles)


def _without_remark(title: str) -> str:
    return re.sub(r"(?<=\S)\s*[(（].*", "", title)


def _tier_and_day(parent: Piece, title: str) -> tuple[str, date | None]:
    """All that stands under Lessons is a gotcha, and all under a dated entry is of that day."""
    day = first_day_in(title)
    if parent.tier == "gotcha":
        return "gotcha", day
    if parent.tier == "episode":
        return "episode", day if _is_dated_entry(title) else parent.day
    return _heading_tier(title) or ("episode" if _is_dated_entry(title) else "unfiled"), day


def _heading_tier(title: str) -> str:
    for tier, words in _HEADINGS.items():
        # In a long heading, such a word is more likely part of its subject.
        if len(title.split()) <= 6 and re.search(rf"(?ai)(?<!\w)(?:{words})(?!\w)", title):
            return tier
    return ""


def _is_dated_entry(title: str) -> bool:
    """`2026-04-16 outage` is one. `Backups (2026-04-16)` only says when it was written."""
    day = first_day_in(_without_remark(title))
    is_no_event = re.search(r"(?i)\b(?:updated|as of|since|until|due)\b", title)
    return bool(day and day <= clock().date() and not is_no_event)


def _outermost(sections: list[Section]) -> list[Section]:
    outer: list[Section] = []
    for section in sections:
        if not outer or section.start >= outer[-1].end:
            outer.append(section)
    return outer
