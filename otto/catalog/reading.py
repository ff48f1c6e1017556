"""From the bytes of a file to its node, with the faults that are met on the way."""

from __future__ import annotations

import re

from otto.catalog.mistyped import mistyped_keys
from otto.catalog.node import NULLS, Node, is_unread_key, stem_of
from otto.layouts.paths import TIERS
from otto.text import hazards
from otto.text.decoding import REPLACEMENT, decode
from otto.text.display import one_line, printable, quoted
from otto.text.faults import MISSING_KEY, WRONG_TYPE, Fault, encoding_faults
from otto.text.fields import DATE_KEYS, LIST_KEYS, LOOSE_LIST_KEYS, Value
from otto.text.frontmatter import line_of_key, read_frontmatter
from otto.text.lines import size_of, tokens_of
from otto.text.links import file_links, wikilinks
from otto.text.markdown import blank, prose
from otto.text.nearest import nearest
from otto.text.secrets import find_secrets, mask, secret_faults

# These hold globs, commands and lists of output, in which double brackets are not links.
_COMMAND_ENTRIES = r"""(?mx) ^[ ]*
    (?: (?:match|fires_on|quiet_on): | (?:unless|symptom): (?= \s* (?: \[(?!\[) | -[ ] ) ) )
    .* (?:\n[ -].*)*
"""
_NULLABLE_KEYS = ("tier", "supersedes", "covers", *LIST_KEYS, *LOOSE_LIST_KEYS, *DATE_KEYS)
_ADVICE = {"name": "a short, unique name", "description": "one line that says when to read it"}


def read_node(path: str, tier: str, data: bytes) -> Node:
    """The node that `data` makes at `path`, whose place gives it `tier`. May raise NotText."""
    original = decode(data)
    has_secrets = bool(find_secrets(original))
    text = mask(original) if has_secrets else original
    fields, body_start, faults = read_frontmatter(text)
    if has_secrets:
        faults += secret_faults(original)
    if REPLACEMENT in original:
        faults += encoding_faults(data)
    name = description = ""
    if fields is not None:
        name = _pop_required("name", fields, text, faults)
        description = _pop_required("description", fields, text, faults)
    if fields:
        _check_types(fields, text, faults)
        if "tier" in fields:
            tier = _declared_tier(fields["tier"], text, faults) or tier
        faults += mistyped_keys(fields, tier, text)
    without_code = prose_of(text, body_start)
    faults += _hazards(text, without_code, tier)
    links, link_lines = wikilinks(without_code)
    # Each wikilink has two closing brackets. With no others, there is no markdown link.
    has_other_brackets = without_code.count("]") > 2 * len(links)
    return Node(
        path,
        name or printable(stem_of(path)),
        description,
        tier,
        size_of(original),
        tokens_of(original),
        fields or {},
        links,
        link_lines,
        tuple(file_links(without_code)) if has_other_brackets else (),
        bool(name),
        tuple(faults),
    )


def prose_of(text: str, body_start: int) -> str:
    """A file's text with all that can hold no link blanked out: code, comments and globs."""
    frontmatter = text[:body_start]
    if "[" in frontmatter:
        frontmatter = re.sub(_COMMAND_ENTRIES, lambda entry: blank(entry[0]), frontmatter)
        frontmatter = re.sub(r"\S.*", lambda line: prose(line[0]), frontmatter)
    return frontmatter + prose(text[body_start:])


def _pop_required(key: str, fields: dict[str, Value], text: str, faults: list[Fault]) -> str:
    """Take the name or the description out of `fields`. If it is not there, add a fault."""
    value = fields.pop(key, "")
    if isinstance(value, str) and (line := one_line(value)):
        return line
    if value and not isinstance(value, str):
        faults.append(_wrong_type(key, "text", text))
    elif not is_unread_key(key, faults):
        message = f"the frontmatter has no {key}"
        cure = f"add `{key}:` with {_ADVICE[key]}"
        faults.append(Fault("frontmatter", line_of_key(text, key), message, cure, MISSING_KEY, key))
    return ""


def _check_types(fields: dict[str, Value], text: str, faults: list[Fault]) -> None:
    """Add a fault for each of Otto's keys whose value has the wrong type, and empty each null."""
    for key, value in fields.items():
        if isinstance(value, str):
            if value in NULLS and key in _NULLABLE_KEYS:
                fields[key] = ""
        elif key == "trigger":
            faults.append(_wrong_type(key, "text", text))
        elif key in LIST_KEYS and not _is_list_of_texts(value):
            faults.append(_wrong_type(key, "a list of texts", text))


def _is_list_of_texts(value: Value) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _wrong_type(key: str, wanted: str, text: str) -> Fault:
    example = '"…"' if wanted == "text" else '["…", "…"]'
    message = f"`{key}` must be {wanted}"
    cure = f"write it as {key}: {example}"
    return Fault("frontmatter", line_of_key(text, key), message, cure, WRONG_TYPE, key)


def _declared_tier(value: Value, text: str, faults: list[Fault]) -> str:
    """The tier that a `tier:` value names. If it names none: nothing, and a fault is added."""
    tier = str(value).strip().lower()
    if tier in TIERS or not tier:
        return tier
    near = nearest(tier, TIERS)
    cure = f"did you mean `tier: {near}`?" if near else f"use one of {', '.join(TIERS)}"
    message = f"{quoted(str(value))} is not a tier, so the file's place decides"
    faults.append(Fault("unknown-tier", line_of_key(text, "tier"), message, cure))
    return ""


def _hazards(text: str, without_code: str, tier: str) -> list[Fault]:
    """The faults for conflict markers, invisible characters and dead state."""
    faults: list[Fault] = []
    if "<" in text or ">" in text:
        # Merges collide in the core and in state, so there even a marker inside code is real.
        faults += hazards.conflict_markers(text if tier in ("core", "state") else without_code)
    if not text.isascii():
        faults += hazards.hidden_text(text)
    if tier == "state":
        faults += hazards.dead_state(without_code)
    return faults
