"""Where code and HTML comments lie in markdown, by CommonMark's rules.

As in the specification, lines are first sorted into blocks. Each block of text is then searched
for code spans.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from otto.text.block_lines import FENCED, HEADING, HTML, INDENTED, PARAGRAPH, TAG, LineReader
from otto.text.patterns import lazy_pattern

Range = tuple[int, int]

AUTOLINK = r"<[A-Za-z][A-Za-z0-9+.-]{1,31}:[^\s<>]*>|<[^\s<>@]+@[A-Za-z0-9.-]+>"
_TAG_OR_AUTOLINK = lazy_pattern(f"{TAG}|{AUTOLINK}")
# An escape, a whole span in single backticks, any other run of backticks, or `<`.
_INLINE = lazy_pattern(r"\\[\\`<]|`(?:([^`]+`)(?!`)|`*)|<")
_BACKTICKS = lazy_pattern(r"``*")


def code_ranges(text: str) -> list[Range]:
    """The offsets of code blocks, code spans and HTML comments, in order."""
    ranges: list[Range] = []
    for kind, start, end in _blocks(text):
        if kind in (FENCED, INDENTED):
            ranges.append((start, end))
        elif kind == HTML:
            ranges += _comments(text, start, end)
        elif kind in (PARAGRAPH, HEADING):
            source = text[start:end]
            if "`" in source or "<!--" in source:
                ranges += spans_and_comments(text, start, end)
    return ranges


def _blocks(text: str) -> Iterator[tuple[str, int, int]]:
    """The kind and the offsets of each block."""
    reader = LineReader()
    kind = ""
    block_start = line_start = 0
    for source in text.split("\n"):
        line = reader.read(source)
        if not line.continues:
            if kind:
                yield kind, block_start, line_start - 1
            kind, block_start = line.kind, line_start
        line_start += len(source) + 1
    yield kind, block_start, len(text)


def _comments(text: str, start: int, end: int) -> Iterator[Range]:
    """The comments in an HTML block. One that is never closed runs to the end of the block."""
    while (start := text.find("<!--", start, end)) >= 0:
        close = text.find("-->", start + 2, end)
        stop = end if close < 0 else close + 3
        yield start, stop
        start = stop


def spans_and_comments(text: str, position: int, end: int) -> Iterator[Range]:
    """The code spans and HTML comments in a paragraph or a heading."""
    has_backtick = text.find("`", position, end) >= 0
    last_comment_end = text.rfind("-->", position, end)
    runs = None
    while match := _INLINE.search(text, position, end):
        start, position = match.span()
        if match[1]:
            yield start, position
        elif text[start] == "`":
            if runs is None:
                runs = _backtick_runs(text, position, end)
            length = position - start
            closers = runs.get(length, [])
            index = bisect_left(closers, position)
            if index < len(closers):
                position = closers[index] + length
                yield start, position
        elif text.startswith("<!--", start) and last_comment_end >= start + 2:
            position = text.index("-->", start + 2) + 3
            yield start, position
        elif has_backtick and (tag := _TAG_OR_AUTOLINK.match(text, start, end)):
            position = tag.end()  # a backtick inside a tag opens nothing


def _backtick_runs(text: str, start: int, end: int) -> dict[int, list[int]]:
    """The offsets of the runs of backticks, by length. A span starts and ends with equal runs."""
    runs: dict[int, list[int]] = {}
    for run in _BACKTICKS.finditer(text, start, end):
        runs.setdefault(len(run[0]), []).append(run.start())
    return runs
