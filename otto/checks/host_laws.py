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
from otto.graph.host_limits import CODEX_BYTES, host_cut
from otto.graph.host_loads import CLAUDE_CODE_RULES, CODEX_RULES, HOST_RULES, HostRules, LoadedFiles
from otto.graph.instructions import Include, include_places, includes_in
from otto.graph.layouts import MEMORY
from otto.graph.node import NodeInfo, is_readme_like
from otto.text.display import counted, listed, printable, quoted
from otto.text.lines import line_at
from otto.text.links import unquote
from otto.text.problems import Problem

_CLAUDE_CODE_BYTES = 4 * 1024 * 1024  # of one file


def cut_off(context: LawContext) -> Iterator[Problem]:
    """In `claude-code`, `openclaw` and `instructions`: the host loads all that it is given.

    Of `MEMORY.md`, Claude Code loads the first 200 lines or 25,000 characters, not counting
    frontmatter and block comments. OpenClaw loads 20,000 characters, and cuts from the middle.
    Codex loads 32 KiB of `AGENTS.md` files in all. Claude Code skips an instruction file of over
    4 MiB, and follows includes four deep; Gemini CLI follows five.
    """
    graph = context.graph
    if not graph.layout.is_project:
        for node in context.tier("core"):
            yield from _truncated_core(graph, node)
    elif context.is_whole_graph:
        loaded_by_host = {rules: LoadedFiles(graph, rules) for rules in HOST_RULES}
        yield from dict.fromkeys(_truncated_by_codex(graph, loaded_by_host[CODEX_RULES]))
        yield from _skipped_by_claude_code(graph, loaded_by_host[CLAUDE_CODE_RULES])
        for rules, loaded in loaded_by_host.items():
            yield from _includes_too_deep(graph, rules, loaded)


def _truncated_core(graph: Graph, core: NodeInfo) -> Iterator[Problem]:
    """A problem if the host loads only part of a core file. It names the links or text lost."""
    text = graph.unmasked_text(core)
    cut = host_cut(graph.layout, text)
    if cut is None:
        return
    lines = enumerate(text.split("\n"), 1)
    lost = [(number, line) for number, line in lines if number in cut.lines and line.strip()]
    first_line, first_text = lost[0] if lost else (cut.lines.start, "")
    links = (*core.file_links, *zip(core.links, core.link_lines, strict=True))
    lost_links = [link for link, line in links if line in cut.lines]
    what = f"the entries for {listed(lost_links)}" if lost_links else quoted(first_text.strip())
    if graph.layout.tail_share:  # the host keeps the file's end as well as its start
        loss = f"cuts {counted(len(lost), 'line')} from the middle, up to line {cut.lines[-1]}"
    else:
        loss = f"never loads the last {counted(len(lost), 'line')}"
    message = f"the host stops at {cut.limit}, and {loss}: {what}"
    cure = "shorten it by moving detail into notes, or split it with `otto import`"
    yield Problem(core.path, first_line, message, cure)


def _truncated_by_codex(graph: Graph, loaded: LoadedFiles) -> Iterator[Problem]:
    """A problem for each AGENTS.md in which Codex reaches its size limit.

    The limit is on the total of a folder's file and the files in the folders above it.
    """
    settings = graph.file_text(".codex/config.toml") or ""
    setting = re.search(r"(?m)^project_doc_max_bytes *= *(\d[\d_]{0,15})", settings)
    limit = int(setting[1].replace("_", "")) if setting else CODEX_BYTES
    sizes = {
        prefix: sum(graph.by_path[path].size for path in paths)
        for prefix, paths in loaded.by_folder.items()
    }
    for prefix, paths in loaded.by_folder.items():
        outer_folders = [outer for outer in sizes if outer != prefix and prefix.startswith(outer)]
        bytes_above = sum(sizes[outer] for outer in outer_folders)
        bytes_left = limit - bytes_above
        # If the files above are over the limit already, one of those is reported instead.
        if not 0 <= bytes_left < sizes[prefix]:
            continue
        data = graph.raw_text(graph.by_path[paths[0]]).encode(errors="replace")
        lost = data[bytes_left:].rstrip()
        if lost:
            message = f"codex stops at {limit:,} bytes"
            if bytes_above:
                message += f", of which the files above this folder take {bytes_above:,}"
            message += ", and never loads the last " + counted(lost.count(b"\n") + 1, "line")
            cure = "shorten it, or raise project_doc_max_bytes in .codex/config.toml"
            yield Problem(paths[0], data.count(b"\n", 0, bytes_left) + 1, message, cure)


def _skipped_by_claude_code(graph: Graph, loaded: LoadedFiles) -> Iterator[Problem]:
    for path in (*loaded.always, *loaded.on_demand):
        if path in graph.by_path and graph.by_path[path].size > _CLAUDE_CODE_BYTES:
            yield Problem(path, 1, "claude-code skips a file of over 4 MiB", "shorten it")


