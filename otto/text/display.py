"""Formatting users' text so that it is safe and short in a message."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from otto.text.secrets import mask

# A zero-width joiner or non-joiner, where it can change how the letters beside it are drawn.
_JOINER = r"(?<=[^\0-\u024f\u200c\u200d])[\u200c\u200d]"


def one_line(text: str) -> str:
    """The text on a single, printable line."""
    return text.strip() if text.isprintable() else printable(" ".join(text.split()))


def is_visible(text: str) -> bool:
    """Whether every character is printable, or is a joiner such as Persian and emoji need."""
    return re.sub(_JOINER, "", text).isprintable()


def printable(text: str) -> str:
    """The text with control characters escaped, so it cannot end a line or drive a terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in text)


def printable_line(line: str) -> str:
    """Like `printable`, but a tab stays a tab."""
    return "\t".join(map(printable, line.split("\t")))


def shorten(text: str, most: int) -> str:
    """The text in at most `most` characters, ending in an ellipsis if it was cut."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def quoted(text: str) -> str:
    """A user's value in double quotes for a message: masked, shortened and printable."""
    return f'"{printable(shorten(mask(text[:5000]), 80))}"'


def counted(count: int, noun: str) -> str:
    """A number and its noun: `1 node`, `1,200 nodes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def listed(names: Sequence[str], most: int = 10) -> str:
    """The first few names, and a count of the rest: `a, b and 3 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return printable(", ".join(names[:most])) + more


def _is_control(char: str) -> bool:
    """Whether this is a control, a surrogate, a line separator, or able to hide or reorder text."""
    is_bidi_override = char in "\u202d\u202e"
    is_invisible_tag = "\U000e0000" <= char <= "\U000e007f"
    category = unicodedata.category(char)
    return is_bidi_override or is_invisible_tag or category in ("Cc", "Cs", "Zl", "Zp")
