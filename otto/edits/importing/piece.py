"""A piece: a stretch of the source's text on its way to becoming a node."""

import copy
import hashlib
import re
from collections.abc import Mapping
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from otto.catalog.node import Node
from otto.edits.importing.rules import is_dense_with_rules, sounds_like_rule


class Role(Enum):
    """What a piece's text is."""

    TEXT = auto()  # a note, or one subject of a file
    INDEX = auto()  # mostly a list of links to notes
    ORIGINAL = auto()  # a whole file, archived as it was
    GENERATED = auto()  # pointers that Otto wrote


class Place(NamedTuple):
    """Where a piece goes. `stem` is its file's name without `.md`."""

    name: str
    stem: str
    tier: str
    path: str
    is_new: bool = True  # False if an earlier import made this node


class Piece:
    """What will be one node, or several if it is long. Only its `place` ever changes.

    `source` is the file that it is from, and `title` is empty unless it is a part of that file.
    `was_loaded` says that its host loaded it at every start, and `globs` that it did so for those
    paths. `definitions` holds the file's link definitions, by label. `headings_above` are the
    headings that it is under, outermost first, and `open_headings` those in force at its end.
    """

    def __init__(
        self,
        source: Node,
        text: str,
        proposed_tier: str,
        *,
        role: Role = Role.TEXT,
        title: str = "",
        day: date | None = None,
        was_loaded: bool = False,
        globs: tuple[str, ...] = (),
        definitions: Mapping[str, str] | None = None,
        headings_above: tuple[str, ...] = (),
        open_headings: tuple[str, ...] = (),
    ) -> None:
        self.source = source
        self.text = text
        self.proposed_tier = proposed_tier
        self.role = role
        self.title = title
        self.day = day
        self.was_loaded = was_loaded
        self.globs = globs
        self.definitions = definitions or {}
        self.headings_above = headings_above
        self.open_headings = open_headings
        # Nodes store this as `import_id`, by which a later import knows the piece again.
        identity = ascii((source.path, proposed_tier == "archive", text))
        self.id = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self.place = Place(name="", stem="", tier=proposed_tier, path="")

    def shortened_to(self, text: str) -> "Piece":
        """A copy with only this text. It keeps the id of the whole."""
        piece = copy.copy(self)
        piece.text = text
        return piece

    @property
    def is_content(self) -> bool:
        """Whether it is the source's own memory, and not an archived copy or Otto's pointers."""
        return self.role in (Role.TEXT, Role.INDEX)

    @property
    def is_rule(self) -> bool:
        """Whether it tells the agent how to act, to judge by its type, heading or wording."""
        # A loaded file or its opening is proposed as core for being loaded, whatever it says.
        tier_is_evidence = bool(self.title) or not self.was_loaded
        if tier_is_evidence and self.proposed_tier in ("core", "gotcha"):
            return True
        return self.was_loaded and self.role is not Role.INDEX and is_dense_with_rules(self.text)

    @property
    def is_blank(self) -> bool:
        """Whether it has nothing but `@path` includes and a `# Title` that is no rule."""
        rest = re.sub(r"(?m)^@\S+[ \t]*$", "", self.text).strip()
        if re.fullmatch("# .*", rest):
            return not sounds_like_rule(rest)
        return not rest

    @property
    def text_with_definitions(self) -> str:
        """Its text, then the link and footnote definitions that it uses from elsewhere."""
        if not self.definitions:
            return self.text
        labels = dict.fromkeys(re.findall(r"\[[^\[\]\n]+\]", self.text))
        used = [self.definitions[label] for label in labels if label in self.definitions]
        missing = [line for line in used if line not in self.text]
        if not missing:
            return self.text
        return "\n".join([self.text.rstrip("\n"), "", *missing, ""])
