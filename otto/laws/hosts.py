"""Laws for the memory of other tools: what hurts on the host that loads it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from otto.catalog.host_limits import host_cut
from otto.catalog.load import is_paperwork
from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.laws.law import Breach, LawContext
from otto.layouts.paths import MEMORY
from otto.text.display import counted, listed, printable, quoted
from otto.text.links import unquote


def cut_off(context: LawContext) -> Iterator[Breach]:
    """In `claude-code`, `openclaw` and `instructions`: the host loads all that it is given.

    Of `MEMORY.md`, Claude Code loads the first 200 lines or 25,000 characters, not counting
    frontmatter and block comments. OpenClaw loads 20,000 characters, and cuts from the middle.
    Codex loads 32 KiB of `AGENTS.md` files in all. Claude Code skips an instruction file of over
    4 MiB, and follows includes four deep; Gemini CLI follows five.
    """
    if context.graph.layout.is_project:
        from otto.laws.instructions import text_left_out  # slow: it imports `subprocess`

        if context.is_whole_graph:
            yield from text_left_out(context.graph)
        return
    for node in context.tier("core"):
        text = context.graph.unmasked_text(node)
        cut = host_cut(context.graph.layout, text)
        if cut is None:
            continue
        lines = enumerate(text.split("\n"), 1)
        lost = [(number, line) for number, line in lines if number in cut.lines and line.strip()]
        first_lost, first_text = lost[0] if lost else (cut.lines.start, "")
        links = (*node.file_links, *zip(node.links, node.link_lines, strict=True))
        lost_links = [link for link, line in links if line in cut.lines]
        what = f"the entries for {listed(lost_links)}" if lost_links else quoted(first_text.strip())
        if context.graph.layout.tail_share:
            loss = f"cuts {counted(len(lost), 'line')} from the middle, up to line {cut.lines[-1]}"
        else:
            loss = f"never loads the last {counted(len(lost), 'line')}"
        message = f"the host stops at {cut.limit}, and {loss}: {what}"
        cure = "shorten it by moving detail into notes, or split it with `otto import`"
        yield Breach(node.path, first_lost, message, cure)


def dead_include(context: LawContext) -> Iterator[Breach]:
    """In `instructions`: every `@path.md` or `@./path` leads to a file.

    The host loads nothing in its place, and says nothing. A file that git ignores, or one outside
    the project, may be missing.
    """
    from otto.laws.instructions import dead_includes  # slow: it imports `subprocess`

    if not context.is_whole_graph:
        return
    explained = {(stale.path, stale.line, stale.text) for stale in context.stale}
    for path, line, target in dead_includes(context.graph):
        if (path, line, target) not in explained:
            message = f"the included file {quoted(target)} does not exist"
            yield Breach(path, line, message, "give its path from this file, or drop the `@`")


def unreachable(context: LawContext) -> Iterator[Breach]:
    """In `claude-code`: `MEMORY.md` leads to every note, directly or through other notes.

    An agent does not look for a note that nothing mentions. A link counts, and so does the name of
    its file or folder.
    """
    graph = context.graph
    if not context.is_whole_graph or MEMORY not in graph.by_path:
        return
    reached = {MEMORY}
    waiting = [graph.by_path[MEMORY]]
    while waiting:
        source = waiting.pop()
        for node in (*graph.links.edges(source), *_mentioned(graph, source)):
            if node.path not in reached:
                reached.add(node.path)
                waiting.append(node)
    lost = [
        node.path for node in graph.shelf if node.path not in reached and not is_paperwork(node)
    ]
    if lost:
        message = f"nothing leads from here to {counted(len(lost), 'note')}: {listed(lost)}"
        yield Breach(MEMORY, 1, message, "add a line for each, or delete it")


def _mentioned(graph: Graph, source: Node) -> Iterator[Node]:
    """The nodes whose file, folder or name stands in the text of `source`, without a link."""
    text = unquote(graph.unmasked_text(source))
    for word in {word.rstrip(".") for word in re.findall(r"[\w./*-]+", text)}:
        if "*" in word.strip("*") or word.endswith(("/", "*.md")):  # `notes/` or `feedback_*.md`
            prefix = word.removeprefix("./").partition("*")[0]
            if prefix:
                yield from (node for node in graph.shelf if node.path.startswith(prefix))
        elif re.search(r"[-_./]", word):
            yield from graph.names.sharing_key(word.strip("*"))
    for code, bold in re.findall(r"`([^`\n]+)`|\*\*([^*\n]+)\*\*", text):
        yield from graph.names.sharing_key(code or bold)
    # Chinese has no space before a file's name, so each ending of the run is tried.
    for run in re.findall(r"([^\0-\x7f][\w-]{0,60})\.md", text):
        for start in range(len(run)):
            yield from graph.names.sharing_key(run[start:])


def incomplete_node(context: LawContext) -> Iterator[Breach]:
    """In `fractal`: every node has its index and its state, unless `config.yaml` waives them.

    Fractal Memory opens a node by these two.
    """
    if not context.is_whole_graph:
        return
    graph = context.graph
    paths_by_folder: dict[str, list[str]] = {}
    for path in graph.by_path:
        folder = graph.layout.folder_node(path)
        if folder and not re.search(r"(?:^|/)artifacts/|^handoffs/", path):
            paths_by_folder.setdefault(folder, []).append(path)
    settings = graph.file_text("config.yaml") or ""
    for folder, paths in paths_by_folder.items():
        # A part may be there both as HTML and as markdown. The finding then goes on the latter.
        present = {posixpath.basename(path).partition(".")[0]: path for path in paths}
        for part in ("index", "state"):
            if part not in present and not re.search(rf"(?i)require_{part}: *false", settings):
                message = f"the node {printable(folder)} has no {part}"
                cure = f"add {printable(posixpath.join(folder, part))}.md"
                yield Breach(min(present.values()), 1, message, cure)
