"""Reading the files of other tools, which owe nothing to Otto's conventions."""

from __future__ import annotations

import re
from itertools import accumulate

from otto.graph.findings import Fault
from otto.graph.frontmatter import body_offset
from otto.graph.layouts import FRACTAL, FRACTAL_PART, OPENCLAW, Layout
from otto.graph.links import labelled_wikilinks
from otto.graph.node import Node, prose_of, read_node, stem_of
from otto.graph.secrets import mask, secret_faults
from otto.graph.text import decode, measure, printable, whole_lines

_DREAM_BLOCK = (
    r"(?s)(?:(?<=\n)#{1,3} (?:Light|REM|Deep) Sleep\n+)?<!-- openclaw:dreaming:(\w+):start -->"
    r"(?:(?!<!-- openclaw:dreaming:\w+:start).)*?<!-- openclaw:dreaming:\1:end -->"
)
_PLACEHOLDER = r"<!-- fractalmem-placeholder:[^>]*-->"
_TEMPLATE = r"\{\{|<%|\$\{|\$[A-Z]{3}"
# Besides a template's blanks: Dendron's wildcards, OpenClaw's directives, and `[[key:value]]`.
_NOT_A_LINK = rf"{_TEMPLATE}|\*|^(?:audio_as_voice$|/?tts\b|\w+:\S)"
# Faults that are Otto's to have, and not the file's.
_OUR_OWN = (
    r"has no (?:name|description)|is no frontmatter|must be|Otto does not read|over the limit"
)


def as_text(layout: Layout, path: str, text: str) -> str:
    """What a file holds as memory. Every line keeps its number."""
    if path.endswith(".html"):
        from otto.graph.html import text_of_html

        return text_of_html(text)
    if layout is FRACTAL or (layout is OPENCLAW and "<!-- openclaw:" in text):
        pattern = _PLACEHOLDER if layout is FRACTAL else _DREAM_BLOCK
        return re.sub(pattern, lambda found: "\n" * found[0].count("\n"), text)
    return text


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
    if layout is FRACTAL and (part := re.fullmatch(FRACTAL_PART, path)):
        return node._replace(name=printable(part[1]), named=True)
    return node._replace(name=printable(stem_of(path)), named=False) if is_template else node


def _hurts(fault: Fault, has_frontmatter: bool) -> bool:
    if fault[0] == "frontmatter":
        return has_frontmatter and not re.search(_OUR_OWN, fault[2])
    return fault[0] == "conflict-marker"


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
