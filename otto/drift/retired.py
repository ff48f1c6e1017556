"""The references that a node itself knows to be gone, and that so mislead nobody."""

from __future__ import annotations

import re

from otto.catalog.node import Node, stem_of
from otto.drift.references import Reference
from otto.drift.stale import KNOWN_GONE
from otto.text.dates import day_in, first_day_in
from otto.text.hazards import STRUCK
from otto.text.sections import sections_of

_ACCEPTED = re.compile(rf"<!-- {KNOWN_GONE}: (.*?) -->")
_STRUCK = re.compile(rf"{STRUCK}|<(del|s)>.{{1,2000}}?</\1>")
_PARTICIPLE = "removed|deleted|dropped|retired|deprecated|obsolete|renamed|replaced|superseded|gone"
# A participle counts as a verb, and not before a noun: "was deleted", but not "deleted rows".
_GONE_WORDS = re.compile(rf"""(?ix) \b (?:
      (?: is | are | was | were | be | been | being | got | now | we | have | has )
      [ ] (?:{_PARTICIPLE})
    | (?:{_PARTICIPLE}) (?= $ | [^\w ] | [ ] (?: [^a-z] | \w+ly\b
        | (?: the | our | both | old | and ) \b
        | (?: in | on | at | by | from | to | with | as | since ) \b ) )
    | (?: moved | migrated | merged | split ) [ ] (?: (?:in)?to | from )
    | no [ ] longer | no [ ] more | any ?more | not [ ] exist | \w+n't [ ] exist
    | former(?:ly)? | previously | used [ ] to [ ] (?: be | live )
) \b""")
# "Sessions are deleted by `x`" says what the code does.
_HABIT = re.compile(r"(?i)\b(?:is|are|be|gets?) (?:\w+ed|split) (?=by|in|from|to|with)")
# These say so only of what comes right after them: "the old `x`", "use `y` instead of `x`".
_GONE_BEFORE = re.compile(
    r"(?i)\b(?:old|legacy|was|moved|recreate|replaces|supersedes|instead of|rather than)"
    r"\W*(?: \w+\W*)?$"
)
_HISTORY_TITLE = re.compile(r"""(?ix) \W* (?:
      (?: (?: version | release | change | project | migration ) [ ] )? history
    | change [ ]? log | recent [ ] changes
    | (?: removed | deprecated | retired | obsolete ) (?: [ ] \w+ )?
) \W*""")
_RECORD_NAME = re.compile(
    r"(?i)(?:^|[-_. ])(?:changelog|archive)$|^history$|(?<!\d)20\d\d[01]\d[0-3]\d(?!\d)"
)
# The end of a sentence, a paragraph, a list's item, a table's row or a heading.
_BOUNDARY = re.compile(r"""(?mx)
    [.!?] [*)"']* \s+ (?![a-z\s]) | ^\#.*\n
  | \n (?= [ >]* (?: \n | [-*+\#|]+ [ ] | \d+[.)] [ ] | \w+:\s ) )
""")
_CODE_SPAN = re.compile(r"`[^`\n]*`|\]\([^)\n]*\)")
_WORDS_NEARBY = 6  # on each side, not counting code
_REACH = 600  # characters on each side


class Retirements:
    """What one node says is gone: in words, by striking it out, or as part of a history."""

    def __init__(self, node: Node, text: str) -> None:
        self._text = text
        self._accepted = set(node.list_of(KNOWN_GONE))
        for comment in _ACCEPTED.finditer(text):
            self._accepted.update(re.findall(r'"(.*?)"', comment[1]))
        self._stretches = [struck.span() for struck in _STRUCK.finditer(text)]
        self._stretches += [
            (section.start, section.end)
            for section in sections_of(text)
            if _is_history(section.title) and section.level > 1
        ]

    def covers(self, reference: Reference) -> bool:
        if reference.text in self._accepted:
            return True
        if any(start <= reference.start < end for start, end in self._stretches):
            return True
        before, after = self._words_around(reference)
        before = _HABIT.sub("", before)
        return bool(_GONE_WORDS.search(f"{before} ` {after}") or _GONE_BEFORE.search(before))

    def _words_around(self, reference: Reference) -> tuple[str, str]:
        """The last words of its sentence before it, and the first after it, without any code."""
        before = self._text[max(0, reference.start - _REACH) : reference.start]
        after = self._text[reference.end : reference.end + _REACH]
        line_start = self._text.rfind("\n", 0, reference.start) + 1
        if self._text.count("`", line_start, reference.start) % 2:  # it is inside a code span
            before, after = before.rpartition("`")[0], after.partition("`")[2]
        before = _BOUNDARY.split(_CODE_SPAN.sub("`", before))[-1]
        after = _BOUNDARY.split(_CODE_SPAN.sub("`", after))[0]
        return " ".join(_words(before)[-_WORDS_NEARBY:]), " ".join(_words(after)[:_WORDS_NEARBY])


def is_record(path: str) -> bool:
    """Whether a file's name says that it tells of the past: it has a date, or is a changelog."""
    name = stem_of(path)
    return bool(day_in(name) or _RECORD_NAME.search(name))


def _words(text: str) -> list[str]:
    """The words of a text, each with a `,` after it if anything but a space follows it."""
    return [word + "," * bool(mark) for word, mark in re.findall(r"([\w']+)(\s*[^\w\s])?", text)]


def _is_history(title: str) -> bool:
    """Whether a heading is such as `Changelog`, `Removed commands` or `2026-03-04: the move`."""
    return bool(_HISTORY_TITLE.fullmatch(title)) or (
        title[:1].isdigit() and bool(first_day_in(title))
    )
