"""`otto view`: write the page, where only its owner can read it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from otto.catalog.cache import prepare_cache_folder
from otto.catalog.stamps import cache_file
from otto.commands.boot import payload_of, require_core
from otto.errors import OttoError
from otto.files import is_inside, portable, relative
from otto.graph.graph import Graph
from otto.store import disk
from otto.text.display import printable
from otto.viewer.data import data_of
from otto.viewer.document import SIGNATURE, html_of


class Page(NamedTuple):
    """Where the page was written, as a path and for a browser, and how much it holds."""

    path: str
    url: str
    nodes: int
    bytes: int
    notices: list[str]


def view(graph: Graph, output: str | None) -> Page:
    require_core(graph)
    file = os.path.realpath(cache_file(graph.root, "html") if output is None else _named(output))
    is_exposed = is_inside(graph.root, file)
    if is_exposed and graph.layout.is_memory(relative(file, graph.root)):
        raise OttoError("the page would become a node", "give --output a file outside the memory")
    with disk.writing(portable(file), "give another --output"):
        if output is None:
            prepare_cache_folder()
        else:
            _require_free(file)
        page = html_of(data_of(graph, payload_of(graph)))
        disk.replace(file, page, mode=0o600)
    notices = ["the page holds the whole memory, and is inside it; keep it out of git"]
    return Page(
        portable(file),
        Path(file).as_uri(),
        len(graph.nodes_with_lobes),
        len(page),
        notices if is_exposed else [],
    )


def _named(output: str) -> str:
    if os.path.basename(output) in ("", "-"):
        raise OttoError("--output names no file", "give one such as memory.html")
    return os.path.expanduser(output)


def _require_free(file: str) -> None:
    """Only an earlier page, or an empty file, is replaced."""
    if os.path.isfile(file):
        with open(file, "rb") as old:
            if not (start := old.read(500)) or SIGNATURE in start:
                return
    if os.path.exists(file):
        message = f"{printable(portable(file))} is there already, and is not a page of Otto's"
        raise OttoError(message, "give --output a new file")
