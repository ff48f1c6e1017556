"""Frontmatter that is valid YAML, and yet does not do what its author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from otto.graph.layouts import TIERS
from otto.graph.node import FALSE_WORDS, NULLS, TRUE_WORDS
from otto.text.display import printable, quoted
from otto.text.fields import CONDITION_KEYS, DATE_KEYS, RULE_KEYS, Value, write_value
from otto.text.frontmatter import line_of_key
from otto.text.globs import split_at_commas
from otto.text.names import typos_of
from otto.text.problems import Problem, parse_problem

# The optional keys that Otto reads. Outside its tier, a key such as `match` is the user's own.
_COMMON_KEYS = ("tier", "aliases", "supersedes", "known_gone", "forward_links", "copy", *DATE_KEYS)
_TRIPWIRE_KEYS = ("trigger", *RULE_KEYS, "always", "symptom", "fires_on", "quiet_on")
_KEYS_BY_TIER = {
    "gotcha": (*_COMMON_KEYS, *_TRIPWIRE_KEYS),
    "core": (*_COMMON_KEYS, "covers", "errata_through"),
    "state": (*_COMMON_KEYS, "branch", "errata_through"),
}
_BOOLEANS = ("always", "forward_links", "copy")
# `match` and `aliases` are lists too, but the `frontmatter` law already checks their items.
_LISTS = ("unless", *CONDITION_KEYS, "symptom", "covers", "known_gone")
_GLOB_KEYS = ("match", "unless", "needs", "then")
_LISTS_WITHOUT_COMMAS = (*_GLOB_KEYS, "branch", "aliases", "known_gone")
# The syntax of other patterns, and a brace that is left open, each with its cure.
_NON_GLOB_PATTERNS = {
    r"^\^": "drop the `^`, and write `*` for any text: it is not a regular expression",
    r"^!\S": "put an exception under `unless`, with no `!`",
    r"[./]\{[^{}]*,[^{}]*$": "close its brace",
}


def mistyped_keys(fields: dict[str, Value], tier: str, text: str) -> Iterator[Problem]:
    """Yield a problem for each frontmatter key that is misspelled or has a wrong kind of value."""
    known = _KEYS_BY_TIER.get(tier, _COMMON_KEYS)
    for key, value in fields.items():
        if not value or value in NULLS:
            continue
        found = _wrong_value(key, value) if key in known else _misspelled_key(key, value, known)
        if found:
            message, cure = found
            yield parse_problem("mistyped-key", line_of_key(text, key), message, cure)


def _misspelled_key(key: str, value: Value, known: tuple[str, ...]) -> tuple[str, str] | None:
    """The message and the cure if `key` is a typo of a `known` one, as `matches` is. Else None."""
    intended = _intended_key(key, known)
    if intended is None:
        return None
    # It is no typo if the value does not suit the intended key: `update: weekly`, `timer: 5`.
    if intended in DATE_KEYS and not re.search(r"\d{4}", str(value)):
        return None
    if intended == "tier" and str(value).lower() not in TIERS:
        return None
    return f"Otto does not read the key {quoted(key)}", f"did you mean `{intended}:`?"


@lru_cache(maxsize=1024)  # many nodes have the same keys of their own
def _intended_key(key: str, known: tuple[str, ...]) -> str | None:
    """The first of the `known` keys that `key` is a typo of, or None."""
    return next((other for other in known if _is_typo_of(key, other)), None)


def _is_typo_of(key: str, known: str) -> bool:
    """Whether two keys differ only in case, separators and a plural, or else by one letter."""
    if key[:1].lower() != known[0]:  # a typo is taken to keep the first letter
        return False
    key, known = (re.sub(r"[-_ ]", "", word.lower()) for word in (key, known))
    if known in (key, f"{key}s", f"{key}es") or key in (f"{known}s", f"{known}es"):
        return True
    if key[:-1] == known[:-1]:  # `reviewer` is a word of its own, not a typo of `reviewed`
        return False
    return abs(len(key) - len(known)) <= 1 and known in typos_of(key)


def _wrong_value(key: str, value: Value) -> tuple[str, str] | None:
    """The message and the cure for a value that cannot work for one of Otto's keys. Else None."""
    items = value if isinstance(value, list) else [value]
    texts = [item for item in items if isinstance(item, str)]
    if key == "copy" and " " in str(value):
        return None  # as in `copy: Buy now`, which is not meant as Otto's flag
    if key in _BOOLEANS and str(value).strip().lower() not in (*TRUE_WORDS, *FALSE_WORDS):
        return f"`{key}` is {quoted(str(value))}, which is read as false", f"write `{key}: true`"
    if key in _LISTS and len(texts) < len(items):
        return f"`{key}` must be a list of texts", f'put each in quotes: `{key}: ["…", "…"]`'
    if key in _GLOB_KEYS and (message_and_cure := _unusable_glob(texts)):
        return message_and_cure
    if key in _LISTS_WITHOUT_COMMAS:
        return _joined_items(key, texts, is_in_list=isinstance(value, list))
    return None


def _joined_items(key: str, texts: list[str], is_in_list: bool) -> tuple[str, str] | None:
    """The message and the cure for the first text that is really several items, as `a*, b*` is."""
    for text in texts:
        if parts := _split_joined_list(text, is_in_list):
            intended = [part for item in texts for part in (parts if item is text else [item])]
            cure = printable(f"write a list: `{key}: {write_value([*intended])}`")
            return f"`{key}` has {quoted(text)} as one item", cure
    return None


def _unusable_glob(globs: list[str]) -> tuple[str, str] | None:
    """The message and the cure for the first glob that is written in some other syntax."""
    for glob in globs:
        for pattern, cure in _NON_GLOB_PATTERNS.items():
            if re.search(pattern, glob):
                return f"{quoted(glob)} does not work as a glob", cure
    return None


def _split_joined_list(text: str, is_in_list: bool) -> list[str]:
    """Split a list that was written as one string: `a*, b*` gives `a*` and `b*`.

    Empty if the text is one item, such as a command with commas of its own: `cut -d, *`.
    `is_in_list` says that the text is already an item of a YAML list.
    """
    text = text.strip()
    if "\n" in text:
        return [line.strip().removeprefix("- ") for line in text.split("\n") if line.strip()]
    if re.fullmatch(r"\[[^\[\] ][^\[\]]*[*,\"'][^\[\]]*\]", text):  # a whole list in quotes
        return [item.strip(" \"'") for item in split_at_commas(text[1:-1])]
    items = [item.strip() for item in split_at_commas(text)]
    if len(items) < 2 or not all(item.strip("*") for item in items):  # a bare `*` is no item
        return []
    is_one_word_glob = ["*" in item and " " not in item for item in items]
    if ", " not in text:  # `*.py,*.sql` or `git push*,git tag*`, but not `ruff --select E*,F*`
        is_list = all(is_one_word_glob) or bool(re.search(r"\*,\w+ ", text))
    elif "*" in text:  # `*.py, *.sql` or `git push*, git tag*`
        is_list = is_one_word_glob[0] or items[0].endswith("*")
    else:  # `deploy, release`, but not `print("a", b)`
        is_list = not is_in_list and not re.search("[\"'(]", text)
    return items if is_list else []
