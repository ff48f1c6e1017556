"""A node: what Otto keeps of one file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date, datetime
from typing import NamedTuple

from otto.layouts.paths import TIERS
from otto.text import hazards
from otto.text.dates import day_in, is_future, parse_time
from otto.text.decoding import LEGACY, decode
from otto.text.display import one_line, printable, quoted
from otto.text.faults import MALFORMED, MISSING_KEY, UNSUPPORTED, WRONG_TYPE, Fault
from otto.text.fields import DATE_KEYS, LIST_KEYS, Value
from otto.text.frontmatter import line_of_key, read_frontmatter
from otto.text.lines import size_of, tokens_of
from otto.text.links import file_links, wikilinks
from otto.text.markdown import blank, prose
from otto.text.nearest import nearest
from otto.text.secrets import find_secrets, mask, secret_faults

_DAY_KEYS = ("updated", "last_updated", "modified", "date")
_NULLS = ("null", "Null", "NULL", "~")
_NO_TRIGGER = ("none", *_NULLS)
# These hold globs and commands, in which double brackets are not links.
_COMMAND_ENTRIES = r"(?m)^ *(?:match|fires_on|quiet_on):.*(?:\n[ -].*)*"


class Node(NamedTuple):
    """One file, without its text. Secrets are masked; its name and links are printable."""

    path: str
    name: str
    description: str
    tier: str
    size: int
    tokens: int
    fields: dict[str, Value]  # the frontmatter, less the name and description
    links: tuple[str, ...]
    link_lines: tuple[int, ...]
    file_links: tuple[tuple[str, int], ...]
    faults: tuple[Fault, ...]
    named: bool  # False if it goes by its file's name
    stamp: int  # of the file that it came from, or 0 if that may yet change unseen

    def text_of(self, key: str) -> str:
        value = self.fields.get(key)
        return one_line(value) if isinstance(value, str) else ""

    def list_of(self, key: str) -> list[str]:
        """A list of texts, in which one text alone counts as a list."""
        value = self.fields.get(key, [])
        items = value if isinstance(value, list) else [value]
        return [item for item in items if item and isinstance(item, str)]

    def failed_on(self, key: str) -> bool:
        """Whether the key is there but could not be read, which is a finding of its own."""
        return _failed_on(key, self.faults)

    def time_of(self, key: str) -> datetime | None:
        """The moment that a key names, if it is there and can be understood."""
        try:
            return parse_time(self.text_of(key)) if key in self.fields else None
        except ValueError:
            return None

    def reviewed(self, now: datetime) -> datetime | None:
        """The last review. A date that is bad, or yet to come, snoozes nothing."""
        time = self.time_of("reviewed")
        return None if time and is_future(time, now) else time

    @property
    def day(self) -> date | None:
        """The date that it gives itself: in `updated:` and its like, or in its file's name."""
        for key in _DAY_KEYS if self.fields else ():
            if time := self.time_of(key):
                return time.date()
        return day_in(stem_of(self.path))

    @property
    def is_unreadable(self) -> bool:
        """Whether its file could not be read. That is then its only fault."""
        return bool(self.faults) and self.faults[0].law == "unreadable"

    @property
    def is_copy(self) -> bool:
        """Whether it only repeats other nodes, as a handoff brief does."""
        return self.fields.get("copy") == "true"

    @property
    def trigger(self) -> str:
        """The action that arms this node's tripwire, or nothing if it has none."""
        trigger = self.text_of("trigger") if self.tier == "gotcha" else ""
        return "" if trigger.lower() in _NO_TRIGGER else trigger


def stem_of(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:-3] if name[-3:].lower() == ".md" else name


def read_node(path: str, tier: str, data: bytes, stamp: int = 0) -> Node:
    """The node that `data` makes at `path`, whose place gives it `tier`. May raise NotText."""
    text, encoding = decode(data)
    size, tokens = size_of(text), tokens_of(text)
    fields, body, faults = read_frontmatter(text)
    if find_secrets(text):
        secrets, text = secret_faults(text), mask(text)
        fields, body, faults = read_frontmatter(text)
        faults += secrets
    if encoding == LEGACY:
        message = "the file is not UTF-8, and was read as Windows-1252"
        faults.append(Fault("encoding", 1, message, "check its accents, and save it as UTF-8"))
    name = description = ""
    if fields is not None:
        name = _required("name", fields, text, faults)
        description = _required("description", fields, text, faults)
    if fields:
        _check_shapes(fields, text, faults)
        if "tier" in fields:
            tier = _declared_tier(fields["tier"], text, faults) or tier
    words = prose_of(text, body)
    _find_hazards(text, words, tier, faults)
    links, lines = wikilinks(words)
    files = tuple(file_links(words)) if words.count("]") > 2 * len(links) else ()
    return Node._make((
        path, name or printable(stem_of(path)), description, tier, size, tokens, fields or {},
        links, lines, files, tuple(faults), bool(name), stamp,
    ))  # fmt: skip


