"""Headings, and the sections under them."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from otto.errors import OttoError
from otto.text.display import quoted
from otto.text.frontmatter import body_offset
from otto.text.lines import line_at
from otto.text.markdown import prose_of_mdx
from otto.text.names import fold
from otto.text.nearest import nearest
from otto.text.secrets import mask

_HEADING = r"""(?mx)
    ^[ ]{0,3} (?P<hashes>\#{1,6}) [ \t]+ (?P<title>\S.*) $
  | (?: \A | (?<=\n\n) | (?<=\A\n) ) (?P<over>[^\s>*+|\#<-].*) \n (?P<rule>=+|--+) [ \t]* $
"""
# Marks that belong to no letter, and cannot be seen without their emoji: variation selectors, the
# grapheme joiner and enclosing marks such as the keycap.
_EMOJI_MARKS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef\u034f\u20dd-\u20e4]")


class Section(NamedTuple):
    """A heading and all that is under it, subsections included, as offsets in the text."""

    level: int
    title: str
    start: int
    content: int  # where the heading's last line ends
    end: int


def sections_of(text: str) -> list[Section]:
    body = body_offset(text)
    heads = []
    for found in re.finditer(_HEADING, prose_of_mdx(text[body:])):
        start, end = (body + at for at in found.span("title" if found["hashes"] else "over"))
        level = len(found["hashes"]) if found["hashes"] else 1 + (found["rule"][0] == "-")
        heads.append((level, _title(text[start:end]), body + found.start(), body + found.end()))
    sections, next_start = [], [len(text)] * 7  # by level, of a heading at least that high
    for level, title, start, content in reversed(heads):
        sections.append(Section(level, title, start, content, next_start[level]))
        next_start[level:] = [start] * (7 - level)
    return sections[::-1]


def _title(line: str) -> str:
    bare = line.rstrip().rstrip("#")
    return (bare if bare[-1:] in " \t" else line).strip()


def find_section(text: str, heading: str, path: str) -> Section:
    """The one section with this heading, which may be given with its `#` marks or as a slug."""
    marks = re.match(r"(#{1,6}) +", heading)
    wanted = heading[marks.end() :].strip() if marks else heading.strip()
    sections = [one for one in sections_of(text) if not marks or one.level == len(marks[1])]
    found = [one for one in sections if one.title == wanted]
    found = found or [one for one in sections if slug(one.title) == slug(wanted) != ""]
    if len(found) > 1:
        lines = " and ".join(str(line_at(text, one.start)) for one in found[:2])
        raise OttoError(f"{path} has the heading {quoted(wanted)} on lines {lines}", "reword one")
    if not found:
        titles = [mask(one.title) for one in sections]
        near = nearest(wanted, titles)
        some = ", ".join(map(quoted, titles[:8])) or "none"
        cure = f"did you mean {quoted(near)}?" if near else f"it has {some}"
        raise OttoError(f"{path} has no heading {quoted(wanted)}", cure)
    return found[0]


def slug(title: str, most: int = 60) -> str:
    """The words of a title, in any script, joined by hyphens."""
    visible = _EMOJI_MARKS.sub("", fold(title[:500]))
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in visible)
    whole = "-".join("".join(kept).split())
    cut = whole.encode()[: most + 1].decode(errors="ignore")
    return whole if len(whole.encode()) <= most else (cut.rpartition("-")[0] or cut)
