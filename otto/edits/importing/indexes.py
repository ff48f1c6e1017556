"""Reading an index: a file, such as Claude Code's MEMORY.md, that is mostly links to notes."""

from __future__ import annotations

import re

from otto.catalog.node import Node
from otto.text.frontmatter import body_of
from otto.text.sections import heading_level
from otto.text.wording import plain

# A bullet, number or emoji, and then a wikilink or a link to a local file.
_ENTRY = re.compile(r"[\W\d]{0,8}\[(?:\[|.*\]\((?!\w+:))")
_ENTRY_PARTS = re.compile(r".*?\[(?:\[.*?\]\]|(?P<label>.*?)\]\([^)]*\))[\s*:—–-]*(?P<summary>.*)")


def is_entry(line: str) -> bool:
    """Whether a line opens with a link to a note, as `- [Deploys](deploy.md)` does."""
    return bool(_ENTRY.match(line))


def is_index(node: Node, text: str) -> bool:
    """Whether more than half of its lines, headings aside, are entries with real links."""
    lines = body_of(text).split("\n")
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    entries = [line for line in lines if is_entry(line)]
    link_count = len(node.links) + len(node.file_links)  # those in code are not counted
    return min(len(entries), link_count) > len(lines) / 2


def label_and_summary(entry: str) -> tuple[str, str]:
    """`- [Deploys](deploy.md) — never on Friday` gives `Deploys` and `never on Friday`."""
    parts = _ENTRY_PARTS.match(entry)
    if not parts:
        return "", ""
    return plain(parts["label"] or ""), plain(parts["summary"])


def remarks_in(index: str) -> str:
    """The lines of an index that are not entries, each under the heading that it had."""
    remarks: list[str] = []
    pending_heading = ""
    is_in_entry = False
    for line in body_of(index).splitlines(keepends=True):
        continues_entry = is_in_entry and line.startswith((" ", "\t"))
        is_in_entry = is_entry(line) or continues_entry
        if heading_level(line):
            pending_heading = f"\n{line}"
        elif line.strip() and not is_in_entry:
            remarks.append(pending_heading + line)
            pending_heading = ""
    return "".join(remarks).lstrip("\n")
