"""Telling prose from code, so that only prose is searched for links and markers."""

from __future__ import annotations

import re

BLANK = "\0"  # never in decoded text

# A fence at the margin, or a one-line span, with no other backtick inside.
_SIMPLE_CODE = re.compile(
    r"`(?:(?<![^\n]`)``[^`\n]*\n(?:[^`]*\n)?```(?![^\n])|(?<![`\\]`)[^`\n]+`(?!`))"
)
# Four spaces among the markers that open a line may indent code.
_INDENTED = re.compile(r"\n[ >*+\-\d.)]{0,200}?    ")
_TAG_OVER_FENCE = re.compile(r"(?m)^ *</?[A-Za-z][^<>\n]*> *(?=\n *(?:```|~~~))")


def prose(text: str) -> str:
    """The text with code and HTML comments blanked out. Offsets and line ends stay."""
    simple = _SIMPLE_CODE.sub(_blank_match, text) if "`" in text else text
    # Without these, nothing else can be code, or change what those backticks mean.
    if "`" in simple or "<" in simple or "\t" in simple or ("~" in simple and "~~~" in simple):
        return _prose_of_any(text)
    return _prose_of_any(text) if _INDENTED.search("\n" + simple) else simple


def prose_of_mdx(text: str) -> str:
    """As `prose`, but a fence directly under a lone tag, such as `<CodeGroup>`, is code too.

    CommonMark takes that fence for HTML, and a `# comment` in it could then pass for a heading.
    """
    if "<" in text:
        text = _TAG_OVER_FENCE.sub(lambda tag: " " * len(tag[0]), text)
    return prose(text)


def blank(code: str) -> str:
    if "\n" not in code:
        return BLANK * len(code)
    return "\n".join([BLANK * len(line) for line in code.split("\n")])


def _blank_match(found: re.Match[str]) -> str:
    return blank(found[0])


def _prose_of_any(text: str) -> str:
    from otto.text.commonmark import code_ranges  # slow to import, and often not needed

    parts: list[str] = []
    at = 0
    for start, end in code_ranges(text):
        parts += text[at:start], blank(text[start:end])
        at = end
    return "".join([*parts, text[at:]])
