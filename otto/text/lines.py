"""The size of a text, and its lines."""

from __future__ import annotations

import re


def size_of(text: str) -> int:
    """Bytes as UTF-8."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def tokens_of(text: str) -> int:
    """Estimated tokens: characters divided by four, a half rounded up."""
    return (len(text) + 2) // 4


def lines_of(text: str) -> int:
    return text.count("\n") + (not text.endswith("\n"))


def measure(text: str, unit: str) -> int:
    """The text's size in a host's unit: characters, bytes or lines."""
    if unit == "characters":
        return len(text.encode("utf-16-le", "replace")) // 2  # as JavaScript counts them
    return size_of(text) if unit == "bytes" else lines_of(text)


def whole_lines(text: str) -> list[str]:
    """The lines with their ends. Unlike `splitlines`, only LF ends one."""
    return re.findall(r".*\n|.+", text)


def trim(text: str) -> str:
    """The text without blank lines at its ends. Its first line keeps its indentation."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text).rstrip()


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
