"""Finding the frontmatter of a file and reading its fields."""

from __future__ import annotations

import re

from otto.text.faults import ABSENT, UNCLOSED, UNSUPPORTED, Fault
from otto.text.fields import Value
from otto.text.lines import line_at, size_of

SIZE_LIMIT = 64 * 1024
_OPENING = re.compile(r"(?:[ \t]*\n)*---[ \t]*\n")
_CLOSING = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
# A line that can mean only one thing. Most blocks hold no other, and skip the full parser.
_SIMPLE_LINE = re.compile(
    r'\n([a-z_]+): "?((?<=")[^"\\\n]*(?="\n)|(?<= )\w[^\n:#]*(?<![ \t])(?=\n))'
)


def locate_block(text: str) -> tuple[int, int, int] | None:
    """Where the fields start, where they end, and where the body starts."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end() - 1)
    return (opening.end(), closing.start() + 1, closing.end()) if opening and closing else None


def body_offset(text: str) -> int:
    block = locate_block(text)
    return block[2] if block else 0


def body_of(text: str) -> str:
    return text[body_offset(text) :]


def read_frontmatter(text: str) -> tuple[dict[str, Value] | None, int, list[Fault]]:
    """The fields (None without a readable block), the offset of the body, and any faults."""
    end = text.find("\n---\n", 3, SIZE_LIMIT // 4)
    if end > 0 and text.startswith("---\n"):
        simple: dict[str, Value] = dict(_SIMPLE_LINE.findall(text, 3, end + 1))
        if len(simple) == text.count("\n", 3, end):
            return simple, end + 5, []
    return _read_any(text)


def _read_any(text: str) -> tuple[dict[str, Value] | None, int, list[Fault]]:
    block = locate_block(text)
    if not block:
        if _OPENING.match(text):
            return (
                None,
                0,
                [_fault(UNCLOSED, "the frontmatter is never closed", "end it with a --- line")],
            )
        cure = "`otto validate --fix` adds a name and a description"
        return None, 0, [_fault(ABSENT, "there is no frontmatter", cure)]
    start, end, body = block
    if size_of(text[start:end]) > SIZE_LIMIT:
        message = "the frontmatter is over the limit of 64 KiB"
        return None, body, [_fault(UNSUPPORTED, message, "move its long values into the body")]
    from otto.text.entries import read_entries  # the full parser is slow to import

    entries, faults = read_entries(text, start, end)
    fields = {key: entry.value for key, entry in entries.items() if entry.value is not None}
    metadata = fields.get("metadata")
    if isinstance(metadata, dict):  # some hosts move keys there
        fields |= {key: value for key, value in metadata.items() if key not in entries}
    return fields, body, faults


def line_of_key(text: str, key: str) -> int:
    """The line that gives `key` its value, or 1."""
    block = locate_block(text)
    if not block:
        return 1
    for indent in ("", "[ \t]+"):
        pattern = re.compile(rf"^{indent}[\"']?{re.escape(key)}[\"']?[ \t]*:", re.M)
        if found := pattern.search(text, block[0], block[1]):
            return line_at(text, found.start())
    return 1


def _fault(kind: str, message: str, cure: str) -> Fault:
    return Fault("frontmatter", 1, message, cure, kind)
