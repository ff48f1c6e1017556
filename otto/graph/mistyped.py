"""Frontmatter that is valid YAML, and yet does not do what its author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from otto.graph.layouts import TIERS
from otto.graph.node import FALSE_WORDS, NULLS, TRUE_WORDS
from otto.text.display import printable, quoted
from otto.text.fields import DATE_KEYS, Value, write_value
from otto.text.frontmatter import line_of_key
from otto.text.globs import split_at_commas
from otto.text.problems import Problem, parse_problem
from otto.text.words import typos_of

# The optional keys that people write. In other tiers, those of a gotcha or a core are the user's.
_ANY_NODE = ("tier", "aliases", "supersedes", "known_gone", "forward_links", "copy", *DATE_KEYS)
_TRIPWIRE = ("trigger", "match", "unless", "always", "symptom", "fires_on", "quiet_on")
_KEYS_BY_TIER = {
    "gotcha": (*_ANY_NODE, *_TRIPWIRE),
    "core": (*_ANY_NODE, "covers", "errata_through"),
    "state": (*_ANY_NODE, "errata_through"),
}
_SWITCHES = ("always", "forward_links", "copy")
# `match` and `aliases` are lists too, but the `frontmatter` law already checks their items.
_LISTS = ("unless", "symptom", "covers", "known_gone")
_LISTS_WITHOUT_COMMAS = ("match", "unless", "aliases", "known_gone")
# The syntax of other patterns, and a brace that is left open, each with its cure.
_NO_GLOBS = {
    r"^\^": "drop the `^`, and write `*` for any text: it is not a regular expression",
    r"^!\S": "put an exception under `unless`, with no `!`",
    r"[./]\{[^{}]*,[^{}]*$": "close its brace",
}


def mistyped_keys(fields: dict[str, Value], tier: str, text: str) -> Iterator[Problem]:
    """A fault for each key of a node's `text` that Otto passes over or would misread."""
    known = _KEYS_BY_TIER.get(tier, _ANY_NODE)
    for key, value in fields.items():
        if not value or value in NULLS:
            continue
        complaint = _wrong_value(key, value) if key in known else _near_miss(key, value, known)
        if complaint:
            yield parse_problem("mistyped-key", line_of_key(text, key), *complaint)


def _near_miss(key: str, value: Value, known: tuple[str, ...]) -> tuple[str, str] | None:
    """The message and the cure for a key such as `matches`, which was meant as one of Otto's."""
    meant = _key_meant_by(key, known)
    if meant is None:
        return None
    # `update: weekly` and `timer: 5` are the user's own.
    if meant in DATE_KEYS and not re.search(r"\d{4}", str(value)):
        return None
    if meant == "tier" and str(value).lower() not in TIERS:
        return None
    return f"Otto does not read the key {quoted(key)}", f"did you mean `{meant}:`?"


@lru_cache(maxsize=1024)  # many nodes have the same keys of their own
def _key_meant_by(key: str, known: tuple[str, ...]) -> str | None:
    return next((other for other in known if _is_typo_of(key, other)), None)


def _is_typo_of(key: str, known: str) -> bool:
    """Whether two keys differ only in case, separators and a plural, or else by one letter."""
    if key[:1].lower() != known[0]:
        return False
    key, known = (re.sub(r"[-_ ]", "", word.lower()) for word in (key, known))
    if known in (key, f"{key}s", f"{key}es") or key in (f"{known}s", f"{known}es"):
        return True
    if key[:-1] == known[:-1]:  # another last letter makes another word: `reviewer`, `superseded`
        return False
    return abs(len(key) - len(known)) <= 1 and known in typos_of(key)


def _wrong_value(key: str, value: Value) -> tuple[str, str] | None:
    """The message and the cure for a value that is of the wrong type for one of Otto's keys."""
    items = value if isinstance(value, list) else [value]
    texts = [item for item in items if isinstance(item, str)]
    if key == "copy" and " " in str(value):
        return None  # a sentence is the user's own
    if key in _SWITCHES and str(value).strip().lower() not in (*TRUE_WORDS, *FALSE_WORDS):
        return f"`{key}` is {quoted(str(value))}, which is read as false", f"write `{key}: true`"
    if key in _LISTS and len(texts) < len(items):
        return f"`{key}` must be a list of texts", f'put each in quotes: `{key}: ["…", "…"]`'
    if key in ("match", "unless") and (complaint := _unusable_glob(texts)):
        return complaint
    if key in _LISTS_WITHOUT_COMMAS:
        for text in texts:
            if parts := _items_in(text, is_in_list=isinstance(value, list)):
                meant = [part for item in texts for part in (parts if item is text else [item])]
                cure = printable(f"write a list: `{key}: {write_value([*meant])}`")
                return f"`{key}` has {quoted(text)} as one item", cure
    return None


def _unusable_glob(globs: list[str]) -> tuple[str, str] | None:
    """The message and the cure for the first glob that is written in some other syntax."""
    for glob in globs:
        for pattern, cure in _NO_GLOBS.items():
            if re.search(pattern, glob):
                return f"{quoted(glob)} does not work as a glob", cure
    return None


def _items_in(text: str, is_in_list: bool) -> list[str]:
    """The items of a list that is written as one string, such as `a*, b*`. Nothing for any other.

    A command may have commas of its own, as in `cut -d, *` and `--mount type=bind,src=*`.
    """
    text = text.strip()
    if "\n" in text:
        return [line.strip().removeprefix("- ") for line in text.split("\n") if line.strip()]
    if re.fullmatch(r"\[[^\[\] ][^\[\]]*[*,\"'][^\[\]]*\]", text):  # a whole list in quotes
        return [item.strip(" \"'") for item in split_at_commas(text[1:-1])]
    items = [item.strip() for item in split_at_commas(text)]
    if len(items) < 2 or not all(item.strip("*") for item in items):
        return []
    is_one_word_glob = ["*" in item and " " not in item for item in items]
    if ", " not in text:  # in `ruff --select E*,F*` the comma is the command's
        is_list = all(is_one_word_glob) or bool(re.search(r"\*,\w+ ", text))
    elif "*" in text:
        is_list = is_one_word_glob[0] or items[0].endswith("*")
    else:
        is_list = not is_in_list and not re.search("[\"'(]", text)
    return items if is_list else []
