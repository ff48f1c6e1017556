"""The types that the steps of an import share: a source's files, and the pieces cut from them."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import NamedTuple

from otto.graph.node import NodeInfo
from otto.text.markdown import without_comments

IGNORED = "git ignores it; to import it, name it as the source"
# The start and end of the line with which a user replaces imported rules in, say, CLAUDE.md.
REPLACEMENT_OPENING = "If the rules were not loaded, read"
REPLACEMENT_ENDING = "lists the other notes."
_REPLACEMENT = rf"(?s){REPLACEMENT_OPENING} .{{1,2000}}?{re.escape(REPLACEMENT_ENDING)}"


class SourceFile(NamedTuple):
    """A file to import. `raw` is all its text, and `text` the memory in it. Secrets are masked."""

    node: NodeInfo
    raw: str
    text: str
    is_loaded: bool = False  # its host loaded it in every session
    is_monolith: bool = False  # it may hold many subjects, and is cut at its headings
    is_listed_by_host: bool = False  # its host listed it by description, for the model to choose
    lacks_include: bool = False  # a file that it includes was left behind
    globs: tuple[str, ...] = ()  # its host loaded it for these paths
    is_trimmed: bool = False  # its rules were moved to the graph, and a line now points there

    def with_rules_only(self) -> "SourceFile":
        """The file without HTML comments, and without any line that says its rules are in Otto.

        `is_trimmed` records that it had such a line, which a user puts in place of imported rules.
        """
        text, count = re.subn(_REPLACEMENT, "", without_comments(self.text))
        return self._replace(text=text, is_trimmed=count > 0)


class LeftBehind(NamedTuple):
    """A file or a folder of the source that was not imported, and why."""

    path: str
    reason: str


class Place(NamedTuple):
    """Where a piece goes. `stem` is its file's name without `.md`."""

    name: str
    stem: str
    tier: str
    path: str
    is_new: bool = True  # False if an earlier import made this node


class Heading(NamedTuple):
    """A heading that pieces are under. `text` is its line, with its introduction if short."""

    start: int
    title: str
    text: str


class Piece:
    """A source file or a part of one, which will become one node, or several if it is long."""

    def __init__(
        self,
        source: NodeInfo,
        text: str,
        proposed_tier: str,
        *,
        title: str = "",
        day: date | None = None,
        was_always_loaded: bool = False,
        is_chosen_by_user: bool = False,
        is_section: bool = False,
        is_source_copy: bool = False,
        was_listed_by_host: bool = False,
        globs: tuple[str, ...] = (),
        definitions: Mapping[str, str] | None = None,
        headings_above: tuple[Heading, ...] = (),
        heading: Heading | None = None,
    ) -> None:
        self.source = source  # the file that it is from
        self.text = text
        self.proposed_tier = proposed_tier
        self.title = title  # empty unless it is only a part of that file
        self.day = day
        self.was_always_loaded = was_always_loaded  # by its host, in every session
        self.was_listed_by_host = was_listed_by_host  # by its description, in every session
        self.is_section = is_section  # it starts with a heading, by which `--keep` can name it
        self.is_chosen_by_user = is_chosen_by_user
        self.is_source_copy = is_source_copy  # a whole file, archived as it was
        self.globs = globs  # its host loaded it for these paths
        self.definitions = definitions or {}  # the file's link definitions, by label
        self.headings_above = headings_above  # outermost first
        self.heading = heading  # set if it introduces other pieces
        # Nodes store this as `import_id`, so that a later import recognises the piece.
        identity = ascii((source.path, proposed_tier == "archive", self.text_with_headings))
        self.id = hashlib.sha256(identity.encode()).hexdigest()[:12]
        self.place = Place(name="", stem="", tier=proposed_tier, path="")

    @property
    def is_blank(self) -> bool:
        """Whether it has nothing but `@path` includes."""
        return not re.sub(r"(?m)^@\S+[ \t]*$", "", self.text).strip()

    @property
    def text_with_headings(self) -> str:
        """Its text under the headings above it, which may say when it applies."""
        return "".join([*(heading.text for heading in self.headings_above), self.text])

    @property
    def whole_text(self) -> str:
        """`text_with_headings`, then each `[label]: target` line of the file that it refers to."""
        text = self.text_with_headings
        if not self.definitions:
            return text
        labels = dict.fromkeys(re.findall(r"\[[^\[\]\n]+\]", text))
        used = [self.definitions[label] for label in labels if label in self.definitions]
        missing = [line for line in used if line not in text]
        if not missing:
            return text
        return "\n".join([text.rstrip("\n"), "", *missing, ""])


def with_headings_once(pieces: Iterable[Piece]) -> Iterator[tuple[Piece, str]]:
    """Each piece with its text, preceded by those of its headings that were not yet given.

    Two pieces under `# A` give "# A" and the first text, and then the second text alone.
    """
    written: set[tuple[str, Heading | None]] = set()
    for piece in pieces:
        path = piece.source.path
        headings = [above.text for above in piece.headings_above if (path, above) not in written]
        written.update((path, heading) for heading in (*piece.headings_above, piece.heading))
        yield piece, "".join([*headings, piece.text])
