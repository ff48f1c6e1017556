"""A planned write as a unified diff."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import unified_diff

from otto.store.journal import Change
from otto.text.decoding import NotText, decode
from otto.text.display import printable
from otto.text.secrets import mask


def diff_of(changes: list[Change]) -> str:
    return "".join(line + "\n" for change in changes for line in _diff_lines(change))


def _diff_lines(change: Change) -> Iterator[str]:
    path = printable(change.path)
    names = (
        "/dev/null" if change.old is None else f"a/{path}",
        "/dev/null" if change.new is None else f"b/{path}",
    )
    try:
        old, new = _masked_lines(change.old), _masked_lines(change.new)
    except NotText:
        yield f"Binary files {names[0]} and {names[1]} differ"
    else:
        yield from unified_diff(old, new, *names, lineterm="")


def _masked_lines(data: bytes | None) -> list[str]:
    return mask(decode(data)).removesuffix("\n").split("\n") if data else []
