"""Laws for the memory of other tools: what the host that loads it would lose."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from otto.checks.law import LawContext
from otto.graph.files import locate
from otto.graph.git import ignored_among
from otto.graph.graph import Graph
from otto.graph.host_limits import host_cut
from otto.graph.host_loads import CLAUDE_CODE_RULES, CODEX_RULES, HOST_RULES, Loading
from otto.graph.instructions import Include, include_places, includes_in
from otto.graph.layouts import MEMORY
from otto.graph.node import NodeInfo
from otto.graph.parsing import is_readme_like
from otto.text.display import counted, listed, printable, quoted
from otto.text.lines import line_at
from otto.text.links import unquote
from otto.text.problems import Problem

# What a host silently leaves out of a project's instruction files.

_CODEX_BYTES = 32 * 1024  # of all the files from the top down to the working folder
_CLAUDE_CODE_BYTES = 4 * 1024 * 1024  # of one file


def text_left_out(graph: Graph) -> Iterator[Problem]:
    """Each place at which a host stops reading."""
    loadings = {reader: Loading(graph, reader) for reader in HOST_RULES}
    yield from dict.fromkeys(_past_the_limit_of_codex(graph, loadings[CODEX_RULES]))
    claude = loadings[CLAUDE_CODE_RULES]
    for path in (*claude.always, *claude.on_demand):
        if path in graph.by_path and graph.by_path[path].size > _CLAUDE_CODE_BYTES:
            yield Problem(path, 1, "claude-code skips a file of over 4 MiB", "shorten it")
    for reader, loading in loadings.items():
        for path, offset, target in dict.fromkeys(loading.too_deep):
            if target not in (*loading.always, *loading.on_demand):
                line = line_at(graph.raw_text(graph.by_path[path]), offset)
                message = f"{reader.host} follows includes {reader.include_depth} deep"
                message += f", and never loads {quoted(target)}"
                yield Problem(path, line, message, "include it from a file nearer the top")


def _past_the_limit_of_codex(graph: Graph, loading: Loading) -> Iterator[Problem]:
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
            yield Problem(paths[0], data.count(b"\n", 0, limit - above) + 1, message, cure)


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


# Laws for the memory of other tools: what hurts on the host that loads it.


def cut_off(context: LawContext) -> Iterator[Problem]:
    """In `claude-code`, `openclaw` and `instructions`: the host loads all that it is given.

    Of `MEMORY.md`, Claude Code loads the first 200 lines or 25,000 characters, not counting
    frontmatter and block comments. OpenClaw loads 20,000 characters, and cuts from the middle.
    Codex loads 32 KiB of `AGENTS.md` files in all. Claude Code skips an instruction file of over
    4 MiB, and follows includes four deep; Gemini CLI follows five.
    """
    if context.graph.layout.is_project:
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
        yield Problem(node.path, first_lost, message, cure)


def dead_include(context: LawContext) -> Iterator[Problem]:
    """In `instructions`: every `@path.md` or `@./path` leads to a file.

    The host loads nothing in its place, and says nothing. A file that git ignores, or one outside
    the project, may be missing.
    """
    if not context.is_whole_graph:
        return
    explained = {(stale.path, stale.line, stale.text) for stale in context.stale}
    for path, line, target in dead_includes(context.graph):
        if (path, line, target) not in explained:
            message = f"the included file {quoted(target)} does not exist"
            yield Problem(path, line, message, "give its path from this file, or drop the `@`")


def unreachable(context: LawContext) -> Iterator[Problem]:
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
        node.path for node in graph.shelf if node.path not in reached and not is_readme_like(node)
    ]
    if lost:
        message = f"nothing leads from here to {counted(len(lost), 'note')}: {listed(lost)}"
        yield Problem(MEMORY, 1, message, "add a line for each, or delete it")


def _mentioned(graph: Graph, source: NodeInfo) -> Iterator[NodeInfo]:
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


def incomplete_node(context: LawContext) -> Iterator[Problem]:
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
                yield Problem(min(present.values()), 1, message, cure)
