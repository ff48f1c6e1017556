"""A node's text as runs of plain text, headings, code and links."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from otto.graph.graph import Graph
from otto.graph.reach import resolves
from otto.text.display import printable_line
from otto.text.frontmatter import body_offset
from otto.text.links import beside, file_link_spans, labelled_spans
from otto.text.markdown import BLANK, prose
from otto.text.sections import sections_of

# The end of a line that was wrapped by hand, which the page wraps again to its own width.
_WRAP = r"(?m)^(?=[^\n#|].{70,120}(\n *)(?!\w+: )(?:[^\W\d]|[(\[]))"


class Span(NamedTuple):
    """`kind` is front, text, wrap, heading, code, block, dead, or link with its node's `path`."""

    kind: str
    text: str
    path: str = ""


def spans_of(graph: Graph, path: str) -> Iterator[Span]:
    """A node's spans. Each character is in one span; an invisible one is spelled out."""
    text = "\n".join(map(printable_line, graph.text(path).split("\n")))
    at = body_offset(text)
    words = BLANK * at + prose(text[at:])
    marks = [*_links(graph, path, words), *_code(words, at)]
    marks += [(*found.span(1), "wrap", "") for found in re.finditer(_WRAP, words)]
    headings = [(one.start, one.content) for one in sections_of(text)][::-1]
    yield Span("front", text[:at])
    for start, end, kind, target in [*sorted(marks), (len(text), len(text), "text", "")]:
        if start >= at:
            yield from _between(text, at, start, headings)
            yield Span(kind, text[start:end], target)
            at = end


def _between(text: str, at: int, end: int, headings: list[tuple[int, int]]) -> Iterator[Span]:
    """The text between two marks, which a heading may cross. Takes the headings that it passes."""
    while headings and headings[-1][0] < end:
        first, last = (min(max(at, edge), end) for edge in headings[-1])
        yield from (Span("text", text[at:first]), Span("heading", text[first:last]))
        at = last
        if headings[-1][1] > end:
            break
        headings.pop()
    yield Span("text", text[at:end])


def _links(graph: Graph, path: str, words: str) -> Iterator[tuple[int, int, str, str]]:
    node, (prefix, home) = graph.nodes_with_lobes[path], graph.home_of(path)
    for start, end, target, _, label in labelled_spans(words):
        target = target.strip() if home.layout.is_ours or not label else f"{target}|{label}"
        if found := home.names.find(target, node.path):
            yield start - 2, end + 2, "link", prefix + found[0].path
        elif not resolves(home, target, node):
            yield start - 2, end + 2, "dead", ""
        elif elsewhere := _in_another_lobe(graph, target, path):
            yield start - 2, end + 2, "link", elsewhere
    for start, end, file in file_link_spans(words):
        linked = home.links.linked_file(file, node)
        near = beside(path, file)
        if linked or near in graph.nodes_with_lobes:
            yield start, end, "link", prefix + linked.path if linked else near


def _in_another_lobe(graph: Graph, target: str, source: str) -> str:
    for prefix, lobe in graph.with_lobes():
        for spelling in (target, beside(source, target)):
            if found := lobe.names.find(spelling.removeprefix(prefix)):
                return prefix + found[0].path
    return ""


def _code(words: str, body: int) -> Iterator[tuple[int, int, str, str]]:
    for found in re.compile(rf"{BLANK}+(?:\n[\n >]*{BLANK}+)*").finditer(words, body):
        yield *found.span(), "block" if "\n" in found[0] else "code", ""
