"""GitHub's tables, which to CommonMark are lines of a paragraph."""

from __future__ import annotations

import re

from otto.markup.addresses import Definitions
from otto.markup.element import Content, Element
from otto.markup.inline import parse_inline, whole_spans
from otto.text.markdown import blanked


def table_at(lines: list[str], index: int) -> range | None:
    """The indexes of the lines of a table that starts at this one, if one does."""
    if index + 1 >= len(lines) or "|" not in lines[index]:
        return None
    rule = lines[index + 1]
    if rule.strip("|:- \t") or not all(re.fullmatch(":?-+:?", cell) for cell in _cells(rule)):
        return None
    if len(_cells(rule)) != len(_cells(lines[index])):
        return None
    end = index + 2
    while end < len(lines) and "|" in lines[end]:
        end += 1
    return range(index, end)


def parse_table(lines: list[str], first_line: int, definitions: Definitions) -> Element:
    """A table. Unlike GitHub, it keeps the cells that a row has too many."""
    alignments = dict(enumerate(map(_alignment, _cells(lines[1]))))

    def row(index: int, cell_tag: str) -> Element:
        line = first_line + index
        cells: list[Content] = []
        for column, text in enumerate(_cells(lines[index])):
            contents = parse_inline(text, line, definitions)
            cells.append(Element(cell_tag, contents, value=alignments.get(column, "")))
        return Element("tr", cells, line)

    body = [row(index, "td") for index in range(2, len(lines))]
    return Element("table", [row(0, "th"), *body], first_line)


def _alignment(rule: str) -> str:
    """`--:` gives `right`, `:-:` gives `center`, and any other rule the default, which is empty."""
    if not rule.endswith(":"):
        return ""
    return "center" if rule.startswith(":") else "right"


def _cells(row: str) -> list[str]:
    """A row's cells. A bar does not end one if it is escaped, or is in code or a wikilink."""
    row = row.strip().removeprefix("|")
    bars = re.finditer(r"(?<!\\)\|", blanked(row, list(whole_spans(row).items())))
    cells = []
    start = 0
    for bar in bars:
        cells.append(row[start : bar.start()])
        start = bar.end()
    if row[start:] or not cells:
        cells.append(row[start:])
    return [cell.strip().replace("\\|", "|") for cell in cells]
