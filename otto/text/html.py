"""An HTML page as markdown text."""

from __future__ import annotations

import re
from html import unescape

_MARKS = {f"h{level}": "#" * level + " " for level in range(1, 7)} | {"li": "- "}
_INLINE = ("a", "b", "i", "em", "strong", "span", "code", "kbd", "mark", "sub", "sup", "u", "s")
_UNSEEN = r"(?is)<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)"
_TAG = r"<(/?)([A-Za-z][\w-]*|![\w]+)[^<>]*>"


def text_of_html(page: str) -> str:
    """The words of a page, each on its own line, with headings and list items marked."""
    page = re.sub(_UNSEEN, lambda found: "\n" * found[0].count("\n"), page)
    # Only where one line holds several blocks do lines have to be added.
    page = re.sub(
        r"(?i)(</(?:h[1-6]|li|p)>)(?=[ \t]*(?:</?\w+>)*<(?:h[1-6]|li|p)\b)", "\\1\n", page
    )
    lines = re.sub(_TAG, _mark, page).split("\n")
    return "\n".join(" ".join(unescape(line).split()) for line in lines)


def _mark(tag: re.Match[str]) -> str:
    name, line_ends = tag[2].lower(), "\n" * tag[0].count("\n")
    if name in _INLINE:
        return line_ends
    return f"{line_ends} {'' if tag[1] else _MARKS.get(name, '')}"