def prose_of(text: str, body: int) -> str:
    """A file's text with all that can hold no link blanked out. Its body starts at `body`."""
    head = text[:body]
    if "[" in head:
        head = re.sub(_COMMAND_ENTRIES, lambda entry: blank(entry[0]), head)
        head = re.sub(r"\S.*", lambda line: prose(line[0]), head)
    return head + prose(text[body:])


def unreadable_node(path: str, tier: str, cause: str) -> Node:
    """A file that cannot be read still has its place in the index."""
    cure = "make it a readable UTF-8 file of ordinary size, or move it out of the graph"
    fault = Fault("unreadable", 1, f"the file cannot be read: {cause}", cure)
    return bare_node(path, tier, [fault])


def bare_node(path: str, tier: str, faults: list[Fault]) -> Node:
    """A node that has only its place and its faults."""
    name = printable(stem_of(path))
    return Node(path, name, "", tier, 0, 0, {}, (), (), (), tuple(faults), False, 0)


def _required(key: str, fields: dict[str, Value], text: str, faults: list[Fault]) -> str:
    """Take a value that must be there out of `fields`."""
    value = fields.pop(key, "")
    if isinstance(value, str) and (line := one_line(value)):
        return line
    if value and not isinstance(value, str):
        faults.append(_misshapen(key, "text", text))
    elif not _failed_on(key, faults):
        advice = "a short, unique name" if key == "name" else "one line that says when to read it"
        message = f"the frontmatter has no {key}"
        faults.append(
            Fault(
                "frontmatter",
                line_of_key(text, key),
                message,
                f"add `{key}:` with {advice}",
                MISSING_KEY,
                key,
            )
        )
    return ""


def _failed_on(key: str, faults: Iterable[Fault]) -> bool:
    return any(fault.key == key and fault.kind in (MALFORMED, UNSUPPORTED) for fault in faults)


def _check_shapes(fields: dict[str, Value], text: str, faults: list[Fault]) -> None:
    for key, value in fields.items():
        if isinstance(value, str):
            if value in _NULLS and key in ("tier", *LIST_KEYS, *DATE_KEYS):
                fields[key] = ""
        elif key == "trigger":
            faults.append(_misshapen(key, "text", text))
        elif key in LIST_KEYS and not (
            isinstance(value, list) and all(isinstance(item, str) for item in value)
        ):
            faults.append(_misshapen(key, "a list of texts", text))


def _misshapen(key: str, wanted: str, text: str) -> Fault:
    example = '"…"' if wanted == "text" else '["…", "…"]'
    message = f"`{key}` must be {wanted}"
    return Fault(
        "frontmatter",
        line_of_key(text, key),
        message,
        f"write it as {key}: {example}",
        WRONG_TYPE,
        key,
    )


def _declared_tier(value: Value, text: str, faults: list[Fault]) -> str:
    tier = str(value).strip().lower()
    if tier in TIERS or not tier:
        return tier
    near = nearest(tier, TIERS)
    cure = f"did you mean `tier: {near}`?" if near else f"use one of {', '.join(TIERS)}"
    message = f"{quoted(str(value))} is not a tier, so the file's place decides"
    faults.append(Fault("unknown-tier", line_of_key(text, "tier"), message, cure))
    return ""


def _find_hazards(text: str, words: str, tier: str, faults: list[Fault]) -> None:
    if "<" in text or ">" in text:
        # What is edited in place is where merges collide, and is no place for an example of one.
        faults += hazards.conflict_markers(text if tier in ("core", "state") else words)
    if not text.isascii():
        faults += hazards.hidden_text(text)
    if tier == "state":
        faults += hazards.dead_state(words)
