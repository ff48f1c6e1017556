"""Drawing a description from a text, in the text's own words."""

from __future__ import annotations

import re

from otto.text.display import one_line
from otto.text.lines import ended
from otto.text.markdown import BLANK, prose
from otto.text.secrets import mask
from otto.text.sentences import sentence_ends

_MAX_DESCRIPTION_BYTES = 200
# Each pattern with its replacement: a wikilink, a markdown link, and the other marks.
_MARKUP = (
    (r"!?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
    (r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1"),
    (r"^(?:[#>]+ *|[-*+] +(?:\[.\] +)?|\d+[.)] +)+|\*\*|<!--.*?-->|\[\[|\]\]", ""),
)
_ENDS_AFTER_WORD = r"(?:\w\w[.!?] |[。！？][”」）]?)$"
# A full stop that may be an abbreviation's: `Prof. Li`, `approx. 30`, or `cf. Li` with no vowel.
_MAY_ABBREVIATE = r"(?:\b[A-Z][a-z]{1,4}\. [^\W\d][^\d]|\. \d.|(?<!\S)[b-df-hj-np-tv-xz]+\. ..)$"


def describe(body: str, cap: int) -> str:
    """The heading that a text opens with, or else its first sentence, in at most `cap` bytes.

    >>> describe("Asked **Dr. Okafor** about the [[pool]]. She agreed.", 200)
    'Asked Dr. Okafor about the pool.'
    """
    lines = _opening_lines(mask(body)[:5000])
    description = plain(" ".join(lines))
    if lines and not lines[0].startswith("#"):
        description = _first_sentence(description)
    return within(description, min(cap, _MAX_DESCRIPTION_BYTES))


def _opening_lines(body: str) -> list[str]:
    """The lines of the first heading, paragraph or list item that has words outside code."""
    lines: list[str] = []
    for line, without_code in zip(body.split("\n"), prose(body).split("\n"), strict=True):
        has_words = re.search(r"\w", without_code.replace(BLANK, ""))
        if lines:
            is_continuation = has_words and line[0].isalnum() and not lines[0].startswith("#")
            if not is_continuation:
                break
        if has_words:
            lines.append(line.strip())
    return lines


def _first_sentence(line: str) -> str:
    """A line up to the first sentence end that directly follows a word.

    A sentence that ends in code, a bracket, a quotation mark or what may be an abbreviation is kept
    together with the next, since a description that is too long does less harm than a fragment.
    """
    for end in sentence_ends(line):
        is_after_word = re.search(_ENDS_AFTER_WORD, line[max(0, end - 4) : end])
        if is_after_word and not re.search(_MAY_ABBREVIATE, line[: end + 2]):
            return line[:end].rstrip()
    return line


def plain(line: str) -> str:
    """A line of markdown without its links and its marks.

    >>> plain("- **See** [[deploy|the steps]]")
    'See the steps'
    """
    for pattern, replacement in _MARKUP:
        line = re.sub(pattern, replacement, line)
    return one_line(line)


def fenced(text: str, language: str) -> str:
    """The text as a code block, whose fence is longer than any run of backticks in it."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{ended(text)}{fence}\n"


def within(text: str, max_bytes: int) -> str:
    """The text in at most `max_bytes`. It is cut after a word, unless that would lose half.

    >>> within("Deploy on Fridays only", 18)
    'Deploy on…'
    """
    if len(text.encode()) <= max_bytes:
        return text
    room = max(0, max_bytes - len("…".encode()))
    cut = text.encode()[:room].decode(errors="ignore")
    if " " in cut[len(cut) // 2 :]:
        cut = cut.rpartition(" ")[0]
    return cut + "…"
