"""Keeping links true when a node is renamed or moved."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from otto.catalog.node import Node
from otto.catalog.reading import prose_of
from otto.edits.document import Document, Splice
from otto.files import locate
from otto.graph.graph import Graph
from otto.text.frontmatter import body_offset, read_frontmatter
from otto.text.links import beside, split_target, unquote, wikilink_spans

# The path in a markdown link, a picture or a link definition.
LOCAL_PATH = r"""(?mx)
    (?: \]\( | ^[ ]{0,3} \[ [^\]\n]{1,500} \]: ) [ ]{0,9} <?
    ( (?: [^\n<>\[\]():\#?\0] | \( [^\n()]{0,100} \) ){1,500}? ) (?= [\#)>] | [ ]+["'] | [ ]*$ )
"""


def relink(graph: Graph, document: Document, source: Node, old: Node, new: Node) -> None:
    """Point the links in `document`, which is the file of `source`, at `new` in place of `old`.

    If `source` is `old` itself, its other links are also respelled to work from its new folder.
    """
    text = document.text
    body_start = body_offset(text)
    prose = prose_of(text, body_start)
    splices = [
        *_wikilink_splices(graph, prose, source, old, new),
        *_path_splices(graph, prose, source, old, new),
    ]
    # In frontmatter a new name could break the quoting. The links there then rely on the alias.
    if _changes_frontmatter_faults(document, splices):
        splices = [(start, end, link) for start, end, link in splices if start >= body_start]
    document.splice_all(splices)


def _changes_frontmatter_faults(document: Document, splices: list[Splice]) -> bool:
    trial = Document(document.path, document.text.encode())
    trial.splice_all(splices)
    _, _, old_faults = read_frontmatter(document.text)
    _, _, new_faults = read_frontmatter(trial.text)
    return new_faults != old_faults


def _wikilink_splices(
    graph: Graph, prose: str, source: Node, old: Node, new: Node
) -> Iterator[Splice]:
    """Respell each `[[link]]` in `source` that would no longer reach its node after the move."""
    source_moves = source == old and new.path != old.path
    for start, link in wikilink_spans(prose):
        name = link
        if link not in graph.names.exact:
            name, _ = split_target(link)
        matches = graph.names.find(name, source.path) if name else []
        if not matches:
            continue
        target = matches[0]
        end = start + len(name)
        if target == old:
            is_by_path = "/" in name
            if name != new.name and (old.name != new.name or is_by_path):
                yield start, end, new.name
        elif source_moves and graph.names.find(name, new.path) != [target]:
            yield start, end, target.name if target.named else target.path


def _path_splices(graph: Graph, prose: str, source: Node, old: Node, new: Node) -> Iterator[Splice]:
    """Respell each `[link](path)` in `source` that would no longer reach its file."""
    old_folder = posixpath.dirname(source.path)
    new_folder = posixpath.dirname(new.path) if source == old else old_folder
    for link in re.finditer(LOCAL_PATH, prose):
        path = unquote(link[1])
        start, end = link.span(1)
        if graph.links.linked_file(path, source) == old and old.path != new.path:
            yield start, end, as_url(_relative_path(new.path, new_folder))
        elif new_folder != old_folder and not path.startswith("/"):
            target = beside(source.path, path)
            if os.path.lexists(locate(graph.root, target)):
                yield start, end, as_url(_relative_path(target, new_folder))


def _relative_path(target: str, folder: str) -> str:
    """The way to `target` from a folder of the graph: `../a.png` from `x` is `../../a.png`."""
    # `relpath` works on absolute paths, so invent a root that is too deep for `..` to leave.
    root = "/" + "graph/" * (target.count("../") + 1)
    return posixpath.relpath(root + target, root + folder)


def as_url(path: str) -> str:
    """The path with the characters escaped that would break a markdown link."""
    return re.sub(r"[ %()]", lambda char: f"%{ord(char[0]):02X}", path)
