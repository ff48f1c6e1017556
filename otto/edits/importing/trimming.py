"""The line that takes the place of imported instructions in the file that a host still loads."""

from __future__ import annotations

import os
import re

from otto import files
from otto.edits.importing.files import SourceFile
from otto.graph.graph import Graph
from otto.layouts.paths import INDEX
from otto.text.display import printable

_OPENING = "If the rules were not loaded, read"
_ENDING = "lists the other notes."
_LINE = re.compile(rf"(?s){_OPENING} .{{1,2000}}?{re.escape(_ENDING)}")


def replacement_line(graph: Graph, project: str) -> str:
    """It leads even an agent without Otto to every note, by paths from the project's folder."""

    def shown(path: str) -> str:
        return printable(files.relative(os.path.join(graph.root, path), project))

    core = [shown(node.path) for node in graph.always_loaded if node.tier == "core"]
    return f"{_OPENING} {', '.join(core)}. {shown(INDEX)} {_ENDING}"


def without_replacement(file: SourceFile) -> SourceFile:
    """The file without that line, which is no rule. If it had the line, it `is_trimmed`."""
    text, count = _LINE.subn("", file.text)
    return file._replace(text=text, is_trimmed=True) if count else file
