"""What a host silently leaves out of a project's instruction files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from otto.catalog.instructions import Include, include_places, includes_in
from otto.files import locate
from otto.git import ignored_among
from otto.graph.graph import Graph
from otto.graph.loads import CLAUDE_CODE, CODEX, READERS, Loading
from otto.laws.law import Breach
from otto.text.display import counted, quoted
from otto.text.lines import line_at

_CODEX_BYTES = 32 * 1024  # of all the files from the top down to the working folder
_CLAUDE_CODE_BYTES = 4 * 1024 * 1024  # of one file


def text_left_out(graph: Graph) -> Iterator[Breach]:
    """Each place at which a host stops reading."""
    loadings = {reader: Loading(graph, reader) for reader in READERS}
    yield from dict.fromkeys(_past_the_limit_of_codex(graph, loadings[CODEX]))
    claude = loadings[CLAUDE_CODE]
    for path in (*claude.always, *claude.on_demand):
        if path in graph.by_path and graph.by_path[path].size > _CLAUDE_CODE_BYTES:
            yield Breach(path, 1, "claude-code skips a file of over 4 MiB", "shorten it")
    for reader, loading in loadings.items():
        for path, offset, target in dict.fromkeys(loading.too_deep):
            if target not in (*loading.always, *loading.on_demand):
                line = line_at(graph.raw_text(graph.by_path[path]), offset)
                message = f"{reader.host} follows includes {reader.include_depth} deep"
                message += f", and never loads {quoted(target)}"
                yield Breach(path, line, message, "include it from a file nearer the top")


def _past_the_limit_of_codex(graph: Graph, loading: Loading) -> Iterator[Breach]:
    settings = graph.file_text(".codex/config.toml") or ""
    setting = re.search(r"(?m)^project_doc_max_bytes *= *(\d[\d_]{0,15})", settings)
    limit = int(setting[1].replace("_", "")) if setting else _CODEX_BYTES
    sizes = {
        prefix: sum(graph.by_path[path].size for path in paths)
        for prefix, paths in loading.by_folder.items()
    }
    for prefix, paths in loading.by_folder.items():
        above = sum(sizes[outer] for outer in sizes if outer != prefix and prefix.startswith(outer))
        # Below a file that is over the limit itself, that one is the cause.
        if not above <= limit < above + sizes[prefix]:
            continue
        data = graph.raw_text(graph.by_path[paths[0]]).encode(errors="replace")
        lost = data[limit - above :].rstrip()
        if lost:
            message = f"codex stops at {limit:,} bytes"
            if above:
                message += f", of which the files above this folder take {above:,}"
            message += ", and never loads the last " + counted(lost.count(b"\n") + 1, "line")
            cure = "shorten it, or raise project_doc_max_bytes in .codex/config.toml"
            yield Breach(paths[0], data.count(b"\n", 0, limit - above) + 1, message, cure)


def dead_includes(graph: Graph) -> Iterator[tuple[str, int, str]]:
    """The path, the line and the text of each include that plainly means a file, and finds none."""
    for node in graph.nodes:
        text = graph.raw_text(node)
        for include in filter(_means_a_file, includes_in(text)):
            places = include_places(node.path, include)
            if any(os.path.lexists(locate(graph.root, place)) for place in places):
                continue
            # A file outside the project, or an ignored one, is there on somebody's machine.
            if not places[0].startswith("../") and not ignored_among(graph.root, places[:1]):
                yield node.path, line_at(text, include.start), include.path


def _means_a_file(include: Include) -> bool:
    """Whether it is such as `@docs/style.md` or `@./x`, and no person, package or pattern."""
    if include.path.startswith(("~", "/")) or re.search(r"[*<>{}\[\]$@]", include.path):
        return False
    return include.path.startswith(("./", "../")) or include.path.lower().endswith((".md", ".mdc"))
