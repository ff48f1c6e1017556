"""Headings, and the sections under them."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from otto.errors import OttoError
from otto.text.display import quoted
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.markdown import prose_of_mdx
from otto.text.names import fold, nearest
from otto.text.regex import lazy_pattern
from otto.text.secrets import mask

_T = TypeVar("_T")

_MAX_LEVEL = 6
_MAX_SLUG_BYTES = 60
_MAX_TITLE_LENGTH = 500
_MAX_TITLES_LISTED = 8
# `## Title`, or a title that is underlined with `===` or `---`.
_HEADING = r"""(?mx)
    ^[ ]{0,3} (?P<hashes>\#{1,6}) [ \t]+ (?P<title>\S.*) $
  | (?: \A | (?<=\n\n) | (?<=\A\n) ) (?P<underlined>[^\s>*+|\#<-].*) \n (?P<rule>=+|--+) [ \t]* $
"""
# Marks that belong to no letter, and cannot be seen without their emoji: variation selectors, the
# grapheme joiner and enclosing marks such as the keycap.
_EMOJI_MARKS = lazy_pattern("[\ufe00-\ufe0f\U000e0100-\U000e01ef\u034f\u20dd-\u20e4]")


class Section(NamedTuple):
    """A heading and all that is under it, subsections included, as offsets in the text."""

    level: int
    title: str
    start: int
    content: int  # where the heading's last line ends
    own_end: int  # where the next heading of any level starts
    end: int


class Breadcrumbs(Generic[_T]):
    """A stack of the entries, such as headings, that enclose the current position in a text.

    >>> crumbs = Breadcrumbs()
    >>> for level, title in [(1, "Ops"), (2, "Deploy"), (3, "Steps"), (2, "Backup")]:
    ...     crumbs.open(level, title)
    >>> crumbs.path
    ('Ops', 'Backup')
    """

    def __init__(self) -> None:
        self._levels: list[int] = []
        self.path: tuple[_T, ...] = ()  # outermost first

    def open(self, level: int, entry: _T) -> None:
        """Start an entry, which ends those of its level and deeper."""
        self.close(level)
        self._levels.append(level)
        self.path += (entry,)

    def close(self, level: int) -> None:
        """End the entries of this level and deeper."""
        while self._levels and self._levels[-1] >= level:
            self._levels.pop()
        self.path = self.path[: len(self._levels)]


def heading_level(line: str) -> int:
    """The level of a line that opens with a heading's `#` marks and a space, or else 0.

    This cannot tell whether the line is inside code. For a whole text, use `sections_of`.

    >>> heading_level("## Deploy"), heading_level("#tag"), heading_level("Deploy")
    (2, 0, 0)
    """
    level = len(line) - len(line.lstrip("#"))
    return level if level <= _MAX_LEVEL and line.startswith(" ", level) else 0


def sections_of(text: str) -> list[Section]:
    r"""A section for each heading outside the frontmatter and code, in the text's order.

    >>> text = "# Ops\nIntro.\n## Deploy\nSteps.\n"
    >>> ops, deploy = sections_of(text)
    >>> text[ops.content : ops.own_end], text[ops.content : ops.end]
    ('\nIntro.\n', '\nIntro.\n## Deploy\nSteps.\n')
    """
    offset = body_offset(text)
    body = text[offset:]
    sections = []
    # Going backwards: for each level, the start of the next heading that ends a section of it.
    ends = [len(text)] * (_MAX_LEVEL + 1)
    for heading in reversed(list(re.finditer(_HEADING, prose_of_mdx(body)))):
        level = _level_of(heading)
        start = offset + heading.start()
        section = Section(
            level=level,
            title=_title_of(heading, body),
            start=start,
            content=offset + heading.end(),
            own_end=ends[_MAX_LEVEL],
            end=ends[level],
        )
        sections.append(section)
        ends[level:] = [start] * (len(ends) - level)
    return sections[::-1]


def _level_of(heading: re.Match[str]) -> int:
    if heading["hashes"]:
        return len(heading["hashes"])
    return 1 if heading["rule"].startswith("=") else 2


def _title_of(heading: re.Match[str], body: str) -> str:
    """A heading's title, read from `body` since the match has its code blanked out.

    Closing marks are dropped: `## Setup ##` gives `Setup`, but `## C#` gives `C#`.
    """
    start, end = heading.span("title" if heading["hashes"] else "underlined")
    title = body[start:end]
    without_marks = title.rstrip().rstrip("#")
    if not without_marks or without_marks.endswith((" ", "\t")):
        return without_marks.strip()
    return title.strip()


def heading_paths(sections: list[Section]) -> Iterator[tuple[Section, ...]]:
    r"""For each section, the sections that it is in, outermost first, and then itself.

    >>> paths = heading_paths(sections_of("# Ops\n## Deploy\n## Backup\n"))
    >>> [[section.title for section in path] for path in paths]
    [['Ops'], ['Ops', 'Deploy'], ['Ops', 'Backup']]
    """
    crumbs: Breadcrumbs[Section] = Breadcrumbs()
    for section in sections:
        crumbs.open(section.level, section)
        yield crumbs.path


def find_section(text: str, heading: str, path: str) -> Section:
    """The one section with this heading, which may be given with its `#` marks or as a slug.

    An exact title wins over a slug. Raises OttoError, naming `path`, unless exactly one section
    matches.
    """
    level = heading_level(heading)
    title = heading[level:].strip()
    sections = sections_of(text)
    if level:
        sections = [section for section in sections if section.level == level]
    matches = [section for section in sections if section.title == title]
    if not matches:
        matches = [
            section for section in sections if has_heading(section, heading, _MAX_SLUG_BYTES)
        ]
    if not matches:
        raise OttoError(f"{path} has no heading {quoted(title)}", suggest_heading(title, sections))
    if len(matches) > 1:
        lines = " and ".join(str(line_at(text, section.start)) for section in matches[:2])
        raise OttoError(f"{path} has the heading {quoted(title)} on lines {lines}", "reword one")
    return matches[0]


def has_heading(section: Section, heading: str, slug_bytes: int = 500) -> bool:
    """Whether a section has this heading, which may be given with its `#` marks or as a slug.

    Slugs are cut to `slug_bytes` before they are compared.
    """
    level = heading_level(heading)
    title = heading[level:].strip()
    if level and level != section.level:
        return False
    if section.title == title:
        return True
    wanted_slug = slug(title, slug_bytes)
    return wanted_slug != "" and slug(section.title, slug_bytes) == wanted_slug


def suggest_heading(missing_title: str, sections: list[Section]) -> str:
    """The cure for a heading that none of these sections has."""
    titles = [mask(section.title) for section in sections]
    closest = nearest(missing_title, titles)
    if closest:
        return f"did you mean {quoted(closest)}?"
    return "it has " + (", ".join(map(quoted, titles[:_MAX_TITLES_LISTED])) or "none")


def slug(title: str, max_bytes: int = _MAX_SLUG_BYTES) -> str:
    """The words of a title, in any script, joined by hyphens, in at most `max_bytes`.

    A long slug is cut after a word, or inside the first word if that alone is too long.

    >>> slug("Deploy: the Café's API")
    'deploy-the-café-s-api'
    """
    visible = _EMOJI_MARKS.sub("", fold(title[:_MAX_TITLE_LENGTH]))
    # Keep Unicode's letters (L), marks (M) and numbers (N).
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in visible)
    encoded = "-".join(spaced.split()).encode()
    if len(encoded) <= max_bytes:
        return encoded.decode()
    # The extra byte may be the hyphen after a word that just fits.
    whole_words, _, _ = encoded[: max_bytes + 1].rpartition(b"-")
    return (whole_words or encoded[:max_bytes]).decode(errors="ignore")
