"""Cutting a file of many subjects at its headings, and proposing a tier and a date for each."""

import re
from datetime import date
from typing import NamedTuple

from otto.catalog.node import Node
from otto.text.dates import clock, first_day_in
from otto.text.lines import size_of
from otto.text.sections import Section, sections_of, slug
from otto.text.wording import plain

# A larger section is taken for several subjects, if it has subsections.
MAX_SUBJECT_BYTES = 6000
# Rules are cut from a section that is larger than this, so that they can stay in boot alone.
MAX_RULES_BYTES = 2000
# The words by which a heading suggests a tier. The first tier that fits is taken.
_TIER_WORDS = {
    "gotcha": r"gotchas?|pitfalls?|traps?|lessons?|mistakes|troubleshooting"
    r"|known (?:issues|bugs)|教训|踩坑",
    "state": r"current|now|status|in progress|active|to-?do|next steps|当前",
    "core": r"identity|who i am|about (?:me|you|the user)|preferences|rules?|principles|always"
    r"|never|important|required|mandatory|conventions|guidelines|身份|偏好|规则",
}
# In a longer heading, such a word is more likely part of the subject.
_MAX_TIER_HEADING_WORDS = 6


class Subject(NamedTuple):
    """A stretch of a file that can stand alone.

    `headings_above` are the headings that it is under, as written and outermost first.
    `open_headings` are those in force at its end.
    """

    text: str
    tier: str
    title: str = ""
    day: date | None = None
    headings_above: tuple[str, ...] = ()
    open_headings: tuple[str, ...] = ()


def subjects_of(node: Node, text: str) -> list[Subject]:
    """The text before the first subject, and then each subject. Empty if there is only one."""
    sections = sections_of(text)
    while len(sections) > 1 and len(_outermost(sections)) == 1:
        sections = sections[1:]  # a title over all the rest
    top_sections = _outermost(sections)
    if len(top_sections) < 2:
        return []
    opening = Subject(text[: top_sections[0].start], "core" if node.tier == "core" else "unfiled")
    subjects = [opening] if opening.text.strip() else []
    cutter = _Cutter(text, sections, node.day)
    for section in top_sections:
        subjects += cutter.cut(section, parent=opening)
    return subjects


class _Cutter:
    """Cuts the sections of one file. `file_day` is the date that the file gives itself."""

    def __init__(self, text: str, sections: list[Section], file_day: date | None) -> None:
        self._text = text
        self._sections = sections
        self._file_day = file_day

    def cut(self, section: Section, parent: Subject) -> list[Subject]:
        """The section as one subject, or its own text and then the subjects of its subsections."""
        children = _outermost(
            [inner for inner in self._sections if section.start < inner.start < section.end]
        )
        whole = self._subject(section, section.end, parent)
        if not children or not _has_several_subjects(whole, children):
            return [whole]
        own = self._subject(section, section.own_end, parent)
        below = [subject for child in children for subject in self.cut(child, parent=own)]
        if self._text[section.content : section.own_end].strip():
            return [own, *below]
        # A heading alone is no node, so it joins its first subsection.
        first, *rest = below
        return [
            first._replace(text=own.text + first.text, headings_above=own.headings_above),
            *rest,
        ]

    def _subject(self, section: Section, end: int, parent: Subject) -> Subject:
        """The subject that runs from the section's heading to `end`."""
        text = self._text[section.start : end]
        title = plain(section.title)
        tier = _tier_of(title, parent)
        day = _day_of(title, parent) or _stated_day(text)
        if not day and tier == "state":
            day = self._file_day
        heading = self._text[section.start : section.content] + "\n\n"
        return Subject(
            text=text,
            tier=tier,
            title=_full_title(title, tier, parent),
            day=day,
            headings_above=parent.open_headings,
            open_headings=(*parent.open_headings, heading),
        )


def _has_several_subjects(whole: Subject, children: list[Section]) -> bool:
    """Whether a section's subsections are lessons, dated entries, or too much for one node."""
    size = size_of(whole.text)
    titles = [plain(child.title) for child in children]
    if whole.tier == "gotcha" or size > MAX_SUBJECT_BYTES or any(map(_is_dated_entry, titles)):
        return True
    return size > MAX_RULES_BYTES and any(_tier_by_words(title) == "core" for title in titles)


def _tier_of(title: str, parent: Subject) -> str:
    """The tier that a heading suggests. All under a gotcha or an episode is of that tier too."""
    if parent.tier in ("gotcha", "episode"):
        return parent.tier
    if tier := _tier_by_words(title):
        return tier
    return "episode" if _is_dated_entry(title) else "unfiled"


def _tier_by_words(title: str) -> str | None:
    """`Known issues` gives gotcha, `Next steps` state, and `Conventions` core."""
    if len(title.split()) > _MAX_TIER_HEADING_WORDS:
        return None
    for tier, words in _TIER_WORDS.items():
        if re.search(rf"(?ai)(?<!\w)(?:{words})(?!\w)", title):
            return tier
    return None


def _day_of(title: str, parent: Subject) -> date | None:
    """The date in a heading. One under a dated entry is of that day, unless it is an entry too."""
    if parent.tier == "episode" and not _is_dated_entry(title):
        return parent.day
    return first_day_in(title)


def _stated_day(text: str) -> date | None:
    """The date on a line such as `Last updated: 2026-04-16`."""
    statement = re.search(r"(?im)^\W*(?:last )?(?:updated|as of)\W+(.*)", text)
    return first_day_in(statement[1]) if statement else None


def _full_title(title: str, tier: str, parent: Subject) -> str:
    """A title that makes sense alone: `Status` under `Billing (v2)` gives `Billing Status`."""
    is_vague = len(title.split()) < 3 and not first_day_in(title) and tier != "gotcha"
    if is_vague and parent.open_headings:
        parent_title = plain(parent.open_headings[-1].partition("\n")[0])
        title = f"{_without_remark(parent_title)} {title}"
    return title if slug(title) else "section"


def _without_remark(title: str) -> str:
    """The title up to its first parenthesis."""
    return re.sub(r"(?<=\S)\s*[(（].*", "", title)


def _is_dated_entry(title: str) -> bool:
    """Whether a heading names a past event: `2026-04-16 outage`, but not `Backups (2026-04-16)`."""
    day = first_day_in(_without_remark(title))
    if not day or day > clock().date():
        return False
    return not re.search(r"(?i)\b(?:updated|as of|since|until|due)\b", title)


def _outermost(sections: list[Section]) -> list[Section]:
    """Those of the sections that are inside none of the others."""
    outermost: list[Section] = []
    for section in sections:
        if not outermost or section.start >= outermost[-1].end:
            outermost.append(section)
    return outermost
