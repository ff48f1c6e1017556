"""A node's text as runs of plain text, headings, code and links."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.graph.reach import resolves
from otto.text.dialects import foreign_target, is_dendron_note
from otto.text.display import printable_line
from otto.text.frontmatter import body_offset
from otto.text.links import beside, file_link_spans, labelled_spans
from otto.text.markdown import BLANK, prose
from otto.text.sections import Section, sections_of

# The end of a line that was wrapped by hand, which the page wraps again to its own width.
_WRAP = r"(?m)^(?=[^\n#|].{70,120}(\n *)(?!\w+: )(?:[^\W\d]|[(\[]))"
# What `prose` left of a code span, or of the lines of a code block.
_BLANKED_CODE = rf"{BLANK}+(?:\n[\n >]*{BLANK}+)*"
_BRACKETS = len("[[")


class Span(NamedTuple):
    """`kind` is front, text, wrap, heading, code, block, dead, or link with its node's `path`."""

    kind: str
    text: str
    path: str = ""


class _Mark(NamedTuple):
    """Where a span that is neither plain text nor a heading lies in the text."""

    start: int
    end: int
    kind: str
    path: str = ""


def spans_of(graph: Graph, path: str) -> Iterator[Span]:
    """A node's spans. Each character is in one span; an invisible one is spelled out."""
    text = "\n".join(map(printable_line, graph.text(path).split("\n")))
    body_start = body_offset(text)
    prose_text = BLANK * body_start + prose(text[body_start:])
    marks = [
        *_wikilink_marks(graph, path, prose_text),
        *_file_link_marks(graph, path, prose_text),
        *_code_marks(prose_text, body_start),
        *(_Mark(match.start(1), match.end(1), "wrap") for match in re.finditer(_WRAP, prose_text)),
    ]
    headings = sections_of(text)[::-1]
    yield Span("front", text[:body_start])
    position = body_start
    for mark in sorted(marks):
        if mark.start >= position:  # of marks that overlap, the first wins
            yield from _unmarked_spans(text, position, mark.start, headings)
            yield Span(mark.kind, text[mark.start : mark.end], mark.path)
            position = mark.end
    yield from _unmarked_spans(text, position, len(text), headings)


def _unmarked_spans(text: str, start: int, end: int, headings: list[Section]) -> Iterator[Span]:
    """`text[start:end]`, split into headings and plain text.

    `headings` is a stack with the next heading on top. Each is popped once it has been passed.
    """
    position = start
    while headings and headings[-1].start < end:
        heading = headings[-1]
        heading_start = max(position, heading.start)
        heading_end = min(max(position, heading.content), end)
        yield Span("text", text[position:heading_start])
        yield Span("heading", text[heading_start:heading_end])
        position = heading_end
        if heading.content > end:
            break  # it goes on after a link or code in its title
        headings.pop()
    yield Span("text", text[position:end])


def _wikilink_marks(graph: Graph, path: str, prose_text: str) -> Iterator[_Mark]:
    """The wikilinks of the node at `path`, but for those that lead outside the page."""
    node = graph.nodes_with_lobes[path]
    prefix, home = graph.home_of(path)
    links = set(node.links)
    for inner_start, inner_end, target, _, label in labelled_spans(prose_text):
        start = inner_start - _BRACKETS
        end = inner_end + _BRACKETS
        spelling = target.strip()
        if not home.layout.is_ours:
            spelling = foreign_target(target, label, is_dendron_note(node.fields))
            if spelling not in links:  # it is in a comment, or is a blank or a wildcard
                continue
        if found := home.names.find(spelling, node.path):
            yield _Mark(start, end, "link", prefix + found[0].path)
        elif not resolves(home, spelling, node):
            yield _Mark(start, end, "dead")
        elif linked_path := _find_in_lobes(graph, spelling, path):
            yield _Mark(start, end, "link", linked_path)


def _file_link_marks(graph: Graph, path: str, prose_text: str) -> Iterator[_Mark]:
    """The markdown links of the node at `path` that lead to another node."""
    node = graph.nodes_with_lobes[path]
    prefix, home = graph.home_of(path)
    for start, end, file in file_link_spans(prose_text):
        if linked := home.links.linked_file(file, node):
            yield _Mark(start, end, "link", prefix + linked.path)
        elif beside(path, file) in graph.nodes_with_lobes:
            yield _Mark(start, end, "link", beside(path, file))


def _find_in_lobes(graph: Graph, target: str, source: str) -> str | None:
    """The path of the node, in any lobe, that a link in the file at `source` means."""
    for prefix, lobe in graph.with_lobes():
        for spelling in (target, beside(source, target)):
            if found := lobe.names.find(spelling.removeprefix(prefix)):
                return prefix + found[0].path
    return None


def _code_marks(prose_text: str, body_start: int) -> Iterator[_Mark]:
    for match in re.compile(_BLANKED_CODE).finditer(prose_text, body_start):
        yield _Mark(match.start(), match.end(), "block" if "\n" in match[0] else "code")
