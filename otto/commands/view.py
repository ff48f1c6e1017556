"""`otto view`: write the memory as one HTML page, which only its owner can read."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from otto.commands.common.command import Command, argument
from otto.commands.common.memory import Memory
from otto.commands.viewer.html import SIGNATURE, html_of, page_data
from otto.errors import OttoError
from otto.graph import disk
from otto.graph.cache import cache_file, prepare_cache_folder
from otto.graph.files import is_inside, portable, relative
from otto.graph.graph import Graph, is_committable, require_core
from otto.text.display import counted, printable


class Page(NamedTuple):
    """Where the page was written, as a path and for a browser, and how much it holds."""

    path: str
    url: str
    nodes: int
    bytes: int
    notices: list[str]


def run(memory: Memory, *, output: str | os.PathLike[str] | None = None) -> Page:
    """Write the whole memory as one HTML page, by default in the user's cache folder."""
    graph = memory.loader.or_instructions().any_folder()
    require_core(graph)
    file = _page_file(graph.root, None if output is None else os.fspath(output))
    notices = []
    if is_inside(graph.root, file):
        if graph.layout.is_memory(relative(file, graph.root)):
            cure = "give --output a file outside the memory"
            raise OttoError("the page would become a node", cure)
        notices.append("the page holds the whole memory, and is inside it; keep it out of git")
    if output is not None:
        _require_no_leak(graph, file)
    with disk.writing(portable(file), "give another --output"):
        if output is None:
            prepare_cache_folder()
        else:
            _require_replaceable(file)
        data = page_data(graph)
        html = html_of(data)
        disk.replace(file, html, mode=0o600)
    return Page(portable(file), Path(file).as_uri(), len(data["nodes"]), len(html), notices)


def _page_file(root: str, output: str | None) -> str:
    """The real path that --output names, or else one in the cache folder."""
    if output is None:
        return os.path.realpath(cache_file(root, "html"))
    if os.path.basename(output) in ("", "-"):
        raise OttoError("--output names no file", "give one such as memory.html")
    return os.path.realpath(os.path.expanduser(output))


def _require_no_leak(graph: Graph, file: str) -> None:
    """Refuse to show nodes that git ignores on a page that git would commit."""
    if not is_committable(*os.path.split(file)):
        return
    if any(owner.ignored for _, owner in graph.with_lobes()):
        message = "the page would show files that git ignores, and git would commit it"
        raise OttoError(message, "leave out --output, or give a file that git ignores")


def _require_replaceable(file: str) -> None:
    """Refuse to overwrite anything but an earlier page or an empty file."""
    if os.path.isfile(file):
        with open(file, "rb") as old:
            start = old.read(500)  # the signature is near the top
        if not start or SIGNATURE in start:
            return
    if os.path.exists(file):
        message = f"{printable(portable(file))} is there already, and is not a page of Otto's"
        raise OttoError(message, "give --output a new file")


def _format_text(result: Page, memory: Memory) -> Iterator[str]:
    yield f"wrote a page of {counted(result.nodes, 'node')}; open {result.url}\n"


COMMAND = Command(
    name="view",
    run=run,
    summary="write the memory as one HTML page that needs no network",
    examples=("otto view", "otto view memory --output ~/memory.html"),
    arguments=(
        argument(
            "--output", "the file to write; by default in your cache", metavar="FILE", type=str
        ),
    ),
    takes_dir=True,
    formats={"text": _format_text},
)