def _includes_too_deep(graph: Graph, rules: HostRules, loaded: LoadedFiles) -> Iterator[Problem]:
    """A problem for each include past the host's depth, unless its file is loaded another way."""
    for path, offset, target in dict.fromkeys(loaded.too_deep):
        if target not in (*loaded.always, *loaded.on_demand):
            line = line_at(graph.raw_text(graph.by_path[path]), offset)
            message = f"{rules.host} follows includes {rules.include_depth} deep"
            message += f", and never loads {quoted(target)}"
            yield Problem(path, line, message, "include it from a file nearer the top")


def dead_include(context: LawContext) -> Iterator[Problem]:
    """In `instructions`: every `@path.md` or `@./path` leads to a file.

    The host loads nothing in its place, and says nothing. A file that git ignores, or one outside
    the project, may be missing.
    """
    if not context.is_whole_graph:
        return
    reported_as_stale = {(stale.path, stale.line, stale.text) for stale in context.stale}
    for node in context.graph.nodes:
        text = context.graph.raw_text(node)
        for include in includes_in(text):
            if _looks_like_file(include) and _is_missing(context.graph, node, include):
                line = line_at(text, include.start)
                if (node.path, line, include.path) not in reported_as_stale:
                    message = f"the included file {quoted(include.path)} does not exist"
                    cure = "give its path from this file, or drop the `@`"
                    yield Problem(node.path, line, message, cure)


def _looks_like_file(include: Include) -> bool:
    """True for `@docs/style.md` and `@./x`; false for `@alice`, `@types/node` and `@*.md`."""
    if include.path.startswith(("~", "/")) or re.search(r"[*<>{}\[\]$@]", include.path):
        return False
    return include.path.startswith(("./", "../")) or include.path.lower().endswith((".md", ".mdc"))


def _is_missing(graph: Graph, node: NodeInfo, include: Include) -> bool:
    """Whether the file that a node includes should be in the project, and is not."""
    places = include_places(node.path, include)
    if any(os.path.lexists(locate(graph.root, place)) for place in places):
        return False
    # A file outside the project, or one that git ignores, may exist on another machine.
    return not places[0].startswith("../") and not ignored_among(graph.root, places[:1])


def unreachable(context: LawContext) -> Iterator[Problem]:
    """In `claude-code`: `MEMORY.md` leads to every note, directly or through other notes.

    An agent does not look for a note that nothing mentions. A link counts, and so does the name of
    its file or folder.
    """
    graph = context.graph
    if not context.is_whole_graph or MEMORY not in graph.by_path:
        return
    reached = {MEMORY}
    pending = [graph.by_path[MEMORY]]
    while pending:
        source = pending.pop()
        for node in (*graph.links.edges(source), *_mentioned_nodes(graph, source)):
            if node.path not in reached:
                reached.add(node.path)
                pending.append(node)
    lost = [
        node.path for node in graph.shelf if node.path not in reached and not is_readme_like(node)
    ]
    if lost:
        message = f"nothing leads from here to {counted(len(lost), 'note')}: {listed(lost)}"
        yield Problem(MEMORY, 1, message, "add a line for each, or delete it")


def _mentioned_nodes(graph: Graph, source: NodeInfo) -> Iterator[NodeInfo]:
    """The nodes whose file, folder or name appears in the text of `source`, linked or not.

    A plain word such as "deploy" counts only in backticks or bold.
    """
    text = unquote(graph.unmasked_text(source))
    for word in {word.rstrip(".") for word in re.findall(r"[\w./*-]+", text)}:
        if "*" in word.strip("*") or word.endswith(("/", "*.md")):  # `notes/` or `feedback_*.md`
            prefix = word.removeprefix("./").partition("*")[0]
            if prefix:
                yield from (node for node in graph.shelf if node.path.startswith(prefix))
        elif re.search(r"[-_./]", word):  # shaped like a file's name, as `deploy-steps` is
            yield from graph.names.sharing_key(word.strip("*"))
    for code, bold in re.findall(r"`([^`\n]+)`|\*\*([^*\n]+)\*\*", text):
        yield from graph.names.sharing_key(code or bold)
    # Chinese has no space before a file's name, so try each suffix of the text before `.md`.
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
        folder = graph.layout.folder_node(path)  # in this layout, a node is a folder of files
        if folder and not re.search(r"(?:^|/)artifacts/|^handoffs/", path):
            paths_by_folder.setdefault(folder, []).append(path)
    settings = graph.file_text("config.yaml") or ""
    for folder, paths in paths_by_folder.items():
        # If there are both `index.html` and `index.md`, the markdown file is the one kept.
        present = {posixpath.basename(path).partition(".")[0]: path for path in paths}
        for part in ("index", "state"):
            if part not in present and not re.search(rf"(?i)require_{part}: *false", settings):
                message = f"the node {printable(folder)} has no {part}"
                cure = f"add {printable(posixpath.join(folder, part))}.md"
                yield Problem(min(present.values()), 1, message, cure)
