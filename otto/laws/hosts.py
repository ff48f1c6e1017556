"""Laws for the memory of other tools: what hurts on the host that loads it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from otto.catalog.load import is_paperwork
from otto.catalog.node import Node
from otto.graph.graph import Graph
from otto.laws.law import Breach, LawContext
from otto.layouts.paths import MEMORY
from otto.text.display import counted, listed, printable, quoted
from otto.text.links import unquote


def cut_off(context: LawContext) -> Iterator[Breach]:
    """In `claude-code` and `openclaw`: the host loads all of `MEMORY.md`.

    It drops the rest without a word: Claude Code after 200 lines or 25 KB, OpenClaw after 20,000
    characters.
    """
    from otto.catalog.foreign import host_cut

    graph = context.graph
    for node in context.tier("core"):
        text = graph.unmasked_text(node)
        if cut := host_cut(graph.layout, text):
            loaded, limit = cut
            rows = enumerate(text.split("\n"), 1)
            lost = [(number, line) for number, line in rows if number > loaded and line.strip()]
            links = (*node.file_links, *zip(node.links, node.link_lines, strict=True))
            entries = [link for link, line in links if line > loaded]
            what = f"the entries for {listed(entries)}" if entries else quoted(lost[0][1].strip())
            rest = counted(len(lost), "line")
            message = f"the host stops at {limit}, and never loads the last {rest}: {what}"
            cure = "shorten it by moving detail into notes, or move in with `otto import`"
            yield Breach(node.path, lost[0][0], message, cure)


def unreachable(context: LawContext) -> Iterator[Breach]:
    """In `claude-code`: `MEMORY.md` leads to every note, directly or through other notes.

    An agent does not look for a note that nothing mentions. A link counts, and so does the name of
    its file or folder.
    """
    graph = context.graph
    if context.nodes is not graph.nodes or MEMORY not in graph.by_path:
        return
    reached, ring = {MEMORY}, [graph.by_path[MEMORY]]
    while ring:
        node = ring.pop()
        near = {one.path: one for one in (*graph.links.edges(node), *_mentioned(graph, node))}
        ring += [one for path, one in near.items() if path not in reached]
        reached.update(near)
    lost = [
        node.path for node in graph.shelf if node.path not in reached and not is_paperwork(node)
    ]
    if lost:
        message = f"nothing leads from here to {counted(len(lost), 'note')}: {listed(lost)}"
        yield Breach(MEMORY, 1, message, "add a line for each, or delete it")


def _mentioned(graph: Graph, node: Node) -> Iterator[Node]:
    text = unquote(graph.unmasked_text(node))
    for word in {word.rstrip(".") for word in re.findall(r"[\w./*-]+", text)}:
        if "*" in word.strip("*") or word.endswith(("/", "*.md")):  # `notes/` or `feedback_*.md`
            start = word.removeprefix("./").partition("*")[0]
            yield from (one for one in graph.shelf if start and one.path.startswith(start))
        elif re.search(r"[-_./]", word):
            yield from graph.names.sharing_key(word.strip("*"))
    for span in re.findall(r"`([^`\n]+)`|\*\*([^*\n]+)\*\*", text):
        yield from graph.names.sharing_key("".join(span))
    for run in re.findall(r"([^\0-\x7f][\w-]{0,60})\.md", text):  # Chinese has no space before it
        yield from (
            one for start in range(len(run)) for one in graph.names.sharing_key(run[start:])
        )


def incomplete_node(context: LawContext) -> Iterator[Breach]:
    """In `fractal`: every node has its index and its state, unless `config.yaml` waives them.

    Fractal Memory opens a node by these two.
    """
    graph = context.graph
    parts: dict[str, dict[str, str]] = {}
    for node in graph.nodes if context.nodes is graph.nodes else ():
        folder = graph.layout.folder_node(node.path)
        if folder and not re.search(r"(?:^|/)artifacts/|^handoffs/", node.path):
            part = posixpath.basename(node.path).partition(".")[0]
            parts.setdefault(folder, {})[part] = node.path
    settings = graph.file_text("config.yaml") or ""
    required = [
        name
        for name in ("index", "state")
        if not re.search(rf"(?i)require_{name}: *false", settings)
    ]
    for folder, present in parts.items():
        for name in (name for name in required if name not in present):
            message = f"the node {printable(folder)} has no {name}"
            cure = f"add {printable(posixpath.join(folder, name))}.md"
            yield Breach(min(present.values()), 1, message, cure)


def dead_file_links(context: LawContext) -> Iterator[Breach]:
    """Markdown links to notes that are not there. They are how other tools link."""
    graph = context.graph
    for node in context.nodes:
        for path, line in node.file_links if node.tier != "episode" else ():  # logs quote chat
            if not graph.links.linked_file(path, node) and graph.links.is_missing_file(path, node):
                message = f"there is no file {quoted(path)}"
                yield Breach(node.path, line, message, "mend the link, or drop it")
