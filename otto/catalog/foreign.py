"""Reading the files of other tools, which owe nothing to Otto's conventions."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from otto.catalog.node import Node, stem_of
from otto.catalog.reading import prose_of, read_node
from otto.layouts.layout import Layout
from otto.text.decoding import decode
from otto.text.display import printable
from otto.text.faults import MALFORMED, UNCLOSED, Fault
from otto.text.frontmatter import body_offset
from otto.text.lines import measure, whole_lines
from otto.text.links import labelled_wikilinks
from otto.text.secrets import mask, secret_faults

# An opening `---`, any comments, and a key. Without one, the dashes are a rule across the page.
_FIRST_FIELD = r"\s*---[ \t]*\n(?:\s*#.*\n)*\s*[\w\"'-][\w \"'-]{0,40}:"
_TEMPLATE = r"\{\{|<%|\$\{|\$[A-Z]{3}"
# Besides a template's blanks: Dendron's wildcards, OpenClaw's directives, and `[[key:value]]`.
_NOT_A_LINK = rf"{_TEMPLATE}|\*|^(?:audio_as_voice$|/?tts\b|\w+:\S)"


def as_text(layout: Layout, path: str, text: str) -> str:
    """What a file holds as memory. Every line keeps its number."""
    if path.endswith(".html"):
        from otto.text.html import text_of_html  # html.parser is slow to import

        return text_of_html(text)
    return layout.memory_text(text)


def read_foreign(layout: Layout, path: str, data: bytes) -> Node:
    """The node that a file makes, with only the faults that would hurt on its own host."""
    raw = decode(data)[0]
    text = mask(as_text(layout, path, raw))
    node = read_node(path, "unfiled", text.encode(errors="replace"))
    is_template = _is_template(path, text)
    has_frontmatter = bool(re.match(_FIRST_FIELD, text)) and not is_template
    faults = [fault for fault in node.faults if _hurts(fault, has_frontmatter)]
    has_links = node.links and not is_template and not path.endswith(".html")
    links = _labelled_links(text) if has_links else []
    node = node._replace(
        tier=layout.tier_of(path),
        description=node.description or node.text_of("summary"),
        links=tuple(link for link, _ in links),
        link_lines=tuple(line for _, line in links),
        file_links=() if is_template else node.file_links,
        faults=(*faults, *secret_faults(raw)),
    )
    if folder := layout.folder_node(path):
        return node._replace(name=printable(folder), named=True)
    if is_template:
        return node._replace(name=printable(stem_of(path)), named=False)
    return node


def _is_template(path: str, text: str) -> bool:
    """Whether a file has blanks to fill in its frontmatter, or lies in a folder of templates."""
    has_blanks = re.search(_TEMPLATE, text[: body_offset(text)])
    return bool(has_blanks or re.search(r"(?i)(?:^|/)[\d _-]*templates?/", path))


def _hurts(fault: Fault, has_frontmatter: bool) -> bool:
    """Whether a fault would trouble any tool, and is more than a breach of Otto's conventions."""
    if fault.law == "frontmatter":
        return has_frontmatter and fault.kind in (MALFORMED, UNCLOSED)
    return fault.law == "conflict-marker"


def _labelled_links(text: str) -> list[tuple[str, int]]:
    """Each wikilink as `target|label`, with its line. Blanks and directives are left out."""
    links = labelled_wikilinks(prose_of(text, body_offset(text)))
    return [(link, line) for link, line in links if not re.search(_NOT_A_LINK, link)]


def loaded_by_host(layout: Layout, text: str) -> str:
    """As much of MEMORY.md as its host loads, with secrets masked."""
    cut = host_cut(layout, text)
    text = mask(text)  # before it is cut, for half a secret would not be known as one
    if cut is None:
        return text
    line_count, _ = cut
    if line_count == 0:  # the first line alone is over the limit
        return text[: layout.limits[-1][0]]
    return "".join(line + "\n" for line in text.split("\n")[:line_count])


def host_cut(layout: Layout, text: str) -> tuple[int, str] | None:
    """How many lines of MEMORY.md its host loads whole, and the limit that ends them.

    None if it loads all.
    """
    lines = whole_lines(text.rstrip())
    cuts = []
    for limit, unit in layout.limits:
        totals = list(accumulate(measure(line, unit) for line in lines))
        line_count = bisect_right(totals, limit)
        if line_count < len(lines):
            cuts.append((line_count, f"{limit:,} {unit}"))
    return min(cuts, default=None)
