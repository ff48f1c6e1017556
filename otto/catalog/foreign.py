"""Reading the files of other tools, which owe nothing to Otto's conventions."""

from __future__ import annotations

import re
from itertools import accumulate

from otto.catalog.node import Node, prose_of, read_node, stem_of
from otto.layouts.layout import Layout
from otto.text.decoding import decode
from otto.text.display import printable
from otto.text.faults import MALFORMED, UNCLOSED, Fault
from otto.text.frontmatter import body_offset
from otto.text.lines import measure, whole_lines
from otto.text.links import labelled_wikilinks
from otto.text.secrets import mask, secret_faults

_TEMPLATE = r"\{\{|<%|\$\{|\$[A-Z]{3}"
# Besides a template's blanks: Dendron's wildcards, OpenClaw's directives, and `[[key:value]]`.
_NOT_A_LINK = rf"{_TEMPLATE}|\*|^(?:audio_as_voice$|/?tts\b|\w+:\S)"


def as_text(layout: Layout, path: str, text: str) -> str:
    """What a file holds as memory. Every line keeps its number."""
    if path.endswith(".html"):
        from otto.text.html import text_of_html

        return text_of_html(text)
    return layout.memory_text(text)


def read_foreign(layout: Layout, path: str, data: bytes, stamp: int) -> Node:
    """The node that a file makes, with only the faults that would hurt on its own host."""
    raw, tier = decode(data)[0], layout.tier_of(path)
    text = mask(as_text(layout, path, raw))
    node = read_node(path, "unfiled", text.encode(errors="replace"), stamp)
    is_template = bool(
        re.search(_TEMPLATE, text[: body_offset(text)])
        or re.search(r"(?i)(?:^|/)[\d _-]*templates?/", path)
    )
    has_fields = bool(re.match(r"\s*---[ \t]*\n(?:\s*#.*\n)*\s*[\w\"'-][\w \"'-]{0,40}:", text))
    faults = [fault for fault in node.faults if _hurts(fault, has_fields and not is_template)]
    links = [] if is_template or not node.links or path.endswith(".html") else _links(text)
    node = node._replace(
        tier=tier,
        description=node.description or node.text_of("summary"),
        links=tuple(link for link, _ in links),
        link_lines=tuple(line for _, line in links),
        file_links=() if is_template else node.file_links,
        faults=(*faults, *secret_faults(raw)),
    )
    if folder := layout.folder_node(path):
        return node._replace(name=printable(folder), named=True)
    return node._replace(name=printable(stem_of(path)), named=False) if is_template else node


def _hurts(fault: Fault, has_frontmatter: bool) -> bool:
    if fault.law == "frontmatter":
        return has_frontmatter and fault.kind in (MALFORMED, UNCLOSED)
    return fault.law == "conflict-marker"


def _links(text: str) -> list[tuple[str, int]]:
    links = labelled_wikilinks(prose_of(text, body_offset(text)))
    return [(link, line) for link, line in links if not re.search(_NOT_A_LINK, link)]


def loaded_by_host(layout: Layout, text: str) -> str:
    """As much of MEMORY.md as its host loads, with secrets masked."""
    cut = host_cut(layout, text)
    text = mask(text)  # before it is cut, for half a secret would not be known as one
    if cut and not cut[0]:
        return text[: layout.limits[-1][0]]
    return "".join(line + "\n" for line in text.split("\n")[: cut[0]]) if cut else text


def host_cut(layout: Layout, text: str) -> tuple[int, str] | None:
    """How many lines of MEMORY.md its host loads whole, and the limit that ends them.

    None if it loads all.
    """
    lines, cuts = whole_lines(text.rstrip()), []
    for most, unit in layout.limits:
        totals = accumulate(measure(line, unit) for line in lines)
        if (loaded := sum(total <= most for total in totals)) < len(lines):
            cuts.append((loaded, f"{most:,} {unit}"))
    return min(cuts, default=None)
