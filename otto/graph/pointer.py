"""The lines that `install` adds to AGENTS.md, to lead an agent with no hooks to the memory."""

import re

from otto.graph.layouts import CORE, TRIPWIRES

_BEGIN, _END = "<!-- otto -->", "<!-- /otto -->"
_LINES = rf"(?m)^{_BEGIN}\r?\n(?:[^\n]+\n){{1,4}}?{_END}"


def with_pointer(text: str | None, folder: str) -> str:
    """A file's text with the lines for the graph in `folder` at its end. None is a new file.

    Lines that are there already are replaced where they stand.
    """
    newline = "\r\n" if text and "\r\n" in text else "\n"
    sentence = (
        f"Unless you were given it, first read the project's memory in `{folder}/`:"
        f" {CORE}, {TRIPWIRES} and state/."
    )
    lines = newline.join([_BEGIN, sentence, _END])
    if text is None:
        return lines + newline
    if found := re.search(_LINES, text):
        return text[: found.start()] + lines + text[found.end() :]
    if text.endswith("\n") or not text:
        return text + newline + lines + newline
    return text + newline * 2 + lines  # with no final line end, as the file had none


def without_pointer(text: str) -> str | None:
    """The text as it was before `with_pointer`. None if that made the file."""
    found = re.search(_LINES, text)
    if not found:
        return text
    newline = "\r\n" if "\r\n" in found[0] else "\n"
    above, below = text[: found.start()], text[found.end() :]
    if not below:
        return above.removesuffix(newline * 2) or None
    below = below.removeprefix(newline)
    if not above:
        return below or None
    if above == newline or above.endswith("\n" + newline):  # the blank line that was added
        above = above.removesuffix(newline)
    return above + below
