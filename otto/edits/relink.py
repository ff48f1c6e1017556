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
    """Point the links in `source` at `new` in place of `old`. `source` may be `old` itself."""
    text = document.text
    body = body_offset(text)
    words = prose_of(text, body)
    home = new.path if source is old else source.path
    splices = [
        *_wikilinks(graph, words, source, home, old, new),
        *_paths(graph, words, source, home, old, new),
    ]
    # In frontmatter a new name could break the quoting; the alias serves there instead.
    trial = Document(document.path, text.encode())
    trial.splice_all(splices)
    if read_frontmatter(trial.text)[2] != read_frontmatter(text)[2]:
        splices = [splice for splice in splices if splice[0] >= body]
    document.splice_all(splices)


def _wikilinks(
    graph: Graph, words: str, source: Node, home: str, old: Node, new: Node
) -> Iterator[Splice]:
    for start, link in wikilink_spans(words):
        spelled = link if link in graph.names.exact else split_target(link)[0]
        found = graph.names.find(spelled, source.path)[:1] if spelled else []
        if found == [old]:
            if spelled != new.name and (old.name != new.name or "/" in spelled):
                yield start, start + len(spelled), new.name
        elif found and graph.names.find(spelled, home) != found and home != source.path:
            yield start, start + len(spelled), found[0].name if found[0].named else found[0].path


def _paths(
    graph: Graph, words: str, source: Node, home: str, old: Node, new: Node
) -> Iterator[Splice]:
    leaves_folder = posixpath.dirname(home) != posixpath.dirname(source.path)
    for found in re.finditer(LOCAL_PATH, words):
        path = unquote(found[1])
        target = beside(source.path, path)
        if graph.links.linked_file(path, source) is old and old.path != new.path:
            target = new.path
        elif not leaves_folder or path[0] == "/" or not os.path.lexists(locate(graph.root, target)):
            continue
        root = "/" + "graph/" * (target.count("../") + 1)  # deep enough for a path that leads out
        relative = posixpath.relpath(root + target, root + posixpath.dirname(home))
        yield (*found.span(1), as_url(relative))


def as_url(path: str) -> str:
    return re.sub(r"[ %()]", lambda char: f"%{ord(char[0]):02X}", path)
