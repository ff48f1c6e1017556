"""Drawing a description from a text, in the text's own words."""

from __future__ import annotations

import re

from otto.text.display import one_line
from otto.text.lines import ended
from otto.text.markdown import BLANK, prose
from otto.text.secrets import mask

_MOST_BYTES = 200
_MARKUP = (
    (r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"^(?:[#>]+ *|[-*+] +(?:\[.\] +)?|\d+[.)] +)+|\*\*|<!--.*?-->|\[\[|\]\]", ""),
)


def describe(body: str, cap: int) -> str:
    """The heading that the text opens with, or else its first sentence. Nothing if it has none."""
    body = mask(body)[:5000]
    lines: list[str] = []
    for line, shown in zip(body.split("\n"), prose(body).split("\n"), strict=True):
        has_words = re.search(r"\w", shown.replace(BLANK, ""))
        if lines and (not has_words or not line[:1].isalnum() or lines[0].startswith("#")):
            break
        lines += [line.strip()] if has_words else []
    text = plain(" ".join(lines))
    if lines and not lines[0].startswith("#"):
        text = re.split(r"(?<=\w\w[.!?]) (?![a-z])|(?<=[。！？])", text, maxsplit=1)[0]
    return within(text, min(cap, _MOST_BYTES))


def plain(line: str) -> str:
    """A line of markdown without its links and its marks."""
    for pattern, kept in _MARKUP:
        line = re.sub(pattern, kept, line)
    return one_line(line)


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{ended(text)}{fence}\n"


def within(text: str, most: int) -> str:
    """The text in at most `most` bytes, cut at a word if it has to be."""
    if len(text.encode()) <= most:
        return text
    cut = text.encode()[: max(0, most - 3)].decode(errors="ignore")
    return (cut.rpartition(" ")[0] if " " in cut[len(cut) // 2 :] else cut) + "…"
