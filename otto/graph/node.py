"""A node: what Otto keeps of one file."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from otto.errors import OttoError
from otto.graph.layouts import TIERS
from otto.text.dates import day_in, is_future, parse_time
from otto.text.display import one_line, printable, quoted
from otto.text.fields import Value
from otto.text.names import did_you_mean
from otto.text.problems import MALFORMED, UNCLOSED, UNSUPPORTED, Problem, parse_problem

_DAY_KEYS = ("updated", "last_updated", "modified", "date")
NULLS = ("null", "Null", "NULL", "~")
TRUE_WORDS = ("true", "yes", "on")
FALSE_WORDS = ("false", "no", "off")
_NO_TRIGGER = ("none", *NULLS)
# Lower down, `agents.md` or `claude.md` in small letters is more likely a note.
_README_LIKE = r"""(?x)
    (?: (?:.*/)? (?i:readme|licen[sc]e|changelog|contributing)
      | (?:.*/)? (?:AGENTS|CLAUDE|GRAPH|_TRIPWIRES|_REVIEW)
      | (?i:agents|claude) )
    (?: \.local | [._-][a-z]{2} (?:[_-][A-Za-z]{2,4})? )? (?i:\.md)
"""


class NodeInfo(NamedTuple):
    """One file, without its text. Secrets are masked; its name and links are printable."""

    path: str
    name: str
    description: str
    tier: str
    size: int = 0
    tokens: int = 0
    fields: dict[str, Value] = {}  # noqa: RUF012 (the frontmatter, less name and description)
    links: tuple[str, ...] = ()  # the target of each wikilink
    link_lines: tuple[int, ...] = ()
    file_links: tuple[tuple[str, int], ...] = ()  # the path and line of each markdown link
    named: bool = False  # False if it goes by its file's name
    problems: tuple[Problem, ...] = ()

    def text_of(self, key: str) -> str:
        """A frontmatter value on one line. Empty if the key is absent or its value is not text."""
        value = self.fields.get(key)
        return one_line(value) if isinstance(value, str) else ""

    def list_of(self, key: str) -> list[str]:
        """A frontmatter value as a list of strings. A single string gives a list of one."""
        value = self.fields.get(key, [])
        items = value if isinstance(value, list) else [value]
        return [item for item in items if item and isinstance(item, str)]

    def is_true(self, key: str) -> bool:
        """Whether a frontmatter key is `true`, `yes` or `on`."""
        return key in self.fields and self.text_of(key).lower() in TRUE_WORDS

    def has_unparsed(self, key: str) -> bool:
        """Whether a frontmatter key is present, but its value could not be parsed."""
        return is_unparsed_key(key, self.problems)

    def require_readable(self, shown_path: str) -> None:
        """Raise an error that gives the cause if the node's file could not be read."""
        if self.is_unreadable:
            problem = self.problems[0]
            raise OttoError(f"{printable(shown_path)}: {problem.message}", problem.cure)

    def time_of(self, key: str) -> datetime | None:
        """A frontmatter value as a time. None if the key is absent or its value is not a date."""
        try:
            return parse_time(self.text_of(key)) if key in self.fields else None
        except ValueError:
            return None

    def reviewed(self, now: datetime) -> datetime | None:
        """The time in `reviewed:`. None if it is absent, invalid or in the future."""
        time = self.time_of("reviewed")
        return None if time and is_future(time, now) else time

    @property
    def day(self) -> date | None:
        """The node's date, from `updated:` or a like key, or else from its file's name."""
        for key in _DAY_KEYS:
            if key in self.fields and (time := self.time_of(key)):
                return time.date()
        return day_in(stem_of(self.path))

    @property
    def is_unreadable(self) -> bool:
        """Whether the node's file could not be read. That is then its only problem."""
        return bool(self.problems) and self.problems[0].law == "unreadable"

    @property
    def has_invalid_byte(self) -> bool:
        """Whether the node's file has a byte that is invalid in its encoding."""
        return any(problem.law == "encoding" for problem in self.problems)

    @property
    def is_copy(self) -> bool:
        """Whether the node has `copy: true`: it only repeats others, as a handoff brief does."""
        return self.is_true("copy")

    @property
    def is_imported_original(self) -> bool:
        """Whether the node is the copy of a whole file that `import` keeps in the archive."""
        return self.tier == "archive" and self.is_copy and "imported_from" in self.fields

    @property
    def is_always(self) -> bool:
        """Whether the gotcha stops a matching call every time, and not only the first time."""
        return self.is_true("always")

    @property
    def trigger(self) -> str:
        """The action that a gotcha warns about. Empty for `trigger: none`, and in other tiers."""
        trigger = self.text_of("trigger") if self.tier == "gotcha" else ""
        return "" if trigger.lower() in _NO_TRIGGER else trigger


def known_tier(word: str, allowed: tuple[str, ...] = TIERS, noun: str = "a tier") -> str:
    """The tier that a user asks for: `note` gives `unfiled`.

    If it is not among `allowed`, the error says that it is not `noun`.
    """
    tier = "unfiled" if word == "note" else word
    if tier not in allowed:
        cure = did_you_mean(tier, allowed, f"use one of {', '.join(allowed)}")
        raise OttoError(f"{quoted(tier)} is not {noun}", cure)
    return tier


def stem_of(path: str) -> str:
    """A file's name without `.md`: `notes/plan.md` gives `plan`."""
    name = path.rpartition("/")[2]
    return name[:-3] if name[-3:].lower() == ".md" else name


def unreadable_node(path: str, tier: str, cause: str) -> NodeInfo:
    """A node for a file that cannot be read, so that the index still lists it."""
    cure = "make it a readable UTF-8 file of ordinary size, or move it out of the graph"
    problem = parse_problem("unreadable", 1, f"the file cannot be read: {cause}", cure)
    return bare_node(path, tier, [problem])


def bare_node(path: str, tier: str, problems: list[Problem]) -> NodeInfo:
    """A node that is named after its file, and has these problems but no content."""
    return NodeInfo(
        path, name=printable(stem_of(path)), description="", tier=tier, problems=tuple(problems)
    )


def is_unparsed_key(key: str, problems: Iterable[Problem]) -> bool:
    """Whether one of the problems says that a frontmatter key's value could not be parsed."""
    return any(
        problem.key == key and problem.kind in (MALFORMED, UNSUPPORTED) for problem in problems
    )


def is_readme_like(node: NodeInfo) -> bool:
    """Whether a file is about the folder, as a README is, and has no `name` to make it a node."""
    if node.named or not re.fullmatch(_README_LIKE, node.path):
        return False
    # Frontmatter that cannot be read may well carry a name.
    return not node.has_unparsed("name") and all(
        problem.kind != UNCLOSED for problem in node.problems
    )
