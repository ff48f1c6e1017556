"""Reading the files of other tools, which owe nothing to Otto's conventions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from otto.catalog.node import Node, stem_of
from otto.catalog.reading import prose_of, read_node
from otto.layouts.layout import Layout
from otto.text.decoding import decode
from otto.text.dialects import (
    foreign_target,
    is_dendron_note,
    split_vault,
    without_comments_and_maths,
)
from otto.text.display import printable
from otto.text.faults import MALFORMED, UNCLOSED, Fault, encoding_faults
from otto.text.frontmatter import body_offset
from otto.text.lines import LineCounter
from otto.text.links import file_links, labelled_spans
from otto.text.secrets import mask, secret_faults

# An opening `---`, any comments, and a key. Without one, the dashes are a rule across the page.
_FIRST_FIELD = r"\s*---[ \t]*\n(?:\s*#.*\n)*\s*[\w\"'-][\w \"'-]{0,40}:"
_TEMPLATE = r"\{\{|<%|\$\{|\$[A-Z]{3}"
# Besides a template's blanks: Dendron's wildcards, OpenClaw's directives, and `[[key:value]]`.
_NOT_A_LINK = rf"{_TEMPLATE}|^[^#]*\*|^(?:audio_as_voice$|/?tts\b|\w+:\S)"


def as_text(layout: Layout, path: str, text: str) -> str:
    """What a file holds as memory. Every line keeps its number."""
    if path.endswith(".html"):
        from otto.text.html import text_of_html  # html.parser is slow to import

        return text_of_html(text)
    return layout.memory_text(text)


def read_foreign(layout: Layout, path: str, data: bytes) -> Node:
    """The node that a file makes, with only the faults that would hurt on its own host."""
    raw = decode(data)
    text = mask(as_text(layout, path, raw))
    node = read_node(path, "unfiled", text.encode(errors="replace"))
    is_template = _is_template(path, text)
    has_frontmatter = bool(re.match(_FIRST_FIELD, text)) and not is_template
    faults = [fault for fault in node.faults if _hurts(fault, has_frontmatter)]
    has_links = bool(node.links or node.file_links) and not is_template
    prose = _prose_in_layout(layout, text) if has_links else ""
    links = [] if path.endswith(".html") else list(_wikilinks(prose, is_dendron_note(node.fields)))
    node = node._replace(
        tier=layout.tier_of(path),
        description=node.description or node.text_of("summary") or node.text_of("desc"),
        links=tuple(link for link, _ in links),
        link_lines=tuple(line for _, line in links),
        file_links=tuple(file_links(prose)) if node.file_links else (),
        faults=(*faults, *secret_faults(raw), *encoding_faults(data)),
    )
    if folder := layout.folder_node(path):
        return node._replace(name=printable(folder), named=True)
    if is_template:
        return node._replace(name=printable(stem_of(path)), named=False)
    return node


def _prose_in_layout(layout: Layout, text: str) -> str:
    """A file's text with all that can hold no link in this layout blanked out."""
    prose = prose_of(text, body_offset(text))
    return without_comments_and_maths(prose) if layout.is_vault else prose


def _is_template(path: str, text: str) -> bool:
    """Whether a file has blanks to fill in its frontmatter, or lies among templates."""
    has_blanks = re.search(_TEMPLATE, text[: body_offset(text)])
    return bool(has_blanks or re.search(r"(?i)(?:^|/)[\d _-]*templates?/|^templates\.", path))


def _hurts(fault: Fault, has_frontmatter: bool) -> bool:
    """Whether a fault would trouble any tool, and is more than a breach of Otto's conventions."""
    if fault.law == "frontmatter":
        return has_frontmatter and fault.kind in (MALFORMED, UNCLOSED)
    return fault.law == "conflict-marker"


def _wikilinks(prose: str, in_dendron_note: bool) -> Iterator[tuple[str, int]]:
    """The target of each wikilink, with its line. Blanks and directives are left out."""
    counter = LineCounter(prose)
    for span in labelled_spans(prose):
        target = printable(foreign_target(span.target, span.label, in_dendron_note))
        if not re.search(_NOT_A_LINK, split_vault(target)[1]):
            yield target, counter.line_at(span.start)
